"""The same texts, labelled in separate passes."""

from itertools import product

import pytest
from helpers import corpus_of, mentions
from hypothesis import given, settings
from hypothesis import strategies as st

from te_ner import Corpus, DataWarning, InputError, Sentence, Span, Taxonomy, read_corpus
from te_ner.data.labels import LabelSpace, allowed_tags
from te_ner.learn.prepare.data import arrange, prepare
from te_ner.learn.prepare.passes import merge_passes

pytestmark = pytest.mark.filterwarnings("ignore:.*too few sentences")
ACTORS = Taxonomy(subtypes={"PER": ["ACTOR"]})


def arranged(corpora, taxonomy=None, dev=()):
    return arrange(prepare(corpora, taxonomy or Taxonomy(), dev, seed=0))


def test_both_passes_count_as_known_and_no_text_is_on_both_sides():
    pairs = list(product("Mira Jon Amara Tomas Leila Ravi".split(), "Lund Porto Osaka Leeds Quito".split()))
    a = corpus_of((f"[{name}]PER left {town} ." for name, town in pairs), name="a")
    b = corpus_of((f"{name} left [{town}]LOC ." for name, town in pairs[::-2]), name="b")
    job = arranged([a, b])
    alone, both = job.merged
    assert (alone.types, both.types) == (("PER",), ("LOC", "PER"))
    assert (allowed_tags(job.space, both).sum(1) == 1).all()
    assert both.counts() == {"PER": len(both), "LOC": len(both)}
    trained, held = ([s.text for corpus in side for s in corpus] for side in (job.merged, job.dev))
    assert held and len(set(trained)) == len(trained) == len(pairs) - len(set(held))


@pytest.fixture
def two_files(write):
    a = write("a.conll", "It O\n\nMira B-PER\nacts O\n. O\n")
    b = write("b.jsonl", '{"text": "Mira acts.", "entities": [{"start": 0, "end": 4, "label": "ACTOR"}]}\n')
    return [read_corpus(a), read_corpus(b)]


def test_a_span_gets_its_type_and_its_subtype(two_files):
    job = arranged(two_files, ACTORS)
    assert (mentions(job.merged[-1]), job.contradictions) == ([("Mira", "PER:ACTOR")], [])


def test_disjoint_types_clash_with_both_places(two_files):
    with pytest.warns(DataWarning, match="a.conll:3 has 'Mira' as PER, but b.jsonl:1 has 'Mira' as ACTOR"):
        assert mentions(arranged(two_files).merged[-1]) == [("Mira", "ACTOR")]


@pytest.mark.parametrize(
    ("earlier", "later", "kept", "message"),
    [
        (
            "[Dr Mira]PER acts",
            "Dr [Mira]ACTOR acts",
            [("Mira", "PER:ACTOR")],
            "'Dr Mira' as PER, but .*'Mira'",
        ),
        ("[Mira]PER [Osk]PER", "[Mira Osk]ACTOR", [("Mira Osk", "PER:ACTOR")], "'Osk' as PER, but"),
        ("[Jon]PER met Mira", "Jon met [Mira]ACTOR", [("Jon", "PER"), ("Mira", "PER:ACTOR")], "unmarked"),
        ("[Jon]PER met [Mira]PER", "Jon met [Mira]PER", [("Mira", "PER")], "'Jon' as PER, but .* unmarked"),
    ],
)
def test_the_later_pass_wins(earlier, later, kept, message):
    actors = corpus_of(["[Ada]ACTOR"])
    with pytest.warns(DataWarning, match=message):
        job = arranged([corpus_of([earlier]), corpus_of([later]), actors], ACTORS)
    assert mentions(job.merged[0]) == kept


def test_a_span_that_ends_inside_the_other_files_word_survives():
    (merged,) = arranged([corpus_of(["[Lund]LOC - based"]), corpus_of(["Lund-based"], types=("PER",))]).merged
    assert (merged.sentences[0].tokens, mentions(merged)) == (["Lund", "-based"], [("Lund", "LOC")])


def test_dev_texts_are_not_trained_on():
    old, dev = corpus_of(["[Mira]PER left", "[Jon]PER left ."], name="old"), corpus_of(["[Jon]PER left."])
    with pytest.warns(DataWarning, match="old: 1 of its 2 texts are in the dev data"):
        assert mentions(arranged([old], dev=[dev]).merged[0]) == [("Mira", "PER")]
    with pytest.warns(DataWarning), pytest.raises(InputError, match="none is left"):
        arranged([old], dev=[old])


TYPES = ["PER", "ACTOR", "LOC", "ORG"]
SPACE = LabelSpace(Taxonomy({"PER": ["ACTOR"]}, [["LOC", "ORG"]]).joint_labels(TYPES))


@settings(deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from([(), *SPACE.labels]), min_size=1, max_size=6),
    st.lists(st.sets(st.sampled_from(TYPES), min_size=1), min_size=2, max_size=4),
)
def test_truthful_passes_merge_into_the_truth(labels, views):
    spans = [Span(2 * i, 2 * i + 2, label) for i, label in enumerate(labels) if label]
    truth = Corpus([Sentence.from_tokens(["w"] * 2 * len(labels), spans)], tuple(TYPES))
    *passes, whole = (truth.relabel({t: [t] for t in view}) for view in [*views, set().union(*views)])
    assert merge_passes(SPACE, passes) == ([whole], [])
