"""Which entries recall can find, and which text of each it indexes."""

import math
from typing import NamedTuple, TypeAlias, assert_never, cast

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.media.document_pages import place_of
from samestream.core.memory import note_paths
from samestream.core.memory.note_format import is_list_item
from samestream.core.recall.file_parts import MAX_FILE_PARTS
from samestream.core.recall.note_names import aliases_of

# These are the kinds that recall can find. A test holds the union equal to the table in `kinds.py`.
SearchedBody: TypeAlias = e.Message | e.Reply | e.Imported | e.ToolResult | e.File | e.MemoryCommit

# These kinds are the lines of a conversation, and are found together with the lines around them.
TALK_KINDS = kinds.names_where(lambda kind: kind.search == "talk")

# A longer file is indexed in parts of this length. The index holds their terms, so a change here needs a migration.
FILE_PART_CHARS = 200_000
PART_OVERLAP_CHARS = 200  # A part begins this far back in the one before, so that no word is lost between the two.


class SearchableText(NamedTuple):
    """What the index holds of one entry."""

    text: str
    at: int  # This is when it was said, which for an imported message is not when it was stored.
    speaker: str  # This is empty for a note.
    title: str = ""  # Its words are searched as if they were in the text.
    names: tuple[str, ...] = ()  # A note is known by these: the name of its file, and its aliases.
    place: str = ""  # A later part of a file begins under this heading, such as that of a page.


def count_parts(entry: e.Entry) -> int:
    """Return how many passages a searchable entry has. Only a long file has more than one."""
    if not isinstance(entry.body, e.File):
        return 1
    return min(max(math.ceil(len(entry.body.text) / FILE_PART_CHARS), 1), MAX_FILE_PARTS)


def searchable_text_of(entry: e.Entry, part: int = 0) -> SearchableText | None:
    """Return what recall indexes of an entry, or of that part of a file. It is None if recall never finds the entry.

    What only repeats memory is left out, such as a summary or the result of an earlier search. Otherwise each search
    would find the copies that the last one made.
    """
    body = searched_body(entry)
    match body:
        case None:
            return None
        case e.Message() | e.Reply() if entry.actor != "resident":
            return SearchableText(body.text, entry.at, speaker=entry.actor)
        case e.ToolResult(outside=True):
            return SearchableText(body.text, entry.at, speaker="tool")
        case e.File() if entry.actor != "agent":
            return _part_of_file(body, entry.at, part)
        case e.Imported():
            return SearchableText(body.text, body.at, speaker=body.speaker)
        case e.MemoryCommit(text=str(text)) if note_paths.is_note(body.path):
            name_without_suffix = body.path.removeprefix("silt/").rpartition(".")[0]
            names = (name_without_suffix.rpartition("/")[2], *aliases_of(text))
            return SearchableText(text, entry.at, speaker="", title=name_without_suffix, names=names)
        case e.MemoryCommit(text=str(text)) if note_paths.is_snapshot(body.path):
            items = filter(is_list_item, text.splitlines())  # The rest is the same YAML in every snapshot.
            return SearchableText("\n".join(items), entry.at, speaker="", title="snapshot")
        case e.Message() | e.Reply() | e.ToolResult() | e.File() | e.MemoryCommit():
            return None  # It did not meet its kind's condition above.
        case _:
            assert_never(body)


def _part_of_file(file: e.File, at: int, part: int) -> SearchableText:
    end = (part + 1) * FILE_PART_CHARS
    if not part:
        return SearchableText(f"{file.name}\n{file.text[:end]}".strip(), at, speaker="tool")
    start = part * FILE_PART_CHARS - PART_OVERLAP_CHARS
    return SearchableText(file.text[start:end], at, speaker="tool", place=place_of(file.text, start))


def searched_body(entry: e.Entry) -> SearchedBody | None:
    """Return the entry's body if its kind is searched."""
    if not kinds.of(entry).search:
        return None
    return cast("SearchedBody | None", entry.body)
