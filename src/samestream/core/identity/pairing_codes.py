"""This module makes and reads the code with which a new device is paired."""

import hmac
import re

from samestream.core.identity import signatures

# A code is the start of the persona's id and then a secret, each of this many base32 characters.
CODE_HALF_CHARS = 16

PAIRING_CODE_SECONDS = 10 * 60  # This holds for the codes of devices, of browsers and of chat apps.
MAX_INVITATIONS = 16  # This many codes for devices can wait to be used.


def make_pairing_code(persona_key: str, secret: str) -> str:
    """Return a pairing code, in groups of four. It names the persona too, so a new device cannot be led to another."""
    id_prefix = signatures.persona_id(persona_key)[:CODE_HALF_CHARS]
    groups = re.findall(".{4}", id_prefix + secret)
    return "-".join(groups)


def split_pairing_code(code: str) -> tuple[str, str] | None:
    """Return the start of the persona's id and the secret that a code holds, or None if it is not a code."""
    characters = re.sub(r"[\s-]", "", code).lower()
    if len(characters) != 2 * CODE_HALF_CHARS or not re.fullmatch("[a-z2-7]+", characters):
        return None
    return characters[:CODE_HALF_CHARS], characters[CODE_HALF_CHARS:]


def pairing_proof(code: str, signed: bytes) -> str:
    """Return what shows that a device knows the secret, for this one handshake and without sending the secret."""
    return hmac.digest(code.encode(), signed, "sha256").hex()
