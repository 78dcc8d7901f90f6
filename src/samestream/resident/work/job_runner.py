"""This module moves one job on: it gives a reminder, starts a run, or records how a run ended."""

from datetime import tzinfo

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.core.entries import EntryDraft, Failure, Job, Mark, Origin, Source
from samestream.core.work import job_rules
from samestream.errors import RequestError
from samestream.home.clock import now
from samestream.i18n import Phrase, tell, tell_cause
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItem
from samestream.resident.channels.chats import Chats
from samestream.resident.work.bulletins import bulletin_about
from samestream.resident.work.order_manager import OrderManager
from samestream.resident.work.revocation import is_revoked
from samestream.resident.work.triggers import Triggers
from samestream.work import time_parser
from samestream.work.time_text import format_time

MAX_QUOTED_JOB_CHARS = 200


class JobRunner:
    """`job_rules.next_step` decides what is due for a job, and this carries it out."""

    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        settings: Settings,
        chats: Chats,
        triggers: Triggers,
        order_manager: OrderManager,
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._chats = chats
        self._triggers = triggers
        self._order_manager = order_manager

    def control(self, job: WorkItem[Job], act: job_rules.JobCommand) -> None:
        """Record what the owner does to a job, such as pausing it. Raise if its state does not allow that."""
        mark = job_rules.mark_after_command(job.body, job.mark, act, now(), time_parser.zone_of(self._settings.config))
        if not mark:
            raise RequestError("request.not_active", seq=job.seq, state=Phrase(f"state.{job.mark.state}"))
        self._writer.append(job.entry.view, [EntryDraft(mark, "owner", (job.seq,))])

    async def advance(self, job: WorkItem[Job]) -> None:
        """Do whatever is due for the job, if anything is."""
        body = job.body
        mark = job.mark
        zone = time_parser.zone_of(self._settings.config)
        chat = self._chats.owners_chat(body.to, body.origin.chat)
        origin = replace(body.origin, principal=f"job:{job.seq}", chat=chat)

        match job_rules.next_step(body, mark, now(), is_revoked(self._ledger, job, body.origin.lane)):
            case "stop":
                self._record(job, replace(mark, state="paused"), tell("job.revoked", seq=job.seq), chat)
            case "lapse":
                bulletin = tell("job.lapsed", seq=job.seq, text=body.text[:MAX_QUOTED_JOB_CHARS])
                self._record(job, replace(mark, state="lapsed"), bulletin, chat)
            case "ask":
                self._record(job, replace(mark, asked=True))
                await self._order_manager.raise_order(origin, job.entry.view, (job.seq,), "renew", {"job": job.seq})
            case "remind":
                reminder = tell(f"job.due_{body.sort}", seq=job.seq, text=body.text)
                next_mark = job_rules.mark_after_run(body, mark, now(), zone)
                self._record(job, next_mark, f"{reminder} {_lateness_note(job, zone)}".strip(), chat)
            case "run":
                self._begin_run(job, origin, zone)
            case "wait" if mark.state == "running":
                self._record_run_if_ended(job, zone, chat)
            case "wait":
                self._follow_time_zone(job, zone)

    def _begin_run(self, job: WorkItem[Job], origin: Origin, zone: tzinfo) -> None:
        """Store the message that begins the job's turn, and in the same commit mark the job as running."""
        message_seq = self._ledger.tip.seq + 2  # The entry that opens its visit comes first.
        running_mark = replace(job.mark, state="running", message=message_seq)
        self._triggers.begin_turn(
            Source("job", origin, text=_lateness_note(job, zone)),
            text=f"{job.body.sort.capitalize()} #{job.seq}: {job.body.text}",
            key=f"job/{job.seq}/{message_seq}",
            cause=job.wording,
            after=[EntryDraft(running_mark, cites=(job.seq,), view=job.entry.view)],
        )

    def _record_run_if_ended(self, job: WorkItem[Job], zone: tzinfo, chat: int) -> None:
        """Plan the next run if this one has ended. A run that the owner interrupted does not count as a failure."""
        ending = self._ledger.outcome(job.mark.message)
        if not ending:
            return
        if not isinstance(ending.body, Failure) or ending.body.cause == "interrupted":
            self._record(job, job_rules.mark_after_run(job.body, job.mark, now(), zone))
            return
        next_mark = job_rules.mark_after_run(job.body, job.mark, now(), zone, failed=True)
        if job.mark.extra:
            self._record(job, next_mark, tell("job.extra_failed", seq=job.seq, why=tell_cause(ending.body.cause)), chat)
            return
        code = "job.failed" if next_mark.state == "active" else "job.given_up"
        bulletin = tell(code, seq=job.seq, why=tell_cause(ending.body.cause), at=format_time(next_mark.due or 0, zone))
        self._record(job, next_mark, bulletin, chat)

    def _follow_time_zone(self, job: WorkItem[Job], zone: tzinfo) -> None:
        """Move a cron job's next run if the time zone has changed, unless the old or the new time has passed."""
        mark = job.mark
        if not job.body.schedule.cron or not job.mark_entry or mark.state != "active" or mark.failures:
            return
        due = job_rules.next_due(job.body.schedule, job.mark_entry.at, zone)
        if due and due != mark.due and min(due, mark.due or 0) > now():
            self._record(job, replace(mark, due=due))

    def _record(self, job: WorkItem[Job], mark: Mark, bulletin: str = "", chat: int = 0) -> None:
        """Append the job's new mark, and in the same commit any bulletin for the owner."""
        drafts = [EntryDraft(mark, cites=(job.seq,))]
        if bulletin:
            drafts += bulletin_about(bulletin, job.wording, chat)
        self._writer.append(job.entry.view, drafts)


def _lateness_note(job: WorkItem[Job], zone: tzinfo) -> str:
    """Return a sentence that says when a late job was due, or nothing if it is on time."""
    due = job.mark.due
    if due and not job.mark.extra and now() - due > job_rules.LATE_AFTER_MS:
        return tell("job.late", seq=job.seq, at=format_time(due, zone))
    return ""
