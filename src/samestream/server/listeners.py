"""Where the resident listens: always on loopback, and if the config says so also for other machines."""

import socket
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from samestream.core.identity import handshake
from samestream.errors import ResidentError, SamestreamError
from samestream.home.addresses import host_and_port, listen
from samestream.home.config import ServerConfig
from samestream.home.disk import explained, read_text, write
from samestream.home.folder import Home


class Listener(NamedTuple):
    socket: socket.socket
    address: str  # to dial
    name: str  # what both sides of a handshake sign
    is_outward: bool = False
    tls: ssl.SSLContext | None = None

    @property
    def origin(self) -> str | None:
        """Of the web pages. A browser cannot check the resident's own certificate, so it has none there."""
        return None if self.tls else "/".join(self.name.split("/")[:3])


@contextmanager
def opened(home: Home, config: ServerConfig) -> Iterator[list[Listener]]:
    """The first is for this machine."""
    with ExitStack() as stack:
        outer = stack.enter_context(_listener(config.host, config.port) if config.port else _free(home, config.host))
        inner = stack.enter_context(_free(home, "127.0.0.1")) if config.is_outward else outer
        listeners = [Listener(inner, url := f"http://{host_and_port(*inner.getsockname()[:2])}", url)]
        if config.proxy:
            listeners.append(Listener(outer, config.address, handshake.proxy_name(config.proxy), True))
        elif config.has_tls:
            tls, name = _tls(home)
            listeners.append(Listener(outer, config.address, name, True, tls))
        yield listeners


def _free(home: Home, host: str) -> socket.socket:
    """The port of the last time if it can be had, since a browser's key and an open page belong to one port."""
    with suppress(SamestreamError, ValueError, OverflowError):
        return _listener(host, int(read_text(home.port) or ""))
    listener = _listener(host, 0)
    with suppress(OSError):
        write(home.port, str(listener.getsockname()[1]), durable=False)
    return listener


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = listen(host, port)
    except OSError as error:
        raise ResidentError("resident.port", host=host, port=port, why=error.strerror) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _tls(home: Home) -> tuple[ssl.SSLContext, str]:
    """A new key at each start. No authority vouches for it: the persona does, in each handshake."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=samestream"),
        datetime.now(UTC),
    )
    made = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now, now + timedelta(3650)
    )
    certificate, context = made.sign(key, hashes.SHA256()), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    with (
        explained(home.persona_key.parent),
        tempfile.NamedTemporaryFile(dir=home.persona_key.parent, buffering=0) as file,
    ):
        file.write(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        file.write(certificate.public_bytes(Encoding.PEM))
        context.load_cert_chain(file.name)
    return context, handshake.channel_name(certificate.public_bytes(Encoding.DER))
