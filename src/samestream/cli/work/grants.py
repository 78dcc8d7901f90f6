from collections.abc import Sequence

import click

from samestream.cli.terminal.options import as_json
from samestream.cli.terminal.output import inert, note, paint, print_json
from samestream.cli.work.listing import _call, _listing, number
from samestream.core.api.work import GrantInfo, GrantRequest
from samestream.core.entries import Want
from samestream.core.text import encodable
from samestream.core.work import authority
from samestream.i18n import local_time, tell, tell_principal


def _print_grant(grant: GrantInfo) -> None:
    terms = f"{tell_principal(grant.principal)} · {tell('work.until', at=local_time(grant.ends_at))}"
    print(paint(f"#{grant.seq}", "cyan"), inert(authority.named(Want(grant.action, grant.where))), paint(terms))


grants = _listing("grants", "What may be done without asking, and until when.", "grants", list[GrantInfo], _print_grant)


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
