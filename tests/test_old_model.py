"""A model stands in for the old corpus."""

import json
import shutil
from itertools import product
from pathlib import Path

import pytest
from helpers import corpus_of, found
from safetensors.torch import load_file, save_file

from te_ner import DataWarning, InputError, Tagger, Taxonomy, expand, write_corpus

PEOPLE, PLACES, DRUGS = "MJAT", "LPOQ", "xyzw"  # single letters, which the tiny encoder knows
OTHERS = list(zip(PEOPLE * 4, "abcdefghijklmnop"))
OLD = corpus_of(
    [f"[{a}]PER visited [{b}]LOC" for a, b in product(PEOPLE, PLACES)]
    + [f"[{a}]PER took {b}" for a, b in product(PEOPLE, DRUGS)]
    + [f"[{a}]PER visited {b}" for a, b in OTHERS]
)
NEW = corpus_of(  # names no place
    [f"{a} took [{b}]DRUG" for a, b in product(PEOPLE, DRUGS)] + [f"{a} visited {b}" for a, b in OTHERS],
    name="new",
)
FAST = {"epochs": 30, "batch_size": 16}
SENTENCES = {"M visited L": [("M", "PER"), ("L", "LOC")], "M took x": [("M", "PER"), ("x", "DRUG")]}


def tagged(tagger):
    return {text: found(tagger, text) for text in SENTENCES}


@pytest.fixture(scope="module")
def olds(train, tmp_path_factory):
    """Our two kinds of tagger, and a plain checkpoint with its labels in another order."""
    folder = tmp_path_factory.mktemp("olds")
    train(OLD, out=folder / "frozen", **FAST)
    train(OLD, mode="finetune", lr=1e-3, out=folder / "finetune", **FAST)
    hub = Path(shutil.copytree(folder / "finetune", folder / "hub"))
    (hub / "te_ner.json").unlink()
    config, weights = json.loads((hub / "config.json").read_text()), load_file(hub / "model.safetensors")
    tags = list(config["id2label"].values())[::-1]
    config |= {"id2label": dict(enumerate(tags)), "label2id": {tag: i for i, tag in enumerate(tags)}}
    (hub / "config.json").write_text(json.dumps(config))
    flipped = {key: value.flip(0) if "classifier" in key else value.clone() for key, value in weights.items()}
    save_file(flipped, hub / "model.safetensors", {"format": "pt"})
    return folder


@pytest.mark.parametrize("kind", ["frozen", "finetune", "hub"])
def test_old_types_are_kept_even_if_the_new_corpus_never_shows_them(train, olds, kind, tmp_path):
    source = shutil.copytree(olds / kind, tmp_path / "old")
    tagger = train(NEW, from_model=source, encoder=None, out=tmp_path / "new", **FAST)
    assert tagger.types == ("DRUG", "LOC", "PER")
    assert tagger.settings["from"]["agreement"]["PER"]["f1"] == 1
    shutil.rmtree(source)
    assert tagged(tagger) == tagged(Tagger.load(tmp_path / "new")) == SENTENCES


@pytest.mark.slow
def test_steps_follow_each_other_and_keep_their_relations(train, olds, tmp_path):
    actors = corpus_of(f"{'[J]ACTOR' if a == 'J' else a} visited {b}" for a, b in product(PEOPLE, PLACES))
    rules = Taxonomy({"PERSON": ["ACTOR"]}, model={"rename": {"PER": "PERSON"}})
    second = train(actors, rules, from_model=olds / "hub", encoder=None)
    before = second.predict("J visited L")
    train(NEW, Taxonomy(model={"ignore": ["LOC"]}), from_model=second, encoder=None, out=tmp_path, **FAST)
    third = Tagger.load(tmp_path)
    assert third.taxonomy.subtypes == {"PERSON": ["ACTOR"]}
    assert found(third, "J visited L") == [("J", "PERSON:ACTOR")]
    assert found(third, "M took x") == [("M", "PERSON"), ("x", "DRUG")]
    assert second.predict("J visited L") == before


def test_a_stack_keeps_the_scores_of_the_old_types(train, olds):
    old = Tagger.load(olds / "frozen", device="cpu")
    new = train(NEW, from_model=old, encoder=None, **FAST)
    before, after = ([entity.score for entity in x.predict("M visited L")] for x in (old, new))
    assert len(before) == 2 and after == pytest.approx(before, abs=0.03)
    assert new._predictor.steps[0].offsets[1:] == old._predictor.steps[0].offsets


@pytest.mark.parametrize("given", [str, Tagger.load])
def test_finetuning_starts_from_the_old_classifier(train, olds, given):
    with pytest.warns(DataWarning, match="finds LOC only 0 times"):
        tagger = train(NEW, from_model=given(olds / "hub"), encoder=None, mode="finetune", epochs=1, lr=1e-9)
    assert found(tagger, "M visited L") == SENTENCES["M visited L"]


def test_a_fresh_student_learns_old_types_from_unlabelled_text(cli, write, olds, tiny):
    write_corpus(NEW, "new.conll")
    write_corpus(OLD.select([0, 5]), "dev.conll")
    write("text.txt", "".join(f"{a} visited {b}\n" for a, b in product(PEOPLE, PLACES)) * 4)
    options = ["--encoder", tiny, "--epochs", 15, "--dev", "dev.conll", "--out", "model"]
    result = cli("expand", "new.conll", "--from", olds / "hub", "--unlabelled", "text.txt", *options)
    assert result.code == 0 and "forgotten" not in result.err
    tagger = Tagger.load("model")
    assert tagged(tagger) == SENTENCES
    assert tagger.teacher_validation["LOC"].f1 == tagger.validation.types["LOC"].f1 == 1


def test_what_cannot_be_learned_from_is_refused(train, olds, tiny):
    for options, message in [
        ({"from_model": olds / "hub", "method": "marginal"}, "marginal has no teachers"),
        ({"unlabelled": ["M took x"], "method": "naive"}, "cannot learn from unlabelled text"),
        ({"unlabelled": ["", " "]}, "no words to label"),
        ({"from_model": tiny}, "does not tag entities"),
        ({"from_model": olds / "frozen", "taxonomy": Taxonomy(model={"ignore": ["ORG"]})}, "unknown type"),
    ]:
        with pytest.raises(InputError, match=message):
            train(NEW, **options)


def scores_of(tagger, text, **options):
    return {entity.text: dict(entity.scores) for entity in tagger.predict(text, **options)}


def close_to(scores):
    return {text: pytest.approx(each, abs=2e-3) for text, each in scores.items()}


@pytest.mark.parametrize(
    "kind", ["hub", *(pytest.param(x, marks=pytest.mark.slow) for x in ("frozen", "finetune"))]
)
def test_untouched_mentions_keep_their_scores(train, olds, kind):
    old = Tagger.load(olds / kind, device="cpu")
    new = train(NEW, from_model=olds / kind, encoder=None, **FAST)
    before = scores_of(old, "M visited L")
    assert len(before) == 2 and scores_of(new, "M visited L") == close_to(before)


@pytest.mark.slow
def test_scores_last_through_steps_a_subtype_corrections_and_an_export(train, olds, tmp_path, cli):
    actors = corpus_of(f"{'[J]ACTOR' if a == 'J' else a} visited {b}" for a, b in product(PEOPLE, PLACES))
    first = scores_of(Tagger.load(olds / "hub", device="cpu"), text := "J visited L")
    rules = Taxonomy({"PERSON": ["ACTOR"]}, model={"rename": {"PER": "PERSON"}})
    second = train(actors, rules, from_model=olds / "hub", encoder=None)
    before = scores_of(second, text)
    assert before == close_to(
        {"J": {"PERSON": first["J"]["PER"], "ACTOR": before["J"]["ACTOR"]}, "L": first["L"]}
    )
    train(NEW, from_model=second, encoder=None, out=tmp_path / "third", **FAST)
    third = Tagger.load(tmp_path / "third", device="cpu")
    assert scores_of(third, text) == close_to(before)
    assert scores_of(third.export(tmp_path / "onnx"), text) == close_to(before)
    fixed = expand(from_model=third, corrections=corpus_of(["[J]PERSON+ACTOR visited L"]), progress=False)
    assert scores_of(fixed, text) == {"J": {"PERSON": 1, "ACTOR": 1}}
    assert scores_of(fixed, f"{text} .")["J"] == close_to(scores_of(third, f"{text} ."))["J"]
    parent = third.predict(text, threshold={"ACTOR": 1})[0]
    assert (parent.label, parent.score) == ("PERSON", pytest.approx(first["J"]["PER"], abs=2e-3))
