"""Builders of entries, benches, views, targets and contracts, for tests of pure rules that need no ledger.

An entry's builder takes its seq first. Its `header` keywords are those of `entry`.
"""

from msgspec.structs import asdict, replace

from samestream.core import entries as e
from samestream.core.fold import Row, fold
from samestream.core.trust.contracts import PRESETS
from samestream.core.trust.visits import VisitState

NOON = 1_777_896_000_000  # 2026-05-04 at 12:00 UTC, a Monday
CLOCK = "Mon 12:00"


def entry(seq, body, *, actor="resident", cites=(), audience="owner", visit=0, bench=0, at=NOON, generation=1, epoch=0):
    """Make an entry with any body. It has no hashes, so it is no part of a chain."""
    return e.Entry(
        seq=seq,
        at=at,
        kind=e.kind_of(type(body)),
        visit=visit,
        bench=bench,
        audience=audience,
        actor=actor,
        generation=generation,
        epoch=epoch,
        cites=tuple(cites),
        digest=b"",
        prev=b"",
        salt=b"",
        body=body,
    )


def erased(whole):
    """Return the entry as an erase leaves it: a header without a body."""
    return replace(whole, body=None)


def stored(seq, draft, **header):
    """Return the entry that a draft becomes at `seq`."""
    cites = [cite if cite > 0 else seq + cite for cite in draft.cites]
    if draft.audience:
        header["audience"] = draft.audience
    return entry(seq, draft.body, actor=draft.actor, cites=cites, **header)


def message(seq, text="Hello.", *, actor="owner", clock=CLOCK, speaker="", quotes=(), files=(), source=None, **header):
    body = e.Message(text, clock, "line", f"key-{seq}", speaker, tuple(quotes), files=tuple(files), source=source)
    return entry(seq, body, actor=actor, **header)


def turn(seq, *messages, **header):
    """Make the entry that takes the messages with those seqs from the queue to the bench."""
    return entry(seq, e.Turn(), cites=messages, **header)


def reply(seq, text="Hi.", *, actor="agent", stop="end", **header):
    return entry(seq, e.Reply(text, stop), actor=actor, **header)


def remark(seq, text="", **header):
    return entry(seq, e.Remark(text, "openai/model"), actor="agent", **header)


def tool_call(seq, remark_seq, name="read", arguments="{}", **header):
    return entry(seq, e.ToolCall(f"call-{seq}", name, arguments), actor="agent", cites=[remark_seq], **header)


def tool_result(seq, call_seq, text="Done.", *, outside=False, **header):
    return entry(seq, e.ToolResult(text, "done", outside), cites=[call_seq], **header)


def imported(seq, text, *, own=True, said_at=NOON, speaker="Ada", **header):
    return entry(seq, e.Imported(f"id-{seq}", said_at, speaker, text, f"key-{seq}", own), **header)


def version(seq, path, text, *, actor="agent", delta="", **header):
    """Make a version of a note or a persona file. A text of None deletes the file."""
    return entry(seq, e.MemoryCommit(path, text, delta), actor=actor, **header)


def question(seq, text="Hello.", **header):
    """Make two entries from `seq` on: the owner's message, and the turn that takes it."""
    return [message(seq, text, **header), turn(seq + 1, seq, **header)]


def exchange(seq, text="Hello.", answer="Hi.", **header):
    """Make three entries from `seq` on: the owner's message, its turn and the reply."""
    return [*question(seq, text, **header), reply(seq + 2, answer, cites=[seq + 1, seq], **header)]


def tool_round(seq, text="Done.", *, name="read", outside=False, **header):
    """Make three entries from `seq` on: a remark, one call, and its result with that text."""
    return [
        remark(seq, **header),
        tool_call(seq + 1, seq, name, **header),
        tool_result(seq + 2, seq + 1, text, outside=outside, **header),
    ]


def view(visit=0, audience="owner", bench=0):
    return e.View(visit, audience, bench)


def bench_of(*entries, view=e.MAIN):
    """Fold the entries. A message is among the rows only once a turn has taken it."""
    return fold(entries, view)


def rows_of(*entries):
    """Make a row of each entry, at the place of its own seq and without a fold."""
    return [Row(each.seq, each) for each in entries]


def seqs_of(rows):
    return [row.entry.seq for row in rows]


def target(*, api="openai", model="model", window=100_000, tools=True, local=False, **others):
    return e.Target(api, model, window, tools, local, **others)


def contract(scope="continuity", **changes):
    """Return a scope's preset with changes. A keyword names a field of the contract, or one of its permissions."""
    preset = PRESETS[scope]
    permissions = {name: changes.pop(name, allowed) for name, allowed in asdict(preset.permissions).items()}
    changes.setdefault("permissions", e.Permissions(**permissions))
    return replace(preset, **changes)


def visit_state(visit=1, terms=None, *, audience="owner", bench=0, began_at=NOON, **state):
    """Make the state of a visit. Its `terms` are a `Visit`, by default the standing one under `continuity`."""
    return VisitState(view(visit, audience, bench), terms or e.Visit(contract()), began_at, **state)
