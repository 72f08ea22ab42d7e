"""Print a hash of the weights that each way of training gives on a tiny encoder.

The hashes depend on the processor, so `make same-weights REV=...` compares two commits on one machine.
"""

import hashlib
import os
import tempfile
import warnings
from itertools import product
from pathlib import Path

from helpers import tiny_encoder

from te_ner import Corpus, expand
from te_ner.corpora.toy import toy_split

METHODS = ("auto", "naive", "cl", "aml", "x-ann", "plm", "plm-kl", "marginal")
MODES = ("frozen", "finetune")


def cases(folder):
    """Each case's name, and the arguments of `expand`."""
    toy = toy_split()
    old, new = toy.corpora[0].select(range(120)), toy.corpora[1].select(range(30))
    truth = {sentence.text: sentence for sentence in toy.full}
    again = Corpus([truth[s.text] for s in old.sentences[:40]]).relabel({t: [t] for t in new.types})
    texts = [sentence.text for sentence in toy.test.sentences[-20:]]
    base = {"encoder": tiny_encoder(folder / "tiny", toy.full), "mode": "frozen"}
    base |= {"epochs": 3, "lr": 5e-3, "batch_size": 8}
    both = base | {"corpora": [old, new], "taxonomy": toy.taxonomy, "dev": toy.test.select(range(60))}
    for method, mode in product(METHODS, MODES):
        yield f"{method}, {mode}", both | {"method": method, "mode": mode}
    yield "auto, default schedule", both | dict.fromkeys(["epochs", "lr", "batch_size"])
    for method in ("auto", "cl", "plm"):
        yield f"{method}, passes", both | {"method": method, "corpora": [old, again, new]}
        yield f"{method}, unlabelled", both | {"method": method, "unlabelled": texts}
    dev = both["dev"].relabel({name: [name] for name in new.types})
    base["dev"] = both["dev"].relabel({name: [name] for name in old.types})
    for kind in MODES:
        yield f"one corpus, {kind}", base | {"corpora": old, "mode": kind, "epochs": 8, "out": folder / kind}
        step = both | {"corpora": new, "from_model": folder / kind, "encoder": None, "dev": dev}
        for mode in MODES:
            yield f"from {kind}, {mode}", step | {"mode": mode}
        yield f"from {kind}, unlabelled", step | {"unlabelled": texts}
        yield f"from {kind}, another encoder", step | {"encoder": base["encoder"]}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        os.environ["TE_NER_CACHE"] = f"{name}/cache"
        for title, arguments in cases(Path(name)):
            try:
                tagger = expand(**arguments, device="cpu", progress=False)
            except TypeError as error:  # the first release fails on aml with finetune in bfloat16
                print(f"{title}: {error}")
                continue
            weights = b"".join(w.numpy().tobytes() for w in tagger._predictor.network.state_dict().values())
            print(f"{title}: {hashlib.sha256(weights).hexdigest()[:16]}, F1 {tagger.validation.f1:.4f}")
