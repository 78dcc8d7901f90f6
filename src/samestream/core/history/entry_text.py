"""The owner's view: an entry, or a transcript, as text to read."""

from collections.abc import Sequence
from itertools import takewhile
from typing import assert_never

import msgspec
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.api.bench import BenchPassage
from samestream.core.api.history import LoggedEntry, Standing
from samestream.core.bench.transcript import Transcript, UserStep, quoted
from samestream.core.identity import signatures
from samestream.core.times import moment
from samestream.core.trust.audiences import LOCAL, is_local
from samestream.core.work import authority


def logged(entry: e.Entry, standing: Standing | None) -> LoggedEntry:
    who = (entry.kind, entry.actor, entry.audience.removesuffix(LOCAL), entry.visit, entry.cites)
    body = msgspec.to_builtins(_light(entry.body))
    return LoggedEntry(entry.seq, moment(entry.at), *who, describe(entry), standing, body, is_local(entry.audience))


def _light(body: e.AnyBody | None) -> e.AnyBody | None:
    """A file is fetched by itself."""
    if isinstance(body, e.Message) and body.files:
        return replace(body, files=tuple(replace(each, picture=b"") for each in body.files))
    return e.File(body.name) if isinstance(body, e.File) else body


def describe(entry: e.Entry) -> str:
    match body := entry.body:
        case e.Message():
            return "\n".join(
                filter(None, [*map(quoted, body.quotes), body.text, body.source.text if body.source else ""])
            )
        case e.File():
            return body.name
        case e.Reply() | e.Remark() | e.ToolResult() | e.Instructions():
            return body.text
        case e.Sleep() | e.Errand() | e.Recall() | e.Imported() | e.Manner() | e.Opinion():
            return body.text
        case e.MemoryCommit():
            return body.delta
        case e.Job() | e.Bulletin():
            return body.text
        case e.Order():
            return body.shown
        case e.Grant():
            return f"{authority.named(body.want)} ({body.principal})"
        case e.Mark():
            return f"#{entry.cites[0]} {body.state}"
        case e.Outcome():
            return f"#{entry.cites[0]} {body.ending}\n{body.text}".strip()
        case e.Gloss():
            return "\n".join(body.lines.values())
        case e.Sign():
            return f"{body.form} {body.type}{f' ({body.weakness})' if body.weakness else ''} {body.quote}".strip()
        case e.ToolCall():
            return f"{body.name} {body.arguments}"
        case e.Candidate():
            return f"{body.verdict}{f' ({body.why})' if body.why else ''} {body.path}: {body.text}"
        case e.Decision():
            return f"{'accepted' if body.accepted else 'rejected'} #{entry.cites[0]}"
        case e.Setback():
            return f"{body.purpose}: {body.cause} {body.detail}".strip()
        case e.Import():
            return body.source
        case e.Settle() | e.Distill():
            return f"up to #{body.upto}"
        case e.Forget() | e.Erase():
            return f"{len(entry.cites)} entries, {entry.cites[0]}..{entry.cites[-1]}"
        case e.Trim():
            return f"#{entry.cites[1]}"
        case e.Failure():
            return f"{body.cause} {body.detail}".strip()
        case e.Drop():
            return f"{body.why}: {len(entry.cites)} entries, {entry.cites[0]}..{entry.cites[-1]}"
        case e.ModelChoice():
            return f"{body.role}: {body.target.model} ({body.target.api}, window {body.target.window})"
        case e.ModelRequest():
            return f"{body.model}, about {body.estimate} tokens ({body.reason})"
        case e.Usage():
            t, time = body.tokens, "" if body.ms is None else f"{body.ms} ms"
            tokens = f"{t.input} tokens in ({t.cached} cached), {t.output} out" if t else ""
            return ", ".join(filter(None, [body.cause or "", tokens, time]))
        case e.Persona():
            return signatures.persona_id(body.public_key)
        case e.Lease():
            return f"{body.node}, epoch {entry.epoch}"
        case e.Recovery():
            return f"generation {entry.generation}, {body.lost} entries and {len(entry.cites)} bodies lost"
        case e.Freeze():
            return body.node
        case e.Handover():
            return f"{body.node} {body.address}".strip() + f", generation {entry.generation}"
        case e.Rotation():
            return body.public_key
        case e.Archive():
            return ""
        case e.Device():
            return body.name
        case e.Visit():
            return body.contract.scope + " (revoked)" * body.revoked
        case e.Closing() | e.Closed():
            return body.why
        case e.Chat() | e.Pairing():
            return body.channel
        case e.Delivery():
            return f"#{entry.cites[0]}, part {body.part + 1}: {body.state}"
        case e.Preference():
            return body.role or "auto"
        case e.Turn() | e.Seal() | e.Renewal() | e.Revocation() | e.Unpairing() | e.Position() | e.Posting() | None:
            return ""
        case _:
            assert_never(body)


def passages(transcript: Transcript) -> list[BenchPassage]:
    shown = [BenchPassage("system", transcript.system)]
    shown += [BenchPassage("tool", f"{tool.name}: {tool.description}") for tool in transcript.tools]
    for step in transcript.parts:
        if isinstance(step, UserStep):
            shown.append(BenchPassage("user", step.text, step.seq or None))
            continue
        if step.text:
            shown.append(BenchPassage("assistant", step.text, step.seq))
        for call in step.calls:
            shown.append(BenchPassage("call", f"{call.call.name} {call.call.arguments}", call.seq))
            shown.append(BenchPassage("result", call.result.text, call.answered))
    return shown


def compared(before: Sequence[BenchPassage], now: Sequence[BenchPassage]) -> tuple[int, list[int], list[BenchPassage]]:
    """How many at the start are the same, where the new ones are, and those that have gone."""
    kept = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(before, now, strict=False)))
    old, new = set(before), set(now)
    return kept, [n for n, each in enumerate(now) if each not in old], [each for each in before if each not in new]
