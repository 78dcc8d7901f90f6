"""This module performs a device's side of the handshake, and checks the receipts that follow it.

The messages and the rules are in core/identity/handshake.py, and docs/api.md describes the protocol.
"""

import logging
import os
from contextlib import suppress
from typing import NamedTuple

from samestream.client.exchange import AuthorizedSession
from samestream.client.transports import Transport
from samestream.core.identity import handshake, signatures
from samestream.core.identity.handshake import Admission, Hello, Proof, Receipt, Welcome
from samestream.core.identity.pairing_codes import pairing_proof
from samestream.core.identity.pins import Pin, find_discontinuity, is_pinned, pin_of
from samestream.errors import HandshakeError, UnpairedError
from samestream.home.folder import Home
from samestream.home.signing_keys import load_key, load_pin, save_pin
from samestream.i18n import format_local_time, tell

CHALLENGE_BYTES = 32


class LineOptions(NamedTuple):
    """This tells the resident what the line is for."""

    # The line had this lane of its own before it dropped. With 0, it joins the standing visit.
    lane: int
    # The line runs a command for this chat, or for none if this is 0.
    chat: int
    # The line is a coding tool's, which has a key of its own and is paired as a limited device.
    tool: bool
    # The line is for this very node, even if the persona has moved on.
    stay: bool


class HandshakeResult(NamedTuple):
    """This holds the session that a handshake opened, and the resident's two answers."""

    session: AuthorizedSession
    welcome: Welcome
    admission: Admission

    def verify_and_pin(self, receipt: Receipt, home: Home, current_pin: Pin | None = None) -> None:
        """Check that the persona signed the receipt for this handshake, and pin the state that it names.

        The pin is not written if it would be the same as `current_pin`.
        """
        if not handshake.is_genuine(receipt, self.welcome, self.welcome.keys[-1]):
            raise HandshakeError("handshake.receipt")
        new_pin = pin_of(self.welcome.keys, receipt.state_version)
        if new_pin != current_pin:
            # On a full disk the older pin stays, and it still names the persona and a state that this device has seen.
            with suppress(OSError):
                save_pin(home, new_pin)


def shake_hands(home: Home, transport: Transport, options: LineOptions) -> HandshakeResult:
    """Open a session once each side has proved who it is, and the ledger is known to go on from this device's pin."""
    session = AuthorizedSession(transport, transport.locate())
    device_key = load_key(home.tool_key if options.tool else home.device_key, create=True)
    pin = load_pin(home)

    hello = Hello(device_key.public, challenge=os.urandom(CHALLENGE_BYTES).hex(), seen=pin.state.seq if pin else 0)
    welcome = session.call("POST", "/v1/hello", Welcome, hello)
    _verify_persona(session, pin, hello, welcome)

    terms = handshake.bytes_to_sign("device", hello, welcome, session.signed_address)
    proof = Proof(
        challenge=welcome.challenge,
        signature=device_key.sign(terms),
        pairing=pairing_proof(transport.pairing_secret, terms),
        lane=options.lane,
        chat=options.chat,
        tool=options.tool,
        generation=pin.state.generation if pin else 0,
        stay=options.stay,
    )
    admission = _seek_admission(session, pin, welcome, proof)

    result = HandshakeResult(session._replace(token=admission.token), welcome, admission)
    result.verify_and_pin(admission.receipt, home, current_pin=pin)
    # A recovery since this device's last visit may have lost part of the history, which the owner must hear of.
    for gap in admission.gaps:
        warning = tell("remote.gap", since=format_local_time(gap.since), until=format_local_time(gap.until))
        logging.getLogger("samestream").warning(warning)
    return result


def _verify_persona(session: AuthorizedSession, pin: Pin | None, hello: Hello, welcome: Welcome) -> None:
    """Refuse a welcome unless it names the persona that this device expects, and that persona has signed it."""
    transport = session.transport
    is_expected = is_pinned(pin, welcome.keys) if pin else transport.is_expected_persona(welcome.persona_key)
    terms = handshake.bytes_to_sign("persona", hello, welcome, session.signed_address)
    if not is_expected or not signatures.is_valid(welcome.keys[-1], welcome.signature, terms):
        raise transport.handshake_error("impostor")


def _seek_admission(session: AuthorizedSession, pin: Pin | None, welcome: Welcome, proof: Proof) -> Admission:
    """Send the device's proof, and refuse a resident whose ledger does not go on from the pinned state."""
    try:
        admission = session.call("POST", "/v1/handshake", Admission, proof)
    except UnpairedError as error:
        # A ledger that lacks the pinned entry and does not know this device is a copy from before they were paired.
        if pin and welcome.ancestor != pin.state.hash:
            raise session.transport.handshake_error("rollback", seen=pin.state.seq, now="?") from error
        raise
    if pin:
        state = admission.receipt.state_version
        discontinuity = find_discontinuity(pin.state, state, welcome.ancestor)
        if discontinuity:
            raise session.transport.handshake_error(discontinuity, seen=pin.state.seq, now=state.seq)
    return admission
