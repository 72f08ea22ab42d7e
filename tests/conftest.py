import gzip
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import tiny_encoder

from te_ner.cli import main
from te_ner.corpora.toy import toy_split


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TE_NER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in a new working folder, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, content):
        data = content if isinstance(content, bytes) else content.encode()
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return name

    return write_file


@pytest.fixture
def cli(write, monkeypatch, capsys):
    """Runs te-ner in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["te-ner", *map(str, arguments)])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run


@pytest.fixture
def python():
    """Runs a program in a new process."""

    def run(program, *arguments, **options):
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options)

    return run


@pytest.fixture(scope="session")
def toy():
    return toy_split()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, toy):
    return tiny_encoder(tmp_path_factory.mktemp("tiny"), toy.full)


@pytest.fixture(scope="session")
def train(tiny):
    """`expand` with fast settings on the CPU."""
    from te_ner import expand

    def run(corpora, taxonomy=None, **options):
        defaults = {"encoder": tiny, "mode": "frozen", "device": "cpu", "progress": False, "folds": 1}
        return expand(corpora, taxonomy, **defaults | options)

    return run
