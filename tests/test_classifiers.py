"""Other people's models: their names for tags, their tokenizers, and their first download."""

import io
import json
import os
import shutil
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch
from helpers import corpus_of, found
from safetensors.torch import load_file, save_file
from transformers import AutoModel, DebertaV2Config

from te_ner import DataWarning, Sentence, Tagger
from te_ner.model.networks.outputs import standard_tags

FORMATS, TEXT = Path(__file__).parent / "formats", "Mira Osk left Lund"
NEW = corpus_of(["Mira Osk [left]EVENT Lund"] * 4)
pytestmark = pytest.mark.filterwarnings("ignore::te_ner.DataWarning")

# The sample's outputs are O, then B and I of LOCATION, PERSON and PERSON:ACTOR.
RIGHT = [("Mira Osk", "STAR"), ("Lund", "LOC")]
SPELLINGS = {
    "O B I B I B I": [("Mira Osk", "ENTITY"), ("Lund", "ENTITY")],
    "O LOC-B LOC-I PER-B PER-I STAR-B STAR-I": RIGHT,
    "O U-LOC I-LOC B-PER L-PER B-STAR L-STAR": RIGHT,
    "o s_LOC m_LOC b_PER e_PER b_STAR e_STAR": RIGHT,
    "O B-LOC I-LOC B-PER I-PER B-STAR I-STAR X [PAD] [CLS]": RIGHT,
}


def classifier(folder, names):
    """The sample under other names. Any further outputs outweigh the real ones."""
    shutil.copytree(FORMATS / "tagger-1-finetune", folder, ignore=shutil.ignore_patterns("te_ner.json"))
    names, config = names.split(), json.loads((folder / "config.json").read_text())
    config |= {"id2label": dict(enumerate(names)), "label2id": None}
    (folder / "config.json").write_text(json.dumps(config))
    weights, more = load_file(folder / "model.safetensors"), len(names) - 7
    weights["classifier.weight"] = torch.nn.functional.pad(weights["classifier.weight"], (0, 0, 0, more))
    weights["classifier.bias"] = torch.nn.functional.pad(weights["classifier.bias"], (0, more), value=20)
    save_file({name: weight.clone() for name, weight in weights.items()}, folder / "model.safetensors")
    return folder


@pytest.mark.parametrize("names", SPELLINGS)
def test_any_spelling_of_tags_predicts_and_saves(names, tmp_path):
    tagger = Tagger.load(classifier(tmp_path / "old", names), device="cpu")
    assert found(tagger, TEXT) == SPELLINGS[names] and all(e.score > 0.5 for e in tagger.predict(TEXT))
    tagger.save(tmp_path / "saved")
    assert Tagger.load(tmp_path / "saved", device="cpu").predict(TEXT) == tagger.predict(TEXT)


@pytest.mark.parametrize("mode", ["frozen", "finetune"])
@pytest.mark.parametrize("names", SPELLINGS)
def test_any_spelling_of_tags_is_an_old_model(train, names, mode, tmp_path):
    old = classifier(tmp_path / "old", names)
    epochs = 30 if mode == "frozen" else 1  # a new head must learn; fine-tuning starts from the old outputs
    train(NEW, from_model=old, encoder=None, mode=mode, method="plm", epochs=epochs, out=tmp_path / "new")
    kept = [pair for pair in found(Tagger.load(tmp_path / "new"), TEXT) if pair[1] != "EVENT"]
    assert kept == SPELLINGS[names]


@pytest.mark.slow
def test_an_export_reads_the_tags_as_its_source_does(tmp_path):
    old = classifier(tmp_path / "old", "O LOC-B LOC-I PER-B PER-I STAR-B STAR-I X [PAD]")
    assert found(Tagger.load(old, device="cpu").export(tmp_path / "export"), TEXT) == RIGHT


@pytest.mark.parametrize(
    ("names", "tags"),
    [
        ("O PER LOC", "O I-PER I-LOC"),
        ("O E-MAIL HEPATITIS_B", "O I-E-MAIL I-HEPATITIS_B"),
        ("O B-HEPATITIS_B I-HEPATITIS_B", "O B-HEPATITIS_B I-HEPATITIS_B"),
        ("O E-MAIL-B E-MAIL-I", "O B-E-MAIL I-E-MAIL"),
        ("O B-X I-X B-O", "O B-X I-X O"),
        ("O W:PER B:PER M:PER E:PER", "O S-PER B-PER I-PER E-PER"),
        ("<pad> O I PAD", " O I-ENTITY "),
    ],
)
def test_a_type_is_told_from_a_position(names, tags):
    assert standard_tags("model", names.split()) == tags.split(" ")
    assert standard_tags("model", tags.split(" ")) == tags.split(" ")


def test_a_label_without_a_position_among_others_draws_a_warning():
    with pytest.warns(DataWarning, match="SUBWORD has no position"):
        standard_tags("model", ["O", "B-PER", "I-PER", "SUBWORD"])


@pytest.mark.parametrize(
    "command", ["predict old a.conll", "export old", "expand a.conll --from old --out new"]
)
@pytest.mark.parametrize(
    ("names", "message"),
    [
        (" ".join(f"LABEL_{i}" for i in range(7)), "does not tag entities"),
        ("O " + " ".join(f"LABEL_{i}" for i in range(1, 7)), "does not tag entities"),
        ("O B I B-PER I-PER B-LOC I-LOC", "with and without a type"),
        ("O PER LOC ORG MISC DATE X", "may or may not be a type"),
        ("O S M L XS XL XXL", "may be types or positions"),
    ],
)
def test_labels_that_cannot_be_read_are_refused(cli, write, command, names, message):
    write("a.conll", "Mira B-STAR\n")
    classifier(Path("old"), names)
    result = cli(*command.split())
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize(
    "command", ["predict old a.conll", "evaluate old a.conll", "expand a.conll --from old --out b"]
)
@pytest.mark.parametrize("kind", ["frozen", "onnx", "stacked-on-frozen", "stacked-on-finetune"])
def test_a_missing_manifest_is_named(cli, write, command, kind):
    write("a.conll", "Mira B-PERSON\n")
    shutil.copytree(FORMATS / f"tagger-1-{kind}", "old", ignore=shutil.ignore_patterns("te_ner.json"))
    result = cli(*command.split())
    assert result.code == 2 and "te_ner.json is missing" in result.err and "id2label" not in result.err


@pytest.mark.parametrize("mode", ["frozen", "finetune"])
def test_an_encoder_with_only_a_sentencepiece_model(train, toy, mode, tmp_path):
    """Laid out like DeBERTa-v3."""
    sentencepiece, model = pytest.importorskip("sentencepiece"), io.BytesIO()
    specials = {"pad": "[PAD]", "bos": "[CLS]", "eos": "[SEP]", "unk": "[UNK]"}
    options = {f"{name}_piece": piece for name, piece in specials.items()}
    options |= {f"{name}_id": i for i, name in enumerate(specials)}
    texts = (sentence.text for sentence in toy.full)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_writer=model, vocab_size=200, minloglevel=2, **options
    )
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    relative = {"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c", "c2p"]}
    AutoModel.from_config(DebertaV2Config(vocab_size=210, **sizes, **relative)).save_pretrained(
        tmp_path / "v3"
    )
    (tmp_path / "v3" / "spm.model").write_bytes(model.getvalue())
    (tmp_path / "v3" / "tokenizer_config.json").write_text('{"do_lower_case": false, "vocab_type": "spm"}')
    corpus = corpus_of(["[Ada]PER left Oslo"])
    trained = train(corpus, encoder=tmp_path / "v3", mode=mode, epochs=40, lr=5e-3, out=tmp_path / "model")
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode("Ada left Oslo")
    for tagger in (trained, Tagger.load(tmp_path / "model")):
        assert tagger._predictor.network.windower([Sentence.from_text("Ada left Oslo")])[0].ids == (
            1,
            *pieces,
            2,
        )
        assert found(tagger, "Ada left Oslo") == [("Ada", "PER")]


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    """A Hub on this machine, which has the tiny encoder under any name."""

    class Files(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = Path(tiny, self.path.partition("?")[0].rpartition("/")[2])
            data = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if data else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header(
                *(("ETag", sha1(data).hexdigest()) if data else ("X-Error-Code", "EntryNotFound"))
            )
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": "0",
            "NO_PROXY": "127.0.0.1",
        }
        server.shutdown()


@pytest.mark.slow
def test_only_the_first_download_shows_progress(hub, python):
    program = """
import sys, transformers
from te_ner.model.networks.pretrained import Pretrained
sys.stderr.isatty = lambda: True
for _ in range(2):
    (found := Pretrained("team/tiny")).weights(transformers.AutoModel, found.config)
    print("DONE", file=sys.stderr)"""
    result = python(program, env=os.environ | hub)
    first, second, _ = result.stderr.split("DONE\n")
    assert "Downloading team/tiny" in first and "model.safetensors: 100%" in first
    assert result.stdout == second == "" and "Loading weights" not in first
