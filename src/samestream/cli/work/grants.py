"""This module holds `samestream grants`, which lists, adds and revokes permissions to act without asking."""

from collections.abc import Sequence

import click

from samestream.cli.terminal.connection import call_resident
from samestream.cli.terminal.options import json_option, number_argument
from samestream.cli.terminal.output import paint, print_item, print_json, print_notice, sanitize
from samestream.cli.work.listing import format_owners_time, listing_group
from samestream.core.api.work import GrantInfo, GrantRequest
from samestream.core.entries import Want
from samestream.core.text import make_encodable
from samestream.core.work.order_text import format_want
from samestream.i18n import tell, tell_principal


def print_grant(grant: GrantInfo) -> None:
    """Print what a grant allows, whose turns have it, and when it ends."""
    allowed_action = format_want(Want(grant.action, grant.where))
    holder = tell_principal(grant.principal)
    end = tell("work.until", at=format_owners_time(grant.ends_at, grant.timezone))
    print(paint(f"#{grant.seq}", "cyan"), sanitize(allowed_action), paint(f"{holder} · {end}"))


grants = listing_group(
    "grants",
    "What may be done without asking, and until when.",
    path="/v1/grants",
    response_type=list[GrantInfo],
    print_plain=print_grant,
)


@grants.command()
@click.argument("action")
@click.argument("pairs", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--for", "duration", required=True, metavar="SPAN", help="How long it lasts, such as 2h or 7d.")
@click.option("--principal", default="owner", metavar="job:N|hook:NAME", help="Whose turns have it. By default yours.")
@json_option
def add(action: str, pairs: Sequence[str], duration: str, principal: str, as_json: bool) -> None:
    """Let an action run without asking, where its arguments are as given."""
    request = GrantRequest(
        action=make_encodable(action),
        duration=make_encodable(duration),
        where=_parse_conditions(pairs),
        principal=make_encodable(principal),
    )
    grant = call_resident("POST", "/v1/grants", GrantInfo, request, timeout=None)
    print_item(grant, print_grant, as_json=as_json)


@grants.command()
@number_argument
@json_option
def revoke(seq: int, as_json: bool) -> None:
    """End a grant, or all those of a job. With --json, print those that are left."""
    remaining_grants = call_resident("DELETE", f"/v1/grants/{seq}", list[GrantInfo], timeout=None)
    if as_json:
        for grant in remaining_grants:
            print_json(grant)
    print_notice(tell("work.revoked", seq=seq))


def _parse_conditions(pairs: Sequence[str]) -> dict[str, str]:
    """Turn arguments of the form NAME=VALUE into a dictionary."""
    conditions = {}
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter("NAME=VALUE")
        name, _, value = make_encodable(pair).partition("=")
        conditions[name] = value
    return conditions
