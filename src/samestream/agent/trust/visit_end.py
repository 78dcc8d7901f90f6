"""Closing a visit: its snapshot where that is allowed, its erasure if it was `instant`, and one calm line."""

from samestream.agent.erasure import eraser
from samestream.agent.memory import memory_files
from samestream.agent.models.requester import Emit
from samestream.agent.sleep.sleep_runner import SleepRunner
from samestream.agent.turn.notices import farewell
from samestream.agent.visit_context import VisitContext
from samestream.core.channels import admission
from samestream.core.entries import Closed, Entry, EntryDraft, Erase, Message, Reply, Turn
from samestream.core.erasure.plan import PASSAGE, plain
from samestream.core.memory import versions
from samestream.core.times import dated
from samestream.core.trust import snapshots
from samestream.errors import FileError, SamestreamError
from samestream.home.clock import now
from samestream.i18n import Phrase
from samestream.ledger import benches
from samestream.memory import erasure

SOURCES = ("message", "reply", "tool_result", "sleep", "recall", "opinion")


async def close(sleep_runner: SleepRunner, hurried: bool, emit: Emit) -> None:
    context, visit_state, snapshot = (
        sleep_runner.requester.context,
        sleep_runner.requester.context.live_visit.state,
        None,
    )
    if (
        visit_state.spoke
        and not (visit_state.held or visit_state.terms.unattended)
        and visit_state.contract.permissions.emit_snapshots
    ):
        try:
            snapshot = await _snapshot(sleep_runner, not (hurried or visit_state.is_void or visit_state.is_spent), emit)
        except FileError as error:
            context.writer.notices.add(Phrase("notice.no_snapshot", why=error))
    if context.live_visit.state.phase != "CLOSED":
        finish(context, snapshot)


def finish(context: VisitContext, snapshot: Entry | None) -> None:
    """If a phrase closed it, the calm line is also the reply to that."""
    live_visit, visit_state = context.live_visit, context.live_visit.state
    erasures = _erasures(context) if visit_state.contract.scope == "instant" else []
    closed = Closed(
        visit_state.why or "time", visit_state.terms.contract.scope, visit_state.spoke, visit_state.terms.unattended
    )
    drafts = [*erasures, EntryDraft(closed, cites=(snapshot.seq,) if snapshot else ())]
    if visit_state.phrase in context.ledger.waiting():
        said = Reply(str(farewell(closed, versions.path_of(snapshot))))
        drafts += [EntryDraft(Turn(), cites=(visit_state.phrase,)), EntryDraft(said, cites=(-2, visit_state.phrase))]
    made = live_visit.append(*drafts)
    context.writer.notices.strike({seq for draft in erasures for seq in draft.cites})
    if made[-1].kind == "reply":
        context.writer.notices.strike([made[-3].seq])
    try:
        eraser.scrub(context)
    except SamestreamError as error:
        context.writer.notices.add(Phrase("notice.plain", why=error))


async def _snapshot(sleep_runner: SleepRunner, ask: bool, emit: Emit) -> Entry:
    """Once trust is taken back or the budget is spent, no model is asked, and the file says only where to look."""
    context = sleep_runner.requester.context
    visit_state = context.live_visit.state
    path = snapshots.path_of(visit_state, dated(visit_state.began, context.config.zone).date())
    if version := context.ledger.version(path):  # from before a crash
        return version
    before = context.ledger.tip.seq
    dream = await sleep_runner.sum_up(emit) if ask else None
    questions = [entry for entry in context.ledger.after(before) if entry.kind == "errand"]  # they cite the notes shown
    shown = [row.entry for row in context.live_visit.bench.rows if row.entry.kind in SOURCES]
    own = [entry.seq for entry in shown if entry.visit == visit_state.view.visit and entry.kind in ("message", "sleep")]
    text = snapshots.text_of(visit_state, now(), dream, own)
    cites = (visit_state.view.visit, *sorted(entry.seq for entry in (*shown, *questions)))
    return memory_files.change(context, path, text, "agent" if dream else "resident", cites, silent=True)


def _erasures(context: VisitContext) -> list[EntryDraft]:
    """The words leave the input history and the logs first."""
    found = benches.words_of(context.ledger, context.live_visit.view.visit)
    if not found:
        return []
    typed = [entry.body.text for entry in found if isinstance(entry.body, Message)]
    long = [text for text in map(plain, typed) if len(text.encode()) >= PASSAGE]
    eraser.begin_scrub(context)
    typed += [f"/say {text}" for text in typed]
    erasure.wipe(context.home, lambda text: any(map(plain(text).__contains__, long)), typed, [])
    return eraser.marks(Erase(admission.posts(found)), "resident", [entry.seq for entry in found])
