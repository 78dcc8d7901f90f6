"""What a query looks for: its terms, its dates, and how much each of them counts.

A query may come with other wordings. They are fused with it term by term, so that all are scored in one search, and a
passage gains from each wording that it matches.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import date, tzinfo
from typing import NamedTuple

from samestream.core.recall import query_dates
from samestream.core.recall.query_dates import Span
from samestream.core.recall.search_limits import MAX_OTHER_WORDINGS, MAX_QUERY_CHARS, MAX_QUERY_TERMS
from samestream.core.recall.terms import (
    fold_text,
    is_cjk,
    is_loose_pair,
    is_question,
    split_keywords,
    split_sentences,
    split_terms,
)

# A term's emphasis is 1, times each of these that applies.
BESIDE_QUESTION_EMPHASIS = 0.5  # The query has a question, and the term is only in what is said around it.
OTHER_WORDING_EMPHASIS = 0.8  # The term is in another wording. This is added to any emphasis that the query gives it.
LOOSE_PAIR_EMPHASIS = 0.4  # One of a Chinese pair is no keyword, so the pair mostly straddles two words.
DATE_EMPHASIS = 1.5

TERMS_PER_CHINESE_WORD = 3  # A word of two characters gives each of them and their pair.

# These keep the statements that look for a query's dates within what each engine takes.
MAX_QUERY_SPANS = 200
MAX_DATE_TERMS = 32

_WHEN_QUESTION = re.compile(r"\s*(when|how long)\b|.*(什么时候|哪天|多久)", re.IGNORECASE)


class Query(NamedTuple):
    """This is what a search asks for, with its dates taken apart from its words."""

    words: Mapping[str, float]  # These are the terms of the query itself, each with its emphasis.
    other_words: Mapping[str, float]  # These are the terms of the other wordings.
    wordings: Sequence[Sequence[str]]  # These are the keywords of each wording, the query among them.
    date_spans: Sequence[Span]  # What was said in these spans counts for more.
    date_terms: Sequence[str]  # The query spells its dates with these, as may a passage that speaks of that day.
    date_emphasis: float
    asks_when: bool

    def emphasis_of(self, term: str) -> float:
        return self.words.get(term, 0) + self.other_words.get(term, 0)

    @property
    def word_count(self) -> float:
        """Return about how many keywords the query itself has, in any language."""
        return sum(1 / TERMS_PER_CHINESE_WORD if is_cjk(term) else 1 for term in self.words)


def parse_query(text: str, also: Sequence[str], today: date, zone: tzinfo | None) -> Query:
    """Take the dates out of a query, and make terms of the rest and of its other wordings.

    A date in another wording stays words, since a guess such as "yesterday" means the day before it was said.
    """
    sentences = split_sentences(text[:MAX_QUERY_CHARS])
    has_question = any(map(is_question, sentences))

    undated: list[tuple[str, float]] = []
    date_spans: list[Span] = []
    date_terms: set[str] = set()
    date_emphasis = 0.0
    for sentence in sentences:
        emphasis = BESIDE_QUESTION_EMPHASIS if has_question and not is_question(sentence) else 1
        periods, rest = query_dates.extract_periods(fold_text(sentence), today)
        undated.append((rest, emphasis))
        if periods:
            date_spans += [query_dates.to_span(days, zone) for days in periods]
            date_terms |= set(split_terms(sentence)) - set(split_terms(rest))
            date_emphasis = max(date_emphasis, emphasis * DATE_EMPHASIS)

    wordings = [wording[:MAX_QUERY_CHARS] for wording in also[:MAX_OTHER_WORDINGS]]
    return Query(
        words=_emphasised_terms(undated),
        other_words=_emphasised_terms([(wording, OTHER_WORDING_EMPHASIS) for wording in wordings]),
        wordings=[split_keywords(wording) for wording in (text[:MAX_QUERY_CHARS], *wordings)],
        date_spans=list(dict.fromkeys(date_spans))[:MAX_QUERY_SPANS],
        date_terms=sorted(date_terms)[:MAX_DATE_TERMS],
        date_emphasis=date_emphasis or DATE_EMPHASIS,
        asks_when=any(map(_WHEN_QUESTION.match, sentences)),
    )


def _emphasised_terms(texts: Sequence[tuple[str, float]]) -> dict[str, float]:
    """Return the terms of these texts, each with the greatest emphasis of a text that holds it.

    Words like "the" count only if there are no others. Of too many terms, those with the least emphasis are left out.
    """
    has_keywords = any(split_keywords(text) for text, _ in texts)
    split = split_keywords if has_keywords else split_terms
    emphases: dict[str, float] = {}
    for text, text_emphasis in texts:
        for term in split(text):
            emphasis = text_emphasis * LOOSE_PAIR_EMPHASIS if is_loose_pair(term) else text_emphasis
            emphases[term] = max(emphasis, emphases.get(term, 0))
    strongest_first = sorted(emphases, key=lambda term: -emphases[term])
    return {term: emphases[term] for term in strongest_first[:MAX_QUERY_TERMS]}
