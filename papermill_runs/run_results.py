"""Run the experiments of the results page through papermill, skipping those that have a record.

Arguments narrow the list: a run is kept if its name contains all of them.
"""

import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import papermill

from te_ner.study._experiment import Experiment

HERE = Path(__file__).resolve().parent
SMALL = "sentence-transformers/all-MiniLM-L6-v2"


def experiments() -> Iterator[Experiment]:
    for split in range(3):
        wnut = Experiment("wnut17", split=split, seed=split)
        fewnerd = Experiment("fewnerd", level="coarse", split=split, seed=split)
        for method in ("plm", "upper-bound"):
            yield replace(fewnerd, method=method)
            yield replace(fewnerd, method=method, setup="subtype", parent="person")
            yield replace(fewnerd, method=method, setup="overlap", parent="person")
        yield replace(fewnerd, corpora=3)  # its upper bound is that of two corpora: the same full corpus
        for method in ("naive", "cl", "aml", "x-ann", "plm", "plm-kl", "marginal", "upper-bound"):
            yield replace(wnut, method=method)
        yield replace(wnut, validation="holdout")
    for method in ("naive", "plm"):
        yield Experiment("wnut17", method=method, mode="finetune", encoder=SMALL)


def main() -> None:
    records, executed = HERE / "records" / "expansion", HERE / "executed"
    executed.mkdir(exist_ok=True)
    for run in experiments():
        if all(part in run.name for part in sys.argv[1:]) and not (records / f"{run.name}.json").exists():
            print(run.name, flush=True)
            parameters = asdict(run) | {"records": str(records)}
            papermill.execute_notebook(
                HERE / "experiment.ipynb", executed / f"{run.name}.ipynb", parameters, progress_bar=False
            )


if __name__ == "__main__":
    main()
