"""What was released keeps working: public names, and stored formats."""

import inspect
import json
from pathlib import Path

import pytest

import te_ner
from te_ner.study._records import read_record
from te_ner.study._summary import load_runs, sweep_runs

ROOT = Path(__file__).parents[1]
FORMATS = ROOT / "tests" / "formats"

# Later releases may add names, and optional parameters after these.
SIGNATURES = {
    "expand": "corpora taxonomy dev method mode encoder seed epochs lr batch_size device progress"
    " from_model unlabelled out",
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
    "Sentence": "text words spans origin extra",
    "Span": "start end types line score extra",
    "Entity": "start end text label types score",
    "Taxonomy": "subtypes overlaps disjoint corpus model",
    "Tagger.predict": "self text threshold",
    "Tagger.annotate": "self texts progress threshold",
    "Tagger.evaluate": "self corpus taxonomy progress threshold",
    "Tagger.export": "self folder int8",
    "Tagger.save": "self folder",
    "Tagger.load": "folder device",
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_public_signatures(name):
    target = te_ner
    for part in name.split("."):
        target = getattr(target, part)
    expected = SIGNATURES[name].split()
    assert list(inspect.signature(target).parameters)[: len(expected)] == expected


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


def test_a_record_of_each_format_version_opens_whole():
    path = FORMATS / "records-1" / "run.json"
    assert read_record(path) == json.loads(path.read_text())
    assert load_runs([path])[["data", "method", "f1"]].to_numpy().tolist() == [["wnut17", "plm", 44]]


def test_the_readme_has_the_figures_of_the_records():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    runs = sweep_runs(ROOT / "papermill_runs" / "laptop.toml", "few-labels", "overlap", "three-corpora")
    shown = runs.fillna({"shots": 0}).query("shots in (0, 25)")
    means = shown.pivot_table(index=["corpus", "setup", "corpora", "shots"], columns="method", values="f1")
    assert len(means) == 6
    for row in means.itertuples():
        assert f"| {row.plm:.1f} | {row.auto:.1f} |" in readme
