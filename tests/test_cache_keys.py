"""What older code left in the cache is not taken for this code's work."""

import shutil
from pathlib import Path

import pytest

import te_ner
from te_ner.support.cache.checkpoints import Run

KEYS = """
import torch
from te_ner.support.cache.checkpoints import Run
from te_ner.model.networks.encoder import _weights_hash
print(Run("data").folder.name, Run("data", shared=True).folder.name)
print(_weights_hash(torch.nn.Identity(), ()))"""


@pytest.mark.slow
def test_runs_follow_all_the_source_and_vectors_the_source_that_computes_them(python, tmp_path):
    package = shutil.copytree(Path(te_ner.__file__).parent, tmp_path / "te_ner")

    def keys(changed):
        with (package / changed).open("a") as file:
            file.write("# changed\n")
        result = python(KEYS, cwd=tmp_path, check=True)
        return result.stdout.split()

    first, second, third = map(keys, ["notes.txt", "learn/expand.py", "model/networks/by_word.py"])
    assert first[0] == Run("data").folder.name
    assert [a == b for a, b in zip(first, second)] == [False, False, True]
    assert [a == b for a, b in zip(second, third)] == [False, False, False]
