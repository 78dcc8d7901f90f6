"""What the text of a passage adds to what the index says, which is only that the passage holds a term.

A term weighs by the length of the text around it. Reading can show that length to be less than the whole passage. It
also finds a common term in an old passage, which the index was not asked for.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from samestream.core.recall.ranks import FIRST_NOTE_NUMBER
from samestream.core.recall.term_weights import SHORTEST_LENGTH, WHOLE_NAME_LENGTH, TermMatches
from samestream.core.recall.terms import split_sentences, split_terms

MAX_READ_CHARS = 20_000  # This bounds the work on a long note or file.


def read_closely(term_matches: Sequence[TermMatches], text_by_number: Mapping[int, str]) -> list[TermMatches]:
    """Return the matches with a shorter length for each of these passages in which the term stands out.

    A term that comes several times has only its share of the text around it. A note is a list of separate facts, so the
    terms of its best sentence have only that sentence around them.
    """
    weight_by_term = {matches.term: matches.weight for matches in term_matches}
    holders_of_each = [dict(matches.holders) for matches in term_matches]
    for number, text in text_by_number.items():
        sentences = [split_terms(sentence) for sentence in split_sentences(text[:MAX_READ_CHARS])]
        counts = Counter(term for sentence in sentences for term in sentence)
        best_sentence = _best_of(sentences, weight_by_term) if number >= FIRST_NOTE_NUMBER else set()
        for matches, holders in zip(term_matches, holders_of_each, strict=True):
            length = holders.get(number, len(counts))
            if matches.term not in counts or length == WHOLE_NAME_LENGTH:
                continue
            length //= counts[matches.term]
            if matches.term in best_sentence:
                length = min(length, len(best_sentence))
            holders[number] = max(length, SHORTEST_LENGTH)
    return [matches._replace(holders=holders) for matches, holders in zip(term_matches, holders_of_each, strict=True)]


def _best_of(sentences: Sequence[Sequence[str]], weight_by_term: Mapping[str, float]) -> set[str]:
    """Return the terms of the sentence that has the most of a query's weight. Of equals it is the shortest."""

    def merit(terms: set[str]) -> tuple[float, int]:
        return sum(weight for term, weight in weight_by_term.items() if term in terms), -len(terms)

    return max(map(set, sentences), key=merit, default=set())
