"""Text from PDFs, web pages and tables is read as if it were spelt plainly, at the user's own offsets."""

import json
from dataclasses import asdict
from itertools import product
from pathlib import Path

import pytest
from helpers import check_edges, found, jsonl, mentions

from te_ner import DataWarning, Labeller, Tagger, distil, read_corpus, write_corpus
from te_ner.data.normalising.normalise import normalise
from te_ner.data.splitting.learning import learn_splitter
from te_ner.label.listed import Listed
from te_ner.model.networks.pipeline_names import toy_pipeline
from te_ner.model.steps.patterns import PhraseMatcher, spaced

FORMATS = Path(__file__).parent / "formats"


@pytest.mark.parametrize(
    "text, plain",
    [
        (
            "Cliﬀord Whitﬁeld ﬂew to Sheﬃeld, Weﬆmere, Waﬄe",
            "Clifford Whitfield flew to Sheffield, Westmere, Waffle",
        ),
        ("Ĳmuiden Ｏｓｌｏ 𝐋𝐮𝐧𝐝 Weſtmere Ⅷ ﾄｳｷｮｳ", "IJmuiden Oslo Lund Westmere VIII トウキョウ"),
        ("Man-\nches‐\r\n  ter Rot\xadter\xad\r\ndam Os&shy;\nlo", "Manchester Rotterdam Oslo"),
        ("Drummock-\r\nVane, Lund-\nbased, She-\nﬃeld", "Drummock-Vane, Lund-based, Sheffield"),
        ("Osk¹, Li², Vane³,⁴* and Lund⁽⁵⁾. ⁶Oslo Acme® Zyx℠", "Osk, Li, Vane and Lund. Oslo Acme Zyx"),
        (
            "A&amp;B &#x4F;slo O&#39Dell Z&uuml;rich&nbsp;&amp;lt; Acme&trade;",
            "A&B Oslo O'Dell Zürich\xa0< Acme",
        ),
        ("So&#xFB01;a Lund&sup2; Osk&#700;ll", "Sofia Lund Osk'll"),
    ],
)
def test_the_plain_spelling(text, plain):
    assert normalise(text).text == plain


@pytest.mark.parametrize(
    "text",
    [
        "AT&T, R&D; a.org/?x=1&copy=2&amp=3, &#; &#999999999999;",
        "80 m², 3 kg/m³, 10⁻⁴, Na⁺, ¹⁸F, 1ᵉʳ, 5 µg, nº 2, ½…",
        "Lund -\nOslo, Lund-\n\nOslo, pre-\nand post-war",
        "米拉，你好！ Mira’s น้ำ",
    ],
)
def test_what_is_plain_already_stays(text):
    assert normalise(text).text == text


SPELLINGS = {
    "Sofia Duffy": ["Soﬁa Duﬀy", "So-\r\nfia&nbsp;Duf\xad\nfy", "&#83;ofia Duff&#x79;", "Ｓｏｆｉａ Duffy"],
    "Halloran": ["Hal-\nloran", "Hal&shy;loran", "Halloran", "𝐇alloran"],
    "Sheffield": ["Sheﬃeld", "Shef-\nﬁeld", "Sheffi&#101;ld", "Sheffield"],
    "Oslo": ["&#79;slo", "Os‐\nlo", "Oslo", "Oſlo"],
}
PATTERNS = [
    "[{}]PER{} left [{}]LOC{}.",
    "We met [{}]PER{} in [{}]LOC{} today.",
    "Did [{}]PER{} like [{}]LOC{}?",
]
CASES = list(product(PATTERNS, ["Sofia Duffy", "Halloran"], ["Sheffield", "Oslo"]))
CLEAN = [f"{i} " + pattern.format(who, "", where, "") for pattern, who, where in CASES for i in range(4)]
MESSY = [
    f"{i} " + pattern.format(SPELLINGS[who][i], mark, SPELLINGS[where][i], mark)
    for pattern, who, where in CASES
    for i, mark in enumerate(["¹", "²,³", "&trade;", "ᵃ"])
]


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    """The same sentences, clean and messy. Reading them warns of nothing."""
    folder = tmp_path_factory.mktemp("text")
    for name, lines in (("clean.jsonl", CLEAN), ("messy.jsonl", MESSY)):
        (folder / name).write_text(jsonl(lines))
    return read_corpus(folder / "clean.jsonl"), read_corpus(folder / "messy.jsonl")


@pytest.fixture(scope="module")
def tagger(train, corpora):
    return train(corpora[0], dev=[], method="naive")


def test_messy_text_is_scored_at_its_own_offsets(tagger, corpora):
    clean, messy = corpora
    assert not messy.repairs and tagger.evaluate(clean).f1 == tagger.evaluate(messy).f1 == 1
    assert found(tagger, "Soﬁa&nbsp;Duﬀy¹ left Os-\nlo.") == [("Soﬁa&nbsp;Duﬀy", "PER"), ("Os-\nlo", "LOC")]


def test_training_on_messy_text_is_training_on_clean_text(train, tagger, corpora):
    clean, messy = corpora
    assert asdict(learn_splitter([messy])) == asdict(learn_splitter([clean]))
    text = "We met Sofia Halloran in Oslo."
    assert train(messy, dev=[], method="naive").predict(text) == tagger.predict(text) != []


@pytest.mark.parametrize("name", sorted(path.name for path in FORMATS.glob("tagger-*")))
def test_stored_taggers_read_the_plain_spelling(name):
    stored = Tagger.load(FORMATS / name, device="cpu")
    clean, messy = stored.annotate(["Mira Osk left Lund", "Mi-\r\nra&nbsp;Ｏsk¹ le&#102;t Lund™"])
    assert clean.spans and [(x, x.score) for x in messy.spans] == [(x, x.score) for x in clean.spans]
    assert not any("\t" in text for text, _ in found(stored, "Mira\tOsk left Lund ."))


def test_given_words_are_read_plainly_and_kept(tagger):
    words = ["Soﬁa", "Duﬀy¹", "left", "&#79;slo", "."]
    (tagged,) = tagger.annotate([words])
    assert tagged.tokens == words and mentions([tagged]) == [("Soﬁa Duﬀy¹", "PER"), ("&#79;slo", "LOC")]
    assert next(tagger.annotate([["¹", "&", "amp", ";"]])).tokens == ["¹", "&", "amp", ";"]


def test_a_unit_stays_one_word(tagger):
    assert next(tagger.annotate(["80 m² in Oslo²"])).tokens == ["80", "m²", "in", "Oslo"]


def test_no_entity_crosses_from_one_cell_to_the_next(tagger):
    assert found(tagger, "Sofia\nDuffy left Oslo.")[0] == ("Sofia\nDuffy", "PER")
    for text in ("Sofia\tDuffy left Oslo.", "Sofia&#9;Duffy left Oslo.", "1\tSofia\r\nDuffy\t2"):
        assert not any("Sofia" in name and "Duffy" in name for name, _ in found(tagger, text))


def test_a_model_of_tables_reads_a_row_whole(write, corpora):
    rows = read_corpus(write("rows.jsonl", jsonl(["Weight\t[70]NUM"] * 5)))
    assert learn_splitter([rows])("Age\t70").breaks == ()
    assert learn_splitter([corpora[0]])("Age\t70\tName:\tOsk").breaks == (4, 7)


def test_a_broken_word_is_one_line_of_columns(tagger, write):
    with pytest.warns(DataWarning):
        write_corpus(tagger.annotate(["Hal-\nloran left Oslo."]), write("a.conll", ""))
    assert mentions(read_corpus("a.conll")) == [("Hal-loran", "PER"), ("Oslo", "LOC")]


def test_examples_for_labelling_are_found_in_any_spelling(corpora):
    listed, messy = Listed(SPELLINGS), corpora[1]
    assert [listed.mentions(x.text) for x in messy] == [list(map(x.offsets, x.spans)) for x in messy]


def test_phrases_of_patterns_are_found_in_any_spelling(tagger, corpora):
    matcher, messy = PhraseMatcher({"NAME": list(map(spaced, SPELLINGS))}), corpora[1]
    for given, tagged in zip(messy, tagger.annotate(messy)):
        assert [mark[:2] for mark in matcher(tagged, normalise(tagged.text))] == list(
            map(given.offsets, given.spans)
        )


def test_labelling_suggests_an_example_at_the_texts_own_offsets(write, tiny):
    texts = ["Rain fell on Shef-\nﬁeld¹ today.", "Nobody came."]
    with Labeller("LOC", texts, "a.jsonl", examples=["Sheffield"], encoder=tiny) as labeller:
        assert mentions(labeller.next(1)) == [("Shef-\nﬁeld", "LOC")]


def test_a_spacy_pipeline_gives_just_its_own_entities(tmp_path):
    pytest.importorskip("spacy")
    nlp = toy_pipeline()
    names = ["Zyx™", "Zyx\tQor", "Zyx\n\nQor", "chester", "Tessel &amp", "¹"]
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "ORG", "pattern": name} for name in names])
    nlp.to_disk(tmp_path / "rules")
    text = "Zyx™ , Zyx\tQor , Zyx\n\nQor , Man-\nchester , Tessel &amp; , ¹ , &#74;on left Lund"
    theirs = [(entity.text, entity.label_) for entity in nlp(text).ents]
    assert found(Tagger.load(tmp_path / "rules"), text) == theirs and len(theirs) > len(names)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::te_ner.DataWarning")
def test_exports_and_students_read_the_plain_spelling(tagger, corpora, tiny, tmp_path):
    clean, messy = corpora
    assert tagger.export(tmp_path / "onnx").evaluate(messy).f1 == 1
    texts = [f"{x.text} {n}" for n in range(4) for x in messy]
    student = distil(tagger, texts, encoder=tiny, epochs=20, lr=5e-3, device="cpu", progress=False)
    assert student.evaluate(messy).f1 == student.evaluate(clean).f1 > 0.9
    spacy = pytest.importorskip("spacy")
    tagger.export(tmp_path / "spacy", to="spacy")
    doc = spacy.load(tmp_path / "spacy")("Soﬁa Duﬀy left Shef-\nﬁeld.")
    assert [entity.text for entity in doc.ents] == ["Soﬁa Duﬀy", "Shef-\nﬁeld"]


FIRMS = "Korvex Dalimet Anuvi Jorbal Telmara Quivon Ulvane Pexley Mirabu Tovek".split()


@pytest.mark.parametrize(
    "name, others",
    [
        ("Zuvo! Labs", 10),
        ("EE. UU.", 10),
        ("Wash. D.C.", 10),
        pytest.param("Zuvo! Labs", 900, marks=pytest.mark.slow),
    ],
)
def test_an_entity_with_an_end_mark_inside_it_is_learned(train, write, name, others):
    lines = [f"He joined [{FIRMS[n % 10]}]ORG in {2000 + n}." for n in range(others)]
    corpus = read_corpus(write("a.jsonl", jsonl([f"She works at [{name}]ORG now.", *lines])))
    tagger = train(corpus, dev=[])
    assert found(tagger, "He joined Korvex in 2000.") == [("Korvex", "ORG")]
    assert others > 10 or found(tagger, f"She works at {name} now.") == [(name, "ORG")]
    assert name[:2] not in json.dumps(asdict(tagger._predictor.splitter))


@pytest.mark.slow
def test_a_hub_classifier_finds_the_edges_of_names():
    classifier = Tagger.load("dslim/bert-base-NER", device="cpu")
    for line in [
        "[Jeﬀrey Duﬀy]PER ﬂew to [Cardiﬀ]LOC and [Buﬀalo]LOC.",
        "She moved to [Man-\r\nchester]LOC with [Desmond Hal\xad\nloran]PER.",
        "We wrote to [Celia Drummock-\nVane]PER in [Oslo]LOC.",
        "The plant in [Lisbon]LOC¹² was sold to [Siemens]ORG™ later.",
        "[Harriet&nbsp;Valcourt]PER joined [Tessel &amp; Brinx]ORG in &quot;[Z&uuml;rich]LOC&quot;.",
        "[Harriet]PER\t[Desmond]PER\t[Lisbon]LOC\n[Celia]PER\t[Marten]PER\t[Oslo]LOC",
        "[Celia Drummock]PER\t[Kestrel Bank]ORG\t[Lisbon]LOC",
        "[J. K. Rowling]PER wrote it.",
        "It was signed by [Desmond K. Halloran]PER and [C.T. Drummock]PER.",
        "[J.-P. Sartre]PER met [É. Zola]PER.",
        "He met [Malcolm X]PER. [Desmond]PER did not.",
        "L’[Italie]LOC a battu l’[Irlande]LOC.",
        "Lorsqu’[Anne]PER est arrivée, il pleuvait.",
        "[L’Oréal]ORG hired [Odile Farrowby]PER.",
        "[Celia Drummock]PERʼll call.",
        "The prize went to [Kim Ji-won]PER.",
        "[Tsai Ing-wen]PER met [Moon Jae-in]PER.",
    ]:
        check_edges(classifier, line)
