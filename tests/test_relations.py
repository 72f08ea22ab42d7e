"""Finding how the types of several corpora relate."""

import random
import warnings
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import corpus_of

from te_ner import InputError, Taxonomy, read_corpus, suggest_taxonomy, write_corpus

# Single letters, which the tiny encoder knows.
ACTORS, SINGERS, JUDGES, PLACES = "ABCDEF", "GHIJKL", "MNOPQR", "STUVWX"
PEOPLE = ACTORS + SINGERS + JUDGES


def labelled(name, types, seed=0):
    """Sentences about all the letters. `types` gives the letters of each type that is annotated."""
    rng, lines = random.Random(f"{name}{seed}"), []
    for letter in (PEOPLE + PLACES) * 10:
        label = "+".join(kind for kind, letters in types.items() if letter in letters)
        lines.append(" ".join([f"[{letter}]{label}" if label else letter, *rng.sample("abcdefghijklm", 3)]))
    return corpus_of(lines, name=name)


@pytest.fixture
def suggest(tiny):
    def run(*corpora, taxonomy=None, **options):
        listed = [labelled(name, types) for name, types in zip("abc", corpora)]
        return suggest_taxonomy(listed, taxonomy, **{"encoder": tiny, "progress": False} | options)

    return run


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"PER": PEOPLE}, {"LOC": PLACES}, {}),
        ({"PER": PEOPLE}, {"ACTOR": ACTORS, "LOC": PLACES}, {"subtypes": {"PER": ["ACTOR"]}}),
        ({"ACTOR": ACTORS}, {"PER": PEOPLE}, {"subtypes": {"PER": ["ACTOR"]}}),
        ({"PER": PEOPLE}, {"HUMAN": PEOPLE}, {"corpus": {"b": {"rename": {"HUMAN": "PER"}}}}),
        ({"X": ACTORS + SINGERS}, {"Y": SINGERS + JUDGES}, {"overlaps": [["X", "Y"]]}),
    ],
)
def test_each_kind_of_relation_is_found(suggest, old, new, expected):
    assert suggest(old, new).taxonomy == Taxonomy(**expected)


def test_a_relation_follows_a_renamed_type_across_three_corpora(suggest):
    found = suggest({"PER": PEOPLE}, {"per": PEOPLE}, {"ACTOR": ACTORS}).taxonomy
    assert found == Taxonomy({"PER": ["ACTOR"]}, corpus={"b": {"rename": {"per": "PER"}}})


def test_what_is_given_is_kept_and_not_questioned(suggest):
    given = Taxonomy(disjoint=[["ACTOR", "PER"]], corpus={"b": {"rename": {"s": "SINGER"}}})
    found = suggest({"PER": PEOPLE}, {"ACTOR": ACTORS, "s": SINGERS}, taxonomy=given).taxonomy
    assert found == Taxonomy({"PER": ["SINGER"]}, disjoint=given.disjoint, corpus=given.corpus)


def test_spans_with_two_types_need_no_model(suggest):
    found = suggest({"PER": PEOPLE, "ACTOR": ACTORS}, encoder="no/such-model")
    assert found.taxonomy == Taxonomy({"PER": ["ACTOR"]})
    assert "60 mentions as both" in found.text


def test_texts_that_are_labelled_twice_are_compared_without_a_model():
    people, most = labelled("a", {"PER": PEOPLE}), labelled("a", {"MOST": PEOPLE[:15]})
    found = suggest_taxonomy([people, replace(most, name="b")], encoder="no/such-model")
    assert found.taxonomy == Taxonomy({"PER": ["MOST"]})
    assert "150 of 180 (83%) PER mentions in a are MOST in the same texts of b" in found.text


def test_a_subtype_that_is_labelled_beside_its_parent(suggest):
    found = suggest({"PER": PEOPLE}, {"PER": SINGERS + JUDGES, "ACTOR": ACTORS})
    assert found.taxonomy == Taxonomy({"PER": ["ACTOR"]})


def test_rules_keep_their_keys_and_follow_a_rename(tiny, write):
    old = labelled("one/train", {"PER": PEOPLE})
    new = labelled("two/train", {"HUMAN": PEOPLE})
    given = Taxonomy(corpus={write("dev", ""): {"rename": {"h": "HUMAN"}}, "./one/train": {"types": ["PER"]}})
    assert suggest_taxonomy([old, new], given, encoder=tiny, progress=False).taxonomy.corpus == {
        "dev": {"rename": {"h": "PER"}},
        "./one/train": {"types": ["PER"]},
        "two/train": {"rename": {"HUMAN": "PER"}},
    }


def test_an_old_model_stands_in_for_a_corpus_and_keeps_its_names(suggest, train):
    relations = Taxonomy({"PER": ["ACTOR"]})
    old = train(labelled("old", {"PER": PEOPLE, "ACTOR": ACTORS, "LOC": PLACES}), relations)
    new = {"PLACE": PLACES, "JUDGE": JUDGES}
    found = suggest(new, from_model=old, encoder=None).taxonomy
    assert found == Taxonomy({"PER": ["ACTOR", "JUDGE"]}, corpus={"a": {"rename": {"PLACE": "LOC"}}})
    tagger = train(labelled("a", new), found, from_model=old, encoder=None)
    assert tagger.types == ("ACTOR", "JUDGE", "LOC", "PER")


def test_one_name_is_too_little_evidence_and_the_file_says_so(suggest):
    found = suggest({"PER": PEOPLE, "Loc": PLACES}, {"ACTOR": "A", "LOC": "S"})
    assert found.taxonomy == Taxonomy()
    assert "Left disjoint: about 100% of ACTOR is PER" in found.text
    assert "Hard to judge: b has few mentions of ACTOR (10)" in found.text
    assert "'Loc' (a) and 'LOC' (b) differ only in letter case" in found.text


@pytest.mark.slow
def test_a_teacher_that_tags_everything_relates_nothing(train, tiny):
    old = labelled("a", {"PER": PEOPLE})
    new = corpus_of([f"[{letter}]LOC a b c" for letter in PLACES * 2], name="b")  # shows no other name
    found = suggest_taxonomy([old, new], encoder=tiny, progress=False)
    assert found.taxonomy == Taxonomy() and "Left disjoint" in found.text
    with warnings.catch_warnings(record=True, action="always") as caught:
        train([old, new])
    assert not [warning for warning in caught if "same spans" in str(warning.message)]


@pytest.mark.slow
def test_the_command_writes_a_file_that_expand_takes(cli, tiny):
    hostile = 'x"]\\#<b>'
    write_corpus(labelled("a", {"PER": PEOPLE}), "old.conll")
    write_corpus(labelled("b", {"ACTOR": ACTORS}).relabel({"ACTOR": [hostile]}), "new.jsonl")
    arguments = ["old.conll", "new.jsonl", "--encoder", tiny]
    assert cli("relations", *arguments, "--out", "rules/t.toml").code == 0
    text = Path("rules/t.toml").read_text()
    assert Taxonomy.load("rules/t.toml") == Taxonomy({"PER": [hostile]})
    assert "(old.conll:" in text or "(new.jsonl:" in text
    assert cli("relations", *arguments).out == text

    again = cli("relations", *arguments, "--out", "rules/t.toml")
    assert again.code and "may hold your edits" in again.err
    trained = cli("expand", *arguments, "--taxonomy", "rules/t.toml", "--out", "model")
    assert trained.code == 0 and "same spans" not in trained.err
    with pytest.raises(InputError, match="unknown type 'NOBODY'"):
        suggest_taxonomy(read_corpus("old.conll"), Taxonomy({"PER": ["NOBODY"]}))


@pytest.mark.parametrize("taxonomy", [None, Taxonomy(disjoint=[["ACTOR", "PER"]])])
@pytest.mark.slow
def test_expand_warns_of_disjoint_types_that_share_their_spans(train, taxonomy):
    corpora = [labelled("a", {"PER": PEOPLE}), labelled("b", {"ACTOR": ACTORS, "LOC": PLACES})]
    with warnings.catch_warnings(record=True, action="always") as caught:
        train(corpora, taxonomy)
    (message,) = [str(warning.message) for warning in caught if "same spans" in str(warning.message)]
    assert "ACTOR" in message and "PER" in message and "LOC" not in message
