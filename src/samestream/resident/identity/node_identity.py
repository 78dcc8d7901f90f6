"""This module holds who a resident is: its persona, its node and its address."""

from samestream.core.identity import signatures
from samestream.core.identity.signatures import SigningKey


class NodeIdentity:
    """This names the resident and signs for it, so that other parts need not hold the persona's key."""

    def __init__(self, first_key: str, key: SigningKey, node: str) -> None:
        self.first_key = first_key  # The persona is known by its first public key, also after a rotation.
        self.persona_id = signatures.persona_id(first_key)
        self.node = node
        self.url = ""  # This is the address for callers on this machine. The server sets it once it listens.
        self._key = key

    def sign(self, text: bytes) -> str:
        return self._key.sign(text)
