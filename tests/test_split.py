"""Partial data construction, and the hold-out."""

from pathlib import Path

import pytest
from helpers import corpus_of, mentions

from te_ner import DataWarning, InputError, Taxonomy, read_corpus, split_corpus, write_corpus
from te_ner.learn.prepare.validation import hold_out

PEOPLE = [f"person-{kind}" for kind in ("actor", "artist/author", "athlete", "other", "scholar", "soldier")]
OTHERS = ["art-film", "event-war", "location-GPE", "product-car"]
FULL = corpus_of(
    [f"[p{i}]{PEOPLE[i % 6]} [q{i}]{PEOPLE[i % 5]} saw [o{i}]{OTHERS[i % 4]}" for i in range(240)]
)
SETUPS = [
    {"level": "coarse"},
    {},
    {"corpora": 3},
    *({"setup": s, "parent": "person"} for s in ("subtype", "overlap")),
]


@pytest.mark.parametrize("options", SETUPS)
def test_each_corpus_is_the_truth_seen_through_its_types(options):
    split = split_corpus(FULL, test=FULL, **options)
    truth = {sentence.text: sentence for sentence in split.full}
    assert sorted(s.text for part in split.corpora for s in part) == sorted(truth)
    assert sorted(name for part in split.corpora for name in part.types) == list(split.full.types)
    for part in split.corpora:
        for sentence in part:
            seen = [(span.start, set(span.types) & set(part.types)) for span in truth[sentence.text].spans]
            assert [(span.start, set(span.types)) for span in sentence.spans] == [
                pair for pair in seen if pair[1]
            ]
    assert split.test == split.full and len(mentions(split.full)) == len(mentions(FULL))
    assert {span.types for s in split.full for span in s.spans} <= set(
        split.taxonomy.joint_labels(split.full.types)
    )
    assert (
        split == split_corpus(FULL, test=FULL, **options) != split_corpus(FULL, test=FULL, seed=1, **options)
    )


def test_half_of_the_subtypes_go_to_b():
    a, b = split_corpus(FULL, setup="subtype", parent="person").corpora
    assert "person" in a.types and len(set(b.types) & set(PEOPLE)) == 3


def test_an_overlap_divides_the_subtypes_in_thirds():
    split = split_corpus(FULL, setup="overlap", parent="person")
    pairs = {(old, new) for (_, old), (_, new) in zip(mentions(FULL), mentions(split.full)) if old in PEOPLE}
    assert sorted(new for _, new in pairs) == sorted(["person_A", "person_A:person_B", "person_B"] * 2)


def test_ratio_and_shots():
    a, b = split_corpus(FULL, new_types=3, shots=4).corpora
    assert (len(a.types), len(b.types), len(a), len(b)) == (7, 3, 120, 12)
    assert min(b.counts().values()) >= 4
    with pytest.warns(DataWarning, match="under 500 sentences"):
        split_corpus(FULL, shots=500)


def test_a_hyphen_alone_is_no_level():
    corpus = corpus_of(["[a]creative-work [b]person"] * 2)
    assert split_corpus(corpus, level="coarse").full.types == ("creative-work", "person")


@pytest.mark.parametrize(
    "options, message",
    [
        ({"setup": "subtype"}, "choose one from person"),
        ({"setup": "overlap", "parent": "art"}, "3 or more subtypes"),
        ({"new_types": 10}, "1 to 9, not 10"),
        ({"parent": "person"}, "belongs to the subtype and overlap"),
        ({"shots": 0}, "1 or more"),
    ],
)
def test_an_impossible_split_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        split_corpus(FULL, **options)


def test_the_command_writes_what_the_function_returns(cli):
    write_corpus(FULL, "all.conll")
    options = ["--setup", "subtype", "--parent", "person", "--shots", 1, "--seed", 4]
    assert (
        cli("split", "all.conll", "--dev", "all.conll", "--test", "all.conll", "--out", "s", *options).code
        == 0
    )
    split = split_corpus(FULL, dev=FULL, test=FULL, setup="subtype", parent="person", shots=1, seed=4)
    taxonomy = Taxonomy.load("s/taxonomy.toml")
    for part in (*split.corpora, split.full, split.dev, split.test):
        assert taxonomy.apply(read_corpus(Path("s", part.name))) == part
    assert "has several types" in cli("split", "s/full.jsonl", "--out", "t").err


def test_a_split_replaces_an_earlier_split_and_nothing_else(cli, write):
    write_corpus(FULL, "all.conll")
    assert cli("split", "all.conll", "--test", "all.conll", "--out", "s").code == 0
    assert "would overwrite" in cli("split", "s/test.jsonl", "--out", "s").err
    assert cli("split", "all.conll", "--out", "s").code == 0 and not Path("s/test.jsonl").exists()
    write("taxonomy.toml", "# mine")
    assert "taxonomy.toml: the split would overwrite" in cli("split", "all.conll", "--out", ".").err
    assert Path("taxonomy.toml").read_text() == "# mine" and not Path("a.jsonl").exists()


def test_no_text_is_both_trained_on_and_held_out():
    first = corpus_of([f"[p{i % 100}]PER left l{i % 100}" for i in range(200)])
    second = corpus_of([f"p{i} left [l{i}]LOC" for i in range(50, 150)] + ["[x]RARE"] * 3)
    train, dev = hold_out([first, second], seed=0)
    assert not {s.text for part in train for s in part} & {s.text for part in dev for s in part}
    assert [len(part) for part in dev] == [20, 10] and train[1].counts()["RARE"] == 3
    assert dev[1].types == ("LOC", "RARE")
