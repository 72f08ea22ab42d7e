"""A tagger records every step that made it."""

import json
import pickle
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from helpers import corpus_of
from markdown_it import MarkdownIt

import te_ner
from te_ner import Tagger, distil, expand

pytestmark = pytest.mark.filterwarnings("ignore::te_ner.DataWarning")
FORMATS = Path(__file__).parent / "formats"


def corpus_for(name):
    return corpus_of([f"[M]{name} went to {name} room {n}" for n in range(8)], name=f"data/{name}.jsonl")


def commands(tagger):
    return [step["command"] for step in tagger.history]


def test_a_late_version_names_every_corpus_and_every_parent(train, tiny, tmp_path):
    first = train(corpus_for("A"), epochs=30, seed=3, out=tmp_path / "v1")
    second = train(corpus_for("B"), from_model=tmp_path / "v1", encoder=None, epochs=1, checks=False)
    third = train(corpus_for("C"), from_model=second, encoder=None, epochs=1, unlabelled=["J left"])
    fixed = expand(from_model=third, corrections=corpus_of(["[J]A left"], name="fixes.jsonl"), progress=False)
    texts = [f"M went to A room {n}" for n in range(60)]
    distil(fixed, texts, encoder=tiny, epochs=1, device="cpu", progress=False, out=tmp_path / "student")

    last = Tagger.load(tmp_path / "student")
    assert commands(last) == ["expand", "expand", "expand", "corrections", "distil"]
    assert last.history[:1] == first.history and last.history[:4] == fixed.history
    assert all(after["parent"] == before["fingerprint"] for before, after in pairwise(last.history))
    assert len({step["fingerprint"] for step in last.history}) == 5
    step = last.history[0]
    assert (step["settings"]["seed"], step["te_ner"], step["parent"]) == (3, te_ner.__version__, None)
    assert step["data"][0]["fingerprint"] == corpus_for("A").fingerprint()
    assert [file["role"] for file in last.history[2]["data"]] == ["training", "unlabelled"]
    assert pickle.loads(pickle.dumps(last)).history == last.history

    card = (tmp_path / "student/README.md").read_text(encoding="utf-8")
    table = MarkdownIt().enable("table").render(card.partition("## History")[2])
    assert table.count("<tr>") == 6 and card.count("## History") == 1
    assert all(f"<code>{name}.jsonl</code>" in table for name in ("A", "B", "C", "fixes"))


def test_an_export_is_a_step(tmp_path):
    pytest.importorskip("spacy")
    old = Tagger.load(FORMATS / "tagger-1-frozen")
    exported = old.export(tmp_path / "spacy", to="spacy")
    assert commands(exported) == ["expand", "export"] and commands(old) == ["expand"]
    assert exported.history[1]["settings"]["to"] == "spacy"


def test_someone_elses_model_is_the_first_step(train, tmp_path):
    shutil.copytree(FORMATS / "tagger-1-finetune", tmp_path / "theirs")
    (tmp_path / "theirs/te_ner.json").unlink()
    new = train(corpus_for("A"), from_model=tmp_path / "theirs", encoder=None, epochs=1, checks=False)
    assert commands(new) == ["import", "expand"] and new.history[0]["settings"] == {"model": "./theirs"}
    assert new.history[1]["parent"] == Tagger.load(tmp_path / "theirs").history[0]["fingerprint"] is not None


@pytest.mark.parametrize(
    ("sample", "known"),
    [
        ("tagger-1-frozen", ["expand"]),
        ("tagger-1-onnx", ["earlier model", "expand", "export"]),
        ("tagger-2-corrected", ["expand", "corrections"]),
    ],
)
def test_an_older_format_has_what_can_be_known(sample, known, tmp_path):
    tagger, stored = Tagger.load(FORMATS / sample), json.loads((FORMATS / sample / "te_ner.json").read_text())
    assert commands(tagger) == known and tagger.history[-1]["te_ner"] == "0.1.0"
    files = tagger.history[known.index("expand")]["data"]
    assert [file["fingerprint"] for file in files] == [corpus["fingerprint"] for corpus in stored["corpora"]]
    tagger.save(tmp_path / "again")
    assert Tagger.load(tmp_path / "again").history == tagger.history
