"""This module holds the actions that make, renew and end a job, and says which jobs a visit may know of."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from samestream.core.entries import EntryDraft, Job, JobKind, Mark, Origin, Schedule, Want
from samestream.core.times import DAY, dated
from samestream.core.trust import audiences, contracts
from samestream.core.work import authority, schedules
from samestream.core.work.authority import ActionEffect
from samestream.errors import NotFoundError, RequestError, SamestreamError
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.ledger.work import WorkItem
from samestream.work import times
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    GrantRule,
    RunningOrder,
    never,
)
from samestream.work.actions import send

# A job with this grant may wake a model. It names no action.
WAKE = "wake"

MAX_JOB_TEXT_CHARS = 4000
MAX_JOB_GRANTS = 10


class ScheduleAction(Action):
    """Makes a job. A model asks for this through a tool of its own, so it is not offered as an action."""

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

    def settled(self, action_context: ActionContext) -> "ScheduleAction":
        """Return the action with `at` as a fixed time, so that "in 1h" counts from the request and not the approval."""
        if not self.at:
            return self
        at = times.instant(self.at, action_context.now, times.zone_of(action_context.config))
        return replace(self, at=f"@{at}")

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the job. One with grants gives standing authority, so only the owner can approve it."""
        job = self.build_job(action_context)
        when = self.cron or self.every
        if job.schedule.at:
            when = f"{dated(job.schedule.at, times.zone_of(action_context.config)):%Y-%m-%d %H:%M %Z}"
        heading = f"schedule {job.sort}"
        if when:
            heading += f" ({when})"
        if job.to:
            heading += f" to={job.to}"
        shown = f"{heading}: {job.text}{_format_grants(job)}"
        return ActionEffect(self.declaration.name, shown=shown, risk="high" if job.wants else "none")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Return the job's entry, and the mark that says when it is first due."""
        job = self.build_job(action_context)
        # The job will be the next entry on the ledger.
        seq = action_context.ledger.tip.seq + 1
        mark = schedules.started(job, action_context.now, times.zone_of(action_context.config))
        drafts = [EntryDraft(job, "owner", cites=(running.order,)), EntryDraft(mark, cites=(-1,))]
        return ActionResult(ok=True, text=in_words(seq, job, mark, action_context.config), drafts=drafts)

    def build_job(self, action_context: ActionContext) -> Job:
        """Return the job that the arguments describe, or refuse it."""
        contract = action_context.origin.contract
        # A job outlives its visit, so the contract must allow something to be left behind.
        if contract.scope == "instant" or not contract.permissions.emit_snapshots:
            raise RequestError("request.no_jobs")
        if len(action_context.work_items.open(Job)) >= schedules.MOST:
            raise RequestError("request.many_jobs", limit=schedules.MOST)
        if not self.text.strip() or not self._has_fitting_schedule():
            raise RequestError("request.one_schedule")
        if self.grants and self.kind == "reminder":
            raise RequestError("request.reminder_grants")
        if self.to:
            app, names_group, _ = self.to.partition(":")
            if names_group:
                raise RequestError("request.job_in_group", to=self.to[:80], app=app[:80])
            send.require_chat(action_context.config, action_context.chats, app)
        schedule = self._read_schedule(action_context.config, action_context.now)
        wants = tuple(grantable(action_context.config, authority.parsed(grant)) for grant in self.grants)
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
            interval_seconds = times.seconds(self.every)
            self._check_gap(interval_seconds)
            return Schedule(every=interval_seconds)
        if self.cron:
            cron_line = times.cron(self.cron, times.zone_of(config), now)
            self._check_gap(cron_line.shortest_gap_seconds)
            return Schedule(cron=cron_line.expression)
        if self.at:
            return Schedule(at=int(self.at[1:]))
        return Schedule()

    def _check_gap(self, gap_seconds: float) -> None:
        min_gap_seconds = schedules.SHORTEST[self.kind]
        if gap_seconds and gap_seconds < min_gap_seconds:
            raise RequestError("request.too_often", span=times.span(min_gap_seconds))


class UnscheduleAction(Action):
    """Ends the job that has this seq."""

    declaration = ActionDeclaration(name="unschedule", is_offered=never, outside=False, grant=None, shows_receipt=True)

    job: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        job = _require_job(action_context, self.job).body
        return ActionEffect(self.declaration.name, shown=f"unschedule #{self.job}: {job.text}", risk="none")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        mark = EntryDraft(Mark("ended"), cites=(self.job,))
        return ActionResult(ok=True, text=tell("work.job_ended", seq=self.job), drafts=[mark])


class RenewJobAction(Action):
    """Extends the grants of the job that has this seq. The resident asks for this when they near their end."""

    declaration = ActionDeclaration(name="renew", is_offered=never, outside=False, grant=None)

    job: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        job = _require_job(action_context, self.job).body
        shown = f"renew #{self.job} ({schedules.GRANTED // DAY}d): {job.text}{_format_grants(job)}"
        return ActionEffect(self.declaration.name, shown=shown, risk="high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Give the grants a new end. A job that has lapsed runs again, but one that is paused stays so."""
        job = _require_job(action_context, self.job)
        state = "active" if job.mark.state == "lapsed" else job.mark.state
        mark = replace(job.mark, state=state, until=action_context.now + schedules.GRANTED, asked=False)
        text = in_words(job.seq, job.body, mark, action_context.config)
        return ActionResult(ok=True, text=text, drafts=[EntryDraft(mark, "owner", cites=(job.seq,))])


def carried_over(action_context: ActionContext, text: str, schedule: Schedule) -> Job:
    """Return a task for a job that is imported from another program. The usual rules apply, and it gets no grants."""
    if len(text) > MAX_JOB_TEXT_CHARS or "\0" in text:
        raise SamestreamError("import.job_text", limit=MAX_JOB_TEXT_CHARS)
    now = action_context.now
    if schedule.at and not now < schedule.at < now + times.MAX_SPAN_SECONDS * 1000:
        raise SamestreamError("import.job_time")
    action = ScheduleAction(
        text=text,
        kind="task",
        at=f"@{schedule.at}" if schedule.at else "",
        every=f"{schedule.every}s" if schedule.every else "",
        cron=schedule.cron or "",
    )
    return action.build_job(action_context)


def known(action_context: ActionContext) -> list[WorkItem[Job]]:
    """Return the open jobs that the asking visit may know of."""
    return [
        job
        for job in action_context.work_items.open(Job)
        if _may_know_of(action_context.origin, job.body.origin)
        and audiences.hears(action_context.audience, job.entry.audience)
    ]


def in_words(seq: int, job: Job, mark: Mark, config: Config) -> str:
    """Describe a job on one line: its schedule, its state or its next run, its grants and its text."""
    zone = times.zone_of(config)
    kind = tell(f"job.{job.sort}")
    parts = [f"{kind} #{seq}", times.in_words(job.schedule, zone)]
    if mark.state not in ("active", "running"):
        parts.append(tell(f"state.{mark.state}"))
    elif mark.due and mark.due != job.schedule.at:
        parts.append(tell("when.next", at=times.local(mark.due, zone)))
    if mark.until:
        grants = "; ".join(authority.named(want) for want in job.wants)
        parts.append(tell("job.grants", grants=grants, at=times.local(mark.until, zone)))
    parts.append(job.text)
    return " · ".join(parts)


def _may_know_of(asker: Origin, job_origin: Origin) -> bool:
    """Say whether the job was set on the asker's own lane and terms, or is part of a past that the asker shares."""
    if contracts.keeps_bench(asker.contract) and job_origin.contract.scope == "continuity":
        return True
    return job_origin.lane == asker.lane and job_origin.contract == asker.contract


def _require_job(action_context: ActionContext, seq: int) -> WorkItem[Job]:
    """Return an open job. To a visit that may not know of it, it does not exist."""
    for job in known(action_context):
        if job.seq == seq:
            return job
    raise NotFoundError("request.no_job", seq=seq)


def _format_grants(job: Job) -> str:
    return "".join(f"\n+ {authority.named(want)}" for want in job.wants)


def grantable(config: Config, want: Want | None) -> Want:
    """Return the grant with its facts spelt as an effect spells them. Refuse one that could never apply.

    None stands for a grant whose text could not be read, and is refused too.
    """
    built_in_rules = _built_in_grant_rules()
    rule = None
    if want:
        rule = built_in_rules.get(want.action) or _configured_grant_rule(config, want)
    if not want or not rule:
        name = want.action[:80] if want else ""
        raise RequestError("request.ungrantable", name=name, names=", ".join(built_in_rules))
    facts = dict(want.where)
    unknown_facts = facts.keys() - set(rule.facts)
    if unknown_facts:
        raise RequestError("request.arguments", why=f"{min(unknown_facts)[:40]} ({', '.join(rule.facts)})")
    for switch in facts.keys() & set(rule.switches):
        if facts[switch].lower() != "true":
            raise RequestError("request.arguments", why=f"{switch}=true")
        facts[switch] = "true"
    return Want(want.action, rule.normalise(facts))


def _built_in_grant_rules() -> dict[str, GrantRule]:
    """Return the rules by name, in the order in which a refusal lists them."""
    from samestream.work import catalogue  # It imports the actions on jobs, which need this module.

    # A refusal names `run` and `search` first, and the others in the catalogue's order.
    rules: dict[str, GrantRule | None] = {"run": None, "search": None}
    for name, action in catalogue.BUILT_IN.items():
        rules[name] = action.declaration.grant
    rules[WAKE] = GrantRule(facts=())
    return {name: rule for name, rule in rules.items() if rule}


def _configured_grant_rule(config: Config, want: Want) -> GrantRule | None:
    """Return the rule for one of the owner's commands or an MCP tool, unless its risk is high."""
    command = config.actions.get(want.action)
    if command:
        return None if command.risk == "high" else GrantRule(facts=tuple(command.arguments))
    server_name, dot, _ = want.action.partition(".")
    server = config.mcp.get(server_name)
    if dot and server and server.risk != "high":
        # Only the server knows a tool's arguments, so a grant may name any.
        return GrantRule(facts=tuple(want.where))
    return None
