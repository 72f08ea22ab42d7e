"""Several files, pipes, shards and workers, and a threshold for each type."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from te_ner import InputError, Tagger, predict_files, predict_shards, read_corpus
from te_ner.model.collection import shards

MODEL = Path(__file__).parent / "formats" / "tagger-1-onnx"
MAIN = [sys.executable, "-c", "from te_ner.cli import main; main()"]
TEXT = "Mira Osk left Lund"


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def written(folder):
    return records("".join(path.read_text() for path in sorted(Path(folder).glob("*.jsonl"))))


def gist(found):
    return [(x["file"], x["line"], x["text"], [e["label"] for e in x["entities"]]) for x in found]


@pytest.fixture
def docs(write, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_WORDS", 30)
    for i in range(12):
        write(f"docs/{i:02}.txt", f"{TEXT}\non day {i}\n\nOsk left\n")
    return "docs"


@pytest.mark.parametrize(
    ("format", "lines"), [("auto", [1, 2, 3, 4]), ("paragraphs", [1, 4]), ("document", [1])]
)
def test_results_say_where_they_came_from(cli, write, docs, format, lines):
    found = records(cli("predict", MODEL, write("first.txt", TEXT), docs, "--format", format).out)
    expected = [("first.txt", 1), *((f"docs/{i:02}.txt", n) for i in range(12) for n in lines)]
    assert [(x["file"], x["line"]) for x in found] == expected
    assert [
        (s.extra["file"], s.extra["line"]) for s in predict_files(MODEL, docs, format=format)
    ] == expected[1:]


def test_a_subtype_under_its_threshold_becomes_its_parent(cli, write):
    def labels(*thresholds):
        options = [word for threshold in thresholds for word in ("--threshold", threshold)]
        (found,) = records(cli("predict", MODEL, write("a.txt", TEXT), *options).out)
        return [entity["label"] for entity in found["entities"]]

    assert labels() == ["PERSON:ACTOR", "EVENT", "LOCATION"]
    assert labels("ACTOR=0.99") == ["PERSON", "EVENT", "LOCATION"]
    assert labels("PERSON=0.99", "EVENT=1") == ["LOCATION"]
    assert labels("0.99") == ["EVENT"]
    gold = write("gold.jsonl", cli("predict", MODEL, "a.txt").out)
    scores = json.loads(cli("evaluate", MODEL, gold, "--json", "--threshold", "ACTOR=0.99").out)["types"]
    assert (scores["PERSON"]["f1"], scores["ACTOR"]["f1"]) == (1, 0)
    assert Tagger.load(MODEL).evaluate(read_corpus(gold), threshold={"*": 1, "EVENT": 0}).micro.predicted == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("docs --threshold NOPE=0.5", "threshold for 'NOPE'"),
        ("docs --threshold NOPE=0.5 --out o", "threshold for 'NOPE'"),
        ("docs --threshold high", "P or TYPE=P"),
        ("docs absent.txt", "absent.txt: cannot read it"),
        ("absent.txt --out o", "absent.txt: cannot read it"),
        ("docs --workers 2", "need --out"),
        ("docs --out o --workers 0", "at least 1"),
        ("docs --out o --workers 1 --scheduler unused", "not both"),
        ("docs --out docs", "choose another"),
        ("docs --out - --workers 2", "need --out"),
        ("- --out o", "a pipe cannot be read again"),
    ],
)
def test_bad_input_writes_nothing(cli, docs, options, message):
    result = cli("predict", MODEL, *options.split())
    assert (result.code, result.out, Path("o").exists()) == (2, "", False) and message in result.err


def test_shards_hold_what_is_printed_and_list_what_is_unreadable(cli, write, docs):
    expected = gist(records(cli("predict", MODEL, docs).out))
    write("docs/05b.txt", b"fine\n" * 100 + "Malmö".encode("latin-1"))
    result = cli("predict", MODEL, docs, "docs/00.txt", "--out", "out")
    assert result.code == 1 and "05b.txt:101" in result.err and gist(written("out")) == expected
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["complete"] and list(summary["unreadable"]) == ["docs/05b.txt"]


def test_a_rerun_does_only_what_is_missing_or_has_changed(write, docs):
    model = Path(shutil.copytree(MODEL, "model"))

    def redone(**options):
        done = predict_shards(model, docs, "out", **options)
        assert sorted(Path("out").glob("part*")) == list(done.files)
        assert [x["text"] for x in written("out")] == [s.text for s in predict_files(model, docs)]
        return len(done.files) - done.skipped, len(done.files)

    assert redone()[0] > 4 and redone()[0] == 0
    min(Path("out").glob("part*")).unlink()
    assert redone()[0] == 1
    write("docs/03.txt", Path("docs/03.txt").read_text().replace("Mira", "Jona"))
    assert redone()[0] == 1
    Path("docs/00.txt").unlink()
    assert redone()[0] <= 2
    again, total = redone(threshold={"ACTOR": 1})
    assert again == total
    (model / "te_ner.json").write_text((model / "te_ner.json").read_text() + "\n")
    assert redone(threshold={"ACTOR": 1}) == (total, total)


@pytest.mark.parametrize("mistake", ["dcos", "empty", "absent.txt", "unmounted"])
def test_a_mistyped_input_leaves_the_results_as_they_were(cli, write, docs, mistake):
    def state():
        return {path: path.read_bytes() for path in Path("out").iterdir()}

    predict_shards(MODEL, [write("first.txt", TEXT), docs], "out")
    before = state()
    Path("empty").mkdir()
    write("unmounted/a.txt", TEXT)
    Path("unmounted/more").symlink_to("gone")
    result = cli("predict", MODEL, "first.txt", mistake, "--out", "out")
    assert result.code == 2 and mistake in result.err and state() == before


@pytest.mark.parametrize("to", ["jsonl", "label-studio"])
@pytest.mark.filterwarnings("ignore:Label Studio refuses")
def test_a_shard_that_was_emptied_or_cut_short_is_made_again(docs, to):
    files = predict_shards(MODEL, docs, "out", to=to).files
    whole = [path.read_bytes() for path in files]
    files[0].write_bytes(b"")
    files[1].write_bytes(whole[1][:-2])
    assert predict_shards(MODEL, docs, "out", to=to).skipped == len(files) - 2
    assert [path.read_bytes() for path in files] == whole


def test_a_dash_is_standard_output_and_no_folder(cli, docs):
    assert len(records(cli("predict", MODEL, docs, "--out", "-").out)) == 48
    with pytest.raises(InputError, match="standard output"):
        predict_shards(MODEL, docs, "-")
    assert not Path("-").exists()


def test_a_folder_of_texts_may_hold_links_and_other_files(cli, write):
    write("notes/a.txt", TEXT), write("notes/metadata.xml", "<notes/>"), write("older/b.md", TEXT)
    Path("notes/older").symlink_to("../older")
    Path("older/back").symlink_to("../notes")
    result = cli("predict", MODEL, "notes")
    assert [x["file"] for x in records(result.out)] == ["notes/a.txt", "notes/older/b.md"]
    assert result.code == 0 and "not notes/metadata.xml" in result.err


def test_workers_end_when_their_command_is_killed():
    program = """import os, time
from te_ner.model.collection.workers import local_pool
with local_pool(1) as (executor, _):
    print(executor.submit(os.getpid).result(), flush=True)
    executor.submit(time.sleep, 600).result()"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as command:
        try:
            worker = psutil.Process(int(command.stdout.readline()))
        finally:
            command.kill()
        with ThreadPoolExecutor(1) as reader:
            try:
                assert reader.submit(command.stdout.read).result(60) == b""  # every process has closed it
            finally:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()


@pytest.mark.filterwarnings("ignore:Label Studio refuses")
def test_a_folder_takes_one_run_at_a_time(docs):
    done = predict_shards(MODEL, docs, "out", to="label-studio")
    assert sum(len(json.loads(path.read_text())) for path in done.files) == done.texts == 48
    with FileLock("out/.lock"), pytest.raises(InputError, match="another run"):
        predict_shards(MODEL, docs, "out")


def test_a_pipe_is_answered_line_by_line():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([*MAIN, "predict", MODEL, "-"], **pipes) as command,
        ThreadPoolExecutor(1) as reader,
    ):
        try:
            for text in (TEXT, "", "Osk left"):
                print(text, file=command.stdin, flush=True)
                assert json.loads(reader.submit(command.stdout.readline).result(120))["text"] == text
        finally:
            command.stdin.close()
    assert command.returncode == 0


def while_killing(monkeypatch, victim, **options):
    """Runs `predict_shards`, and kills a worker when some shards are done and others are under way."""
    key, calls = shards.shard_key, []

    def counting(*arguments):
        calls.append(None)
        if len(calls) == 8:
            os.kill(victim(), signal.SIGKILL)
        return key(*arguments)

    monkeypatch.setattr(shards, "SHARD_WORDS", 5)
    monkeypatch.setattr(shards, "shard_key", counting)
    assert len(predict_shards(MODEL, "docs", "out", **options).files) > 12


@pytest.mark.slow
def test_a_lost_process_loses_nothing(cli, docs, monkeypatch):
    def victim():
        return next(x.pid for x in psutil.Process().children() if "LokyProcess" in " ".join(x.cmdline()))

    while_killing(monkeypatch, victim, workers=2)
    assert gist(written("out")) == gist(records(cli("predict", MODEL, docs).out))


@pytest.mark.slow
def test_a_cluster_survives_the_loss_of_a_worker(cli, docs, monkeypatch):
    from distributed import LocalCluster

    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        pid = cluster.workers[0].pid
        while_killing(monkeypatch, lambda: pid, scheduler=cluster.scheduler_address)
        assert not psutil.pid_exists(pid)
        again = cli("predict", MODEL, docs, "--out", "out", "--scheduler", cluster.scheduler_address)
    assert again.code == 0 and gist(written("out")) == gist(records(cli("predict", MODEL, docs).out))
