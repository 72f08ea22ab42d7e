project:
  type: website
  output-dir: _docs

format:
  html:
    theme: cosmo
    css: styles.css
    toc: true
    html-math-method: mathml
    code-overflow: wrap
    grid:
      body-width: 1050px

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
          - guides/long_runs.ipynb
          - guides/real_case.ipynb
          - guides/names.ipynb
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
          - study/names.ipynb
          - study/experiment.ipynb
          - study/names_data.ipynb
          - study/names_poster.ipynb
          - study/records.ipynb
          - study/summary.ipynb
          - study/machine.ipynb
          - study/charts.ipynb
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
              - model/pretrained.ipynb
              - model/network.ipynb
              - model/finetuned.ipynb
              - model/frozen.ipynb
              - model/classifier.ipynb
              - model/cache.ipynb
              - model/store.ipynb
              - model/device.ipynb
          - section: Training
            contents:
              - learn/job.ipynb
              - learn/old_model.ipynb
              - learn/networks.ipynb
              - learn/loop.ipynb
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
          - section: Plumbing
            contents: [cli.ipynb, options.ipynb, data/cli.ipynb, learn/cli.ipynb, model/cli.ipynb, demo.ipynb, files.ipynb, display.ipynb, progress.ipynb]
