"""Public corpora by name, with a local server in place of their publishers."""

import os
import threading
import warnings
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import corpus_of, mentions

from te_ner import DataWarning, InputError, write_corpus
from te_ner.study.catalog import CATALOG
from te_ner.study.fetch import PARTS, corpus_identity, fingerprints, load_corpus, own_copy
from te_ner.study.names_sources import SETS, checksum, read_set
from te_ner.study.rebuild import fewnerd_sample

MINE = [corpus_of([f"[Mira]PER {verb}"]) for verb in ("left", "sang", "won")]


@pytest.fixture
def server(write, tmp_path, monkeypatch):
    monkeypatch.delenv("TE_NER_DATA", raising=False)
    monkeypatch.setenv("TE_NER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as served:
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{served.server_port}"
        served.shutdown()


def redirect(monkeypatch, name, **changes):
    monkeypatch.setitem(CATALOG, name, replace(CATALOG[name], **changes))


def test_a_download_is_checked_and_kept(server, monkeypatch):
    for part, corpus in zip(PARTS, MINE):
        write_corpus(corpus, f"{part}.conll")
    redirect(monkeypatch, "wnut17", files=[f"{server}/{part}.conll" for part in PARTS])
    with pytest.raises(InputError, match="not the data of our records"):
        load_corpus("wnut17")
    redirect(monkeypatch, "wnut17", fingerprints=fingerprints(MINE))
    Path("train.conll").unlink()
    assert load_corpus("wnut17") == MINE


def test_a_failed_download_says_how_to_bring_a_copy(server, monkeypatch):
    redirect(monkeypatch, "wnut17", files=[f"{server}/gone"])
    with pytest.raises(InputError, match="cannot download wnut17 .404.*corpora/wnut17/train"):
        load_corpus("wnut17")


def test_meddocan_is_rebuilt_from_its_archive(server, monkeypatch):
    with zipfile.ZipFile("all.zip", "w") as archive:
        for part in PARTS:
            archive.writestr(f"repo/corpus/{part}/brat/1.txt", f"Caso {part}.\nNombre: Ana Ruiz.")
            start = len(part) + 15
            archive.writestr(f"repo/corpus/{part}/brat/1.ann", f"T1\tNOMBRE {start} {start + 8}\tAna Ruiz\n")
    redirect(monkeypatch, "meddocan", files=[f"{server}/all.zip"])
    with pytest.warns(DataWarning, match="scores may differ"):
        parts = load_corpus("meddocan")
    assert [part.sentences[0].text for part in parts] == [f"Caso {part} ." for part in PARTS]
    assert (len(parts[0]), mentions(parts[0])) == (2, [("Ana Ruiz", "NOMBRE")])


def test_the_sample_never_passes_for_the_full_fewnerd(tmp_path, monkeypatch):
    monkeypatch.setenv("TE_NER_DATA", str(tmp_path))
    for part, corpus in zip(PARTS, MINE):
        write_corpus(corpus, tmp_path / "corpora" / "fewnerd" / f"{part}.conll")
    assert (own_copy("fewnerd"), own_copy("fewnerd-sample")) == (MINE, None)
    redirect(monkeypatch, "fewnerd-sample", fingerprints=fingerprints(MINE))
    assert (own_copy("fewnerd"), own_copy("fewnerd-sample")) == (None, MINE)
    assert corpus_identity("fewnerd")[0].startswith("hf://")


@pytest.mark.skipif("TE_NER_DATA" not in os.environ, reason="needs the corpora")
@pytest.mark.slow
def test_the_recipe_gives_the_sample_back_from_its_tasks():
    if not (parts := own_copy("fewnerd-sample")):
        pytest.skip("needs the Few-NERD sample")
    whole, tasks = replace(parts[0], sentences=[s for part in parts for s in part], types=()), []
    for i in range(3):
        task = whole.relabel({name: [name] for name in whole.types[i::3]})
        tasks.append(task.select(j for j, sentence in enumerate(task) if sentence.spans))
    assert fingerprints(fewnerd_sample(tasks)) == CATALOG["fewnerd-sample"].fingerprints


def test_names_are_rebuilt_and_checked(server, write, monkeypatch):
    write("mentions.txt", "1\t0\t4\tgout\tx\tD1\n1\t5\t9\tGout\tx\tD1\n2\t0\t4\tgout\tx\tD1\n")
    monkeypatch.setitem(SETS, "diseases", SETS["diseases"]._replace(addresses=[f"{server}/mentions.txt"]))
    with pytest.warns(DataWarning, match="not the data of our records"):
        found = read_set("diseases")
    assert list(found["D1"].items()) == [("gout", 2), ("Gout", 1)]
    monkeypatch.setitem(SETS, "diseases", SETS["diseases"]._replace(checksum=checksum(found)))
    with warnings.catch_warnings(action="error", category=DataWarning):
        assert read_set("diseases") == found
