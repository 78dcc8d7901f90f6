"""The hosts that a command names, and the connections that they allow."""

import pytest

from samestream.core.work.command_hosts import Endpoint, allows, spell_hosts


@pytest.mark.parametrize(
    ("texts", "hosts"),
    [
        (["B.org", "a.org.", "https://a.org/"], ["a.org", "b.org"]),
        (["a.org:443, a.org:8443"], ["a.org", "a.org:8443"]),
        (["例子.测试"], ["xn--fsqu00a.xn--0zwm56d"]),
        (["[2001:DB8::1]:22"], ["[2001:db8::1]:22"]),
        (["a.org", "*"], ["*"]),
        (["pypi.org"], ["files.pythonhosted.org", "pypi.org"]),
    ],
)
def test_hosts_have_one_spelling(texts, hosts):
    assert spell_hosts(texts) == hosts


@pytest.mark.parametrize("text", ["*.a.org", "a.org/b", "me@a.org", "a.org:0", "a.org:99999", "a..org", ".", "⑴.org"])
def test_what_is_no_host_is_refused(text):
    assert spell_hosts(["b.org", text]) is None


def test_the_owners_mirror_takes_the_place_of_the_index():
    assert spell_hosts(["pypi.org", "files.pythonhosted.org", "a.org"], mirror="m.cn") == ["a.org", "m.cn"]


@pytest.mark.parametrize(
    ("hosts", "name", "port", "is_allowed"),
    [
        (["a.org"], "a.org", 443, True),
        (["a.org"], "a.org", 80, True),
        (["a.org"], "a.org", 22, False),
        (["a.org:22"], "a.org", 22, True),
        (["a.org:22"], "a.org", 443, False),
        (["a.org"], "www.a.org", 443, False),
        ([], "a.org", 443, False),
        (["*"], "a.org", 22, True),
    ],
)
def test_a_connection_needs_its_very_host(hosts, name, port, is_allowed):
    assert allows(hosts, Endpoint(name, port)) is is_allowed
