"""Predictions as a data frame."""

from pathlib import Path

from te_ner import Tagger, predict_files, read_corpus, to_pandas

MODEL = Path(__file__).parent / "formats" / "tagger-1-onnx"


def test_a_row_for_each_mention_with_its_document_and_numbers_as_numbers(cli, write):
    write("in.jsonl", '{"text": "", "id": 6}\n{"text": "Mira Osk left Lund", "id": 7, "label": "news"}\n')
    frame = to_pandas(predict_files(MODEL, "in.jsonl"))
    entities = Tagger.load(MODEL).predict("Mira Osk left Lund")
    assert list(frame["text"]) == [entity.text for entity in entities] == list(to_pandas(entities)["text"])
    assert list(frame.select_dtypes("number")) == ["document", "start", "end", "score", "id", "line"]
    first = frame.loc[0, ["document", "label", "document_label", "id", "file", "line"]]
    assert list(first) == [1, "PERSON:ACTOR", "news", 7, "in.jsonl", 2]
    assert to_pandas(read_corpus(write("out.jsonl", cli("predict", MODEL, "in.jsonl").out))).equals(frame)
