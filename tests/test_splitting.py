"""A model cuts raw text as its training data was cut, and is scored on the file's own offsets."""

import json
import pickle
import re
from dataclasses import asdict, replace
from itertools import pairwise, product
from pathlib import Path

import pytest
from helpers import check_edges, corpus_of, found, jsonl, mentions, record
from hypothesis import given, settings
from hypothesis import strategies as st

from te_ner import (
    Corpus,
    DataWarning,
    Sentence,
    Span,
    Tagger,
    read_corpus,
    read_texts,
    split_words,
    write_corpus,
)
from te_ner.data.normalising.normalise import normalise
from te_ner.data.splitting.boundaries import addresses
from te_ner.data.splitting.learning import learn_splitter
from te_ner.data.splitting.splitter import Splitter
from te_ner.model.migration import word_splitter

FORMATS = Path(__file__).parent / "formats"


def cut(splitter, text):
    return " ".join(text[start:end] for start, end in splitter(text))


FRENCH = [
    pattern.format(f"[{who}]PER", f"[{where}]LOC")
    for pattern, who, where in product(
        ["{} a quitté l'{} en mai.", "L'{1} attend {0} aujourd'hui.", "{} aime {} et l'eau."],
        ["Paul", "Marc", "Odile", "Camille"],
        ["Italie", "Irlande", "Autriche", "Inde"],
    )
]


@pytest.fixture(scope="module")
def french(tmp_path_factory):
    (path := tmp_path_factory.mktemp("french") / "fr.jsonl").write_text(jsonl(FRENCH))
    return read_corpus(path)


@pytest.fixture(scope="module")
def tagger(train, french):
    return train(french, method="naive")


@pytest.mark.parametrize(
    "text, words",
    [
        (
            "O'Varra'll see Drummock'd and Farrowbyʼs O'Dell",
            "O'Varra 'll see Drummock 'd and Farrowby ʼs O'Dell",
        ),
        ("L’Irlande, qu'Inès, dell'Arte, aujourd'hui", "L’ Irlande , qu' Inès , dell' Arte , aujourd'hui"),
        ("D'Angelo can't", "D'Angelo can't"),
        ("(A.B@example.org), <https://a.org/b_c?d=1>.", "( A.B@example.org ) , < https://a.org/b_c?d=1 > ."),
        ("见www.bank.example。Harlock.example.com!", "见 www.bank.example 。 Harlock.example.com !"),
    ],
)
def test_the_general_splitter(text, words):
    assert cut(Splitter(), text) == words


SPLITTERS = [
    Splitter(),
    Splitter({"w - w": "both", "_ # w": "right"}, ["..", "''"], negation=True),
    Splitter(characters=["HANGUL"], digits=True),
]


@settings(max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"aZ5한米'ʼ.-#@ \n\t\u0301\u200b\xad🎉ﬃ²℃", "n't", "www.", ".com", "&amp;", "-\n"])
        | st.characters()
    )
)
def test_words_are_in_order_and_lose_no_letter(pieces):
    text = "".join(pieces)
    for words in (splitter(text) for splitter in SPLITTERS):
        assert all(start < end for start, end in words) and all(a[1] <= b[0] for a, b in pairwise(words))
        covered = {i for start, end in words for i in range(start, end)}
        plain = normalise(text)
        assert covered >= {start for start, letter in zip(plain.starts, plain.text) if letter.isalnum()}


def test_a_french_corpus_keeps_its_offsets_when_read_and_converted(french, write):
    assert mentions(french)[:2] == [("Paul", "PER"), ("Italie", "LOC")] and not french.repairs
    with pytest.warns(DataWarning, match="spacing"):
        write_corpus(french, write("fr.conll", ""))
    write_corpus(french, write("fr.jsonl", ""))
    assert mentions(read_corpus("fr.conll")) == mentions(french) and read_corpus("fr.jsonl") == french


@pytest.mark.parametrize("words", [{}, {"words": [[0, 4], [5, 9], [10, 14]]}])
def test_a_span_inside_a_word_is_reported_and_written_as_it_was(write, words):
    with pytest.warns(DataWarning, match="a.jsonl:1: 'Lun' .* stops inside 'Lund'"):
        corpus = read_corpus(write("a.jsonl", json.dumps(record("Mira left [Lun]LOCd") | words)))
    write_corpus(corpus, "b.jsonl")
    written = json.loads(Path("b.jsonl").read_text())
    assert (written["entities"][0]["end"], written.get("words")) == (13, words.get("words"))


def test_a_new_model_finds_names_without_their_articles(tagger, french):
    assert found(tagger, "Marc a quitté l'Italie en mai.") == [("Marc", "PER"), ("Italie", "LOC")]
    assert tagger.evaluate(french).f1 == 1


def test_a_model_that_cannot_cut_there_gets_no_help_from_the_gold_edges(write):
    old = Tagger.load(FORMATS / "tagger-1-frozen", device="cpu")
    text = "Mira Osk left l'Lund, Jon'll mail a@b.org"
    assert next(old.annotate([text])).words == split_words(text)
    with pytest.warns(DataWarning, match="stops inside"):
        gold = read_corpus(write("a.jsonl", jsonl(["Mira Osk left [Lun]LOCd"]).replace("LOC", "LOCATION")))
    counts = old.evaluate(gold).types["LOCATION"]
    assert (counts.correct, counts.predicted, counts.gold) == (0, 1, 1)


def test_dev_scores_are_those_of_evaluate(train, french, write):
    lines = ["[Paul]PER aime [Irland]LOCe.", "[Marc]PER aime [Inde]LOC.", "[Od]PER[ile]PER aime l'eau."]
    with pytest.warns(DataWarning, match="stops inside"):
        dev = read_corpus(write("dev.jsonl", jsonl(lines)))
    tagger = train(french, dev=dev, method="naive")
    assert tagger.validation.micro == tagger.evaluate(dev).micro
    assert 0 < tagger.validation.micro.correct <= 3  # the other three stop inside its words


def test_given_words_are_never_cut_again(tagger, write):
    words = ["l'Italie", "Marc'll"]
    assert next(tagger.annotate([words])).tokens == words
    write_corpus([Sentence.from_tokens(words)], write("a.jsonl", ""))
    assert next(tagger.annotate(read_texts("a.jsonl"))).tokens == words
    own = replace(Sentence.from_text("l'Italie"), words=((0, 8),))
    assert next(tagger.annotate([own])).tokens == ["l'Italie"]


def test_no_entity_crosses_a_blank_line_or_enters_an_address(train):
    lines = [f"[{a} {b} {c}]PER left" for a, b, c in product(["Mira", "Jon", "Ada", "Osk"], repeat=3)]
    tagger = train(corpus_of(lines), method="naive")
    assert found(tagger, "Mira\nJon Osk left") == [("Mira\nJon Osk", "PER")]
    for gap in ("\n\n", "\r\n \r\n", "\u2029"):
        assert all(gap not in text for text, _ in found(tagger, f"Mira{gap}Jon Osk left"))
    assert found(tagger, "Mira Jon Jon@Osk.org left") == [("Mira Jon", "PER")]


def test_addresses_are_entities_where_the_data_marks_them(write):
    spaced = learn_splitter([corpus_of(["mail [mira @ lund . org]EMAIL"] * 5)])
    assert spaced.addresses == {"email": ["EMAIL"]}
    assert cut(spaced, "jon@osk.org www.osk.org") == "jon @ osk . org www.osk.org"
    whole = learn_splitter([read_corpus(write("a.jsonl", jsonl(["See [www.lund.org]URL."])))])
    assert (whole.addresses, cut(whole, "www.osk.org.")) == ({"url": ["URL"]}, "www.osk.org .")
    tweets = learn_splitter([corpus_of(["hi [@mira]PER in #lund"] * 5)])
    assert cut(tweets, "@jon, #oslo!") == "@jon , #oslo !" and not list(addresses("@jon"))


def test_a_raw_corpus_teaches_by_the_edges_of_its_spans(write):
    lines = ["[Ankara]LOC'da kaldı", "take [5]NUMmg", "[탁해솔]PER은 [물빛동]LOC에 갔다"] * 5
    with pytest.warns(DataWarning, match="stops inside"):
        splitter = learn_splitter([read_corpus(write("a.jsonl", jsonl(lines)))])
    assert cut(splitter, "Lund'a 20ml 서울에 O'Dell") == "Lund 'a 20 ml 서 울 에 O'Dell"


def test_a_corpus_of_characters_teaches_characters():
    text = "미라는 3일 서울에 갔다."
    words = tuple((i, i + 1) for i, character in enumerate(text) if character != " ")
    splitter = learn_splitter([Corpus([Sentence(text, words, (Span(0, 2, ("PS",)),))] * 10)])
    assert cut(splitter, "부산은 20일") == "부 산 은 2 0 일"


def test_a_splitter_quotes_no_name():
    corpus = corpus_of(["[Dr. Osk-Halloran]PER of Lund-based [AB.Osk]ORG left Lund ."] * 20)
    assert not re.search("Osk|Halloran|Lund|AB", json.dumps(asdict(learn_splitter([corpus]))))


def test_sentences_are_read_apart_unless_the_corpus_has_documents(tagger):
    text = "Mira left Lund. Jon stayed. Ada came."
    assert len(tagger._predictor.network.windower(tagger.annotate([text]))) == 3
    documents = learn_splitter([Corpus([Sentence.from_text(text)])])
    assert len(tagger._predictor.network.windower([Sentence(text, documents(text))])) == 1


HYPHENS = corpus_of([f"[{name}a-Osk]PER left Lund ." for name in "ABCDEFGHIJKL"])


@pytest.mark.slow
def test_the_splitter_survives_saving_pickling_exporting_and_stacking(train, tmp_path):
    def words(model):
        return " ".join(next(model.annotate(["Mira-Osk left Lund-based l'Inde."])).tokens)

    first = train(HYPHENS, method="naive", out=tmp_path / "first")
    assert json.loads((tmp_path / "first" / "te_ner.json").read_text())["format_version"] == 3
    same = train(
        corpus_of(f"Jon - Osk saw {n} in [Oslo]LOC" for n in range(12)),
        from_model=first,
        encoder=None,
        method="plm",
    )
    copies = (
        Tagger.load(tmp_path / "first"),
        pickle.loads(pickle.dumps(first)),
        first.export(tmp_path / "onnx"),
    )
    assert {words(model) for model in (first, same, *copies)} == {"Mira-Osk left Lund-based l' Inde ."}


def test_new_types_add_only_the_cuts_that_they_need():
    new = corpus_of(["the [Lund]LOC - based Jon - Osk"] * 9)
    for splitter in (
        learn_splitter([new], learn_splitter([HYPHENS])),
        learn_splitter([HYPHENS, HYPHENS, new]),
    ):
        assert re.fullmatch("Mira-Osk Oslo - ?born", cut(splitter, "Mira-Osk Oslo-born"))
    text = "Jon'll see l'Inde-born a@b.org's 3.5"
    assert learn_splitter([HYPHENS], word_splitter(["LOC"]))(text) == split_words(text)


def test_a_model_of_the_first_format_still_cuts_by_split_words_once_it_is_saved_again(tmp_path):
    Tagger.load(FORMATS / "tagger-1-frozen", device="cpu").save(tmp_path / "copy")
    text = "We'll see l'avion of AT&T's boss, Mira Osk-Vane."
    assert next(Tagger.load(tmp_path / "copy").annotate([text])).words == split_words(text)


def test_predict_reads_paragraphs_and_documents(tagger, cli, write):
    tagger.save("model")
    write("a.txt", "\ufeffMarc a quitté\r\nl'Italie en mai.\r\n\t\r\n\r\nPaul aime Inde et l'eau.\r\n")
    for format, count in (("text", 5), ("document", 1), ("paragraphs", 2)):
        records = list(map(json.loads, cli("predict", "model", "a.txt", "--format", format).out.splitlines()))
        assert len(records) == count
    assert records[0]["text"] == "Marc a quitté\nl'Italie en mai."
    assert [(e["start"], e["end"]) for e in records[0]["entities"]] == [(0, 4), (16, 22)]
    assert cli("inspect", "a.txt", "--format", "paragraphs").code == 2


@pytest.mark.slow
def test_a_hub_classifier_keeps_to_the_edges_of_names():
    classifier = Tagger.load("dslim/bert-base-NER", device="cpu")
    for line in [
        "Minutes taken by [Harriet]PER\n\n[Desmond Valcourt]PER opened the meeting.",
        "The lease was signed by [Odile\nFarrowby]PER in [Westmere]LOC last spring.",
        "[Desmond O'Varra]PER'll call tomorrow.",
        "We borrowed [Odile Farrowby]PERʼs bicycle.",
        "[Celia Drummock-Vane]PER chaired the meeting.",
        "[Jean-Tobias Valcourt]PER paid for lunch.",
        "She was born in [Harlock-on-Tennet]LOC.",
        "They took the [Westmere]LOC-[Harlock]LOC ferry.",
        "Contact [Odile Farrowby]PER Odile.Farrowby@example.org for the keys.",
        "It was built by [Harlock Engineering]ORG Harlock.example.com last year.",
    ]:
        check_edges(classifier, line)
