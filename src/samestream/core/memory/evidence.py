"""Whether a quote was really said, and whether a claim keeps to it.

These rules compare words and not their sense, in English and Chinese. So a fair paraphrase can fail, and a false
statement that is made of the owner's own words can pass.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from samestream.core import entries as e
from samestream.core.fold import Row
from samestream.core.recall.terms import fold_text, is_question, split_keywords, split_sentences, split_terms

SPOKEN_KINDS = ("message", "imported")  # The owner's own words are in entries of these kinds.
MAX_SENTENCE_CHARS = 300  # A longer sentence is not kept as it stands.
MAX_SHARE_WITH_NEW_SPECIFICS = 0.5
FAITHFUL_SHARE = 0.8  # A claim keeps to its evidence if this share of its terms is in it.
SAVED_REPLIES = 3  # The owner can ask for something to be saved from this many of the latest replies.

# A note may add these words to the owner's without claiming anything more.
_FILLER_WORDS = """
    user owner say tell mention ask name call now current currently new hello hi hey thanks thank please ok okay yes
    good great fine sure bye 用户 主人 说 叫 名 现在 目前 好 谢 嗯"""
FILLER_TERMS = frozenset(split_terms(_FILLER_WORDS))

# The text denies something. The Chinese part passes over words such as 不错 and 特别, which deny nothing.
NEGATION = re.compile(
    r"\b(not|no|never|none|cannot|without|dont|stop(ped)?|quit)\b|n['\u2019]t\b"
    r"|(?<!差)不(?![错过久少仅但管同])|没(?!错)|无法|(?<![特分区个告性级类识差])别(?![的人墅])"
)

# It says that something has changed, so it may correct a note.
CHANGE = re.compile(r"\b(now|changed|moved|switched|longer|anymore|instead|actually|new)\b|现在|改|换|搬|不再")

# The speaker talks of themselves. "Give me", "help me" and "tell me" do not count.
FIRST_PERSON = re.compile(r"\b(i|my|we|our)\b|(?<![给帮诉])我")

# Its subject is the owner, and not something of theirs.
OWNER_AS_SUBJECT = re.compile(r"^\W*(i|(the )?(user|owner))\b(?!['\u2019]s)|^\W*(我|用户)(?!的)")


# It has the form of a question, but asks for a favour or tells a fact.
_POLITE_REQUEST = re.compile(r"^\W*((can|could|would|will) you|did you know)\b|能不能|可不可以|请你|你能|你可以")

# It is about the talk itself, or means nothing away from it.
_CHATTER = re.compile(
    r"\b(that|this|it|these|those|you|your)\b|\bi (think|guess|see|agree|mean|wonder|hope|suppose|understand|need to)\b"
    r"|\bquestion\b|[这那它你]|我(觉得|想想|明白|知道|同意)"
)

_NUMBER_OR_NAME = re.compile(r"\d+|(?<=[a-z,] )[A-Z][a-z]+")
_CLAUSE_BREAK = re.compile(r"[,;.，；。但而]|\b(?:but|and)\b")
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")  # Outside ASCII, each letter is taken as a word.


class QuoteSource(NamedTuple):
    """Where a quote was said."""

    entry: e.Entry
    sentences: str  # These are the whole sentences that it falls in, so that a quote cannot leave out a "not".


def has_pattern(pattern: re.Pattern[str], text: str) -> bool:
    """Return whether the pattern is in the text, whatever its letter case and accents."""
    return bool(pattern.search(fold_text(text)))


def first_hand_text(entry: e.Entry) -> str | None:
    """Return an entry's text if it counts as evidence: the owner's own words, or what a tool brought from outside.

    The agent's words and recalled text do not count, or else a guess could come to support itself.
    """
    body = entry.body
    match body:
        case e.Message() if entry.actor == "owner":
            return body.text
        case e.ToolResult(outside=True) | e.Imported(own=True):
            return body.text
    return None


def replies_to_save_from(rows: Iterable[Row]) -> list[str]:
    """Return the replies that count as evidence after a wish like "save that recipe", since the owner has read them."""
    replies = [row.entry.body.text for row in rows if isinstance(row.entry.body, e.Reply)]
    return replies[-SAVED_REPLIES:]


def find_quote(quote: str, rows: Iterable[Row]) -> QuoteSource | None:
    """Find the newest first-hand entry that holds the quote's words. A message is preferred to any other kind."""
    quote_words = _spaced_words(quote)
    if not quote_words.strip():
        return None
    entries = [row.entry for row in rows]
    entries.sort(key=lambda entry: (entry.kind == "message", entry.seq), reverse=True)
    for entry in entries:
        text = first_hand_text(entry)
        if text and quote_words in _spaced_words(text):
            return QuoteSource(entry, _sentences_around(quote_words, text) or quote)
    return None


def substantive_terms(text: str) -> list[str]:
    """Return the terms that carry what a text claims.

    Chinese counts by single characters and not by pairs, so that a change of order claims nothing new.
    """
    claimed_terms = [term for term in split_keywords(text) if term not in FILLER_TERMS]
    return [term for term in claimed_terms if term.isascii() or len(term) != 2]


def supported_share(claim: str, evidence: str) -> float:
    """Return the share of a claim's terms that are in the evidence. A name or a number of its own keeps that low."""
    evidence_terms = set(split_terms(evidence))
    claimed_terms = substantive_terms(claim)
    supported_terms = [term for term in claimed_terms if term in evidence_terms]
    share = len(supported_terms) / len(claimed_terms) if claimed_terms else 1

    specifics = {term for word in _NUMBER_OR_NAME.findall(claim) for term in split_terms(word)} - FILLER_TERMS
    evidence_numbers = set(re.findall(r"\d+", fold_text(evidence)))
    if specifics <= evidence_terms | evidence_numbers:
        return share
    return min(share, MAX_SHARE_WITH_NEW_SPECIFICS)


def agrees_on_denial(claim: str, said: str) -> bool:
    """Return whether the claim denies something exactly if the clauses that it is made of do.

    It is made of the clauses that it repeats in full, and of those that share the most terms with it.
    """
    claimed_terms = set(substantive_terms(claim))
    terms_by_clause = {clause: set(substantive_terms(clause)) for clause in _CLAUSE_BREAK.split(said)}
    most_shared = max(len(clause_terms & claimed_terms) for clause_terms in terms_by_clause.values())

    used_clauses = []
    for clause, clause_terms in terms_by_clause.items():
        shared_terms = clause_terms & claimed_terms
        if shared_terms and (shared_terms == clause_terms or len(shared_terms) == most_shared):
            used_clauses.append(clause)
    return has_pattern(NEGATION, claim) == any(has_pattern(NEGATION, clause) for clause in used_clauses)


def without_questions(text: str) -> str:
    """Return a text without what it merely asks. A polite request stays, and so do the clauses ahead of a question."""
    kept = []
    for sentence in split_sentences(text):
        if not is_question(sentence) or has_pattern(_POLITE_REQUEST, sentence):
            kept.append(sentence)
            continue
        last_comma = max(sentence.rfind(comma) for comma in ",;，；")
        if last_comma > 0:
            kept.append(sentence[:last_comma])
    return " ".join(kept)


def can_stand_as_note(sentence: str) -> bool:
    """Return whether a sentence can be a note just as it is, because the owner states something of their own in it."""
    if not has_pattern(FIRST_PERSON, sentence) or is_question(sentence) or has_pattern(_CHATTER, sentence):
        return False
    return len(sentence) <= MAX_SENTENCE_CHARS and len(substantive_terms(sentence)) >= 2


def count_lost_words(old: str, new: str) -> float:
    """Return about how many words of `old` are not in `new`. A Chinese character counts as half a word."""
    kept_terms = set(split_terms(new))
    lost_terms = [term for term in substantive_terms(old) if term not in kept_terms]
    return sum(1 if term.isascii() or len(term) > 1 else 0.5 for term in lost_terms)


def _spaced_words(text: str) -> str:
    """Return a text's words and nothing else, with a space on both sides of each, so that only whole words match."""
    words = _WORD.findall(fold_text(text))
    return " ".join(["", *words, ""])


def _sentences_around(quote_words: str, text: str) -> str:
    """Return the sentences of a text that a quote overlaps. `quote_words` is as `_spaced_words` gives it."""
    worded_sentences = [sentence for sentence in split_sentences(text) if _spaced_words(sentence).strip()]
    # Neighbouring sentences share one space, so each is measured without its first.
    words_of_sentences = [_spaced_words(sentence)[1:] for sentence in worded_sentences]
    quote_start = (" " + "".join(words_of_sentences)).find(quote_words)
    quote_end = quote_start + len(quote_words) - 1

    overlapped = []
    start = 0
    for sentence, words in zip(worded_sentences, words_of_sentences, strict=True):
        end = start + len(words)
        if start < quote_end and end > quote_start:
            overlapped.append(sentence)
        start = end
    return " ".join(overlapped)
