"""This module makes and checks Ed25519 signatures. Public keys and signatures are written as hex."""

import base64
import hashlib

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

PERSONA_ID_BYTES = 20  # They make 32 characters of base32, with no padding.


class SigningKey:
    """This is the private key of the persona or of a device."""

    def __init__(self, seed: bytes) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        self.public = self._private.public_key().public_bytes_raw().hex()

    def sign(self, data: bytes) -> str:
        return self._private.sign(data).hex()


def statement(purpose: str, *parts: object) -> bytes:
    """Return the bytes to sign for these parts. The purpose keeps the signature from being used for anything else."""
    return msgspec.json.encode((f"samestream/{purpose}", *parts), order="sorted")


def is_valid(public_key: str, signature: str, data: bytes) -> bool:
    """Return whether that key made this signature of the data. A malformed key or signature is simply not valid."""
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        key.verify(bytes.fromhex(signature), data)
    except (InvalidSignature, ValueError):
        # The key and the signature come from others, so a bad one is an answer and not a fault.
        return False
    return True


def persona_id(public_key: str) -> str:
    """Return the id of the persona whose first key this is."""
    digest = hashlib.sha256(bytes.fromhex(public_key)).digest()
    return base64.b32encode(digest[:PERSONA_ID_BYTES]).decode().lower()
