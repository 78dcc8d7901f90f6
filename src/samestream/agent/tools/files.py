"""The `read` and `write` tools."""

import re
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta

from samestream.agent.tools import file_access
from samestream.agent.tools.file_access import PLACES
from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import Tool, ToolFacts, ToolRefusal
from samestream.core.entries import Audience, Candidate, Entry, EntryDraft, ReviewReason, ToolCall
from samestream.core.memory import note_paths, review, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.entry_by_number import full_text
from samestream.core.text import make_encodable
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach
from samestream.home import disk
from samestream.home.folder import Home
from samestream.ledger import benches
from samestream.ledger.store import Ledger
from samestream.memory import files
from samestream.models.answer import parse_call_arguments

MAX_FILE_BYTES = 5_000_000
RECENT_CALLS = 500  # This many tool calls are searched for the agent's own write of a file.
# The model is told this of a write that the review did not simply accept.
REVIEW_EXPLANATIONS: dict[ReviewReason | None, str] = {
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
    """This is a text that `read` has found, and where it came from."""

    text: str
    source: Entry | None = None  # The text is a copy of this entry.
    outside: bool = False  # The text comes neither from the owner nor from memory.


class ReadTool(Tool):
    """Read a text file, list a folder, or read all of an entry such as #12."""

    facts = ToolFacts(name="read", offered="always", webhook_may_use=True, recalls_the_past=True)

    path: Annotated[str, Meta(description=f"One of, or under: {PLACES}")]
    offset: Annotated[int, Meta(ge=0, description="The character to start at, for a long file")] = 0

    def subject(self) -> str:
        return self.path

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """Return one page of the entry, file or folder."""
        reach = invocation.reach.for_lookup()
        if re.fullmatch(r"#[0-9]{1,15}", self.path):
            content = _read_entry(invocation.ledger, reach, int(self.path[1:]))
        else:
            content = _read_path(invocation.settings.home, invocation.ledger, reach, self.path, invocation.touched)
        text = invocation.settings.redact(content.text)
        end = self.offset + invocation.room
        page = text[self.offset : end]
        if end < len(text):
            page = f"{page}\n[{len(text) - end} more characters: read on with offset {end}]"
        if not page.strip():
            return invocation.result("[nothing there]")
        copies = [content.source.seq] if content.source else []
        return invocation.result(page, copies, outside=content.outside)


class WriteTool(Tool):
    """Create a text file or replace all of it. With `old`, replace only that passage."""

    facts = ToolFacts(name="write", offered="always", webhook_may_use=False, recalls_the_past=False)

    path: str
    text: str
    old: Annotated[str, Meta(description="Exact text that occurs once in the file")] = ""
    quote: Annotated[str, Meta(description="Outside workspace/: the owner's exact words that this rests on")] = ""

    def subject(self) -> str:
        return self.path

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """Write a file in workspace/ at once. Any other file is memory, so the change goes through the review."""
        visit_state = invocation.live_visit.state
        if not visit_state.contract.permissions.emit_snapshots or visit_state.is_public:
            raise ToolRefusal("Nothing can be written in this visit.")
        reach = invocation.reach.for_lookup()
        home = invocation.settings.home
        path, name = file_access.resolve(home, invocation.ledger, reach, self.path, invocation.touched)
        _require_writable(name, invocation.audience)
        if path.is_dir() or "\0" in self.text:
            raise ToolRefusal("Only text files can be written.")
        if self.old:
            count = _read_text(path).count(self.old)
            if count != 1:
                raise ToolRefusal(f"`old` occurs {count} times in that file; it must occur once.")
        if not name.startswith("workspace/"):
            return invocation.result(self._propose(invocation, name))
        new_text = _read_text(path).replace(self.old, self.text) if self.old else self.text
        disk.save_keeping_format(path, new_text)
        return invocation.result("Written.")

    def _propose(self, invocation: ToolInvocation, name: str) -> str:
        """Put a change to memory through the review, and say what came of it."""
        rows = invocation.bench.rows
        redact = invocation.settings.redact
        if name not in PERSONA_FILES and not note_paths.is_note(name):
            raise ToolRefusal("A note's name ends in .md.")
        if len(self.text.encode()) >= files.max_bytes(name):
            raise ToolRefusal(f"That file can hold at most {files.max_bytes(name):,} bytes.")
        invocation.memory_files.commit_hand_edits()
        old = self.old or redact(invocation.memory_files.read(name) or "")
        if versions.tidy_text(old) == versions.tidy_text(self.text):
            return "That changes nothing."

        turn = [row.entry for row in rows if row.entry.seq >= min(invocation.messages)]
        # The call cites the model's remark, and the remark cites the request.
        remark_seq = invocation.call.cites[0]
        request = next(entry.cites[0] for entry in turn if entry.seq == remark_seq)
        text = redact(self.text)
        proposed = review.ProposedWrite(name, old, text, redact(self.quote), is_whole_file=not self.old)
        context = invocation.proposals.review_context(invocation.audience, rows, name, text)
        reviewed = review.review_write(proposed, turn, request, context)
        invocation.proposals.record(reviewed)
        candidate = reviewed.body
        assert isinstance(candidate, Candidate)
        if candidate.verdict == "reject":
            raise ToolRefusal(f"Not written: {REVIEW_EXPLANATIONS[candidate.why]}.")
        if candidate.why:
            return f"It waits for the owner's review, as {REVIEW_EXPLANATIONS[candidate.why]}."
        return "Written."


def _read_entry(ledger: Ledger, reach: Reach, seq: int) -> ReadText:
    """Read all of an entry. One that is out of reach is refused just as one that does not exist."""
    entry = benches.entry_in_reach(ledger, reach, seq)
    whole = full_text(entry) if entry else None
    if whole is None:
        raise ToolRefusal("There is no such message or result.")
    return ReadText(whole.text, entry, whole.outside)


def _read_path(home: Home, ledger: Ledger, reach: Reach, path_text: str, touched: list[Audience]) -> ReadText:
    """Read a file, or list those names in a folder that the visit may read."""
    path, name = file_access.resolve(home, ledger, reach, path_text, touched)
    if not name:
        return ReadText(PLACES)
    if not path.is_dir():
        outside = name.startswith("workspace/") and not _agent_wrote(ledger, path.name)
        return ReadText(_read_text(path), ledger.version(name), outside)
    shown = [child for child in path.iterdir() if file_access.may_read(ledger, reach, f"{name}/{child.name}")]
    names = sorted(f"{child.name}/" if child.is_dir() else child.name for child in shown)
    return ReadText(make_encodable("\n".join(names)))


def _require_writable(name: str, audience: Audience) -> None:
    """Refuse a place that is not written this way, or that more people can read than may hear this turn."""
    if name.startswith("skills/"):
        raise ToolRefusal("Propose a skill with the action install_skill.")
    if name.startswith("snapshots/"):
        raise ToolRefusal("A snapshot is written when its visit closes.")
    if name.startswith("workspace/") and not audiences.hears(audiences.of_path(name), audience):
        place = audiences.narrowed_path("silt/" if audiences.is_private(audience) else "workspace/", audience)
        raise ToolRefusal(f"This turn has seen what that place may not hold. Use {place}.")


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
