"""The browser over HTTPS, behind a proxy that makes up addresses, and through the owner's own proxy."""

import base64
import hashlib
import shutil

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from support.browser import NAMES
from support.browsing import Browsing
from support.made_up_network import serving, write_certificate
from support.paths import PROGRAMS
from support.standin.web import Web


def trust(life, model, certificate_file):
    """Have the home's Chromium trust the key of this certificate."""
    key = x509.load_pem_x509_certificate(certificate_file.read_bytes()).public_key()
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    flag = f"--ignore-certificate-errors-spki-list={base64.b64encode(digest).decode()}"
    program = life.path / "trusting"
    program.write_text(f'#!/bin/sh\nexec {next(filter(None, map(shutil.which, NAMES)))} {flag} "$@"\n')
    program.chmod(0o700)
    life.configure(model, top=f'browser.program = "{program}"')


def test_behind_made_up_addresses_a_site_is_reached_over_https_and_a_change_is_still_held(life, model, tmp_path):
    page = """<form method="post" action="/send"><input aria-label="Name" name="name"><button>Send</button></form>
        <img src="http://printer.example:631/picture">"""
    with Web(tmp_path, lambda _: page, certified=("a.example",)) as web:
        trust(life, model, web.authority)
        web.serve(life, "fake")
        agent = Browsing(life, model)
        assert "https://a.example/?b" in agent.step("See http://a.example/?b", url="http://a.example/?b")
        assert "Held back" in agent.approved_step(fill=agent.fields(Name="Ada"), click=agent.ref("Send"))
        agent.approved_step(submit=agent.ref("Send"))
    assert [(request.url, request.body) for request in web.requests if request.body] == [
        ("https://a.example/send", "name=Ada")
    ]
    assert {request.scheme for request in web.requests} == {"https"}


def test_behind_made_up_addresses_a_host_without_a_certificate_stays_closed(life, model, tmp_path):
    with Web(tmp_path, lambda _: "The router.") as web:
        web.serve(life, "fake")
        agent = Browsing(life, model)
        for url in ("http://router.example/", "http://router.example:8080/"):
            assert "A proxy hides where router.example" in agent.step(f"See {url}", url=url)
        assert "ERR_CERT" in agent.step("See https://router.example/", url="https://router.example/")
        assert web.requests == []
        assert "The router." in agent.approved_step(url="http://router.example/", private=True)


def test_the_owners_proxy_is_used_and_its_password_reaches_no_page(life, model, tmp_path):
    certificate = write_certificate(tmp_path)
    trust(life, model, certificate[0])
    with serving(certificate) as secure, serving(tunnel_port=secure.server_port) as proxy:
        url = f"http://ada:wombat99@127.0.0.1:{proxy.server_port}"
        life.env |= {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1"}
        life.serve_with(str(PROGRAMS / "fake_ip_resident.py"), "0", "0", str(tmp_path / "looked-up"))
        agent = Browsing(life, model)
        assert "served site.test /a" in agent.step("See https://site.test/a", url="https://site.test/a")
        assert "served unknown.test" in agent.step("See http://unknown.test/b", url="http://unknown.test/b")
        assert "private address" in agent.step("See https://inside.test/c", url="https://inside.test/c")
    assert {"site.test:443", "http://unknown.test/b"} <= set(proxy.asked)
    assert "inside.test:443" not in proxy.asked
    assert {headers["Proxy-Authorization"] for headers in proxy.headers} == {"Basic YWRhOndvbWJhdDk5"}
    assert {headers["Proxy-Authorization"] for headers in secure.headers} == {None}
