from collections.abc import Sequence
from typing import Any

import click

from samestream.cli.terminal.options import as_json
from samestream.cli.terminal.output import inert, paint, print_json
from samestream.cli.work.listing import _call, _listing, number
from samestream.core.api.work import JobControlRequest, JobInfo
from samestream.core.text import encodable
from samestream.i18n import local_time, tell


def _print_job(job: JobInfo) -> None:
    facts = [tell(f"job.{job.kind}"), job.schedule, job.to and f"→ {job.to}"]
    if job.next_at or job.state != "active":
        facts.append(tell("when.next", at=local_time(job.next_at)) if job.next_at else tell(f"state.{job.state}"))
    print(paint(f"#{job.seq} {' · '.join(filter(None, facts))}", "cyan"), inert(job.text), sep="\n")
    if job.grants_end_at:
        print(paint(tell("job.grants", grants="; ".join(job.grants), at=local_time(job.grants_end_at))))


jobs = _listing("jobs", "Reminders, scheduled tasks and goals.", "jobs", list[JobInfo], _print_job)


@jobs.command("add")
@click.argument("text", nargs=-1, required=True)
@click.option("--at", default="", metavar="TIME", help='Once: "2027-01-31 09:00", "fri 9am" or "in 20m".')
@click.option("--every", default="", metavar="SPAN", help="At an interval, such as 2h.")
@click.option("--cron", default="", metavar="FIELDS", help='Such as "0 9 * * 1-5", in your time zone.')
@click.option(
    "--kind",
    type=click.Choice(["reminder", "task", "goal"], case_sensitive=False),
    default="reminder",
    help="A task is for the agent to do.",
)
@click.option("--to", default="", metavar="APP", help="The chat app that it reaches you in.")
@click.option("--grant", "grants", multiple=True, metavar="GRANT", help='What it may do, such as "fetch host=a.org".')
@as_json
def add_job(text: Sequence[str], grants: Sequence[str], as_json: bool, **more: str) -> None:
    """Set a job."""
    given = {name: encodable(value) for name, value in (more | {"text": " ".join(text)}).items() if value}
    (print_json if as_json else _print_job)(
        _call("POST", "jobs", JobInfo, given | {"grants": list(map(encodable, grants))})
    )


def _steering(move: Any, summary: str) -> None:
    @jobs.command(move, help=summary)
    @number
    @as_json
    def steer(seq: int, as_json: bool) -> None:
        (print_json if as_json else _print_job)(_call("POST", f"jobs/{seq}", JobInfo, JobControlRequest(move)))


_steering("pause", "Stop it for now.")

_steering("resume", "Start it again, with its grants renewed.")

_steering("run", "Make it due now.")

_steering("cancel", "End a job, or a goal that is done.")
