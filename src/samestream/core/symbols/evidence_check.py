"""This module finds the entry that a model quotes as evidence for a symbol, and judges whether it is evidence."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.core.entries import Entry, EvidenceType, Message, Reply, SignWeakness
from samestream.core.recall.terms import is_question, split_sentences
from samestream.core.symbols import forms
from samestream.core.timestamps import DAY_MS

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
    hold the form, or answer the turn just before it, which does.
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
        if answered and _can_be_an_answer(evidence_type, text_of(turn[-1]), was_admitted):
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


def _can_be_an_answer(evidence_type: EvidenceType, reply_text: str, was_admitted: bool) -> bool:
    """Return whether a message that lacks the form can be evidence of that type. The model judges whether it is."""
    if evidence_type in ("user_objection", "user_correction"):
        return True
    if evidence_type == "user_reuse":
        return False
    # The agent uses an admitted symbol in passing, so an "OK" confirms one only if the reply asked something.
    return not was_admitted or any(map(is_question, split_sentences(reply_text)))
