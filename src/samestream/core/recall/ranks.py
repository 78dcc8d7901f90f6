"""Ranking, the same for every engine. An engine says which passages hold a term, and nothing about their order.

Passages are numbered as they were said, with a gap between conversations, so a near number is a neighbour.
"""

import heapq
import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from samestream.core.recall.terms import is_question, keywords, sentences, terms

# What a term is worth at each distance from the passage that holds it. A reply seldom repeats its subject.
NEAR = (1, 0.5, 0.35, 0.2, 0.2, 0.2, 0.2, 0.2, 0.2)
ANSWER = 0.8  # instead of NEAR[1], after a passage that asks something
# The index's numbers follow from GAP, PAUSE, RESULTS and NOTES, so a change to them needs a migration.
GAP = len(NEAR)
PAUSE = 3 * 3_600_000  # milliseconds of silence that end a conversation
RESULTS, NOTES = 2**47, 2**48  # tool results and notes are numbered from here, far apart

SEEDS = 50  # the best passages by their own words; they and their neighbours are then scored in full
MOST_TERMS = 64
USUAL_LENGTH = 100  # distinct terms; a longer passage holds more of any query by chance


ASKS, ONLY_ASKS, OF_LISTENER, TIMED = 1, 2, 4, 8  # a passage's traits
_TIMES = frozenset(terms("""
    yesterday today tonight tomorrow ago last next recently since day week weekend month year monday tuesday wednesday
    thursday friday saturday sunday 昨 今 周 月 年"""))  # fmt: skip
_WHEN = re.compile(r"\s*(when|how long)\b|.*(什么时候|哪天|多久)", re.IGNORECASE)


class IndexedPassage(NamedTuple):
    n: int
    seq: int
    speaker: str  # empty for a note
    length: int
    traits: int


class TermMatches(NamedTuple):
    """A term or a date, and the passages that have it, in order."""

    term: str  # empty for a day, and a space for its mention
    weight: float
    found: Sequence[int]


def traits(text: str, held: Sequence[str]) -> int:
    """The index keeps them, so a change here needs a migration. `held` are the text's terms."""
    questions = [is_question(sentence) for sentence in sentences(text)] or [False]
    of_listener = sum(map(held.count, ("you", "your", "你"))) > sum(
        map(held.count, ("i", "my", "me", "we", "our", "我"))
    )
    return (
        ASKS * any(questions)
        | ONLY_ASKS * all(questions)
        | OF_LISTENER * of_listener
        | TIMED * (not _TIMES.isdisjoint(held))
    )


def wanted(query: str) -> list[str]:
    """Small words count only where there is nothing else."""
    return (keywords(query) or list(dict.fromkeys(terms(query))))[:MOST_TERMS]


def asks_when(query: str) -> bool:
    return bool(_WHEN.match(query))


def depth(total: int, clues: int) -> int:
    """How many of the newest passages to take for one clue. A term that is more common than that says little."""
    return max(total // 8, 12_000) // max(clues, 4)


def clue(term: str, found: Sequence[int], limit: int, total: int) -> TermMatches:
    count: float = len(found)
    if count >= limit and found[0] < RESULTS:  # it was cut short, so go by how dense it is
        count = max(count, bisect_left(found, RESULTS) * total / (total - found[0] + 1))
    return TermMatches(term, math.log(1 + (max(total, count) - count + 0.5) / (count + 0.5)), found)


def pool(clues: Iterable[TermMatches], k: int) -> set[int]:
    own: dict[int, float] = {}
    for _, weight, found in clues:
        for n in found:
            own[n] = own.get(n, 0) + weight
    seeds = heapq.nlargest(max(SEEDS, 2 * k), zip(own.values(), own, strict=True))
    return {n + step for _, n in seeds for step in range(-2, 3)}


def ranked(
    clues: Sequence[TermMatches], passages: Sequence[IndexedPassage], query: Sequence[str], when: bool
) -> list[tuple[float, IndexedPassage]]:
    """Best first, and the newer of equals. A score is the share of the query's weight, times the passage's standing."""
    speakers = {passage.speaker for passage in passages} - {"owner", "agent", "tool"}
    names = {speaker: _names(speaker, query) for speaker in speakers}
    spoken = {term for each in names.values() for term in each}
    # Where a speaker's name is in the text, someone else is mostly addressing them.
    clues = [each for each in clues if each.term not in spoken] or clues
    asking = {passage.n for passage in passages if passage.traits & ASKS}
    whole, scored = sum(each.weight for each in clues), []
    for passage in passages:
        score = sum(each.weight * _nearness(each, passage.n, passage.n - 1 in asking) for each in clues if each.found)
        standing = _standing(passage) * (1.3 if when and passage.traits & TIMED else 1)
        if names.get(passage.speaker):  # asked about someone, look to what they said of themselves
            standing *= 1.6 if passage.traits & OF_LISTENER else 2
        if score:
            scored.append((score / whole * standing, passage))
    return sorted(scored, reverse=True)


def excerpt(text: str, query: Sequence[str], longest: int) -> str:
    """The stretch of a long text that holds the most of the query."""
    if len(text) <= longest:
        return text
    step, sought = max(longest // 4, 1), set(query)
    pieces = [sought.intersection(terms(text[at : at + step + 20])) for at in range(0, len(text), step)]
    best = max(range(len(pieces)), key=lambda n: (len(set().union(*pieces[n : n + 2])), len(pieces[n]), -n))
    start = max(min((best - 1) * step, len(text) - longest), 0)
    return "…" * (start > 0) + text[start : start + longest] + "…" * (start + longest < len(text))


def _names(speaker: str, query: Sequence[str]) -> set[str]:
    shared = set(terms(speaker)).intersection(query)
    return shared if any(len(term) > 1 for term in shared) else set()


def _nearness(each: TermMatches, n: int, answers: bool) -> float:
    at = bisect_left(each.found, n)
    ahead = each.found[at] - n if at < len(each.found) else GAP
    if not ahead or not each.term.strip():
        return not ahead
    behind = n - each.found[at - 1] if at else GAP
    return ANSWER if answers and behind == 1 else NEAR[near] if (near := min(ahead, behind)) < GAP else 0


def _standing(passage: IndexedPassage) -> float:
    """A note is settled knowledge. The agent's words are second-hand, and a bare question tells nothing."""
    source = 1.2 if not passage.speaker else 0.8 if passage.speaker in ("agent", "tool") else 1
    return (
        source
        * (0.7 if passage.traits & ONLY_ASKS else 1)
        / math.sqrt(1 + math.log(max(passage.length / USUAL_LENGTH, 1)))
    )
