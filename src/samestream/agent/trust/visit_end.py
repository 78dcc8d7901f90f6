"""Closing a visit: its snapshot where that is allowed, its erasure if it was `instant`, and one calm line."""

from samestream.agent.erasure import eraser
from samestream.agent.memory import commits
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
from samestream.home.clock import now
from samestream.i18n import Phrase, SamestreamError
from samestream.ledger import benches
from samestream.memory import erasure

SOURCES = ("message", "reply", "tool_result", "sleep", "recall", "opinion")


async def close(sleeper: SleepRunner, hurried: bool, emit: Emit) -> None:
    setting, stay, snapshot = sleeper.asker.setting, sleeper.asker.setting.seat.stay, None
    if stay.spoke and not (stay.held or stay.terms.unattended) and stay.contract.permissions.emit_snapshots:
        try:
            snapshot = await _snapshot(sleeper, not (hurried or stay.is_void or stay.is_spent), emit)
        except SamestreamError as error:
            if not error.code.startswith("file."):
                raise
            setting.stream.news.add(Phrase("notice.no_snapshot", why=error))
    if setting.seat.stay.state != "CLOSED":
        finish(setting, snapshot)


def finish(setting: VisitContext, snapshot: Entry | None) -> None:
    """If a phrase closed it, the calm line is also the reply to that."""
    seat, stay = setting.seat, setting.seat.stay
    erasures = _erasures(setting) if stay.contract.scope == "instant" else []
    closed = Closed(stay.why or "time", stay.terms.contract.scope, stay.spoke, stay.terms.unattended)
    drafts = [*erasures, EntryDraft(closed, cites=(snapshot.seq,) if snapshot else ())]
    if stay.phrase in setting.ledger.waiting():
        said = Reply(str(farewell(closed, versions.path_of(snapshot))))
        drafts += [EntryDraft(Turn(), cites=(stay.phrase,)), EntryDraft(said, cites=(-2, stay.phrase))]
    made = seat.append(*drafts)
    setting.stream.news.strike({seq for draft in erasures for seq in draft.cites})
    if made[-1].kind == "reply":
        setting.stream.news.strike([made[-3].seq])
    try:
        eraser.scrub(setting)
    except SamestreamError as error:
        setting.stream.news.add(Phrase("notice.plain", why=error))


async def _snapshot(sleeper: SleepRunner, ask: bool, emit: Emit) -> Entry:
    """Once trust is taken back or the budget is spent, no model is asked, and the file says only where to look."""
    setting = sleeper.asker.setting
    stay = setting.seat.stay
    path = snapshots.path_of(stay, dated(stay.began, setting.config.zone).date())
    if version := setting.ledger.version(path):  # from before a crash
        return version
    before = setting.ledger.tip.seq
    dream = await sleeper.sum_up(emit) if ask else None
    questions = [entry for entry in setting.ledger.after(before) if entry.kind == "errand"]  # they cite the notes shown
    shown = [row.entry for row in setting.seat.bench.rows if row.entry.kind in SOURCES]
    own = [entry.seq for entry in shown if entry.visit == stay.view.visit and entry.kind in ("message", "sleep")]
    text = snapshots.text_of(stay, now(), dream, own)
    cites = (stay.view.visit, *sorted(entry.seq for entry in (*shown, *questions)))
    return commits.change(setting, path, text, "agent" if dream else "resident", cites, silent=True)


def _erasures(setting: VisitContext) -> list[EntryDraft]:
    """The words leave the input history and the logs first."""
    found = benches.words_of(setting.ledger, setting.seat.view.visit)
    if not found:
        return []
    typed = [entry.body.text for entry in found if isinstance(entry.body, Message)]
    long = [text for text in map(plain, typed) if len(text.encode()) >= PASSAGE]
    eraser.begin_scrub(setting)
    typed += [f"/say {text}" for text in typed]
    erasure.wipe(setting.home, lambda text: any(map(plain(text).__contains__, long)), typed, [])
    return eraser.marks(Erase(admission.posts(found)), "resident", [entry.seq for entry in found])
