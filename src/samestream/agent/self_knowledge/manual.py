"""This module finds the pages of the manual, and gives a model their list, one part, or the answer to a search."""

import tomllib
from pathlib import Path

from samestream.core.recall import manual_search
from samestream.core.recall.manual_search import Section

MAX_HITS = 5
_PACKAGE = Path(__file__).parents[2]


def list_contents() -> str:
    """Return a line for each page, with the anchors of its sections."""
    anchors_by_page: dict[str, list[str]] = {}
    for section in _read_sections():
        anchors_by_page.setdefault(section.page, []).append(section.anchor)
    lines = [f"{page}: {', '.join(anchors)}" for page, anchors in anchors_by_page.items()]
    return "\n".join(["Read self/manual/PAGE or self/manual/PAGE#SECTION, or search with self/manual?WORDS", *lines])


def read_part(name: str) -> str | None:
    """Return a page such as "work.md", or a section such as "work.md#jobs", if there is one."""
    page, _, anchor = name.lower().partition("#")
    of_page = [section for section in _read_sections() if section.page in (page, f"{page}.md")]
    return "".join(section.text for section in of_page if anchor in ("", section.anchor)) or None


def search(query: str) -> str:
    """Return the names of the sections that match best, and then the text of each."""
    glossary = tomllib.loads((_PACKAGE / "i18n" / "manual_glossary.toml").read_text(encoding="utf-8"))
    hits = manual_search.rank(_read_sections(), manual_search.with_english(query, glossary))[:MAX_HITS]
    if not hits:
        return f"Nothing matches. The manual is in English, so try English words.\n{list_contents()}"
    names = [f"self/manual/{hit.page}#{hit.anchor}" for hit in hits]
    texts = [f"[{name}]\n{hit.text}" for name, hit in zip(names, hits, strict=True)]
    return "\n".join([f"Best first: {', '.join(names)}\n", *texts])


def _read_sections() -> list[Section]:
    # A build copies the repository's docs into the package. A checkout has them only in their own place.
    built = _PACKAGE / "manual"
    folder = built if built.is_dir() else _PACKAGE.parents[1] / "docs"
    pages = sorted(folder.glob("*.md"))
    return [section for page in pages for section in manual_search.split_page(page.name, page.read_text("utf-8"))]
