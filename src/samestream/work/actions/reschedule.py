"""This module holds the action that changes a job's time, text or destination. The job keeps its number."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from samestream.core.entries import EntryDraft, Grant, Job, JobChange, JobKind, Mark, Want
from samestream.core.trust import audiences, contracts
from samestream.core.work import job_rules
from samestream.core.work.grant_rules import ActionEffect
from samestream.core.work.job_rules import MAX_JOB_TEXT_CHARS
from samestream.core.work.order_text import format_want
from samestream.errors import RequestError
from samestream.i18n import tell
from samestream.ledger.work import WorkItem
from samestream.work import job_arguments, time_parser
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder, never
from samestream.work.actions.jobs import describe_job, require_job


class RescheduleAction(Action):
    """This changes the job that has this seq. What is not given stays as it is."""

    declaration = ActionDeclaration(
        name="job:change", is_offered=never, outside=False, grant=None, shows_receipt=True, relative_arguments=("at",)
    )

    job: int
    text: Annotated[str, Meta(max_length=MAX_JOB_TEXT_CHARS)] = ""
    # These three are as in `ScheduleAction`.
    at: str = ""
    every: str = ""
    cron: str = ""
    # With "", the job reports in the usual chat app again.
    to: str | None = None
    # The grants were given for the old text, so without this a new text ends them.
    keep_grants: bool = False
    # The kind cannot change. A model may repeat it.
    kind: JobKind | None = None

    def with_fixed_time(self, action_context: ActionContext) -> "RescheduleAction":
        """Return the action with `at` as a fixed time, so that "in 1h" counts from the request and not the approval."""
        return replace(self, at=job_arguments.fix_time(self.at, action_context))

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show what changes. Only the owner can approve new terms for authority that the asker does not have."""
        job = require_job(action_context, self.job)
        change = self._build_change(job, action_context)
        heading = f"change {job.body.sort} #{self.job}"
        if any(self._timing):
            heading += f" ({job_arguments.show_timing(self._timing, action_context.config)})"
        if change.to != job.body.to:
            heading += f" to={change.to}"
        lines = [f"{heading}: {job.body.text}"]
        if change.text != job.body.text:
            lines.append(f"→ {change.text}")
        wants = _wants_of(job, action_context)
        keeps_grants = self._keeps_grants(job)
        lines += [f"{'+' if keeps_grants else '-'} {format_want(want)}" for want in wants]

        has_wider_trust = not contracts.is_within(job.body.origin.contract, action_context.origin.contract)
        lends_authority = (bool(wants) and keeps_grants) or has_wider_trust
        return ActionEffect(
            self.declaration.name,
            shown="\n".join(lines),
            risk="high" if lends_authority else "none",
            quoted=(job.wording.seq,),
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Return the change, the job's new mark, and the end of any grants that it loses."""
        job = require_job(action_context, self.job)
        change = self._build_change(job, action_context)
        zone = time_parser.zone_of(action_context.config)
        mark = job_rules.mark_after_change(job.body, job.mark, change, action_context.now, zone)
        # The job's runs take their view from its latest change, so that must be the job's own.
        drafts = [
            EntryDraft(change, "owner", cites=(job.seq, running.seq), view=job.entry.view),
            EntryDraft(mark, cites=(job.seq,), view=job.entry.view),
        ]
        lines = [describe_job(job.seq, job_rules.with_change(job.body, change), mark, action_context.config)]
        if not self._keeps_grants(job):
            drafts += [EntryDraft(Mark("ended"), cites=(grant.seq,)) for grant in _added_grants(job, action_context)]
        if change.wants and mark.due and 0 < mark.until <= mark.due:
            lines.append(tell("job.grants_end_first", seq=job.seq))
        return ActionResult(ok=True, text="\n".join(lines), drafts=drafts)

    def _build_change(self, job: WorkItem[Job], action_context: ActionContext) -> JobChange:
        """Return the job's new terms, or refuse them."""
        old = job.body
        if not (self.text.strip() or any(self._timing) or self.to is not None):
            raise RequestError("request.no_job_change")
        if self.kind not in (None, old.sort):
            raise RequestError("request.fixed_kind")
        if job.mark.state == "running":
            raise RequestError("request.job_running", seq=job.seq)
        # What this turn has drawn on could otherwise reach those who hear the job.
        if not audiences.hears(job.entry.audience, action_context.audience):
            raise RequestError("request.private_change", seq=job.seq)

        schedule = old.schedule
        if any(self._timing):
            schedule = job_arguments.read_schedule(self._timing, old.sort, action_context)
        to = old.to if self.to is None else job_arguments.read_destination(self.to, action_context)
        return JobChange(self.text.strip() or old.text, schedule, to, old.wants if self._keeps_grants(job) else ())

    def _keeps_grants(self, job: WorkItem[Job]) -> bool:
        return self.keep_grants or self.text.strip() in ("", job.body.text)

    @property
    def _timing(self) -> job_arguments.Timing:
        return job_arguments.Timing(self.at, self.every, self.cron)


def _wants_of(job: WorkItem[Job], action_context: ActionContext) -> list[Want]:
    """Return all that the job is granted. Its own grants count even if they have ended, as a resume renews them."""
    return [*job.body.wants, *(grant.body.want for grant in _added_grants(job, action_context))]


def _added_grants(job: WorkItem[Job], action_context: ActionContext) -> list[WorkItem[Grant]]:
    """Return the grants that the owner gave the job after it was set."""
    return [grant for grant in action_context.work_items.open(Grant) if grant.body.principal == f"job:{job.seq}"]
