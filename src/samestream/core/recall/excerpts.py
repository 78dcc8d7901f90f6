"""The part of a long hit that is shown."""

from collections.abc import Sequence

from samestream.core.media.document_pages import place_of
from samestream.core.recall.searchable_entries import SearchableText
from samestream.core.recall.terms import split_terms

MAX_HIT_CHARS = 2000  # Of a longer passage, a hit has the best stretch.


def excerpt_of(passage: SearchableText, query: Sequence[str], longest: int) -> str:
    """Return the best excerpt of a passage. That of a document comes after the heading of the page where it begins."""
    if passage.speaker != "tool":
        return best_excerpt(passage.text, query, longest)
    start = _best_start(passage.text, query, longest)
    place = place_of(passage.text, start) or passage.place
    excerpt = _cut(passage.text, start, longest)
    return f"{place}\n{excerpt}" if place and not excerpt.startswith(place) else excerpt


def best_excerpt(text: str, query: Sequence[str], longest: int) -> str:
    """Return the `longest` characters of a text that hold the most of a query's terms, with an ellipsis at each cut."""
    return _cut(text, _best_start(text, query, longest), longest)


def _best_start(text: str, query: Sequence[str], longest: int) -> int:
    if len(text) <= longest:
        return 0

    # The text is looked at in pieces of a quarter of the excerpt, which overlap so that no word is cut in two.
    piece_chars = max(longest // 4, 1)
    overlap_chars = 20
    query_terms = set(query)
    terms_by_piece = []
    for offset in range(0, len(text), piece_chars):
        piece = text[offset : offset + piece_chars + overlap_chars]
        terms_by_piece.append(query_terms.intersection(split_terms(piece)))

    def merit(index: int) -> tuple[int, int, int]:
        """Prefer more terms in this piece and the next together, then more in this one, and then the earlier piece."""
        terms_with_next = set[str]().union(*terms_by_piece[index : index + 2])
        return len(terms_with_next), len(terms_by_piece[index]), -index

    # The best two pieces go in the middle, as far as the text's ends allow.
    best_piece = max(range(len(terms_by_piece)), key=merit)
    return max(min((best_piece - 1) * piece_chars, len(text) - longest), 0)


def _cut(text: str, start: int, longest: int) -> str:
    end = start + longest
    opening = "…" if start > 0 else ""
    closing = "…" if end < len(text) else ""
    return opening + text[start:end] + closing
