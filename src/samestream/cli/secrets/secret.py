"""This module holds `samestream secret`, which stores a key that was pasted into a message."""

import click

from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import json_option
from samestream.cli.terminal.output import paint, print_item, print_items
from samestream.core.api.secrets import PastedKeyInfo, PastedKeyRequest
from samestream.core.secrets.names import MAX_NAME_CHARS
from samestream.core.text import make_encodable
from samestream.i18n import tell

PATH = "/v1/secrets/pasted"


@click.command()
@click.argument("name", required=False)
@click.option("--discard", is_flag=True, help="Let go of the key without storing it.")
@json_option
def secret(name: str | None, discard: bool, as_json: bool) -> None:
    """Store a key that you have pasted in secrets.toml. Without a NAME, list the keys that wait.

    A NAME that was proposed means that key. Any other is given to the key that was pasted last.
    """
    name = make_encodable(name or "")[: MAX_NAME_CHARS + 1]
    with connect() as connection:
        offers = connection.call("GET", PATH, list[PastedKeyInfo])
        if not (name or discard):
            print_items(offers, _print_offer, as_json=as_json, if_empty="secret.none")
            return
        is_proposed = any(offer.name == name for offer in offers)
        request = PastedKeyRequest(name if is_proposed or discard else "", name, discard)
        decided = connection.call("POST", PATH, PastedKeyInfo, request)
    outcome = tell("secret.discarded") if discard else tell("secret.stored", name=decided.name)
    print_item(decided, lambda _: print(outcome), as_json=as_json)


def _print_offer(offer: PastedKeyInfo) -> None:
    print(paint(offer.name, "cyan"), offer.placeholder)
