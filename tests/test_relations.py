"""Finding how the types of several corpora relate."""

import random
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import corpus_of

from te_ner import Corpus, InputError, Sentence, Span, Taxonomy, read_corpus, suggest_taxonomy, write_corpus
from te_ner.learn.relations.evidence import Evidence, Source, findings, wanted
from te_ner.learn.relations.proposal import Draft, accept
from te_ner.learn.relations.tally import Tally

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
@pytest.mark.slow
def test_each_kind_of_relation_is_found(suggest, old, new, expected):
    assert suggest(old, new).taxonomy == Taxonomy(**expected)


@pytest.mark.slow
def test_a_relation_follows_a_renamed_type_across_three_corpora(suggest):
    found = suggest({"PER": PEOPLE}, {"per": PEOPLE}, {"ACTOR": ACTORS}).taxonomy
    assert found == Taxonomy({"PER": ["ACTOR"]}, corpus={"b": {"rename": {"per": "PER"}}})


@pytest.mark.slow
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


@pytest.mark.slow
def test_rules_keep_their_keys_and_follow_a_rename(tiny, write):
    old = labelled("one/train", {"PER": PEOPLE})
    new = labelled("two/train", {"HUMAN": PEOPLE})
    given = Taxonomy(corpus={write("dev", ""): {"rename": {"h": "HUMAN"}}, "./one/train": {"types": ["PER"]}})
    assert suggest_taxonomy([old, new], given, encoder=tiny, progress=False).taxonomy.corpus == {
        "dev": {"rename": {"h": "PER"}},
        "./one/train": {"types": ["PER"]},
        "two/train": {"rename": {"HUMAN": "PER"}},
    }


@pytest.mark.slow
def test_an_old_model_stands_in_for_a_corpus_but_proves_no_rename(suggest, train):
    relations = Taxonomy({"PER": ["ACTOR"]})
    old = train(labelled("old", {"PER": PEOPLE, "ACTOR": ACTORS, "LOC": PLACES}), relations)
    new = {"PLACE": PLACES, "JUDGE": JUDGES}
    found = suggest(new, from_model=old, encoder=None)
    assert found.taxonomy == Taxonomy({"PER": ["ACTOR", "JUDGE"], "LOC": ["PLACE"]})
    assert "If PLACE stands for LOC in every text, rename it instead" in found.text
    assert "One direction only" in found.text and "If JUDGE" not in found.text
    tagger = train(labelled("a", new), found.taxonomy, from_model=old, encoder=None)
    assert tagger.types == ("ACTOR", "JUDGE", "LOC", "PER", "PLACE")


@pytest.mark.slow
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
    assert found.taxonomy == Taxonomy() and "b is too narrow" in found.text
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


def narrow(name, types, letters):
    """Sentences about `letters` alone, with only one of the usual words."""
    lines = []
    for i, letter in enumerate(letters * 12):
        label = "+".join(kind for kind, members in types.items() if letter in members)
        lines.append(f"[{letter}]{label} " + " ".join("az"[int(bit)] for bit in f"{i:07b}"))
    return corpus_of(lines, name=name)


@pytest.mark.slow
def test_a_narrow_corpus_does_not_make_its_subtype_the_parent(tiny):
    corpora = [labelled("a", {"PER": PEOPLE, "LOC": PLACES}), narrow("b", {"ACTOR": ACTORS}, ACTORS)]
    for listed in corpora, corpora[::-1]:
        found = suggest_taxonomy(listed, encoder=tiny, progress=False)
        assert found.taxonomy == Taxonomy({"PER": ["ACTOR"]})
        assert "b is too narrow to judge by" in found.text


def spans(kind):
    return [Span(0, 1, (kind,))] if kind else []


def drafted(new, tags, old=None):
    """The draft for a corpus of `new` pairs of a name and its type, whose names the old teacher gives `tags`.

    `old` is the text of that teacher, if it is no model, and the tag that the new teacher gives its names.
    """

    def source(name, pairs):
        sentences = [Sentence.from_tokens(text.split(), spans(kind)) for text, kind in pairs]
        return Source(name, tuple(sorted({kind for _, kind in pairs if kind})), sentences, [])

    ours = source("new", new)
    theirs = source("old", old[0]) if old else Source("old", tuple(sorted({*tags} - {None})), [], [])
    evidence = Evidence([theirs, ours], Taxonomy())
    for (teacher, corpus), sentences in wanted(evidence).items():
        guesses = tags if teacher is theirs else [old[1]] * len(sentences)
        evidence.tallies[teacher, corpus] = Tally(sentences, map(spans, guesses))
    corpora = [Corpus(s.sentences, s.types, s.name) for s in (theirs, ours)]
    draft = Draft(corpora, Taxonomy()) if old else Draft(corpora[1:], Taxonomy(), corpora[0])
    return accept(draft, [finding for finding in findings(evidence) if finding.kind != "near"])


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({("SENATOR", "PER"): 200}, {"subtypes": {"PER": ["SENATOR"]}}),
        ({("person", "PER"): 200}, {"subtypes": {"PER": ["person"]}}),
        ({("SENATOR", "PER"): 200, ("person", "PER"): 4}, {"subtypes": {"PER": ["SENATOR", "person"]}}),
        ({("SONG", "MISC"): 65, ("SONG", "ORG"): 20, (None, "ORG"): 80}, {"subtypes": {"MISC": ["SONG"]}}),
        ({("GENRE", "MISC"): 40, ("GENRE", None): 60, (None, "MISC"): 60}, {"overlaps": [["GENRE", "MISC"]]}),
        ({("PERSON", "ACTOR"): 30, ("PERSON", None): 170}, {"subtypes": {"PERSON": ["ACTOR"]}}),
        ({("PLACE", "CITY"): 160, ("PLACE", "RIVER"): 40}, {"subtypes": {"PLACE": ["RIVER", "CITY"]}}),
        ({("TASK", "MISC"): 3, ("TASK", None): 97}, {}),
    ],
)
def test_what_one_direction_shows(counts, expected):
    pairs = list(Counter(counts).elements())
    random.Random(0).shuffle(pairs)
    new = [(f"n{i}", kind) for i, (kind, _) in enumerate(pairs)]
    assert drafted(new, [tag for _, tag in pairs]) == Taxonomy(**expected)


@pytest.mark.parametrize(
    ("name", "old_words", "new_words", "expected"),
    [
        ("SINGER", "a b c", "a b c", {"corpus": {"new": {"rename": {"SINGER": "PER"}}}}),
        ("SINGER", "a b c d e f", "a b c", {"subtypes": {"PER": ["SINGER"]}}),
        ("SINGER", "a b c", "x y z", {"overlaps": [["PER", "SINGER"]]}),
        ("Person", "a b c d e f", "a b c", {"corpus": {"new": {"rename": {"Person": "PER"}}}}),
        ("Person", "a b c", "x y z", {"corpus": {"new": {"rename": {"Person": "PER"}}}}),
    ],
)
def test_two_teachers_that_agree_make_a_rename_only_if_at_home_or_if_the_names_do(
    name, old_words, new_words, expected
):
    old = [(f"o{i} {old_words}", "PER") for i in range(200)]
    new = [(f"n{i} {new_words}", name) for i in range(200)]
    assert drafted(new, ["PER"] * 200, (old, name)) == Taxonomy(**expected)
