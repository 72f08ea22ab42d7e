"""A type from its name alone, and the language model's second opinion."""

import json
import shlex
import warnings
from itertools import product
from pathlib import Path

import pytest
from helpers import corpus_of, found

from te_ner import DataWarning, InputError, Tagger, Taxonomy, distil, expand, read_corpus
from te_ner.learn.expand import plan_for
from te_ner.learn.prepare.data import check
from te_ner.learn.prepare.settings import Settings

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
NAMES = "Ada Boris Carla David Elena Frank Greta Hugo Irene Jonas Karin".split()
POLITICS = ["{} won the election", "{} spoke in parliament", "Voters elected {} as mayor"]
SPORT = ["{} won the sprint final", "{} ran the marathon"]
MUSIC = ["{} sang on the album", "{} plays the violin"]
QUICK = {"device": "cpu", "progress": False, "folds": 1}


def lines(patterns, label="", names=NAMES):
    return [line.format(f"[{name}]{label}" if label else name) for line, name in product(patterns, names)]


PEOPLE = corpus_of(lines([*POLITICS, *SPORT, *MUSIC], "PER"), name="people")
TEXTS = lines([*POLITICS, *SPORT, *MUSIC])


def labels(tagger, patterns):
    return {label for text in lines(patterns, names=["Hugo", "Irene"]) for _, label in found(tagger, text)}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("named") / "old"
    expand(PEOPLE, encoder=SMALL, out=folder, checks=False, epochs=30, **QUICK)
    return folder


def test_expand_learns_types_from_their_names(cli, write, old):
    write("news.txt", "\n".join(TEXTS))
    write("t.toml", 'descriptions = { T1 = "athlete, runner" }')
    add = ["--add", "PER:politician", "--add", "PER:T1", "--add", "PER:dentist", "--taxonomy", "t.toml"]
    result = cli("expand", "--from", old, *add, "--unlabelled", "news.txt", "--out", "my model")
    assert result.code == 0, result.err
    tagger = Tagger.load("my model")
    assert [labels(tagger, x) for x in (POLITICS, SPORT, MUSIC)] == [{"PER:politician"}, {"PER:T1"}, {"PER"}]
    assert tagger.settings["named"]["politician"]["found"] == pytest.approx(3 * len(NAMES), abs=3)
    assert "dentist seems absent" in result.err and "politician seems" not in result.err
    assert "news.txt:" in result.out and "F1" not in result.out and not tagger.validation.micro.gold
    assert "asks" not in tagger.settings and "Hugo" not in Path("my model/report.html").read_text()
    assert "swallow" not in result.err and not any(step.slow for step in tagger._predictor.steps)
    card = Path("my model/README.md").read_text()
    assert "uncalibrated" in card and "fitted on" not in card
    commands = [shlex.split(line) for line in result.out.splitlines() if "te-ner label" in line]
    assert [command[2] for command in commands] == ["T1", "dentist", "politician"]
    questions = cli(*commands[0][1:])
    assert questions.code == 0, questions.err
    assert all(
        any(word in json.loads(line)["text"] for word in ("sprint", "marathon"))
        for line in questions.out.splitlines()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--add", "politician"], "takes PARENT:TYPE"),
        (["--add", "PERSON:politician"], "no type 'PERSON'; the types are PER"),
        (["--add", "PER:PER"], "cycle"),
        (["--add", "PER:politician"], "--unlabelled"),
        (["--add", "PER:politician", "--unlabelled", "rain.txt"], "no mention of PER"),
        (["--add", "PER:politician", "--unlabelled", "rain.txt", "--method", "plm"], "leave out --method"),
    ],
)
def test_what_cannot_be_added_is_refused(cli, write, old, arguments, message):
    write("rain.txt", "the marathon\n")
    result = cli("expand", "--from", old, *arguments, "--out", "model")
    assert result.code == 2 and message in result.err and not Path("model").exists()


def test_labels_come_before_a_name_and_a_parent_before_its_subtypes():
    voted = corpus_of(lines(POLITICS, "politician", ["Lars", "Mona", "Nils", "Olga"]), name="voted")
    add = ["athlete:sprinter", "PER:politician", "PER:athlete", "PER:actor"]
    plan = plan_for(check([PEOPLE, voted], Taxonomy(), [], None, add), Settings())
    taught = [teacher.types for teacher in plan.recipe.teachers if teacher.kind == "name"]
    assert taught == [("actor", "athlete"), ("sprinter",)]


@pytest.mark.slow
def test_a_named_type_beside_a_labelled_one(old):
    voted = corpus_of([f"{line} ." for line in lines(POLITICS, "MP") + lines(SPORT + MUSIC)])
    with warnings.catch_warnings(action="ignore"):
        tagger = expand(voted, from_model=old, add=["PER:MP", "PER:athlete"], unlabelled=TEXTS, **QUICK)
    assert [labels(tagger, x) for x in (POLITICS, SPORT)] == [{"PER:MP"}, {"PER:athlete"}]
    assert list(tagger.settings["named"]) == ["athlete"] and "athlete" in tagger.validation.unscored


def narrow(old, name, **options):
    corpus = corpus_of(lines(POLITICS, name), name="narrow")
    return expand(corpus, from_model=old, add=[f"PER:{name}"], checks=False, **QUICK, **options)


def test_a_narrow_corpus_does_not_swallow_its_parent(old, tmp_path):
    narrow(old, "politician", out=tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    assert (labels(tagger, POLITICS[:1]), labels(tagger, MUSIC)) == ({"PER:politician"}, {"PER"})
    assert tagger.settings["asks"] == "FacebookAI/roberta-base"


NARROW_TEXTS = lines([*POLITICS, "{} lost the election"])


def test_a_named_subtype_of_narrow_text_does_not_swallow_its_parent(old):
    with pytest.warns(DataWarning, match="politician may swallow PER"):
        tagger = expand(from_model=old, add=["PER:politician"], unlabelled=NARROW_TEXTS, **QUICK)
    assert (labels(tagger, POLITICS[:1]), labels(tagger, MUSIC)) == ({"PER:politician"}, {"PER"})


def test_a_subtype_whose_answers_are_all_no_is_limited_and_truly_described(old, write):
    def refused(text):
        end = text.index(" ")
        return {
            "text": text,
            "entities": [],
            "looked_for": ["politician"],
            "rejected": [{"start": 0, "end": end, "label": "politician"}],
            "unknown": [[end + 1, len(text)]],
            "te_ner": {"version": 1, "why": "doubt", "type": "politician", "candidate": [0, end]},
        }

    write("no.jsonl", "\n".join(json.dumps(refused(text)) for text in lines(SPORT)))
    taxonomy = Taxonomy({"PER": ["politician"]})
    with pytest.warns(DataWarning) as caught:
        tagger = expand(read_corpus("no.jsonl"), taxonomy, from_model=old, unlabelled=NARROW_TEXTS, **QUICK)
    said = "\n".join(str(warning.message) for warning in caught)
    assert "nothing confirms politician" in said and "politician may swallow PER" in said
    assert "never predicts" not in said and "--unlabelled" not in said
    assert (labels(tagger, POLITICS[:1]), labels(tagger, MUSIC)) == ({"PER:politician"}, {"PER"})


@pytest.mark.parametrize(("name", "options"), [("T1", {}), ("politician", {"second_opinion": False})])
def test_the_tagger_stays_fast_if_the_name_means_nothing_or_the_user_says_so(old, name, options):
    assert not any(step.slow for step in narrow(old, name, epochs=20, **options)._predictor.steps)


def test_a_run_goes_on_without_the_language_model(old, monkeypatch):
    def offline(device):
        raise InputError("cannot load the model")

    monkeypatch.setattr("te_ner.learn.fit.second_opinion.language_model", offline)
    with pytest.warns(DataWarning, match="without a second opinion: cannot load"):
        assert "asks" not in narrow(old, "politician", epochs=20).settings


@pytest.mark.slow
def test_the_second_opinion_is_inherited_but_neither_distilled_nor_exported(old, tmp_path):
    tagger = narrow(old, "politician")
    with pytest.warns(DataWarning, match="does not ask the language model"):
        exported = tagger.export(tmp_path / "onnx")
    with warnings.catch_warnings(action="ignore"):
        student = distil(tagger, TEXTS, layers=1, epochs=1, device="cpu", progress=False)
        later = expand(
            corpus_of(["it rained in [Lund]LOC", *lines(MUSIC, names=["Lars"])]),
            from_model=tagger,
            checks=False,
            **QUICK,
        )
    taught = student.settings["distil"]["mentions"]
    assert taught["politician"] < 0.6 * taught["PER"]
    assert not any(step.slow for model in (exported, student) for step in model._predictor.steps)
    assert later.settings["asks"] and labels(later, MUSIC) == {"PER"}
