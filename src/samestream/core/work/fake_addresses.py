"""This module recognises the made-up addresses with which proxies such as Clash and sing-box answer every name.

Such a proxy looks the name up itself when a connection comes, so nobody here can see whether it leads to the owner's
own network. A certificate for the name stands in for that check: a router or a printer has none for a stranger's name.
"""

import ipaddress
from collections.abc import Iterable

FAKE_NETWORK = ipaddress.ip_network("198.18.0.0/15")
# Names with these endings are set aside for local networks, or are commonly used there.
LOCAL_ENDINGS = (".localhost", ".local", ".localdomain", ".lan", ".home", ".home.arpa", ".internal", ".corp")


def fake_address_of(host: str, addresses: Iterable[str]) -> str | None:
    """Return the made-up address of a public name, if all its IPv4 addresses are such.

    IPv6 addresses are ignored. Each proxy makes those up in another range, and none of them is used.
    """
    name = host.lower().removesuffix(".")
    # No top-level domain begins with a digit, and an IP address ends in a part that does, however it is written.
    is_public_name = "." in name and name.rpartition(".")[2][:1].isalpha() and ":" not in name
    if not is_public_name or name.endswith(LOCAL_ENDINGS):
        return None
    ipv4_addresses = [address for address in addresses if ":" not in address]
    if ipv4_addresses and all(ipaddress.ip_address(address) in FAKE_NETWORK for address in ipv4_addresses):
        return ipv4_addresses[0]
    return None
