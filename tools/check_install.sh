#!/bin/sh
# Installs the last commit outside the checkout, from a wheel and from a git URL, and runs the demo each time.
# The labelling page's files must be installed too. spaCy is tried without its extra, and then with it.
set -eu
repo=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export TE_NER_CACHE="$scratch/cache"
git clone --quiet "$repo" clone
"$repo/.venv/bin/python" -m build --outdir dist clone >/dev/null
mv clone/nbs/src/label/page page
rm -rf clone
"$repo/.venv/bin/python" -m venv venv
for source in dist/*.whl "git+file://$repo"; do
    venv/bin/pip install --quiet --constraint "$repo/constraints.txt" "$source"
    diff -r "$scratch/page" venv/lib/python*/site-packages/te_ner/label/page
    venv/bin/te-ner demo
    venv/bin/te-ner predict te-ner-demo/model te-ner-demo/test.jsonl --out te-ner-demo/tagged --workers 2
    venv/bin/pip uninstall --quiet --yes te_ner
    rm -rf demo && mv te-ner-demo demo
done
wheel=$(echo dist/*.whl)
venv/bin/pip install --quiet --constraint "$repo/constraints.txt" "$wheel"
venv/bin/te-ner distil demo/model demo/texts.txt --out student --layers 1 --epochs 2
venv/bin/te-ner export student --int8 --check demo/test.jsonl
for command in "export demo/model --to spacy" "convert demo/test.jsonl test.spacy" \
    "predict spacy:en_core_web_sm demo/test.jsonl"; do
    status=0
    venv/bin/te-ner $command 2>error || status=$?
    [ "$status" = 2 ] && grep -qF "te_ner[spacy]" error || { cat error; echo "$command: no advice"; exit 1; }
done
venv/bin/pip install --quiet --constraint "$repo/constraints.txt" "$wheel[spacy]"
venv/bin/te-ner export demo/model --to spacy --out pipeline
venv/bin/te-ner convert demo/test.jsonl test.spacy
venv/bin/te-ner evaluate pipeline test.spacy
# Without importing te_ner: spaCy must find the component by its entry point.
venv/bin/python -c '
import spacy
nlp = spacy.load("pipeline")
docs = spacy.tokens.DocBin().from_disk("test.spacy").get_docs(nlp.vocab)
assert any(doc.ents for doc in nlp.pipe(doc.text for doc in docs))'
echo "The demo ran from a wheel and from a git URL, and spaCy loads its model."
