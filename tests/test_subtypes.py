"""A subtype that was labelled in narrow text."""

import warnings
from collections import Counter
from functools import partial
from itertools import product

import numpy as np
import pytest
from helpers import corpus_of, found, tiny_encoder

from te_ner import Tagger, Taxonomy, expand
from te_ner.learn.prepare.settings import Auto, Settings
from te_ner.learn.targets.share import estimate_share, likeness

# Eleven: ten would put all copies of a name in one fold of five, and a random encoder knows only names.
NAMES = "Ada Boris Carla David Elena Frank Greta Hugo Irene Jonas Karin".split()
POLITICS = ["senator {} got votes today", "senator {} got the votes", "senator {} got votes"]
OTHERS = [f"the {{}} {verb} today" for verb in "ran sang swam ate slept read wrote sat left".split()]
MODES = ["frozen", pytest.param("finetune", marks=pytest.mark.slow)]
TAXONOMY = Taxonomy({"PER": ["POL"]})


def lines(patterns, label):
    return [line.format(f"[{name}]{label}" if label else name) for line, name in product(patterns, NAMES)]


WIDE = corpus_of(lines([*OTHERS, "the senator {} got votes"], "PER"), name="wide")
NARROW = corpus_of(lines(POLITICS, "POL"), name="narrow")
FAIR = corpus_of(lines(POLITICS[:1], "POL") + lines([f"{line} ." for line in OTHERS], ""), name="fair")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Trains a tagger, and returns it with the warnings about POL."""
    encoder = tiny_encoder(tmp_path_factory.mktemp("encoder"), [*WIDE, *NARROW])

    def train(corpora, taxonomy=TAXONOMY, **options):
        fast = {"epochs": 8, "lr": 5e-3, "batch_size": 8, "folds": 1, "device": "cpu", "progress": False}
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            tagger = expand(corpora, taxonomy, **{"encoder": encoder, "mode": "frozen"} | fast | options)
        return tagger, [str(w.message) for w in caught if str(w.message).startswith("POL ")]

    return train


@pytest.fixture(scope="module")
def old(run):
    return run(corpus_of(lines([*OTHERS, *POLITICS], "PER")), None)[0]


def labels(tagger):
    """The commonest label of other people, and of senators."""
    found_in = (
        [label for text in lines(x, "") for _, label in found(tagger, text)] for x in (OTHERS, POLITICS[:1])
    )
    return [Counter(each).most_common(1)[0][0] for each in found_in]


def unbounded(monkeypatch):
    monkeypatch.setattr("te_ner.learn.expand.Settings", partial(Settings, auto=Auto(bounds=False)))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
def test_an_old_corpus_bounds_the_subtype(run, mode, tmp_path):
    _, (message,) = run([WIDE, NARROW], mode=mode, out=tmp_path / "model")
    assert labels(Tagger.load(tmp_path / "model")) == ["PER", "PER:POL"]
    assert "labelled in narrow text" in message and "te-ner label POL --parent PER" in message
    assert "labelled in narrow text" in (tmp_path / "model/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
def test_unlabelled_text_bounds_the_subtype(run, old, mode):
    tagger, (message,) = run(NARROW, from_model=old, unlabelled=WIDE, encoder=None, mode=mode, epochs=30)
    assert labels(tagger) == ["PER", "PER:POL"] and "labelled in narrow text" in message


@pytest.mark.slow
def test_without_the_bound_it_swallows_its_parent(run, monkeypatch):
    unbounded(monkeypatch)
    tagger, (message,) = run([WIDE, NARROW])
    assert labels(tagger) == ["PER:POL"] * 2 and "POL may swallow PER" in message


@pytest.mark.slow
def test_the_papers_methods_only_get_the_warning(run):
    (message,) = run([WIDE, NARROW], method="marginal", folds=2)[1]
    assert "POL may swallow PER" in message


def test_without_other_text_there_is_a_warning(run, old, tmp_path):
    _, (message,) = run(NARROW, from_model=old, encoder=None, folds=2, epochs=30, out=tmp_path / "model")
    assert "The scores of POL come from narrow text" in (tmp_path / "model/report.html").read_text("utf-8")
    assert "POL may swallow PER" in message and "--unlabelled" in message
    assert sum("senator [" in line for line in message.splitlines()) == 3


@pytest.mark.slow
def test_a_fair_sample_is_left_alone(run, monkeypatch):
    tagger, messages = run([WIDE, FAIR])
    unbounded(monkeypatch)
    weights = [x._predictor.network.output.weight.tolist() for x in (tagger, run([WIDE, FAIR])[0])]
    assert (labels(tagger), messages) == (["PER", "PER:POL"], []) and weights[0] == weights[1]


@pytest.mark.slow
def test_too_few_labels_give_no_estimate(run):
    assert not any("narrow text" in message for message in run([WIDE, NARROW.select(range(4))])[1])


def test_equal_vectors_bound_nothing():
    labelled, passages = np.arange(40) < 10, np.arange(40)
    assert estimate_share(likeness(np.ones((40, 8)), labelled, passages), labelled, passages) == 1
