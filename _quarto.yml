project:
  type: website
  output-dir: _docs

format:
  html:
    theme: [cosmo, styles.scss]
    toc: true
    html-math-method: mathml
    code-overflow: wrap
    grid:
      body-width: 1050px
      margin-width: 170px

website:
  title: te_ner
  navbar:
    background: primary
    search: true
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - text: Start here
        href: index.ipynb
      - section: Guides
        contents:
          - guides/own_files.ipynb
          - guides/exports.ipynb
          - guides/inspect.ipynb
          - guides/relations.ipynb
          - guides/old_model.ipynb
          - guides/passes.ipynb
          - guides/report.ipynb
          - guides/deploy.ipynb
          - guides/long_runs.ipynb
          - guides/real_case.ipynb
          - guides/names.ipynb
          - guides/sweeps.ipynb
          - guides/command_line.ipynb
          - guides/formats.ipynb
          - guides/developing.ipynb
      - section: The methods
        contents:
          - data/split.ipynb
          - relations.ipynb
          - labels.ipynb
          - learn/teachers.ipynb
          - learn/losses.ipynb
          - learn/methods.ipynb
          - learn/kl_bound.ipynb
          - learn/panel.ipynb
          - learn/sequence_loss.ipynb
          - model/chain.ipynb
          - model/calibration.ipynb
          - learn/calibrate.ipynb
          - learn/validation.ipynb
          - learn/passes.ipynb
          - model/stacked.ipynb
          - learn/crossings.ipynb
          - learn/evidence.ipynb
          - learn/relation_rule.ipynb
          - model/decode.ipynb
          - scoring.ipynb
      - section: Name phylogeny
        contents:
          - names/story.ipynb
          - names/lattice.ipynb
          - names/transducer.ipynb
          - names/trees.ipynb
          - names/phylogeny.ipynb
          - names/supervision.ipynb
          - names/families.ipynb
          - names/candidates.ipynb
          - names/root.ipynb
          - names/variation.ipynb
          - names/merging.ipynb
      - section: The study
        contents:
          - study/results.ipynb
          - study/findings.ipynb
          - study/disjoint.ipynb
          - study/related.ipynb
          - study/small_corpus.ipynb
          - study/robustness.ipynb
          - study/few_labels.ipynb
          - study/speed.ipynb
          - study/names.ipynb
          - study/catalog.ipynb
          - study/protocol.ipynb
      - section: Reference
        contents:
          - api.ipynb
          - data/corpus.ipynb
          - data/formats.ipynb
          - data/diagnosis.ipynb
          - data/words.ipynb
          - taxonomy.ipynb
          - learn/expand.ipynb
          - learn/suggest.ipynb
          - learn/settings.ipynb
          - model/tagger.ipynb
          - names/api.ipynb
          - names/grouper.ipynb
          - names/tables.ipynb
          - errors.ipynb
      - section: Internals
        contents:
          - section: Data
            contents:
              - data/sources.ipynb
              - data/reading.ipynb
              - data/tags.ipynb
              - data/conll.ipynb
              - data/conll2012.ipynb
              - data/token_table.ipynb
              - data/json_stream.ipynb
              - data/jsonl.ipynb
              - data/records.ipynb
              - data/label_studio.ipynb
              - data/pre_annotations.ipynb
              - data/standoff.ipynb
              - data/xml_elements.ipynb
              - data/datasets.ipynb
              - data/offsets.ipynb
              - data/align.ipynb
              - data/toy.ipynb
          - section: Model
            contents:
              - model/windows.ipynb
              - model/hub.ipynb
              - model/pretrained.ipynb
              - model/scorer.ipynb
              - model/network.ipynb
              - model/by_word.ipynb
              - model/finetuned.ipynb
              - model/frozen.ipynb
              - model/classifier.ipynb
              - model/loading.ipynb
              - model/export.ipynb
              - model/exported.ipynb
              - model/cache.ipynb
              - model/store.ipynb
              - model/device.ipynb
          - section: Training
            contents:
              - learn/job.ipynb
              - learn/old_model.ipynb
              - learn/networks.ipynb
              - learn/loop.ipynb
              - learn/steps.ipynb
              - learn/lean.ipynb
              - learn/teaching.ipynb
              - learn/train.ipynb
              - learn/checkpoints.ipynb
              - learn/lost_types.ipynb
              - learn/proposal.ipynb
              - learn/review.ipynb
          - section: The report
            contents:
              - learn/reporting.ipynb
              - report/facts.ipynb
              - report/change.ipynb
              - report/mentions.ipynb
              - report/curves.ipynb
              - report/page.ipynb
              - report/card.ipynb
          - section: Names
            contents: [names/method.ipynb, names/catalogue.ipynb, names/drawing.ipynb, names/compiled.ipynb, names/cli.ipynb]
          - section: Experiments
            contents:
              - study/fetch.ipynb
              - study/rebuild.ipynb
              - study/experiment.ipynb
              - study/running.ipynb
              - study/records.ipynb
              - study/machine.ipynb
              - study/grid.ipynb
              - study/sweep.ipynb
              - study/cli.ipynb
              - study/peers.ipynb
              - study/summary.ipynb
              - study/pairs.ipynb
              - study/tables.ipynb
              - study/charts.ipynb
              - study/names_data.ipynb
              - study/names_poster.ipynb
          - section: Plumbing
            contents: [cli.ipynb, options.ipynb, data/cli.ipynb, learn/cli.ipynb, model/cli.ipynb, demo.ipynb, files.ipynb, display.ipynb, progress.ipynb]
