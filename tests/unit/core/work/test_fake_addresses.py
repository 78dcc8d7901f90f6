"""The addresses that a proxy makes up are told from those of the owner's own network."""

import pytest

from samestream.core.work.fake_addresses import fake_address_of


@pytest.mark.parametrize(
    ("host", "addresses", "fake"),
    [
        ("a.org", ["198.18.0.7"], "198.18.0.7"),
        ("xn--fiqs8s.xn--fiqs8s.", ["fdfe:dcba:9876::7", "198.19.255.1"], "198.19.255.1"),
        ("a.org", ["198.18.0.7", "192.168.0.1"], None),
        ("a.org", ["198.20.0.1"], None),
        ("a.org", ["fd00::1"], None),
        *[
            (host, ["198.18.0.7"], None)
            for host in ("198.18.0.7", "0xc6.0x12.0.0x7", "3323068423", "::ffff:198.18.0.7")
        ],
        *[(host, ["198.18.0.7"], None) for host in ("nas", "nas.", "nas.LAN.", "printer.local", "a.home.arpa")],
    ],
)
def test_only_a_public_name_can_have_a_made_up_address(host, addresses, fake):
    assert fake_address_of(host, addresses) == fake
