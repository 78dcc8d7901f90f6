"""This module makes the messages of an import.

Each function yields no message for a text that is empty or has no date, and several for a text that is too long for
one.
"""

from collections.abc import Iterator

from samestream.core.api.imports import ImportMessage
from samestream.core.imports.size_limits import MAX_PIECE_CHARS
from samestream.core.imports.speakers import OWNER, speaker_of
from samestream.core.text import make_encodable
from samestream.importers.findings import SOURCE_NAMES, Findings
from samestream.importers.parsed_values import parse_time

MAX_LABEL_CHARS = 200  # The resident accepts no longer id or speaker.


def from_agent(findings: Findings, message_id: object, at: object, text: str) -> Iterator[ImportMessage]:
    """Yield a reply of the other agent's, under the name of its program."""
    return from_speaker(findings, message_id, at, text, SOURCE_NAMES[findings.source])


def from_owner(findings: Findings, message_id: object, at: object, text: str) -> Iterator[ImportMessage]:
    """Yield a message from a source in which nobody but the owner can have written it."""
    return from_speaker(findings, message_id, at, text, OWNER)


def from_user(
    findings: Findings, message_id: object, at: object, text: str, *, sender: object, is_owner: bool, in_group: bool
) -> Iterator[ImportMessage]:
    """Yield what an agent with chat apps stored in the user's role, which anyone may have written."""
    speaker = speaker_of(text, sender=sender, from_owner=is_owner, in_group=in_group)
    return from_speaker(findings, message_id, at, text, speaker)


def from_speaker(
    findings: Findings, message_id: object, at: object, text: str, speaker: str
) -> Iterator[ImportMessage]:
    """Yield a message under this speaker's name, without secrets and without characters that cannot be stored."""
    text = findings.redact(make_encodable(text).replace("\0", "")).strip()
    if not text:
        return
    time = parse_time(at)
    if not time:
        findings.leave_out("undated", message_id)
        return
    id_label = _clean_label(findings, str(message_id)).strip() or "?"
    speaker_label = _clean_label(findings, speaker)
    for start in range(0, len(text), MAX_PIECE_CHARS):
        piece = text[start : start + MAX_PIECE_CHARS]
        yield ImportMessage(id_label, time, speaker_label, piece, own=speaker == OWNER)


def _clean_label(findings: Findings, label: str) -> str:
    """Make an id or a speaker fit to store. Of a long one the end is kept, since a speaker's suffix is there."""
    label = make_encodable(findings.redact(label))
    return label[-MAX_LABEL_CHARS:].replace("\0", "")
