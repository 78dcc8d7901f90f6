"""The `read` and `write` tools."""

import re
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta

from samestream.agent.memory import memory_files
from samestream.agent.tools import file_access
from samestream.agent.tools.file_access import PLACES
from samestream.agent.tools.tool import Tool, ToolInvocation, ToolRefusal
from samestream.core.bench.transcript import told
from samestream.core.entries import (
    Candidate,
    Entry,
    EntryDraft,
    File,
    Imported,
    Message,
    Outcome,
    Reply,
    ReviewReason,
    ToolCall,
    ToolResult,
)
from samestream.core.media import attachments
from samestream.core.memory import notes, review, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import encodable
from samestream.core.trust import audiences
from samestream.home import disk
from samestream.ledger import benches
from samestream.memory import files
from samestream.models.wire import as_object

LARGEST_FILE = 5_000_000
RECENT_CALLS = 500
DOUBTS: dict[ReviewReason | None, str] = {
    "unquoted": "`quote` is not in the owner's messages, or a file's text, in your view",
    "not_owner": "only the owner's own words can change that file",
    "unsupported": "it does not keep to the owner's words",
    "known": "that is already noted",
    "passing": "moods and lapses do not belong there",
    "edited": "the owner has just edited that file. Read it again first",
    "removes": "it removes lines on other subjects",
    "wider": "others can read that note",
    "full": "that file is in every request, and has no more room. Use a note in silt/",
    "contract": "this visit's contract does not let the persona change. Use a note in silt/",
    "public": "groups can see that file",
    "policy": "the owner reviews every change",
}


class ReadText(NamedTuple):
    text: str
    source: Entry | None = None  # the entry that it copies
    outside: bool = False  # it does not come from memory


class ReadTool(Tool):
    """Read a text file, list a folder, or read all of an entry such as #12."""

    path: Annotated[str, Meta(description=f"One of, or under: {PLACES}")]
    offset: Annotated[int, Meta(ge=0, description="The character to start at, for a long file")] = 0

    def run(self, use: ToolInvocation) -> list[EntryDraft]:
        found = self._whole(use)
        text, end = use.context.secrets.scrub(found.text), self.offset + use.room
        page = text[self.offset : end]
        if end < len(text):
            page = f"{page}\n[{len(text) - end} more characters: read on with offset {end}]"
        if not page.strip():
            return use.done("[nothing there]")
        return use.done(page, [found.source.seq] if found.source else [], found.outside)

    def _whole(self, use: ToolInvocation) -> ReadText:
        context, reach = use.context, use.context.reach()
        if re.fullmatch(r"#[0-9]{1,15}", self.path):
            entry = benches.in_reach(context.ledger, reach, int(self.path[1:]))
            if entry and isinstance(entry.body, Message | Reply | Imported | ToolResult):
                return ReadText(told(entry) if entry.kind == "message" else entry.body.text, entry)
            if entry and isinstance(entry.body, Outcome):
                return ReadText(entry.body.text, entry, True)
            if entry and isinstance(entry.body, File):
                return ReadText(
                    attachments.readable(entry.body) or "[That file has no text.]", entry, entry.actor != "agent"
                )
            raise ToolRefusal("There is no such message or result.")
        path, name = file_access.confined(context, reach, self.path, use.touched)
        if not name:
            return ReadText(PLACES)
        if not path.is_dir():
            outside = name.startswith("workspace/") and not _is_own(use, path.name)
            return ReadText(_text(path), context.ledger.version(name), outside)
        shown = [child for child in path.iterdir() if file_access.may_read(context, reach, f"{name}/{child.name}")]
        names = sorted(child.name + "/" * child.is_dir() for child in shown)
        return ReadText(encodable("\n".join(names)))


class WriteTool(Tool):
    """Create a text file or replace all of it. With `old`, replace only that passage."""

    path: str
    text: str
    old: Annotated[str, Meta(description="Exact text that occurs once in the file")] = ""
    quote: Annotated[str, Meta(description="Outside workspace/: the owner's exact words that this rests on")] = ""

    def run(self, use: ToolInvocation) -> list[EntryDraft]:
        if not use.context.contract.permissions.emit_snapshots or use.context.live_visit.state.is_public:
            raise ToolRefusal("Nothing can be written in this visit.")
        path, name = file_access.confined(use.context, use.context.reach(), self.path, use.touched)
        if name.startswith("skills/"):
            raise ToolRefusal("Propose a skill with the action install_skill.")
        if name.startswith("snapshots/"):
            raise ToolRefusal("A snapshot is written when its visit closes.")
        if name.startswith("workspace/") and not audiences.hears(audiences.of_path(name), use.audience):
            place = audiences.housed("silt/" if audiences.is_private(use.audience) else "workspace/", use.audience)
            raise ToolRefusal(f"This turn has seen what that place may not hold. Use {place}.")
        if path.is_dir() or "\0" in self.text:
            raise ToolRefusal("Only text files can be written.")
        if self.old and (count := _text(path).count(self.old)) != 1:
            raise ToolRefusal(f"`old` occurs {count} times in that file; it must occur once.")
        if not name.startswith("workspace/"):
            return use.done(self._propose(use, name))
        disk.save(path, _text(path).replace(self.old, self.text) if self.old else self.text)
        return use.done("Written.")

    def _propose(self, use: ToolInvocation, name: str) -> str:
        context, bench = use.context, use.context.live_visit.bench
        if name not in PERSONA_FILES and not notes.is_note(name):
            raise ToolRefusal("A note's name ends in .md.")
        if len(self.text.encode()) >= files.largest(name):
            raise ToolRefusal(f"That file can hold at most {files.largest(name):,} bytes.")
        memory_files.take_in(context)
        old = self.old or context.secrets.scrub(files.read(context.home, name) or "")
        if versions.tidy(old) == versions.tidy(self.text):
            return "That changes nothing."
        turn = [row.entry for row in bench.rows if row.entry.seq >= min(use.messages)]
        asked = next(entry.cites[0] for entry in turn if entry.seq == use.call.cites[0])
        text, quote = map(context.secrets.scrub, (self.text, self.quote))
        writing = review.ProposedWrite(name, old, text, quote, whole=not self.old)
        reviewed = review.of_write(
            writing, turn, asked, memory_files.grounds(context, use.audience, bench.rows, name, text)
        )
        memory_files.propose(context, reviewed)
        candidate = reviewed.body
        assert isinstance(candidate, Candidate)
        if candidate.verdict == "reject":
            raise ToolRefusal(f"Not written: {DOUBTS[candidate.why]}.")
        return f"It waits for the owner's review, as {DOUBTS[candidate.why]}." if candidate.why else "Written."


def _is_own(use: ToolInvocation, name: str) -> bool:
    """Whether the agent has lately written a file of that name. Reading its own words back makes them no evidence."""
    calls = [entry.body for entry in use.context.ledger.last(RECENT_CALLS, ["tool_call"])]
    writes = [as_object(call.arguments) for call in calls if isinstance(call, ToolCall) and call.name == "write"]
    return any(str(each.get("path")).rpartition("/")[2] == name for each in writes)


def _text(path: Path) -> str:
    if path.stat().st_size > LARGEST_FILE:
        raise ToolRefusal(f"That file is over {LARGEST_FILE:,} bytes.")
    if "\0" in (text := path.read_text(encoding="utf-8-sig")):
        raise ToolRefusal("That file is not text.")
    return text
