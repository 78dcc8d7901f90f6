"""This module decides when a job is due and what becomes of it.

A job's state is its latest `Mark`, and most functions here return the next one. Times are milliseconds since 1970.
"""

from datetime import tzinfo
from typing import Literal, TypeAlias

from cronsim import CronSim
from msgspec.structs import replace

from samestream.core.entries import Job, JobChange, Mark, Schedule
from samestream.core.timestamps import DAY_MS, MINUTE_MS, to_datetime, to_milliseconds

JobCommand: TypeAlias = Literal["pause", "resume", "run", "cancel", "ungrant"]
JobStep: TypeAlias = Literal["wait", "stop", "lapse", "ask", "remind", "run"]

MAX_JOBS = 200
MAX_JOB_TEXT_CHARS = 4000
MAX_JOB_GRANTS = 10
MIN_INTERVAL_SECONDS = {"reminder": 60, "task": 300}  # A job of each kind runs at most this often.
LATE_AFTER_MS = 2 * MINUTE_MS  # A run that is later than this says so.

GRANT_TERM_MS = 30 * DAY_MS  # A job has its grants for this long.
RENEWAL_NOTICE_MS = 3 * DAY_MS  # The owner is asked this long before they end.
GRANTS_AFTER_DUE_MS = 7 * DAY_MS  # A job that runs once keeps them this long past its time.

OVERDUE_REMINDER_MS = 7 * DAY_MS  # The owner is reminded this often of a goal that is still open.

MAX_FAILURES = 5  # A job is paused after this many failures in a row.
FIRST_RETRY_MS = 5 * MINUTE_MS
RETRY_GROWTH_FACTOR = 4


def next_due(schedule: Schedule, now: int, zone: tzinfo, last: int | None = None) -> int | None:
    """Return the schedule's next time, or None if it has no more. `last` is the time at which it was last due.

    An interval keeps in step with `last`, and times that were missed are not made up for.
    """
    if schedule.cron:
        next_run = next(CronSim(schedule.cron, to_datetime(now, zone)), None)
        return to_milliseconds(next_run) if next_run else None
    if schedule.every:
        interval = schedule.every * 1000
        time_into_interval = 0 if last is None else (now - last) % interval
        return now + interval - time_into_interval
    return schedule.at if last is None else None


def first_mark(job: Job, now: int, zone: tzinfo) -> Mark:
    """Return the mark of a job that is set now. One that runs once keeps its grants until after its time."""
    due = next_due(job.schedule, now, zone)
    if not job.wants:
        return Mark("active", due=due)
    grants_end = now + GRANT_TERM_MS
    if job.schedule.at:
        grants_end = max(grants_end, job.schedule.at + GRANTS_AFTER_DUE_MS)
    return Mark("active", due=due, until=grants_end)


def mark_after_command(job: Job, mark: Mark, act: JobCommand, now: int, zone: tzinfo) -> Mark | None:
    """Return the job's mark after a command of the owner's, or None if its state does not allow that command."""
    match act:
        case "pause":
            return replace(mark, state="paused")
        case "cancel":
            return Mark("ended")
        case "resume":
            return None if mark.state == "running" else _mark_after_resuming(job, mark, now, zone)
        case "run":
            return _mark_for_run_now(job, mark, now) if mark.state == "active" else None
        case "ungrant":
            return _mark_without_grants(mark)


def without_revoked_grants(job: Job, mark: Mark) -> Job:
    """Return the job as its mark leaves it. Grants that have run out can be renewed, but revoked ones are gone."""
    return job if mark.until else replace(job, wants=())


def with_change(job: Job, change: JobChange) -> Job:
    """Return the job as it stands after a change. Its kind, and the trust that it was set under, never change."""
    return replace(job, text=change.text, schedule=change.schedule, to=change.to, wants=change.wants)


def mark_after_change(job: Job, mark: Mark, change: JobChange, now: int, zone: tzinfo) -> Mark:
    """Return the job's mark after a change, which neither resumes the job nor makes its grants last longer."""
    if change.schedule != job.schedule:
        mark = replace(mark, due=next_due(change.schedule, now, zone), failures=0)
    if job.wants and not change.wants:
        mark = _mark_without_grants(mark)
    return mark


def next_step(job: Job, mark: Mark, now: int, revoked: bool) -> JobStep:
    """Return what the scheduler is to do about the job now.

    `revoked` says that the trust under which it was set has been taken back. That stops a job that needs a model, but
    a plain reminder goes on.
    """
    if mark.state != "active":
        return "stop" if revoked and mark.state == "running" else "wait"

    # A goal that was set with grants gets one turn. `asked` then records that it has had it.
    needs_model = job.sort == "task" or bool(job.wants and not mark.asked)
    if revoked and needs_model:
        return "stop"

    if mark.extra or _is_due(mark, now):
        if not needs_model:
            return "remind"
        if job.wants and mark.until <= now:
            return "lapse"
        return "run"
    return "ask" if _should_ask_to_renew(job, mark, now) else "wait"


def mark_after_run(job: Job, mark: Mark, now: int, zone: tzinfo, failed: bool = False) -> Mark:
    """Return the job's mark after a run or a reminder. An extra run leaves the schedule as it was."""
    if mark.extra:
        return replace(mark, state="active", message=0, extra=False)
    due = next_due(job.schedule, now, zone, mark.due)
    if failed:
        return _mark_after_failure(mark, now, due)
    if job.sort == "goal":
        # A goal has at most one turn. From then on it only reminds the owner, until it is cancelled.
        return replace(mark, state="active", due=now + OVERDUE_REMINDER_MS, asked=True, failures=0, message=0)
    return replace(mark, state="ended" if due is None else "active", due=due, failures=0, message=0)


def _is_due(mark: Mark, now: int) -> bool:
    return mark.due is not None and mark.due <= now


def _mark_for_run_now(job: Job, mark: Mark, now: int) -> Mark:
    """Ask for an extra run, unless the job is due anyway or only waits to try its one run again."""
    if _is_due(mark, now):
        return mark
    if mark.failures and job.schedule.at:
        return replace(mark, due=now)
    return replace(mark, extra=True)


def _mark_after_resuming(job: Job, mark: Mark, now: int, zone: tzinfo) -> Mark:
    """Renew the grants that the job still has. An interval stays in step, and a goal gets no second turn."""
    resumed = first_mark(without_revoked_grants(job, mark), now, zone)
    if job.schedule.every:
        return replace(resumed, due=next_due(job.schedule, now, zone, mark.due))
    return replace(resumed, asked=job.sort == "goal" and mark.asked)


def _mark_without_grants(mark: Mark) -> Mark:
    # A job that has lapsed waits only for grants, which it no longer has.
    return replace(mark, state="paused" if mark.state == "lapsed" else mark.state, until=0)


def _should_ask_to_renew(job: Job, mark: Mark, now: int) -> bool:
    """Return whether the grants of a repeating job are about to end, and the owner has not been asked yet."""
    repeats = job.schedule.cron or job.schedule.every
    if not repeats or not job.wants or mark.asked:
        return False
    return mark.until - RENEWAL_NOTICE_MS <= now < mark.until


def _mark_after_failure(mark: Mark, now: int, scheduled: int | None) -> Mark:
    """Wait longer after each failure in a row, and never less than the schedule would. Too many pause the job."""
    retry_at = now + FIRST_RETRY_MS * RETRY_GROWTH_FACTOR**mark.failures
    failures = mark.failures + 1
    return replace(
        mark,
        state="active" if failures < MAX_FAILURES else "paused",
        due=max(scheduled or 0, retry_at),
        failures=failures,
        message=0,
    )
