"""Training on sentences of which only something is known."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from helpers import corpus_of, found, marked
from hypothesis import given, settings
from hypothesis import strategies as st

from te_ner import Corpus, DataWarning, InputError, Sentence, Span, Taxonomy, expand
from te_ner.data.labels import LabelSpace, allowed_tags
from te_ner.learn.prepare.passes import merge_passes

PEOPLE, OTHERS = "MJAT", "ab"
OLD = corpus_of([f"[{a}]PER {verb} {b}" for a, verb, b in product(PEOPLE, ["visited", "left"], OTHERS)])
SPACE = LabelSpace(Taxonomy({"PER": ["ACTOR"]}).joint_labels(["PER", "ACTOR", "LOC"]))


def drugs(**gap):
    """x is marked in 4 sentences, and left unmarked in 12, of which `gap` says what is known."""
    lines = [f"{a} took {b}" for a, b in product(PEOPLE, ["[x]DRUG", "[y]DRUG", "a", "b"])]
    return Corpus([*corpus_of(lines), *(replace(marked(f"{a} took x"), **gap) for a in PEOPLE * 3)])


@pytest.mark.parametrize("method", ["auto", "plm", "aml", "marginal"])
@pytest.mark.parametrize("gap", [{"unknown": ((2, 3),)}, {"looked_for": ()}, {}])
def test_an_unmarked_word_is_outside_only_where_it_was_searched(train, method, gap):
    tagger = train(drugs(**gap), dev=corpus_of(["took [y]DRUG"]), method=method, epochs=30, lr=4e-3)
    assert found(tagger, "M took x") == ([("x", "DRUG")] if gap else [])


def test_a_rejected_subtype_leaves_its_parent(train):
    def answer(name, verb):
        sentence = marked(f"[{name}]ACTOR {verb}")
        no = {"spans": (), "rejected": sentence.spans}
        return replace(sentence, looked_for=(), **({} if name in "MJ" else no))

    answers = Corpus([answer(*pair) for pair in product(PEOPLE, ["left a", "took b", "visited", "met"])])
    with pytest.warns(DataWarning, match="Few sentences or none were searched for ACTOR"):
        tagger = train([OLD, answers], Taxonomy({"PER": ["ACTOR"]}), epochs=30)
    assert [found(tagger, f"{name} left a") for name in "MT"] == [[("M", "PER:ACTOR")], [("T", "PER")]]


def test_a_subtype_whose_parent_is_rejected_is_refused_before_training():
    clash = replace(marked("[Mira]ACTOR left"), rejected=(Span(0, 1, ("PER",)),))
    with pytest.raises(InputError, match="'Mira' is .*rejected as PER"):
        expand([OLD, Corpus([clash])], Taxonomy({"PER": ["ACTOR"]}), encoder="nothing/here")


def test_a_later_rejection_overrules_a_mark_and_a_later_mark_a_rejection():
    mark = corpus_of(["[Mira]PER+ACTOR left"])
    no = Corpus([replace(marked("Mira left"), looked_for=(), rejected=(Span(0, 1, ("ACTOR",)),))])
    for passes, label in ([mark, no], "PER"), ([no, mark], "PER:ACTOR"):
        (merged,), contradictions = merge_passes(SPACE, passes)
        assert ([span.label for span in merged.sentences[0].spans], len(contradictions)) == ([label], 1)


@st.composite
def honest_passes(draw):
    """The true tags of four words, and two or three passes that each say something true of them."""
    cuts = sorted({0, 4, *draw(st.lists(st.integers(1, 3)))})
    labels = [draw(st.sampled_from([(), *SPACE.labels])) for _ in cuts[1:]]
    parts = [(start, end, label) for start, end, label in zip(cuts, cuts[1:], labels)]
    truth = Corpus([Sentence.from_tokens("abcd", [Span(*part) for part in parts if part[2]])])
    passes = []
    for _ in range(draw(st.integers(2, 3))):
        sought, spans, rejected, unknown = draw(st.sets(st.sampled_from(SPACE.types))), [], [], []
        for start, end, label in parts:
            skipped, extra = draw(st.booleans()), draw(st.sets(st.sampled_from(SPACE.types), max_size=1))
            unknown += [(start, end)] * skipped
            seen = tuple(name for name in label if name in (extra if skipped else sought | extra))
            spans += [Span(start, end, seen)] if seen else []
            rejected += [Span(start, end, (name,)) for name in extra if name not in label]
        known = {"looked_for": tuple(sought), "rejected": tuple(rejected), "unknown": tuple(unknown)}
        passes.append(Corpus([Sentence.from_tokens("abcd", spans, **known)]))
    return SPACE.annotated(truth), passes


@given(honest_passes())
@settings(max_examples=150, deadline=None)
def test_merging_honest_passes_keeps_the_truth_and_finds_no_contradiction(drawn):
    tags, passes = drawn
    (merged,), contradictions = merge_passes(SPACE, passes)
    allowed = allowed_tags(SPACE, merged)
    assert allowed[range(4), tags].all() and not contradictions
    if not merged.sentences[0].unknown:  # then nothing is lost either
        assert not (allowed & ~np.logical_and.reduce([allowed_tags(SPACE, one) for one in passes])).any()
