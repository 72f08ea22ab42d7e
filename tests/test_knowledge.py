"""looked_for, rejected and unknown: in masks, scores, files and `inspect`."""

import json
import pickle
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from te_ner import (
    Corpus,
    DataWarning,
    InputError,
    Sentence,
    Span,
    Taxonomy,
    diagnose,
    read_corpus,
    read_texts,
    score,
    split_corpus,
    write_corpus,
)
from te_ner.data.knowledge import is_complete, known
from te_ner.data.labels import LabelSpace, allowed_tags, settled_types
from te_ner.model.decode import decode
from te_ner.report.mentions import Confusions, finds

pytestmark = pytest.mark.filterwarnings("ignore::te_ner.DataWarning")
some_examples = settings(max_examples=120, deadline=None)

TYPES = ("ACTOR", "LOC", "ORG", "PER")
RELATED = Taxonomy(subtypes={"PER": ["ACTOR"]}, overlaps=[["LOC", "ORG"]])
SPACE = LabelSpace(RELATED.joint_labels(TYPES))


def ranges(size):
    return st.sampled_from([(a, b) for a in range(size) for b in range(a + 1, size + 1)])


@st.composite
def flat_spans(draw, size):
    spans = []
    for start, end in draw(st.lists(ranges(size), max_size=3)):
        if all(end <= span.start or span.end <= start for span in spans):
            spans.append(Span(start, end, draw(st.sampled_from(SPACE.labels))))
    return tuple(sorted(spans, key=lambda span: span.start))


@st.composite
def sentences(draw, sizes=(1, 2, 3)):
    size = draw(st.sampled_from(sizes))
    spans = draw(flat_spans(size))
    names = st.sampled_from([*((name,) for name in TYPES), ("LOC", "ORG")])
    rejected = [
        Span(*edges, types)
        for edges, types in draw(st.lists(st.tuples(ranges(size), names), max_size=3))
        if not any((s.start, s.end) == edges and {*types} <= {*s.types} for s in spans)
    ]
    return Sentence.from_tokens(
        ["Åsa", "🎉x", "b", "c", "d"][:size],
        spans,
        looked_for=draw(st.none() | st.lists(st.sampled_from(TYPES)).map(tuple)),
        rejected=tuple(rejected),
        unknown=tuple(draw(st.lists(ranges(size), max_size=2))),
    )


def worlds(size, start=0):
    """Every set of flat mentions of `size` words, as {(start, end): label}."""
    if start == size:
        yield {}
        return
    yield from worlds(size, start + 1)
    for end, label in product(range(start + 1, size + 1), SPACE.labels):
        yield from ({(start, end): set(label)} | rest for rest in worlds(size, end))


def at(mentions, word):
    return next(((edges, label) for edges, label in mentions.items() if word in range(*edges)), (None, set()))


def marked(sentence):
    return {(span.start, span.end): set(span.types) for span in sentence.spans}


def sought_at(sentence, word, types):
    skipped = any(word in range(*edges) for edges in sentence.unknown)
    return set() if skipped else set(types if sentence.looked_for is None else sentence.looked_for)


def possible(world, sentence, types=TYPES, by_word=True):
    """Whether `world` agrees with the annotation. Training reads a rejection word by word."""
    marks = marked(sentence)
    if not all(label <= world.get(edges, set()) for edges, label in marks.items()):
        return False
    for word in range(len(sentence.words)):
        sought = sought_at(sentence, word, types)
        if at(world, word)[1] & sought != at(marks, word)[1] & sought:
            return False
    for no in sentence.rejected:
        edges = (no.start, no.end)
        words = [word for word in range(*edges) if by_word and at(marks, word)[0] in (None, edges)]
        if any(
            {*no.types} <= label for label in [world.get(edges, set()), *(at(world, w)[1] for w in words)]
        ):
            return False
    return True


def tags_of(world, size):
    tags = [0] * size
    for (start, end), label in world.items():
        tags[start:end] = [SPACE.begin(label)] + [SPACE.begin(label) + 1] * (end - start - 1)
    return tags


@some_examples
@given(st.lists(sentences(), min_size=1, max_size=2))
def test_the_mask_lets_through_exactly_the_taggings_that_agree_with_the_annotation(drawn):
    corpus = Corpus(drawn, TYPES)
    allowed, offset = allowed_tags(SPACE, corpus), 0
    assert allowed.any(1).all()
    for sentence in drawn:
        size = len(sentence.words)
        for world in worlds(size):
            passes = allowed[range(offset, offset + size), tags_of(world, size)].all()
            assert passes == possible(world, sentence), world
        offset += size
    assert sorted(row for rows in settled_types(corpus).values() for row in rows) == list(range(offset))


@some_examples
@given(sentences(), st.sets(st.sampled_from(TYPES), min_size=1))
def test_the_mask_of_a_view_allows_what_it_sees_of_every_possible_tagging(sentence, types):
    view, seen = SPACE.view(types)
    allowed, size = allowed_tags(view, Corpus([sentence], TYPES)), len(sentence.words)
    for world in (world for world in worlds(size) if possible(world, sentence)):
        assert allowed[range(size), seen[tags_of(world, size)]].all(), world


@some_examples
@given(sentences())
def test_what_is_known_is_the_same_in_every_possible_tagging(sentence):
    size, marks = len(sentence.words), marked(sentence)
    agreeing = [world for world in worlds(size) if possible(world, sentence, by_word=False)]
    for edges in ((a, b) for a in range(size) for b in range(a + 1, size + 1)):
        for name in known(sentence, Span(*edges, ("?",)), TYPES):
            assert {name in world.get(edges, ()) for world in agreeing} == {name in marks.get(edges, ())}


@some_examples
@given(sentences(sizes=(5,)), flat_spans(5))
def test_scores_count_only_what_is_known(truth, spans):
    marks, micro, right, found = marked(truth), Counter(), Counter(), Counter()
    for span in spans:
        words, edges = range(span.start, span.end), (span.start, span.end)
        judged = {
            name
            for name in span.types
            if any(name in sought_at(truth, w, TYPES) | at(marks, w)[1] for w in words)
            or Span(*edges, (name,)) in truth.rejected
        }
        found.update(judged)
        right.update(judged & marks.get(edges, set()))
        micro.update(predicted=bool(judged), correct=judged == marks.get(edges))
    gold, guess = Corpus([truth], TYPES), Sentence.from_tokens(truth.tokens, spans)
    scores = score(gold, [guess])
    assert (scores.micro.correct, scores.micro.predicted) == (micro["correct"], micro["predicted"])
    assert scores.micro.gold == len(marks)
    rows = [[right[name], found[name], sum(name in label for label in marks.values())] for name in TYPES]
    assert [[c.correct, c.predicted, c.gold] for c in scores.types.values()] == rows
    kinds = sum(Confusions([gold], [[guess]]).counts.values(), Counter())
    assert kinds["correct"] == micro["correct"] and kinds["spurious"] <= micro["predicted"] - micro["correct"]
    complete = all(sought_at(truth, w, TYPES) | at(marks, w)[1] == {*TYPES} for w in range(5))
    assert scores.partial == ("partly annotated" in repr(scores)) == (not complete)


@some_examples
@given(sentences(), st.fixed_dictionaries({name: st.sets(st.sampled_from("XYZ")) for name in TYPES}))
def test_renaming_never_rules_out_the_truth(sentence, becomes):
    corpus = Corpus([sentence], TYPES).relabel({old: sorted(new) for old, new in becomes.items()})
    for world in (w for w in worlds(len(sentence.words)) if possible(w, sentence, by_word=False)):
        renamed = {edges: {new for old in label for new in becomes[old]} for edges, label in world.items()}
        assert possible(renamed, corpus.sentences[0], corpus.types, by_word=False), world


@some_examples
@given(sentences(), st.sets(st.sampled_from(TYPES), max_size=2))
def test_the_taxonomy_never_rules_out_the_truth(sentence, ignore):
    bare = [replace(s, types=("ACTOR",)) if "ACTOR" in s.types else s for s in sentence.spans]
    rules = replace(RELATED, corpus={"a": {"ignore": sorted(ignore)}})
    corpus = rules.apply(Corpus([replace(sentence, spans=tuple(bare))], TYPES, "a"))
    for world in (w for w in worlds(len(sentence.words)) if possible(w, sentence, by_word=False)):
        kept = {edges: label - ignore for edges, label in world.items()}
        assert possible(kept, corpus.sentences[0], corpus.types, by_word=False), world
    if not ignore:
        assert corpus.sentences == (sentence,)


@some_examples
@given(st.lists(sentences(sizes=(1, 5)), min_size=1, max_size=3))
def test_json_lines_keep_all_that_is_known(tmp_path_factory, drawn):
    corpus, path = Corpus(drawn), tmp_path_factory.getbasetemp() / "known.jsonl"
    write_corpus(corpus, path)
    again = read_corpus(path)
    assert again == corpus == pickle.loads(pickle.dumps(corpus)) and not again.repairs
    assert again.fingerprint() == corpus.fingerprint()


TEXT = "Mira took aspirin and Zyx in Lund."
MIRA, ASPIRIN, ZYX, LUND = (0, 4), (10, 17), (22, 25), (29, 33)


def span(edges, label, **more):
    return {"start": edges[0], "end": edges[1], "label": label} | more


RECORD = {
    "text": TEXT,
    "looked_for": ["DRUG"],
    "entities": [span(ASPIRIN, "DRUG")],
    "rejected": [span(LUND, "HOSPITAL")],
    "unknown": [list(ZYX)],
}
PLAIN = {"text": "Mira left", "entities": [span(MIRA, "PER")]}


@pytest.fixture
def read(write):
    return lambda *records: read_corpus(write("a.jsonl", "".join(json.dumps(r) + "\n" for r in records)))


def told(sentence):
    spans = ([(sentence.mention(s), s.label) for s in part] for part in (sentence.spans, sentence.rejected))
    return sentence.looked_for, *spans, [" ".join(sentence.tokens[a:b]) for a, b in sentence.unknown]


TOLD = (("DRUG",), [("aspirin", "DRUG")], [("Lund", "HOSPITAL")], ["Zyx"])


def test_a_type_that_is_only_rejected_was_not_looked_for(read):
    corpus = read(RECORD, PLAIN)
    assert corpus.types == ("DRUG", "HOSPITAL", "PER") and not is_complete(corpus)
    assert [told(s) for s in corpus] == [TOLD, (("DRUG", "PER"), [("Mira", "PER")], [], [])]


def test_the_types_of_a_taxonomy_are_the_default_only(read):
    rules = Taxonomy(corpus={"a.jsonl": {"types": ["PER", "ORG"]}})
    corpus = rules.apply(read(RECORD, PLAIN))
    assert [s.looked_for for s in corpus] == [("DRUG",), ("ORG", "PER")]
    assert corpus.types == ("DRUG", "HOSPITAL", "ORG", "PER")


def test_the_fingerprint_covers_each_key_and_is_as_before_without_them(read):
    records = [RECORD, *(RECORD | {key: []} for key in ("looked_for", "rejected", "unknown"))]
    assert len({read(record, RECORD).fingerprint() for record in records}) == 4
    assert (
        read(PLAIN).fingerprint() == read(PLAIN | {"looked_for": ["PER"]}).fingerprint() == "35b3b49d2fa8b086"
    )


def test_tokens_and_tables_hold_the_keys(read):
    parquet = pytest.importorskip("pyarrow.parquet")
    tagged = {"tokens": TEXT[:-1].split(), "tags": ["O", "O", "B-DRUG", "O", "O", "O", "O"]}
    tagged |= {key: RECORD[key] for key in ("looked_for", "rejected", "unknown")}
    assert told(read(tagged).sentences[0]) == TOLD
    with pytest.raises(InputError, match=r'a.jsonl:1: \(4, 5\) under "unknown" must give whole words'):
        read(tagged | {"unknown": [[4, 5]]})
    parquet.write_table(pytest.importorskip("pyarrow").Table.from_pylist([RECORD, PLAIN]), "a.parquet")
    assert read_corpus("a.parquet") == read(RECORD, PLAIN)


def test_offsets_in_utf16_move_all_three(read):
    moved = {
        key: [span((s["start"] + 3, s["end"] + 3), s["label"]) for s in RECORD[key]]
        for key in list(RECORD)[2:4]
    }
    (sentence,) = read(RECORD | moved | {"text": f"🎉 {TEXT}", "unknown": [[25, 28]]})
    assert told(sentence) == TOLD


@pytest.mark.parametrize(
    "change, message",
    [
        ({"looked_for": "DRUG"}, '"looked_for" must be a list of type names'),
        ({"looked_for": [1]}, '"looked_for" must be a list of type names'),
        ({"looked_for": ["O"]}, "O means no entity"),
        ({"rejected": True}, '"rejected" must be a list of objects'),
        ({"rejected": [{"start": 0, "end": 4}]}, 'needs a name as "label"'),
        ({"rejected": [span(MIRA, "X", text="Lund")]}, "should be 'Lund' but covers 'Mira'"),
        ({"rejected": [span(ASPIRIN, "DRUG")]}, "'aspirin' is both marked as DRUG and rejected as DRUG"),
        ({"unknown": [22, 25]}, '"unknown" must be a list of [start, end]'),
        ({"unknown": "Zyx"}, '"unknown" must be a list of [start, end]'),
        ({"unknown": [[25, 22]]}, "needs integers"),
        ({"unknown": [[22, 99]]}, "does not fit"),
        ({"entities": [span(MIRA, "ORG", types=["PER"])]}, "\"label\" 'ORG' and \"types\" ['PER'] disagree"),
    ],
)
def test_bad_values_are_refused_with_their_place(write, cli, change, message):
    done = cli("inspect", write("a.jsonl", f"{json.dumps(PLAIN)}\n{json.dumps(RECORD | change)}\n"))
    assert done.code == 2 and "a.jsonl:2: " in done.err and message in done.err


def test_a_label_that_is_one_of_the_types_is_pointed_out(read):
    for label, findings in (("ACTOR:PER", 0), ("PER", 1)):
        corpus = read(PLAIN | {"entities": [span(MIRA, label, types=["PER", "ACTOR"])]})
        assert (corpus.types, len(corpus.repairs)) == (("ACTOR", "PER"), findings)


def test_an_actor_cannot_be_rejected_as_a_person(read):
    corpus = read({"text": TEXT, "entities": [span(MIRA, "ACTOR")], "rejected": [span(MIRA, "PER")]})
    for step in (RELATED.apply, lambda corpus: allowed_tags(SPACE, corpus)):
        with pytest.raises(InputError, match=r"a.jsonl:1: 'Mira' is .*rejected as PER"):
            step(corpus)


def test_predictions_carry_no_knowledge(read):
    corpus = read(RECORD)
    for texts in (corpus.sentences, list(read_texts("a.jsonl"))):
        write_corpus(decode(SPACE, texts, allowed_tags(SPACE, corpus) * 1.0), "out.jsonl")
        assert list(json.loads(Path("out.jsonl").read_text())) == ["text", "entities"]


@pytest.mark.parametrize("format", ["conll", "label-studio"])
def test_other_formats_warn_of_what_they_lose(read, format):
    corpus = read(RECORD)
    with pytest.warns(DataWarning) as caught:
        write_corpus(corpus, "out", format=format)
    said = " ".join(str(warning.message) for warning in caught)
    assert "unknown words" in said and "rejected spans" in said
    assert ("looked for" in said) != ("looked_for" in Path("out").read_text())


def test_looked_for_comes_back_from_a_tool(read):
    task = {"id": 1, "data": {"text": TEXT, "looked_for": ["DRUG"], "unknown": [ZYX]}}
    corpus = read(task | {"annotations": [{"id": 1, "result": []}]})
    assert corpus.sentences[0].looked_for == ("DRUG",) and [r.kind for r in corpus.repairs] == ["unread"]


def binary(answer, *spans, text=TEXT, **more):
    return {"text": text, "spans": list(spans), "answer": answer, "_view_id": "ner"} | more


def test_prodigy_binary_answers_about_a_text_are_one_sentence(read):
    corpus = read(
        binary("accept", span(ASPIRIN, "DRUG")),
        binary("accept", span(MIRA, "PER"), text="Mira left", _view_id="ner_manual"),
        binary("reject", span(LUND, "DRUG"), _view_id=None, meta={"score": 0.5}),
        binary("ignore", span(ZYX, "DRUG")),
        binary("reject", span(ZYX, "DRUG"), _view_id="ner_manual"),
        binary("reject", span(ZYX, "DRUG"), span(MIRA, "PER")),
        binary("reject"),
        binary("reject", span(MIRA, "DRUG"), text="Mira left"),
    )
    assert [told(sentence) for sentence in corpus] == [
        ((), [("aspirin", "DRUG")], [("Lund", "DRUG")], []),
        (("PER",), [("Mira", "PER")], [("Mira", "DRUG")], []),
    ]
    assert [(r.kind, r.places[0].line) for r in corpus.repairs] == [("left-out", n) for n in (4, 5, 6, 7)]
    assert corpus.sentences[0].place(corpus.sentences[0].rejected[0]).line == 3


def test_prodigy_spans_may_have_their_own_answers(read):
    spans = [span(ASPIRIN, "DRUG", answer="accept"), span(LUND, "DRUG", answer="reject")]
    spans += [span(ZYX, "DRUG", answer="ignore")]
    said = [("aspirin", "DRUG")], [("Lund", "DRUG")]
    assert told(*read(binary("accept", *spans, _view_id=None))) == ((), *said, [])
    assert told(*read(binary("accept", *spans, _view_id="ner_manual"))) == (None, *said, ["Zyx"])


def test_prodigy_answers_that_contradict_each_other_are_dropped(read):
    corpus = read(binary("accept", span(ZYX, "DRUG")), binary("reject", span(ZYX, "DRUG")))
    assert told(*corpus) == ((), [], [], []) and [r.kind for r in corpus.repairs] == ["dropped"] * 2


def test_inspect_counts_what_is_known(read, cli):
    read(RECORD, PLAIN)
    about = json.loads(cli("inspect", "a.jsonl", "--json").out)
    for part in (about, about["files"][0]):
        assert part["looked_for"] == {"DRUG": 2, "HOSPITAL": 0, "PER": 1}
        assert (part["rejected"], part["unknown_words"]) == ({"DRUG": 0, "HOSPITAL": 1, "PER": 0}, 1)
    text = cli("inspect", "a.jsonl").out
    assert "a.jsonl:1: no sentence is complete for HOSPITAL" in text and "1 unknown word" in text


@pytest.mark.parametrize(
    "said, found",
    [
        ({}, True),
        ({"looked_for": ["LOC"]}, False),
        ({"unknown": [MIRA]}, False),
        ({"looked_for": [], "rejected": [span(MIRA, "PER")]}, True),
    ],
)
def test_a_bare_mention_is_a_finding_only_where_that_is_known(read, said, found):
    findings = diagnose(read(PLAIN, PLAIN | {"entities": []} | said)).findings
    assert any(finding.kind == "unlabelled" for finding in findings) == found
    assert any("labelled differently" in finding.message for finding in findings) == found


@pytest.mark.parametrize("looked_for, conflict", [(["PER"], False), (["PER", "ACTOR"], True)])
def test_labels_conflict_only_in_what_both_know(read, looked_for, conflict):
    corpus = read(PLAIN | {"looked_for": looked_for}, {"text": "Mira", "entities": [span(MIRA, "ACTOR")]})
    findings = diagnose(corpus, Taxonomy({"PER": ["ACTOR"]})).findings
    assert any(finding.kind == "conflict" for finding in findings) == conflict


def test_a_teacher_adds_only_where_nothing_is_known(read):
    corpus, drugs = read(RECORD), [Span(i, i + 1, ("DRUG",)) for i in (0, 4)]
    guess = replace(Sentence.from_text(TEXT), spans=(*drugs, Span(5, 7, ("HOSPITAL",))))
    found = finds(LabelSpace([["DRUG"], ["HOSPITAL"]]), corpus, corpus.types, [guess])
    assert [case.predicted for case in found["DRUG"].unlabelled] == [drugs[1:]]
    assert (found["HOSPITAL"].unlabelled, found["HOSPITAL"].overruled) == ([], 1)


def test_a_split_knows_no_more_than_its_source(read):
    corpus = read(*[RECORD | {"rejected": []}, PLAIN] * 6)
    with pytest.warns(DataWarning, match="only partly annotated"):
        split = split_corpus(corpus)
    split.save("parts")
    for part in split.corpora:
        again = Taxonomy.load("parts/taxonomy.toml").apply(read_corpus(f"parts/{part.name}"))
        assert again == part
        expected = (("DRUG",) if "DRUG" in part.types else (), ((4, 5),))
        assert {(s.looked_for, s.unknown) for s in again if s.text == TEXT} == {expected}


def test_a_manual_task_counts_over_binary_answers_in_its_own_types(read):
    manual = binary("accept", span(MIRA, "PER"), _view_id="ner_manual")
    answers = [("reject", MIRA, "PER"), ("accept", (0, 9), "PER"), ("accept", ZYX, "DRUG")]
    corpus = read(*(binary(answer, span(edges, name)) for answer, edges, name in answers), manual)
    assert told(*corpus) == (("PER",), [("Mira", "PER"), ("Zyx", "DRUG")], [], [])
    assert [(r.kind, r.places[0].line) for r in corpus.repairs] == [("dropped", 1), ("dropped", 2)]
