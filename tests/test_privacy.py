"""No folder or export holds the user's text or paths.

Every text has a canary word in it, and every file is in a folder that is named after one.
"""

import io
import json
import shutil
import zipfile
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import corpus_of

from te_ner import Tagger, Taxonomy, distil, edit, expand, read_corpus, read_texts, write_corpus
from te_ner.model.folder import examples_path
from te_ner.model.networks.pipeline_names import toy_pipeline
from te_ner.support.files import document

pytestmark = pytest.mark.filterwarnings("ignore::te_ner.DataWarning")

FORMATS = Path(__file__).parent / "formats"
NAME, WORD, PATH, FILE = CANARIES = "qzxname", "qzxword", "qzxpath", "qzxfile"
PAIRS = list(product("MJATKL", range(8)))
OLD = [f"[{a} {NAME}]PER took x {WORD} {n}" for a, n in PAIRS] + [f"[M]PER met {WORD}"]
NEW = [f"[{a} {NAME}]DRUG took [x]DRUG {WORD} 1{n}" for a, n in PAIRS] + [f"[M met]DRUG {WORD}"]
DEV = [f"[{a} {NAME}]PER took [x]DRUG {WORD} 9{n}" for a, n in PAIRS]
PLAIN = [f"{a} {NAME} took x {WORD} {n} {m}" for (a, n), m in product(PAIRS, "78")]


def contents(name, data):
    """A file's bytes, and those of each file in it if it is an archive."""
    yield name, name.encode() + data
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.namelist():
                yield from contents(f"{name}/{member}", archive.read(member))


def leaks(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    found = (part for path in files for part in contents(str(path.relative_to(folder)), path.read_bytes()))
    return [(name, word) for name, data in found for word in CANARIES if word.encode() in data.lower()]


@pytest.fixture(scope="module")
def own(train, tiny, tmp_path_factory):
    """A user's files, and a tagger that was trained on them."""
    home = tmp_path_factory.mktemp(PATH)
    for name, lines in {"old": OLD, "new": NEW, "dev": DEV, "fixes": [f"[{WORD}]PER met {NAME}"]}.items():
        write_corpus(corpus_of(lines), home / f"{name}.jsonl")
    (home / "stray.conll").write_text(f"M B-PER\n{WORD} O\n{NAME} I-PER\n")  # a tag to repair
    (home / "notes").mkdir()
    for number in range(2):
        (home / "notes" / f"{FILE}{number}.txt").write_text("\n".join(PLAIN[number::2]))
    own = SimpleNamespace(home=home, model=home / "v1", encoder=shutil.copytree(tiny, home / "encoder"))
    vars(own).update({path.stem: read_corpus(path) for path in home.glob("*.*")})
    own.plain = list(read_texts(home / "notes"))
    rules = Taxonomy(corpus={own.new.name: {"types": ["DRUG"]}})
    options = {"dev": own.dev, "unlabelled": own.plain, "encoder": own.encoder, "epochs": 8, "batch_size": 16}
    own.tagger = train([own.stray, own.old, own.new], rules, out=own.model, **options)
    return own


def test_the_search_finds_what_is_there(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("strings.json", f"{WORD.upper()} " * 99)
    assert leaks(tmp_path) == [("a.zip/strings.json", WORD)]


def test_expand_with_warnings_and_contradictions(own):
    examples = examples_path(own.model).read_text(encoding="utf-8")
    wanted = NAME, WORD, PATH, "1 repaired", "the later corpus wins", "keep landing on the same spans"
    assert [text for text in wanted if text not in examples] == []
    assert leaks(own.model) == []


@pytest.mark.parametrize("options", [{}, {"mode": "finetune"}], ids=["a head", "fine-tuned"])
def test_from_a_tagger(own, train, options, tmp_path):
    train(own.new, from_model=own.model, encoder=None, dev=own.old, epochs=1, out=tmp_path / "v2", **options)
    assert leaks(tmp_path / "v2") == []


def test_from_a_classifier_by_a_relative_path(own, train, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    theirs = shutil.copytree(FORMATS / "tagger-1-finetune", Path(PATH, "theirs"))
    (theirs / "te_ner.json").unlink()
    train(own.new, from_model=theirs, encoder=None, epochs=1, out="v2")
    Tagger.load(theirs).save("copy")
    assert leaks("v2") == leaks("copy") == []


def test_corrections(own, tmp_path):
    expand(from_model=own.model, corrections=own.fixes, progress=False, out=tmp_path / "v2")
    assert leaks(tmp_path / "v2") == []


def test_a_spacy_pipeline_as_the_old_model(own, train, tmp_path):
    pytest.importorskip("spacy")
    nlp = toy_pipeline()
    nlp.config["paths"]["train"] = str(own.home / "train.spacy")  # as spacy train leaves it
    nlp.to_disk(pipeline := own.home / "pipeline")
    train(
        own.new, from_model=pipeline, encoder=own.encoder, unlabelled=own.plain, epochs=1, out=tmp_path / "v2"
    )
    fixes = corpus_of([f"[{WORD}]PERSON met {NAME}"], name=own.fixes.name)
    expand(from_model=f"spacy:{pipeline}", corrections=fixes, progress=False, out=tmp_path / "fixed")
    assert leaks(tmp_path / "v2") == leaks(tmp_path / "fixed") == []


def test_an_edit(own, tmp_path):
    (patterns := own.home / "patterns.jsonl").write_text('{"label": "SKU", "pattern": "Acme X200"}\n')
    edit(own.model, patterns=patterns, recall=0.5, dev=own.dev, out=tmp_path / "v2")
    assert leaks(tmp_path / "v2") == []


def test_distil(own, tmp_path):
    options = {"encoder": str(own.encoder), "epochs": 1, "device": "cpu", "progress": False}
    distil(own.model, own.plain, out=tmp_path / "student", **options)
    assert leaks(tmp_path / "student") == []


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"to": "spacy", "int8": True}], ids=["onnx", "spacy in int8"])
def test_an_onnx_export(own, options, tmp_path):
    own.tagger.export(tmp_path / "export", **options)
    assert leaks(tmp_path) == []


def test_a_spacy_export(own, tmp_path):
    pytest.importorskip("spacy")
    own.tagger.export(tmp_path / "export", to="spacy")
    assert leaks(tmp_path) == []


def test_a_pipeline_that_is_saved_with_our_component(own, tmp_path):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("te_ner", "ours", config={"model": str(own.model)})
    nlp.to_disk(tmp_path / "pipeline")
    assert leaks(tmp_path) == []
    ours, saved = (
        [(x.text, x.label_) for x in each(PLAIN[0]).ents] for each in (nlp, spacy.load(tmp_path / "pipeline"))
    )
    assert ours == saved != []


@pytest.mark.parametrize("again", ["elsewhere", "v1"])
def test_a_tagger_of_format_2_that_is_saved_again(again, tmp_path):
    old = shutil.copytree(FORMATS / "tagger-2-corrected", tmp_path / "v1")
    saved = json.loads((old / "te_ner.json").read_text())
    del saved["checksum"]
    saved["settings"]["encoder"] = saved["settings"]["rerun"]["encoder"] = f"/{PATH}/encoder"
    saved["settings"]["from"] = {"name": f"C:\\{PATH}\\v0", "types": ["PERSON"]}
    saved["taxonomy"]["corpus"] = {f"/{PATH}/old.conll": {"ignore": ["MISC"]}}
    saved["corrections"][0][2] = NAME
    report = document(f"<p>{WORD}</p>")
    saved["sha256"]["report.html"] = report.written
    (old / "report.html").write_bytes(report.data)
    (old / "te_ner.json").write_text(json.dumps(saved))
    assert {mark for _, mark in leaks(old)} == {NAME, WORD, PATH}
    Tagger.load(old).save(tmp_path / again)
    assert leaks(tmp_path / again) == [] and WORD in examples_path(tmp_path / again).read_text()
