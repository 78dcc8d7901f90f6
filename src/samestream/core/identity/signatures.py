"""Ed25519, with keys and signatures written as hex."""

import base64
import hashlib

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey


class SigningKey:
    def __init__(self, seed: bytes) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        self.public = self._private.public_key().public_bytes_raw().hex()

    def sign(self, data: bytes) -> str:
        return self._private.sign(data).hex()


def statement(purpose: str, *parts: object) -> bytes:
    """The bytes to sign. The purpose keeps a signature from being used for anything else."""
    return msgspec.json.encode((f"samestream/{purpose}", *parts), order="sorted")


def holds(public_key: str, signature: str, data: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(bytes.fromhex(signature), data)
    except (InvalidSignature, ValueError):
        return False
    return True


def persona_id(public_key: str) -> str:
    return base64.b32encode(hashlib.sha256(bytes.fromhex(public_key)).digest()[:20]).decode().lower()
