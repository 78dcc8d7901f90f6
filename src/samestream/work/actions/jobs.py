"""This module holds the actions that make, renew and end a job, and says which jobs a visit may know of."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from samestream.core.entries import EntryDraft, Job, JobKind, Mark, Order, Origin, Schedule
from samestream.core.timestamps import DAY_MS
from samestream.core.trust import audiences, contracts
from samestream.core.work import job_rules
from samestream.core.work.grant_rules import ActionEffect, Routine
from samestream.core.work.job_rules import MAX_JOB_GRANTS, MAX_JOB_TEXT_CHARS
from samestream.core.work.order_text import format_want, parse_want
from samestream.errors import NotFoundError, RequestError, SamestreamError
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.ledger.work import WorkItem
from samestream.work import job_arguments, time_parser
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder, never
from samestream.work.grant_syntax import normalise_grant
from samestream.work.time_text import describe_schedule, format_time, time_in_words


class ScheduleAction(Action):
    """This makes a job. A model asks for this through a tool of its own, so it is not offered as an action."""

    declaration = ActionDeclaration(
        name="schedule", is_offered=never, outside=False, grant=None, shows_receipt=True, relative_arguments=("at",)
    )

    text: Annotated[str, Meta(max_length=MAX_JOB_TEXT_CHARS)]
    kind: JobKind = "reminder"
    # This is a time in words. In an order, one that does not repeat is "@" and then the time in milliseconds.
    at: str = ""
    every: str = ""
    cron: str = ""
    # The job reports in this chat app.
    to: str = ""
    grants: Annotated[list[str], Meta(max_length=MAX_JOB_GRANTS)] = []  # noqa: RUF012

    def with_fixed_time(self, action_context: ActionContext) -> "ScheduleAction":
        """Return the action with `at` as a fixed time, so that "in 1h" counts from the request and not the approval."""
        return replace(self, at=job_arguments.fix_time(self.at, action_context))

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the job. One with grants gives standing authority, so only the owner can approve it."""
        job = self.build_job(action_context)
        when = job_arguments.show_timing(self._timing, action_context.config)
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
        if not self.text.strip():
            raise RequestError("request.one_schedule")
        if self.grants and self.kind == "reminder":
            raise RequestError("request.reminder_grants")
        to = job_arguments.read_destination(self.to, action_context)
        schedule = job_arguments.read_schedule(self._timing, self.kind, action_context)
        wants = tuple(normalise_grant(action_context.config, parse_want(grant)) for grant in self.grants)
        # Each run of the job begins a new chain of turns, and belongs to no task or device.
        origin = replace(action_context.origin, depth=0, task=0, device=0)
        return Job(self.kind, self.text.strip(), schedule, origin, to=to, wants=wants)

    @property
    def _timing(self) -> job_arguments.Timing:
        return job_arguments.Timing(self.at, self.every, self.cron)


class UnscheduleAction(Action):
    """This ends the job that has this seq."""

    declaration = ActionDeclaration(name="unschedule", is_offered=never, outside=False, grant=None, shows_receipt=True)

    job: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        job = require_job(action_context, self.job)
        shown = f"unschedule #{self.job}: {job.body.text}"
        return ActionEffect(self.declaration.name, shown=shown, risk="none", quoted=(job.wording.seq,))

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        mark = EntryDraft(Mark("ended"), cites=(self.job,))
        return ActionResult(ok=True, text=tell("work.job_ended", seq=self.job), drafts=[mark])


class RenewJobAction(Action):
    """This extends the grants of the job that has this seq. The resident asks for this when they near their end."""

    declaration = ActionDeclaration(name="renew", is_offered=never, outside=False, grant=None)

    job: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        job = require_job(action_context, self.job)
        if not job.body.wants:
            raise NotFoundError("request.no_grant", seq=self.job)
        shown = f"renew #{self.job} ({job_rules.GRANT_TERM_MS // DAY_MS}d): {job.body.text}{_format_grants(job.body)}"
        quoted = (job.change.seq,) if job.change else ()  # The order cites the job itself as its cause.
        return ActionEffect(self.declaration.name, shown=shown, risk="high", quoted=quoted)

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Give the grants a new end. A job that has lapsed runs again, but one that is paused stays so."""
        job = require_job(action_context, self.job)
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
        if may_know_of(action_context.origin, job.body.origin)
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
        parts.append(tell("when.next", at=time_in_words(mark.due, zone)))
    if job.to:
        parts.append(f"→ {job.to}")
    if mark.until:
        grants = "; ".join(format_want(want) for want in job.wants)
        parts.append(tell("job.grants", grants=grants, at=format_time(mark.until, zone)))
    parts.append(job.text)
    return " · ".join(parts)


def may_know_of(asker: Origin, job_origin: Origin) -> bool:
    """Say whether the job was set on the asker's own lane and terms, or is part of a past that the asker shares."""
    if contracts.keeps_bench(asker.contract) and job_origin.contract.scope == "continuity":
        return True
    return job_origin.lane == asker.lane and job_origin.contract == asker.contract


def require_job(action_context: ActionContext, seq: int) -> WorkItem[Job]:
    """Return an open job. To a visit that may not know of it, it does not exist."""
    for job in visible_jobs(action_context):
        if job.seq == seq:
            return job
        if job.entry.cites == (seq,) and action_context.work_items.get(Order, seq):
            raise RequestError("request.order_for_job", order=seq, seq=job.seq)
    raise NotFoundError("request.no_job", seq=seq)


def _format_grants(job: Job) -> str:
    return "".join(f"\n+ {format_want(want)}" for want in job.wants)
