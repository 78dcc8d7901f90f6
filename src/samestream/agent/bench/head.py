"""Keeping the head of a bench current: the instructions, the tools, the persona files and the index of notes."""

from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from samestream.agent import prompts, tools
from samestream.agent.memory import commits
from samestream.agent.symbols import signs
from samestream.agent.visit_context import VisitContext
from samestream.core import fold
from samestream.core.entries import Entry, EntryDraft, Instructions, MemoryCommit
from samestream.core.memory import notes, persona_files, versions
from samestream.core.symbols import glossary
from samestream.core.trust import audiences, contracts
from samestream.i18n import Phrase, SamestreamError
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


def refresh(setting: VisitContext) -> list[Phrase]:
    """Put hand edits and changed instructions on the ledger. Gives what was wrong with the files."""
    problems = commits.take_in(setting)
    with suppress(SamestreamError):  # if the note cannot be written, it is tried again at the next request
        commits.expire(setting)
    if is_stale(setting):
        rewrite(setting)
    return problems


def rewrite(setting: VisitContext) -> None:
    """A new head, with the deltas folded into it. It costs the provider's cache."""
    setting.seat.append(draft(setting))


def draft(setting: VisitContext) -> EntryDraft:
    lines = signs.in_head(setting)
    cites = [
        *(version.seq for version in _files(setting).values()),
        *glossary.sources(setting.stream.lexicon.known, lines),
    ]
    return EntryDraft(replace(_fixed(setting), index=_index(setting), symbols=lines), cites=tuple(sorted(cites)))


def is_stale(setting: VisitContext) -> bool:
    bench = setting.seat.bench
    if not bench.instructions or not isinstance(given := bench.instructions.body, Instructions):
        return True
    if replace(given, index="", symbols={}) != _fixed(setting):
        return True
    if not bench.view.bench:
        return sum(delta.actor == "owner" for delta in fold.versions(bench)[len(bench.files) :]) > MOST_DELTAS
    changed = given.index and setting.ledger.latest_seq([MemoryCommit]) > bench.instructions.seq
    return bool(changed) and not set(given.index.splitlines()) <= set(_index(setting).splitlines())


def _fixed(setting: VisitContext) -> Instructions:
    view, contract, models = setting.seat.view, setting.contract, tuple(setting.house.models)
    acts = setting.is_roomy and (setting.seat.stay.is_trusted or not view.bench)
    actions = catalogue.brief(setting.config, contract, setting.home) if acts else ""
    if not view.bench:
        return instructions(models, "", setting.is_roomy, actions)
    if audiences.is_room(view.audience):
        given = instructions((), "in_room", False)
    else:
        given = instructions(
            models,
            "in_visit" if contracts.sees_past(contract) else "without_past",
            signs.may_change(setting) and setting.is_roomy,
            actions,
        )
    texts = {name: text for name, version in _files(setting).items() if (text := versions.text_of(version))}
    return replace(given, files=texts)


def _files(setting: VisitContext) -> dict[str, Entry]:
    past = setting.contract.permissions.recall_past_projects
    listener = setting.seat.view.audience if past else "shared"
    current = persona_files.current(setting.stream.main.bench)
    return {name: version for name, version in current.items() if audiences.hears(listener, version.audience)}


def _index(setting: VisitContext) -> str:
    contract, listener = setting.contract, setting.seat.view.audience
    if not contracts.sees_past(contract):
        return ""
    listed = [path for path in setting.ledger.files(heard_by=listener) if notes.is_note(path)]
    share = contract.max_tokens // 4 if setting.seat.view.bench else LONGEST_INDEX
    return notes.index(listed, min(LONGEST_INDEX, setting.model.target.window // 10, share))
