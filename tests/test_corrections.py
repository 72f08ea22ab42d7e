"""Corrections take effect, and cost nothing elsewhere."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import corpus_of, found, marked

from te_ner import Corpus, DataWarning, InputError, Sentence, Span, Tagger, Taxonomy, expand

FORMATS = Path(__file__).parent / "formats"
TEXT = "Mira Osk left Lund"  # which the samples take for an actor and a location
FIX = corpus_of(["[Mira Osk]PERSON left Lund"])


@pytest.fixture(scope="module")
def old():
    return Tagger.load(FORMATS / "tagger-1-frozen")


def fixed(model, *lines):
    return expand(from_model=model, corrections=corpus_of(lines), progress=False)


def test_a_prediction_says_what_it_looked_for_so_that_a_type_can_be_removed(cli, write):
    record = json.loads(cli("predict", FORMATS / "tagger-1-frozen", write("a.txt", TEXT)).out)
    assert record["looked_for"] == ["ACTOR", "LOCATION", "PERSON"]
    record["entities"] = [{"start": 0, "end": 8, "label": "PERSON"}]
    write("fixes.jsonl", json.dumps(record))
    run = cli("expand", "--from", FORMATS / "tagger-1-frozen", "--corrections", "fixes.jsonl", "--out", "v2")
    assert "fixes.jsonl shows 2 mistakes in 1 text, and the new tagger makes 0" in run.out
    assert "100" not in run.out and found(Tagger.load("v2"), TEXT) == [("Mira Osk", "PERSON")]


@pytest.mark.parametrize("kind", ["frozen", "finetune", "onnx"])
def test_any_model_takes_them_in_any_format(cli, write, kind):
    write("fixes.conll", "Mira O\nOsk O\nleft O\nLund O\n")
    arguments = "--from", FORMATS / f"tagger-1-{kind}", "--corrections", "fixes.conll"
    assert cli("expand", *arguments, "--out", "v2").code == 0
    assert found(Tagger.load("v2"), TEXT) == found(pickle.loads(pickle.dumps(Tagger.load("v2"))), TEXT) == []
    assert json.loads(Path("v2/te_ner.json").read_text())["format_version"] == 3


@pytest.mark.parametrize(
    "line", ["[Mira]PERSON Osk [left Lund]LOCATION", "[Mira]LOCATION [Osk]PERSON [left]PERSON Lund"]
)
def test_misses_false_alarms_types_and_edges_are_put_right(old, line):
    sentence = marked(line)
    assert found(fixed(old, line), TEXT) == [(sentence.mention(span), span.label) for span in sentence.spans]
    assert found(old, TEXT) == [("Mira Osk", "PERSON:ACTOR"), ("Lund", "LOCATION")]


def test_an_edge_inside_a_word_is_kept(old):
    sentence = replace(Sentence.from_text(TEXT), spans=(Span(3, 4, ("LOCATION",), exact=(16, 18)),))
    assert found(expand(from_model=old, corrections=Corpus([sentence])), TEXT) == [("nd", "LOCATION")]


def test_the_same_mistake_on_the_same_name_goes_in_other_texts(old):
    other = "Mira  Osk left Lund ."
    assert found(old, other)[0] == ("Mira  Osk", "PERSON:ACTOR")
    assert found(fixed(old, "[Mira Osk]PERSON left [Lund]LOCATION"), other)[:2] == [
        ("Mira  Osk", "PERSON"),
        ("Lund", "LOCATION"),
    ]


def test_a_name_matches_whole_words_only(old):
    new = fixed(old, "[Asa]PERSON met [Ido]PERSON")

    def people(text):
        return [name for name, label in found(new, text) if label == "PERSON"]

    assert people("Asa met Ido") == ["Asa", "Ido"] and people("Asa met nobody")[0] == "Asa"
    for text in ("As a met I do", "As a rule I do"):
        assert found(new, text) == found(old, text)


def test_a_common_word_that_the_network_found_needs_two_corrections(old):
    once = fixed(old, "[Mira Osk]PERSON left Lund")
    twice = fixed(once, "[Mira Osk]PERSON left Lund .")
    assert [("Lund", "LOCATION") in found(x, f"{TEXT} . .") for x in (old, once, twice)] == [
        True,
        True,
        False,
    ]


def test_one_correction_does_not_make_an_everyday_word_a_name(old):
    new = fixed(old, "[Mira Osk]PERSON [left]PERSON [Lund]LOCATION")
    assert ("left", "PERSON") in found(new, TEXT)
    assert ("left", "PERSON") not in found(new, f"{TEXT} .")


@pytest.fixture(scope="module")
def guidelines(train, toy):
    """A tagger, and texts under guidelines by which every company is a place."""
    tagger = train(toy.full, toy.taxonomy, checks=False)
    other = toy.full.relabel({name: [name.replace("COMPANY", "LOCATION")] for name in toy.full.types})
    return tagger, replace(other, types=toy.full.types)


def test_a_systematic_mistake_is_learned_and_the_corrected_texts_stay_right(guidelines, toy):
    tagger, other = guidelines
    first, second, unseen = (other.select(range(start, len(other), 3)) for start in range(3))
    new = expand(from_model=tagger, corrections=first, progress=False)
    assert new.settings["corrections"]["weight"] > 0 == new.settings["corrections"]["left"]
    before, after = (x.evaluate(unseen).types["COMPANY"].predicted for x in (tagger, new))
    assert after < 0.2 * before
    later = expand(from_model=new, corrections=toy.full.select(range(1, len(other), 3)), progress=False)
    assert later.evaluate(first).f1 == 1 > later.evaluate(second).f1


def test_texts_that_show_no_pattern_leave_the_network_as_it_is(guidelines, toy):
    tagger, _ = guidelines
    new = expand(from_model=tagger, corrections=toy.full.select(range(30)), progress=False)
    assert new.settings["corrections"]["weight"] == 0 and new._predictor.network is tagger._predictor.network


def test_a_name_that_is_mostly_right_changes_in_its_own_text_only(old):
    texts = [f"{TEXT}{' .' * n}" for n in range(4)]
    right = [replace(sentence, looked_for=None) for sentence in old.annotate(texts[1:3])]
    new = expand(from_model=old, corrections=Corpus([*right, *FIX]))
    assert [("Lund", "LOCATION") in found(new, text) for text in texts] == [False, True, True, True]


def test_a_rejection_removes_one_type_and_leaves_the_rest(old):
    no = replace(marked(TEXT), looked_for=(), rejected=(Span(0, 2, ("ACTOR",)),))
    new = expand(from_model=old, corrections=Corpus([no]))
    assert found(new, TEXT) == [("Mira Osk", "PERSON"), ("Lund", "LOCATION")]


def test_ten_rounds_add_nothing_and_a_later_round_wins(old, tmp_path):
    sizes, model = set(), old
    for _ in range(10):
        model = expand(from_model=model, corrections=FIX, out=tmp_path / "model")
        sizes.add(len(str(json.loads((tmp_path / "model/te_ner.json").read_text())["steps"])))
    assert len(sizes) == 1 and model.settings["corrections"]["mistakes"] == 0
    assert found(fixed(model, "Mira Osk left [Lund]LOCATION"), TEXT) == [("Lund", "LOCATION")]


def test_they_survive_a_new_type_and_a_rename(train, old):
    new = corpus_of(["Mira Osk [left]EVENT Lund ."] * 3)
    rules = Taxonomy(model={"rename": {"LOCATION": "PLACE"}})
    options = {"from_model": fixed(old, "[Mira Osk]LOCATION left Lund"), "encoder": None, "epochs": 60}
    tagger = train(new, rules, **options)
    assert found(tagger, TEXT) == [("Mira Osk", "PLACE"), ("left", "EVENT")]
    both = train(new, **options | {"from_model": old, "corrections": FIX})
    assert found(both, TEXT) == [("Mira Osk", "PERSON"), ("left", "EVENT")]


def test_what_cannot_be_a_correction_is_refused(old):
    with pytest.raises(InputError, match="give it with --from"):
        expand(corrections=FIX)
    with pytest.raises(InputError, match="the model has no type DRUG.*give the file as a corpus"):
        fixed(old, "took [x]DRUG")
    with pytest.raises(InputError, match="take no --dev"):
        expand(from_model=old, corrections=FIX, dev=FIX)
    with pytest.raises(InputError, match="an export cannot train"):
        expand(from_model=FORMATS / "tagger-1-onnx", corrections=FIX, epochs=3)


def test_corrections_given_as_a_corpus_get_a_hint(train, old):
    with pytest.warns(DataWarning, match="give them with --corrections"):
        train(FIX, from_model=old, encoder=None, epochs=1)
