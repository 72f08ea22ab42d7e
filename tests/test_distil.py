"""A student does what its teacher does, loads without te_ner, and says where it falls short."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest
from helpers import corpus_of

from te_ner import Corpus, DataWarning, InputError, Tagger, distil, expand, score
from te_ner.learn.teachers.tagger import beliefs

pytestmark = pytest.mark.filterwarnings("ignore::te_ner.DataWarning")
FORMATS = Path(__file__).parent / "formats"


@pytest.fixture(scope="module")
def teacher(train, toy):
    return train(toy.corpora, toy.taxonomy)


@pytest.fixture(scope="module")
def quick(tiny):
    return {"encoder": tiny, "epochs": 1, "device": "cpu", "progress": False}


@pytest.fixture(scope="module")
def saved(teacher, toy, quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("distilled") / "student"
    distil(teacher, [x.text for x in toy.full], out=folder, **quick | {"epochs": 20, "lr": 5e-3})
    return folder


def test_the_student_agrees_with_its_teacher_as_it_says(saved, teacher, toy):
    student, texts = Tagger.load(saved), [x.text for x in toy.full]
    measured = score(Corpus(list(teacher.annotate(texts)), teacher.types), student.annotate(texts)).micro.f1
    assert student.labels == teacher.labels and any(len(label) > 1 for label in student.labels)
    assert measured > 0.75 and abs(measured - student.settings["distil"]["agreement"]["f1"]) < 0.2


@pytest.mark.parametrize("strategy", ["simple", "first"])
def test_a_pipeline_finds_the_same(saved, toy, strategy):
    from transformers import pipeline

    tag, student = pipeline("ner", str(saved), aggregation_strategy=strategy), Tagger.load(saved)
    texts = [x.text for x in toy.full.sentences[:60]]
    theirs = {(text, x["start"], x["end"], x["entity_group"]) for text in texts for x in tag(text)}
    ours = {(text, x.start, x.end, x.label) for text in texts for x in student.predict(text)}
    assert len(ours & theirs) > 0.8 * len(ours) > 0 and any(":" in x[3] for x in theirs)
    assert "auto_map" not in (saved / "config.json").read_text()


def test_a_pipeline_reads_a_long_text_in_windows_of_the_trained_length(saved, toy):
    from transformers import pipeline

    tag = pipeline("token-classification", str(saved), aggregation_strategy="first", stride=32)
    text = " ".join(x.text for x in toy.full.sentences[:60])
    assert tag.tokenizer.model_max_length == 64 < len(tag.tokenizer.tokenize(text)) / 4
    assert max(x["end"] for x in tag(text)) > 0.9 * len(text)


def test_a_pruned_student_is_a_standard_classifier(teacher, toy, quick, tmp_path):
    from transformers import AutoModelForTokenClassification

    student = distil(teacher, toy.full, out=tmp_path / "s", neurons=8, words=1000, **quick | {"epochs": 3})
    model = AutoModelForTokenClassification.from_pretrained(tmp_path / "s")
    assert model.base_model.encoder.layer[0].intermediate.dense.out_features == 8
    assert student.settings["epochs"] == 3


def test_the_card_explains_joint_labels(saved, teacher):
    text, joint = (saved / "README.md").read_text(), max(teacher.labels, key=len)
    assert f"| `{':'.join(joint)}` | `{joint[0]}` and `{joint[1]}` |" in text and "not accuracy" in text
    assert str(saved.parents[1]) not in text


@pytest.mark.slow
def test_a_student_can_be_expanded_and_exported(saved, toy, tmp_path):
    student = Tagger.load(saved)
    exported = student.export(tmp_path / "int8", int8=True)
    own = Corpus(list(student.annotate(toy.full)), student.types)
    assert score(own, exported.annotate(toy.full)).micro.f1 > 0.95
    drinks = corpus_of([f"We had [{x}]DRINK at {n} ." for x in ("tea", "milk") for n in range(12)])
    assert {*expand(drinks, from_model=saved, folds=1, progress=False).types} == {*student.types, "DRINK"}


def test_the_command_prints_agreement_speed_and_size(cli, write, toy, tiny):
    warnings.simplefilter("always", DataWarning)  # a mark would lose to the module's
    write("notes/a.txt", "\n".join(x.text for x in toy.full))
    result = cli("distil", FORMATS / "tagger-1-onnx", "notes", "--out", "s", "--encoder", tiny, "--epochs", 1)
    assert result.code == 0, result.err
    assert all(x in result.out for x in ("not accuracy", "all (micro)", "Words a second", "1 layer, 0 MB"))
    assert "warning: the student's agreement on" in result.err  # one epoch is too little
    assert "Do not rely on" in Path("s/README.md").read_text()
    assert json.loads(Path("s/te_ner.json").read_text())["settings"]["method"] == "distil"


def test_the_teacher_is_not_replaced(cli, write, saved):
    result = cli("distil", saved, write("a.txt", "Ada left."), "--out", f"{saved}/")
    assert result.code == 2 and "would replace its teacher" in result.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"layers": 0}, "layers must be"),
        ({"layers": 2}, "has 1 layer"),
        ({"neurons": 0}, "neurons must be"),
        ({"neurons": 9999}, "cannot keep 9999"),
        ({"words": 5}, "words must be"),
    ],
)
def test_bad_options(teacher, toy, quick, options, cause):
    with pytest.raises(InputError, match=cause):
        distil(teacher, toy.full, **quick | options)


def test_text_without_entities_is_refused(teacher, toy, quick, monkeypatch):
    def nothing(network, texts):
        return np.eye(len(network.space), dtype=np.float32)[[0] * sum(len(x.words) for x in texts)]

    monkeypatch.setattr("te_ner.learn.teachers.tagger.beliefs", nothing)
    with pytest.raises(InputError, match="finds no entity"):
        distil(teacher, toy.full, **quick | {"words": 1500})


def test_text_past_the_limit_is_reported(teacher, toy, quick):
    with pytest.warns(DataWarning, match="raise --words from 1,000"):
        assert distil(teacher, toy.full, words=1000, **quick).settings["distil"]["words"] <= 1000


def test_corrections_are_taught(teacher, tmp_path):
    teacher.save(tmp_path / "teacher")
    fixes = corpus_of([f"We had [tea]{teacher.labels[0][0]} today ."], types=teacher.types)
    network = expand([], from_model=tmp_path / "teacher", corrections=fixes, progress=False)._predictor
    assert beliefs(network, fixes.sentences)[2].tolist() == [tag == 1 for tag in range(len(network.space))]


def test_an_interrupted_run_does_not_label_again(teacher, toy, quick, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError), warnings.catch_warnings():
        patch.setattr("te_ner.learn.fit.trainer.fit", lambda *_: 1 / 0)
        distil(teacher, toy.full, words=1200, **quick)
    monkeypatch.setattr("te_ner.learn.teachers.tagger.beliefs", None)
    assert distil(teacher, toy.full, words=1200, **quick).labels == teacher.labels
