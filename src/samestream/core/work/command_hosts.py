"""This module spells the hosts that a command may reach, and decides whether a connection goes to one of them.

A host is spelt as `fetch` spells it: in lower case and ASCII, with its port only if that is not one of the web's two.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

ANY_HOST = "*"
MAX_HOSTS = 20
HTTP_PORT = 80
HTTPS_PORT = 443

PACKAGE_INDEX = "pypi.org"
PACKAGE_FILES = "files.pythonhosted.org"  # The index sends every download there.

MAX_NAME_CHARS = 253
_HOST = re.compile(r"(?:https?://)?(?P<name>\[[0-9a-f:.]+\]|[\w.-]+)(?::(?P<port>[0-9]{1,5}))?/?")


class Endpoint(NamedTuple):
    """This is where a connection goes. An IPv6 address has no brackets here."""

    name: str
    port: int

    @property
    def host(self) -> str:
        """The endpoint as `hosts` and grants name it."""
        name = f"[{self.name}]" if ":" in self.name else self.name
        return name if self.port in (HTTP_PORT, HTTPS_PORT) else f"{name}:{self.port}"


def parse_endpoint(text: str, default_port: int = HTTPS_PORT) -> Endpoint | None:
    """Read "a.org", "a.org:8443" or "https://a.org/". Return None for anything else, such as a path or a wildcard."""
    match = _HOST.fullmatch(text.strip().lower())
    if not match:
        return None
    try:
        name = match["name"].strip("[]").encode("idna").decode().removesuffix(".")
    except UnicodeError:
        # A label is empty or too long, so this is no host's name.
        return None
    port = int(match["port"] or default_port)
    # Some letters of other scripts are encoded as punctuation.
    is_plain = re.fullmatch(r"[a-z0-9_.-]+|[0-9a-f:.]+", name) and len(name) <= MAX_NAME_CHARS
    return Endpoint(name, port) if is_plain and 0 < port < 65_536 else None


def spell_hosts(texts: Iterable[str], mirror: str = "") -> list[str] | None:
    """Return the hosts in order and once each, or None if any text names no host.

    The package index comes with the host of its files. If the owner's pip uses a `mirror`, that takes its place.
    """
    hosts = set()
    for text in " ".join(texts).replace(",", " ").split():
        endpoint = parse_endpoint(text)
        if not endpoint and text != ANY_HOST:
            return None
        hosts.add(endpoint.host if endpoint else ANY_HOST)
    if ANY_HOST in hosts:
        return [ANY_HOST]
    if PACKAGE_INDEX in hosts and mirror:
        hosts = hosts - {PACKAGE_INDEX, PACKAGE_FILES} | {mirror}
    if PACKAGE_INDEX in hosts:
        hosts.add(PACKAGE_FILES)
    return sorted(hosts)


def allows(hosts: Collection[str], endpoint: Endpoint) -> bool:
    """Return whether a command with these hosts may connect there, if the address turns out to be public."""
    return ANY_HOST in hosts or endpoint.host in hosts
