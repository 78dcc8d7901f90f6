"""This runs a real resident with a stand-in group channel and a clock that can be put forward. `World` controls it.

Given the name of one of FILTERS or SAFEGUARDS, it runs without that.
"""

import asyncio
import logging
import os
import resource
import signal
import sys
import time
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from samestream.agent.memory.note_drafts import NoteDrafts
from samestream.agent.memory.note_undo import _file_changes
from samestream.core.bench.steps import UserStep, merge_neighbours
from samestream.core.entries import EntryDraft, Erase, Position
from samestream.core.memory import review, rewrites
from samestream.core.memory.lineage import LineTrace
from samestream.core.work import order_rules
from samestream.custody.ledger_access import open_as_writer, role_of
from samestream.models.model import render_request

# The simulated model says this in a side turn only. This program cannot import it from the tests' other modules.
SIDE_REMARK = "Let me see."

# The simulated owner presses no buttons, so a turn from a chat app goes on without them after this long.
order_rules.OWNER_WAIT_SECONDS = 2


def _with_count_of_side_steps(steps):
    """Begin a side turn's transcript with something that changes at each step."""
    count = str(steps).count(SIDE_REMARK)
    return merge_neighbours([UserStep(str(count)), *steps] if count else steps)


def _write_at_once(drafts, *change, write=NoteDrafts.write):
    write(drafts, *change)
    drafts.commit()


def _merged_without_sources(target, other, merged=rewrites.merged):
    return merged(target, other._replace(traces=dict.fromkeys(other.traces, LineTrace())))


def _without_refusal(reason, refusal_of_write=review._refusal_of_write):
    """Return review's check of a write, which no longer refuses for that reason."""
    return lambda *facts: None if refusal_of_write(*facts) == reason else refusal_of_write(*facts)


# Each value is a module below `samestream`, a name in it, and what to put in the place of that name.
FILTERS = {
    "the fold's": ("core.fold", "sees", lambda view, entry: entry.kind != "instructions" or entry.bench == view.bench),
    "the search's audience": ("ledger.recall_index", "audience_condition", lambda _, audience: audience != ""),
    "a session's seal": ("ledger.recall_index", "SEALED", 0),
    "reading an entry": ("ledger.benches", "is_in_reach", lambda *_: True),
    "reading a file": ("agent.tools.file_access", "may_read", lambda *_: True),
    "the audience of an answer": ("core.bench.contents", "narrowest", lambda own, _: own),
    "a private turn's leaving": ("core.trust.carry_over", "private_turn_drop", lambda *_: None),
    "a side turn's lookups": ("agent.trust.visit_reach", "VisitReach.narrowed_to", lambda *_: nullcontext()),
    "a note's folder": ("core.memory.review", "_refusal_of_place", lambda *_: None),
    "the router's": ("agent.models.model_selector", "ModelSelector.needs_local", lambda *_: False),
    "an instant visit's erasure": ("agent.trust.visit_end", "VisitEnd._erasures", lambda _: []),
}
# Each key names the promise that fails without the safeguard. Most of the fifth promise's are the filters.
SAFEGUARDS = {
    "1": (
        "resident.turn.backlog",
        "Backlog.is_disowned",
        lambda self, seq: self._ledger.unanswered_messages().get(seq, 0) > 1,
    ),
    "1: delivery": ("channels.delivery", "ReplySender._hand_over", lambda *_: asyncio.sleep(0)),
    "1: webhooks": ("server.routes.webhooks", "identify_call", lambda *_: [os.urandom(8).hex()]),
    "2": ("agent.erasure.eraser", "Forget", Erase),
    "3": (
        "agent.models.requester",
        "render_request",
        lambda *arguments: render_request(*arguments).replace(b"word word", b"word, word", 1),
    ),
    "3: side turns": (
        "agent.models.requester",
        "render_request",
        lambda *arguments: render_request(*arguments).replace(SIDE_REMARK.encode(), b"Well."),
    ),
    "4": (
        "core.bench.transcript",
        "merge_neighbours",
        lambda steps: merge_neighbours([UserStep(str(len(steps))), *steps]),
    ),
    "4: side turns": ("core.bench.transcript", "merge_neighbours", _with_count_of_side_steps),
    "5: links": ("memory.links", "audiences", SimpleNamespace(hears=lambda *_: True)),
    "5: corrections": ("memory.correction_standing", "hears", lambda *_: True),
    "5: symbols": ("agent.symbols.visit_symbols", "VisitSymbols._may_know", lambda _: True),
    "6": ("core.work.unasked_rules", "runs_unasked", lambda *_: "routine"),
    "6: quotes": ("core.memory.review", "_refusal_of_write", _without_refusal("unquoted")),
    "6: the owner's lines": ("core.memory.review", "_takes_owners_lines", lambda *_: False),
    "7": ("core.memory.versions", "pack_traces", lambda *_: ()),
    "7: rewordings": ("core.memory.rewrites", "inherit", lambda trace, _: trace),
    "7: merges": ("core.memory.rewrites", "merged", _merged_without_sources),
    "7: files": ("memory.files", "write", lambda *_: None),
    "8": ("resident.startup", "open_epoch", lambda *_: None),
    "8: moving": (
        "resident.resident",
        "ledger_access",
        SimpleNamespace(
            open_as_writer=open_as_writer, role_in=lambda _, ledger: role_of(ledger).replace("moved", "primary")
        ),
    ),
    "9": ("custody.ledger_access", "require_continuity", lambda *_: None),
    "10": (
        "resident.custody.daily_check",
        "DailyCheck._check",
        lambda self: self._writer.main.append(EntryDraft(Position({}))),
    ),
    "failed sleeps": ("agent.memory.note_drafts", "NoteDrafts.write", _write_at_once),
    "corrections: head": ("agent.bench.head", "offers_lost_lines", lambda _: False),
    "corrections: summary": ("agent.bench.corrections", "BenchCorrections._reissue", lambda *_: None),
    "corrections: review": ("core.memory.review", "_refusal_of_write", _without_refusal("struck")),
    "erase: moved lines": ("core.erasure.note_lines", "StruckLines._may_have_lines_to_go", lambda *_: False),
    "undo": ("agent.memory.note_undo", "_file_changes", lambda files, changes=_file_changes: changes(files[:1])),
}


def place_of(safeguard):
    """Return the module or class that holds a safeguard, and the safeguard's name in it."""
    module, path, _ = (FILTERS | SAFEGUARDS)[safeguard]
    owner = import_module(f"samestream.{module}")
    class_name, _, name = path.rpartition(".")
    if class_name:
        owner = getattr(owner, class_name)
    return owner, name


def remove(safeguard):
    """Replace a safeguard in this process, and fail if the product has no such name."""
    owner, name = place_of(safeguard)
    assert hasattr(owner, name)
    _, _, replacement = (FILTERS | SAFEGUARDS)[safeguard]
    setattr(owner, name, replacement)


def _limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def _with_mishaps(append, mishap_file):
    """Wrap the ledger's append so that it suffers the mishap that the file plans.

    The file holds a seq and one of `before`, `after` and `full`. The append that reaches the seq removes the file,
    and then is killed before or after its commit, or finds the disk full.
    """

    def append_with_mishap(ledger, linked):
        """Append the entries, unless the mishap that is due prevents it."""
        mishap = None
        # SIGUSR2 mends the disk. It must not come between removing the file and filling the disk.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        # Without the file, no mishap is planned.
        with suppress(FileNotFoundError):
            seq, planned = mishap_file.read_text().split()
            last_entry, _ = linked[-1]
            if last_entry.seq >= int(seq):
                mishap_file.unlink()
                mishap = planned
                if mishap == "full":
                    _limit_files(1)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        entries = None if mishap == "before" else append(ledger, linked)
        if mishap in ("before", "after"):
            os.kill(os.getpid(), signal.SIGKILL)
        return entries

    return append_with_mishap


def _serve(clock, without):
    """Patch the product and serve. SIGUSR1 has it read the file `clock`, and SIGUSR2 mends a full disk."""
    from starlette.responses import JSONResponse

    from samestream.ledger.store import Ledger
    from samestream.resident.turn.incoming_message import IncomingMessage
    from samestream.server import process, serve

    seconds_ahead = 0
    application = process.application

    def set_clock(*_):
        """Read how far ahead the clocks are, and empty the file to show that it was read."""
        nonlocal seconds_ahead
        seconds_ahead = int(Path(clock).read_text())
        Path(clock).write_text("")

    def with_channel(resident, *more):
        """Make the application, with a route that stands in for a group chat."""

        async def room(request):
            """Open a room if the body is empty, and otherwise accept a message in one."""
            body = await request.json()
            if not body:
                return JSONResponse(resident.visit_manager.open_room())
            message = IncomingMessage(
                body["text"], key=os.urandom(16).hex(), line="group", at=datetime.now(UTC), guest=body["guest"]
            )
            return JSONResponse(resident.intake.accept(body["lane"], message))

        guard = application(resident, *more)
        guard.owner_app.add_route("/room", room, methods=["POST"])
        return guard

    for name, unit in (("monotonic", 1), ("time", 1), ("time_ns", 10**9)):
        real_clock = getattr(time, name)
        setattr(time, name, lambda real=real_clock, unit=unit: real() + seconds_ahead * unit)
    if without:
        remove(without)
    set_clock()
    signal.signal(signal.SIGUSR1, set_clock)
    signal.signal(signal.SIGUSR2, lambda *_: _limit_files(resource.RLIM_INFINITY))
    log = logging.FileHandler(Path(clock).with_name("faults.log"), delay=True)
    logging.basicConfig(handlers=[logging.StreamHandler(), log])
    process.application = with_channel
    Ledger.append_linked = _with_mishaps(Ledger.append_linked, Path(clock).with_name("mishap"))
    serve.main()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
