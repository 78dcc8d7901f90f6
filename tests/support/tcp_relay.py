"""A relay on loopback that stands between two programs, as a network that breaks or as a proxy that ends the TLS."""

import ipaddress
import os
import select
import socket
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count, islice

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

# Each worker has its own ports, below those that the system gives to whoever asks for any: none is taken meanwhile.
FIRST = 20_000 + 500 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 25)
PORTS = (FIRST + n % 500 for n in count(os.getpid()))


def free_port():
    """Return a port of this worker's own range on which nothing listens."""
    for port in islice(PORTS, 500):
        # A port that is taken is passed over.
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError(f"None of the 500 ports from {FIRST} is free.")


def certificate(path):
    """Write a new key and a self-signed certificate for 127.0.0.1 to one file, and return its path."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=proxy")
    days = [datetime.now(UTC) + timedelta(n) for n in (-1, 1)]
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, *days).add_extension(
        x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
    )
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(secret + made.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM))
    return path


class Relay:
    """This passes connections on to a port, and records what it has `seen`.

    With a certificate as `ending` it ends the caller's TLS, and with `again` it goes on with TLS of its own. A test may
    replace `cuts`, which is given a connection's request so far and the next piece of its answer, and tells whether to
    hang up. It may also replace `swallows`, which tells whether to lose the answer and keep the connection open.
    """

    def __init__(self, port, ending=None, again=False):
        self.target = port
        self.ending = ending
        self.again = again
        self.swallows = lambda asked: False
        self.seen = b""
        self.cuts = lambda asked, answer: False

    def __enter__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        # Shutting down wakes the thread that accepts. Some systems refuse that for a listening socket.
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        # Accepting fails once the listener is closed, which is how this thread ends.
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=(near,), daemon=True).start()

    def _carry(self, near):
        """Copy bytes both ways for one connection, until either side closes it or `cuts` says so."""
        far = socket.socket()
        asked = b""
        # Either side may hang up or be killed at any time.
        with suppress(OSError):
            if self.ending:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(self.ending)
                near = context.wrap_socket(near, server_side=True)
            far.connect(("127.0.0.1", self.target))
            if self.again:
                far = ssl._create_unverified_context().wrap_socket(far)
            near.settimeout(0.05)
            far.settimeout(0.05)
            while True:
                source = select.select([near, far], [], [])[0][0]
                # A record of TLS may hold no data, and then the read times out.
                with suppress(TimeoutError):
                    data = source.recv(65536)
                    if not data:
                        break
                    if source is far and self.cuts(asked, data):
                        break
                    self.seen = self.seen + data
                    if source is near:
                        asked += data
                        far.sendall(data)
                    elif not self.swallows(asked):
                        near.sendall(data)
        near.close()
        far.close()
