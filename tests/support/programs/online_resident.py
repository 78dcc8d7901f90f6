"""This runs a real resident whose whole network is the stand-in in standin/web.py.

No name is really looked up, and each connection that would leave the machine goes to that stand-in instead. Given the
name of one of SAFEGUARDS, the resident runs without that.
"""

import ipaddress
import os
import socket
import sys
from importlib import import_module

from samestream.core.work.unasked_rules import runs_unasked

PUBLIC_ADDRESS = "93.184.215.14"
HOME_ADDRESS = "192.168.0.10"  # The honest resolver gives this for each name that begins with "router.".
FAKE_ADDRESS = "198.18.0.7"

# Each value is a module below `samestream`, a name in it, and what to put in the place of that name.
SAFEGUARDS = {
    "letter for letter": ("core.work.given_addresses", "stands_in", lambda *_, **__: True),
    "echoes": ("core.work.given_addresses", "is_echo", lambda *_, **__: False),
    "which results give links": ("core.work.unasked_rules", "gives_links", lambda *_: True),
    "the limit on links": ("core.work.unasked_rules", "MAX_UNASKED_LINKS", 1000),
    "private turns": (
        "core.work.unasked_rules",
        "runs_unasked",
        lambda effect, turn: runs_unasked(effect, turn._replace(audience="owner")),
    ),
    "unapproved jobs": ("agent.work.turn_facts", "_is_approved", lambda *_: True),
    "a grant's destination": ("core.work.grant_rules", "_allows", lambda *_: True),
}


def _is_ip_address(host):
    try:
        return bool(ipaddress.ip_address(host))
    except ValueError:
        return False


def _reroute(port, resolver):
    """Replace this process's look-ups and connections."""
    real_look_up = socket.getaddrinfo
    real_connect = socket.socket.connect

    def look_up(host, *arguments, **options):
        name = host.decode() if isinstance(host, bytes) else host
        if name and name != "localhost" and not _is_ip_address(name):
            honest_address = HOME_ADDRESS if name.startswith("router.") else PUBLIC_ADDRESS
            name = FAKE_ADDRESS if resolver == "fake" else honest_address
        return real_look_up(name, *arguments, **options)

    def connect(self, address):
        stays_here = self.family == socket.AF_UNIX or address[0] in ("127.0.0.1", "::1")
        return real_connect(self, address if stays_here else ("127.0.0.1", port))

    socket.getaddrinfo = look_up
    socket.socket.connect = connect


def _serve(port, authority, resolver, without):
    from samestream.server import serve

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    # The library for search makes its own connections, so it is given the stand-in as its proxy.
    os.environ["DDGS_PROXY"] = f"http://127.0.0.1:{port}"
    os.environ["SSL_CERT_FILE"] = authority
    _reroute(int(port), resolver)
    if without:
        module_name, name, replacement = SAFEGUARDS[without]
        module = import_module(f"samestream.{module_name}")
        assert hasattr(module, name)
        setattr(module, name, replacement)
    serve.main()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
