"""WebAnno, GLiNER, pairs, PubTator and tags after a pipe, and files that no reader knows."""

import json
import warnings
from pathlib import Path

import pytest
from helpers import corpus_of, mentions

from te_ner import InputError, read_corpus, read_texts, write_corpus

pytestmark = pytest.mark.filterwarnings("ignore::te_ner.DataWarning")

TEXTS = ["They gave Jon Mira Osk keys", "Nobody came"]
NAMED = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n"
WEBANNO = f"""#FORMAT=WebAnno TSV 3.3
{NAMED}

#Text=They gave Jon Mira Osk keys
1-1\t0-4\tThey\t_\t_\t
1-2\t5-9\tgave\t_\t_\t
1-3\t10-13\tJon\t*\tPER\t
1-4\t14-18\tMira\t*[1]\tPER[1]\t
1-5\t19-22\tOsk\t*[1]\tPER[1]\t
1-6\t23-27\tkeys\t_\t_\t

#Sentence.id=s2
#Text=Nobody came
2-1\t28-34\tNobody\t_\t_\t
2-2\t35-39\tcame\t_\t_\t
"""
GLINER = [
    {"tokenized_text": TEXTS[0].split(), "ner": [[2, 2, "PER"], [3, 4, "PER"]]},
    {"tokenized_text": TEXTS[1].split(), "ner": [], "negatives": ["ORG"]},
]
PAIRS = [[TEXTS[0], {"entities": [[10, 13, "PER"], [14, 22, "PER"]]}], [TEXTS[1], {"entities": []}]]
PUBTATOR = """1|t|They gave
1|a|Jon Mira Osk keys
1\t10\t13\tJon\tPER\tQ1
1\t14\t22\tMira Osk\tPER
1\tAssociation\tQ1\tQ2\tNovel

2|t|Nobody
2|a|came
"""
PIPED = "They|X|O gave|X|O Jon|N|B-PER Mira|N|B-PER Osk|N|I-PER keys|X|O\nNobody|X|O came|X|O\n"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("format", "name", "content"),
    [
        ("webanno", "a.tsv", WEBANNO),
        ("webanno", "a.tsv", WEBANNO.replace(NAMED, "#T_SP=webanno.custom.Who|note|kind\n")),
        ("webanno", "a.tsv", WEBANNO.replace("1-3", " \n1-3").replace("\tgave", "\t gave ")),
        ("conll", "a.bio", "O They\nO gave\nB-PER Jon\nB-PER Mira\nI-PER Osk\nO keys\n\nO Nobody\nO came"),
        ("csv", "a.dat", "They;O\ngave;O\nJon;B-PER\nMira;B-PER\nOsk;I-PER\nkeys;O\n;\nNobody;O\ncame;O"),
        ("pubtator", "a.pubtator", PUBTATOR.replace("\n", " \n")),
        ("gliner", "a.json", json.dumps(GLINER, indent=1)),
        ("gliner", "a.jsonl", lines(GLINER)),
        ("pairs", "a.json", json.dumps({"classes": ["PER"], "annotations": [None, *PAIRS]})),
        ("pairs", "a.json", json.dumps(PAIRS, indent=1)),
        ("pairs", "a.dat", json.dumps(PAIRS)),
        ("pairs", "a.dat", lines(PAIRS)),
        ("pairs", "a.json", json.dumps([[text, more["entities"]] for text, more in PAIRS])),
        ("pubtator", "a.pubtator", PUBTATOR),
        ("pubtator", "a.dat.gz", "\n" + PUBTATOR.replace("\n\n", "\n")),
        ("piped", "a.iob", PIPED),
        ("piped", "a.iob", PIPED.replace("|X|", "|").replace("|N|", "|")),
        ("piped", "a.iob", PIPED.replace("\n", "\n\n").replace(" ", "\n")),
    ],
    ids=range(18),
)
@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["LF", "CRLF"]
)
def test_each_format_gives_the_same_corpus(write, format, name, content, saved):
    corpus = read_corpus(write(name, saved(content)))
    assert (corpus.format, mentions(corpus)) == (format, [("Jon", "PER"), ("Mira Osk", "PER")])
    assert [s.text for s in corpus] == [s.text for s in read_texts(name)] == TEXTS
    assert read_corpus(name, format=format) == corpus


def webanno(header, text, *rows):
    body = "".join("\t".join(row.split()) + "\n" for row in rows)
    return f"#FORMAT=WebAnno TSV 3.2\n{header}\n\n#Text={text}\n{body}"


def test_webanno_escapes_emoji_line_breaks_and_parts_of_words(write):
    rows = [
        "1-1 7-9 🎉 _ _",
        r"1-2 10-13 a\_b * MY\_TYPE",
        "1-3 14-24 anti🎉Lund _ _",
        "1-3.1 20-24 Lund * LOC",
    ]
    rows += [r"1-4 24-25 \; * *"]
    corpus = read_corpus(write("a.tsv", webanno(NAMED, "🎉 a_b\n#Text=anti🎉Lund;", *rows)))
    assert corpus.sentences[0].tokens == ["🎉", "a_b", "anti🎉Lund", ";"]
    assert mentions(corpus) == [("a_b", "MY_TYPE"), ("Lund", "LOC")]
    assert "a.tsv:11: dropped a NamedEntity that has no value" in map(str, corpus.repairs)


def test_webanno_layers_are_chosen_and_stacked_spans_are_nested(write):
    header = "#T_SP=webanno.custom.Thing|kind|mood\n#T_RL=webanno.custom.Link|how|BT_webanno.custom.Thing\n"
    rows = "1-1 0-4 Lund ORG[1]|LOC[2] ok[1]|*[2] in 1-1[2_1]", "1-2 5-9 Bank ORG[1] ok[1] _ _"
    write("a.tsv", webanno(header, "Lund Bank", *rows))
    with pytest.raises(InputError, match="Thing.kind and Thing.mood .* --tag-column"):
        read_corpus("a.tsv")
    with pytest.raises(InputError, match="no column 'sort', only: Thing.kind"):
        read_corpus("a.tsv", tag_column="sort")
    assert mentions(read_corpus("a.tsv", tag_column="kind", nested="longest")) == [("Lund Bank", "ORG")]
    assert mentions(read_corpus("a.tsv", tag_column="4", nested="shortest")) == [("Lund", "LOC")]
    header = "#T_SP=webanno.custom.Town|\n#T_SP=webanno.custom.Firm|\n"
    write("b.tsv", webanno(header, "Lund Bank", "1-1 0-4 Lund * _", "1-2 5-9 Bank _ *"))
    assert mentions(read_corpus("b.tsv")) == [("Lund", "Town"), ("Bank", "Firm")]


def test_a_webanno_folder_reports_what_it_does_not_read_as_given(write):
    write(
        "curation/a.txt/user.tsv",
        WEBANNO.replace("keys\t_\t_", "keys\t*[2]\tX[2]").replace("dy\t_\t_", "dy\t*[2]\tX[2]"),
    )
    write("curation/b.txt/user.tsv", webanno("", "Yes", "1-1 0-3 Yes"))
    write("curation/list.tsv", "name\tsize\n")
    with pytest.warns(UserWarning, match="not curation/list.tsv"):
        corpus = read_corpus("curation")
    assert len(corpus) == 3 and [found.kind for found in corpus.repairs] == ["unconfirmed", "repaired"]


def test_an_unreadable_document_is_refused_only_in_a_folder_of_its_kind(write):
    write("notes/a.txt", "Mira left"), write("notes/b.tsv", WEBANNO.encode("utf-16"))
    assert [sentence.text for sentence in read_texts("notes")] == ["Mira left"]
    write("notes/c.tsv", WEBANNO)
    with pytest.raises(InputError, match="b.tsv:1: this is not UTF-8"):
        read_corpus("notes")


def test_pubtator_keeps_concepts_and_takes_the_corpora_as_they_are(write):
    text = '7|t|Seizures "plus".\n7|a|\n7\t0\t15\tSeizures  plus \tT047,T184\tC01\tSeizures|plus\n'
    (sentence,) = read_corpus(write("a.txt", text))
    (span,) = sentence.spans
    assert (sentence.mention(span), span.types) == ('Seizures "plus"', ("T047", "T184"))
    assert (span.extra, sentence.extra) == ({"concept": "C01"}, {"document": "7"})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", WEBANNO.replace("1-3\t", "3-Jan\t"), "a.tsv:8: expected 5 columns"),
        ("a.tsv", WEBANNO.partition("2-2")[0], "a.tsv:14: .* cut off"),
        ("a.json", json.dumps(GLINER).replace("3, 4", "5, 6"), "record 1: .* includes the last"),
        ("a.json", json.dumps({"annotations": PAIRS}).replace("22", "92"), "record 1: .* does not fit"),
        ("a.txt", PUBTATOR.replace("10\t13", "9\t12"), "a.txt:3: .* should be 'Jon'"),
        ("a.txt", PUBTATOR.replace("\tPER\n", "\n"), "a.txt:4: expected an id, start, end"),
        ("a.iob", PIPED.replace("came|X|O", "came"), r"a.iob:2: expected word\|POS\|tag"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_refused_with_its_place(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write(name, content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Mira left Lund today"),
        ("a.txt", "Mira left Lund.\nSo did Jon, on a U-turn.\nNobody else came."),
        ("a.iob", "Mira/B-PER left/O"),
        ("a.txt", '<ENAMEX TYPE="PER">Mira</ENAMEX> left\n<ENAMEX TYPE="LOC">Lund</ENAMEX>'),
        ("a.py", 'TRAIN = [("Mira left", {"entities": [(0, 4, "PER")]})]'),
        ("a.yml", "nlu:\n- intent: go\n  examples: |\n    - to [Lund](city)"),
        ("a.json", '{"sentence": "Mira left", "mentions": []}'),
        ("a.xml", "<collection><document/></collection>"),
    ],
    ids=range(8),
)
def test_a_file_that_no_reader_recognises_is_told_so(cli, write, name, content):
    result = cli("convert", write(name, content), "-")
    assert result.code == 2 and "no reader recognises" in result.err and "tabs" not in result.err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conll", "\tO\nMira\tB-PER\n\tO\nJon\tB-PER\n\n\tO\n"),
        ("a.txt", " O\nMira B-PER\n O\nJon B-PER\n O\n"),
        ("a.csv", "sentence,word,tag\n1,,O\n1,Mira,B-PER\n1,,O\n1,Jon,B-PER\n2,,O\n"),
    ],
    ids=range(3),
)
def test_empty_words_outside_entities_are_dropped_and_counted(write, name, content):
    corpus = read_corpus(write(name, content))
    assert corpus.sentences == corpus_of(["[Mira]PER [Jon]PER"]).sentences
    (found,) = corpus.repairs
    assert (found.kind, len(found.places)) == ("dropped", 3) and "3 in all" in found.message


def test_an_accepted_prodigy_text_without_spans_has_none_of_the_types_asked_about(write):
    def task(text, answer, *labels, view="ner"):
        spans = [{"start": 0, "end": 2, "label": label} for label in labels]
        return {"text": text, "spans": spans, "answer": answer, "_view_id": view}

    tasks = [
        task("Jo left", "accept", "PER"),
        task("It rained", "reject", "ORG"),
        task("It rained", "accept"),
    ]
    tasks += [
        task("Jo left", "accept"),
        task("Ur fell", "reject"),
        task("Ur fell", "accept", "LOC", view="ner_manual"),
    ]
    corpus = read_corpus(write("a.jsonl", lines(tasks)))
    looked_for = {sentence.text: sentence.looked_for for sentence in corpus}
    assert looked_for == {"Jo left": ("ORG",), "It rained": ("ORG", "PER"), "Ur fell": ("LOC",)}
    assert mentions(corpus) == [("Jo", "PER"), ("Ur", "LOC")]


def test_tasks_hold_only_what_label_studio_lets_in(write):
    entities = [{"start": 0, "end": 3, "label": "PER", "score": 87}, {"start": 4, "end": 7, "label": "R&D"}]
    corpus = read_corpus(write("a.jsonl", lines([{"text": "Jon lab", "entities": entities}])))
    with pytest.warns(UserWarning, match='has <Label value="R&amp;D"/>'):
        write_corpus(corpus, "tasks.json", format="label-studio")
    config = """<View><Text name="t" value="$text"/>
    <Labels name="l" toName="t" value="$more"><Label value="PER"/></Labels></View>"""
    with warnings.catch_warnings(action="ignore"):
        write_corpus(corpus, "tasks.json", format="label-studio", label_config=write("c.xml", config))
    (prediction,) = json.loads(Path("tasks.json").read_text())[0]["predictions"]
    assert [result["value"]["labels"] for result in prediction["result"]] == [["PER"]]
    assert "score" not in prediction
