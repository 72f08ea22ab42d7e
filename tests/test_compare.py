"""Two models on the same texts."""

import json
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import corpus_of
from test_report import Page

from te_ner import DataWarning, InputError, Sentence, Span, Tagger, Taxonomy, compare, write_corpus

FORMATS = Path(__file__).parent / "formats"
OLD, NEW, EXPORT = (FORMATS / f"tagger-1-{kind}" for kind in ("frozen", "stacked-on-frozen", "onnx"))
GOLD = corpus_of([f"[p{n}]PER saw [l{n}]LOC" for n in range(200)], name="gold.jsonl")


class Rules(Tagger):
    """A tagger that cuts text by one pattern, and gives each word the types of the first that it matches."""

    def __init__(self, patterns, cut=r"\S+", ours=True, taxonomy=None):
        space = SimpleNamespace(types=tuple(sorted({*" ".join(patterns.values()).split()})))
        super().__init__(SimpleNamespace(labels=space), taxonomy or Taxonomy(), {}, [{}] * ours)
        self.patterns, self.cut = patterns, cut

    def annotate(self, texts, progress=False):
        for sentence in texts:
            words = list(re.finditer(self.cut, sentence.text))
            labels = [next((v for k, v in self.patterns.items() if re.fullmatch(k, w[0])), "") for w in words]
            spans = tuple(Span(i, i + 1, tuple(label.split())) for i, label in enumerate(labels) if label)
            yield replace(sentence, words=tuple(word.span() for word in words), spans=spans)


PERFECT = Rules({r"p\d+": "PER", r"l\d+": "LOC"})


@pytest.mark.parametrize(
    ("patterns", "answer", "verdict"),
    [
        ({r"p\d+": "PER", r"l\d+": "LOC"}, "Nothing changed on these texts", "no clear change"),
        ({r"p\d+": "PER", r"l(?!7$)\d+": "LOC"}, "Yes, for text like this", "no clear change"),
        ({r"p\d+": "PER", r"l\d*[1-9]": "LOC"}, "Not as it is", "worse"),
        ({r"p\d+": "PER"}, "Not as it is", "dropped"),
    ],
)
def test_the_answer_follows_the_paired_intervals(patterns, answer, verdict):
    found = compare(PERFECT, Rules(patterns), GOLD).to_dict()
    place = found["types"]["LOC"]
    assert (found["answer"], place["verdict"]) == (answer, verdict)
    assert place["interval"][0] <= place["difference"] < place["interval"][1]


DRUGS = corpus_of([f"[p{n}]PER saw [l{n}]LOC take [d{n}]DRUG or x{n}" for n in range(200)], name="gold.jsonl")


@pytest.mark.parametrize(
    ("pattern", "gold", "answer", "grade"),
    [
        (r"d\d+", DRUGS, "Yes, for text like this", "good"),
        (r"d\d*[0-5]|x\d*0", DRUGS, "Yes, if you can accept errors in the new types", "fair"),
        (r"d\d|x\d*[01]", DRUGS, "Not as it is", "poor"),
        (r"never", DRUGS, "Not as it is", "poor"),
        (r"d\d+", DRUGS.relabel({"PER": ["PER"], "LOC": ["LOC"]}), "Cannot tell without labels", None),
        (r"d\d+", DRUGS.select([0]), "Too few mentions to tell", "too few mentions"),
    ],
)
def test_the_answer_covers_the_new_types(pattern, gold, answer, grade, tmp_path):
    comparison = compare(PERFECT, Rules(PERFECT.patterns | {pattern: "DRUG"}), gold)
    found = comparison.to_dict()
    assert (found["answer"], found["grades"].get("DRUG")) == (answer, grade)
    assert ("DRUG" in " ".join(found["next_steps"])) == (grade != "good")
    comparison.save(tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert ('class="box good" id="ship"' in html) == (grade == "good")


def test_examples_show_which_model_is_right(tmp_path):
    first, second = Rules({"Mira|left": "PER", "Lund": "LOC"}), Rules({"Jon|Lund": "PER", "Oslo": "LOC"})
    gold = corpus_of(["[Mira]PER left [Jon]PER for [Lund Port]PER via Oslo"])
    comparison = compare(first, second, gold)
    examples = [x for kind in comparison.to_dict()["changes"].values() for x in kind["examples"]]
    seen = {
        (x["before"] or x["after"])["text"]: (x["right"], [a["text"] for a in x["annotated"]])
        for x in examples
    }
    assert seen == {
        "Mira": ("before", ["Mira"]),
        "left": ("after", []),
        "Jon": ("after", ["Jon"]),
        "Lund": ("neither", ["Lund Port"]),
        "Oslo": (None, []),  # the corpus did not look for places
    }
    assert "annotated  Mira left Jon for [Lund Port](PER) via Oslo" in str(comparison)
    comparison.save(tmp_path / "page.html")
    text = Page((tmp_path / "page.html").read_text(encoding="utf-8")).text["changes"]
    assert "The first model is right." in text and "Lund PortPER" in text


@pytest.mark.filterwarnings("ignore::te_ner.DataWarning")
def test_it_refuses_to_judge_on_training_data_in_any_form(train, cli):
    lines = [f"[M]PER did n't see room {n} , said [J]PER ." for n in range(120)]
    dev = corpus_of(lines[80:])
    train(corpus_of(lines[:80]), dev=dev, epochs=1, checks=False, out="v1")
    Tagger.load("v1").save("v2")
    documents = [" ".join(s.text for s in corpus_of(lines[n : n + 5])) for n in range(0, 40, 5)]
    entities = [{"start": 0, "end": 1, "label": "PER"}]
    raw = [
        {"text": text.replace(" n't", "n’t").replace(" . ", ".\n"), "entities": entities}
        for text in documents
    ]
    Path("documents.jsonl").write_text("\n".join(map(json.dumps, raw)))
    for name, part in [
        ("all", lines[:80]),
        ("part", lines[10:20]),
        ("half", lines[60:100]),
        ("dev", lines[80:]),
    ]:
        write_corpus(corpus_of(part), f"{name}.conll")

    for file in ("all.conll", "part.conll", "half.conll", "documents.jsonl"):
        found = json.loads(cli("compare", "v1", "v2", file, "--json").out)
        assert found["answer"] == "Cannot tell from these texts" and found["next_steps"]
        assert ("% of these texts" in found["reasons"][0]) == (file == "half.conll")
    assert "trained on" not in cli("compare", "v1", "v2", "dev.conll").out
    assert "trained on" in cli("evaluate", "v1", "part.conll").out


def test_the_command_takes_the_folders_and_files_that_predict_takes(cli, write):
    write("notes/a.md", "# Mira Osk left Lund\n")
    write("notes/deep/b.txt", "Mira Osk left Lund\nJon left\n")
    write("brat/c.txt", "Mira Osk left Lund")
    write("brat/c.ann", "T1\tPERSON 0 8\tMira Osk\n")
    write("plain.jsonl", '{"text": "Mira Osk left Lund"}\n')
    for path, scored in [("notes", []), ("notes/a.md", []), ("plain.jsonl", []), ("brat", ["PERSON"])]:
        found = json.loads(cli("compare", OLD, NEW, path, "--json").out)
        assert found["texts"] == len(cli("predict", OLD, path).out.splitlines())
        assert list(found["types"]) == scored


def test_a_type_without_labels_gets_agreement_and_can_withhold_the_yes():
    found = compare(PERFECT, Rules({r"p\d+": "PER", r"l\d": "LOC"}), GOLD.relabel({"PER": ["PER"]})).to_dict()
    assert (list(found["types"]), found["answer"]) == (["PER"], "Cannot tell without labels")
    assert (found["agreement"]["LOC"]["correct"], found["agreement"]["LOC"]["gold"]) == (10, 200)


def test_plain_text_is_compared_by_characters_however_each_model_cuts_it():
    first = Rules({"Mira|Jon|Ada": "PER", r"Lund\S*|Acme": "LOC"})
    patterns = {"Mira": "PER", "Jon": "PER ACTOR", "Lund|Oslo": "LOC", "Acme": "ORG"}
    found = compare(first, Rules(patterns, cut=r"\w+|\S"), ["Lund-based Mira Jon Ada Acme Oslo"]).to_dict()
    assert {kind: [x["context"] for x in each["examples"]] for kind, each in found["changes"].items()} == {
        "lost": ["Lund-based Mira Jon [Ada] Acme Oslo"],
        "retyped": ["Lund-based Mira Jon Ada [Acme] Oslo"],
        "moved edges": ["[Lund-based] Mira Jon Ada Acme Oslo"],
        "refined": ["Lund-based Mira [Jon] Ada Acme Oslo"],
        "gained": ["Lund-based Mira Jon Ada Acme [Oslo]"],
    }
    assert found["mentions"] == {"before": 5, "after": 5, "unchanged": 1} and not found["types"]


def test_a_classifier_is_renamed_by_the_taxonomy_or_as_the_other_model_was_built():
    rules = Taxonomy(model={"rename": {"PERSON": "PER"}, "ignore": ["MISC"]})
    hub = Rules({r"p\d+": "PERSON", r"l\d+": "LOC", "saw": "MISC"}, ours=False)
    with pytest.warns(DataWarning, match="neither model has PER"):
        assert list(compare(hub, hub, GOLD).to_dict()["types"]) == ["LOC"]
    assert compare(hub, PERFECT, GOLD).to_dict()["dropped_types"] == ["MISC", "PERSON"]
    assert compare(hub, PERFECT, GOLD, rules).answer == "Nothing changed on these texts"
    assert compare(hub, Rules(PERFECT.patterns, taxonomy=rules), GOLD).answer.startswith("Nothing changed")
    with pytest.raises(InputError, match="unknown type 'PERSON'"):
        compare(PERFECT, PERFECT, GOLD, rules)


def test_the_page_keeps_text_as_text(tmp_path):
    first, text = Rules({"<script>": "<u>"}), Sentence.from_text("<img/src=x> <script>")
    compare(first, Rules({"<img.*": "<u>"}), [text]).save(tmp_path / "page.html")
    page = Page((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert not {"script", "img", "u"} & set(page.tags) and "<img/src=x> <script>" in page.text["changes"]


def test_the_command_scores_as_evaluate_does(cli):
    write_corpus(
        corpus_of(["[Mira Osk]PERSON left [Lund]LOCATION", "Mira [Osk]PERSON left Lund"]), "gold.txt"
    )
    result = cli("compare", OLD, EXPORT, "gold.txt", "--json", "--report", "page.html")
    for side, model in (("before", OLD), ("after", EXPORT)):
        alone = json.loads(cli("evaluate", model, "gold.txt", "--json").out)["types"]
        assert {name: row[side] for name, row in json.loads(result.out)["types"].items()} == alone
    assert "May I ship this?" in Path("page.html").read_text(encoding="utf-8")


def test_the_command_on_plain_text(cli, write):
    result = cli("compare", OLD, NEW, write("news.txt", "\nMira Osk left Lund\n"))
    assert result.code == 0 and "Cannot tell without labels" in result.out
    assert "news.txt:2: gained\n  after   Mira Osk [left](EVENT) Lund" in result.out


@pytest.mark.parametrize(
    ("name", "content", "more", "cause"),
    [
        ("a.txt", "\n", [], "a.txt"),
        ("a.jsonl", '{"text": "Mira", "entities": [{"start": 0, "end": 9, "label": "A"}]}', [], "a.jsonl:1"),
        ("a.txt", "Mira left\n", ["--report", "a.txt"], "end its name in .html"),
    ],
)
def test_bad_input_is_refused_before_a_model_loads(cli, write, name, content, more, cause):
    result = cli("compare", "./none", "./none", write(name, content), *more)
    assert result.code == 2 and cause in result.err
