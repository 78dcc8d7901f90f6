"""Keeping the head of the bench current: the instructions, the tools, the persona files and the index of notes."""

from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from samestream.core import notes, persona, versions
from samestream.core.entries import Draft, Instructions
from samestream.mind import keeping, prompts, tools
from samestream.mind.setting import Setting
from samestream.words import SamestreamError, Words

MOST_DELTAS = 20  # of the owner's. More, as when a folder is copied in, make a new head instead
LONGEST_INDEX = 1500  # characters; fewer in a small window


@cache
def instructions() -> Instructions:
    return Instructions(prompts.filled("instructions"), prompts.filled("tools"), tools.SPECS)


def refresh(setting: Setting) -> list[Words]:
    """Put hand edits and changed instructions on the ledger. Gives what was wrong with the files."""
    problems = keeping.take_in(setting)
    with suppress(SamestreamError):  # if the note cannot be written, it is tried again at the next request
        keeping.expire(setting)
    flooded = (
        sum(row.entry.kind == "memory_commit" and row.entry.actor == "owner" for row in setting.stream.bench.rows)
        > MOST_DELTAS
    )
    given = head.body if (head := setting.stream.bench.instructions) else None
    if flooded or not isinstance(given, Instructions) or replace(given, index="") != instructions():
        rewrite(setting)
    return problems


def rewrite(setting: Setting) -> None:
    """A new head, with the deltas folded into it. It costs the provider's cache."""
    stream = setting.stream
    listed = [path for path in stream.ledger.files() if notes.is_note(path) and not versions.is_private(path)]
    index = notes.index(listed, min(LONGEST_INDEX, setting.model.target.window // 10))
    cites = tuple(sorted(version.seq for version in persona.current(stream.bench).values()))
    stream.append(Draft(replace(instructions(), index=index), cites=cites, audience="owner" if index else "shared"))
