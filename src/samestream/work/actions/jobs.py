"""The actions that make, renew and end a job."""

from typing import Annotated, ClassVar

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
from samestream.work.action import Action, ActionContext, ActionResult, RunningOrder
from samestream.work.actions import send, web

GRANTABLE = {  # with the facts that a grant can name
    "run": ("command", "network", "secrets"), "search": ("query",), "fetch": ("host", "url", "private"),
    "send": ("to", "text"), "code": ("agent", "repo", "task"), "wake": (),
}  # fmt: skip
LONGEST = 4000  # characters of a job's text


class ScheduleAction(Action):
    outside: ClassVar[bool] = False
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
        return ActionEffect("schedule", f"{shown}: {job.text}{grants}", "high" if job.wants else "none")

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
    outside: ClassVar[bool] = False
    job: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        return ActionEffect(
            "unschedule", f"unschedule #{self.job}: {job_of(action_context, self.job).body.text}", "none"
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        return ActionResult(True, tell("work.job_ended", seq=self.job), [EntryDraft(Mark("ended"), cites=(self.job,))])


class RenewJobAction(Action):
    outside: ClassVar[bool] = False
    job: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        job = job_of(action_context, self.job).body
        grants = "".join(f"\n+ {authority.named(want)}" for want in job.wants)
        return ActionEffect("renew", f"renew #{self.job} ({schedules.GRANTED // DAY}d): {job.text}{grants}", "high")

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
    """With its facts as a deed gives them. One that could never apply is refused."""
    name = want.action if want else ""
    table = config.actions.get(name) or (config.mcp.get(name.partition(".")[0]) if "." in name else None)
    if not want or (name not in GRANTABLE and (not table or table.risk == "high")):
        raise RequestError("request.ungrantable", name=name[:80], names=", ".join(GRANTABLE))
    where = dict(want.where)
    facts = GRANTABLE.get(name, tuple(config.actions[name].arguments if name in config.actions else where))
    if wrong := where.keys() - set(facts):
        raise RequestError("request.arguments", why=f"{min(wrong)[:40]} ({', '.join(facts)})")
    for key in where.keys() & ({"network", "private"} if name in GRANTABLE else set()):
        if where[key].lower() != "true":
            raise RequestError("request.arguments", why=f"{key}=true")
        where[key] = "true"
    if name == "run" and "secrets" in where:
        where["secrets"] = ",".join(sorted(set(where["secrets"].replace(",", " ").split())))
    return Want(name, where | web.site_facts(where) if name == "fetch" else where)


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
