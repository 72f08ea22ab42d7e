import re

from te_ner import Corpus, Sentence, Span


def marked(line):
    """A sentence from words and mentions written like `[Mira Osk]PER`."""
    tokens, spans = [], []
    for mention, types, word in re.findall(r"\[([^\]]+)\](\S+)|(\S+)", line):
        if mention:
            spans.append(Span(len(tokens), len(tokens) + len(mention.split()), tuple(types.split("+"))))
        tokens += (mention or word).split()
    return Sentence.from_tokens(tokens, spans)


def corpus_of(lines, **fields):
    return Corpus([marked(line) for line in lines], **fields)


def mentions(corpus):
    return [(sentence.mention(span), span.label) for sentence in corpus for span in sentence.spans]


def found(tagger, text):
    return [(entity.text, entity.label) for entity in tagger.predict(text)]
