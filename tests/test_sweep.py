"""Sweeps: their files, a real scheduler, and work that workers share."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from te_ner.model.networks.frozen import FrozenEncoder
from te_ner.model.networks.pretrained import Pretrained
from te_ner.study.experiment import Experiment, defaults, identity
from te_ner.study.records import read_record, write_record


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("method = plm", "sweep.toml: this is not TOML: Invalid value (at line 1"),
        (
            'split = 0\n[grid.a]\nmethods = ["plm"]',
            "sweep.toml:3: unknown parameter 'methods'",
        ),
        ('split = 0\nlr = "5e-5"\n[grid.a]', "sweep.toml:2: lr cannot be '5e-5'; it is a number"),
        ('split = 0\n[grid.a]\nsetup = "subtype"', "sweep.toml:2: in the grid 'a': the subtype set-up needs"),
        ('method = ["plm", "pml"]', "unknown method 'pml'"),
        ("# nothing", "sweep.toml: it sets no parameter"),
        ("split = []", "split cannot be []"),
        ("shots = true", "shots cannot be True"),
        ("[[grid]]\nsplit = 1", "each grid is a table with a name"),
        ('[grid.a]\nnotebook = "mine"', "sweep.toml:2: there is no notebook mine.ipynb"),
        ("timed = 1\nsplit = 0", "sweep.toml:1: timed is true or false"),
        ('without = "costs"', "without needs the method auto"),
    ],
)
def test_a_bad_file_is_refused_before_anything_runs(cli, write, text, message):
    result = cli("sweep", write("sweep.toml", text))
    assert result.code == 2 and message in result.err and not Path("records").exists()


def test_a_dry_run_lists_the_work_and_names_what_is_missing(cli, write, monkeypatch):
    monkeypatch.delenv("TE_NER_DATA", raising=False)
    result = cli(
        "sweep",
        write("sweep.toml", '\ufeffcorpus = ["wnut17", "i2b2"]\r\nlr = [1e-5, 2e-5]\r\n'),
        "--dry-run",
    )
    assert [line.split()[0] for line in result.out.splitlines()] == ["new", "new", "blocked", "blocked"]
    assert "i2b2 needs a data use agreement" in result.err and not Path("records").exists()


def test_a_record_is_trusted_only_while_its_corpus_is_the_same_or_absent(cli, write, monkeypatch, tmp_path):
    monkeypatch.setenv("TE_NER_DATA", str(tmp_path))
    (folder := tmp_path / "corpora/mine").mkdir(parents=True)
    for part in ("train", "dev", "test"):
        (folder / f"{part}.conll").write_text("Ada B-PER\nleft O\n")
    run, sweep = Experiment("mine"), write("sweep.toml", 'corpus = "mine"')
    inputs = {"corpus": identity("mine"), "defaults": defaults(run)}
    write_record(f"records/sweep/{run.name}.json", "expansion", {"inputs": inputs})
    assert cli("sweep", sweep).err == "1 run: 1 done\n"

    (folder / "train.conll.bak").write_text("Ada B-PER\n")
    result = cli("sweep", sweep)
    assert result.code == 1 and "1 blocked" in result.err and "must hold one file" in result.err
    assert [path.name for path in Path("records/sweep").glob("*.json")] == [f"{run.name}.json"]

    monkeypatch.delenv("TE_NER_DATA")
    result = cli("sweep", sweep)
    assert result.code == 0 and "records were not checked" in result.err


@pytest.mark.slow
def test_a_notebook_of_ones_own_is_run_once_and_again_on_request(cli, write):
    import nbformat
    from nbformat.v4 import new_code_cell, new_notebook

    work = """from te_ner.study.records import write_record
write_record(f"{records}/any.json", "sum", {"sum": size + int(open("more.txt").read())})"""
    cells = [new_code_cell('size = 0\nrecords = "."', metadata={"tags": ["parameters"]}), new_code_cell(work)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "python3", "language": "python"}}
    write("study/add.ipynb", nbformat.writes(new_notebook(cells=cells, metadata=kernel)))
    write("study/more.txt", "10")
    sweep = write("study/mine.toml", 'timed = true\n[grid.a]\nnotebook = "add"\nsize = [1, 2]')
    assert cli("sweep", sweep, "--only", "size=2").code == 0
    record = read_record(path := Path("study/records/mine/add/size=2.json"))
    assert (
        record["sum"] == 12 and len(record["versions"]["source"]) == len(record["versions"]["notebook"]) == 12
    )
    assert cli("sweep", sweep, "--dry-run").out.split() == ["new", "add/size=1", "done", "add/size=2"]

    assert "mine.toml is timed" in cli("sweep", sweep, "--scheduler", "nowhere").err

    write("study/more.txt", "ten")
    result = cli("sweep", sweep, "--only", "size=2", "--again")
    assert result.code == 1 and "ValueError" in result.out and read_record(path) == record

    write(sweep, '[grid.a]\nnotebook = "add"\nsizes = 1')
    assert "mine.toml:3: unknown parameter 'sizes'; choose from size" in cli("sweep", sweep).err


def test_racing_encoders_divide_the_work(tiny, toy, tmp_path, monkeypatch):
    monkeypatch.setenv("TE_NER_CACHE", str(tmp_path))
    seen, encode = [], FrozenEncoder.encode
    monkeypatch.setattr(
        FrozenEncoder, "encode", lambda self, batch: seen.extend(batch) or encode(self, batch)
    )
    encoders = [FrozenEncoder(Pretrained(tiny), torch.device("cpu")) for _ in range(3)]
    windows = encoders[0].pretrained.windower(toy.full)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda encoder: encoder.remember(windows, False), encoders))
    assert sorted(seen, key=repr) == sorted(set(windows), key=repr)
    assert all(encoder._cache.missing(windows) == [] for encoder in encoders)


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A scheduler and two worker processes on the loopback interface."""
    from distributed import Client, LocalCluster

    monkeypatch.setenv("TE_NER_CACHE", str(tmp_path / "cache"))
    with LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", scheduler_port=0
    ) as head:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", head.scheduler_address, "--no-nanny"]
        command += ["--nthreads", "1", "--host", "127.0.0.1", "--no-dashboard"]
        workers = [
            subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) for _ in range(2)
        ]
        try:
            with Client(head, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield head, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
@pytest.mark.slow
def test_a_sweep_survives_a_killed_worker_and_a_failed_run(cli, write, cluster, tiny, tmp_path):
    head, workers = cluster
    grids = (
        '[grid.a]\nmethod = ["plm", "x-ann"]\nshots = 500\n[grid.bad]\nsetup = "subtype"\nparent = "SHIP"\n'
    )
    write("sweep.toml", f"encoder = {json.dumps(tiny)}\nepochs = 1\nsentences = 80\ndevice = 'cpu'\n{grids}")

    def kill_one():
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and not list((tmp_path / "cache").glob("locks/*.te-ner")):
            time.sleep(0.02)
        busy = [len(worker.processing) for worker in head.scheduler.workers.values()]
        os.killpg(workers[0].pid, signal.SIGKILL)
        return busy

    with ThreadPoolExecutor() as pool:
        busy = pool.submit(kill_one)
        result = cli("sweep", "sweep.toml", "--out", "out", "--scheduler", head.scheduler_address)
    assert all(busy.result()) and len(head.scheduler.workers) == 1
    assert result.code == 1 and result.out.count("done") == 2, result.out + result.err
    (failure,) = Path("out").glob("*.failed.json")
    assert "needs a parent with 2 or more subtypes" in read_record(failure)["error"]
    records = sorted(set(Path("out").glob("*.json")) - {failure})
    assert [read_record(path)["parameters"]["method"] for path in records] == ["plm", "x-ann"]
    (warning, *_) = read_record(records[0])["warnings"]
    assert "500" in warning and warning in result.err
    assert len(list(Path("out/executed").iterdir())) == 3
    assert cli("cache").out.count("teacher of a sweep") == 2

    assert cli("sweep", "sweep.toml", "--out", "out", "--only", "a").err == "2 runs: 2 done\n"
    records[0].write_text(records[0].read_text().replace('"min_steps": 0', '"min_steps": 9'))
    assert "1 changed, 1 done, 1 failed" in cli("sweep", "sweep.toml", "--out", "out", "--dry-run").err
