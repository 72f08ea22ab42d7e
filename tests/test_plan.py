"""What a tagger records is what ran."""

import json
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import corpus_of

from te_ner import DataWarning, InputError, Tagger, expand, write_corpus
from te_ner.learn.expand import plan_for
from te_ner.learn.fit import loop
from te_ner.learn.prepare.data import check
from te_ner.learn.prepare.settings import Settings

OLD = corpus_of([f"[{a}]PER visited {b}" for a in "MJAT" for b in "abc"], name="old")
NEW = corpus_of([f"{a} took [{b}]DRUG" for a in "MJ" for b in "xyz"], name="new")


def weights(tagger):
    return [weight.tolist() for weight in tagger._predictor.network.state_dict().values()]


def messages(run):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run()
    return [str(warning.message) for warning in caught if warning.category is DataWarning]


@pytest.fixture
def low_floor(monkeypatch):
    monkeypatch.setattr("te_ner.learn.prepare.settings.MIN_STEPS", 20)


@pytest.mark.parametrize("options", [{}, {"method": "plm"}, {"mode": "finetune"}, {"epochs": 2, "lr": 0.01}])
def test_the_stored_plan_reruns_to_the_same_weights(train, low_floor, options, tmp_path, tiny, monkeypatch):
    first = train([OLD, NEW], seed=5, out=tmp_path / "model", **options)
    monkeypatch.chdir(Path(tiny).parent)  # a saved tagger knows a local encoder by its name only
    rerun = Tagger.load(tmp_path / "model").settings["rerun"]
    assert weights(expand([OLD, NEW], progress=False, **rerun)) == weights(first)


def test_so_does_one_that_stands_on_an_old_model(train, low_floor):
    first = train(NEW, from_model=(old := train(OLD)), encoder=None)
    assert weights(expand(NEW, from_model=old, progress=False, **first.settings["rerun"])) == weights(first)


def test_the_stored_steps_are_those_that_were_taken(train, low_floor, monkeypatch):
    taken, share = [], loop._lr_share
    monkeypatch.setattr(loop, "_lr_share", lambda step, steps: taken.append(steps) or share(step, steps))
    settings = train([OLD, NEW], batch_size=9).settings
    assert sum(schedule["steps"] for schedule in settings["schedules"].values()) == len(taken)
    assert (settings["epochs"], settings["steps"]) == (10, 20)


def test_given_epochs_are_exact_and_too_few_steps_are_named(train):
    with pytest.warns(DataWarning, match="--epochs 3 gave the tagger only 3 training steps.*--epochs 200"):
        assert train(OLD, mode="finetune", epochs=3).settings["steps"] == 3
    assert not [text for text in messages(lambda: train(OLD, epochs=200)) if "--epochs" in text]


@pytest.mark.parametrize(
    ("method", "guide"), [("auto", "A <i>joint teacher</i>"), ("plm", "<i>Teachers</i>")]
)
def test_the_report_credits_what_guided_the_student(train, low_floor, method, guide):
    page = train([OLD, NEW], method=method)._documents["report.html"].data.decode()
    assert [name for name in ("A <i>joint teacher</i>", "<i>Teachers</i>") if name in page] == [guide]
    assert ("For comparison only: a model of PER" in page) == (method == "auto")


def test_files_of_plain_text_are_counted_and_not_named(cli, write, tiny):
    write_corpus(OLD, "old.jsonl")
    files = (
        "--unlabelled",
        write("one/a.txt", "M left\nJ left\n"),
        "--unlabelled",
        write("two/b.txt", "T left\n"),
    )
    assert cli("expand", "old.jsonl", *files, "--encoder", tiny, "--epochs", 1, "--out", "model").code == 0
    corpora = json.loads(Path("model/te_ner.json").read_text())["corpora"]
    assert [(part["name"], part["sentences"]) for part in corpora[1:]] == [("2 files", 3)]


def test_numpy_numbers_are_numbers(train, tmp_path):
    numbers = {"seed": np.int64(3), "epochs": np.int32(2), "batch_size": np.uint8(4), "lr": np.float32(0.5)}
    train(OLD, out=tmp_path / "model", **numbers)
    assert {key: Tagger.load(tmp_path / "model").settings[key] for key in numbers} == numbers
    for wrong in {"seed": None}, {"seed": 1.5}, {"lr": "0.1"}, {"epochs": "3"}:
        with pytest.raises(InputError, match="must be"):
            train(OLD, **wrong)


def test_a_corpus_that_is_given_twice_is_pointed_out(train):
    for arguments in {"corpora": [OLD, NEW, OLD]}, {"corpora": OLD, "dev": [OLD.select([0])] * 2}:
        with pytest.warns(DataWarning, match="old is the same corpus as old"):
            train(**arguments, epochs=1)


def test_many_rare_types_draw_few_warnings(train):
    rare = corpus_of(f"took [{i}]T{i}" for i in range(40))
    found = [text for text in messages(lambda: train(rare, epochs=1)) if "never predicts" in text]
    assert len(found) == 5 and "more warnings like this" in found[-1]


def test_one_selected_answer_among_gold_records_leaves_them_scored(train, toy):
    gold = toy.corpora[1].select(range(60))
    answer = replace(toy.corpora[1].sentences[60], extra={"te_ner": 1})
    mixed = replace(gold, sentences=[*gold, answer])
    for folds in (1, 2):
        data = plan_for(check([toy.corpora[0], mixed], toy.taxonomy, [], None), Settings(folds=folds)).data
        assert answer in data.train[1].sentences and answer not in data.scored[1].sentences
        assert len(data.scored[1]) == {1: 6, 2: 60}[folds] and not data.selected
    scores = train(mixed, folds=2, epochs=2).validation
    assert scores.micro.gold == sum(len(sentence.spans) for sentence in gold)


def test_a_gpu_changes_nothing_that_is_planned(toy, monkeypatch):
    data = check([corpus.select(range(25)) for corpus in toy.corpora], toy.taxonomy, [], None)
    on_cpu = plan_for(data, Settings())
    monkeypatch.setattr("te_ner.model.networks.device.pick_device", lambda name: "cuda")
    on_gpu = plan_for(data, Settings())
    assert on_gpu == replace(on_cpu, device="cuda", data=on_gpu.data) and on_gpu.recipe.loss == "sequence"
    assert on_gpu.data.folds == on_cpu.data.folds and list(map(len, on_gpu.data.scored)) == [25, 25]


def test_skipping_the_checks_trains_the_same_weights(train, low_floor):
    checked, unchecked = (train([OLD, NEW], folds=2, checks=checks) for checks in (True, False))
    assert weights(checked) == weights(unchecked)
    assert checked.validation.micro.gold and not unchecked.validation.micro.gold and not unchecked._examples
