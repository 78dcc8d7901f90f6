"""Helpers for tests in which several homes stand for several machines."""

from samestream.core.identity.pairing_codes import split_pairing_code
from support.http_caller import Caller
from support.tcp_relay import free_port

LEASE = 3  # This is in seconds.


def join(server, laptop, *options, address=None):
    """Pair the laptop with the server, and return the invitation that it used."""
    given = server.json("pair", *options)
    laptop.run("join", address or given["address"], given["code"])
    return given


def outward(life, model, more=""):
    """Configure a home that also listens for other machines, over TLS on loopback."""
    return life.configure(model, top=f"[server]\nport = {free_port()}\ntls = true\n{more}")


def settings(name, url):
    """Return the config's tables for one of several nodes that share a database."""
    return f'[server]\nname = "{name}"\nport = {free_port()}\ntls = true\n[ledger]\nurl = "{url}"\nlease = {LEASE}\n'


def browser_invited_by(life, inviter):
    """Return a caller that is signed in as a browser on the resident's own machine is."""
    _, invitation = inviter.call("POST", "/v1/devices", {"name": "browser", "browser": True})
    browser = Caller(life)
    proof = browser.proof(code=split_pairing_code(invitation["code"])[1])
    browser.token = browser.call("POST", "/v1/handshake", proof)[1]["token"]
    return browser
