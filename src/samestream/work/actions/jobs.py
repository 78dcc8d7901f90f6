"""This module holds the actions that make, renew and end a job, and says which jobs a visit may know of."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from samestream.core.entries import EntryDraft, Job, JobKind, Mark, Origin, Schedule
from samestream.core.timestamps import DAY_MS, to_datetime
from samestream.core.trust import audiences, contracts
from samestream.core.work import job_rules
from samestream.core.work.grant_rules import ActionEffect, Routine
from samestream.core.work.job_rules import MAX_JOB_GRANTS, MAX_JOB_TEXT_CHARS
from samestream.core.work.order_text import format_want, parse_want
from samestream.errors import NotFoundError, RequestError, SamestreamError
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.ledger.work import WorkItem
from samestream.work import time_parser
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder, never
from samestream.work.actions import send
from samestream.work.grant_syntax import normalise_grant
from samestream.work.time_text import describe_schedule, format_span, format_time


class ScheduleAction(Action):
    """This makes a job. A model asks for this through a tool of its own, so it is not offered as an action."""

    declaration = ActionDeclaration(
        name="schedule", is_offered=never, outside=False, grant=None, shows_receipt=True, relative_arguments=("at",)
    )

    text: Annotated[str, Meta(max_length=MAX_JOB_TEXT_CHARS)]
    kind: JobKind = "reminder"
    # This is asked for as a text such as "in 1h". In an order it is "@" and then the time in milliseconds.
    at: str = ""
    every: str = ""
    cron: str = ""
    # The job reports in this chat app.
    to: str = ""
    grants: Annotated[list[str], Meta(max_length=MAX_JOB_GRANTS)] = []  # noqa: RUF012

    def with_fixed_time(self, action_context: ActionContext) -> "ScheduleAction":
        """Return the action with `at` as a fixed time, so that "in 1h" counts from the request and not the approval."""
        if not self.at:
            return self
        at = time_parser.parse_time(self.at, action_context.now, time_parser.zone_of(action_context.config))
        return replace(self, at=f"@{at}")

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the job. One with grants gives standing authority, so only the owner can approve it."""
        job = self.build_job(action_context)
        when = self.cron or self.every
        if job.schedule.at:
            when = f"{to_datetime(job.schedule.at, time_parser.zone_of(action_context.config)):%Y-%m-%d %H:%M %Z}"
        heading = f"schedule {job.sort}"
        if when:
            heading += f" ({when})"
        if job.to:
            heading += f" to={job.to}"
        shown = f"{heading}: {job.text}{_format_grants(job)}"
        if job.wants:
            return ActionEffect(self.declaration.name, shown=shown, risk="high")
        # Without grants, only a task has a model act. A goal just reminds.
        routine: Routine | None = None if job.sort == "task" else "reminder"
        return ActionEffect(self.declaration.name, shown=shown, risk="none", routine=routine)

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Return the job's entry, and the mark that says when it is first due."""
        job = self.build_job(action_context)
        # The job will be the next entry on the ledger.
        seq = action_context.ledger.tip.seq + 1
        mark = job_rules.first_mark(job, action_context.now, time_parser.zone_of(action_context.config))
        drafts = [EntryDraft(job, "owner", cites=(running.seq,)), EntryDraft(mark, cites=(-1,))]
        return ActionResult(ok=True, text=describe_job(seq, job, mark, action_context.config), drafts=drafts)

    def build_job(self, action_context: ActionContext) -> Job:
        """Return the job that the arguments describe, or refuse it."""
        contract = action_context.origin.contract
        # A job outlives its visit, so the contract must allow something to be left behind.
        if contract.scope == "instant" or not contract.permissions.emit_snapshots:
            raise RequestError("request.no_jobs")
        if len(action_context.work_items.open(Job)) >= job_rules.MAX_JOBS:
            raise RequestError("request.many_jobs", limit=job_rules.MAX_JOBS)
        if not self.text.strip() or not self._has_fitting_schedule():
            raise RequestError("request.one_schedule")
        if self.grants and self.kind == "reminder":
            raise RequestError("request.reminder_grants")
        if self.to:
            # "APP:GROUP" would name a group, and a job reports only to the owner.
            app, colon, _ = self.to.partition(":")
            if colon:
                raise RequestError("request.job_in_group", to=self.to[:80], app=app[:80])
            send.require_chat(action_context.config, action_context.chats, app)
        schedule = self._read_schedule(action_context.config, action_context.now)
        wants = tuple(normalise_grant(action_context.config, parse_want(grant)) for grant in self.grants)
        # Each run of the job begins a new chain of turns.
        origin = replace(action_context.origin, depth=0)
        return Job(self.kind, self.text.strip(), schedule, origin, to=self.to.lower(), wants=wants)

    def _has_fitting_schedule(self) -> bool:
        """Say whether there is exactly one of `at`, `every` and `cron`. A goal needs none, and cannot repeat."""
        if self.kind == "goal":
            return not self.every and not self.cron
        schedule_arguments = [argument for argument in (self.at, self.every, self.cron) if argument]
        return len(schedule_arguments) == 1

    def _read_schedule(self, config: Config, now: int) -> Schedule:
        """Return the schedule that the arguments give, unless it repeats too often for this kind of job."""
        if self.every:
            interval_seconds = time_parser.parse_span(self.every)
            self._check_gap(interval_seconds)
            return Schedule(every=interval_seconds)
        if self.cron:
            cron_line = time_parser.parse_cron(self.cron, time_parser.zone_of(config), now)
            self._check_gap(cron_line.shortest_gap_seconds)
            return Schedule(cron=cron_line.expression)
        if self.at:
            return Schedule(at=int(self.at[1:]))
        return Schedule()

    def _check_gap(self, gap_seconds: float) -> None:
        min_gap_seconds = job_rules.MIN_INTERVAL_SECONDS[self.kind]
        if gap_seconds and gap_seconds < min_gap_seconds:
            raise RequestError("request.too_often", span=format_span(min_gap_seconds))


class UnscheduleAction(Action):
    """This ends the job that has this seq."""

    declaration = ActionDeclaration(name="unschedule", is_offered=never, outside=False, grant=None, shows_receipt=True)

    job: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        job = _require_job(action_context, self.job).body
        return ActionEffect(self.declaration.name, shown=f"unschedule #{self.job}: {job.text}", risk="none")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        mark = EntryDraft(Mark("ended"), cites=(self.job,))
        return ActionResult(ok=True, text=tell("work.job_ended", seq=self.job), drafts=[mark])


class RenewJobAction(Action):
    """This extends the grants of the job that has this seq. The resident asks for this when they near their end."""

    declaration = ActionDeclaration(name="renew", is_offered=never, outside=False, grant=None)

    job: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        job = _require_job(action_context, self.job).body
        shown = f"renew #{self.job} ({job_rules.GRANT_TERM_MS // DAY_MS}d): {job.text}{_format_grants(job)}"
        return ActionEffect(self.declaration.name, shown=shown, risk="high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Give the grants a new end. A job that has lapsed runs again, but one that is paused stays so."""
        job = _require_job(action_context, self.job)
        state = "active" if job.mark.state == "lapsed" else job.mark.state
        mark = replace(job.mark, state=state, until=action_context.now + job_rules.GRANT_TERM_MS, asked=False)
        text = describe_job(job.seq, job.body, mark, action_context.config)
        return ActionResult(ok=True, text=text, drafts=[EntryDraft(mark, "owner", cites=(job.seq,))])


def build_imported_job(action_context: ActionContext, text: str, schedule: Schedule) -> Job:
    """Return a task for a job that is imported from another program. The usual rules apply, and it gets no grants."""
    if len(text) > MAX_JOB_TEXT_CHARS or "\0" in text:
        raise SamestreamError("import.job_text", limit=MAX_JOB_TEXT_CHARS)
    now = action_context.now
    if schedule.at and not now < schedule.at < now + time_parser.MAX_SPAN_SECONDS * 1000:
        raise SamestreamError("import.job_time")
    action = ScheduleAction(
        text=text,
        kind="task",
        at=f"@{schedule.at}" if schedule.at else "",
        every=f"{schedule.every}s" if schedule.every else "",
        cron=schedule.cron or "",
    )
    return action.build_job(action_context)


def visible_jobs(action_context: ActionContext) -> list[WorkItem[Job]]:
    """Return the open jobs that the asking visit may know of."""
    return [
        job
        for job in action_context.work_items.open(Job)
        if _may_know_of(action_context.origin, job.body.origin)
        and audiences.hears(action_context.audience, job.entry.audience)
    ]


def describe_job(seq: int, job: Job, mark: Mark, config: Config) -> str:
    """Describe a job on one line: its schedule, its state or its next run, its grants and its text."""
    zone = time_parser.zone_of(config)
    kind = tell(f"job.{job.sort}")
    parts = [f"{kind} #{seq}", describe_schedule(job.schedule, zone)]
    if mark.state not in ("active", "running"):
        parts.append(tell(f"state.{mark.state}"))
    elif mark.due and mark.due != job.schedule.at:
        parts.append(tell("when.next", at=format_time(mark.due, zone)))
    if mark.until:
        grants = "; ".join(format_want(want) for want in job.wants)
        parts.append(tell("job.grants", grants=grants, at=format_time(mark.until, zone)))
    parts.append(job.text)
    return " · ".join(parts)


def _may_know_of(asker: Origin, job_origin: Origin) -> bool:
    """Say whether the job was set on the asker's own lane and terms, or is part of a past that the asker shares."""
    if contracts.keeps_bench(asker.contract) and job_origin.contract.scope == "continuity":
        return True
    return job_origin.lane == asker.lane and job_origin.contract == asker.contract


def _require_job(action_context: ActionContext, seq: int) -> WorkItem[Job]:
    """Return an open job. To a visit that may not know of it, it does not exist."""
    for job in visible_jobs(action_context):
        if job.seq == seq:
            return job
    raise NotFoundError("request.no_job", seq=seq)


def _format_grants(job: Job) -> str:
    return "".join(f"\n+ {format_want(want)}" for want in job.wants)
