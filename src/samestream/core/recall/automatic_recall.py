"""What the resident recalls before each turn for a model without tools, which cannot search for itself."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.core.api.recall import Hit
from samestream.core.entries import Recall
from samestream.core.fold import Bench
from samestream.core.memory.note_format import split_statements, without_date
from samestream.core.recall.excerpts import best_excerpt
from samestream.core.recall.note_names import aliases_of
from samestream.core.recall.terms import is_question, split_keywords, split_sentences, split_terms

UNASKED_HITS_SEARCHED = 12
UNASKED_HITS_SHOWN = 3
UNASKED_HIT_CHARS = 300
ROWS_CHECKED_FOR_REPEATS = 8
MIN_SCORE = 0.25
MIN_SHARE_OF_BEST_SCORE = 0.4


class Finding(NamedTuple):
    """This is a hit, together with those of its words that bear on the query."""

    hit: Hit
    gist: str


def most_relevant(hits: Sequence[Hit], query: str) -> list[Finding]:
    """Return the few best hits, oldest first, leaving out the agent's own words and any that repeat another."""
    by_substance: dict[frozenset[str], Finding] = {}
    for hit in hits:
        if hit.speaker == "agent" or hit.score < max(MIN_SCORE, hits[0].score * MIN_SHARE_OF_BEST_SCORE):
            continue
        gist = _gist(hit, query)
        if gist:
            by_substance.setdefault(frozenset(split_keywords(without_date(gist))), Finding(hit, gist))

    best = list(by_substance.values())[:UNASKED_HITS_SHOWN]
    return sorted(best, key=lambda finding: (finding.hit.at, finding.hit.seq or 0))


def _gist(hit: Hit, query: str) -> str:
    """Return the statements of a hit that share the most terms with the query."""
    query_terms = set(split_keywords(query))
    statements = split_statements(hit.text) if hit.path else split_sentences(hit.text)
    # Where a note's name matches the query, every statement in it does.
    name_bonus = 0
    if hit.path:
        names = " ".join([hit.path.removeprefix("silt/"), *aliases_of(hit.text)])
        name_bonus = 1 if query_terms.intersection(split_terms(names)) else 0

    scores = {}
    for statement in statements:
        if not is_question(statement):
            scores[statement] = len(query_terms.intersection(split_terms(statement))) + name_bonus
    best_score = max(scores.values(), default=0)

    kept = []
    for statement, score in scores.items():
        if score and score == best_score:
            kept.append(statement.removeprefix("- "))
    return best_excerpt(" ".join(kept), list(query_terms), UNASKED_HIT_CHARS)


def was_just_recalled(bench: Bench, text: str) -> bool:
    recent_rows = bench.rows[-ROWS_CHECKED_FOR_REPEATS:]
    return any(isinstance(row.entry.body, Recall) and row.entry.body.text == text for row in recent_rows)
