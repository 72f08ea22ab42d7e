"""Write te_ner/ and README.md from the notebooks, or with --check, fail if they are out of date."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def readme(notebook: Path) -> str:
    """The index notebook as Markdown. Quarto could do this too, but the tests must not need it."""
    blocks = [f"<!-- Made from nbs/{notebook.name} by `make export`. Edit the notebook. -->"]
    for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            blocks.append(source)
        elif "#| hide" not in source:
            if "#| echo: false" not in source:
                blocks.append("```python\n" + re.sub(r"(?m)^#\|.*\n", "", source) + "\n```")
            blocks += ["".join(output["data"]["text/markdown"]) for output in cell["outputs"]]
    return re.sub(r"\]\((?=[\w/]+\.(?:ipynb|png))", "](nbs/", "\n\n".join(blocks)) + "\n"


def generate(root: Path) -> None:
    """Export from nothing, so that a module whose notebook is gone goes too."""
    shutil.rmtree(root / "te_ner", ignore_errors=True)
    subprocess.run([Path(sys.executable).with_name("nbdev_export")], cwd=root, check=True)
    shutil.copy(ROOT / "papermill_runs" / "experiment.ipynb", root / "te_ner" / "study")
    page = Path("label", "page")
    shutil.copytree(root / "nbs" / "src" / page, root / "te_ner" / page, ignore=shutil.ignore_patterns(".*"))
    weights = Path("names", "matching", "weights.json")
    shutil.copy(root / "nbs" / "src" / weights, root / "te_ner" / weights)
    (root / "README.md").write_text(readme(root / "nbs" / "index.ipynb"), encoding="utf-8")


def contents(root: Path) -> dict[Path, bytes]:
    paths = [root / "README.md", *(root / "te_ner").rglob("*.py"), *(root / "te_ner").rglob("*.ipynb")]
    paths += (root / "te_ner").rglob("*.json")
    paths += (root / "te_ner" / "label" / "page").glob("[!.]*")
    return {path.relative_to(root): path.read_bytes() for path in paths}


def check() -> None:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        shutil.copytree(ROOT / "nbs", copy / "nbs")
        shutil.copy(ROOT / "settings.ini", copy)
        generate(copy)
        stale = sorted({str(path) for path, _ in contents(copy).items() ^ contents(ROOT).items()})
    if stale:
        sys.exit(f"These do not match the notebooks; run `make export`: {', '.join(stale)}")
    print("te_ner/ and README.md match the notebooks.")


if __name__ == "__main__":
    check() if "--check" in sys.argv else generate(ROOT)
