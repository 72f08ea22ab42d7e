"""The default recipe, and its scores."""

import json
from dataclasses import replace

import pytest
from helpers import corpus_of

from te_ner import Sentence, Tagger, Taxonomy, write_corpus
from te_ner.learn.expand import plan_for
from te_ner.learn.fit.calibrate import reliability, verdicts
from te_ner.learn.prepare.data import check
from te_ner.learn.prepare.settings import Settings
from te_ner.learn.targets.repeats import repeats


@pytest.mark.parametrize("mode", ["frozen", "finetune"])
@pytest.mark.filterwarnings("ignore:the tagger never predicts")
def test_a_small_corpus_gets_a_joint_teacher_that_is_a_head(train, toy, mode, monkeypatch):
    monkeypatch.setattr("te_ner.learn.prepare.settings.Schedule.epochs_for", lambda self, examples: 1)
    tagger = train([toy.corpora[0], toy.corpora[1].select(range(30))], toy.taxonomy, mode=mode, lr=1e-4)
    trained = ["Teacher 2", "Teacher 1", "Joint teacher", "Student"]
    assert (tagger.settings["recipe"], list(tagger.settings["kept_epochs"])) == ("joint", trained)
    assert (tagger.settings["lr"], hasattr(tagger._predictor.network, "head")) == (1e-4, mode == "frozen")


def test_a_shared_text_is_no_small_corpus(toy):
    corpora = [
        replace(c, sentences=[Sentence.from_text("Thanks ."), *c.sentences[:200]]) for c in toy.corpora
    ]
    merged = plan_for(check(corpora, toy.taxonomy, [toy.test], None), Settings()).data.merged
    assert min(map(len, merged)) < 20 and set(repeats(merged, 0.5)) == {1}


def test_on_overlapping_types_the_default_trains_the_weights_of_plm(train, toy):
    corpora, overlap = (
        [c.select(range(60)) for c in toy.corpora],
        Taxonomy(overlaps=[["LOCATION", "COMPANY"]]),
    )
    auto, plm = (train(corpora, overlap, method=method, epochs=3, checks=False) for method in ("auto", "plm"))
    assert auto._predictor.network.output.weight.tolist() == plm._predictor.network.output.weight.tolist()


def test_a_fully_labelled_corpus_needs_no_teacher(train, toy):
    assert list(train(toy.full, toy.taxonomy, epochs=8).settings["kept_epochs"]) == ["Student"]


def noisy(count, offset):
    """Ada is always a person, and Bo in three sentences of five. Nothing else tells them apart."""
    return corpus_of(
        f"{'[Ada]PER' if i % 2 else '[Bo]PER' if i // 2 % 5 < 3 else 'Bo'} left{' .' * offset}"
        for i in range(count)
    )


@pytest.fixture(scope="module")
def tagger(train):
    return train(noisy(200, 0), dev=noisy(400, 1), method="plm", epochs=12)


def test_scores_are_probabilities(tagger):
    test = noisy(400, 1)
    tagged = list(tagger.annotate(test))
    assert [tagger.predict(f"{name} left .")[0].score for name in ("Ada", "Bo")] == pytest.approx(
        [1, 0.6], abs=0.06
    )
    assert (
        reliability([span.score for s in tagged for span in s.spans], verdicts(test, tagged))["error"] < 0.05
    )


def test_a_threshold_trades_recall_for_precision(tagger, cli):
    tagger.save("model")
    write_corpus(noisy(20, 1), "test.jsonl")
    assert Tagger.load("model").predict("Bo left .") == tagger.predict("Bo left .") != []
    assert tagger.predict("Bo left .", threshold=0.8) == []
    scores = json.loads(cli("evaluate", "model", "test.jsonl", "--json", "--threshold", 0.8).out)
    assert (scores["precision"], scores["recall"]) == (1, 10 / 16)
    lines = cli("predict", "model", "test.jsonl", "--threshold", 0.8).out.splitlines()
    assert [len(json.loads(line)["entities"]) for line in lines] == [0, 1] * 10
