"""A device's side of the handshake, and checking the receipts that follow it."""

import logging
import os
from contextlib import suppress
from typing import NamedTuple

from samestream.client.exchange import AuthorizedSession
from samestream.client.transports import LocalTransport, RemoteTransport
from samestream.core.identity import handshake, signatures
from samestream.core.identity.handshake import Admission, Hello, Pin, Proof, Receipt, Welcome
from samestream.errors import HandshakeError, UnpairedError
from samestream.home.folder import Home
from samestream.home.keys import load_key, load_pin, save_pin
from samestream.i18n import local_time, tell


class LineOptions(NamedTuple):
    """What the line is for."""

    lane: int
    chat: int
    tool: bool
    stay: bool


class HandshakeResult(NamedTuple):
    bond: AuthorizedSession
    welcome: Welcome
    admission: Admission

    def vouch_for(self, receipt: Receipt, home: Home, pinned: Pin | None = None) -> Receipt:
        """Check it, and pin the state that it names."""
        if not handshake.is_genuine(receipt, self.welcome, self.welcome.keys[-1]):
            raise HandshakeError("handshake.receipt")
        if (pin := handshake.pin_of(self.welcome.keys, receipt.state_version)) != pinned:
            with suppress(OSError):  # on a full disk the older pin still holds
                save_pin(home, pin)
        return receipt


def shake_hands(home: Home, way: LocalTransport | RemoteTransport, dialling: LineOptions) -> HandshakeResult:
    bond = AuthorizedSession(way, way.locate())
    device, pin = load_key(home.tool_key if dialling.tool else home.device_key, create=True), load_pin(home)
    hello = Hello(device.public, os.urandom(32).hex(), pin.state.seq if pin else 0)
    welcome = bond.call("POST", "/v1/hello", Welcome, hello)
    known = handshake.is_pinned(pin, welcome.keys) if pin else way.is_meant(welcome.persona_key)
    signed = handshake.terms("persona", hello, welcome, bond.name)
    if not known or not signatures.holds(welcome.keys[-1], welcome.signature, signed):
        raise way.distrust("impostor")
    terms, generation = handshake.terms("device", hello, welcome, bond.name), pin.state.generation if pin else 0
    proofs = device.sign(terms), handshake.pairing_proof(way.secret, terms)
    proof = Proof(welcome.challenge, *proofs, dialling.lane, dialling.chat, dialling.tool, generation, dialling.stay)
    try:
        admission = bond.call("POST", "/v1/handshake", Admission, proof)
    except UnpairedError as error:
        if pin and welcome.ancestor != pin.state.hash:  # so it never met us
            raise way.distrust("rollback", seen=pin.state.seq, now="?") from error
        raise
    now = admission.receipt.state_version
    if pin and (why := handshake.discontinuity(pin.state, now, welcome.ancestor)):
        raise way.distrust(why, seen=pin.state.seq, now=now.seq)
    met = HandshakeResult(bond._replace(token=admission.token), welcome, admission)
    met.vouch_for(admission.receipt, home, pin)
    for gap in admission.gaps:
        told = tell("remote.gap", since=local_time(gap.since), until=local_time(gap.until))
        logging.getLogger("samestream").warning(told)
    return met
