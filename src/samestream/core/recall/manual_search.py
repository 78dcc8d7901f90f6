"""This module splits the manual's pages into sections, and ranks those for a question."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from samestream.core.recall import terms

# These are the usual constants of BM25.
SATURATION = 1.2
LENGTH_WEIGHT = 0.5
# A word in a heading or in a page's name counts as this many in the text.
HEADING_WEIGHT = 5


class Section(NamedTuple):
    """This holds a heading and the text up to the next one. `anchor` is the heading as a link spells it."""

    page: str
    anchor: str
    text: str


def split_page(page: str, markdown: str) -> list[Section]:
    """Return the sections of a page that begins with a heading. Together they are all of its text."""
    sections: list[tuple[str, list[str]]] = []
    is_in_code = False
    for line in markdown.splitlines(keepends=True):
        if line.lstrip().startswith("```"):
            is_in_code = not is_in_code
        heading = None if is_in_code else re.match("#+ (.*)", line)
        if heading or not sections:
            title = heading[1] if heading else ""
            sections.append((re.sub(r"[^\w -]", "", title).lower().replace(" ", "-"), []))
        sections[-1][1].append(line)
    return [Section(page, anchor, "".join(lines)) for anchor, lines in sections]


def with_english(query: str, glossary: Mapping[str, list[str]]) -> str:
    """Return the query with the manual's own words for the Chinese ones that it holds."""
    translations = [english for english, spellings in glossary.items() if any(word in query for word in spellings)]
    return " ".join([query, *translations])


def rank(sections: Sequence[Section], query: str) -> list[Section]:
    """Return the sections that have any of the query's keywords, best first."""
    counts = [_count_terms(section) for section in sections]
    total_length = sum(count.total() for count in counts)
    scores = [0.0] * len(sections)
    # The manual has Chinese only in examples, which single characters of a question would match by chance.
    for keyword in (term for term in terms.split_keywords(query) if not terms.is_cjk(term)):
        holders = [index for index, count in enumerate(counts) if count[keyword]]
        rarity = math.log(1 + (len(sections) - len(holders) + 0.5) / (len(holders) + 0.5))
        for index in holders:
            frequency = counts[index][keyword]
            relative_length = counts[index].total() * len(sections) / total_length
            damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative_length)
            scores[index] += rarity * frequency / (frequency + damping)
    best_first = sorted(range(len(sections)), key=lambda index: -scores[index])
    return [sections[index] for index in best_first if scores[index]]


def _count_terms(section: Section) -> Counter[str]:
    title_terms = terms.split_terms(f"{section.page.removesuffix('.md')} {section.anchor}")
    return Counter(terms.split_terms(section.text) + title_terms * HEADING_WEIGHT)
