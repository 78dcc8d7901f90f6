"""Caps on spending."""

import pytest

from samestream.core.entries import Tokens, Usage
from samestream.core.models import spend
from samestream.core.models.spend import SpendCaps, Spent


@pytest.mark.parametrize(
    ("caps", "in_money"),
    [({}, False), ({"daily_requests": 5, "monthly_requests": 50}, False), ({"daily": 0}, True), ({"monthly": 0}, True)],
    ids=str,
)
def test_caps_are_in_money_once_an_amount_is_set_even_to_zero(caps, in_money):
    assert SpendCaps(**caps).has_money_cap is in_money


@pytest.mark.parametrize(
    ("usage", "accounted"),
    [
        pytest.param(Usage(tokens=Tokens(100, output=1)), True, id="a whole answer"),
        pytest.param(Usage(tokens=Tokens(100)), False, id="no count of the output"),
        pytest.param(Usage(), False, id="no count at all"),
        pytest.param(Usage(tokens=Tokens(100, output=1), cause="cut", begun=True), False, id="cut off"),
        pytest.param(Usage(cause="overloaded", begun=True), False, id="overloaded in mid-answer"),
        pytest.param(Usage(cause="timeout"), False, id="a time-out"),
        pytest.param(Usage(cause="interrupted"), False, id="an interrupt"),
        pytest.param(Usage(cause="crashed"), False, id="a crash"),
    ],
)
def test_a_requests_cost_is_known_only_if_it_ended_with_a_count(usage, accounted):
    assert spend.is_cost_known(usage) is accounted


@pytest.mark.parametrize(
    "cause",
    [
        "unreachable",
        "rate_limit",
        "quota",
        "auth",
        "not_found",
        "refused",
        "overflow",
        "stale_thinking",
        "overloaded",
        "proxy",
    ],
)
def test_a_request_that_was_turned_away_is_known_to_cost_nothing(cause):
    assert spend.is_cost_known(Usage(cause=cause))


@pytest.mark.parametrize(
    ("caps", "reserved", "objection"),
    [
        ({}, 1000, None),
        ({"daily_requests": 10}, 0, None),
        ({"daily_requests": 9}, 0, "daily_requests = 9"),
        ({"daily_requests": 0}, 0, "daily_requests = 0"),
        ({"monthly_requests": 100}, 0, None),
        ({"monthly_requests": 99}, 0, "monthly_requests = 99"),
        ({"daily": 5.0}, 1, None),
        ({"daily": 5.0}, 1.01, "daily = 5"),
        ({"monthly": 40.5}, 0.5, None),
        ({"monthly": 40.5}, 0.51, "monthly = 40.5"),
        ({"daily": 0, "monthly": 0}, 0, None),
        ({"daily": 0, "monthly": 0}, 1, "daily = 0"),
        ({"daily": 0, "monthly_requests": 0}, 1, "monthly_requests = 0"),
        ({"daily_requests": 0, "monthly_requests": 0}, 1, "daily_requests = 0"),
    ],
    ids=str,
)
def test_a_request_may_reach_a_cap_but_not_pass_it_and_a_free_one_ignores_money(caps, reserved, objection):
    today = Spent(9, 4.0)
    this_month = Spent(99, 40.0)
    assert spend.exceeded_cap(SpendCaps(**caps), today, this_month, reserved) == objection


@pytest.mark.parametrize(
    ("tokens", "price"),
    [
        pytest.param(Tokens(), 0, id="nothing"),
        pytest.param(Tokens(input=1_000_000), 3, id="fresh"),
        pytest.param(Tokens(input=1_000_000, cached=1_000_000), 0.5, id="cached"),
        pytest.param(Tokens(input=1_000_000, written=1_000_000), 4, id="written to the cache"),
        pytest.param(Tokens(output=1_000_000), 15, id="output"),
        pytest.param(Tokens(1000, 600, 100, 200), 0.0046, id="some of each"),
    ],
)
def test_each_token_is_paid_for_once_at_its_own_price(tokens, price):
    assert spend.cost_of(tokens, 3, 0.5, 4, 15) == pytest.approx(price)
