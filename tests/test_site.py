"""The site's navigation, and the check of its links."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_notebook_is_in_the_navigation():
    navigation = (
        (ROOT / "nbs" / "_quarto.yml").read_text().replace(",", " ").replace("[", " ").replace("]", " ")
    )
    notebooks = [path.relative_to(ROOT / "nbs").as_posix() for path in (ROOT / "nbs").rglob("*.ipynb")]
    listed = [word for word in navigation.split() if word.endswith(".ipynb")]
    assert sorted(listed) == sorted(name for name in notebooks if ".ipynb_checkpoints" not in name)


def test_the_link_check_names_each_fault(write):
    write("site/b.html", '<h2 id="there">')
    links = ["b.html#there", "b.html#gone", "c.html", "https://example.org"]
    page = "".join(f'<a href="{link}">' for link in links) + '<script src="//example.org/x.js"></script>'
    write("site/a.html", page)
    write("site/a.css", '@import"https://example.org/font";')
    command = [sys.executable, ROOT / "tools" / "check_site.py", "site"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.splitlines() == [
        "a.css: loads https://example.org/font",
        "a.html: no heading b.html#gone",
        "a.html: no page c.html",
        "a.html: loads //example.org/x.js",
    ]
