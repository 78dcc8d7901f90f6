"""Who this resident is."""

from samestream.core.identity import signatures
from samestream.core.identity.signatures import SigningKey


class NodeIdentity:
    def __init__(self, first_key: str, key: SigningKey, node: str) -> None:
        self.first_key = first_key  # The persona is known by its first public key, also after a rotation.
        self.persona_id = signatures.persona_id(first_key)
        self.node = node
        self.url = ""  # for this machine; the server sets it
        self._key = key

    def sign(self, text: bytes) -> str:
        return self._key.sign(text)
