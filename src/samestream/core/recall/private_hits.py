"""Which hits are worth making a turn private for.

A model that is shown a private hit can no longer write wider notes, and its turn leaves the bench. A stray word must
not cost that. A search that finds nothing good is the usual cause: all its hits are then about as weak as the best, and
share only a word that is everywhere, such as the owner's name.
"""

from collections import Counter
from collections.abc import Sequence

from samestream.core.api.recall import Hit
from samestream.core.recall.terms import split_keywords, split_terms

FULL_MATCH_SCORE = 0.9  # This score is always enough, since the hit has about all that the query asks for.
MIN_SHARE_OF_BEST_SCORE = 0.7
COMMON_AMONG_HITS = 2  # A term that this many other hits hold does not set a hit apart.


def worth_narrowing_for(hits: Sequence[Hit], private_hits: Sequence[Hit], wordings: Sequence[str]) -> list[Hit]:
    """Return those of the private hits that the model should see. `hits` has all of them, with the best first."""
    asked = {term for wording in wordings for term in split_keywords(wording)}
    holder_counts = Counter(term for hit in hits if hit not in private_hits for term in asked & _terms_of(hit))
    telling_terms = {term for term in asked if holder_counts[term] < COMMON_AMONG_HITS}

    def is_worth_it(hit: Hit) -> bool:
        if hit.score >= FULL_MATCH_SCORE:
            return True
        is_near_best = hit.score >= hits[0].score * MIN_SHARE_OF_BEST_SCORE
        return is_near_best and not telling_terms.isdisjoint(_terms_of(hit))

    return [hit for hit in private_hits if is_worth_it(hit)]


def _terms_of(hit: Hit) -> set[str]:
    """Return the terms of a hit's text, and of its name if it is a note."""
    return set(split_terms(f"{hit.path or ''} {hit.text}"))
