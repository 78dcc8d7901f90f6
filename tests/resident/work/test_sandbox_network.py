"""The filter between a command and the network. Every name and address leads to a server that the test has started."""

import shlex
from types import SimpleNamespace

import pytest

from support.actions import act, approve, ask, waiting
from support.made_up_network import serving, write_certificate
from support.paths import PROGRAMS

GET = """
import sys, urllib.request
for url in sys.argv[1:]:
    try:
        print(urllib.request.urlopen(url).read().decode())
    except OSError as error:
        print(url, error)
"""
# This speaks to the filter itself, as a program that ignores `no_proxy` would.
RAW = """
import os, socket, ssl, sys
filter = socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].rpartition(":")[2])))
filter.sendall(sys.argv[1].encode().replace(b"|", b"\\r\\n"))
answer = filter.recv(999) if sys.argv[2:] else filter.makefile("rb").read()
if sys.argv[2:]:
    tunnel = ssl.create_default_context().wrap_socket(filter, server_hostname=sys.argv[2])
    tunnel.sendall(b"GET /through HTTP/1.0\\r\\n\\r\\n")
    answer = tunnel.makefile("rb").read()
print(answer.decode())
"""


def get(*urls):
    return shlex.join(["python", "-c", GET, *urls])


def raw(*arguments):
    return shlex.join(["python", "-c", RAW, *arguments])


@pytest.fixture
def web(life, tmp_path):
    """The servers behind every name. `start` runs the resident among them, with these variables."""
    certificate = write_certificate(tmp_path)
    looked_up = tmp_path / "looked-up"
    looked_up.touch()
    life.env |= dict.fromkeys(["SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE"], str(certificate[0]))
    life.env |= dict.fromkeys(["http_proxy", "https_proxy", "all_proxy", "no_proxy"], "")
    life.env["PIP_INDEX_URL"] = "https://index.test/simple"
    with serving() as plain, serving(certificate) as secure:

        def start(**variables):
            life.env |= variables
            ports = str(plain.server_port), str(secure.server_port)
            life.serve_with(str(PROGRAMS / "fake_ip_resident.py"), *ports, str(looked_up))
            life.run("grants", "add", "run", "--for", "1h")

        yield SimpleNamespace(plain=plain, secure=secure, start=start, looked_up=looked_up)


def test_a_command_reaches_only_its_hosts_and_is_told_what_was_refused(life, model, web):
    web.start()
    [offline] = ask(life, model, act("run", command=get("https://site.test/a")))
    assert "The sandbox refused site.test. To reach it" in offline

    steps = [
        get("https://site.test/b", "http://site.test/c?d", "http://other.test/e", "https://site.test:8443/f"),
        raw("POST http://site.test/g HTTP/1.1|Host: other.test|Content-Length: 4||body"),
        raw("CONNECT site.test:443 HTTP/1.1|Host: site.test||", "index.test"),
        raw("nonsense||"),
    ]
    ask(life, model, act("run", command="; ".join(steps), hosts=["HTTPS://Site.test/"]))
    assert waiting(life)[0]["shown"].startswith("run network=true host=site.test: ")
    assert "host=site.test" in waiting(life)[0]["lendable"]
    output = approve(life)["output"]
    assert "served site.test /g body" in output
    assert web.secure.asked == ["/b"]
    assert web.plain.asked == ["/c?d", "/g"]
    for host in ("other.test", "site.test:8443", "index.test"):
        assert f"The sandbox refused {host}. To reach it" in output
    assert set(web.looked_up.read_text().split()) == {"site.test"}

    for hosts in (["*.site.test"], ["site.test/a"], [f"{n}.test" for n in range(21)]):
        assert "no path and no wildcard" in ask(life, model, act("run", command=":", hosts=hosts))[0]


def test_any_host_is_any_public_one(life, model, web):
    web.start()
    port = web.plain.server_port
    own = [f"{name}:{port}" for name in ("inside.test", "both.test", "127.0.0.1", "localhost", "127.1", "198.18.0.7")]
    steps = [get("https://other.test/a", "http://unknown.test/")]
    steps += [raw(f"GET http://{host}/ HTTP/1.1|Host: a||") for host in own]
    ask(life, model, act("run", command="; ".join(steps), network=True))
    assert "host=*" in waiting(life)[0]["shown"]
    output = approve(life)["output"]
    assert "served other.test /a" in output
    assert "unknown.test could not be reached" in output
    assert [host for host in own if f"refused {host}. It is on the owner's own network" not in output] == []
    assert web.plain.asked == []


def test_the_owners_proxy_is_used_and_its_password_stays_outside(life, model, web):
    with serving(tunnel_port=web.secure.server_port) as proxy:
        url = f"http://ada:wombat%4099@127.0.0.1:{proxy.server_port}"
        web.start(http_proxy=url, https_proxy=url)
        command = "env; " + get("https://unknown.test/a", "http://site.test/b", "https://inside.test/c")
        ask(life, model, act("run", command=command, hosts="unknown.test, site.test, inside.test"))
        output = approve(life)["output"]
    assert "served unknown.test /a" in output
    assert "wombat" not in output
    assert proxy.asked == ["unknown.test:443", "http://site.test/b"]
    assert {headers["Proxy-Authorization"] for headers in proxy.headers} == {"Basic YWRhOndvbWJhdEA5OQ=="}


def test_a_package_is_installed_for_good_and_only_by_a_command_that_may(life, model, web):
    web.start()
    plant = "echo 1 > $VIRTUAL_ENV/planted"
    lacking, planting = ask(life, model, act("run", command="python -c 'import otter'"), act("run", command=plant))
    assert "matplotlib, numpy" in lacking
    assert "Packages can be changed only" in planting

    ask(life, model, act("run", command="pip install otter", hosts=["pypi.org"]))
    assert "host=index.test:" in waiting(life)[0]["shown"]
    assert "Successfully installed otter" in approve(life)["output"]
    web.start()
    assert "otters hold hands" in ask(life, model, act("run", command="otter"))[0]
    assert "not found" in ask(life, model, act("run", command="otter"), trust="instant")[0]

    life.write("silt/private/p.md", "Mine.")
    ask(life, model, ("read", {"path": "silt/private/p.md"}), act("run", command=plant, hosts=["pypi.org"]))
    assert "Read-only" in approve(life)["output"]
    assert list(life.path.rglob("planted")) == []
