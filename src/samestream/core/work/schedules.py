"""When a job is due, and what becomes of it. Times are milliseconds since 1970."""

from datetime import tzinfo
from typing import Literal, TypeAlias

from cronsim import CronSim
from msgspec.structs import replace

from samestream.core.entries import Job, Mark, Schedule
from samestream.core.times import DAY, MINUTE, dated, milliseconds

Act: TypeAlias = Literal["pause", "resume", "run", "cancel", "ungrant"]
Move: TypeAlias = Literal["wait", "stop", "lapse", "ask", "remind", "run"]

LATE = 2 * MINUTE
GRANTED, WARNING = (
    30 * DAY,
    3 * DAY,
)  # for how long a job has its grants, and how long before their end the owner is asked
OVERDUE = 7 * DAY  # between reminders of a goal that is still open
FAILURES = 5  # in a row, after which a job is paused
BACK_OFF = 5 * MINUTE
MOST = 200  # jobs
SHORTEST = {"reminder": 60, "task": 300}  # seconds between runs


def following(schedule: Schedule, now: int, zone: tzinfo, last: int | None = None) -> int | None:
    """The first time after now. An interval keeps in step with the `last`, and missed times are not made up for."""
    if schedule.cron:
        found = next(CronSim(schedule.cron, dated(now, zone)), None)
        return milliseconds(found) if found else None
    if schedule.every:
        return now + schedule.every * 1000 - (now - (now if last is None else last)) % (schedule.every * 1000)
    return schedule.at if last is None else None


def started(job: Job, now: int, zone: tzinfo) -> Mark:
    """A job that runs once has its grants until it has."""
    due = following(job.schedule, now, zone)
    return Mark("active", due, max(now + GRANTED, (job.schedule.at or 0) + 7 * DAY) if job.wants else 0)


def steered(job: Job, mark: Mark, act: Act, now: int, zone: tzinfo) -> Mark | None:
    """By the owner's own act, if its state allows that. Resuming a job also lends its grants anew."""
    match act:
        case "pause":
            return replace(mark, state="paused")
        case "cancel":
            return Mark("ended")
        case "resume":
            return None if mark.state == "running" else started(job, now, zone)
        case "run":
            return replace(mark, due=now) if mark.state == "active" else None
        case "ungrant":
            return replace(mark, until=0)


def move(job: Job, mark: Mark, now: int, revoked: bool) -> Move:
    if mark.state != "active":
        return "stop" if revoked and mark.state == "running" else "wait"
    thinks = job.sort == "task" or bool(job.wants and not mark.asked)
    if revoked and thinks:
        return "stop"
    if mark.due is not None and mark.due <= now:
        return "remind" if not thinks else "lapse" if job.wants and mark.until <= now else "run"
    repeats = job.schedule.cron or job.schedule.every
    return "ask" if repeats and job.wants and not mark.asked and mark.until - WARNING <= now < mark.until else "wait"


def after(job: Job, mark: Mark, now: int, zone: tzinfo, failed: bool = False) -> Mark:
    due = following(job.schedule, now, zone, mark.due)
    if failed:
        again = max(due or 0, now + BACK_OFF * 4**mark.failures)
        return replace(
            mark,
            state="active" if mark.failures + 1 < FAILURES else "paused",
            due=again,
            failures=mark.failures + 1,
            message=0,
        )
    if job.sort == "goal":  # it has had its turn, and from now on only asks after itself
        due, mark = now + OVERDUE, replace(mark, asked=True)
    return replace(mark, state="ended" if due is None else "active", due=due, failures=0, message=0)
