"""Moving one job on: reminding, running it, or recording how its run ended."""

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.core.entries import EntryDraft, Failure, Job, Mark, Source
from samestream.core.work import schedules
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
from samestream.work import times


class JobRunner:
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

    def control(self, job: WorkItem[Job], act: schedules.Act) -> None:
        mark = schedules.steered(job.body, job.mark, act, now(), times.zone_of(self._settings.config))
        if not mark:
            raise RequestError("request.not_active", seq=job.seq, state=Phrase(f"state.{job.mark.state}"))
        self._writer.append(job.entry.view, [EntryDraft(mark, "owner", (job.seq,))])

    async def advance(self, job: WorkItem[Job]) -> None:
        """Do whatever is due for the job, if anything is."""
        body = job.body
        mark = job.mark
        zone = times.zone_of(self._settings.config)
        chat = self._chats.owners_chat(body.to, body.origin.chat)
        origin = replace(body.origin, principal=f"job:{job.seq}", chat=chat)

        def record(mark: Mark, text: str = "") -> None:
            bulletin = bulletin_about(text, job.entry, chat) if text else []
            self._writer.append(job.entry.view, [EntryDraft(mark, cites=(job.seq,)), *bulletin])

        def lateness() -> str:
            is_late = mark.due and now() - mark.due > schedules.LATE
            return tell("job.late", seq=job.seq, at=times.local(mark.due or 0, zone)) if is_late else ""

        match schedules.move(body, mark, now(), is_revoked(self._ledger, job, body.origin.lane)):
            case "stop":
                record(replace(mark, state="paused"), tell("job.revoked", seq=job.seq))
            case "lapse":
                record(replace(mark, state="lapsed"), tell("job.lapsed", seq=job.seq, text=body.text[:200]))
            case "ask":
                record(replace(mark, asked=True))
                arguments = {"job": job.seq}
                await self._order_manager.raise_order(origin, job.entry.view, (job.seq,), "renew", arguments, False)
            case "remind":
                reminder = tell(f"job.due_{body.sort}", seq=job.seq, text=body.text)
                record(schedules.after(body, mark, now(), zone), f"{reminder} {lateness()}".strip())
            case "run":
                running = replace(mark, state="running", message=self._ledger.tip.seq + 2)
                after = [EntryDraft(running, cites=(job.seq,), view=job.entry.view)]
                text = f"{body.sort.capitalize()} #{job.seq}: {body.text}"
                key = f"job/{job.seq}/{running.message}"
                self._triggers.begin_turn(Source("job", origin, text=lateness()), text, key, job.entry, after=after)
            case "wait" if mark.state == "running" and (ending := self._ledger.outcome(mark.message)):
                if not isinstance(ending.body, Failure) or ending.body.cause == "interrupted":
                    record(schedules.after(body, mark, now(), zone, False))
                    return
                then = schedules.after(body, mark, now(), zone, True)
                code = "job.failed" if then.state == "active" else "job.given_up"
                why = tell_cause(ending.body.cause)
                record(then, tell(code, seq=job.seq, why=why, at=times.local(then.due or 0, zone)))
            case "wait" if body.schedule.cron and job.marked and mark.state == "active" and not mark.failures:
                due = schedules.following(body.schedule, job.marked.at, zone)
                if due and due != mark.due and min(due, mark.due or 0) > now():  # The time zone has changed.
                    record(replace(mark, due=due))
