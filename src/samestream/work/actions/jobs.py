"""The actions that make, renew and end a job."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from samestream.core.entries import EntryDraft, Job, JobKind, Mark, Schedule, Want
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

WAKE = "wake"  # A job with this grant may wake a model. It names no action.
LONGEST = 4000  # characters of a job's text


class ScheduleAction(Action):
    declaration = ActionDeclaration(
        name="schedule", is_offered=never, outside=False, grant=None, shows_receipt=True, relative_arguments=("at",)
    )

    text: Annotated[str, Meta(max_length=LONGEST)]
    kind: JobKind = "reminder"
    at: str = ""
    every: str = ""
    cron: str = ""
    to: str = ""
    grants: Annotated[list[str], Meta(max_length=10)] = []  # noqa: RUF012

    def settled(self, action_context: ActionContext) -> "ScheduleAction":
        """So that "in an hour" is the same time when it is approved as when it was asked."""
        at = self.at and times.instant(self.at, action_context.now, times.zone_of(action_context.config))
        return replace(self, at=f"@{at}" if at else "")

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        job, zone = self.job(action_context), times.zone_of(action_context.config)
        at = f"{dated(job.schedule.at, zone):%Y-%m-%d %H:%M %Z}" if job.schedule.at else ""
        when = self.cron or self.every or at
        grants = "".join(f"\n+ {authority.named(want)}" for want in job.wants)
        shown = " ".join(filter(None, [f"schedule {job.sort}", when and f"({when})", job.to and f"to={job.to}"]))
        return ActionEffect(self.declaration.name, f"{shown}: {job.text}{grants}", "high" if job.wants else "none")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        job, seq = self.job(action_context), action_context.ledger.tip.seq + 1
        mark = schedules.started(job, action_context.now, times.zone_of(action_context.config))
        drafts = [EntryDraft(job, "owner", (running.order,)), EntryDraft(mark, cites=(-1,))]
        return ActionResult(True, in_words(seq, job, mark, action_context.config), drafts)

    def job(self, action_context: ActionContext) -> Job:
        if (
            action_context.origin.contract.scope == "instant"
            or not action_context.origin.contract.permissions.emit_snapshots
        ):
            raise RequestError("request.no_jobs")
        if len(action_context.work_items.open(Job)) >= schedules.MOST:
            raise RequestError("request.many_jobs", limit=schedules.MOST)
        given, repeats = sum(map(bool, (self.at, self.every, self.cron))), self.every or self.cron
        if not self.text.strip() or given > 1 or (repeats if self.kind == "goal" else not given):
            raise RequestError("request.one_schedule")
        if self.grants and self.kind == "reminder":
            raise RequestError("request.reminder_grants")
        if self.to:
            send.chat_for(action_context, self.to.partition(":")[0] + ":0" * (":" in self.to))
        every = times.seconds(self.every) if self.every else None
        cron, gap = (
            times.cron(self.cron, times.zone_of(action_context.config), action_context.now)
            if self.cron
            else (None, every)
        )
        if gap and gap < (least := schedules.SHORTEST[self.kind]):
            raise RequestError("request.too_often", span=times.span(least))
        wants = tuple(grantable(action_context.config, authority.parsed(each)) for each in self.grants)
        schedule = Schedule(int(self.at[1:]) if self.at else None, every, cron)
        return Job(
            self.kind, self.text.strip(), schedule, replace(action_context.origin, depth=0), self.to.lower(), wants
        )


class UnscheduleAction(Action):
    declaration = ActionDeclaration(name="unschedule", is_offered=never, outside=False, grant=None, shows_receipt=True)

    job: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        return ActionEffect(
            self.declaration.name, f"unschedule #{self.job}: {job_of(action_context, self.job).body.text}", "none"
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        return ActionResult(True, tell("work.job_ended", seq=self.job), [EntryDraft(Mark("ended"), cites=(self.job,))])


class RenewJobAction(Action):
    declaration = ActionDeclaration(name="renew", is_offered=never, outside=False, grant=None)

    job: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        job = job_of(action_context, self.job).body
        grants = "".join(f"\n+ {authority.named(want)}" for want in job.wants)
        return ActionEffect(
            self.declaration.name, f"renew #{self.job} ({schedules.GRANTED // DAY}d): {job.text}{grants}", "high"
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        job = job_of(action_context, self.job)
        state = "active" if job.mark.state == "lapsed" else job.mark.state
        mark = replace(job.mark, state=state, until=action_context.now + schedules.GRANTED, asked=False)
        return ActionResult(
            True, in_words(job.seq, job.body, mark, action_context.config), [EntryDraft(mark, "owner", (job.seq,))]
        )


def carried_over(action_context: ActionContext, text: str, schedule: Schedule) -> Job:
    """Another program's job, under the rules for any task. It has no grants."""
    if len(text) > LONGEST or "\0" in text:
        raise SamestreamError("import.job_text", limit=LONGEST)
    if schedule.at and not action_context.now < schedule.at < action_context.now + 3660 * DAY:
        raise SamestreamError("import.job_time")
    at, every = f"@{schedule.at}" if schedule.at else "", f"{schedule.every}s" if schedule.every else ""
    return ScheduleAction(text=text, kind="task", at=at, every=every, cron=schedule.cron or "").job(action_context)


def grantable(config: Config, want: Want | None) -> Want:
    """Return the grant with its facts spelt as an effect spells them. Refuse one that could never apply."""
    name = want.action if want else ""
    built_in = _built_in_grant_rules()
    rule = want and (built_in.get(name) or _configured_grant_rule(config, want))
    if not want or not rule:
        raise RequestError("request.ungrantable", name=name[:80], names=", ".join(built_in))
    where = dict(want.where)
    unknown = where.keys() - set(rule.facts)
    if unknown:
        raise RequestError("request.arguments", why=f"{min(unknown)[:40]} ({', '.join(rule.facts)})")
    for switch in where.keys() & set(rule.switches):
        if where[switch].lower() != "true":
            raise RequestError("request.arguments", why=f"{switch}=true")
        where[switch] = "true"
    return Want(name, rule.normalise(where))


def _built_in_grant_rules() -> dict[str, GrantRule]:
    """Return the rules by name, in the order in which a refusal lists them."""
    from samestream.work import catalogue  # It imports this module, to list the actions on jobs.

    rules = {name: action.declaration.grant for name, action in catalogue.BUILT_IN.items()}
    # A refusal names `run` and `search` first, and the others in the catalogue's order.
    ordered = dict.fromkeys(("run", "search")) | rules | {WAKE: GrantRule(facts=())}
    return {name: rule for name, rule in ordered.items() if rule}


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


def known(action_context: ActionContext) -> list[WorkItem[Job]]:
    """Those that a visit may know of: of its own lane, and if it has the stream's past, of the stream."""
    origin, jobs = action_context.origin, action_context.work_items.open(Job)
    streamed = [
        job.seq
        for job in jobs
        if contracts.keeps_bench(origin.contract) and job.body.origin.contract.scope == "continuity"
    ]
    own = [
        job.seq for job in jobs if (job.body.origin.lane, job.body.origin.contract) == (origin.lane, origin.contract)
    ]
    return [
        job
        for job in jobs
        if job.seq in (*streamed, *own) and audiences.hears(action_context.audience, job.entry.audience)
    ]


def job_of(action_context: ActionContext, seq: int) -> WorkItem[Job]:
    if not (job := next((each for each in known(action_context) if each.seq == seq), None)):
        raise NotFoundError("request.no_job", seq=seq)
    return job


def in_words(seq: int, job: Job, mark: Mark, config: Config) -> str:
    zone = times.zone_of(config)
    parts = [f"{tell(f'job.{job.sort}')} #{seq}", times.in_words(job.schedule, zone)]
    if mark.state not in ("active", "running"):
        parts.append(tell(f"state.{mark.state}"))
    elif mark.due and mark.due != job.schedule.at:
        parts.append(tell("when.next", at=times.local(mark.due, zone)))
    if mark.until:
        parts.append(
            tell("job.grants", grants="; ".join(map(authority.named, job.wants)), at=times.local(mark.until, zone))
        )
    return " · ".join([*parts, job.text])
