"""This module holds `samestream jobs`, which lists, adds, changes and controls reminders, scheduled tasks and goals."""

from collections.abc import Sequence

import click

from samestream.cli.terminal.connection import call_resident, connect
from samestream.cli.terminal.options import json_option, number_argument
from samestream.cli.terminal.output import join_facts, paint, print_item, print_notice, sanitize
from samestream.cli.terminal.unlock import with_passphrase
from samestream.cli.work.listing import format_owners_time, listing_group
from samestream.core.api.work import GrantInfo, JobChangeRequest, JobControlRequest, JobInfo
from samestream.core.entries import Want
from samestream.core.text import make_encodable
from samestream.core.work.order_text import format_want
from samestream.i18n import tell


def print_job(job: JobInfo) -> None:
    """Print a job's schedule and state, its text, and any grants that it has."""
    facts = [tell(f"job.{job.kind}"), job.schedule]
    if job.to:
        facts.append(f"→ {job.to}")
    if job.next_run:
        facts.append(tell("when.next", at=job.next_run))
    elif job.state != "active":
        facts.append(tell(f"state.{job.state}"))

    print(paint(f"#{job.seq} {join_facts(*facts)}", "cyan"))
    print(sanitize(job.text))
    if job.grants_end_at:
        end = format_owners_time(job.grants_end_at, job.timezone)
        print(paint(tell("job.grants", grants="; ".join(job.grants), at=end)))


jobs = listing_group(
    "jobs",
    "Reminders, scheduled tasks and goals.",
    path="/v1/jobs",
    response_type=list[JobInfo],
    print_plain=print_job,
)
at_option = click.option("--at", default="", metavar="TIME", help='Such as "in an hour", "fri 9am" or "weekdays 8am".')
every_option = click.option("--every", default="", metavar="SPAN", help='Such as hour, 90m or "Mon and Wed at 9am".')
cron_option = click.option("--cron", default="", metavar="FIELDS", help='Such as "0 9 * * 1-5", in your time zone.')


@jobs.command()
@click.argument("text", nargs=-1, required=True)
@at_option
@every_option
@cron_option
@click.option(
    "--kind",
    type=click.Choice(["reminder", "task", "goal"], case_sensitive=False),
    default="reminder",
    help="A task is for the agent to do.",
)
@click.option("--to", default="", metavar="APP", help="The chat app that it reaches you in.")
@click.option("--grant", "grants", multiple=True, metavar="GRANT", help='What it may do, such as "fetch host=a.org".')
@json_option
def add(text: Sequence[str], grants: Sequence[str], as_json: bool, **options: str) -> None:
    """Set a job."""
    # Each option has the name of its field in the request. Those that were not given are left out.
    fields = options | {"text": " ".join(text)}
    request: dict[str, object] = {name: make_encodable(value) for name, value in fields.items() if value}
    request["grants"] = [make_encodable(grant) for grant in grants]
    job = call_resident("POST", "/v1/jobs", JobInfo, request, timeout=None)
    print_item(job, print_job, as_json=as_json)


@jobs.command()
@number_argument
@click.argument("text", nargs=-1)
@at_option
@every_option
@cron_option
@click.option("--to", metavar="APP", help='The chat app that it reaches you in, or "" for the usual one.')
@click.option("--keep-grants", is_flag=True, help="Let a new text have the job's grants, which otherwise end.")
@json_option
def change(seq: int, text: Sequence[str], to: str | None, keep_grants: bool, as_json: bool, **timing: str) -> None:
    """Give it a new time, text or chat app."""
    request = JobChangeRequest(
        text=make_encodable(" ".join(text)),
        to=to and make_encodable(to),
        keep_grants=keep_grants,
        **{name: make_encodable(value) for name, value in timing.items()},
    )
    with connect() as connection:
        grants_before = _grants_of(seq, connection.call("GET", "/v1/grants", list[GrantInfo]))
        job = with_passphrase(connection, lambda: connection.call("POST", f"/v1/jobs/{seq}/change", JobInfo, request))
        grants_after = _grants_of(seq, connection.call("GET", "/v1/grants", list[GrantInfo]))
    print_item(job, print_job, as_json=as_json)
    if grants_before and not grants_after:
        print_notice(tell("job.grants_dropped", grants="; ".join(grants_before)))
    if job.next_at and job.grants_end_at and job.grants_end_at <= job.next_at:
        print_notice(tell("job.grants_end_first", seq=seq))


@jobs.command()
@number_argument
@json_option
def pause(seq: int, as_json: bool) -> None:
    """Stop it for now."""
    _control_job(seq, JobControlRequest("pause"), as_json=as_json)


@jobs.command()
@number_argument
@json_option
def resume(seq: int, as_json: bool) -> None:
    """Start it again, with its grants renewed."""
    _control_job(seq, JobControlRequest("resume"), as_json=as_json)


@jobs.command()
@number_argument
@json_option
def run(seq: int, as_json: bool) -> None:
    """Run it once now. Its schedule stays as it is."""
    _control_job(seq, JobControlRequest("run"), as_json=as_json)


@jobs.command()
@number_argument
@json_option
def cancel(seq: int, as_json: bool) -> None:
    """End a job, or a goal that is done."""
    _control_job(seq, JobControlRequest("cancel"), as_json=as_json)


def _control_job(seq: int, request: JobControlRequest, *, as_json: bool) -> None:
    job = call_resident("POST", f"/v1/jobs/{seq}", JobInfo, request, timeout=None)
    print_item(job, print_job, as_json=as_json)


def _grants_of(seq: int, grants: Sequence[GrantInfo]) -> list[str]:
    return [format_want(Want(grant.action, grant.where)) for grant in grants if grant.principal == f"job:{seq}"]
