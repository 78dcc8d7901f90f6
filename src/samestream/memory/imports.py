"""Messages from elsewhere, as entries."""

import hashlib
from collections.abc import Callable
from datetime import tzinfo

import msgspec

from samestream.core import limits
from samestream.core.api.imports import PLAIN, ImportRequest
from samestream.core.entries import EntryDraft, Imported
from samestream.core.recall.ranks import PAUSE
from samestream.core.times import milliseconds
from samestream.errors import RequestError
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger


def new(
    ledger: Ledger, asked: ImportRequest, zone: tzinfo | None, scrub: Callable[[str], str], of: int
) -> list[EntryDraft]:
    """Those that are not there yet, for the import with the seq `of`.

    Two files may use one id, so a plain line is the same only if all its fields are. Programs copy messages under new
    ids when a conversation forks or is shortened, so theirs go by time and text.
    """
    found: dict[str, Imported] = {}
    for each in asked.messages:
        if flaw := limits.import_objection(each.id, each.at, each.speaker, each.text):
            raise RequestError("request.malformed", why=Phrase(f"import.{flaw}"))
        id_, speaker, text = map(scrub, (each.id, each.speaker, each.text))
        at = milliseconds(each.at if each.at.tzinfo else each.at.replace(tzinfo=zone))
        written = at if each.at.tzinfo else each.at.isoformat()  # so that a change of the owner's zone changes nothing
        known_by = (id_, written, speaker, text) if asked.source == PLAIN else (asked.source, written, text)
        key = hashlib.sha256(msgspec.json.encode(known_by)).hexdigest()[:24]
        found.setdefault(key, Imported(id_, at, speaker, text, key, each.own))
    there = ledger.imported(list(found))
    last = ledger.latest(Imported)
    before, cite = last.body if last else None, last.seq if last else 0
    drafts = []
    for body in [body for key, body in found.items() if key not in there]:
        follows = isinstance(before, Imported) and abs(body.at - before.at) < PAUSE
        drafts.append(EntryDraft(body, cites=(of, cite) if follows else (of,)))
        before, cite = body, -1
    return drafts
