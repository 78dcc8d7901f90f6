"""The API's types for notes, their versions, and the changes that wait for the owner."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from samestream.core.api.history import LoggedEntry
from samestream.core.identity.handshake import Seq, StateVersion

MAX_LISTED_FILES = 5000

CandidateKind: TypeAlias = Literal["edit", "delete", "move", "merge"]
NotePath: TypeAlias = Annotated[str, Meta(max_length=1000)]


class NoteEditRequest(Struct, frozen=True):
    """The owner's edit of a note or a persona file.

    A `text` of null deletes the file. `base` is the version that was edited, or 0 if there was no such file.
    """

    path: NotePath
    text: str | None
    base: Seq = 0


class FactProposal(Struct, frozen=True):
    """A fact that a limited device proposes, and the name of the note that it belongs in."""

    note: str
    fact: str


class NoteInfo(Struct, frozen=True):
    """The current version of a note or a persona file. `text` is null once the file is deleted."""

    path: str
    seq: int
    at: str
    actor: str
    audience: str
    text: str | None


class SharePlan(Struct, frozen=True):
    """A note that can be shared, and the groups that are admitted now, each as its chat app and its id."""

    path: str
    groups: list[str]


class NoteVersion(Struct, frozen=True):
    """One version of a file, and the entries that it rests on.

    `undoes` is the change or the batch that it takes back, if any, and `batch` the one that it belongs to. A deletion
    has `moved_to` if the file was moved or merged.
    """

    seq: int
    at: str
    actor: str
    node: str | None
    state_version: StateVersion
    path: str
    audience: str
    diff: str
    undoes: int | None
    quote: str | None
    sources: list[LoggedEntry]
    batch: int = 0
    moved_from: str | None = None
    moved_to: str | None = None


class PendingCandidate(Struct, frozen=True):
    """A change to a file that waits for the owner. `why` names the rule that made it wait.

    `kind` says what accepting it does. A file that is moved or merged goes `to` another path, and has no `diff`.
    """

    seq: int
    path: str
    diff: str
    quote: str
    why: str | None
    sources: tuple[int, ...]
    kind: CandidateKind = "edit"
    to: str | None = None


class CandidateQuery(Struct, frozen=True):
    """This names a change that waits."""

    seq: Seq = 0


class CandidateDecision(Struct, frozen=True):
    """The owner's decision on a change that waits."""

    accept: bool


class NoteMoveRequest(Struct, frozen=True):
    """The owner renames or moves a note.

    `to` is a new name in the same folder, a folder, or a path in `silt/`. It may leave out the suffix.
    """

    name: NotePath
    to: NotePath


class NoteMove(Struct, frozen=True):
    """A move that has been made. `relinked` lists the other files whose links now lead to the new path."""

    seq: int
    old_path: str
    path: str
    old_audience: str
    audience: str
    relinked: list[str]


class PathQuery(Struct, frozen=True):
    """This names a file or a folder by its exact path in the home. A folder's ends in a slash."""

    path: NotePath = ""


class OpenedFile(Struct, frozen=True):
    """What is at a path: a `note`, with the notes that each of its links may mean.

    If the note is gone, `moved_to` says where to, or `deletion` is the change whose undo restores it.
    """

    note: NoteInfo | None
    links: dict[str, list[str]]
    moved_to: str | None
    deletion: int | None


class ListQuery(Struct, frozen=True):
    """This asks for the start of a list. `path` is the folder to list, and `text` is what to search for."""

    path: NotePath = ""
    text: Annotated[str, Meta(max_length=200)] = ""
    limit: Annotated[int, Meta(ge=1, le=MAX_LISTED_FILES)] = 100


class ListedFile(Struct, frozen=True):
    """A file in a list, or a folder with the number of `files` below it. `excerpt` is a line of the file's text."""

    path: str
    files: int = 1
    seq: int | None = None
    at: str | None = None
    excerpt: str = ""


class FileList(Struct, frozen=True):
    """The start of a list, and how many `more` items follow it."""

    items: list[ListedFile]
    more: int


class EditConflict(Struct, frozen=True):
    """How an edit stands to a file that has changed since it was begun.

    - `path` and `seq` are where the file is now and its version, which is 0 if it has been deleted.
    - `theirs` is the diff of what changed meanwhile, and `mine` that of the edit.
    - `combined` is the text with both changes. Where they touch the same lines, it has both wordings.
    """

    path: str
    seq: int
    theirs: str
    mine: str
    combined: str
