"""Versions of the Markdown files: making one, comparing two, and applying a change.

A *version* is a `MemoryCommit` entry. A text of None stands for a file that is deleted or was never there.
"""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from samestream.core.entries import Actor, Audience, Entry, EntryDraft, MemoryCommit
from samestream.core.memory.lineage import Traces, pack_traces
from samestream.core.memory.note_format import line_key
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import clip_text
from samestream.core.trust import audiences

MAX_NOTE_DELTA_CHARS = 600  # The model is told this much of a note's change, and can read the rest.
ADDED_PREFIX = "Added: "  # In a delta, this begins each new line of the file.
AUTHOR_NAMES = {"owner": "The owner", "agent": "You", "resident": "The system"}


class ChangedBlock(NamedTuple):
    """Neighbouring lines that one change replaced, added or removed."""

    old_lines: list[str]
    new_lines: list[str]


def text_of(version: Entry | None) -> str | None:
    return version.body.text if version and isinstance(version.body, MemoryCommit) else None


def path_of(version: Entry | None) -> str:
    return version.body.path if version and isinstance(version.body, MemoryCommit) else ""


def tidy_text(text: str) -> str:
    """Even out line endings, trailing blanks and runs of empty lines. They say nothing, so changing them is no edit."""
    lines: list[str] = []
    previous_line = ""
    for raw_line in text.strip().splitlines():
        line = raw_line.rstrip()
        if line or previous_line:
            lines.append(line)
        previous_line = line
    return "\n".join(lines)


def differs_from_version(version: Entry | None, text: str | None) -> bool:
    """Return whether a file's text differs from its version by more than white space that says nothing."""
    old_text = text_of(version)
    if old_text is None or text is None:
        return old_text != text
    if old_text == text.rstrip():
        return False  # This is the usual case, and it is quicker than tidying both.
    return tidy_text(old_text) != tidy_text(text)


def draft_version(
    path: str,
    base: Entry | None,
    text: str | None,
    actor: Actor,
    sources: tuple[int, ...] = (),
    audience: Audience | None = None,
    undoes: int = 0,
    silent: bool = False,
    *,
    batch: int = 0,
    traces: Traces | None = None,
    moved_to: str = "",
) -> EntryDraft:
    """Return the entry that makes `text` the file's version after `base`. A base with another path makes it a move.

    The model is told nothing of a `silent` change.
    """
    if text is not None:
        text = tidy_text(text) if path in PERSONA_FILES else text.rstrip()
    delta = "" if silent else _describe_change(path, base, text, actor, traces or {})
    cites = (*sources, base.seq) if base else tuple(sources)
    stored_traces = None if traces is None else pack_traces(text, traces)
    body = MemoryCommit(path, text, delta, undoes, batch, stored_traces, moved_to)
    return EntryDraft(body, actor, cites, audience or audience_of(path, base))


def audience_of(path: str, base: Entry | None) -> Audience:
    """Return who may hear the version of a file that follows `base`."""
    folder_audience = audiences.of_path(path)
    if folder_audience != "owner":
        return folder_audience
    if path in PERSONA_FILES:
        return PERSONA_FILES[path]
    if base and base.audience == "shared" and text_of(base):
        return "shared"  # A note that the owner has shared stays so, until it is emptied or deleted.
    return "owner"


def diff(old: str | None, new: str | None) -> str:
    """Return the lines that differ, each behind "- " or "+ ". Empty lines are left out."""
    changes = []
    for block in changed_blocks(old, new):
        changes += [f"- {line}" for line in block.old_lines if line]
        changes += [f"+ {line}" for line in block.new_lines if line]
    return "\n".join(changes)


def changed_passage(old: str, new: str) -> tuple[str, str]:
    """Return the least passage of whole lines in which two texts differ, as it is in the old one and in the new.

    A change in this form can still be made after other parts of the file have changed. Lines that are put in anywhere
    but at the end come with the line beside them, which says where.
    """
    old_lines = old.rstrip().splitlines()
    new_lines = new.rstrip().splitlines()
    above: list[str] = []
    below: list[str] = []
    while old_lines and new_lines and old_lines[0] == new_lines[0]:
        above.append(old_lines.pop(0))
        del new_lines[0]
    while old_lines and new_lines and old_lines[-1] == new_lines[-1]:
        below.insert(0, old_lines.pop())
        del new_lines[-1]

    is_inserted = bool(below)
    while is_inserted and not "".join(old_lines).strip():
        if above:
            old_lines.insert(0, above[-1])
            new_lines.insert(0, above.pop())
        else:
            old_lines.append(below[0])
            new_lines.append(below.pop(0))
    old_passage = "\n".join(old_lines).strip("\n")
    if old_passage and old.count(old_passage) > 1:
        return old.rstrip(), new.rstrip()
    return old_passage, "\n".join(new_lines).strip("\n")


def apply_change(whole: str | None, old: str, text: str) -> str | None:
    """Return the whole file with `text` in place of `old`, or None if `old` is not there.

    If `old` is empty, the text is added at the end.
    """
    if not old:
        return _append(whole or "", text)
    if not whole:
        return None
    # A line that is exactly `old` is preferred to an earlier one that only contains it.
    own_line = re.search(rf"^{re.escape(old)}(?=[ \t]*$)", whole, re.MULTILINE)
    start = own_line.start() if own_line else whole.find(old)
    if start < 0:
        return None
    return whole[:start] + text + whole[start + len(old) :]


def _append(whole: str, text: str) -> str:
    """Add a text at the end of a file: to the list that ends it if both are items, and otherwise as a paragraph."""
    whole = whole.rstrip()
    if not whole:
        return text
    last_line = whole.rpartition("\n")[2]
    continues_list = last_line.startswith("- ") and text.startswith("- ")
    separator = "\n" if continues_list else "\n\n"
    return whole + separator + text


def changed_blocks(old: str | None, new: str | None) -> list[ChangedBlock]:
    """Return each stretch of lines in which two texts differ, once both are tidied."""
    old_lines = tidy_text(old or "").splitlines()
    new_lines = tidy_text(new or "").splitlines()
    blocks = []
    for operation, old_start, old_end, new_start, new_end in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if operation != "equal":
            blocks.append(ChangedBlock(old_lines[old_start:old_end], new_lines[new_start:new_end]))
    return blocks


def _describe_change(path: str, base: Entry | None, new_text: str | None, actor: Actor, traces: Traces) -> str:
    """Return the delta of a new version, which is what the model is told of the change."""
    author = AUTHOR_NAMES[actor]
    if new_text is None:
        return f"[{author} deleted {path}. What it said no longer holds.]"
    if base and not audiences.hears(audiences.of_path(path), base.audience):
        base = None  # The file has left a narrower audience, so its old path and text must not be told.

    if base and path_of(base) != path:
        heading = f"[{author} moved {path_of(base)} to {path}.]"
    else:
        heading = f"[{author} edited {path}.]"
    blocks = changed_blocks(text_of(base), new_text)
    told = [heading]
    # Removed lines are only counted, since a model that is shown them may take them for true.
    removed_count = sum(1 for block in blocks for line in block.old_lines if line)
    added = [line for block in blocks for line in block.new_lines if line]
    if actor != "owner" and path not in PERSONA_FILES:
        # A merge or a mended link changes lines of the owner's that the model may never have read.
        by_hand = {key for key, trace in traces.items() if trace.by_hand}
        removed_count -= sum(line_key(line) in by_hand for line in added)
        added = [line for line in added if line_key(line) not in by_hand]
    if removed_count > 0:
        told.append(f"Lines that no longer stand there: {removed_count}")
    told += [ADDED_PREFIX + line for line in added]
    delta = "\n".join(told)
    if path in PERSONA_FILES:
        return delta
    return clip_text(delta, MAX_NOTE_DELTA_CHARS)
