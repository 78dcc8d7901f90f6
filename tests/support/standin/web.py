"""A stand-in for the whole web, on one loopback port. programs/online_resident.py sends all its connections here."""

import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.paths import PROGRAMS

TLS_HANDSHAKE = b"\x16"


class Request(NamedTuple):
    """This is one request that reached the web."""

    scheme: str
    host: str
    target: str
    body: str

    @property
    def url(self):
        return f"{self.scheme}://{self.host}{self.target}"


class Web(ThreadingHTTPServer):
    """This answers for every host: in plain HTTP, over TLS, and as a proxy that keeps each tunnel for itself.

    `answer` takes a `Request`, and returns HTML or else a status, headers and a text. Only the names in `certified`
    have a certificate.
    """

    def __init__(self, folder, answer, certified=("unused.example",)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.requests = []
        self.authority = folder / "authority.pem"
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(_write_certificates(self.authority, certified))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Say nothing of a client that refuses the certificate."""

    @property
    def urls(self):
        return [request.url for request in self.requests]

    def serve(self, life, resolver="honest", without=""):
        """Start the home's resident with this web for its network."""
        script = str(PROGRAMS / "online_resident.py")
        return life.serve_with(script, str(self.server_port), str(self.authority), resolver, without)


class _Handler(BaseHTTPRequestHandler):
    """This records each request, and sends the web's answer to it."""

    def setup(self):
        if self.request.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        super().setup()

    def finish(self):
        super().finish()
        self.request.close()

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        self.rfile.close()
        self.setup()
        self.handle_one_request()

    def do_GET(self):
        scheme = "https" if isinstance(self.request, ssl.SSLSocket) else "http"
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = Request(scheme, self.headers["Host"], self.path, body)
        self.server.requests.append(request)
        answer = self.server.answer(request)
        status, headers, text = (200, {"Content-Type": "text/html"}, answer) if isinstance(answer, str) else answer
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(text.encode())}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


def _write_certificates(authority_file, names):
    """Write an authority's certificate, and return a file with a key and the certificate that it gave these names."""
    key = ec.generate_private_key(ec.SECP256R1())
    authority = x509.Name.from_rfc4514_string("CN=Stand-in authority")
    now = datetime.now(UTC)

    def certificate(subject, extension):
        builder = x509.CertificateBuilder(
            authority, subject, key.public_key(), x509.random_serial_number(), now - timedelta(1), now + timedelta(1)
        )
        signed = builder.add_extension(extension, critical=True).sign(key, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.PEM)

    authority_file.write_bytes(certificate(authority, x509.BasicConstraints(ca=True, path_length=None)))
    site_names = x509.SubjectAlternativeName([x509.DNSName(name) for name in names])
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    site_file = authority_file.with_name("site.pem")
    site_file.write_bytes(private + certificate(x509.Name.from_rfc4514_string("CN=Stand-in site"), site_names))
    return site_file
