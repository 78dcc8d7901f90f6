"""Versions of the Markdown files: making one, telling of it, and undoing it."""

import re
from difflib import SequenceMatcher

from samestream.core.entries import Actor, Audience, Entry, EntryDraft, MemoryCommit
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust import audiences

LONGEST_DELTA = 600  # characters, for a note: the model can read the rest


def text_of(version: Entry | None) -> str | None:
    return version.body.text if version and isinstance(version.body, MemoryCommit) else None


def path_of(version: Entry | None) -> str:
    return version.body.path if version and isinstance(version.body, MemoryCommit) else ""


def tidy(text: str) -> str:
    """Line endings, trailing blanks and runs of empty lines say nothing, so changing them is no edit."""
    lines = [line.rstrip() for line in text.strip().splitlines()]
    return "\n".join(line for line, before in zip(lines, ["", *lines], strict=False) if line or before)


def differs(version: Entry | None, text: str | None) -> bool:
    old = text_of(version)
    if old is None or text is None:
        return old != text
    return old != text.rstrip() and tidy(old) != tidy(text)


def commit(
    path: str,
    base: Entry | None,
    text: str | None,
    actor: Actor,
    sources: tuple[int, ...] = (),
    audience: Audience | None = None,
    undoes: int = 0,
    silent: bool = False,
) -> EntryDraft:
    """The entry that makes `text` the file's version. A `base` with another path makes it a move."""
    if text is not None:
        text = tidy(text) if path in PERSONA_FILES else text.rstrip()
    body = MemoryCommit(path, text, "" if silent else _delta(path, base, text, actor), undoes)
    return EntryDraft(body, actor, (*sources, *([base.seq] if base else [])), audience or audience_of(path, base))


def audience_of(path: str, base: Entry | None) -> Audience:
    if (placed := audiences.of_path(path)) != "owner":
        return placed
    return PERSONA_FILES.get(path) or ("shared" if base and text_of(base) and base.audience == "shared" else "owner")


def diff(old: str | None, new: str | None, removed: str = "- ", added: str = "+ ") -> str:
    changes = [
        mark + line
        for before, after in _blocks(tidy(old or ""), tidy(new or ""))
        for mark, lines in ((removed, before), (added, after))
        for line in lines
        if line
    ]
    return "\n".join(changes)


def patched(whole: str | None, old: str, text: str) -> str | None:
    """None if `old` is not there. With no `old`, `text` goes at the end."""
    if old:  # a line of its own comes before one that begins with the same words
        alone = re.search(rf"^{re.escape(old)}(?=[ \t]*$)", whole or "", re.MULTILINE)
        at = alone.start() if alone else (whole or "").find(old)
        return whole[:at] + text + whole[at + len(old) :] if whole and at >= 0 else None
    whole = (whole or "").rstrip()
    in_list = whole.rpartition("\n")[2].startswith("- ") and text.startswith("- ")
    return whole + ("\n" if in_list else "\n\n") + text if whole else text


def reverted(before: str | None, after: str | None, now: str) -> str | None:
    """`now` without the change from `before` to `after`. None if those lines have changed again since."""
    lines = now.splitlines()
    for old, new in _blocks(tidy(before or ""), tidy(after or "")):
        wanted, bare = [line for line in new if line], [line.rstrip() for line in lines]
        if not all(bare.count(line) == 1 for line in wanted):
            return None
        places = [bare.index(line) for line in wanted]
        lines = [line for n, line in enumerate(lines) if n not in places]
        at = min(places, default=len(lines))
        lines[at:at] = old
    return "\n".join(lines)


def _blocks(old: str, new: str) -> list[tuple[list[str], list[str]]]:
    before, after = old.splitlines(), new.splitlines()
    changes = SequenceMatcher(None, before, after).get_opcodes()
    return [(before[i:j], after[k:n]) for change, i, j, k, n in changes if change != "equal"]


def _delta(path: str, base: Entry | None, new: str | None, actor: Actor) -> str:
    who = {"owner": "The owner", "agent": "You", "resident": "The system"}[actor]
    if new is None:
        return f"[{who} deleted {path}. What it said no longer holds.]"
    if base and not audiences.hears(audiences.of_path(path), base.audience):
        base = None
    what = f"moved {path_of(base)} to" if base and path_of(base) != path else "edited"
    told = f"[{who} {what} {path}.]\n{diff(text_of(base), new, 'Removed: ', 'Added: ')}".rstrip()
    return told if path in PERSONA_FILES or len(told) <= LONGEST_DELTA else f"{told[:LONGEST_DELTA]}…"
