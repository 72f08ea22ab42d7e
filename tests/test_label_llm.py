"""`te-ner label --llm`, against a mock server and against a real one with SmolLM2."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from te_ner import Taxonomy, read_corpus, write_corpus
from te_ner.data.selection import is_skipped
from te_ner.label.facts import facts_of, with_facts
from te_ner.learn.prepare.data import check

pytest.importorskip("openai")
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Handler(BaseHTTPRequestHandler):
    """Replies with what the server's `reply` makes of the request: a text, or a status and a whole body."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.reply(request)
        if not isinstance(reply, tuple):
            reply = 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": reply}}]})
        self.send_response(reply[0])
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(reply[1].encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(toy):
    """Answers from the gold labels, until a test gives it another `reply`."""
    gold = {s.text: [s.mention(x) for x in s.spans if "COMPANY" in x.types] for s in toy.full}

    def reply(request):
        text = re.search("Text: (.*)", request["messages"][0]["content"])[1]
        return json.dumps({"COMPANY": gold[text]})

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests, server.reply = f"http://127.0.0.1:{server.server_port}/v1", [], reply
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def label(cli, write, toy, tiny):
    write("notes.txt", "".join(f"{sentence.text}\n" for sentence in toy.full.sentences[:60]))
    name = next(s.mention(span) for s in toy.full for span in s.spans if "COMPANY" in span.types)
    common = "--text", "notes.txt", "--out", "a.jsonl", "--encoder", tiny, "--example", name
    return lambda *more: cli("label", "COMPANY", *common, "--describe", "a business", *more)


def asking(server, count):
    return "--llm", server.url, "--llm-model", "mock", "--answers", count


def test_its_answers_are_marked_and_the_same_command_resumes(label, server, toy):
    assert "To train: te-ner expand a.jsonl" in label(*asking(server, 4)).err
    assert "7 model-labelled answers" in label(*asking(server, 7)).err
    gold = {s.text: s.spans for s in toy.full.relabel({"COMPANY": ["COMPANY"]})}
    answers = read_corpus("a.jsonl")
    assert len(server.requests) == len({x.text for x in answers}) == 7
    assert all(facts_of(x).model == "mock" and x.spans == gold[x.text] for x in answers)
    assert "COMPANY: a business" in server.requests[0]["messages"][0]["content"]


def test_a_malformed_reply_is_a_skip_that_a_person_may_answer(label, server):
    first = json.loads(label("--next", 1).out)
    replies = iter(["Sure! Here you are", None, '{"COMPANY": ["Nowhere Inc"]}'])
    server.reply = lambda _: next(replies)
    result = label(*asking(server, 3))
    assert result.code == 0 and "3 of 3 replies were malformed" in result.err
    assert [is_skipped(x) for x in read_corpus("a.jsonl")] == [True] * 3
    assert json.loads(label("--next", 1).out) == first


def test_a_persons_answer_overrides_a_models_in_training(label, server):
    label(*asking(server, 1))
    (by_model,) = read_corpus("a.jsonl")
    by_person = with_facts(replace(by_model, spans=()), replace(facts_of(by_model), model=None))
    for order in [by_model, by_person], [by_person, by_model]:
        write_corpus(order, "both.jsonl")
        (trained,) = check([read_corpus("both.jsonl")], Taxonomy(), [], None).train
        assert [x.spans for x in trained] == [()] != [by_model.spans]


@pytest.mark.parametrize(
    ("reply", "message"),
    [((404, '{"error": {"message": "no such model"}}'), "no such model"), ((200, "<html>"), "ends in /v1")],
)
def test_a_failing_server_is_an_error_and_no_skip(label, server, reply, message):
    server.reply = lambda _: reply
    result = label(*asking(server, 3))
    assert result.code == 2 and message in result.err and not Path("a.jsonl").exists()


def test_a_model_that_takes_no_temperature_is_asked_without(label, server):
    refusal, answer = json.dumps({"error": {"message": "Unsupported", "param": "temperature"}}), server.reply
    server.reply = lambda request: (400, refusal) if "temperature" in request else answer(request)
    assert label(*asking(server, 2)).code == 0 and len(server.requests) == 3


def test_nothing_is_sent_without_the_flag(label, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert label("--next", 2).code == 0 and server.requests == []


@pytest.fixture
def smol():
    """The address of `transformers serve`, on a port of this machine."""
    pytest.importorskip("fastapi")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    with subprocess.Popen(command) as process:
        try:
            while True:
                assert process.poll() is None, "the server did not start"
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


@pytest.mark.slow
def test_a_real_server_answers(label, smol):
    result = label("--llm", smol, "--llm-model", SMOL, "--answers", 2)
    assert result.code == 0, result.err
    assert [facts_of(x).model for x in read_corpus("a.jsonl")] == [SMOL] * 2
