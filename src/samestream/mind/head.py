"""Keeping the head of the bench current: the instructions, the tools and the persona files."""

from functools import cache
from pathlib import Path

from samestream.core import persona
from samestream.core.entries import Draft, Instructions
from samestream.memory import persona_files
from samestream.mind import tools
from samestream.mind.setting import Setting
from samestream.mind.stream import Stream
from samestream.words import Words


@cache
def instructions() -> Instructions:
    prompts = Path(__file__).with_name("prompts")
    text, tool_text = ((prompts / name).read_text(encoding="utf-8").strip() for name in ("instructions.md", "tools.md"))
    return Instructions(text, tool_text, tools.SPECS)


def refresh(setting: Setting) -> list[Words]:
    """Put hand edits and changed instructions on the ledger. Gives what was wrong with the files."""
    stream = setting.stream
    edits, problems = persona_files.hand_edits(setting.home, stream.bench, setting.secrets.scrub)
    stream.commit(*edits)
    if not stream.bench.instructions or stream.bench.instructions.body != instructions():
        rewrite(stream)
    return problems


def rewrite(stream: Stream) -> None:
    """A new head, with the deltas folded into it. It costs the provider's cache."""
    cites = tuple(sorted(version.seq for version in persona.current(stream.bench).values()))
    stream.append(Draft(instructions(), cites=cites, audience="shared"))
