"""This module translates another program's scheduled job into one that the resident can take."""

from samestream.core.api.imports import ImportJob
from samestream.core.entries import Schedule
from samestream.core.text import JsonObject
from samestream.core.timestamps import to_milliseconds
from samestream.importers.findings import Findings
from samestream.importers.parsed_values import parse_time

MAX_INTERVAL_SECONDS = 10**10


def add_job(findings: Findings, text: object, timing: JsonObject) -> None:
    """Add a job, whose `timing` may be in the spelling of any of the programs.

    Raise `ValueError` if it has no text or no usable schedule, so that the caller lists it as unreadable.
    """
    at = parse_time(timing.get("atMs") or timing.get("at") or timing.get("run_at"))
    interval_seconds = _interval_seconds(timing)
    schedule = Schedule(
        at=to_milliseconds(at) if at else None,
        every=int(interval_seconds) or None,
        cron=str(timing.get("expr") or "") or None,
    )
    if not isinstance(text, str) or not text.strip():
        raise ValueError(text)
    if schedule == Schedule() or not 0 <= interval_seconds < MAX_INTERVAL_SECONDS:
        raise ValueError(text)
    findings.jobs.append(ImportJob(text.strip(), schedule))
    if schedule.cron and timing.get("tz"):  # Here the job runs in the owner's time zone.
        findings.leave_out("zones", timing["tz"])


def _interval_seconds(timing: JsonObject) -> float:
    """Return how often the job repeats, or zero if it has no interval."""
    interval_ms: float = timing.get("everyMs") or 0
    interval_minutes: float = timing.get("minutes") or 0
    return interval_ms // 1000 or interval_minutes * 60
