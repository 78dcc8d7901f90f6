"""Forgetting and erasing. The files change first, so that after a crash no file can bring erased words back."""

import asyncio
import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from samestream.agent.bench import head
from samestream.agent.symbols import visit_symbols
from samestream.agent.visit_context import VisitContext
from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.core.channels import admission
from samestream.core.entries import (
    Actor,
    Candidate,
    Entry,
    EntryDraft,
    Erase,
    Forget,
    Imported,
    MemoryCommit,
    Reply,
    Sign,
    Sleep,
    ToolCall,
)
from samestream.core.erasure.plan import CONTENT, ErasurePlan, plain
from samestream.core.fold import sources
from samestream.core.history import entry_text
from samestream.core.memory import notes, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.passages import TALK
from samestream.core.symbols import forms
from samestream.errors import RequestError, SamestreamError, VagueSelectionError
from samestream.home.disk import explained, write
from samestream.ledger import benches
from samestream.memory import erasure, files, provenance, recall
from samestream.models.wire import as_object

SHOWN = 10
RETRY = 60  # seconds
CITES = 5000  # in one entry


@dataclass
class PreparedErasure:
    plan: ErasurePlan
    texts: dict[str, str | None]  # the files that change, as they will be
    summaries: list[tuple[Entry, str]]  # those on the bench that go, with what is left of each


def planned(context: VisitContext, asked: ErasureRequest) -> PreparedErasure:
    """This reads the ledger from the first entry that may be chosen, so for a text or a range all of it."""
    ledger = context.ledger
    chosen, after = _chooser(context, asked)
    plan = ErasurePlan(
        chosen, ledger.get, plain(context.secrets.scrub(asked.text or "")), forms.key(asked.symbol or "")
    )
    while page := ledger.after(after):
        for entry in page:
            plan.add(entry)
        after = page[-1].seq
    plan.close()
    texts: dict[str, str | None] = {}
    for version in ledger.some(seq for seq in ledger.files(deleted=True).values() if seq in plan.gone):
        path, struck = versions.path_of(version), plan.struck.get(version.seq, set())
        whole = versions.text_of(version) if path in context.tree.unread else files.read(context.home, path)
        lines = (whole or "").splitlines()
        kept = "\n".join(line for line in lines if context.secrets.scrub(line).strip() not in struck)
        texts[path] = kept if kept.strip() or (lines and path in PERSONA_FILES) else None
    if ended := {path for path, text in texts.items() if text is None}:  # no older version may pass for the current one
        plan.gone |= {each.seq: each.kind for each in ledger.every(MemoryCommit) if versions.path_of(each) in ended}
    seated = [entry for entry in benches.summaries(ledger) if entry.seq in plan.gone]
    return PreparedErasure(
        plan, texts, [(each, plan.rest_of(each.body.text)) for each in seated if isinstance(each.body, Sleep)]
    )


def described(context: VisitContext, asked: ErasureRequest, work: PreparedErasure) -> ErasureResult:
    ledger, gone = context.ledger, work.plan.gone
    first = ledger.some(sorted(seq for seq, kind in gone.items() if kind in TALK)[:SHOWN])
    changes = {
        path: versions.diff(versions.text_of(ledger.version(path)), text and context.secrets.scrub(text))
        for path, text in work.texts.items()
    }
    return ErasureResult(
        done=asked.confirm,
        kinds=dict(Counter(gone.values())),
        preview=[entry_text.logged(entry, None) for entry in first],
        files={path: diff for path, diff in changes.items() if diff},
        summary="\n".join(versions.diff(entry_text.describe(entry), rest) for entry, rest in work.summaries),
        left=_left(context, work),
    )


def carry_out(context: VisitContext, asked: ErasureRequest, work: PreparedErasure) -> None:
    writer, gone, drafts = context.writer, set(work.plan.gone), []
    for path, text in work.texts.items():
        if path not in context.tree.unread:
            files.write(context.home, path, text)
        if text is not None or not asked.erase:
            base = writer.ledger.version(path)
            drafts.append(versions.commit(path, base, text and context.secrets.scrub(text), "owner", silent=True))
    for entry, rest in work.summaries:
        if rest and isinstance(entry.body, Sleep):
            body, view = Sleep(entry.body.place, rest, entry.body.why), entry.view
            drafts.append(EntryDraft(body, "owner", (entry.cites[0], entry.seq), view=view))
    messages = writer.ledger.some(seq for seq in gone if asked.erase and work.plan.gone[seq] == "message")
    if asked.erase:
        typed, name = map(entry_text.describe, messages), plain(asked.note or "")

        def holds(text: str) -> bool:
            return work.plan.holds(text) or bool(name and text.startswith("/") and name in plain(text))

        erasure.wipe(context.home, holds, typed, [path for path, text in work.texts.items() if text is None])
    gone |= benches.heads_over(writer.ledger, sorted(gone))
    for bench in [live_visit.bench for live_visit in (writer.main, *writer.live_visits.values())]:
        if bench.instructions and (drafts or any(entry.seq in gone for entry in sources(bench))):
            gone.add(bench.instructions.seq)  # a bench without a head gets a new one, even after a crash
    mark = Erase(admission.posts(messages)) if asked.erase else Forget()
    made = writer.main.commit(*drafts, *marks(mark, "owner", sorted(gone)))
    writer.notices.strike(gone)
    with suppress(SamestreamError):  # the next start or request makes up for it
        for version in [entry for entry in made if entry.kind == "memory_commit"][-1:]:
            context.tree.mark(version)
        head.refresh(context)


def marks(body: Erase | Forget, actor: Actor, seqs: Sequence[int]) -> list[EntryDraft]:
    """Where it takes several, only the first has the body's fields."""
    starts = range(0, len(seqs), CITES)
    return [EntryDraft(type(body)() if at else body, actor, tuple(seqs[at : at + CITES]), "shared") for at in starts]


def begin_scrub(context: VisitContext) -> None:
    with explained(context.home.scrubbing):
        write(context.home.scrubbing, "")


def scrub(context: VisitContext) -> None:
    """Take an erase through to the last byte, if one is unfinished. If that fails it is tried again."""

    def again() -> None:
        with suppress(SamestreamError):
            scrub(context)

    if context.services.retry:
        context.services.retry.cancel()
    if context.home.scrubbing.exists():
        try:
            context.ledger.database.scrub()
        except SamestreamError as error:
            context.services.retry = asyncio.get_running_loop().call_later(RETRY, again)
            raise SamestreamError("removal.unfinished", why=error) from error
        context.home.scrubbing.unlink()


def _left(context: VisitContext, work: PreparedErasure) -> list[str]:
    """Files that stay as they are, though their text or their name may hold the words."""
    ledger, plan = context.ledger, work.plan
    calls = [entry.body for entry in ledger.some(seq for seq, kind in plan.gone.items() if kind == "tool_call")]
    paths = [str(as_object(c.arguments).get("path")) for c in calls if isinstance(c, ToolCall) and c.name == "write"]
    written = [path for path in paths if "workspace/" in path and os.path.lexists(context.home.path / path)]
    kept = [path for path in ledger.files() if notes.is_note(path) and work.texts.get(path, "") is not None]
    named = [path for path in kept if plan.text and plan.text in plain(path.removeprefix("silt/"))]
    return sorted({*written, *named, *context.tree.unread, *erasure.holding(context.home, plan.holds)})


def _chooser(context: VisitContext, asked: ErasureRequest) -> tuple[Callable[[Entry], bool], int]:
    """Gives the test for an entry, and a seq up to which none passes it."""
    ledger = context.ledger
    ways = asked.seqs or None, asked.text, asked.note, asked.symbol, asked.since or asked.until or None
    if sum(way is not None for way in ways) != 1:
        raise VagueSelectionError("request.choose")
    if asked.symbol is not None:
        return _of_symbol(context, asked.symbol)
    if asked.text is not None:
        if len(plain(asked.text)) < (3 if plain(asked.text).isascii() else 2):
            raise VagueSelectionError("request.short_text")
        return lambda _: False, 0
    if span := recall.between(asked.since, asked.until, context.config.zone):
        return (
            lambda e: e.kind in TALK and span[0] <= (e.body.at if isinstance(e.body, Imported) else e.at) < span[1],
            0,
        )
    seqs = set(asked.seqs)
    if asked.note is not None:
        past = list(provenance.lineage(ledger, provenance.named(ledger, asked.note, deleted=True)))
        paths = {versions.path_of(version) for version in past}
        seqs = {version.seq for version in past}
        return lambda e: e.seq in seqs or (isinstance(e.body, Candidate) and e.body.path in paths), 0
    kinds = {entry.seq: entry.kind for entry in ledger.some(seqs)}
    for seq in sorted(seqs):
        if kinds.get(seq) not in CONTENT or kinds[seq] == "instructions":
            raise RequestError("request.no_content", seq=seq)
    reply = ledger.latest(Reply, before=min(seqs))  # from the start of the turn, since a tool round goes whole
    return lambda e: e.seq in seqs, reply.seq if reply else 0


def _of_symbol(context: VisitContext, form: str) -> tuple[Callable[[Entry], bool], int]:
    """Its signs, and the agent's reports of it. The messages that they quote stay."""
    key = forms.key(visit_symbols.named(context, form).form)

    def chosen(entry: Entry) -> bool:
        if isinstance(call := entry.body, ToolCall) and call.name == "symbol":
            return forms.key(str(as_object(call.arguments).get("form"))) == key
        return isinstance(entry.body, Sign) and forms.key(entry.body.form) == key

    reply = context.ledger.latest(Reply, before=next(filter(chosen, context.writer.symbol_store.signs)).seq)
    return chosen, reply.seq if reply else 0
