"""Any valid corpus trains: every loss and every gradient is finite."""

import math
from itertools import pairwise
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from torch.optim.optimizer import register_optimizer_step_pre_hook

from te_ner import Corpus, Sentence, Taxonomy
from te_ner.data.readers.align import Mark, attach_marks
from te_ner.data.readers.reading import Reading
from te_ner.learn.fit import trainer

PIECES = [
    *["Mira", "Osk", "left", "Lund", "5mg", "J.", "EE. UU.", "Zuvo! Labs", "Why? The", "Lund. Osk", "米拉。"],
    *[
        "\n\n",
        "\t",
        "\r\n",
        "mira@lund.example",
        "https://a.org/b",
        "Os-\nlo",
        "&amp;",
        "ﬃ",
        "Osk¹",
        "™",
        "\u200b",
    ],
    "Osk left " * 30,  # longer than a window of the tiny encoder
]
TAXONOMY = Taxonomy({"PER": ["ACTOR"]})


@st.composite
def sentences(draw, opening, types):
    """A raw text that starts with a mention of each type, and goes on with spans at any offsets."""
    head = " ".join(f"{name.title()}{opening}" for name in types)
    marks = [Mark(at := head.index(name.title()), at + len(name) + len(opening), (name,)) for name in types]
    pieces = draw(
        st.lists(st.tuples(st.sampled_from(["", " ", " "]), st.sampled_from(PIECES)), min_size=3, max_size=10)
    )
    text = f"{head} " + "".join(gap + piece for gap, piece in pieces)
    edges = st.integers(len(head) + 1, len(text))
    for start, end in pairwise(sorted(draw(st.sets(edges, min_size=2, max_size=6)))):
        role = draw(st.sampled_from(["entities", "entities", "rejected", None]))
        if role:
            marks.append(Mark(start, end, (draw(st.sampled_from(types)),), role=role))
    for role, names in (("unknown", ()), ("rejected", types[:1])):  # these may overlap anything
        extra = Mark(*sorted([draw(edges), draw(edges)]), tuple(names), role=role)
        if draw(st.booleans()) and extra[:2] not in [mark[:2] for mark in marks]:
            marks.append(extra)
    return attach_marks(Sentence.from_text(text), marks, Reading())


def corpora(types):
    return st.tuples(*(sentences(opening, types) for opening in "abc")).map(Corpus)


def check_gradients(optimiser, *_):
    weights = (weight for group in optimiser.param_groups for weight in group["params"])
    assert all(weight.grad.isfinite().all() for weight in weights if weight.grad is not None)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::te_ner.DataWarning")
@pytest.mark.parametrize("method", ["auto", "plm"])
@settings(deadline=None, derandomize=True, max_examples=25, suppress_health_check=list(HealthCheck))
@given(old=corpora(["PER", "LOC"]), new=corpora(["ACTOR", "DRUG"]))
def test_losses_and_gradients_are_finite(train, method, old, new):
    histories, fit = [], trainer.fit

    def recorded(*arguments):
        histories.append(fit(*arguments))
        return histories[-1]

    with patch.object(trainer, "fit", recorded), register_optimizer_step_pre_hook(check_gradients):
        train([old, new], TAXONOMY, method=method, dev=[], epochs=2)
    losses = [epoch["loss"] for history in histories for epoch in history.curve]
    assert losses and all(map(math.isfinite, losses))
