"""An order may repeat another."""

import pytest
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.work.order_rules import is_duplicate, is_repeat
from samestream.home.config import Config
from samestream.work import catalogue
from support.entry_builders import contract

OWNER = e.Origin("owner", contract())


def order(action="run", arguments='{"command": "ls"}', shown="run ls", origin=OWNER, expires=0):
    return e.Order(action, arguments, shown, origin, expires)


@pytest.mark.parametrize(
    ("other", "twin"),
    [
        pytest.param(order(origin=replace(OWNER, lane=4, chat=2), expires=99), True, id="later, on another line"),
        pytest.param(order(shown="run pwd"), False, id="shown otherwise"),
        pytest.param(order(origin=e.Origin("job:3", contract())), False, id="another asker"),
        pytest.param(order(origin=e.Origin("owner", contract("session"))), False, id="another contract"),
    ],
)
def test_two_orders_are_twins_if_they_show_the_same_from_one_asker_under_one_contract(other, twin):
    assert is_duplicate(order(), other) is twin


@pytest.mark.parametrize(
    ("first", "second", "repeat"),
    [
        pytest.param(order(arguments='{"a":1,"b":2}'), order(arguments='{"b": 2, "a": 1}'), True, id="other spelling"),
        pytest.param(order(), order(shown="otherwise"), True, id="shown otherwise"),
        pytest.param(order(), order(arguments='{"command": "pwd"}'), False, id="other arguments"),
        pytest.param(order(), order("code"), False, id="another action"),
        pytest.param(order(), order(origin=e.Origin("job:3", contract())), False, id="another asker"),
        pytest.param(
            order("book", '{"at": "9:00"}'), order("book", '{"at": "9:01"}'), False, id="a time that is fixed"
        ),
    ],
)
def test_an_order_repeats_one_with_the_same_action_asker_and_arguments(first, second, repeat):
    assert is_repeat(first, second, relative_arguments=()) is repeat


@pytest.mark.parametrize(
    ("first", "second", "repeat"),
    [
        pytest.param('{"at": "9:00"}', '{"at": "9:01"}', True, id="a job's time"),
        pytest.param('{"at": "9:00"}', "{}", True, id="a job's time left out"),
        pytest.param('{"text": "a"}', '{"text": "b"}', False, id="a job's text"),
        pytest.param('{"at": "9:00", "text": "a"}', '{"at": "9:01", "text": "b"}', False, id="its time and its text"),
    ],
)
def test_a_repeat_may_differ_only_in_its_relative_arguments(first, second, repeat):
    relative_arguments = catalogue.declaration_of(Config(), "schedule").relative_arguments
    assert is_repeat(order("schedule", first), order("schedule", second), relative_arguments) is repeat
