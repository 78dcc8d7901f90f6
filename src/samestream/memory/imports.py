"""This module turns messages that are imported from elsewhere into entries, leaving out those already stored."""

import hashlib
from collections.abc import Callable
from datetime import tzinfo

import msgspec

from samestream.core.api.imports import JSONL_SOURCE, ImportMessage, ImportRequest
from samestream.core.entries import EntryDraft, Imported
from samestream.core.imports.second_import import erased_name
from samestream.core.imports.size_limits import find_import_problem
from samestream.core.recall.ranks import CONVERSATION_PAUSE_MS
from samestream.core.timestamps import to_milliseconds
from samestream.errors import RequestError
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger

KEY_CHARS = 24


def new_message_drafts(
    ledger: Ledger, request: ImportRequest, zone: tzinfo | None, redact: Callable[[str], str], of: int
) -> list[EntryDraft]:
    """Return entries for the messages that are neither on the ledger nor erased. `of` is the seq of the import.

    Each cites the import. It also cites the message before it, if that is so near in time that the two count as one
    conversation.
    """
    body_by_key: dict[str, Imported] = {}
    for message in request.messages:
        body = _body_of(message, request.source, zone, redact)
        body_by_key.setdefault(body.key, body)
    stored_keys = ledger.imported_among(list(body_by_key))
    erased_names = ledger.erased_posts_among([erased_name(body) for body in body_by_key.values()])

    last_stored = ledger.latest(Imported)
    previous = last_stored.body if last_stored else None
    previous_cite = last_stored.seq if last_stored else 0

    drafts = []
    for key, body in body_by_key.items():
        if key in stored_keys or erased_name(body) in erased_names:
            continue
        is_same_conversation = isinstance(previous, Imported) and abs(body.at - previous.at) < CONVERSATION_PAUSE_MS
        drafts.append(EntryDraft(body, cites=(of, previous_cite) if is_same_conversation else (of,)))
        previous = body
        previous_cite = -1  # This cites the entry just before.
    return drafts


def _body_of(message: ImportMessage, source: str, zone: tzinfo | None, redact: Callable[[str], str]) -> Imported:
    """Check a message, remove secrets from it, and give it the key by which it is known again. The key is stored."""
    flaw = find_import_problem(message.id, message.at, message.speaker, message.text)
    if flaw:
        raise RequestError("request.malformed", why=Phrase(f"import.{flaw}"))

    source_id = redact(message.id)
    speaker = redact(message.speaker)
    text = redact(message.text)

    time_in_key: int | str
    if message.at.tzinfo:
        at = to_milliseconds(message.at)
        time_in_key = at
    else:
        at = to_milliseconds(message.at.replace(tzinfo=zone))
        # The key has the time as it was written, so that it is the same after a change of the owner's zone.
        time_in_key = message.at.isoformat()

    # Two plain files may use one id, so a plain line is the same only if all its fields are. Programs copy messages
    # under new ids when a conversation forks or is shortened, so theirs go by time and text alone.
    identity = (source_id, time_in_key, speaker, text) if source == JSONL_SOURCE else (source, time_in_key, text)
    key = hashlib.sha256(msgspec.json.encode(identity)).hexdigest()[:KEY_CHARS]
    return Imported(source_id=source_id, at=at, speaker=speaker, text=text, key=key, own=message.own)
