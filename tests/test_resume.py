"""A run that was stopped goes on, and gives the model that it would have given."""

import errno
from itertools import count

import pytest
import torch

from te_ner import DataWarning, Tagger
from te_ner.learn.fit import loop
from te_ner.learn.prepare import settings
from te_ner.support.cache import checkpoints


@pytest.fixture
def job(train, toy, tmp_path, monkeypatch):
    """Trains two teachers for 6 steps each and a student for 12. Returns its weights and the steps taken."""
    monkeypatch.setenv("TE_NER_CACHE", str(tmp_path))
    monkeypatch.setattr(checkpoints.Run, "due", lambda self: True)
    corpora, step = [corpus.select(range(24)) for corpus in toy.corpora], loop._lr_share

    def run(dies_at=None, method="plm", **options):
        steps = count()

        def counted(*arguments):
            if next(steps) == dies_at:
                raise KeyboardInterrupt
            return step(*arguments)

        monkeypatch.setattr(loop, "_lr_share", counted)
        tagger = train(
            corpora,
            toy.taxonomy,
            dev=toy.test.select(range(40)),
            epochs=2,
            batch_size=8,
            method=method,
            **options,
        )
        return torch.cat([p.flatten() for p in tagger._predictor.network.parameters()]).tolist(), next(steps)

    return run


pytestmark = pytest.mark.filterwarnings("ignore:the tagger never predicts")


@pytest.mark.parametrize("mode", ["frozen", "finetune"])
def test_it_resumes_from_finished_stages_and_the_last_checkpoint(job, mode, tmp_path):
    weights, steps = job(mode=mode)
    with pytest.raises(KeyboardInterrupt):
        job(dies_at=16, mode=mode)
    assert (steps, job(mode=mode)) == (24, (weights, 8))
    assert not list((tmp_path / "runs").iterdir())


@pytest.mark.parametrize("mode", ["frozen", "finetune"])
@pytest.mark.slow
def test_auto_resumes_within_its_student(job, mode, monkeypatch):
    monkeypatch.setattr(settings.Schedule, "epochs_for", lambda self, examples: 2)
    weights, steps = job(method="auto", mode=mode)
    with pytest.raises(KeyboardInterrupt):
        job(dies_at=steps - 5, method="auto", mode=mode)
    assert job(method="auto", mode=mode) == (weights, 5)


@pytest.mark.slow
def test_other_settings_start_afresh_and_a_damaged_stage_is_redone(job, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        job(dies_at=12)
    assert job(lr=0.001)[1] == 24
    stage = next(tmp_path.glob("runs/*/*"))
    stage.write_bytes(stage.read_bytes()[:-100])
    with pytest.warns(DataWarning, match="checkpoint is damaged"):
        assert job()[1] == 18


def full_disk(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_model_that_could_not_be_saved_is_not_trained_again(job, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(Tagger, "save", full_disk)
        job(out=tmp_path / "model")
    assert job(out=tmp_path / "elsewhere")[1] == 0


def test_training_goes_on_without_room_for_checkpoints(job, monkeypatch):
    monkeypatch.setattr(checkpoints, "save_file", full_disk)
    with pytest.warns(DataWarning, match="No space left on device") as caught:
        assert job()[1] == 24
    assert sum("checkpoint" in str(warning.message) for warning in caught) == 1
