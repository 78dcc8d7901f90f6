"""When a job is due, and what becomes of it."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from samestream.core.entries import Job, Mark, Origin, Schedule, Want
from samestream.core.work import job_rules
from support.entry_builders import NOON, contract

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
HOURLY = Schedule(every=3600)
ONCE = Schedule(at=NOON)


def job(sort="task", schedule=HOURLY, *, granted=False):
    wants = (Want("fetch"),) if granted else ()
    return Job(sort, "Check the build.", schedule, Origin("owner", contract()), wants=wants)


def at(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


@pytest.mark.parametrize(
    ("schedule", "last", "due"),
    [
        pytest.param(Schedule(at=NOON + DAY), None, NOON + DAY, id="once"),
        pytest.param(Schedule(at=NOON - DAY), None, NOON - DAY, id="once, and overdue"),
        pytest.param(ONCE, NOON, None, id="once, and done"),
        pytest.param(Schedule(), None, None, id="no date"),
        pytest.param(HOURLY, None, NOON + HOUR, id="an interval begins now"),
        pytest.param(HOURLY, NOON, NOON + HOUR, id="on time"),
        pytest.param(HOURLY, NOON - 10 * MINUTE, NOON + 50 * MINUTE, id="a late run keeps in step"),
        pytest.param(HOURLY, NOON - DAY - 10 * MINUTE, NOON + 50 * MINUTE, id="missed runs are not made up"),
        pytest.param(Schedule(cron="0 12 * * *"), NOON, NOON + DAY, id="cron is strictly after now"),
        pytest.param(Schedule(cron="0 8 * * 5"), None, NOON + 4 * DAY - 4 * HOUR, id="cron on Fridays"),
        pytest.param(Schedule(cron="0 0 */20 * 1L"), None, None, id="cron that never comes"),
    ],
)
def test_a_job_is_next_due_at_the_first_time_that_its_schedule_gives(schedule, last, due):
    assert job_rules.next_due(schedule, NOON, UTC, last) == due


@pytest.mark.parametrize(
    ("zone", "now", "due"),
    [
        ("Asia/Shanghai", "2026-05-04T12:00Z", "2026-05-05T00:00Z"),
        ("Europe/Berlin", "2026-03-27T12:00Z", "2026-03-28T07:00Z"),
        ("Europe/Berlin", "2026-03-28T12:00Z", "2026-03-29T06:00Z"),
    ],
)
def test_cron_follows_the_owners_clock_into_summer_time(zone, now, due):
    assert job_rules.next_due(Schedule(cron="0 8 * * *"), at(now), ZoneInfo(zone)) == at(due)


@pytest.mark.parametrize(
    ("schedule", "granted", "mark"),
    [
        pytest.param(HOURLY, False, Mark("active", NOON + HOUR), id="no grants"),
        pytest.param(HOURLY, True, Mark("active", NOON + HOUR, NOON + 30 * DAY), id="repeating"),
        pytest.param(Schedule(at=NOON + DAY), True, Mark("active", NOON + DAY, NOON + 30 * DAY), id="once, soon"),
        pytest.param(
            Schedule(at=NOON + 60 * DAY), True, Mark("active", NOON + 60 * DAY, NOON + 67 * DAY), id="far off"
        ),
    ],
)
def test_a_new_job_has_its_grants_for_30_days_or_until_a_week_after_its_one_run(schedule, granted, mark):
    assert job_rules.first_mark(job("task", schedule, granted=granted), NOON, UTC) == mark


@pytest.mark.parametrize(
    ("state", "act", "expected"),
    [
        ("active", "pause", Mark("paused", 5, 9, True, 2)),
        ("running", "pause", Mark("paused", 5, 9, True, 2)),
        ("active", "cancel", Mark("ended")),
        ("running", "cancel", Mark("ended")),
        ("paused", "resume", Mark("active", NOON + 5, NOON + 30 * DAY)),
        ("lapsed", "resume", Mark("active", NOON + 5, NOON + 30 * DAY)),
        ("active", "resume", Mark("active", NOON + 5, NOON + 30 * DAY)),
        ("running", "resume", None),
        ("active", "run", Mark("active", 5, 9, True, 2)),
        ("paused", "run", None),
        ("running", "run", None),
        ("active", "ungrant", Mark("active", 5, 0, True, 2)),
    ],
)
def test_the_owner_steers_a_job_as_far_as_its_state_allows(state, act, expected):
    mark = Mark(state, due=5, until=9, asked=True, failures=2)
    assert job_rules.mark_after_command(job(granted=True), mark, act, NOON, UTC) == expected


@pytest.mark.parametrize(
    ("what", "mark", "move"),
    [
        pytest.param(job("task"), Mark("active", NOON + 1), "wait", id="not yet due"),
        pytest.param(job("task"), Mark("active", NOON), "run", id="a task"),
        pytest.param(job("task"), Mark("paused", NOON), "wait", id="paused"),
        pytest.param(job("task"), Mark("running", NOON), "wait", id="running"),
        pytest.param(job("reminder"), Mark("active", NOON - DAY), "remind", id="a late reminder"),
        pytest.param(job("task", granted=True), Mark("active", NOON, NOON + 1), "run", id="its grants hold"),
        pytest.param(job("task", granted=True), Mark("active", NOON, NOON), "lapse", id="its grants have ended"),
        pytest.param(job("task", granted=True), Mark("active", NOON, NOON + 1, True), "run", id="asked about grants"),
        pytest.param(job("goal", Schedule()), Mark("active"), "wait", id="a goal without a date"),
        pytest.param(job("goal", ONCE), Mark("active", NOON), "remind", id="a goal"),
        pytest.param(job("goal", ONCE, granted=True), Mark("active", NOON, NOON + 1), "run", id="a goal with a grant"),
        pytest.param(job("goal", ONCE, granted=True), Mark("active", NOON, 0, True), "remind", id="after its turn"),
    ],
)
def test_a_job_that_is_due_reminds_runs_or_lapses(what, mark, move):
    assert job_rules.next_step(what, mark, NOON, False) == move


@pytest.mark.parametrize(
    ("what", "left", "asked", "move"),
    [
        pytest.param(job(granted=True), 3 * DAY + 1, False, "wait", id="over three days left"),
        pytest.param(job(granted=True), 3 * DAY, False, "ask", id="three days left"),
        pytest.param(job("task", Schedule(cron="0 8 * * *"), granted=True), 1, False, "ask", id="cron, a moment left"),
        pytest.param(job(granted=True), 0, False, "wait", id="already ended"),
        pytest.param(job(granted=True), DAY, True, "wait", id="already asked"),
        pytest.param(job("task", ONCE, granted=True), DAY, False, "wait", id="it runs once"),
        pytest.param(job(), DAY, False, "wait", id="it has no grants"),
    ],
)
def test_the_owner_is_asked_once_in_the_three_days_before_a_repeating_jobs_grants_end(what, left, asked, move):
    assert job_rules.next_step(what, Mark("active", NOON + HOUR, NOON + left, asked), NOON, False) == move


@pytest.mark.parametrize(
    ("what", "mark", "move"),
    [
        pytest.param(job("task"), Mark("active", NOON + HOUR), "stop", id="a task"),
        pytest.param(job("task"), Mark("running", NOON), "stop", id="a running task"),
        pytest.param(job("task"), Mark("paused", NOON), "wait", id="a paused task"),
        pytest.param(
            job("goal", ONCE, granted=True), Mark("active", NOON + 1), "stop", id="a goal with a turn to come"
        ),
        pytest.param(job("reminder"), Mark("active", NOON), "remind", id="a reminder"),
    ],
)
def test_a_revocation_stops_the_jobs_that_would_use_a_model(what, mark, move):
    assert job_rules.next_step(what, mark, NOON, True) == move


@pytest.mark.parametrize(
    ("what", "expected"),
    [
        pytest.param(job("task", HOURLY), Mark("active", NOON + HOUR, 9), id="a repeating job keeps in step"),
        pytest.param(job("reminder", ONCE), Mark("ended", None, 9), id="a single one ends"),
        pytest.param(job("goal", ONCE), Mark("active", NOON + MINUTE + 7 * DAY, 9, True), id="a goal comes weekly"),
    ],
)
def test_a_run_that_succeeds_clears_the_failures_and_sets_the_next_time(what, expected):
    mark = Mark("running", NOON, 9, failures=2, message=40)
    assert job_rules.mark_after_run(what, mark, NOON + MINUTE, UTC) == expected


@pytest.mark.parametrize(
    ("schedule", "failures", "state", "minutes"),
    [
        pytest.param(ONCE, 0, "active", 5, id="the first"),
        pytest.param(ONCE, 1, "active", 20, id="the second"),
        pytest.param(ONCE, 3, "active", 320, id="the fourth"),
        pytest.param(ONCE, 4, "paused", 1280, id="the fifth"),
        pytest.param(HOURLY, 0, "active", 60, id="never before the next usual run"),
        pytest.param(HOURLY, 2, "active", 80, id="longer than the interval"),
    ],
)
def test_each_failure_makes_a_job_wait_four_times_longer_and_the_fifth_pauses_it(schedule, failures, state, minutes):
    mark = Mark("running", NOON, 9, failures=failures, message=40)
    expected = Mark(state, NOON + minutes * MINUTE, 9, failures=failures + 1)
    assert job_rules.mark_after_run(job("task", schedule), mark, NOON, UTC, True) == expected


SCHEDULES = [Schedule(at=NOON + 30 * DAY), Schedule(every=86400), Schedule(cron="0 8 * * *")]


@pytest.mark.parametrize("failed", [False, True])
@pytest.mark.parametrize("sort", ["reminder", "task", "goal"])
@pytest.mark.parametrize("schedule", [*SCHEDULES, Schedule()])
def test_a_run_that_the_owner_asks_for_leaves_the_job_as_it_was(schedule, sort, failed):
    what = job(sort, schedule, granted=sort != "reminder")
    before = job_rules.first_mark(what, NOON, UTC)
    asked = job_rules.mark_after_command(what, before, "run", NOON + HOUR, UTC)
    assert job_rules.next_step(what, asked, NOON + HOUR, False) == ("remind" if sort == "reminder" else "run")
    assert job_rules.mark_after_run(what, asked, NOON + 2 * HOUR, UTC, failed) == before


def test_running_a_job_whose_one_run_has_failed_is_its_next_try():
    waiting = Mark("active", NOON + HOUR, failures=1)
    asked = job_rules.mark_after_command(job("task", ONCE), waiting, "run", NOON, UTC)
    assert job_rules.mark_after_run(job("task", ONCE), asked, NOON, UTC).state == "ended"


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize(
    "acts", [("ungrant", "pause", "resume"), ("pause", "ungrant", "resume"), ("ungrant", "resume")]
)
def test_a_resumed_job_keeps_its_time_and_gets_no_revoked_grant_back(schedule, acts):
    what = job("task", schedule, granted=True)
    mark = first = job_rules.first_mark(what, NOON, UTC)
    for act in acts:
        mark = job_rules.mark_after_command(what, mark, act, NOON + HOUR, UTC)
    assert mark == Mark("active", first.due)
    assert job_rules.next_step(job_rules.without_revoked_grants(what, mark), mark, mark.due, False) == "run"


def test_a_resumed_goal_gets_no_second_turn():
    goal = job("goal", ONCE, granted=True)
    mark = job_rules.mark_after_command(goal, Mark("paused", NOON, NOON + DAY, asked=True), "resume", NOON, UTC)
    assert job_rules.next_step(goal, mark, NOON, False) == "remind"
