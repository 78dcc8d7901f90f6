"""Which entries recall can find, and which text of each it indexes."""

from typing import NamedTuple, TypeAlias, assert_never, cast

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.memory import note_paths
from samestream.core.memory.note_format import is_list_item
from samestream.core.recall.note_names import aliases_of

# These are the kinds that recall can find. A test holds the union equal to the table in `kinds.py`.
SearchedBody: TypeAlias = e.Message | e.Reply | e.Imported | e.ToolResult | e.File | e.MemoryCommit

# These kinds are the lines of a conversation, and are found together with the lines around them.
TALK_KINDS = kinds.names_where(lambda kind: kind.search == "talk")

# The rest of a longer file is not searched. The index holds the terms, so a change here needs a migration.
MAX_INDEXED_FILE_CHARS = 200_000


class SearchableText(NamedTuple):
    """What the index holds of one entry."""

    text: str
    at: int  # This is when it was said, which for an imported message is not when it was stored.
    speaker: str  # This is empty for a note.
    title: str = ""  # Its words are searched as if they were in the text.
    names: tuple[str, ...] = ()  # A note is known by these: the name of its file, and its aliases.


def searchable_text_of(entry: e.Entry) -> SearchableText | None:
    """Return what recall indexes of an entry, or None if recall never finds it.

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
            text = f"{body.name}\n{body.text[:MAX_INDEXED_FILE_CHARS]}".strip()
            return SearchableText(text, entry.at, speaker="tool")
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


def searched_body(entry: e.Entry) -> SearchedBody | None:
    """Return the entry's body if its kind is searched."""
    if not kinds.of(entry).search:
        return None
    return cast("SearchedBody | None", entry.body)
