"""The commands for jobs, orders, grants, receipts and coding tasks."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from samestream.cli.terminal.options import SEQ, as_json, call, connected, group_of
from samestream.cli.terminal.output import inert, note, paint, print_json
from samestream.core.api.work import GrantInfo, GrantRequest, JobControlRequest, JobInfo, OrderAnswerRequest, OrderInfo
from samestream.core.entries import Want
from samestream.core.text import encodable
from samestream.core.work import authority
from samestream.i18n import local_time, tell, tell_principal

T = TypeVar("T")

number = click.argument("seq", type=SEQ, metavar="NUMBER")
OPEN = ("waiting", "approved", "running")


def _call(method: str, path: str, kind: type[T], body: object = None) -> T:
    return call(method, f"/v1/{path}", kind, body, timeout=None)


def _listing(name: str, summary: str, path: str, kind: Any, show: Callable[[Any], None]) -> click.Group:
    """A group that lists its things when it has no command, or the command `list`."""

    def list_(as_json: bool) -> None:
        for each in (found := _call("GET", path, kind)):
            (print_json if as_json else show)(each)
        if not found and not as_json:
            note(tell(f"work.no_{name}"))

    group = group_of(name, summary)
    group.command("list", help="List them.")(as_json(list_))
    return group


def _print_job(job: JobInfo) -> None:
    facts = [tell(f"job.{job.kind}"), job.schedule, job.to and f"→ {job.to}"]
    if job.next_at or job.state != "active":
        facts.append(tell("when.next", at=local_time(job.next_at)) if job.next_at else tell(f"state.{job.state}"))
    print(paint(f"#{job.seq} {' · '.join(filter(None, facts))}", "cyan"), inert(job.text), sep="\n")
    if job.grants_end_at:
        print(paint(tell("job.grants", grants="; ".join(job.grants), at=local_time(job.grants_end_at))))


def _print_order(order: OrderInfo, whole: bool = False) -> None:
    facts = [local_time(order.at), tell(f"state.{order.state}"), order.asker]
    facts += [tell("work.allowed_by", seq=order.allowed_by)] * bool(order.allowed_by) + [
        tell("undo.possible")
    ] * order.undoable
    print(paint(f"#{order.seq} {' · '.join(facts)}", "cyan"))
    if order.state == "waiting":
        lend = tell("work.lend", grant=order.lendable) if order.lendable else ""
        print(paint(f"{tell('work.expires', at=local_time(order.expires_at))} {lend}"))
    print(inert(order.shown if whole or order.state == "waiting" else order.shown.partition("\n")[0][:200]))
    print(f"\n{inert(order.output)}" if whole and order.output else "")


def _print_grant(grant: GrantInfo) -> None:
    terms = f"{tell_principal(grant.principal)} · {tell('work.until', at=local_time(grant.ends_at))}"
    print(paint(f"#{grant.seq}", "cyan"), inert(authority.named(Want(grant.action, grant.where))), paint(terms))


jobs = _listing("jobs", "Reminders, scheduled tasks and goals.", "jobs", list[JobInfo], _print_job)
orders = _listing(
    "orders", "The actions that wait for your approval, or are running.", "orders", list[OrderInfo], _print_order
)
grants = _listing("grants", "What may be done without asking, and until when.", "grants", list[GrantInfo], _print_grant)
receipts = _listing(
    "receipts", "The latest orders that have ended.", "orders?which=ended", list[OrderInfo], _print_order
)
tasks = _listing("tasks", "The coding agents' tasks.", "orders?which=tasks", list[OrderInfo], _print_order)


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


def _answer(seq: int, as_json: bool, answer: Any, duration: str | None = None) -> None:
    order = _call("POST", f"orders/{seq}", OrderInfo, OrderAnswerRequest(answer, duration and encodable(duration)))
    print_json(order) if as_json else _print_order(order, whole=True)
    if order.state in ("failed", "unknown"):
        raise click.exceptions.Exit(1)


@orders.command()
@number
@click.option("--for", "duration", metavar="SPAN", help="Also grant its like for this long, such as 1h.")
@as_json
def approve(seq: int, duration: str | None, as_json: bool) -> None:
    """Let it run, once."""
    _answer(seq, as_json, "approve", duration)


@orders.command()
@number
@as_json
def deny(seq: int, as_json: bool) -> None:
    """Say no."""
    _answer(seq, as_json, "deny")


@click.command()
@number
@as_json
def cancel(seq: int, as_json: bool) -> None:
    """Stop one that waits or runs."""
    _answer(seq, as_json, "cancel")


@click.command()
@number
@as_json
def undo(seq: int, as_json: bool) -> None:
    """Undo an action, by the number of its order. For a note, see `memory undo`."""
    _answer(seq, as_json, "undo")


@click.command()
@number
@click.option("--follow", is_flag=True, help="Watch it until it ends.")
@as_json
def show(seq: int, follow: bool, as_json: bool) -> None:
    """Show one, with its output."""
    shown = ""
    with connected() as connection:
        while (order := connection.call("GET", f"/v1/orders/{seq}", OrderInfo)).state in OPEN and follow:
            click.echo(inert(order.output.rpartition(shown[-200:])[2] if shown else order.output), nl=False, err=True)
            shown = order.output
            time.sleep(0.5)
    print_json(order) if as_json else _print_order(order, whole=True)


for each in (orders, tasks):
    each.add_command(cancel)
for each in (orders, tasks, receipts):
    each.add_command(show)


@grants.command("add")
@click.argument("action")
@click.argument("pairs", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--for", "duration", required=True, metavar="SPAN", help="How long it lasts, such as 2h or 7d.")
@click.option("--principal", default="owner", metavar="job:N|hook:NAME", help="Whose turns have it. By default yours.")
@as_json
def add_grant(action: str, pairs: Sequence[str], duration: str, principal: str, as_json: bool) -> None:
    """Let an action run without asking, where its arguments are as given."""
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("NAME=VALUE")
    where = {name: value for name, _, value in (encodable(pair).partition("=") for pair in pairs)}
    asked = GrantRequest(encodable(action), encodable(duration), where, encodable(principal))
    (print_json if as_json else _print_grant)(_call("POST", "grants", GrantInfo, asked))


@grants.command()
@number
@as_json
def revoke(seq: int, as_json: bool) -> None:
    """End a grant, or all those of a job. With --json, print those that are left."""
    for left in _call("DELETE", f"grants/{seq}", list[GrantInfo]) * as_json:
        print_json(left)
    note(tell("work.revoked", seq=seq))
