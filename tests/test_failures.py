"""A full disk, a damaged cache or model, and no network: a plain message, and nothing lost."""

import os
import resource
import shutil
import socket
import subprocess
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from te_ner import DataWarning, InputError, Tagger, write_corpus
from te_ner.model.networks.frozen import FrozenEncoder
from te_ner.model.networks.pretrained import Pretrained
from te_ner.support.cache.store import entries, running, trim

pytestmark = pytest.mark.filterwarnings("ignore:the tagger never predicts")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TE_NER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def encoder(tiny):
    return FrozenEncoder(Pretrained(tiny), torch.device("cpu"))


@pytest.fixture
def windows(encoder, toy):
    return list(dict.fromkeys(encoder.windower(toy.full)))[:60]


@pytest.fixture(scope="module")
def tagger(train, toy):
    return train(toy.corpora, toy.taxonomy, epochs=1)


@contextmanager
def room_for(size):
    """A disk on which no file grows beyond `size` bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


def test_a_full_disk_while_caching_keeps_the_finished_shards(encoder, windows, cache):
    encoder.remember(windows[:5], False)
    (finished,) = cache.glob("vectors/*/*")
    with room_for(20_000), pytest.raises(OSError, match="cannot write to the cache .File too large"):
        encoder.remember(windows, False)
    assert list(cache.glob("vectors/*/*")) == [finished]
    assert encoder._cache.missing(windows) == windows[5:]
    encoder.remember(windows, False)
    assert encoder._cache.missing(windows) == []


def test_the_command_explains_a_full_disk(cli, toy, tiny, cache):
    write_corpus(toy.corpora[0], "old.jsonl")
    with room_for(20_000):
        result = cli("expand", "old.jsonl", "--out", "model", "--encoder", tiny, "--mode", "frozen")
    assert result.code == 2 and not Path("model").exists()
    assert result.err.splitlines()[-1].startswith(
        f"error: {cache}: cannot write to the cache (File too large)"
    )


@pytest.mark.parametrize("size", [100, 20_000, 400_000])  # stops a JSON file, the encoder or the head
def test_a_full_disk_while_saving_keeps_the_old_model(tagger, tmp_path, size):
    folder = tmp_path / "models" / "model"
    tagger.save(folder)
    before = contents(folder)
    with room_for(size), pytest.raises(OSError, match="cannot save the model .File too large") as caught:
        tagger.save(folder)
    assert caught.value.filename == str(folder)
    assert contents(folder) == before and {x.name for x in folder.parent.iterdir()} == {
        "model",
        "model.examples.html",
    }


DAMAGE = {
    "emptied": lambda shard: shard.write_bytes(b""),
    "cut": lambda shard: os.truncate(shard, shard.stat().st_size - 1),
    "garbled": lambda shard: shard.write_bytes(np.random.default_rng(0).bytes(shard.stat().st_size)),
    "wrong index": lambda shard: flip(shard, shard.read_bytes().index(b"\n") + 17),
    "wrong value": lambda shard: flip(shard, -500),
    "deleted": lambda shard: shutil.rmtree(shard.parents[2]),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("in_use", [False, True])
def test_a_damaged_cache_gives_the_right_vectors_and_heals(encoder, windows, cache, damage, in_use):
    encoder.remember(windows, False)
    right = np.concatenate(encoder.vectors(windows))
    with running(), warnings.catch_warnings(record=True) as caught:
        DAMAGE[damage](*cache.glob("vectors/*/*"))
        warnings.simplefilter("always")
        if not in_use:
            encoder._cache = None
            encoder.remember(windows, False)
        for _ in range(2):
            assert np.allclose(np.concatenate(encoder.vectors(windows)), right, rtol=0, atol=0.05 * in_use)
    unnoticed = damage == ("wrong index" if in_use else "deleted")  # neither is ever read
    assert [warning.category for warning in caught] == [DataWarning] * (not unnoticed)
    assert all(encoder._cache.get(window) is not None for window in windows)


def test_the_least_recently_used_vectors_go_first(encoder, windows, cache, monkeypatch):
    parts = [windows[:20], windows[20:40], windows[40:]]
    for part in parts:
        encoder.remember(part, False)
    for age, entry in enumerate(entries()):
        os.utime(entry.path, (age, age))
    monkeypatch.setenv("TE_NER_CACHE_GB", str((sum(entry.size for entry in entries()) - 10) / 1e9))
    encoder.remember(parts[0], False)
    encoder._cache = None
    encoder.remember([], False)
    assert encoder._cache.missing(windows) == parts[1]


def test_a_run_larger_than_the_limit_encodes_once_and_leaves_nothing(train, toy, monkeypatch):
    monkeypatch.setenv("TE_NER_CACHE_GB", "0")
    seen, encode = [], FrozenEncoder.encode
    monkeypatch.setattr(
        FrozenEncoder, "encode", lambda self, batch: seen.extend(batch) or encode(self, batch)
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*cached vectors")
        tagger = train(toy.corpora, toy.taxonomy, epochs=2)
        assert len(seen) == len(set(seen)) and entries() == []
        assert len(list(tagger.annotate(toy.corpora[0]))) == len(toy.corpora[0])


def test_clearing_spares_another_process_until_it_is_killed(cli, cache):
    program = (
        "from te_ner.support.cache.store import *\n"
        "with running():\n"
        "    (cache_root() / 'runs' / ('a' * 16)).mkdir(parents=True); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=-1, stdout=-1) as other:
        other.stdout.readline()
        assert "unfinished run" in cli("cache", "--clear").out and len(entries()) == 1
        other.kill()
    assert "unfinished run" not in cli("cache", "--clear").out and entries() == []
    assert [path for path in cache.glob("locks/*") if path.name != "gate"] == []


def test_clearing_deletes_only_our_files(cli, encoder, windows, cache, tiny, tmp_path):
    encoder.remember(windows, False)
    (shard,) = cache.glob("vectors/*/*")
    elsewhere = tmp_path / "elsewhere"
    names = ["notes.txt", "runs/best/weights", "vectors/glove/6B.shard", "locks/mine.lock"]
    theirs = [*(cache / name for name in names), shard.with_name("notes.txt"), elsewhere / "data"]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    (cache / "runs" / ("b" * 16)).symlink_to(elsewhere)
    assert f"vectors of {tiny}" in cli("cache").out and shard.exists()
    assert cli("cache", "--clear").code == 0
    assert not shard.exists() and all(path.read_text() == "mine" for path in theirs)


def test_a_failed_run_keeps_its_checkpoint(cache, monkeypatch):
    monkeypatch.setenv("TE_NER_CACHE_GB", "0")
    with pytest.raises(KeyboardInterrupt), running():
        (cache / "runs" / ("a" * 16)).mkdir(parents=True)
        raise KeyboardInterrupt
    assert len(trim(0)) == 1


def test_listing_an_absent_cache_makes_none(cli, cache):
    assert "holds 0.000 GB" in cli("cache", "--clear").out and not cache.exists()


@pytest.mark.parametrize("name", ["model.safetensors", "head.safetensors", "tokenizer.json", "config.json"])
def test_one_wrong_bit_in_a_model_is_refused(tagger, tmp_path, name):
    tagger.save(tmp_path / "model")
    flip(tmp_path / "model" / name, -20)
    with pytest.raises(InputError, match=f"the model is damaged: {name} changed after saving"):
        Tagger.load(tmp_path / "model")


def test_a_model_checked_out_with_other_line_endings_loads(tagger, tmp_path):
    tagger.save(tmp_path / "model")
    for path in (tmp_path / "model").glob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert Tagger.load(tmp_path / "model").validation == tagger.validation


def test_a_damaged_encoder_is_refused(train, toy, tiny, tmp_path):
    weights = Path(shutil.copytree(tiny, tmp_path / "encoder"), "model.safetensors")
    save_file({name: value * torch.nan for name, value in load_file(weights).items()}, weights)
    with pytest.raises(InputError, match="weights that are not numbers.*copy the model again"):
        train(toy.corpora, toy.taxonomy, encoder=weights.parent)
    os.truncate(weights, 5000)
    with pytest.raises(InputError, match="cannot load the model.*copy the model again"):
        train(toy.corpora, toy.taxonomy, encoder=weights.parent)


LOAD = """
import sys, transformers
from te_ner import InputError
from te_ner.model.networks.pretrained import Pretrained
for name in sys.argv[1:]:
    try:
        found = Pretrained(name)
        message = type(found.weights(transformers.AutoModel, found.config)).__name__
    except InputError as error:
        message = error
    print(message)
"""


@pytest.mark.parametrize("network", ["offline", "refusing", "silent"])
@pytest.mark.slow
def test_without_a_network_a_downloaded_encoder_works(python, tiny, tmp_path, network):
    for name in ("whole", "partial"):
        repo = tmp_path / "hub" / f"models--team--{name}"
        shutil.copytree(tiny, repo / "snapshots" / ("0" * 40))
        (repo / "refs").mkdir()
        (repo / "refs" / "main").write_text("0" * 40)
    (repo / "snapshots" / ("0" * 40) / "model.safetensors").unlink()
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if network == "silent":
            port.listen()
        env = os.environ | {
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_ENDPOINT": f"http://127.0.0.1:{port.getsockname()[1]}",
            "HF_HUB_OFFLINE": str(int(network == "offline")),
            "HF_HUB_ETAG_TIMEOUT": "1",
            "NO_PROXY": "127.0.0.1",
        }
        result = python(LOAD, "team/whole", "team/partial", "team/absent", env=env)
    whole, partial, absent = result.stdout.splitlines()
    assert whole == "BertModel" and "Retry" not in result.stderr
    assert "is incomplete or damaged, and the Hub cannot be reached" in partial
    assert "has not been downloaded before, and the Hub cannot be reached" in absent
