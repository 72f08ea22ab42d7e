"""spaCy pipelines as models, .spacy files, and taggers inside pipelines."""

import json
import os
import pickle
import sys
import warnings
from pathlib import Path

import pytest
from helpers import corpus_of, found, marked

from te_ner import (
    DataWarning,
    InputError,
    Sentence,
    Span,
    Tagger,
    Taxonomy,
    read_corpus,
    read_texts,
    write_corpus,
)
from te_ner.model.networks.pipeline_names import toy_pipeline

spacy = pytest.importorskip("spacy")

NAMES, PLACES = ("Mira Osk", "Jon"), ("Lund", "Oslo")
TRIPS = [f"{name} {verb} {place} ." for name in NAMES for verb in ("left", "saw") for place in PLACES]
DOSES = [f"{name} took [{drug}]DRUG in {at} ." for name in NAMES for drug in ("Zyx", "Qor") for at in PLACES]


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    toy_pipeline().to_disk(folder := tmp_path_factory.mktemp("rules"))
    return str(folder)


@pytest.fixture(scope="module")
def grown(train, rules):
    """A tagger with the pipeline's types, DRUG and a subtype of PERSON, and its warnings."""
    doctors = corpus_of([line.replace("Mira Osk", "[Mira Osk]DOCTOR") for line in DOSES])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tagger = train([doctors], Taxonomy({"PERSON": ["DOCTOR"]}), from_model=rules, unlabelled=TRIPS)
    return tagger, [str(warning.message) for warning in caught]


def ents(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def test_predict_gives_the_pipelines_own_entities(cli, write, rules):
    text = "Jon  left the U.S. for Lund-Oslo, not Acme's."
    for model in (rules, f"spacy:{rules}"):
        record = json.loads(cli("predict", model, write("in.txt", text)).out)
        got = [(text[x["start"] : x["end"]], x["label"]) for x in record["entities"]]
        assert got == ents(toy_pipeline()(text)) and len(got) == 5
    assert [found(Tagger.load(rules), odd) for odd in ("", " \n", "\ud83d Jon")] == [
        [],
        [],
        [("Jon", "PERSON")],
    ]


def test_evaluate_and_compare_follow_the_model_rules(cli, write, rules):
    write_corpus([marked("[Jon]PER left [Lund]GPE for [Porto]GPE")], "gold.spacy")
    taxonomy = write("t.toml", '[model]\nrename = { PERSON = "PER" }\n')
    scores = json.loads(cli("evaluate", rules, "gold.spacy", "--taxonomy", taxonomy, "--json").out)["types"]
    assert (scores["PER"]["f1"], scores["GPE"]["recall"]) == (1, 0.5)
    assert cli("compare", rules, f"spacy:{rules}", "gold.spacy").code == 0


def test_a_head_adds_a_type_and_a_subtype_to_a_pipeline(grown):
    tagger, messages = grown
    expected = [("Mira Osk", "PERSON:DOCTOR"), ("Zyx", "DRUG"), ("Lund", "GPE")]
    assert found(tagger, "Mira Osk took Zyx in Lund .") == expected
    assert not [message for message in messages if "forgotten" in message]


@pytest.fixture(scope="module")
def alone(train, rules):
    """A tagger that was trained on no text with an entity of the pipeline."""
    lines = [
        f"{who} took [{drug}]DRUG {when} ."
        for who in ("he", "she")
        for drug in ("Zyx", "Qor")
        for when in ("today", "twice")
    ]
    return train(corpus_of(lines), from_model=rules, checks=False)


def test_the_pipelines_mentions_stay_without_any_text_that_has_them(alone, rules, tmp_path):
    text = "Jon left the U.S. for Lund-Oslo. She took Zyx today."
    before = [(x.start, x.end, x.label, x.score) for x in Tagger.load(rules).predict(text)]
    alone.save(tmp_path / "model")
    for tagger in (alone, Tagger.load(tmp_path / "model")):
        old = [(x.start, x.end, x.label, x.score) for x in tagger.predict(text) if x.label != "DRUG"]
        assert old == before and len(old) == 4 and ("Zyx", "DRUG") in found(tagger, text)


def test_a_new_type_leaves_no_part_of_an_old_mention_behind(train, rules, tmp_path):
    lines = [f"{who} saw Mira [Osk]SURNAME {when} ." for who in ("he", "Jon") for when in ("today", "twice")]
    train(corpus_of(lines), from_model=rules, checks=False, out=tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    text = "Jon saw Mira Osk twice ."
    assert found(tagger, text) == [("Jon", "PERSON"), ("Osk", "SURNAME")]
    times = corpus_of(["[Jon]PERSON saw it [twice]TIMES .", "he saw it today ."])
    again = train(times, from_model=tagger, encoder=None, checks=False)
    assert ("Osk", "SURNAME") in found(again, text) and "Mira" not in dict(found(again, text))


@pytest.mark.slow
def test_they_stay_in_an_export_and_after_another_type(alone, train, tmp_path):
    text = "Jon took Zyx in Oslo twice ."
    assert found(alone.export(tmp_path / "onnx"), text) == found(alone, text) != []
    times = corpus_of(["he took Qor [twice]TIMES .", "she took Zyx today .", "she left [twice]TIMES ."])
    again = train(times, from_model=alone, encoder=None, checks=False)
    assert found(again, text) == [*found(alone, text), ("twice", "TIMES")]


def test_the_export_keeps_the_parent_and_holds_the_rest(cli, write, grown):
    grown[0].save("model")
    assert cli("export", "model", "--to", "spacy").code == 0
    docs = list(spacy.load("model-spacy").pipe(["Mira Osk took Zyx in Lund .", ""]))
    assert ents(docs[0]) == [("Mira Osk", "PERSON"), ("Zyx", "DRUG"), ("Lund", "GPE")] and not docs[1].ents
    first, entity = docs[0].ents[0]._, grown[0].predict(docs[0].text)[0]
    assert (first.te_ner_types, first.te_ner_score) == (["PERSON", "DOCTOR"], entity.score)
    spacy.tokens.DocBin(docs=docs[:1], store_user_data=True).to_disk("found.spacy")
    assert (
        json.loads(cli("evaluate", "model-spacy", "found.spacy", "--json").out)["types"]["DOCTOR"]["f1"] == 1
    )

    write("model-spacy/notes.txt", "mine")
    assert cli("export", "model", "--to", "spacy", "--label", "subtype").code == 0
    assert ents(spacy.load("model-spacy")(docs[0].text))[0] == ("Mira Osk", "DOCTOR")
    assert Path("model-spacy/notes.txt").read_text() == "mine"


@pytest.mark.slow
def test_the_component_adds_its_types_and_travels_with_the_pipeline(write, grown):
    import te_ner.bridges.component  # noqa: F401

    grown[0].save("model")
    (nlp := toy_pipeline()).add_pipe("te_ner", config={"model": "model", "types": ["DRUG"]})
    nlp.to_disk("both")
    Path("model").rename("gone")
    text, expected = "Jon took Zyx in Acme .", [("Jon", "PERSON"), ("Zyx", "DRUG"), ("Acme", "ORG")]
    loaded = spacy.load("both")
    assert ents(loaded(text)) == found(Tagger.load("both"), text) == expected
    copy = spacy.blank("en").add_pipe("te_ner").from_bytes(loaded.get_pipe("te_ner").to_bytes())
    assert found(copy.tagger, text) == found(grown[0], text)
    with pytest.raises(InputError, match="would replace"):
        grown[0].export("both", to="spacy")


def test_the_component_is_scored_and_saves_its_labels_before_first_use(write, rules):
    import te_ner.bridges.component  # noqa: F401

    (nlp := spacy.blank("en")).add_pipe("te_ner", config={"model": rules})
    nlp.to_disk("saved")
    assert json.loads(Path("saved/meta.json").read_text())["labels"] == {"te_ner": ["GPE", "ORG", "PERSON"]}
    gold = {"entities": [(0, 3, "PERSON"), (9, 14, "GPE")]}
    scores = nlp.evaluate([spacy.training.Example.from_dict(nlp.make_doc("Jon left Porto"), gold)])
    assert (scores["ents_p"], scores["ents_r"], scores["ents_per_type"]["PERSON"]["f"]) == (1, 0.5, 1)


@pytest.mark.slow
@pytest.mark.parametrize("int8", [False, True])
def test_the_component_runs_in_two_processes_after_it_ran_on_two_threads(python, write, grown, int8):
    grown[0].export("model", to="spacy", int8=int8)
    program = """import multiprocessing, os, signal, sys, spacy, torch
def give_up(*_):
    for child in multiprocessing.active_children():
        child.kill()
    os._exit(1)
def types(**options):
    return [[x._.te_ner_types for x in doc.ents] for doc in nlp.pipe(texts, **options)]
torch.set_num_threads(2)
nlp, texts = spacy.load("model"), [" ".join(sys.argv[1:] * 8)] * 4
torch.ones(1000, 1000).exp().sum()
found = types()
signal.signal(signal.SIGALRM, give_up)
signal.alarm(60)
assert found[0] and types(n_process=2, batch_size=2) == found
"""
    result = python(program, *TRIPS, env=os.environ | {"OMP_NUM_THREADS": "2", "MKL_NUM_THREADS": "2"})
    assert result.returncode == 0, result.stderr


def test_white_space_in_a_doc_bin_is_no_word(write):
    doc = toy_pipeline()(" Jon  left\n\nLund\t.")
    spacy.tokens.DocBin(docs=[doc]).to_disk("a.spacy")
    for (sentence,) in (read_corpus("a.spacy"), read_texts("a.spacy")):
        assert (sentence.text, sentence.tokens) == (doc.text, ["Jon", "left", "Lund", "."])


def test_a_pipeline_can_be_corrected_and_pickled(cli, write, rules):
    write_corpus([marked("[Jon]PERSON left [Porto]GPE")], "fixes.jsonl")
    assert cli("expand", "--from", rules, "--corrections", "fixes.jsonl", "--out", "fixed").code == 0
    tagger = pickle.loads(pickle.dumps(Tagger.load("fixed")))
    assert found(tagger, "Jon left Porto") == [("Jon", "PERSON"), ("Porto", "GPE")]


def test_doc_bin_keeps_text_offsets_and_what_is_unknown(write):
    inside = Span(1, 2, ("DRUG",), exact=(6, 9))
    sentences = [Sentence.from_text(" Jon\n Zyx2  ok\u200b ", spans=(inside,)), Sentence.from_text("")]
    sentences += [Sentence.from_tokens(["Qor", "helps"], [Span(0, 1, ("DRUG",))], looked_for=())]
    write_corpus(sentences, "folder/all.spacy.gz")
    back = read_corpus("folder").sentences
    assert [s.text for s in back] == [s.text for s in sentences]
    assert (back[0].offsets(back[0].spans[0]), back[0].unknown, back[2].unknown) == ((6, 9), (), ((1, 2),))


def test_span_groups_are_read_only_if_named(write):
    doc = toy_pipeline()("Jon took Zyx")
    doc.spans["sc"] = [doc.char_span(9, 12, "DRUG")]
    spacy.tokens.DocBin(docs=[doc]).to_disk("a.spacy")
    with pytest.warns(DataWarning, match="--tag-column sc"):
        assert read_corpus("a.spacy").types == ("PERSON",)
    assert read_corpus("a.spacy", tag_column="sc").types == ("DRUG",)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("predict spacy:xx_absent in.txt", "spacy download xx_absent"),
        ("predict spacy: in.txt", "no installed pipeline"),
        ("inspect bad.spacy", "not a whole .spacy file"),
        ("inspect absent.spacy", "absent.spacy"),
        ("convert in.conll - --to spacy", "cannot be printed"),
        ("export RULES --out x", "cannot be exported to ONNX"),
        ("export RULES --out x --to keras", "onnx or spacy"),
        ("export RULES --out x --label joint", "go with --to spacy"),
        ("export RULES --out x --to spacy --lang zzz", "no tokenizer"),
        ("export RULES --out x --to spacy --int8", "cannot be exported to ONNX"),
    ],
)
def test_bad_input(cli, write, rules, command, cause):
    write("in.txt", "Jon"), write("in.conll", "Jon B-PER"), write("bad.spacy", "Jon")
    result = cli(*(rules if word == "RULES" else word for word in command.split()))
    assert result.code == 2 and cause in result.err and not Path("x").exists()


@pytest.mark.parametrize(
    "command", ["predict spacy:x in.conll", "convert in.conll a.spacy", "export m --to spacy"]
)
def test_without_spacy_the_extra_is_named(cli, write, monkeypatch, command):
    write("in.conll", "Jon B-PER")
    monkeypatch.setitem(sys.modules, "spacy", None)
    result = cli(*command.split())
    assert result.code == 2 and "te_ner[spacy]" in result.err


@pytest.mark.slow
def test_relations_and_label_take_a_pipeline(cli, write, rules, tiny):
    lines = [f"[{name}]PER saw {place} {i} times" for name in NAMES for place in PLACES for i in range(15)]
    write_corpus(corpus_of(lines), "new.spacy")
    result = cli("relations", "new.spacy", "--from", rules, "--encoder", tiny)
    assert result.code == 0 and "PERSON" in result.out
    options = "--out", "a.jsonl", "--from", rules, "--parent", "PERSON", "--next", 2, "--encoder", tiny
    result = cli("label", "DOCTOR", "--text", write("t.txt", "\n".join(TRIPS)), *options)
    records = [json.loads(line) for line in result.out.splitlines()]
    assert len(records) == 2 and all(record["text"] in TRIPS for record in records)
    write("a.jsonl", result.out)
    options = "--unlabelled", "t.txt", "--from", rules, "--encoder", tiny, "--out", "model"
    taxonomy = write("t.toml", '[subtypes]\nPERSON = ["DOCTOR"]\n')
    assert cli("expand", "a.jsonl", "--taxonomy", taxonomy, *options).code == 0


@pytest.mark.slow
def test_a_trained_ner_learns_from_our_file_and_then_teaches(write, train):
    write_corpus(corpus_of([f"[{name}]PERSON saw [{at}]GPE ." for name in NAMES for at in PLACES]), "a.spacy")
    spacy.util.fix_random_seed(0)
    (nlp := spacy.blank("en")).add_pipe("ner")
    examples = list(spacy.training.Corpus("a.spacy")(nlp))
    nlp.initialize(lambda: examples)
    for _ in range(30):
        nlp.update(examples)
    nlp.to_disk("trained")
    tagger = train([corpus_of(DOSES)], from_model=Tagger.load("trained"), unlabelled=TRIPS, folds=2)
    assert (
        found(tagger, "Jon saw Oslo .") == ents(nlp("Jon saw Oslo .")) == [("Jon", "PERSON"), ("Oslo", "GPE")]
    )


@pytest.mark.slow
def test_a_pipeline_tags_a_collection(cli, write, rules):
    write("texts/a.txt", "Jon left Lund.")
    assert cli("predict", f"spacy:{rules}", "texts", "--out", "tagged", "--workers", 1).code == 0
    assert any('"GPE"' in path.read_text() for path in Path("tagged").rglob("*.jsonl"))
