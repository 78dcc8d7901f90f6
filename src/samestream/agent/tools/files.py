"""The `read` and `write` tools."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from samestream.agent.memory.note_editor import ProposedWrite
from samestream.agent.tools import documents, file_access, notes, owners_folders, self_paths
from samestream.agent.tools.documents import SOURCE_PREFIX, Readable
from samestream.agent.tools.file_access import PLACES
from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import PlacedOrder, Tool, ToolFacts, ToolOffer, ToolRefusal
from samestream.core.entries import Audience, EntryDraft, ToolCall
from samestream.core.media import attachments, text_parts
from samestream.core.media.document_pages import page_starts
from samestream.core.media.picture_parts import pictures_that_fit
from samestream.core.media.text_parts import Room
from samestream.core.memory import note_paths
from samestream.core.memory.lineage import LineTrace
from samestream.core.memory.note_format import claim_lines
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.memory.rewrites import TracedText
from samestream.core.text import clip_text, make_encodable
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach
from samestream.core.turn.call_order import CallTraits
from samestream.home.config import Config
from samestream.ledger.store import Ledger
from samestream.media import file_edits
from samestream.memory import links
from samestream.models.answer import parse_call_arguments

MAX_FILE_BYTES = 5_000_000
HAND_LINE_CHARS = 30
MAX_HAND_LINES_NAMED = 10
RECENT_CALLS = 500  # This many tool calls are searched for the agent's own write of a file.


class ReadTool(Tool):
    """Read a file, a picture or a [[linked note]], list a folder, or read an entry such as #12."""

    facts = ToolFacts(name="read", offered="always", webhook_may_use=True, recalls_the_past=True)
    extra_arguments = ("page", "find")

    path: Annotated[str, Meta(description=f"One of, or under: {PLACES}")]
    offset: Annotated[int, Meta(ge=0, description="The character to start at")] = 0
    page: int = 0
    find: str = ""

    @classmethod
    def argument_descriptions(cls, offer: ToolOffer) -> dict[str, str]:
        return {} if offer.is_brief else {"path": f"One of, or under: {PLACES}, self/ (your manual, status, config)"}

    def traits(self, config: Config) -> CallTraits:
        return CallTraits(only_looks=True)

    def subject(self) -> str:
        return self.path

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """Return one part of the entry, file or folder."""
        content = await self._open(invocation)
        if not invocation.room:
            raise ToolRefusal("There is no room to read more now.")
        if content.picture_count and not content.text:
            part, pictures = self._pictures_of(content, invocation.long_room_tokens)
        else:
            room = Room(invocation.room, invocation.long_room_tokens)
            part = self._part_of(invocation.settings.redact(content.text), room)
            # A page of a PDF that has text is no reason to hand the talk to another model.
            is_picture_wanted = invocation.selector.target.vision or not content.picture_count or _is_blank_page(part)
            pictures = content.pictures if is_picture_wanted else ()
        if content.has_markup:
            part += f"\n[That is the page's text. For its HTML, read the path {SOURCE_PREFIX}{self.path}]"
        if not part.strip():
            return invocation.result("[nothing there]")
        if not content.source:
            return invocation.result(part, content.copies, content.outside, pictures)
        marks, corrections = invocation.lookups.corrections_of(content.source, part)
        return invocation.result(marks + part, [content.source.seq, *corrections], content.outside, pictures)

    @property
    def _wanted_page(self) -> int:
        """The page to show, or 0. Some models fill in every argument, so `find` and `offset` come first."""
        return 0 if self.find.strip() or self.offset else max(self.page, 0)

    async def _open(self, invocation: ToolInvocation) -> Readable:
        reach = invocation.reach.for_lookup()
        path = self.path.removeprefix(SOURCE_PREFIX)
        as_source = path != self.path
        page = self._wanted_page
        if re.fullmatch(r"#[0-9]{1,15}", path):
            return await documents.read_entry(invocation.ledger, reach, int(path[1:]), page, as_source)
        if attachment_seq := attachments.seq_at(path):
            return await documents.read_entry(invocation.ledger, reach, attachment_seq, page, as_source)
        if self_paths.is_self_path(path):
            found = self_paths.read(invocation, path)
            return Readable(found.text, outside=found.outside, copies=found.copies)
        if "[[" in path:
            await invocation.memory_files.catch_up(if_quick=True)
        return await _read_path(invocation, reach, _without_link(invocation.ledger, reach, path), page, as_source)

    def _part_of(self, text: str, room: Room) -> str:
        """Return the places that were looked for, or else the part from the offset, or else the page."""
        if self.find.strip():
            return text_parts.places_with(text, self.find, self.offset, room)
        page_count = len(page_starts(text)) if self._wanted_page else 0
        if page_count and self.page > page_count:
            raise ToolRefusal(f"Its last page is {page_count}.")
        if page_count:
            return text_parts.page_of(text, self.page, room)
        if self._wanted_page > 1:
            raise ToolRefusal("That has no page numbers. Use `find`, or read on with `offset`.")
        return text_parts.part_from(text, self.offset, room)

    def _pictures_of(self, content: Readable, tokens: int) -> tuple[str, tuple[bytes, ...]]:
        """Return as many pictures as fit, after the words that say which they are."""
        pictures = content.pictures[: pictures_that_fit(tokens)]
        if not pictures:
            raise ToolRefusal(f"Its last page is {content.picture_count}.")
        if content.picture_count == 1:
            return "[A picture.]", pictures
        first = max(self._wanted_page, 1)
        last = first + len(pictures) - 1
        sequel = f" For the next, read it with page {last + 1}." if last < content.picture_count else ""
        return f"[Pictures of its pages {first} to {last}, of {content.picture_count}.{sequel}]", pictures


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

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft] | PlacedOrder:
        """Write a file in workspace/ at once. Any other file is memory, so the change goes through the review."""
        if "\0" in self.text:
            raise ToolRefusal("Only text files can be written.")
        owners_file = owners_folders.locate(invocation, invocation.reach.for_lookup(), self.path)
        if owners_file:
            return await owners_folders.write(invocation, owners_file, self.text, self.old)
        name = notes.writable_name(invocation, self.path)
        _require_writable(name, invocation.audience)
        if not name.startswith("workspace/"):
            redact = invocation.settings.redact
            write = ProposedWrite(
                name, redact(self.old), redact(self.text), redact(self.quote), redact(self.outdated), self.tidying
            )
            return invocation.result(notes.write_memory(invocation, write))

        if invocation.side_turn:
            raise ToolRefusal("Only notes can be written now.")
        edit = await file_edits.prepare(invocation.settings.home.path / name, self.old, self.text)
        # A command may have put a link there meanwhile.
        if notes.writable_name(invocation, self.path) != name:
            raise ToolRefusal("That path has just changed. Try again.")
        edit.save()
        return invocation.result("Written.")


def _is_blank_page(part: str) -> bool:
    """Return whether a page has nothing but its heading and the line on how to read on, as a scanned one does."""
    return all(line.startswith("[") for line in part.splitlines())


def _without_link(ledger: Ledger, reach: Reach, path_text: str) -> str:
    """Return the path that a [[link]] leads to. Any other text is a path already."""
    if not path_text.lstrip("!").startswith("[["):
        return path_text
    paths = links.resolve_link(ledger, path_text, heard_by=reach.audience) if reach.notes else []
    if not paths:
        raise ToolRefusal("No note has that name. `recall` may find it.")
    return paths[0]


async def _read_path(invocation: ToolInvocation, reach: Reach, path_text: str, page: int, as_source: bool) -> Readable:
    """Read a file, or list those names in a folder that the visit may read. A sleep sees its own changes."""
    owners_path = owners_folders.locate(invocation, reach, path_text)
    if owners_path and owners_path.is_dir():
        return Readable(owners_folders.list_names(owners_path), outside=True)
    if owners_path:
        return await documents.open_document(documents.load_file(owners_path, page, as_source), None, True)
    ledger = invocation.ledger
    path, name = file_access.resolve(invocation.settings.home, ledger, reach, path_text, invocation.touched)
    if not name:
        return Readable(PLACES)
    drafted = invocation.note_editor.drafts.texts
    if path.is_dir() or any(drafted_path.startswith(f"{name}/") for drafted_path in drafted):
        shown = [
            child
            for child in _list_folder(path, name, drafted)
            if file_access.may_read(ledger, reach, f"{name}/{child.rstrip('/')}")
        ]
        return Readable(make_encodable("\n".join(shown)))

    if not (name in drafted or name in PERSONA_FILES or note_paths.is_note(name) or note_paths.is_snapshot(name)):
        file = documents.load_file(path, page, as_source)
        outside = name.startswith("workspace/") and not _agent_wrote(ledger, path.name)
        return await documents.open_document(file, None, outside)

    invocation.memory_files.commit_hand_edits_of(name)  # The result must cite the version that it shows.
    text = drafted[name] if name in drafted else _read_text(path)
    if text is None:
        raise ToolRefusal("That note is gone.")
    if invocation.side_turn and note_paths.is_note(name):
        text += _remark_on_hand_lines(invocation.note_editor.drafts.file(name))
    return Readable(text, ledger.version(name))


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
