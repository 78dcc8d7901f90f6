"""Hosts, ports and URLs, as text."""

import pytest

from samestream.home import hosts_and_ports


@pytest.mark.parametrize(
    ("host", "joined"), [("127.0.0.1", "127.0.0.1:7733"), ("desk.example", "desk.example:7733"), ("::1", "[::1]:7733")]
)
def test_only_an_ipv6_host_gets_brackets_before_its_port(host, joined):
    assert hosts_and_ports.host_and_port(host, 7733) == joined


@pytest.mark.parametrize(
    ("host", "loopback"),
    [
        ("127.0.0.1", True),
        ("127.8.9.10", True),
        ("::1", True),
        ("LocalHost", True),
        ("0.0.0.0", False),
        ("::", False),
        ("192.0.2.1", False),
        ("localhost.example", False),
        ("127.0.0.1.example", False),
        ("", False),
    ],
)
def test_loopback_is_a_loopback_address_or_the_name_localhost(host, loopback):
    assert hosts_and_ports.is_loopback(host) is loopback


@pytest.mark.parametrize(
    ("url", "loopback"),
    [
        ("http://127.0.0.1:8080/v1", True),
        ("http://[::1]:8080", True),
        ("https://LOCALHOST", True),
        ("https://models.example/localhost", False),
        ("http://localhost@models.example", False),
        ("", False),
    ],
)
def test_a_url_is_on_loopback_if_its_host_is(url, loopback):
    assert hosts_and_ports.is_loopback_url(url) is loopback


@pytest.mark.parametrize(
    ("url", "valid"),
    [
        ("http://127.0.0.1:8080/v1", True),
        ("https://models.example", True),
        ("https://模型.example/v1", True),
        ("http://[::1]:65535", True),
        ("", False),
        ("models.example/v1", False),
        ("ftp://models.example", False),
        ("http:///v1", False),
        ("http://models.example:0", False),
        ("http://models.example:65536", False),
        ("http://models.example:port", False),
        ("http://[::1", False),
        ("https://ada@models.example", False),
        ("https://:word@models.example", False),
        ("https://models.example/v1?key=1", False),
        ("https://models.example/v 1", False),
        ("https://models.example\n", False),
    ],
)
def test_an_address_is_http_with_a_host_and_has_no_place_for_a_secret(url, valid):
    assert hosts_and_ports.is_service_url(url) is valid
