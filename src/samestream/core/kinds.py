"""The table of entry kinds: for every kind, what an erase, a bench, recall and the history do with its entries.

No column has a default, so a new kind gets nothing by accident. The code reads these cells instead of keeping lists
of its own. "Add an entry kind" in CONTRIBUTING.md has the steps.

The ledger's tables are built from the columns `bench`, `seen_by` and `search`. To change one of those cells for a
released kind, write a migration. A change to the first two also needs a new RENDERER.
"""

from collections.abc import Callable
from typing import Final, Literal, TypeAlias, get_args

from msgspec import Struct

from samestream.core import entries as e
from samestream.core.identity.presence import Act

# These stand for True and False, so that the table is easy to scan.
YES: Final = True
NO: Final = False

# What an erase or a forget does to an entry. With NO, the entry stays.
Erasure: TypeAlias = Literal[
    False,
    "whole",  # Its body goes if the owner chose it, if it holds the erased words, or if it rests on what goes.
    "turn",  # The same, and it also goes with the turn in which it was written.
    "round",  # The same as "turn", and it goes together with the first entry that it cites: its round of tool calls.
    "indirect",  # The same as "whole", but the owner cannot choose it by its number.
    "lines",  # Only the affected lines leave the file. This is for `MemoryCommit` alone.
]

# How an entry joins a bench. With NO, the fold passes over it.
Joining: TypeAlias = Literal[
    False,
    "row",  # It is added at the end, as a row.
    "delta",  # The same, but it tells of a change since the head was made, so it leaves when a new head comes.
    "replace",  # It stands in the place of the entries that it cites.
    "remove",  # It takes the entries that it cites off the bench, and does not join it.
    "queue",  # It waits for a turn. This is for `Message` alone.
    "take",  # It is added at the end, with the queued entries that it cites. This is for `Turn` alone.
    "head",  # It becomes the bench's head. This is for `Instructions` alone.
    "manner",  # It becomes the bench's manner. This is for `Manner` alone.
    "side",  # It ends one side request, and the visit's bench stays as it is. This is for `Errand` alone.
]

# Which visits have an entry on their bench. It is NO for a kind that joins no bench.
SeenBy: TypeAlias = Literal[
    False,
    "bench",  # Its own visit has it, and so has any other on the same bench whose audience may hear it.
    "overheard",  # The same, and the main bench also has it if it was written in a room.
    "audience",  # The same as "bench", but its own visit too has it only if that visit's audience may hear it.
    "main",  # The same as "audience", but it is on the main bench alone, wherever it was written.
    "visit",  # Its own visit alone has it.
    "all",  # It acts on every bench, whatever the audience.
]

# How recall indexes an entry. With NO, recall never finds it.
Search: TypeAlias = Literal[
    False,
    "talk",  # It is a line of a conversation, and is found with the lines around it.
    "result",  # It stands alone.
    "note",  # It stands alone until its file's next version comes. This is for `MemoryCommit` alone.
]

# How an entry brings in text that neither the owner nor the agent wrote, which exposes a turn. With NO, it never
# does, whatever it cites. The rules are in `work/untrusted_text.py`.
Others: TypeAlias = Literal[
    False,
    "all",  # Every such entry holds text of others.
    "some",  # A rule looks at the entry itself.
    "copy",  # It repeats the entries that it cites, so it exposes a turn if they would.
    "both",  # Both "some" and "copy" apply.
]


class Kind(Struct, frozen=True):
    """One row of the table."""

    content: bool  # Its body holds somebody's words.
    erase: Erasure
    bench: Joining
    seen_by: SeenBy
    search: Search
    read: bool  # A model may read it in full by its number.
    others: Others
    past: bool  # It brings the past onto the bench, within `max_tokens`. A result does so if its tool says it does.
    history: bool  # The pages' history gives it a row.
    act: Act  # The presence state must allow this before it can be appended.
    cites: int  # It cites at least this many entries. One with fewer is taken for damage.

    @property
    def is_erasable(self) -> bool:
        """Whether a forget or an erase can take such an entry."""
        return self.content and self.erase is not NO

    @property
    def can_be_chosen(self) -> bool:
        """Whether the owner may forget or erase such an entry by its number."""
        return self.is_erasable and self.erase != "indirect"


# fmt: off
TABLE: dict[type[e.AnyBody], Kind] = {
    # Turns              content erase       bench      seen_by      search    read others  past history act       cites
    e.Message:      Kind(YES,    "whole",    "queue",   "overheard", "talk",   YES, "some", NO,  YES,    "accept", 0),
    e.File:         Kind(YES,    "whole",    NO,        NO,          "result", YES, "all",  NO,  NO,     "write",  1),
    e.Turn:         Kind(NO,     NO,         "take",    "overheard", NO,       NO,  NO,     NO,  NO,     "write",  1),
    e.Remark:       Kind(YES,    "turn",     "row",     "bench",     NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.ToolCall:     Kind(YES,    "round",    "row",     "bench",     NO,       NO,  NO,     NO,  YES,    "write",  1),
    e.ToolResult:   Kind(YES,    "round",    "row",     "bench",     "result", YES, "both", YES, YES,    "write",  1),
    e.Reply:        Kind(YES,    "whole",    "row",     "overheard", "talk",   YES, "some", NO,  YES,    "write",  1),
    e.Failure:      Kind(YES,    "whole",    "row",     "overheard", NO,       NO,  NO,     NO,  YES,    "write",  1),
    e.Opinion:      Kind(YES,    "whole",    "row",     "bench",     NO,       NO,  "all",  NO,  YES,    "write",  2),

    # The bench          content erase       bench      seen_by      search    read others  past history act       cites
    e.Instructions: Kind(YES,    "indirect", "head",    "bench",     NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Recall:       Kind(YES,    "turn",     "row",     "bench",     NO,       NO,  "copy", YES, YES,    "write",  0),
    e.Drop:         Kind(NO,     NO,         "replace", "bench",     NO,       NO,  NO,     NO,  YES,    "write",  1),
    e.Trim:         Kind(NO,     NO,         "replace", "bench",     NO,       NO,  NO,     NO,  NO,     "write",  2),
    e.Sleep:        Kind(YES,    "whole",    "replace", "bench",     NO,       NO,  NO,     NO,  YES,    "write",  2),
    e.Settle:       Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "commit", 0),
    e.Setback:      Kind(YES,    "whole",    NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),

    # Requests           content erase       bench      seen_by      search    read others  past history act       cites
    e.Preference:   Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.ModelChoice:  Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.Errand:       Kind(YES,    "whole",    "side",    "bench",     NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.ModelRequest: Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "ask",    0),
    e.Usage:        Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  1),

    # Memory             content erase       bench      seen_by      search    read others  past history act       cites
    e.MemoryCommit: Kind(YES,    "lines",    "delta",   "main",      "note",   NO,  NO,     NO,  YES,    "commit", 0),
    e.Correction:   Kind(YES,    "indirect", NO,        NO,          NO,       NO,  NO,     NO,  NO,     "commit", 0),
    e.Candidate:    Kind(YES,    "whole",    NO,        NO,          NO,       NO,  NO,     NO,  NO,     "commit", 0),
    e.Decision:     Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "commit", 1),
    e.Sign:         Kind(YES,    "whole",    NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Gloss:        Kind(YES,    "turn",     "delta",   "bench",     NO,       NO,  NO,     YES, YES,    "write",  0),
    e.Import:       Kind(YES,    "whole",    NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.Imported:     Kind(YES,    "whole",    NO,        NO,          "talk",   YES, "all",  NO,  YES,    "write",  0),
    e.Distill:      Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Forget:       Kind(NO,     NO,         "remove",  "all",       NO,       NO,  NO,     NO,  YES,    "write",  1),
    e.Restoration:  Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  1),
    e.Seclusion:    Kind(NO,     NO,         "remove",  "all",       NO,       NO,  NO,     NO,  NO,     "write",  1),
    e.Retraction:   Kind(YES,    "indirect", NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  1),
    e.Erase:        Kind(NO,     NO,         "remove",  "all",       NO,       NO,  NO,     NO,  YES,    "write",  1),

    # Visits             content erase       bench      seen_by      search    read others  past history act       cites
    e.Visit:        Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.Manner:       Kind(YES,    "whole",    "manner",  "visit",     NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.Renewal:      Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.Closing:      Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Closed:       Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.Revocation:   Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),

    # Work               content erase       bench      seen_by      search    read others  past history act       cites
    e.Job:          Kind(YES,    "whole",    NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.JobChange:    Kind(YES,    "whole",    NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  2),
    e.Grant:        Kind(YES,    "whole",    NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Order:        Kind(YES,    "whole",    NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.Mark:         Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  1),
    e.Reason:       Kind(YES,    "indirect", NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  1),
    e.Outcome:      Kind(YES,    "whole",    NO,        NO,          NO,       YES, NO,     NO,  NO,     "write",  1),
    e.Bulletin:     Kind(YES,    "whole",    "row",     "audience",  NO,       NO,  NO,     NO,  YES,    "write",  0),

    # Devices, chat apps content erase       bench      seen_by      search    read others  past history act       cites
    e.Device:       Kind(YES,    NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Unpairing:    Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  1),
    e.Chat:         Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Pairing:      Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Position:     Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Posting:      Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  2),
    e.Delivery:     Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  1),

    # Custody            content erase       bench      seen_by      search    read others  past history act       cites
    e.Persona:      Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Lease:        Kind(YES,    NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Seal:         Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Rotation:     Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.Recovery:     Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.Freeze:       Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  NO,     "write",  0),
    e.Handover:     Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),
    e.Archive:      Kind(NO,     NO,         NO,        NO,          NO,       NO,  NO,     NO,  YES,    "write",  0),
}
# fmt: on


def _by_name() -> dict[str, Kind]:
    """Index the table by the names that headers hold. The program does not start while a kind has no row."""
    bodies = get_args(e.AnyBody)
    missing = [body.__name__ for body in bodies if body not in TABLE]
    if missing:
        raise TypeError(f"The table in core/kinds.py has no row for {', '.join(missing)}.")
    return {e.kind_of(body): TABLE[body] for body in bodies}


BY_NAME: Final = _by_name()

# A damaged header can name a kind that does not exist. Such an entry has no body, and recovery must get past it.
_DAMAGED: Final = Kind(
    content=NO, erase=NO, bench=NO, seen_by=NO, search=NO, read=NO, others=NO, past=NO, history=YES, act="write",
    cites=0,
)  # fmt: skip


def of(header: e.Header) -> Kind:
    """Return the row for an entry, whether or not it still has its body."""
    return BY_NAME.get(header.kind, _DAMAGED)


def of_body(body: e.AnyBody) -> Kind:
    """Return the row for a body that is about to be written. Refuse one that the ledger could not read back."""
    kind = BY_NAME.get(e.kind_of(type(body)))
    if kind is None:
        raise TypeError(f"{type(body).__name__} needs a place in AnyBody and a row in core/kinds.py.")
    return kind


def names_where(test: Callable[[Kind], bool]) -> frozenset[str]:
    """Return the names of the kinds whose rows pass the test. Call this once, at import, and keep the set."""
    return frozenset(name for name, kind in BY_NAME.items() if test(kind))
