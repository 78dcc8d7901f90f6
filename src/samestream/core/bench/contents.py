"""Questions about a folded bench: what a request rests on, who may hear its answer, and whether it has only grown."""

from samestream.core import entries as e
from samestream.core.entries import Entry
from samestream.core.fold import Bench
from samestream.core.trust.audiences import narrowest


def entries_in_request(bench: Bench) -> list[Entry]:
    """Return the entries that a request from this bench is made of. Its digest depends on their order."""
    head = [entry for entry in (bench.instructions, bench.manner) if entry]
    conversation = [row.entry for row in bench.rows]
    return [*head, *bench.files, *conversation]


def answer_audience_of(bench: Bench) -> e.Audience:
    """Return the audience of whatever a model says once it has seen this bench, since it may repeat any row."""
    row_audiences = {row.entry.audience for row in bench.rows}
    return narrowest(bench.view.audience, row_audiences)


def has_file_deltas(bench: Bench) -> bool:
    """Return whether the rows hold versions of files, which a new head would take off the bench."""
    return any(row.entry.kind == "memory_commit" for row in bench.rows)


def is_at_step_limit(bench: Bench) -> bool:
    """Return whether the turn under way has had its last result, so that only its reply can follow."""
    for row in reversed(bench.rows):
        if isinstance(row.entry.body, e.ToolResult):
            return row.entry.body.last
        if row.entry.kind in ("reply", "failure"):
            break
    return False


def is_continuation_of(later: Bench, earlier: Bench) -> bool:
    """Return whether the later bench begins with the rows of the earlier one, or an entry has rewritten it since."""
    if later.rewritten > earlier.rewritten:
        return True
    return later.rows[: len(earlier.rows)] == earlier.rows
