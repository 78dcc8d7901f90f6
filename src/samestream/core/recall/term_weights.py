"""How much it tells that a passage holds a term. The less likely that is by chance, the more it tells.

So a rare term weighs more than a common one, and any term weighs more in a short line than in a long text.
"""

import math
from collections.abc import Collection, Mapping, Set
from typing import NamedTuple, TypeAlias

from samestream.core.recall.terms import is_cjk

# This maps the number of each passage that holds a term to its length, which is how many distinct terms it has.
Holders: TypeAlias = Mapping[int, int]

USUAL_LENGTH = 30  # In a passage of this length a term has just its weight.
SHORTEST_LENGTH = 6  # A passage gains nothing by being shorter than this. A note's name counts as this long.
# This stands for the length of a note that is named just what a wording says. Its terms weigh this much more.
WHOLE_NAME_LENGTH = 0
WHOLE_NAME_FACTOR = 1.3

RARITY_EXPONENT = 1.5  # This is above 1, so that one rare term is worth more than several common ones.
RARITY_LOST_BY_LENGTH = 1.3  # A term loses this much rarity as the logarithm of the passage's length grows by 1.
MIN_RARITY_KEPT = 0.4  # Even in the longest passage, it keeps this share.

# A long text holds some words of a long query by chance. So the more words a query has beyond the usual number, the
# more a passage's length counts against it.
USUAL_QUERY_WORDS = 4
WORDINESS_RATE = 0.2

MIN_FETCH_LIMIT = 500


class TermMatches(NamedTuple):
    """One thing that a query looks for, with the passages that have it."""

    term: str  # This is empty for a date, which a passage does not lend to its neighbours.
    emphasis: float
    rarity: float
    holders: Holders

    @property
    def weight(self) -> float:
        return self.emphasis * math.pow(self.rarity, RARITY_EXPONENT)


def fetch_limit(total: int, term_count: int) -> int:
    """Return how many of the newest passages to fetch for each term, among `total` passages.

    This bounds the work of a search. A term that is in more passages than that says little.
    """
    budget = max(total // 16, 12_000)
    return max(budget // max(term_count, 4), MIN_FETCH_LIMIT)


def estimate_history_count(newest: Collection[int], history_size: int) -> float:
    """Estimate how many passages hold a term from the numbers of the newest. Only talk is numbered densely enough."""
    in_talk = [number for number in newest if number <= history_size]
    if not in_talk:
        return len(newest)
    covered = history_size - min(in_talk) + 1
    return max(len(newest), len(in_talk) * history_size / covered)


def narrowed_to(matches: TermMatches, numbers: Set[int]) -> TermMatches:
    """Return the matches in these passages alone. The term stays as rare as it was."""
    return matches._replace(holders={number: matches.holders[number] for number in matches.holders.keys() & numbers})


def is_unknown_pair(matches: TermMatches, skipped_numbers: Set[int]) -> bool:
    """Return whether a term is a pair of characters that no passage has. It is likely no word, and so not missed."""
    return len(matches.term) == 2 and is_cjk(matches.term) and matches.holders.keys() <= skipped_numbers


def rarity_of(count: float, total: int) -> float:
    """Return BM25's inverse document frequency, for a term that `count` of `total` passages hold."""
    count_without = max(total - count, 0)
    return math.log(1 + (count_without + 0.5) / (count + 0.5))


def weights_by_length(matches: TermMatches, query_words: float) -> dict[int, float]:
    """Return what the term weighs in a passage of each length that its holders have."""
    wordiness = WORDINESS_RATE * math.log(max(query_words / USUAL_QUERY_WORDS, 1))
    weight = matches.weight
    weights = {}
    for length in set(matches.holders.values()):
        relative_length = max(length, SHORTEST_LENGTH) / USUAL_LENGTH
        rarity_kept = 1 - RARITY_LOST_BY_LENGTH * math.log(relative_length) / matches.rarity
        weights[length] = weight * max(rarity_kept, MIN_RARITY_KEPT) * math.pow(relative_length, -wordiness)
    if WHOLE_NAME_LENGTH in weights:
        weights[WHOLE_NAME_LENGTH] *= WHOLE_NAME_FACTOR
    return weights
