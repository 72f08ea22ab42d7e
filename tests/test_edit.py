"""Renames, patterns, a recall target and masking, alone and in sequences with other commands."""

import html
import json
import pickle
import re
import warnings
from functools import partial
from pathlib import Path

import pytest

from te_ner import (
    Corpus,
    DataWarning,
    InputError,
    Sentence,
    Span,
    Tagger,
    Taxonomy,
    compare,
    distil,
    edit,
    expand,
    mask,
    predict_shards,
    read_corpus,
    write_corpus,
)

FORMATS = Path(__file__).parent / "formats"
EMAIL = {"label": "EMAIL", "regex": r"[\w.+-]+@[\w-]+(\.[\w-]+)+"}
SKU = {"label": "SKU", "pattern": "Acme X200"}
TEXT = "Write to jon@osk.example about the Acme X200."


@pytest.fixture(scope="module")
def train(train):
    """Trains for long enough that the tiny encoder's heads learn something."""
    return partial(train, epochs=8, batch_size=16, lr=1e-2, checks=False)


@pytest.fixture(scope="module")
def model(train, toy):
    return train(toy.corpora, toy.taxonomy)


@pytest.fixture(scope="module")
def edited(model):
    return edit(model, rename={"PERSON": "PER"}, drop=["COMPANY"], patterns=[EMAIL, SKU])


def found(tagger, texts, **options):
    return [
        [(*text.offsets(span), span.types) for span in text.spans]
        for text in tagger.annotate(texts, **options)
    ]


def ruled(tagger, text=TEXT):
    return {entity.text: entity.label for entity in tagger.predict(text) if entity.label in ("EMAIL", "SKU")}


def test_renames_merges_and_drops_move_no_mention(model, toy):
    names = {"PERSON": ["AGENT"], "COMPANY": ["AGENT"], "ATHLETE": [], "LOCATION": ["PLACE"]}
    new = edit(model, rename={old: new[0] for old, new in names.items() if new}, drop=["ATHLETE"])
    expected = Corpus(list(model.annotate(toy.test))).relabel(names)
    assert list(new.annotate(toy.test)) == list(expected) and expected.counts()["AGENT"] > 20
    assert new.types == ("AGENT", "PLACE") and model.types == ("ATHLETE", "COMPANY", "LOCATION", "PERSON")


def test_swapping_twice_gives_the_same_scores(model, toy):
    swap = {"PERSON": "LOCATION", "LOCATION": "PERSON"}
    twice = edit(edit(model, rename=swap), rename=swap)
    for text in toy.test.sentences[:20]:
        assert twice.predict(text.text) == model.predict(text.text)


def test_compare_sees_no_change_in_a_rename(model, toy):
    assert compare(model, edit(model, rename={"PERSON": "PER"}), toy.test).answer.startswith(
        "Nothing changed"
    )


def test_thresholds_use_the_new_names(edited, toy):
    assert found(edited, toy.test, threshold={"PER": 1.0}) != found(edited, toy.test)
    assert len(edited.predict(TEXT, threshold={"*": 1.0, "SKU": 0.5})) == 2
    with pytest.raises(InputError, match="threshold for 'PERSON'"):
        edited.predict(TEXT, threshold={"PERSON": 0.5})


def test_a_file_with_former_names_is_scored_through_every_version(model, edited, toy, train):
    before = model.evaluate(toy.test).types["PERSON"]
    scores = edit(edited, rename={"PER": "NAME"}).evaluate(toy.test)
    assert scores.types["NAME"] == before and before.correct
    assert "PERSON read as NAME" in repr(scores) and "COMPANY left out" in repr(scores)
    rules = Taxonomy(corpus={toy.corpora[0].name: {"rename": {"PERSON": "HUMAN"}}})
    trained = train(toy.corpora[0], rules)
    later = train(toy.full.relabel({"COMPANY": ["COMPANY"]}), from_model=trained)
    assert (
        trained.evaluate(toy.test).types["HUMAN"].correct and later.evaluate(toy.test).types["HUMAN"].correct
    )


def test_edits_hold_when_saved_and_pickled(edited, toy, tmp_path):
    edited.save(tmp_path / "v2")
    for copy in (Tagger.load(tmp_path / "v2"), pickle.loads(pickle.dumps(edited))):
        assert found(copy, [TEXT, *toy.test]) == found(edited, [TEXT, *toy.test])
        assert (copy.labels, copy.taxonomy) == (edited.labels, edited.taxonomy)
    assert ruled(edited) == {"jon@osk.example": "EMAIL", "Acme X200": "SKU"}
    assert [step["command"] for step in edited.history] == ["expand", "edit"]
    assert "Acme" not in (tmp_path / "v2" / "README.md").read_text()


def test_edits_hold_through_expand_and_further_edits(model, edited, toy, train):
    firms = toy.full.relabel({"COMPANY": ["FIRM"]})
    v3 = train(firms, Taxonomy(model={"rename": {"SKU": "PRODUCT"}}), from_model=edited)
    assert v3.types == ("ATHLETE", "EMAIL", "FIRM", "LOCATION", "PER", "PRODUCT")
    rules = Taxonomy(model={"rename": {"PERSON": "PER"}, "ignore": ["COMPANY"]})
    assert found(v3, toy.test) == found(train(firms, rules, from_model=model), toy.test)
    assert ("PER", "ATHLETE") in v3.labels
    v4 = edit(v3, rename={"PRODUCT": "SKU", "PER": "NAME"}, drop=["EMAIL"])
    assert ruled(v4) == {"Acme X200": "SKU"} and "@" not in json.dumps(v4._predictor.steps[-1].to_dict())
    v5 = train(toy.full.relabel({"COMPANY": ["SKU"]}), from_model=edit(v4, drop=["FIRM"]))
    assert v5.types == ("ATHLETE", "LOCATION", "NAME", "SKU") and ruled(v5)["Acme X200"] == "SKU"
    assert v5.evaluate(toy.test).types["NAME"].correct
    assert v5.evaluate(toy.test.relabel({"COMPANY": ["SKU"]})).recall > 0.3  # the network has learned it too


def test_corrections_use_the_new_names_and_outlive_later_edits(edited):
    words = ["Zyx", "sold", "Acme", "X200"]
    fix = Corpus([Sentence.from_tokens(words, [Span(0, 1, ("SKU",)), Span(2, 4, ("PER",))])])
    corrected = expand(from_model=edited, corrections=fix, progress=False)
    assert found(edit(corrected, rename={"PER": "NAME"}), [words]) == [[(0, 3, ("SKU",)), (9, 18, ("NAME",))]]


def test_a_head_can_train_on_corrections_that_have_a_type_of_a_pattern(edited, toy):
    texts = toy.test.select(range(12)).relabel({"PERSON": ["PER"], "LOCATION": ["LOCATION"]})
    fixes = Corpus([*texts, Sentence.from_tokens(["a", "Zyx"], [Span(1, 2, ("SKU",))])])
    corrected = expand(from_model=edited, corrections=fixes, epochs=1, progress=False)
    assert corrected.types == edited.types and ruled(corrected) == ruled(edited)
    assert corrected.settings["corrections"]["left"] == 0


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("an Acme\n  X200, an Acme X2000, an acme x200", ["Acme\n  X200"]),
        ("😀 AT & T and AT&T's 東京都 office", ["AT & T", "AT&T", "東京"]),
        ("AT&amp;T, Ac-\nme X200¹ and &#52;711", ["AT&amp;T", "Ac-\nme X200", "&#52;711"]),
        ("L’Ore\u0301al", ["L’Ore\u0301al"]),
        ("Acme X200 Pro", ["Acme X200 Pro"]),
        ("ref4711x4712", ["4711", "4712"]),
        ("", []),
    ],
)
def test_what_patterns_match(model, text, matches):
    phrases = [
        {"label": "SKU", "pattern": x}
        for x in ("Acme X200", "X200 Pro", "Acme X200 Pro", "AT&T", "東京", "L'Oréal")
    ]
    tagger = edit(model, patterns=[*phrases, {"label": "SKU", "regex": r"47\d\d"}])
    assert [entity.text for entity in tagger.predict(text) if entity.label == "SKU"] == matches


def masked(tagger, text):
    return mask(next(iter(tagger.annotate([text])))).text


def test_a_match_leaves_the_rest_of_a_mention_covered(model, toy):
    text = next(x for x in model.annotate(toy.test) if any(s.end - s.start == 2 for s in x.spans))
    span = next(span for span in text.spans if span.end - span.start == 2)
    first, last = text.tokens[span.start : span.end]
    for pattern, expected in [
        ({"pattern": first}, {(first, "SKU"), (last, span.label)}),
        ({"regex": rf"{last[1:]}\b"}, {(f"{first} {last[0]}", span.label), (last[1:], "SKU")}),
    ]:
        (after,) = edit(model, patterns=[{"label": "SKU", **pattern}]).annotate([text])
        assert expected <= {(after.mention(span), span.label) for span in after.spans}


@pytest.mark.parametrize("edits", [[[0, 1, 2, 3]], [[0, 2], [1, 3]], [[1, 3], [0, 2]]])
def test_the_longer_match_wins_and_the_other_stays_hidden(model, edits):
    patterns = [
        {"label": "PHONE", "regex": r"\d{3}-\d{3}-\d{4}"},
        {"label": "YEAR", "regex": r"\d{4}"},
        {"label": "NAME", "pattern": "Mary Ann"},
        {"label": "SITE", "pattern": "Ann Arbor Clinic"},
    ]
    for chosen in edits:
        model = edit(model, patterns=[patterns[i] for i in chosen])
    assert masked(model, "617-555-1234") == "[PHONE]"
    assert masked(model, "Mary Ann Arbor Clinic") == "[NAME] [SITE]"
    assert (
        masked(edit(model, patterns=[{"label": "FAX", "pattern": "617-555-1234"}]), "617-555-1234") == "[FAX]"
    )


def test_a_correction_switches_a_match_off_in_its_own_text_only(edited):
    corrected = expand(from_model=edited, corrections=Corpus([Sentence.from_text(TEXT)]), progress=False)
    later = edit(corrected, patterns=[{"label": "VERB", "pattern": "Write"}])
    for tagger in (corrected, later):
        assert ruled(tagger) == {} and ruled(tagger, f"Please: {TEXT}") == ruled(edited)


def test_a_recall_target_can_cover_a_name_in_an_address(model):
    texts = [f"see https://x.example/Mira{i}" for i in range(40)]
    dev = Corpus([Sentence.from_tokens(text.split(), [Span(1, 2, ("PERSON",))]) for text in texts])
    assert model.evaluate(dev).covered == 0
    with warnings.catch_warnings(action="ignore"):  # that so few mentions leave a doubt
        careful = edit(model, recall=0.9, dev=dev)
    assert sum("Mira" in masked(careful, text) for text in texts) <= 4


def test_the_card_lists_the_types_and_says_that_patterns_are_readable(tmp_path):
    edit(FORMATS / "tagger-2-onnx", patterns=[SKU], out=tmp_path / "v2")
    fewer = edit(tmp_path / "v2", drop=["SKU"], out=tmp_path / "v3")
    with_patterns, without = ((tmp_path / name / "README.md").read_text() for name in ("v2", "v3"))
    assert "patterns in readable form" in with_patterns and "readable" not in without
    assert f"types: {', '.join(f'`{name}`' for name in fewer.types)}." in without


def test_a_pattern_of_a_subtype_has_its_parent(model):
    tagger = edit(model, patterns=[{"label": "ATHLETE", "pattern": "the"}])
    assert tagger.labels == model.labels and tagger.predict("the")[0].types == ("PERSON", "ATHLETE")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"label": "A", "regex": "(a"}', "not a valid regular expression"),
        ('{"label": "A", "regex": "(a+)+$"}', "runs away"),
        ('{"label": "A", "regex": "\\d+"}', "not valid JSON"),
        ('{"label": "A", "regex": "\\bx"}', "backspace"),
        ('{"label": "A", "pattern": [{"LOWER": "a"}]}', "tokens"),
        ('{"label": "A", "pattern": " "}', "empty"),
        ('{"label": "O", "pattern": "a"}', "type's name"),
        ('{"pattern": "a"}', "label"),
        ('"a"', ""),
    ],
)
def test_a_bad_pattern_is_refused_with_its_line(cli, write, line, message):
    file = write("patterns.jsonl", f"\ufeff{json.dumps(SKU)}\r\n\r\n{line}\r\n")
    result = cli("edit", FORMATS / "tagger-1-onnx", "--out", "v2", "--patterns", file)
    assert result.code == 2 and "patterns.jsonl:3" in result.err and message in result.err
    assert not Path("v2").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "nothing to edit"),
        (["--rename", "person=PER"], "no type 'person'"),
        (["--recall", "0.9"], "go together"),
        (["--recall", "0.99", "--dev", "dev.conll"], "at least 268 mentions"),
        (["--recall", "1", "--dev", "dev.conll"], "between 0 and 1"),
        ([x for name in ("ACTOR", "EVENT", "LOCATION", "PERSON") for x in ("--drop", name)], "no type would"),
    ],
)
def test_bad_options_are_refused(cli, write, options, message):
    write("dev.conll", "Mira B-PERSON\n")
    result = cli("edit", FORMATS / "tagger-1-onnx", "--out", "v2", *options)
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize("recall", [0.5, 0.97])
def test_the_recall_that_is_asked_for_is_covered(model, toy, recall):
    careful = edit(edit(model, recall=0.9, dev=toy.test), recall=recall, dev=toy.test)
    scores = careful.evaluate(toy.test)
    assert recall <= scores.covered == careful.validation.covered < recall + 0.03
    assert careful.settings["without_recall"]["covered"] == model.evaluate(toy.test).covered


def test_a_recall_target_follows_later_edits(model, toy, train):
    careful = edit(model, recall=0.97, dev=toy.test)
    later = edit(careful, rename={"PERSON": "PER"}, patterns=[SKU])
    assert later.evaluate(toy.test).covered == careful.validation.covered
    with pytest.warns(DataWarning, match="set it again"):
        fewer = edit(later, drop=["COMPANY"])
    with pytest.warns(DataWarning, match="set it again"):
        grown = train(toy.full.relabel({"COMPANY": ["FIRM"]}), from_model=fewer)
    assert grown.evaluate(toy.test).covered > 0.9 and ruled(grown) == {"Acme X200": "SKU"}


def test_the_commands_print_the_cost_and_the_partly_covered(cli, model, toy):
    model.save("v1")
    write_corpus(toy.test, "dev.jsonl")
    result = cli("edit", "v1", "--out", "v2", "--recall", "0.95", "--dev", "dev.jsonl")
    assert result.code == 0 and "precision" in result.out and "mentions are needed" in result.err
    scores = json.loads(cli("evaluate", "v2", "dev.jsonl", "--json", "--errors", "errors.jsonl").out)
    for key in ("precision", "recall", "covered"):
        assert scores[f"{key}_interval"][0] < scores[key] < scores[f"{key}_interval"][1]
    errors = map(json.loads, Path("errors.jsonl").read_text().splitlines())
    leaks = [error for error in errors if error.get("coverage") in ("partly covered", "not covered")]
    assert len(leaks) == round((1 - scores["covered"]) * scores["gold"]) > 0
    assert cli("edit", "v1", "--out", "v1", "--drop", "COMPANY").code == 2


def test_masked_results_hold_no_original_words(cli, write, edited):
    edited.save("v2")
    record = {"id": 7, "text": TEXT, "title": "On the Acme X200", "meta": {"to": "jon@osk.example"}}
    write("docs/acme_x200.jsonl", json.dumps(record) + "\n")
    printed = cli("predict", "v2", "docs", "--format", "jsonl", "--mask")
    assert "leave out the keys meta, title" in printed.err
    predict_shards("v2", "docs", "out", format="jsonl")  # a masked run must not reuse this, nor leave it
    (shard,) = predict_shards("v2", "docs", "out", format="jsonl", mask=True).files
    assert shard.read_text() == printed.out and list(Path("out").glob("part-*")) == [shard]
    tasks = cli("predict", "v2", "docs", "--format", "jsonl", "--mask", "--to", "label-studio").out
    assert "[SKU]" in tasks and not any(word in (printed.out + tasks).lower() for word in ("acme", "jon@"))
    result = json.loads(printed.out)
    assert result["id"] == 7 and "[EMAIL]" in result["text"]
    for entity in result["entities"]:
        assert result["text"][entity["start"] : entity["end"]] == entity["text"] == f"[{entity['label']}]"


def test_masking_drops_a_record_s_own_file_and_line_and_warns_of_masked_ids(cli, write, edited):
    edited.save("v2")
    records = [{"id": "Acme X200", "text": TEXT}, {"file": "on Zyx", "line": "Zyx said", "text": "Zyx said"}]
    file = write("texts.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    printed = cli("predict", "v2", file, "--mask")
    first, second = map(json.loads, printed.out.splitlines())
    assert (first["id"], first["line"], second["te_ner_line"]) == ("[SKU]", 1, 2)
    assert not {"file", "line"} & second.keys() and "leave out the keys file, line" in printed.err
    assert "the key id is masked" in printed.err


@pytest.mark.parametrize("paths", [["notes"], ["notes/a.txt", "notes/b.txt"]])
def test_an_empty_document_has_a_result(cli, write, paths):
    write("notes/a.txt", "")
    write("notes/b.txt", "Mira left")
    printed = cli("predict", FORMATS / "tagger-2-onnx", *paths, "--format", "document", "--mask")
    blank, _ = map(json.loads, printed.out.splitlines())
    assert (blank["text"], blank["entities"], Path(blank["file"]).name) == ("", [], "a.txt")


def test_the_pattern_that_inspect_and_the_report_suggest_finds_addresses_in_prose(cli, write, train):
    forms = "".join(
        f"Mail O\n: O\nu{i} B-EMAIL\n@ I-EMAIL\nx I-EMAIL\n. I-EMAIL\nes I-EMAIL\n\n" for i in range(30)
    )
    line = re.search(r'\{"label".*\}', cli("inspect", write("forms.conll", forms)).out)[0]
    train(read_corpus("forms.conll"), checks=True, epochs=1, out="v1")
    assert line in html.unescape(Path("v1/report.html").read_text())
    assert cli("edit", "v1", "--out", "v2", "--patterns", write("patterns.jsonl", line)).code == 0
    assert "jon@osk.example" in ruled(Tagger.load("v2"))


def test_masking_keeps_all_other_characters():
    words = ["😀", "Mira", "Jon", "Lundby", "."]
    spans = [Span(1, 2, ("PER",)), Span(2, 3, ("PER", "judge")), Span(3, 4, ("LOC",), exact=(11, 15))]
    assert mask(Sentence.from_tokens(words, spans)).text == "😀 [PER] [PER:judge] [LOC]by ."


@pytest.mark.slow
def test_edits_hold_in_exports(edited, toy, tmp_path):
    careful = edit(edited, recall=0.95, dev=toy.test)
    exported = careful.export(tmp_path / "onnx")
    assert exported.labels == careful.labels and ruled(exported) == ruled(careful)
    assert abs(exported.evaluate(toy.test).covered - careful.validation.covered) < 0.02
    spacy = pytest.importorskip("spacy")
    careful.export(tmp_path / "spacy", to="spacy")
    nlp = spacy.load(tmp_path / "spacy")
    assert {"jon@osk.example": "EMAIL", "Acme X200": "SKU"}.items() <= {
        x.text: x.label_ for x in nlp(TEXT).ents
    }.items()
    assert set(nlp.pipe_labels["te_ner"]) == {"EMAIL", "LOCATION", "PER", "SKU"}


@pytest.mark.slow
def test_a_student_learns_the_new_names_and_inherits_the_patterns(edited, toy, tiny, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        student = distil(edited, toy.full, out=tmp_path, encoder=tiny, epochs=8, lr=5e-3, progress=False)
    assert student.labels == edited.labels and ruled(student) == ruled(edited)
    assert student.settings["distil"]["agreement"]["types"]["PER"]["f1"] > 0.4
    tags = json.loads((tmp_path / "config.json").read_text())["id2label"].values()
    assert {tag[2:] for tag in tags} == {"", "LOCATION", "PER", "PER:ATHLETE"}
    assert "pipeline does not apply the patterns" in (tmp_path / "README.md").read_text()
