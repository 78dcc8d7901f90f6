"""Servers on loopback that stand for the web, for a package index on it, and for the owner's own proxy."""

import datetime
import io
import select
import socket
import ssl
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

NAMES = ("index.test", "site.test", "other.test", "unknown.test")
WHEEL = "otter-1.0-py3-none-any.whl"


def _wheel():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as wheel:
        wheel.writestr("otter.py", "def main():\n    print('otters hold hands')\n")
        wheel.writestr("otter-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: otter\nVersion: 1.0\n")
        wheel.writestr("otter-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("otter-1.0.dist-info/entry_points.txt", "[console_scripts]\notter = otter:main\n")
        wheel.writestr("otter-1.0.dist-info/RECORD", "")
    return data.getvalue()


def write_certificate(folder):
    """Write a self-signed certificate for `NAMES` and its key, and return their paths."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=made-up")
    now = datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, NAMES)), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "certificate.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return folder / "certificate.pem", folder / "key.pem"


class _Handler(BaseHTTPRequestHandler):
    """This is a package index with one package, a site that echoes a request, and a proxy to `server.tunnel_port`."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._record()
        pages = {"/simple/otter/": f'<a href="/{WHEEL}">{WHEEL}</a>'.encode(), f"/{WHEEL}": _wheel()}
        page = pages.get(self.path, f"served {self.headers['Host']} {self.path} ".encode() + body)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)

    do_POST = do_GET

    def do_CONNECT(self):
        self._record()
        with socket.create_connection(("127.0.0.1", self.server.tunnel_port)) as site:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other_end = {site: self.connection, self.connection: site}
            while True:
                [ready, *_], _, _ = select.select(list(other_end), [], [])
                data = ready.recv(65_536)
                if not data:
                    return
                other_end[ready].sendall(data)

    def _record(self):
        self.server.asked.append(self.path)
        self.server.headers.append(self.headers)

    def log_message(self, *_):
        pass


@contextmanager
def serving(certificate=None, tunnel_port=0):
    """Run a server, with TLS if it is given a certificate and its key. It records what it is `asked`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.asked = []
        server.headers = []
        server.tunnel_port = tunnel_port
        server.handle_error = lambda *_: None
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
