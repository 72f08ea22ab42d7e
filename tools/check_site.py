"""Fail if a page of the built site links to a missing page or heading, or loads anything from the network."""

import re
import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    """A page's anchors, and each address in it with the tag that has it."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.ids: set[str] = {""}
        self.addresses: set[tuple[str, str]] = set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.ids |= {value for name, value in attrs if name == "id" and value}
        self.addresses |= {(tag, value) for name, value in attrs if name in ("href", "src") and value}


def faults(site: Path) -> Iterator[str]:
    pages = {path.resolve(): Page(path) for path in site.rglob("*.html")}
    if not pages:
        yield f"{site} has no pages"
    for sheet in site.rglob("*.css"):
        for address in re.findall(
            r"""(?:@import|url\()\s*["']?(https?://[^"')]+)""", sheet.read_text("utf-8")
        ):
            yield f"{sheet.relative_to(site)}: loads {address}"
    for path, page in pages.items():
        for tag, address in sorted(page.addresses):
            url, where = urlsplit(address), path.relative_to(site.resolve())
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if url.scheme or url.netloc:
                if tag != "a" and url.scheme != "data":
                    yield f"{where}: loads {address}"
            elif not target.is_file() or not target.is_relative_to(site.resolve()):
                yield f"{where}: no page {address}"
            elif target in pages and unquote(url.fragment) not in pages[target].ids:
                yield f"{where}: no heading {address}"


if __name__ == "__main__":
    if found := list(faults(Path(sys.argv[1]))):
        sys.exit("\n".join(found))
    print("Every link within the site leads somewhere, and no page needs the network.")
