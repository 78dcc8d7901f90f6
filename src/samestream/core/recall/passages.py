"""Which entries recall can find."""

from typing import NamedTuple, TypeAlias, assert_never, cast

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.memory import notes

# These are the kinds that recall can find. A test holds the union equal to the table in `kinds.py`.
SearchedBody: TypeAlias = e.Message | e.Reply | e.Imported | e.ToolResult | e.File | e.MemoryCommit

TALK = kinds.names_where(lambda kind: kind.search == "talk")
SEARCHED = 200_000  # characters of a file. The index holds their terms, so a change here needs a migration


class SearchableText(NamedTuple):
    text: str
    at: int
    speaker: str  # empty for a note
    title: str = ""


def searched_body(entry: e.Entry) -> SearchedBody | None:
    """Return the entry's body if its kind is searched."""
    if not kinds.of(entry).search:
        return None
    return cast("SearchedBody | None", entry.body)


def spoken(entry: e.Entry) -> SearchableText | None:
    """None for all that repeats memory, such as summaries and earlier recalls, so that recall never finds its echo."""
    body = searched_body(entry)
    match body:
        case None:
            return None
        case e.Message() | e.Reply() if entry.actor != "resident":
            return SearchableText(body.text, entry.at, entry.actor)
        case e.ToolResult(outside=True):
            return SearchableText(body.text, entry.at, "tool")
        case e.File() if entry.actor != "agent":
            return SearchableText(f"{body.name}\n{body.text[:SEARCHED]}".strip(), entry.at, "tool")
        case e.Imported():
            return SearchableText(body.text, body.at, body.speaker)
        case e.MemoryCommit(text=str(text)) if notes.is_note(body.path):
            return SearchableText(text, entry.at, "", body.path.removeprefix("silt/").rpartition(".")[0])
        case e.MemoryCommit(text=str(text)) if notes.is_snapshot(body.path):
            return SearchableText("\n".join(filter(notes.is_item, text.splitlines())), entry.at, "", "snapshot")
        case e.Message() | e.Reply() | e.ToolResult() | e.File() | e.MemoryCommit():
            return None  # It did not meet its kind's condition above.
        case _:
            assert_never(body)
