"""Pieces, long texts, saving and loading, in both modes. `make test-oldest` runs this file too."""

import json
import os
import shutil
from itertools import product
from pathlib import Path

import pytest
import torch
from helpers import corpus_of, found
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel, AutoTokenizer, pipeline

from te_ner import Corpus, InputError, Sentence, Span, Tagger
from te_ner.model.networks.pretrained import Pretrained
from te_ner.model.privacy import public_settings

NAMES = ["Mira Osk", "Zbrzezniak", "O'Neil - Ross", "Jon"]
LINES = [
    line
    for name, rain, firm in product(NAMES, ["", "rain", "rain " * 9], ["AT&T", "Acme"])
    for line in (
        f"{rain} [{name}]PER left {rain}",
        f"[{name}]PER sang {rain}",
        f"Dr . [{name}]PER joined [{firm}]ORG",
    )
] + [f"{'rain ' * before} [Mira Osk]PER left {'rain ' * (120 - before)}" for before in range(0, 121, 5)]
pytestmark = pytest.mark.filterwarnings("ignore:.*too few sentences")
CORPUS = corpus_of(LINES)


@pytest.fixture(scope="module", params=["frozen", "finetune"])
def tagger(request, train):
    return train([CORPUS], dev=CORPUS.select([0]), mode=request.param, lr=3e-3, epochs=20, batch_size=16)


@pytest.fixture
def saved(tagger, tmp_path):
    tagger.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_word_of_many_pieces_is_one_entity_and_one_loss_term(tagger):
    (window,) = tagger._predictor.network.windower([Sentence.from_text("Zbrzezniak sang")])
    assert len(window.ids) > 6 and len(tagger._predictor.network([window])) == 2
    assert [(e.start, e.end, e.text) for e in tagger.predict("Zbrzezniak sang")] == [(0, 10, "Zbrzezniak")]


def test_entity_text_is_a_slice_of_the_source(tagger):
    entities = tagger.predict("Dr. O'Neil-Ross joined AT&T")
    (sentence,) = tagger.annotate([["Mira", "Osk", "left"]])
    assert sentence.spans == (Span(0, 2, ("PER",)),)
    assert [(e.start, e.end, e.text) for e in entities] == [(4, 15, "O'Neil-Ross"), (23, 27, "AT&T")]


def test_invisible_words_keep_their_place():
    bert = Pretrained("google-bert/bert-base-cased")
    (window,) = bert.windower([Sentence.from_tokens(["Mira", "\u200b", "Osk", "\u00ad", "Lund"])])
    assert len(window.own) == 5
    assert bert.tokenizer.convert_ids_to_tokens(window.ids[window.edges[4] : window.edges[5]]) == ["Lund"]


def test_a_name_is_found_once_anywhere_in_a_long_text(tagger):
    assert [(e.start, e.end, e.label) for e in tagger.predict("rain " * 600 + "Mira Osk left")] == [
        (3000, 3008, "PER")
    ]
    slid = corpus_of(f"{'rain ' * before} [Mira Osk]PER left {'rain ' * 80}" for before in range(30, 130))
    assert tagger.evaluate(slid).f1 == 1


@pytest.mark.parametrize("mode", ["frozen", "finetune"])
@pytest.mark.slow
def test_training_sees_the_end_of_a_long_text(train, mode):
    long = Corpus(
        [Sentence.from_tokens(["rain"] * 600 + ["Mira", "Osk", "left"], [Span(600, 602, ("PER",))])]
    )
    assert train([long], mode=mode, lr=5e-3, epochs=30).evaluate(long).f1 == 1


@pytest.mark.parametrize(
    "text", ["", " \n", "\u200b", "[SEP] \ud800", "x" * 50_000, "米拉" * 300, "🎉 Mira Osk left"], ids=len
)
def test_any_text_gives_exact_offsets(tagger, text):
    entities = tagger.predict(text)
    assert entities.text == text and all(
        e.text == text[e.start : e.end] and 0 < e.score <= 1 for e in entities
    )


def test_highlighting_keeps_text_as_text(tagger):
    page = tagger.predict("Mira Osk left <script>alert(1)</script>")._repr_html_()
    assert "<mark" in page and "<script" not in page


@pytest.mark.slow
def test_the_path_alone_loads_it_in_a_new_process(tagger, saved, python):
    text, moved = "Dr. Mira Osk joined Acme", shutil.move(saved, saved.with_name("moved"))
    program = """
import sys, te_ner
tagger = te_ner.Tagger.load(sys.argv[1], device="cpu")
print(tagger.labels, tagger.predict(sys.argv[2]))"""
    result = python(program, moved, text, env=os.environ | {"PYTHONHASHSEED": "7", "HF_HUB_OFFLINE": "1"})
    assert result.stdout == f"{tagger.labels} {tagger.predict(text)}\n", result.stderr
    assert {path.suffix for path in moved.iterdir()} == {".json", ".safetensors", ".html", ".md"}
    assert len({path.stat().st_mode for path in moved.iterdir()}) == 1


def test_a_loaded_tagger_saves_as_the_same_tagger(tagger, saved):
    Tagger.load(saved, device="cpu").save(saved)
    again = Tagger.load(saved, device="cpu")
    assert again.predict("Jon joined Acme") == tagger.predict("Jon joined Acme")
    assert (again.settings, again.corpora, again.validation) == (
        public_settings(tagger.settings),
        tagger.corpora,
        tagger.validation,
    )


@pytest.mark.parametrize("tagger", ["finetune"], indirect=True)
def test_the_transformers_pipeline_loads_a_finetuned_model(saved):
    entities = pipeline("token-classification", model=str(saved), aggregation_strategy="first")(
        "Zbrzezniak sang"
    )
    assert [(e["start"], e["end"], e["word"], e["entity_group"]) for e in entities] == [
        (0, 10, "Zbrzezniak", "PER")
    ]


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json", "te_ner.json"])
def test_a_damaged_model_is_refused(saved, name):
    (saved / name).write_bytes((saved / name).read_bytes()[:100])
    with pytest.raises(InputError, match="cannot load the model|is damaged"):
        Tagger.load(saved)


@pytest.mark.parametrize("tagger", ["finetune"], indirect=True)
def test_a_model_without_its_output_layer_is_refused(saved):
    weights = load_file(saved / "model.safetensors")
    save_file({k: v for k, v in weights.items() if "classifier" not in k}, saved / "model.safetensors")
    manifest = json.loads((saved / "te_ner.json").read_text())
    del manifest["checksum"]
    (saved / "te_ner.json").write_text(json.dumps(manifest | {"sha256": {}}))
    with pytest.raises(InputError, match="lacks 2 of its weights"):
        Tagger.load(saved)


def test_a_newer_format_is_refused(saved):
    (saved / "te_ner.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="needs a newer te_ner"):
        Tagger.load(saved)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failed_save_leaves_the_old_model(tagger, saved, monkeypatch, failure):
    before = {path: path.read_bytes() for path in saved.iterdir()}
    rename = Path.rename

    def fail_at_the_last_step(source, target):
        if target == saved and not failed:
            failed.append(source)
            raise failure
        return rename(source, target)

    failed = []
    monkeypatch.setattr(Path, "rename", fail_at_the_last_step)
    with pytest.raises((KeyboardInterrupt, InputError), match="^$|the new model is in"):
        tagger.save(saved)
    assert {path: path.read_bytes() for path in saved.iterdir()} == before
    assert len(list(saved.parent.glob(f"{saved.name}.new-*/te_ner.json"))) == 1


@pytest.mark.parametrize("mode", ["frozen", "finetune"])
@pytest.mark.filterwarnings("ignore:the tagger never predicts")
@pytest.mark.slow
def test_the_same_seed_gives_the_same_model(train, toy, mode, tmp_path, monkeypatch):
    monkeypatch.setenv("TE_NER_CACHE", str(tmp_path))  # the first run fills it, and the second reads it
    monkeypatch.setattr("te_ner.learn.prepare.settings.Schedule.epochs_for", lambda self, examples: 1)
    corpora = [corpus.select(range(150)) for corpus in toy.corpora]
    taggers = (train(corpora, toy.taxonomy, mode=mode, seed=seed) for seed in (0, 0, 1))
    first, again, other = (
        torch.cat([p.flatten() for p in x._predictor.network.parameters()]) for x in taggers
    )
    assert torch.equal(first, again) and not torch.equal(first, other)


@pytest.mark.parametrize("mode", ["frozen", "finetune"])
@pytest.mark.parametrize("name", ["FacebookAI/roberta-base", "distilbert/distilbert-base-uncased"])
@pytest.mark.filterwarnings("ignore:the tagger never predicts")
@pytest.mark.slow
def test_other_encoders_saved_in_half_precision(train, name, mode, tmp_path):
    """The real tokenizer, over a narrow untrained copy of the architecture."""
    sizes = {"hidden_size": 24, "num_hidden_layers": 6, "intermediate_size": 24, "hidden_dim": 24}
    config = AutoConfig.from_pretrained(name)
    config.update(sizes)
    AutoModel.from_config(config).half().save_pretrained(tmp_path / "encoder")
    AutoTokenizer.from_pretrained(name).save_pretrained(tmp_path / "encoder")
    trained = train([corpus_of(["[Mira]PER left Lund"])], encoder=tmp_path / "encoder", mode=mode, epochs=2)
    assert all(
        p.dtype == torch.float32 and p.isfinite().all() for p in trained._predictor.network.parameters()
    )
    trained.save(tmp_path / "model")
    loaded = Tagger.load(tmp_path / "model", device="cpu")
    assert found(loaded, "Mira left Lund") == found(trained, "Mira left Lund")
    expected = ["ĠMir", "a", "Ġleft", "ĠLund"] if "roberta" in name else ["mira", "left", "lund"]
    for model in (trained, loaded):
        (window,) = model._predictor.network.windower([Sentence.from_text("Mira left Lund")])
        assert AutoTokenizer.from_pretrained(name).convert_ids_to_tokens(window.ids[1:-1]) == expected


@pytest.mark.filterwarnings("ignore:the tagger never predicts")
def test_another_tagger_can_be_the_encoder(train, saved, toy):
    tagger = train(toy.corpora, toy.taxonomy, encoder=saved, mode="finetune", method="marginal", epochs=1)
    assert tagger.types == toy.full.types
