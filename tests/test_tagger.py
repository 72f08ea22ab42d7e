"""What a tagger accepts as texts, its pickle, its manifest's labels, and its device."""

import json
import multiprocessing
import pickle
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import corpus_of

from te_ner import InputError, Tagger, Taxonomy
from te_ner.model.networks.device import pick_device
from te_ner.model.privacy import public_settings

FORMATS = Path(__file__).parent / "formats"
KINDS = ["frozen", "finetune", "stacked-on-frozen", "stacked-on-finetune", "onnx"]
TEXTS = ["Mira Osk left Lund", "[SEP] Lund left " * 20 + "Mira Osk"]


def copy_of(kind, folder):
    if kind != "classifier":
        return shutil.copytree(FORMATS / f"tagger-1-{kind}", folder / kind)
    (copy_of("finetune", folder) / "te_ner.json").unlink()
    return folder / "finetune"


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load(FORMATS / "tagger-1-onnx")


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["Lund", {"text": "Lund"}], r"index 1 is {'text': 'Lund'} \(dict\); pass its text"),
        (pd.DataFrame({"text": TEXTS}), "not a DataFrame; pass the column"),
        ([pd.DataFrame({"text": TEXTS})], r"index 0 .*\(DataFrame\)"),
        ({"text": TEXTS}, "not a dict; pass the column"),
        (pd.Series(["Lund", np.nan]), r"index 1 is nan \(float\);.* missing values"),
        (["Lund", "Lund", None], "index 2 is None"),
        ([b"Lund"], "index 0 is b'Lund' .*decode it"),
        ([["Mira", None]], "index 0 .*each of its words must be a string"),
        ([{"Mira", "Osk"}], r"index 0 .*\(set\)"),
        (b"Lund", "not a bytes; pass a list"),
        (Path("texts.txt"), "read_texts"),
    ],
)
def test_what_is_no_text_is_named(tagger, texts, message):
    with pytest.raises(TypeError, match=re.compile(message, re.DOTALL)):
        list(tagger.annotate(texts))


@pytest.mark.parametrize("kind", [np.array, iter, lambda items: pd.Series(items, index=[7, 3])])
@pytest.mark.parametrize("texts", [TEXTS, [["Mira", "Osk"], ["left", "Lund"]]])
def test_any_iterable_of_texts_is_tagged_like_a_list(tagger, kind, texts):
    tagged = list(tagger.annotate(kind(texts)))
    assert tagged == list(tagger.annotate(texts)) and {type(sentence.text) for sentence in tagged} == {str}


@pytest.mark.parametrize("kind", [*KINDS, "classifier"])
def test_a_pickle_holds_the_whole_tagger(kind, tmp_path):
    tagger = Tagger.load(folder := copy_of(kind, tmp_path), device="cpu")
    before = list(map(tagger.predict, TEXTS))
    data = pickle.dumps(pickle.loads(pickle.dumps(tagger)))
    shutil.rmtree(folder)
    copy = pickle.loads(data)
    assert list(map(copy.predict, TEXTS)) == before and all(before)
    assert (copy.taxonomy, copy.settings, copy.validation) == (
        tagger.taxonomy,
        public_settings(tagger.settings),
        tagger.validation,
    )


@pytest.mark.slow
def test_a_spawned_worker_predicts_the_same(train, toy, tmp_path):
    taggers = [Tagger.load(copy_of(kind, tmp_path / kind), device="cpu") for kind in (*KINDS, "classifier")]
    taggers.append(train(toy.corpora, toy.taxonomy, method="marginal", epochs=20))
    text = f"{TEXTS[0]}. {toy.full.sentences[0].text}"
    assert all(here := [tagger.predict(text) for tagger in taggers])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert [pool.submit(tagger.predict, text).result() for tagger in taggers] == here


@pytest.mark.parametrize("kind", [*KINDS, "classifier"])
def test_a_changed_letter_in_a_type_is_refused_or_harmless(kind, tmp_path):
    folder = copy_of(kind, tmp_path)
    whole = Tagger.load(folder, device="cpu")
    if kind == "classifier":
        whole.save(folder := tmp_path / "saved")
    path, refused = folder / "te_ner.json", 0
    text = json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "checksum"})
    for match in re.finditer("LOCATION|EVENT", text):
        path.write_text(f"{text[: match.end() - 1]}O{text[match.end() :]}")
        try:
            assert Tagger.load(folder, device="cpu").predict(TEXTS[0]) == whole.predict(TEXTS[0])
        except InputError as error:
            refused += "te_ner.json: the file is damaged" in str(error)
    assert refused


def test_a_gpu_that_cannot_compute_points_to_the_cpu(monkeypatch):
    def no_kernel(*_):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore")

    ones = torch.ones
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *size, device: ones(*size))  # taking memory works
    monkeypatch.setattr(torch, "mm", no_kernel)
    with pytest.raises(InputError, match="device 'cuda': CUDA error: no kernel .*device. .*--device cpu"):
        pick_device(None)


@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("failing", ["torch.nn.functional.embedding", "torch.nn.Module.to"])
def test_a_gpu_that_fails_under_the_model_points_to_the_cpu(cli, write, monkeypatch, kind, failing):
    def fail(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")

    monkeypatch.setattr(failing, fail)
    result = cli("predict", FORMATS / f"tagger-1-{kind}", write("texts.txt", TEXTS[0]))
    assert result.code == 2 and "CUDA out of memory" in result.err and "--device cpu" in result.err


@pytest.mark.parametrize("mode", ["frozen", "finetune"])
@pytest.mark.parametrize(
    "method",
    [
        pytest.param("auto", marks=pytest.mark.slow),
        "naive",
        "cl",
        "aml",
        "x-ann",
        "plm",
        "plm-kl",
        "marginal",
    ],
)
@pytest.mark.filterwarnings("ignore::te_ner.DataWarning")
@pytest.mark.slow
def test_every_method_trains_in_bfloat16(train, toy, monkeypatch, method, mode):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    formats, linear = set(), torch.nn.Linear.forward
    monkeypatch.setattr(torch.nn.Linear, "forward", lambda *x: formats.add((y := linear(*x)).dtype) or y)
    corpora = [corpus.select(range(24)) for corpus in toy.corpora]
    dev = toy.test.select(range(60))
    assert sum(len(sentence.spans) for sentence in dev) >= 30  # enough to rate each epoch
    tagger = train(corpora, toy.taxonomy, dev=dev, method=method, mode=mode, epochs=2)
    assert torch.bfloat16 in formats
    assert np.allclose(np.exp(tagger._predictor.log_probs(toy.test.sentences[:3])).sum(1), 1, atol=1e-4)


def test_a_plain_threshold_falls_back_to_the_parent(train):
    lines = [f"[Ada]PER{'+POL' if i % 5 < 3 else ''} left" for i in range(200)]
    tagger = train(
        corpus_of(lines), Taxonomy({"PER": ["POL"]}), dev=corpus_of(f"{x} ." for x in lines), epochs=12
    )
    (whole,), (kept,) = tagger.predict("Ada left"), tagger.predict("Ada left", threshold=0.8)
    assert (whole.label, kept.label) == ("PER:POL", "PER") and whole.score < 0.8 < kept.score
