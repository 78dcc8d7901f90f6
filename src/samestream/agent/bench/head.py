"""Keeping the head of a bench current: the instructions, the tools, the persona files and the index of notes."""

from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from samestream.agent import prompts, tools
from samestream.agent.memory import memory_files
from samestream.agent.symbols import visit_symbols
from samestream.agent.visit_context import VisitContext
from samestream.core import fold
from samestream.core.entries import Entry, EntryDraft, Instructions, MemoryCommit
from samestream.core.memory import notes, persona_files, versions
from samestream.core.symbols import glossary
from samestream.core.trust import audiences, contracts
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.work import catalogue

MOST_DELTAS = 20  # of the owner's. More, as when a folder is copied in, make a new head instead
LONGEST_INDEX = 1500  # characters; fewer in a small window


@lru_cache(32)
def instructions(
    models: tuple[str, ...] = (), bounds: str = "", with_symbols: bool = True, actions: str = ""
) -> Instructions:
    """`bounds` names the prompt that tells a narrower visit where it is."""
    text = " ".join(map(prompts.filled, filter(None, ["instructions", bounds])))
    return Instructions(text, prompts.filled("tools"), tools.specs(models, with_symbols, actions))


def refresh(context: VisitContext) -> list[Phrase]:
    """Put hand edits and changed instructions on the ledger. Gives what was wrong with the files."""
    problems = memory_files.take_in(context)
    with suppress(SamestreamError):  # if the note cannot be written, it is tried again at the next request
        memory_files.expire(context)
    if is_stale(context):
        rewrite(context)
    return problems


def rewrite(context: VisitContext) -> None:
    """A new head, with the deltas folded into it. It costs the provider's cache."""
    context.live_visit.append(draft(context))


def draft(context: VisitContext) -> EntryDraft:
    lines = visit_symbols.in_head(context)
    cites = [
        *(version.seq for version in _files(context).values()),
        *glossary.sources(context.writer.symbol_store.known, lines),
    ]
    return EntryDraft(replace(_fixed(context), index=_index(context), symbols=lines), cites=tuple(sorted(cites)))


def is_stale(context: VisitContext) -> bool:
    bench = context.live_visit.bench
    if not bench.instructions or not isinstance(given := bench.instructions.body, Instructions):
        return True
    if replace(given, index="", symbols={}) != _fixed(context):
        return True
    if not bench.view.bench:
        return sum(delta.actor == "owner" for delta in fold.versions(bench)[len(bench.files) :]) > MOST_DELTAS
    changed = given.index and context.ledger.latest_seq([MemoryCommit]) > bench.instructions.seq
    return bool(changed) and not set(given.index.splitlines()) <= set(_index(context).splitlines())


def _fixed(context: VisitContext) -> Instructions:
    view, contract, models = context.live_visit.view, context.contract, tuple(context.services.models)
    acts = context.is_roomy and (context.live_visit.state.is_trusted or not view.bench)
    actions = catalogue.brief(context.config, contract, context.home) if acts else ""
    if not view.bench:
        return instructions(models, "", context.is_roomy, actions)
    if audiences.is_room(view.audience):
        given = instructions((), "in_room", False)
    else:
        given = instructions(
            models,
            "in_visit" if contracts.sees_past(contract) else "without_past",
            visit_symbols.may_change(context) and context.is_roomy,
            actions,
        )
    texts = {name: text for name, version in _files(context).items() if (text := versions.text_of(version))}
    return replace(given, files=texts)


def _files(context: VisitContext) -> dict[str, Entry]:
    past = context.contract.permissions.recall_past_projects
    listener = context.live_visit.view.audience if past else "shared"
    current = persona_files.current(context.writer.main.bench)
    return {name: version for name, version in current.items() if audiences.hears(listener, version.audience)}


def _index(context: VisitContext) -> str:
    contract, listener = context.contract, context.live_visit.view.audience
    if not contracts.sees_past(contract):
        return ""
    listed = [path for path in context.ledger.files(heard_by=listener) if notes.is_note(path)]
    share = contract.max_tokens // 4 if context.live_visit.view.bench else LONGEST_INDEX
    return notes.index(listed, min(LONGEST_INDEX, context.model.target.window // 10, share))
