"""This module checks the time and the destination of a job, alike for one that is set and one that is changed."""

from typing import NamedTuple

from samestream.core.entries import JobKind, Schedule
from samestream.core.timestamps import to_datetime
from samestream.core.work import job_rules
from samestream.errors import RequestError
from samestream.home.config import Config
from samestream.work import time_parser
from samestream.work.action import ActionContext
from samestream.work.actions import send
from samestream.work.time_text import format_span

# In an order, this comes before a time in milliseconds.
FIXED = "@"


class Timing(NamedTuple):
    """This holds the three arguments that can say when a job runs. `at` has been through `fix_time`."""

    at: str
    every: str
    cron: str


def fix_time(at: str, action_context: ActionContext) -> str:
    """Return a time in words as a fixed one, unless it repeats."""
    if not at:
        return at
    schedule = time_parser.parse_schedule(at, action_context.now, time_parser.zone_of(action_context.config))
    return f"{FIXED}{schedule.at}" if schedule.at else at


def show_timing(timing: Timing, config: Config) -> str:
    """Return the time as an order shows it, which is alike in every language."""
    if timing.at.startswith(FIXED):
        return f"{to_datetime(int(timing.at.removeprefix(FIXED)), time_parser.zone_of(config)):%Y-%m-%d %H:%M %Z}"
    return timing.at or timing.every or timing.cron


def read_schedule(timing: Timing, kind: JobKind, action_context: ActionContext) -> Schedule:
    """Return the schedule that the one given argument means. A goal needs none, and cannot repeat."""
    given = [argument for argument in timing if argument]
    if kind == "goal" and not given:
        return Schedule()
    if len(given) != 1:
        raise RequestError("request.one_schedule")
    if timing.at.startswith(FIXED):
        return Schedule(at=int(timing.at.removeprefix(FIXED)))
    if kind == "goal":
        raise RequestError("request.one_schedule")

    zone = time_parser.zone_of(action_context.config)
    cron = timing.cron
    if not cron:
        schedule = time_parser.parse_schedule(given[0], action_context.now, zone, repeats=bool(timing.every))
        if schedule.every:
            _check_gap(kind, schedule.every)
            return schedule
        cron = schedule.cron or ""
    cron_line = time_parser.parse_cron(cron, zone, action_context.now)
    _check_gap(kind, cron_line.shortest_gap_seconds)
    return Schedule(cron=cron_line.expression)


def read_destination(to: str, action_context: ActionContext) -> str:
    """Return the name of the chat app that a job reports in, or nothing for the usual one."""
    if not to:
        return to
    # "APP:GROUP" would name a group, and a job reports only to the owner.
    app, colon, _ = to.partition(":")
    if colon:
        raise RequestError("request.job_in_group", to=to[:80], app=app[:80])
    send.require_chat(action_context.config, action_context.chats, app)
    return to.lower()


def _check_gap(kind: JobKind, gap_seconds: float) -> None:
    min_gap_seconds = job_rules.MIN_INTERVAL_SECONDS[kind]
    if gap_seconds < min_gap_seconds:
        raise RequestError("request.too_often", span=format_span(min_gap_seconds))
