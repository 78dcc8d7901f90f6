"""What can stand between a device and its resident, on loopback: a wire that breaks, or a proxy that ends the TLS."""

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
    for port in islice(PORTS, 500):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError(f"None of the 500 ports from {FIRST} is free.")


def certificate(path):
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
    """`cuts` is asked with a connection's request so far and the next piece of its answer."""

    def __init__(self, port, ending=None, again=False):
        self.target = port
        self.ending = ending
        self.again = again  # `again`: it goes on with TLS of its own
        self.swallows = lambda asked: False  # the answer is lost, and the connection stays open
        self.seen = b""
        self.cuts = lambda asked, answer: False

    def __enter__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=self._listener.accept()[:1], daemon=True).start()

    def _carry(self, near):
        far = socket.socket()
        asked = b""
        with suppress(OSError):
            if self.ending:
                (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(self.ending)
                near = context.wrap_socket(near, server_side=True)
            far.connect(("127.0.0.1", self.target))
            far = ssl._create_unverified_context().wrap_socket(far) if self.again else far
            near.settimeout(0.05)
            far.settimeout(0.05)  # a record of TLS may hold no data
            while True:
                source = select.select([near, far], [], [])[0][0]
                with suppress(TimeoutError):
                    if not (data := source.recv(65536)) or (source is far and self.cuts(asked, data)):
                        break
                    self.seen = self.seen + data
                    asked = asked + data * (source is near)
                    if source is near or not self.swallows(asked):
                        (far if source is near else near).sendall(data)
        near.close()
        far.close()
