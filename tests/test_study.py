"""The committed sweep files, and the records of the study."""

import ast
import json
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

from te_ner.study.experiment import make_split
from te_ner.study.grid import plan, read_sweep, record_paths
from te_ner.study.records import write_record
from te_ner.study.running import run_experiment
from te_ner.study.summary import best_rate, load_runs

RUNS = Path(__file__).parents[1] / "papermill_runs"


@pytest.fixture(scope="module")
def paper():
    return read_sweep(RUNS / "paper.toml")


def test_the_papers_protocol_has_125_runs_for_each_of_its_cells(paper):
    cells = {replace(run, split=0, seed=0, lr=None) for run in paper}
    assert len(paper) == 125 * len(cells) == 125 * (42 + 48 + 22 + 4 + 8)
    assert {run.lr for run in paper} == {5e-6, 1e-5, 2e-5, 3e-5, 5e-5}
    assert {run.corpus for run in paper} == {"ontonotes", "fewnerd", "wnut17", "jnlpba", "i2b2"}
    assert {(run.mode, run.encoder, run.sentences) for run in paper} == {
        ("finetune", "google-bert/bert-base-cased", None)
    }


@pytest.mark.filterwarnings("ignore::te_ner.DataWarning")
@pytest.mark.slow
def test_the_papers_protocol_runs_on_a_tiny_model(paper, tiny, write, monkeypatch):
    coarse = ["person", "location", "organization", "product", "art", "event"]
    rows = "".join(f"Mira\t{name}-{kind}\nleft\tO\n\n" for name in coarse for kind in "abc")
    for corpus in {run.corpus for run in paper}:
        for part in ("train", "dev", "test"):
            write(f"corpora/{corpus}/{part}.conll", rows * (4 if part == "train" else 1))
    monkeypatch.setenv("TE_NER_DATA", ".")
    first = [run for run in paper if (run.split, run.seed) == (0, 0)]
    # One run for each value of each parameter, and the five rates of one cell.
    keys = ("corpus", "setup", "level", "parent", "new_types", "method", "validation")
    chosen = {(key, getattr(run, key)): run for run in first for key in keys}
    rates = [run for run in first if (run.corpus, run.method) == ("wnut17", "plm")]
    runs = {*chosen.values(), *rates, next(run for run in first if run.shots)}
    for run in (runs := [replace(run, encoder=tiny, device="cpu") for run in runs]):
        record = run_experiment(run, make_split(run), progress=False)
        assert (record["settings"]["lr"], record["settings"]["epochs"]) == (run.lr, 3)
        write_record(record_paths(run, Path("out"))[0], "expansion", record)
    assert {item.state for item in plan(runs, Path("out"))} == {"done"}
    tried = load_runs(Path("out").glob("*.json")).query("corpus == 'wnut17' and method == 'plm'")
    assert len(tried) == 5 and list(best_rate(tried).dev) == [tried.dev.max()]


@pytest.mark.parametrize("name", ["laptop", "features", "speed"])
def test_the_committed_records_are_those_of_the_sweep_files(name, monkeypatch):
    monkeypatch.delenv("TE_NER_DATA", raising=False)
    folder, runs = RUNS / "records" / name, read_sweep(RUNS / f"{name}.toml")
    assert [run.name for run, state, _ in plan(runs, folder) if state != "done"] == []
    done = {record_paths(run, folder)[0] for run in runs}
    assert done == set(folder.rglob("*.json")) - set(folder.rglob("*.failed.json"))


def test_every_sweep_that_a_page_names_has_runs():
    pages = "".join(path.read_text("utf-8") for path in (RUNS.parent / "nbs").rglob("*.ipynb"))
    commands = set(re.findall(r"te-ner sweep papermill_runs/(\w+\.toml)((?: --only [\w=.-]+)+)", pages))
    assert len(commands) > 20
    for file, options in commands:
        if "NAME" not in options:
            assert read_sweep(RUNS / file, options.split()[1::2])


def test_every_experiment_notebook_is_in_a_sweep_file():
    runs = [*read_sweep(RUNS / "features.toml"), *read_sweep(RUNS / "speed.toml")]
    assert {run.notebook for run in runs} == set(RUNS.glob("*.ipynb")) - {RUNS / "experiment.ipynb"}


@pytest.mark.parametrize("path", sorted(RUNS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_benchmark_takes_parameters_and_imports_what_exists(path):
    cells = [cell for cell in json.loads(path.read_text("utf-8"))["cells"] if cell["cell_type"] == "code"]
    assert "parameters" in cells[0]["metadata"].get("tags", [])
    for node in ast.walk(ast.parse("\n".join("".join(cell["source"]) for cell in cells))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("te_ner"):
            module = import_module(node.module)
            for alias in node.names:
                assert hasattr(module, alias.name) or import_module(f"{node.module}.{alias.name}")
