"""The project's Markdown pages, and the fenced blocks in them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
# Its shell blocks need a build tree, and tests/package runs them.
INSTALLING = ROOT / "docs/install.md"
FENCED = re.compile(r"^ *(```|~~~)(.*?)\n(.*?)^ *\1$", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    page: Path
    language: str
    text: str

    def is_for_developers(self):
        return self.language == "sh" and "./dev " in self.text

    def __str__(self):
        return f"{self.page.name}: the block that starts {self.text.strip().splitlines()[0]!r}"


def blocks_of(page):
    return [Block(page, language, text) for _, language, text in FENCED.findall(page.read_text())]
