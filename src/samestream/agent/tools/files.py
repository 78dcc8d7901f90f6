"""The `read` and `write` tools."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta

from samestream.agent.memory.note_editor import ProposedWrite
from samestream.agent.tools import file_access, notes
from samestream.agent.tools.file_access import PLACES
from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import Tool, ToolFacts, ToolRefusal
from samestream.core.entries import Audience, Entry, EntryDraft, ToolCall
from samestream.core.memory import note_paths
from samestream.core.memory.lineage import LineTrace
from samestream.core.memory.note_format import claim_lines
from samestream.core.memory.rewrites import TracedText
from samestream.core.recall.entry_by_number import full_text
from samestream.core.text import clip_text, make_encodable
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach
from samestream.core.turn.call_order import CallTraits
from samestream.home import disk
from samestream.home.config import Config
from samestream.ledger import benches
from samestream.ledger.store import Ledger
from samestream.memory import links
from samestream.models.answer import parse_call_arguments

MAX_FILE_BYTES = 5_000_000
HAND_LINE_CHARS = 30
MAX_HAND_LINES_NAMED = 10
RECENT_CALLS = 500  # This many tool calls are searched for the agent's own write of a file.


class ReadText(NamedTuple):
    """This is a text that `read` has found, and where it came from."""

    text: str
    source: Entry | None = None  # The text is a copy of this entry.
    outside: bool = False  # The text comes neither from the owner nor from memory.


class ReadTool(Tool):
    """Read a text file or a [[linked note]], list a folder, or read all of an entry such as #12."""

    facts = ToolFacts(name="read", offered="always", webhook_may_use=True, recalls_the_past=True)

    path: Annotated[str, Meta(description=f"One of, or under: {PLACES}")]
    offset: Annotated[int, Meta(ge=0, description="The character to start at, for a long file")] = 0

    def traits(self, config: Config) -> CallTraits:
        return CallTraits(only_looks=True)

    def subject(self) -> str:
        return self.path

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """Return one page of the entry, file or folder."""
        reach = invocation.reach.for_lookup()
        if re.fullmatch(r"#[0-9]{1,15}", self.path):
            content = _read_entry(invocation.ledger, reach, int(self.path[1:]))
        else:
            if "[[" in self.path:
                await invocation.memory_files.catch_up(if_quick=True)
            content = _read_path(invocation, reach, _without_link(invocation.ledger, reach, self.path))
        text = invocation.settings.redact(content.text)
        if not invocation.room:
            raise ToolRefusal("There is no room to read more now.")
        end = self.offset + invocation.room
        page = text[self.offset : end]
        if end < len(text):
            page = f"{page}\n[{len(text) - end} more characters: read on with offset {end}]"
        if not page.strip():
            return invocation.result("[nothing there]")
        if not content.source:
            return invocation.result(page, outside=content.outside)
        marks, corrections = invocation.lookups.corrections_of(content.source, page)
        return invocation.result(marks + page, [content.source.seq, *corrections], outside=content.outside)


class WriteTool(Tool):
    """Create a text file or replace all of it. With `old`, replace only that passage. An empty note is deleted."""

    facts = ToolFacts(name="write", offered="always", webhook_may_use=False, recalls_the_past=False)
    extra_arguments = ("outdated", "tidying")

    path: str
    text: str
    old: Annotated[str, Meta(description="Exact text that occurs once in the file")] = ""
    quote: Annotated[str, Meta(description="For a note: the exact words that it rests on, each quote on a line")] = ""
    outdated: Annotated[str, Meta(description="Exact words of the talk or summary that this makes untrue")] = ""
    tidying: Annotated[bool, Meta(description="No fact changes: it only tidies, or adds the `quote`")] = False

    def subject(self) -> str:
        return self.path

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """Write a file in workspace/ at once. Any other file is memory, so the change goes through the review."""
        name = notes.writable_name(invocation, self.path)
        _require_writable(name, invocation.audience)
        if "\0" in self.text:
            raise ToolRefusal("Only text files can be written.")
        if not name.startswith("workspace/"):
            redact = invocation.settings.redact
            write = ProposedWrite(
                name, redact(self.old), redact(self.text), redact(self.quote), redact(self.outdated), self.tidying
            )
            return invocation.result(notes.write_memory(invocation, write))

        if invocation.side_turn:
            raise ToolRefusal("Only notes can be written now.")
        path = invocation.settings.home.path / name
        new_text = self.text
        if self.old:
            old_text = _read_text(path)
            notes.require_once(self.old, old_text)
            new_text = old_text.replace(self.old, self.text)
        disk.save_keeping_format(path, new_text)
        return invocation.result("Written.")


def _read_entry(ledger: Ledger, reach: Reach, seq: int) -> ReadText:
    """Read all of an entry. One that is out of reach is refused just as one that does not exist."""
    entry = benches.entry_in_reach(ledger, reach, seq)
    whole = full_text(entry) if entry else None
    if whole is None:
        raise ToolRefusal("There is no such message or result.")
    return ReadText(whole.text, entry, whole.outside)


def _without_link(ledger: Ledger, reach: Reach, path_text: str) -> str:
    """Return the path that a [[link]] leads to. Any other text is a path already."""
    if not path_text.lstrip("!").startswith("[["):
        return path_text
    paths = links.resolve_link(ledger, path_text, heard_by=reach.audience) if reach.notes else []
    if not paths:
        raise ToolRefusal("No note has that name. `recall` may find it.")
    return paths[0]


def _read_path(invocation: ToolInvocation, reach: Reach, path_text: str) -> ReadText:
    """Read a file, or list those names in a folder that the visit may read. A sleep sees its own changes."""
    ledger = invocation.ledger
    path, name = file_access.resolve(invocation.settings.home, ledger, reach, path_text, invocation.touched)
    if not name:
        return ReadText(PLACES)
    drafted = invocation.note_editor.drafts.texts
    if path.is_dir() or any(drafted_path.startswith(f"{name}/") for drafted_path in drafted):
        shown = [
            child
            for child in _list_folder(path, name, drafted)
            if file_access.may_read(ledger, reach, f"{name}/{child.rstrip('/')}")
        ]
        return ReadText(make_encodable("\n".join(shown)))

    invocation.memory_files.commit_hand_edits_of(name)  # The result must cite the version that it shows.
    text = drafted[name] if name in drafted else _read_text(path)
    if text is None:
        raise ToolRefusal("That note is gone.")
    if invocation.side_turn and note_paths.is_note(name):
        text += _remark_on_hand_lines(invocation.note_editor.drafts.file(name))
    outside = name.startswith("workspace/") and not _agent_wrote(ledger, path.name)
    return ReadText(text, ledger.version(name), outside)


def _list_folder(path: Path, name: str, drafted: Mapping[str, str | None]) -> list[str]:
    """Return the names in a folder as it will be with the drafted files. That of a folder ends in a slash."""
    children = list(path.iterdir()) if path.is_dir() else []
    names = {f"{child.name}/" if child.is_dir() else child.name for child in children}
    for drafted_path, text in drafted.items():
        if drafted_path.startswith(f"{name}/"):
            child, slash, _ = drafted_path.removeprefix(f"{name}/").partition("/")
            if text is None:
                names.discard(child)
            else:
                names.add(child + slash)
    return sorted(names)


def _remark_on_hand_lines(note: TracedText) -> str:
    """Say which lines the owner wrote, so that a sleep need not put a question to find that out."""
    claims = claim_lines(note.text or "")
    by_hand = [key for key in claims if note.traces.get(key, LineTrace()).by_hand]
    if not by_hand:
        return ""
    if by_hand == claims:
        return "\n[Your owner wrote all of this by hand.]"
    openings = ", ".join(f'"{clip_text(key, HAND_LINE_CHARS)}"' for key in by_hand[:MAX_HAND_LINES_NAMED])
    return f"\n[Your owner wrote {len(by_hand)} of these lines by hand: {openings}]"


def _require_writable(name: str, audience: Audience) -> None:
    """Refuse a place that is not written this way, or that more people can read than may hear this turn."""
    if name.startswith("skills/"):
        raise ToolRefusal("Propose a skill with the action install_skill.")
    if name.startswith("snapshots/"):
        raise ToolRefusal("A snapshot is written when its visit closes.")
    if name.startswith("workspace/") and not audiences.hears(audiences.of_path(name), audience):
        place = audiences.narrowed_path("silt/" if audiences.is_private(audience) else "workspace/", audience)
        raise ToolRefusal(f"This turn has seen private or local-only memory, so it cannot write there. Use {place}.")


def _agent_wrote(ledger: Ledger, name: str) -> bool:
    """Return whether the agent lately wrote a file of that name. Its own words, read back, are no evidence."""
    calls = [entry.body for entry in ledger.last(RECENT_CALLS, ["tool_call"])]
    writes = [call for call in calls if isinstance(call, ToolCall) and call.name == WriteTool.facts.name]
    return any(str(parse_call_arguments(call.arguments).get("path")).rpartition("/")[2] == name for call in writes)


def _read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ToolRefusal(f"That file is over {MAX_FILE_BYTES:,} bytes.")
    text = path.read_text(encoding="utf-8-sig")
    if "\0" in text:
        raise ToolRefusal("That file is not text.")
    return text
