"""A caller that speaks the HTTP API by hand, as docs/api.md describes it, and shares no code with the client."""

import hmac
import json
import os
from contextlib import closing
from http.client import HTTPConnection

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey


def statement(purpose, *parts):
    """Return the bytes that are signed for a purpose."""
    return json.dumps(
        [f"samestream/{purpose}", *parts], sort_keys=True, separators=(",", ":"), ensure_ascii=False
    ).encode()


class Caller:
    """A device with a new key of its own."""

    def __init__(self, life):
        self.address = life.address
        self.token = None
        self.key = Ed25519PrivateKey.generate()

    def dial(self):
        return HTTPConnection(self.address["url"].removeprefix("http://"), timeout=60)

    def exchange(self, method, path, body=None, headers=()):
        """Make one request on a new connection, and return its status, headers and bytes."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        given = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | dict(headers)
        with closing(self.dial()) as http:
            http.request(method, path, data, given)
            response = http.getresponse()
            return response.status, response.headers, response.read()

    def raw(self, *args, **options):
        """Make one request, and return its status and text."""
        status, _, data = self.exchange(*args, **options)
        return status, data.decode()

    def call(self, *args, **options):
        """Make one request, and return its status and decoded JSON."""
        status, text = self.raw(*args, **options)
        return status, json.loads(text)

    def proof(self, code=None, dialled=None):
        """Say hello, check the persona's signature, and return the body that completes the handshake."""
        hello = {
            "device_key": self.key.public_key().public_bytes_raw().hex(),
            "challenge": os.urandom(32).hex(),
            "seen": 0,
        }
        _, welcome = self.call("POST", "/v1/hello", hello)
        unsigned = welcome | {"signature": ""}
        self.check(welcome["signature"], statement("handshake/persona", hello, unsigned, self.address["url"]))
        terms = statement("handshake/device", hello, unsigned, dialled or self.address["url"])
        pairing = hmac.digest((code or self.address["pairing_code"]).encode(), terms, "sha256").hex()
        return {"challenge": welcome["challenge"], "signature": self.key.sign(terms).hex(), "pairing": pairing}

    def check(self, signature, data):
        """Raise unless the persona's key made this signature."""
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.address["persona_key"])).verify(
            bytes.fromhex(signature), data
        )

    def shake(self):
        """Complete a handshake, and keep its token and its checked receipt."""
        _, admission = self.call("POST", "/v1/handshake", self.proof())
        self.token = admission["token"]
        self.receipt = admission["receipt"]
        self.check(self.receipt["signature"], statement("receipt", self.receipt | {"signature": ""}))
        return self

    def send(self, text, key=None):
        """Send a message, and return its number on the ledger."""
        status, answer = self.call("POST", "/v1/messages", {"text": text, "key": key or os.urandom(16).hex()})
        assert status == 202, answer
        return answer["seq"]

    def follow(self, seq):
        """Wait until a message is answered, and return its events."""
        _, text = self.raw("GET", f"/v1/messages/{seq}/events")
        return [json.loads(line[6:]) for line in text.split("\n") if line]
