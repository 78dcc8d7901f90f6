"""This module opens the resident's sockets: one on loopback, and one for other machines if the config says so."""

import socket
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from samestream.core.identity import handshake
from samestream.errors import ResidentError, SamestreamError
from samestream.home.config import ServerConfig
from samestream.home.disk import explain_file_errors, read_text, write
from samestream.home.folder import Home
from samestream.home.hosts_and_ports import host_and_port, listen

CERTIFICATE_LIFETIME = timedelta(days=3650)


class Listener(NamedTuple):
    """This holds a listening socket, and how its callers know it."""

    socket: socket.socket
    address: str  # A caller dials this.
    name: str  # Both sides of a handshake sign this.
    is_outward: bool = False  # Other machines can reach it.
    tls: ssl.SSLContext | None = None

    @property
    def origin(self) -> str | None:
        """Return the pages' origin. There is none over the resident's own TLS, which a browser cannot check."""
        if self.tls:
            return None
        scheme_and_host = self.name.split("/")[:3]
        return "/".join(scheme_and_host)


@contextmanager
def open_listeners(home: Home, config: ServerConfig) -> Iterator[list[Listener]]:
    """Listen for the length of the block. The first listener is the one for this machine."""
    with ExitStack() as stack:
        if config.port:
            configured_socket = stack.enter_context(_listen_on(config.host, config.port))
        else:
            configured_socket = stack.enter_context(_listen_on_free_port(home, config.host))
        local_socket = configured_socket
        if config.is_outward:
            local_socket = stack.enter_context(_listen_on_free_port(home, "127.0.0.1"))

        host, port = local_socket.getsockname()[:2]
        local_url = f"http://{host_and_port(host, port)}"
        listeners = [Listener(local_socket, address=local_url, name=local_url)]
        if config.proxy:
            name = handshake.proxy_address(config.proxy)
            listeners.append(Listener(configured_socket, config.address, name, is_outward=True))
        elif config.has_tls:
            tls, certificate = _make_tls_context(home)
            name = handshake.tls_address(certificate)
            listeners.append(Listener(configured_socket, config.address, name, is_outward=True, tls=tls))
        yield listeners


def _listen_on_free_port(home: Home, host: str) -> socket.socket:
    """Listen on the same port as last time if it is free, since a browser's key and an open page belong to one port."""
    # If the last port is unknown, unreadable or taken, any other will do.
    with suppress(SamestreamError, ValueError, OverflowError):
        last_port = int(read_text(home.port_file) or "")
        return _listen_on(host, last_port)
    listening_socket = _listen_on(host, 0)
    # If the port cannot be noted, the next start only picks another.
    with suppress(OSError):
        write(home.port_file, str(listening_socket.getsockname()[1]), durable=False)
    return listening_socket


def _listen_on(host: str, port: int) -> socket.socket:
    try:
        listening_socket = listen(host, port)
    except OSError as error:
        raise ResidentError("resident.port", host=host, port=port, why=error.strerror) from error
    listening_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening_socket


def _make_tls_context(home: Home) -> tuple[ssl.SSLContext, bytes]:
    """Return a TLS context with a new key, and its self-signed certificate in DER.

    No authority vouches for the certificate. The persona does, by signing its digest in each handshake.
    """
    # These are slow to import, and most residents listen only on loopback.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=samestream")
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now,
        not_valid_after=now + CERTIFICATE_LIFETIME,
    )
    certificate = builder.sign(key, hashes.SHA256())

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    # The ssl module can load a key only from a file, so the key lies for a moment among the home's other keys.
    keys_folder = home.persona_key.parent
    with explain_file_errors(keys_folder), tempfile.NamedTemporaryFile(dir=keys_folder, buffering=0) as file:
        file.write(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        file.write(certificate.public_bytes(Encoding.PEM))
        context.load_cert_chain(file.name)
    return context, certificate.public_bytes(Encoding.DER)
