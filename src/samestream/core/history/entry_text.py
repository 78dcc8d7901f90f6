"""An entry as the owner reads it in the log, the history and an export."""

from typing import assert_never

import msgspec
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.api.history import LoggedEntry, Standing
from samestream.core.bench.row_text import quote_text
from samestream.core.identity import signatures
from samestream.core.timestamps import to_iso_time
from samestream.core.trust.audiences import LOCAL_SUFFIX, is_local
from samestream.core.work.order_text import format_want


def to_logged_entry(entry: e.Entry, standing: Standing | None) -> LoggedEntry:
    """Return an entry as the API gives it."""
    return LoggedEntry(
        seq=entry.seq,
        at=to_iso_time(entry.at),
        kind=entry.kind,
        actor=entry.actor,
        audience=entry.audience.removesuffix(LOCAL_SUFFIX),
        visit=entry.visit,
        cites=entry.cites,
        text=describe(entry),
        standing=standing,
        body=msgspec.to_builtins(_without_file_contents(entry.body)),
        local_only=is_local(entry.audience),
    )


def describe(entry: e.Entry) -> str:
    """Return an entry's own text, or a short account of an entry that has none. An erased entry gives nothing.

    Every kind has a case here, so that the type checker names this function when a kind is added.
    """
    body = entry.body
    match body:
        # Turns, and the other kinds that have a text of their own
        case e.Message():
            return _describe_message(body)
        case e.Reply() | e.Remark() | e.ToolResult() | e.Opinion() | e.Imported() | e.Manner():
            return body.text
        case e.Instructions() | e.Recall() | e.Sleep() | e.Errand() | e.Job() | e.JobChange() | e.Bulletin():
            return body.text
        case e.File():
            return body.name
        case e.ToolCall():
            return f"{body.name} {body.arguments}"
        case e.Failure():
            return f"{body.cause} {body.detail}".strip()

        # The bench and requests
        case e.Drop():
            return f"{body.why}: {_describe_cites(entry)}"
        case e.Trim():
            return f"#{entry.cites[1]}"
        case e.Settle() | e.Distill():
            return f"up to #{body.upto}"
        case e.Setback():
            return f"{body.purpose}: {body.cause} {body.detail}".strip()
        case e.Preference():
            return body.role or "auto"
        case e.ModelChoice():
            return f"{body.role}: {body.target.model} ({body.target.api}, window {body.target.window})"
        case e.ModelRequest():
            return f"{body.model}, about {body.estimate} tokens ({body.reason})"
        case e.Usage():
            return _describe_usage(body)

        # Memory, symbols and imports
        case e.MemoryCommit():
            return body.delta
        case e.Candidate():
            return f"{_with_aside(body.verdict, body.why)} {body.path}: {body.text}"
        case e.Correction():
            return f"{body.path}: {body.old} → {body.new or '(removed)'}"
        case e.Decision():
            answer = "accepted" if body.accepted else "rejected"
            return f"{answer} #{entry.cites[0]}"
        case e.Forget() | e.Restoration() | e.Seclusion() | e.Erase():
            return _describe_cites(entry)
        case e.Retraction():
            return body.how
        case e.Sign():
            return f"{body.form} {_with_aside(body.type, body.weakness)} {body.quote}".strip()
        case e.Gloss():
            return "\n".join(body.lines.values())
        case e.Import():
            return body.source

        # Work
        case e.Order():
            return body.shown
        case e.Grant():
            return f"{format_want(body.want)} ({body.principal})"
        case e.Mark():
            return f"#{entry.cites[0]} {body.state}"
        case e.Reason():
            return body.text
        case e.Outcome():
            return f"#{entry.cites[0]} {body.ending}\n{body.text}".strip()

        # Visits, devices and chat apps
        case e.Visit():
            return _with_aside(body.contract.scope, "revoked" if body.revoked else None)
        case e.Closing() | e.Closed():
            return body.why
        case e.Device():
            return body.name
        case e.Chat() | e.Pairing():
            return body.channel
        case e.Delivery():
            return f"#{entry.cites[0]}, part {body.part + 1}: {body.state}"

        # Custody
        case e.Persona():
            return signatures.persona_id(body.public_key)
        case e.Lease():
            return f"{body.node}, epoch {entry.epoch}"
        case e.Recovery():
            return f"generation {entry.generation}, {body.lost} entries and {len(entry.cites)} bodies lost"
        case e.Freeze():
            return body.node
        case e.Handover():
            destination = f"{body.node} {body.address}".strip()
            return f"{destination}, generation {entry.generation}"
        case e.Rotation():
            return body.public_key

        # The kinds whose names say all that the owner needs
        case e.Turn() | e.Seal() | e.Archive() | e.Renewal() | e.Revocation():
            return ""
        case e.Unpairing() | e.Position() | e.Posting() | None:
            return ""
        case _:
            assert_never(body)


def _without_file_contents(body: e.AnyBody | None) -> e.AnyBody | None:
    """Leave out pictures and the contents of files, which are large and which a client fetches one by one."""
    if isinstance(body, e.Message) and body.files:
        return replace(body, files=tuple(replace(file, picture=b"", more_pictures=()) for file in body.files))
    if isinstance(body, e.ToolResult) and body.pictures:
        return replace(body, pictures=())
    if isinstance(body, e.File):
        return e.File(body.name)
    return body


def _describe_message(message: e.Message) -> str:
    parts = [quote_text(quote) for quote in message.quotes]
    parts.append(message.text)
    if message.source:
        parts.append(message.source.text)
    return "\n".join(filter(None, parts))


def _describe_usage(usage: e.Usage) -> str:
    parts: list[str] = []
    if usage.cause:
        parts.append(usage.cause)
    if usage.tokens:
        parts.append(f"{usage.tokens.input} tokens in ({usage.tokens.cached} cached), {usage.tokens.output} out")
    if usage.ms is not None:
        parts.append(f"{usage.ms} ms")
    return ", ".join(parts)


def _describe_cites(entry: e.Entry) -> str:
    return f"{len(entry.cites)} entries, {entry.cites[0]}..{entry.cites[-1]}"


def _with_aside(text: str, aside: str | None) -> str:
    return f"{text} ({aside})" if aside else text
