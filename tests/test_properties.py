"""What must hold for any taxonomy, any tags and any text."""

import tempfile
import unicodedata
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import classification_report, f1_score
from seqeval.scheme import IOB2

from te_ner import (
    Corpus,
    DataWarning,
    Sentence,
    Span,
    Taxonomy,
    read_corpus,
    score_tags,
    split_words,
    write_corpus,
)
from te_ner.data.labels import LabelSpace, allowed_tags
from te_ner.learn.targets.belief import log_belief
from te_ner.model.decode import viterbi
from te_ner.model.networks.windows import _cut

TYPES = list("ABCDEF")
thorough = settings(deadline=None, derandomize=True, max_examples=200)


@st.composite
def worlds(draw):
    """A forest of types with overlaps between its roots, and each type's lineage."""
    lineage, subtypes = {}, {}
    for i, name in enumerate(TYPES):
        parent = draw(st.sampled_from([None, None, *TYPES[:i]]))
        lineage[name] = lineage.get(parent, set()) | {name}
        if parent:
            subtypes.setdefault(parent, []).append(name)
    roots = [name for name in TYPES if len(lineage[name]) == 1]
    overlaps = [pair for pair in combinations(roots, 2) if draw(st.booleans())]
    inherited = [
        (a, b) for a in TYPES for b in TYPES if any(x in lineage[a] and y in lineage[b] for x, y in overlaps)
    ]
    disjoint = [pair for pair in inherited if pair not in overlaps and draw(st.integers(0, 3)) == 0]
    return Taxonomy(subtypes, overlaps, disjoint), lineage


@thorough
@given(worlds())
def test_joint_labels_follow_their_definition(world):
    taxonomy, lineage = world

    def declared(pairs, a, b):
        return any({x, y} <= lineage[a] | lineage[b] for x, y in pairs)

    def fit(a, b):
        related = a in lineage[b] or b in lineage[a] or declared(taxonomy.overlaps, a, b)
        return related and not declared(taxonomy.disjoint, a, b)

    subsets = [set(group) for size in range(1, 7) for group in combinations(TYPES, size)]
    closed = [group for group in subsets if all(lineage[name] <= group for name in group)]
    expected = [sorted(group) for group in closed if all(fit(*pair) for pair in combinations(group, 2))]
    assert sorted(map(sorted, taxonomy.joint_labels(TYPES))) == sorted(expected)


@thorough
@given(worlds(), st.sets(st.sampled_from(TYPES), min_size=1), st.booleans())
def test_the_true_label_is_always_allowed(world, looked_for, leaves_only):
    taxonomy, lineage = world
    space = LabelSpace(taxonomy.joint_labels(TYPES))
    for i, truth in enumerate(space.labels):
        seen = [name for name in truth if name in looked_for]
        if leaves_only:  # annotators need not repeat a type's ancestors
            seen = [name for name in seen if not any(name in lineage[other] - {other} for other in seen)]
        sentence = Sentence.from_tokens("xyz", [Span(0, 2, tuple(seen))] if seen else [])
        allowed = allowed_tags(space, Corpus([sentence], tuple(looked_for)))
        assert allowed[range(3), [2 * i + 1, 2 * i + 2, 0]].all()


@thorough
@given(st.integers(1, 5), st.integers(0, 1000))
def test_without_relations_it_is_section_4(cut, seed):
    own, other = tuple(TYPES[:cut]), tuple(TYPES[cut:])
    space = LabelSpace(Taxonomy().joint_labels(TYPES))
    assert space.labels == [(name,) for name in TYPES]
    corpus = Corpus([Sentence.from_tokens("xyz", [Span(0, 2, own[-1:])])], own)
    teacher_tags = space.view(other)[0].tags
    teacher = np.random.default_rng(seed).dirichlet(np.ones(len(teacher_tags)), 3)
    expected = [{f"B-{own[-1]}": 1}, {f"I-{own[-1]}": 1}, dict(zip(teacher_tags, teacher[2]))]
    g = np.exp(log_belief(space, corpus, {other: np.log(teacher)}))
    assert np.allclose(g, [[row.get(tag, 0) for tag in space.tags] for row in expected], atol=1e-5)


tag = st.sampled_from(["O", "O", "B-PER", "I-PER", "B-dose-unit", "I-dose-unit"])


@thorough
@given(st.lists(st.lists(st.tuples(tag, tag), min_size=1, max_size=8), min_size=1, max_size=5))
@pytest.mark.filterwarnings("ignore")
def test_scores_equal_seqeval(rows):
    gold, predicted = ([["B-PER"], *([pair[side] for pair in row] for row in rows)] for side in (0, 1))
    ours = score_tags(gold, predicted)
    theirs = classification_report(
        gold, predicted, mode="strict", scheme=IOB2, output_dict=True, zero_division=0
    )
    for name, counts in {**ours.types, "micro avg": ours.micro}.items():
        row = [theirs[name][key] for key in ("precision", "recall", "f1-score", "support")]
        assert [counts.precision, counts.recall, counts.f1, counts.gold] == pytest.approx(row)
    assert set(theirs) == {*ours.types, "micro avg", "macro avg", "weighted avg"}
    assert score_tags(gold, predicted, mode="conlleval").f1 == pytest.approx(f1_score(gold, predicted))


def test_tags_that_would_be_scored_wrongly_are_not_scored_silently():
    with pytest.raises(TypeError, match="for each sentence"):
        score_tags(["B-PER", "O"], ["B-LOC", "O"])
    with pytest.warns(DataWarning, match="1 gold entities start with I-"):
        score_tags([["I-PER", "O"]], [["I-PER", "O"]])


def test_bare_labels_are_scored_by_their_whole_name():
    assert score_tags([["person-other", "O"]], [["building-other", "O"]]).f1 == 0
    assert list(score_tags([["PERSON", "O", "ORG"]], [["PERSON", "O", "ORG"]]).types) == ["ORG", "PERSON"]


@pytest.mark.parametrize("mode, f1", [("strict", 0), ("conlleval", 1)])
def test_a_score_names_its_mode(mode, f1):
    scores = score_tags([["O", "B-LOC", "I-LOC"]], [["O", "I-LOC", "I-LOC"]], mode=mode)
    assert scores.f1 == f1 and scores.to_dict()["mode"] == mode and mode in str(scores)


@thorough
@given(st.integers(0, 1000), st.integers(0, 30))
def test_the_decoder_never_emits_an_orphan_i(seed, length):
    path = viterbi(np.random.default_rng(seed).normal(size=(length, 7)) + [0, 0, 2, 0, 2, 0, 2])
    assert len(path) == length
    assert all(tag == 0 or tag % 2 or before in (tag - 1, tag) for before, tag in zip([0, *path], path))


@thorough
@given(st.lists(st.integers(1, 4), max_size=60))
def test_each_word_is_owned_by_one_window_that_fits(lengths):
    cuts = list(_cut(lengths, room=12, context=4))
    assert [word for _, owned in cuts for word in owned] == list(range(len(lengths)))
    assert all(set(owned) <= set(read) and sum(lengths[i] for i in read) <= 12 for read, owned in cuts)


@thorough
@given(st.text())
def test_the_splitter_loses_nothing_visible(text):
    covered = [i for start, end in split_words(text) for i in range(start, end)]
    assert covered == sorted(set(covered))
    assert {i for i, c in enumerate(text) if unicodedata.category(c)[0] in "LMNPS"} <= set(covered)


@thorough
@given(st.lists(st.tuples(st.text(st.characters(codec="utf-8"), max_size=3), st.booleans()), max_size=6))
@pytest.mark.filterwarnings("error::te_ner.DataWarning")
def test_our_json_lines_hold_any_words(words):
    spans = [Span(i, i + 1, ("A", "B")) for i, (word, marked) in enumerate(words) if marked and word]
    corpus = Corpus([Sentence.from_tokens([word for word, _ in words], spans)])
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(corpus, Path(folder, "a.jsonl"))
        assert read_corpus(Path(folder, "a.jsonl")) == corpus
