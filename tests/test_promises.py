"""What was released keeps working: public names, commands and flags, and stored formats."""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import pytest
import typer

import te_ner.learn.losses
import te_ner.names
from te_ner.cli import app
from te_ner.study.records import read_record
from te_ner.study.summary import load_runs, sweep_runs

ROOT = Path(__file__).parents[1]
FORMATS = ROOT / "tests" / "formats"

# Later releases may add names, and optional parameters after these.
SIGNATURES = {
    "expand": "corpora taxonomy dev method mode encoder seed epochs lr batch_size device progress"
    " from_model unlabelled out folds corrections",
    "suggest_taxonomy": "corpora taxonomy from_model encoder seed device progress",
    "Suggestion.save": "self path",
    "read_corpus": "path scheme format nested text_column tag_column",
    "read_texts": "path format text_column",
    "write_corpus": "sentences path format label_config",
    "diagnose": "corpora taxonomy",
    "Diagnosis.text": "self limit",
    "Finding": "kind message places",
    "split_corpus": "corpus dev test setup level parent new_types shots corpora seed",
    "split_words": "text",
    "score": "gold predicted",
    "score_tags": "gold predicted mode",
    "Corpus": "sentences types name repairs format",
    "Sentence": "text words spans origin extra looked_for rejected unknown",
    "Span": "start end types line score extra exact",
    "Entity": "start end text label types score scores",
    "Taxonomy": "subtypes overlaps disjoint corpus model",
    "predict_files": "model paths format text_column threshold device progress",
    "predict_shards": "model paths out format text_column threshold device workers scheduler to label_config"
    " progress",
    "distil": "model texts out encoder layers neurons words epochs lr seed device progress",
    "edit": "model out rename drop patterns recall dev taxonomy device progress",
    "mask": "sentence",
    "Tagger.predict": "self text threshold",
    "Tagger.annotate": "self texts progress threshold",
    "Tagger.evaluate": "self corpus taxonomy progress threshold errors",
    "Tagger.export": "self folder int8 to label lang",
    "Tagger.save": "self folder",
    "Tagger.load": "folder device",
    "Corpus.counts": "self",
    "Corpus.select": "self indices",
    "Corpus.relabel": "self becomes",
    "Corpus.fingerprint": "self",
    "Corpus.summary": "self",
    "Sentence.from_tokens": "tokens spans",
    "Sentence.from_text": "text",
    "Sentence.offsets": "self span",
    "Sentence.mention": "self span",
    "Sentence.place": "self span",
    "Diagnosis.to_dict": "self",
    "Split.save": "self folder",
    "InputError": "cause origin",
    "Origin": "file line",
    "Entities": "entities text",
    "Counts": "correct predicted gold",
    "Counts.to_dict": "self",
    "Scores": "micro types unscored mode partial measured_on unseen",
    "Scores.to_dict": "self",
    "compare": "before after texts taxonomy device progress",
    "Comparison.to_dict": "self",
    "Comparison.save": "self path",
    "Taxonomy.load": "path",
    "Taxonomy.save": "self path",
    "Taxonomy.to_dict": "self",
    "Taxonomy.joint_labels": "self types",
    "Taxonomy.apply": "self corpus",
    "learn.losses.cross_entropy_loss": "logits tags",
    "learn.losses.plm_loss": "logits log_g",
    "learn.losses.kl_loss": "logits log_g",
    "learn.losses.marginal_loss": "logits allowed",
    "learn.losses.aml_loss": "logits answers",
    "names.read_names": "path name_column count_column entity_column type_column format delimiter"
    " evidence_columns",
    "names.NameGrouper": "method strictness progress",
    "names.NameGrouper.fit": "self names counts entities types evidence decisions",
    "names.NameGrouper.group": "self names counts entities types evidence decisions",
    "names.NameGrouper.attach": "self names counts types evidence decisions",
    "names.NameGrouper.tree": "self group",
    "names.NameGrouper.save": "self folder",
    "names.NameGrouper.load": "folder",
    "names.Grouping.write": "self path",
    "names.Grouping.doubts": "self",
    "names.Grouping.write_doubts": "self path",
    "names.Grouping.write_report": "self path",
    "names.Grouping.to_pandas": "self",
    "names.GroupedName": "name group canonical parent confidence",
}

READING = "--scheme --format --nested --text-column --tag-column"
COLUMNS = "--out --save --name-column --count-column --type-column --format --delimiter"
COLUMNS += " --evidence-column --decisions --doubts --report"
FLAGS = {
    "demo": "--out --encoder",
    "inspect": f"--json --all --taxonomy {READING}",
    "convert": f"--to --label-config {READING}",
    "split": f"--out --dev --test --setup --level --parent --new-types --shots --corpora --seed {READING}",
    "relations": f"--out --taxonomy --from --encoder --seed --device {READING}",
    "expand": "--out --taxonomy --dev --from --unlabelled --method --mode --encoder --seed --epochs --lr"
    f" --batch-size --folds --corrections --device {READING}",
    "predict": "--threshold --device --to --label-config --format --text-column --out --workers --scheduler"
    " --mask",
    "evaluate": f"--taxonomy --json --threshold --device --errors {READING}",
    "compare": f"--json --report --taxonomy --device {READING}",
    "export": "--out --int8 --check --format --text-column --to --label --lang",
    "distil": "--out --encoder --layers --neurons --words --epochs --lr --seed --device --format "
    "--text-column",
    "edit": f"--out --rename --drop --patterns --recall --dev --taxonomy --device {READING}",
    "cache": "--clear",
    "sweep": "--out --only --scheduler --workers --again --dry-run",
    "check-gpu": "--out --device --tiny --only",
    "names group": f"--method --strictness --entity-column {COLUMNS}",
    "names attach": COLUMNS,
    "names tree": "--group",
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_public_signatures(name):
    expected = SIGNATURES[name].split()
    assert list(inspect.signature(attrgetter(name)(te_ner)).parameters)[: len(expected)] == expected


@pytest.mark.parametrize("name", FLAGS)
def test_commands_keep_their_flags(name):
    command = typer.main.get_command(app)
    for word in name.split():
        command = command.commands[word]
    assert set(FLAGS[name].split()) <= {flag for parameter in command.params for flag in parameter.opts}


@pytest.mark.parametrize("kind", ["frozen", "finetune", "stacked-on-frozen", "stacked-on-finetune", "onnx"])
def test_a_tagger_of_each_format_version_opens_whole(kind):
    name, added = f"tagger-1-{kind}", [(9, 13, ("EVENT",))] if kind not in ("frozen", "finetune") else []
    tagger = te_ner.Tagger.load(FORMATS / name, device="cpu")
    entities = [(e.start, e.end, e.types) for e in tagger.predict("Mira Osk left Lund")]
    assert entities == [(0, 8, ("PERSON", "ACTOR")), *added, (14, 18, ("LOCATION",))]
    assert tagger.taxonomy == te_ner.Taxonomy(subtypes={"PERSON": ["ACTOR"]})
    stored = json.loads((FORMATS / name / "te_ner.json").read_text())
    assert (tagger.settings, tagger.corpora) == (stored["settings"], stored["corpora"])
    assert tagger.validation.to_dict() == stored["validation"]


def test_a_tagger_of_format_version_2_keeps_its_splitter_and_its_corrections():
    tagger = te_ner.Tagger.load(FORMATS / "tagger-2-corrected", device="cpu")
    stored = json.loads((FORMATS / "tagger-2-corrected" / "te_ner.json").read_text())
    assert stored["format_version"] == 2 and tagger.settings == stored["settings"]
    corrected, hyphened = tagger.annotate(["Mira Osk left Lund", "Jon saw Lund-Lund"])
    assert [span.types for span in corrected.spans] == [("PERSON",), ("LOCATION",)]  # the network says ACTOR
    assert hyphened.tokens == ["Jon", "saw", "Lund-Lund"]
    assert [hyphened.mention(span) for span in hyphened.spans] == ["Jon", "Lund-Lund"]


@pytest.mark.parametrize("kind", ["stacked", "onnx"])
def test_a_tagger_of_format_version_2_keeps_its_old_models_scores_when_it_is_saved_again(kind, tmp_path):
    tagger = te_ner.Tagger.load(FORMATS / f"tagger-2-{kind}", device="cpu")
    tagger.save(tmp_path / "again")
    for model in (tagger, te_ner.Tagger.load(tmp_path / "again", device="cpu")):
        first, corrected = model.predict("Mira Osk left Lund"), model.predict("Jon saw Lund")
        assert [x.label for x in (*first, *corrected)] == ["PERSON:ACTOR", "EVENT", "PERSON", "VERB"]
        assert [x.score for x in (*first, *corrected)] == pytest.approx([1, 0.889, 1, 0.94], abs=0.02)


def test_a_tagger_of_format_version_3_keeps_its_steps_and_its_history():
    tagger = te_ner.Tagger.load(FORMATS / "tagger-3-edited", device="cpu")
    assert [step.kind for step in tagger._predictor.steps] == [
        "calibration",
        "old scores",
        "rename",
        "corrections",
        "patterns",
    ]
    assert [x.label for text in ("X200 left Lund", "Jon saw Lund") for x in tagger.predict(text)] == [
        "SKU",
        "VERB",
        "PERSON",
        "VERB",
    ]
    assert "PLACE" in tagger.types and tagger.history[-1]["command"] == "edit"


def test_an_export_of_format_version_3_keeps_its_steps_and_its_history():
    tagger = te_ner.Tagger.load(FORMATS / "tagger-3-onnx")
    kinds = [step.kind for step in tagger._predictor.steps]
    assert kinds == ["calibration", "old scores", "rename", "corrections", "patterns", "recall"]
    texts = ["X200 left Lund", "Jon saw Lund", "Mira Osk left Lund"]
    found = [(x.text, x.label) for text in texts for x in tagger.predict(text)]
    assert found == [("X200", "SKU"), ("Jon", "PERSON"), ("Mira Osk", "PERSON:ACTOR")]
    assert [step["command"] for step in tagger.history[-3:]] == ["edit", "edit", "export"]


def test_a_record_of_each_format_version_opens_whole():
    path = FORMATS / "records-1" / "run.json"
    assert read_record(path) == json.loads(path.read_text())
    assert load_runs([path])[["data", "method", "f1"]].to_numpy().tolist() == [["wnut17", "plm", 44]]


def test_the_readme_has_the_figures_of_the_records():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    runs = sweep_runs(ROOT / "papermill_runs" / "laptop.toml", "few-labels", "few-labels-bound")
    shown = runs.query("shots == 25 or method == 'upper-bound'")
    means = shown.pivot_table(index="corpus", columns="method", values="new")
    assert len(means) == 2
    for plm, ours, full in means[["plm", "auto", "upper-bound"]].to_numpy():
        assert f"| {plm:.1f} | {ours:.1f} | {full:.1f} |" in readme
