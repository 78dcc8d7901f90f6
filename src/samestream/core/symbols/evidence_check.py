"""This module finds the entry that a model quotes as evidence for a symbol, and judges whether it is evidence."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from samestream.core.entries import Entry, EvidenceType, Message, Reply, SignWeakness
from samestream.core.memory import evidence
from samestream.core.recall.terms import is_question, split_sentences
from samestream.core.symbols import forms
from samestream.core.timestamps import DAY_MS

ASSENT = re.compile(
    r"\b(y(es|eah|ep|up)|ok(ay)?|sure|deal|agreed?|done|fine|good|great|nice|cool|cute|perfect|right|exactly|absolutely"
    r"|definitely|totally|love|like|works|fits|suits|let.?s|why not|go for it|do (it|that)|use (it|that))\b"
    r"|好|行|可以|对|是的|嗯|没问题|没错|不错|同意|喜欢|成交|就这|定了|👍|👌"
)
DISSENT = re.compile(r"\b(nah|nope|wrong|hate|drop|enough|forget|rather|means?|meant)\b|算了|错|停|讨厌|意思")
# A message that comes later than this after a reply is not a direct answer to it.
MAX_ANSWER_DELAY_MS = DAY_MS


class QuoteSource(NamedTuple):
    """This says where a quote was found, and whether it counts."""

    entry: Entry | None
    answered: Sequence[Entry] = ()  # These entries hold the form, and are of the turn that `entry` directly answers.
    weakness: SignWeakness | None = None  # This is why the quote counts for nothing. None means that it counts.


def find_source(
    quote: str, evidence_type: EvidenceType, form_key: str, talk: Sequence[Entry], was_admitted: bool
) -> QuoteSource:
    """Return the newest entry in which the quote is evidence, or else the newest that holds it, with the weakness.

    A proposal must be in a reply of the agent's, and all other evidence in a message of the owner's. That entry must
    hold the form, or say yes or no to the turn just before it, which does.
    """
    quote_key = forms.key_of(quote)
    if not quote_key:
        return QuoteSource(None, weakness="unquoted")

    expected_kind = "reply" if evidence_type == "assistant_proposal" else "message"
    with_quote = [index for index, entry in enumerate(talk) if entry_holds(entry, quote_key)]
    of_expected_kind = [index for index in with_quote if talk[index].kind == expected_kind]

    for index in reversed(of_expected_kind):
        turn = _turn_answered_by(talk, index) if expected_kind == "message" else []
        answered = [entry for entry in turn if entry_holds(entry, form_key)]
        if entry_holds(talk[index], form_key):
            return QuoteSource(talk[index], answered)
        if answered and _says_yes_or_no(quote_key, evidence_type, text_of(turn[-1]), was_admitted):
            return QuoteSource(talk[index], answered)

    if of_expected_kind:
        return QuoteSource(talk[of_expected_kind[-1]], weakness="formless")
    if with_quote and expected_kind == "message":
        return QuoteSource(talk[with_quote[-1]], weakness="not_owner")
    return QuoteSource(None, weakness="unquoted")


def entry_holds(entry: Entry, key: str) -> bool:
    """Return whether a message or a reply holds the form or the quote that has this key."""
    return forms.contains_form(forms.key_of(text_of(entry)), key)


def text_of(entry: Entry) -> str:
    return entry.body.text if isinstance(entry.body, Message | Reply) else ""


def _turn_answered_by(talk: Sequence[Entry], index: int) -> list[Entry]:
    """Return the turn that the message at `index` directly follows: that turn's messages, and last its reply."""
    if index == 0:
        return []
    message = talk[index]
    reply = talk[index - 1]
    if reply.kind != "reply":
        return []
    if reply.seq > message.seq:
        return []  # The message waited in the queue while the reply was written, so it cannot be an answer.
    if message.at - reply.at > MAX_ANSWER_DELAY_MS:
        return []
    earlier_messages = [entry for entry in talk[: index - 1] if entry.seq in reply.cites]
    return [*earlier_messages, reply]


def _says_yes_or_no(quote: str, evidence_type: EvidenceType, reply_text: str, was_admitted: bool) -> bool:
    """Return whether a quote that lacks the form is itself the assent or the dissent that it is reported as.

    The model can put any form in its reply, so it is not enough that the owner's next message follows that reply.
    """
    if evidence_type in ("user_objection", "user_correction"):
        return any(evidence.has_pattern(pattern, quote) for pattern in (evidence.NEGATION, evidence.CHANGE, DISSENT))
    if evidence_type == "user_reuse":
        return False
    # The agent uses an admitted symbol in passing, so an "OK" confirms one only if the reply asked something.
    if was_admitted and not any(map(is_question, split_sentences(reply_text))):
        return False
    return evidence.has_pattern(ASSENT, quote)
