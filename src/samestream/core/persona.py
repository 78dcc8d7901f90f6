"""The persona files, and what a model is told when one changes."""

from difflib import SequenceMatcher

from samestream.core.entries import Actor, Audience, Draft, Entry, MemoryCommit
from samestream.core.fold import Bench, versions

PERSONA_FILES: dict[str, Audience] = {"soul.md": "shared", "identity.md": "shared", "user.md": "owner"}


def current(bench: Bench) -> dict[str, Entry]:
    """The newest version of each file."""
    return {version.body.path: version for version in versions(bench) if isinstance(version.body, MemoryCommit)}


def text_of(version: Entry | None) -> str | None:
    return version.body.text if version and isinstance(version.body, MemoryCommit) else None


def tidy(text: str) -> str:
    """Line endings, trailing blanks and runs of empty lines say nothing, so changing them is no edit."""
    lines = [line.rstrip() for line in text.strip().splitlines()]
    return "\n".join(line for line, before in zip(lines, ["", *lines], strict=False) if line or before)


def commit(path: str, base: Entry | None, text: str | None, actor: Actor, cites: tuple[int, ...] = ()) -> list[Draft]:
    """The entry that makes `text` the file's version: one, or none if nothing changed."""
    old, new = text_of(base), None if text is None else tidy(text)
    if new == old:
        return []
    body = MemoryCommit(path, new, _delta(path, old or "", new, "The owner" if actor == "owner" else "You"))
    return [Draft(body, actor, (*cites, *([base.seq] if base else [])), PERSONA_FILES[path])]


def _delta(path: str, old: str, new: str | None, who: str) -> str:
    if new is None:
        return f"[{who} deleted {path}. What it said no longer holds.]"
    before, after = old.splitlines(), new.splitlines()
    changes: list[str] = []
    for change, i, j, k, n in SequenceMatcher(None, before, after).get_opcodes():
        if change != "equal":
            changes += [f"Removed: {line}" for line in before[i:j] if line]
            changes += [f"Added: {line}" for line in after[k:n] if line]
    return "\n".join([f"[{who} edited {path}.]", *changes])
