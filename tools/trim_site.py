"""Take out the jQuery and RequireJS that Quarto loads from the network for any page with an HTML output.

They are there for Jupyter widgets, which no page has.
"""

import re
import sys
from pathlib import Path

SCRIPTS = re.compile(
    r"""<script src="https://[^"]*/(jquery|require)\.min\.js"[^>]*></script>"""
    r"""|<script type="application/javascript">define\('jquery'[^<]*</script>"""
)

for page in Path(sys.argv[1]).rglob("*.html"):
    page.write_text(SCRIPTS.sub("", page.read_text(encoding="utf-8")), encoding="utf-8")
