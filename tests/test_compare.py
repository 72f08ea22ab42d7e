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
        super().__init__(SimpleNamespace(space=space), taxonomy or Taxonomy(), {}, [{}] * ours)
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
