"""The commands that pair devices and chat apps, and revoke them."""

import click

from samestream.cli.terminal.connection import call, connected
from samestream.cli.terminal.options import SEQ, as_json, group_of
from samestream.cli.terminal.output import inert, print_json
from samestream.core.api.identity import DeviceInfo
from samestream.i18n import local_time, tell

devices = group_of("devices", "The paired devices.")


@devices.command("list")
@as_json
def list_(as_json: bool) -> None:
    """List them."""
    _show(call("GET", "/v1/devices", list[DeviceInfo]), as_json)


@devices.command()
@click.argument("seq", type=SEQ, metavar="NUMBER")
@as_json
def revoke(seq: int, as_json: bool) -> None:
    """End a device's lines and visits, and refuse it from now on."""
    with connected() as connection:
        _show(connection.call("DELETE", f"/v1/devices/{seq}", list[DeviceInfo]), as_json)


def _show(found: list[DeviceInfo], as_json: bool) -> None:
    for each in found:
        if as_json:
            print_json(each)
        else:
            state = tell("trust.revoked") if each.revoked else tell("devices.widest", scope=each.widest)
            print(
                f"#{each.seq} {inert(each.name)} · {local_time(each.at)} · {state}"
                + f" · {tell('devices.this')}" * each.this
            )
