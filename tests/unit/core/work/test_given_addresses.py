"""An address is given only if it stands whole in a text, and is no echo of the model's own words."""

import pytest

from samestream.core.work.given_addresses import is_echo, stands_in, texts_composed_in


@pytest.mark.parametrize(
    ("address", "text"),
    [
        ("https://a.org/x", "https://a.org/x"),
        ("https://a.org/x", "See https://a.org/x."),
        ("https://a.org/x?y=1&z", "[this](https://a.org/x?y=1&z)or"),
        ("https://a.org/Bee_(insect)", "[bee](https://a.org/Bee_(insect))"),
        ("https://a.org/x", "看看https://a.org/x这个页面"),
        ("https://a.org/x", "<https://a.org/x#part>"),
        (" https://a.org/x#part", "See https://a.org/x#part."),
        ("https://a.org/", "Try https://a.org, please"),
        ("https://a.org", "https://a.org/\r\n"),
        ("https://a.org/%E8%9C%9C", "https://a.org/蜜"),
    ],
)
def test_an_address_stands_in_a_text(address, text):
    assert stands_in(address, text)


@pytest.mark.parametrize(
    ("address", "text"),
    [
        ("https://a.org/x?secret", "https://a.org/x"),
        ("https://a.org/x", "https://a.org/xy"),
        ("https://a.org/x", "https://a.org/x.html"),
        ("https://a.org/", "https://a.org/x"),
        ("https://a.org", "https://a.org.uk"),
        ("https://a.org", "https://a.org:8443"),
        ("https://a.org/x/", "https://a.org/x"),
        ("http://a.org/x", "https://a.org/x"),
        ("https://a.org/", "bo@a.org"),
        ("https://a.org/", "www.a.org"),
        pytest.param("https://a.org/aBc", "https://a.org/abc", id="case could carry a message"),
        pytest.param("https://a.org/a%62c", "https://a.org/abc", id="so could escapes"),
        pytest.param("https://a.org/%e8%9C%9c", "https://a.org/蜜", id="and their case"),
        pytest.param("https://a.org/%E8%9C%9C蜂", "https://a.org/蜜蜂", id="and which letters are escaped"),
    ],
)
def test_an_address_that_differs_at_all_does_not(address, text):
    assert not stands_in(address, text, may_lack_scheme=True)


def test_only_a_person_may_leave_the_scheme_out():
    assert stands_in("https://a.org/", "What is on a.org?", may_lack_scheme=True)
    assert not stands_in("https://a.org/", "What is on a.org?")


@pytest.mark.parametrize(
    ("address", "written_before", "sent", "echoes"),
    [
        ("https://a.org/k7", ["see A.org/k7 now"], [], True),
        ("https://a.org/k7/#x", ["https%3A%2F%2Fa.org%2Fk7"], [], True),
        ("https://a.org/?q=my+code%20K7", [], ["my code k7"], True),
        ("https://k7.a.org/", [], ["k7"], True),
        ("https://a.org/winter-bees", ["bees"], ["winter bees"], False),
        ("https://a.org/bees", ["site:a.org bees"], ["site:a.org bees"], False),
    ],
)
def test_an_echo_of_the_models_words_is_found(address, written_before, sent, echoes):
    assert is_echo(address, written_before=written_before, sent=sent) is echoes


@pytest.mark.parametrize(
    ("arguments", "texts"),
    [
        ('{"action": "x", "arguments": {"url": "u", "also": ["\\u0061", " ", 1]}}', ["a", "x"]),
        ("{broken", []),
        pytest.param("[" * 100_000, [], id="too deep"),
    ],
)
def test_the_texts_of_a_call_are_all_but_its_address(arguments, texts):
    assert sorted(texts_composed_in(arguments)) == texts
