"""Proxies in the environment are used for other hosts and never for loopback. Both proxies here end at the stand-in."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager

import pytest


@contextmanager
def proxy(scheme, model):
    asked = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            near = self.request
            data = self.request.recv(65536)
            if scheme == "socks5":
                near.sendall(b"\x05\x00")
                asked.append(near.recv(65536))
                near.sendall(b"\x05\x00\x00\x01" + bytes(6))
                data = b""
            else:
                asked.append(data)
            with socket.create_connection(("127.0.0.1", int(model.origin.rpartition(":")[2]))) as far:
                far.sendall(data.replace(b"http://provider.invalid", b"", 1))
                while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                    (far if source is near else near).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        server.block_on_close = False
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"{scheme}://127.0.0.1:{server.server_address[1]}", asked
        server.shutdown()


def through(url):
    return {name: url for stem in ("http_proxy", "https_proxy", "all_proxy") for name in (stem, stem.upper())}


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_carries_remote_requests_only(life, model, scheme):
    with proxy(scheme, model) as (url, asked):
        life.env |= through(url) | {"no_proxy": "", "NO_PROXY": ""}
        assert life.run("say", "direct") == "Noted.\n"
        assert not asked
        life.configure(model, base_url="http://provider.invalid/v1")
        assert life.run("say", "by proxy") == "Noted.\n"
        assert len(asked) == 1
        assert b"provider.invalid" in asked[0]


def test_a_proxy_that_cannot_be_used_is_named(life, model):
    life.env |= through(model.origin.replace("http", "gopher"))
    assert life.run("say", "direct") == "Noted.\n"
    life.configure(model, base_url="http://provider.invalid/v1")
    assert "socks5://" in life.fails("say", "by proxy")
