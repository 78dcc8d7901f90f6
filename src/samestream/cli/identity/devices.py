"""This module holds `samestream devices`, which lists the paired devices and revokes them."""

from samestream.cli.terminal.connection import call_resident, connect
from samestream.cli.terminal.options import group_with_default, json_option, number_argument
from samestream.cli.terminal.output import print_items, sanitize
from samestream.core.api.identity import DeviceInfo
from samestream.i18n import format_local_time, tell

devices = group_with_default("devices", "The paired devices.", default="list")


@devices.command("list")
@json_option
def list_devices(as_json: bool) -> None:
    """List them."""
    all_devices = call_resident("GET", "/v1/devices", list[DeviceInfo])
    print_items(all_devices, _print_device, as_json=as_json)


@devices.command()
@number_argument
@json_option
def revoke(seq: int, as_json: bool) -> None:
    """End a device's lines and visits, and refuse it from now on."""
    with connect() as connection:
        all_devices = connection.call("DELETE", f"/v1/devices/{seq}", list[DeviceInfo])
        print_items(all_devices, _print_device, as_json=as_json)


def _print_device(device: DeviceInfo) -> None:
    state = tell("trust.revoked") if device.revoked else tell("devices.widest", scope=device.widest)
    line = f"#{device.seq} {sanitize(device.name)} · {format_local_time(device.at)} · {state}"
    if device.this:
        line += " · " + tell("devices.this")
    print(line)
