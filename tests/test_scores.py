"""Scores come with intervals, and the list of errors agrees with them."""

import csv
import json
import pickle
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from helpers import corpus_of
from hypothesis import given, settings
from test_knowledge import TYPES, flat_spans, sentences

from te_ner import Corpus, Counts, Sentence, Tagger, score, score_tags, write_corpus
from te_ner.evaluate.differences import errors

MODEL = Path(__file__).parent / "formats" / "tagger-1-frozen"  # finds Mira Osk, an ACTOR, and Lund
GOLD = [
    "[Mira Osk]PERSON+ACTOR left [Lund]LOCATION",
    "[Mira Osk]PERSON left Lund",
    "Mira [Osk]PERSON [left]LOCATION [Lund]LOCATION",
]


def test_a_flawless_score_is_as_sure_as_its_different_names_make_it():
    def low(names):
        corpus = corpus_of([f"[n{i % names}]PER left {i}" for i in range(20)])
        scores = score(corpus, corpus)
        assert scores.interval[1] == 1 and scores.types["PER"].interval == scores.interval
        return scores.interval[0]

    assert low(1) < 0.5 < low(5) < 0.8 < low(20) < 0.95
    assert score_tags([["B-PER"]] * 20, [["B-PER"]] * 20).interval[0] == low(20)
    assert 0.1 < score_tags([["B-PER"]] * 20, [["O"]] * 20).interval[1] < 0.3


def test_counts_are_still_three_numbers_and_hold_no_text():
    corpus = corpus_of(GOLD)
    counts = score(corpus, corpus).micro
    assert counts == Counts(6, 6, 6) and asdict(counts) == {"correct": 6, "predicted": 6, "gold": 6}
    assert b"Lund" not in (pickled := pickle.dumps(counts))
    assert pickle.loads(pickled).interval == counts.interval
    assert replace(counts, correct=1).interval is None


@settings(max_examples=200, deadline=None)
@given(sentences(sizes=(5,)), flat_spans(5))
def test_the_errors_are_what_the_scores_lack(truth, spans):
    gold, guesses = Corpus([truth], TYPES), [Sentence.from_tokens(truth.tokens, spans)]
    scores, found, lacking = score(gold, guesses), list(errors(gold, guesses)), Counter()
    for error in found:
        for side, (own, other) in enumerate([(error.first, error.second), (error.second, error.first)]):
            shared = other.types if error.kind == "wrong type" else ()
            lacking.update((side, name) for name in ((None, *own.types) if own else ()) if name not in shared)
    for name, x in [(None, scores.micro), *scores.types.items()]:
        assert (lacking[0, name], lacking[1, name]) == (x.gold - x.correct, x.predicted - x.correct)


def test_evaluate_lists_each_error_with_its_place(cli):
    write_corpus(corpus_of(GOLD), "gold.jsonl")
    scores = json.loads(cli("evaluate", MODEL, "gold.jsonl", "--json", "--errors", "errors.jsonl").out)
    assert all(
        row["interval"][0] < row["f1"] < row["interval"][1] for row in (scores, *scores["types"].values())
    )
    rows = [json.loads(line) for line in Path("errors.jsonl").read_text().splitlines()]
    assert [(row["kind"], row["file"], row["line"], row["context"]) for row in rows] == [
        ("wrong type", "gold.jsonl", 2, "[Mira Osk] left Lund"),
        ("false alarm", "gold.jsonl", 2, "Mira Osk left [Lund]"),
        ("wrong edge", "gold.jsonl", 3, "Mira [Osk] left Lund"),
        ("miss", "gold.jsonl", 3, "Mira Osk [left] Lund"),
    ]
    assert cli("evaluate", MODEL, "gold.jsonl", "--errors", "errors.txt").code == 0
    assert "predicted  [Mira Osk](PERSON:ACTOR) left Lund" in Path("errors.txt").read_text()


@pytest.mark.parametrize(("name", "delimiter"), [("e.csv", ","), ("e.TSV", "\t")])
def test_no_cell_of_the_errors_is_a_formula(tmp_path, name, delimiter):
    gold = corpus_of(['=1+1 "a,b" [@x]LOCATION [Lund]LOCATION'])
    Tagger.load(MODEL).evaluate(gold, errors=tmp_path / name, threshold=1)
    with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
        row = next(csv.DictReader(file, delimiter=delimiter))
    assert (row["gold_text"], row["context"]) == ("'@x", '\'=1+1 "a,b" [@x] Lund')


@pytest.mark.parametrize(("name", "cause"), [("gold.jsonl", "is read"), ("e.xlsx", "end the name")])
def test_a_bad_place_for_the_errors_is_refused_first(cli, name, cause):
    write_corpus(corpus_of(GOLD), "gold.jsonl")
    result = cli("evaluate", "no-such-folder/", "gold.jsonl", "--errors", name)
    assert result.code == 2 and cause in result.err


@pytest.mark.filterwarnings("ignore::te_ner.DataWarning")
def test_scores_on_a_training_corpus_say_so(train):
    tagger = train(corpus := corpus_of(GOLD[1:]), epochs=1)
    assert "was trained on" in str(tagger.evaluate(corpus))
    assert "was trained on" not in str(tagger.evaluate(corpus.select([1])))
