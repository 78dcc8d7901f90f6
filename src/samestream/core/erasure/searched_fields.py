"""The fields of each kind of entry in which an erase looks for words."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypeAlias, assert_never

import msgspec
from msgspec.structs import astuple

from samestream.core import entries as e

# These are the kinds that an erase can take. A test holds the union equal to the table in `kinds.py`.
ErasableBody: TypeAlias = (
    e.Message | e.File | e.Remark | e.ToolCall | e.ToolResult | e.Reply | e.Failure | e.Opinion | e.Instructions
    | e.Recall | e.Sleep | e.Setback | e.Errand | e.MemoryCommit | e.Candidate | e.Sign | e.Gloss | e.Import
    | e.Imported | e.Manner | e.Job | e.Grant | e.Order | e.Outcome | e.Bulletin | e.Correction | e.Retraction
    | e.JobChange | e.Reason
)  # fmt: skip


def texts_of(body: ErasableBody) -> Iterator[str]:
    """Yield every text of a body that can hold somebody's words. A test lists the fields that are left out, and why."""
    match body:
        case e.Message():
            yield from _texts_of_message(body)
        case e.File():
            yield from (body.name, body.text)
        case e.ToolResult() | e.Sleep() | e.Recall() | e.Manner() | e.Opinion() | e.Bulletin() | e.Reason():
            yield body.text
        case e.Reply() | e.Remark():
            yield body.text
            yield _unescape(body.native.data) if body.native else ""
        case e.ToolCall():
            yield from (body.name, _unescape(body.arguments))
        case e.Failure() | e.Setback():
            yield body.detail
        case e.Imported():
            yield from (body.source_id, body.speaker, body.text)
        case e.Errand():
            yield from (body.text, _unescape(body.schema))  # A simple model's schema lists the owner's sentences.
        case e.Candidate():
            yield from (body.path, body.old, body.text, body.quote, body.to, body.origin)
        case e.Correction():
            yield from (body.path, body.old, body.new)
        case e.MemoryCommit():
            yield from (body.path, body.text or "", body.delta, body.moved_to)
            yield from (trace.origin for trace in body.traces or ())
        case e.Retraction():
            yield from (body.words, *body.notes)
        case e.Instructions():
            yield body.index
            yield from body.files.values()
            yield from body.symbols.values()
        case e.Sign():
            yield from (body.form, body.quote)
            if body.meaning:
                yield from astuple(body.meaning)
        case e.Gloss():
            yield from body.lines.values()
        case e.Job():
            yield from (body.text, body.origin.contract.manner)
            for want in body.wants:
                yield from want.where.values()
        case e.JobChange():
            yield body.text
            for want in body.wants:
                yield from want.where.values()
        case e.Grant():
            yield from body.want.where.values()
        case e.Order():
            yield from (_unescape(body.arguments), body.shown, body.origin.contract.manner)
        case e.Outcome():
            yield body.text
            yield from (file.path for file in body.changed)
            yield from body.paths
        case e.Import():
            yield from (made.name for made in body.made)
        case _:
            assert_never(body)


def _texts_of_message(message: e.Message) -> Iterator[str]:
    yield from (message.text, message.speaker)
    if message.source:
        yield from (message.source.text, message.source.origin.contract.manner)
    for quote in message.quotes:
        yield from (quote.speaker, quote.text)
    for file in message.files:
        yield from (file.name, file.text)


def _unescape(json_text: str) -> str:
    """Return JSON with its strings as they were said, so that an escape cannot hide a word from a search."""
    # A model's arguments may not be JSON at all. They are then searched with only the simple escapes undone.
    with suppress(msgspec.DecodeError, RecursionError):
        # Encoding it again writes out each character that was a numbered escape.
        json_text = msgspec.json.encode(msgspec.json.decode(json_text)).decode()
    return json_text.replace("\\n", " ").replace("\\t", " ").replace('\\"', '"').replace("\\\\", "\\")
