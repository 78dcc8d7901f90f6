"""The models that stand by are ranked."""

import pytest

from samestream.core.models.failover import rank_models
from samestream.core.models.router import ModelOption
from support.entry_builders import target


def option(role, *, quality=0, price=0, resting=False, **abilities):
    return ModelOption(role, target(**abilities), quality, price, resting)


def ranking(options, *, local=False, sight=False):
    """Rank the options under `continuity`, when the owner has chosen the one named "chosen"."""
    return rank_models(options, [("owner", "chosen")], "continuity", local, sight)


BEST = option("best", quality=9, price=10)
CHEAP = option("cheap", quality=1, price=1)
SMALL = option("small", local=True, model="qwen3:4b")


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        ({"quality": 9, "tools": False}, {}),
        ({}, {"quality": 1, "window": 4096, "price": 9}),
        ({"window": 99_999}, {"window": 100_000, "price": 9}),
        ({"window": 200_000, "price": 2}, {"price": 1}),
        ({"quality": 9, "resting": True}, {"tools": False}),
    ],
    ids=str,
)
def test_stand_bys_are_ranked_by_rest_tools_quality_window_and_price(worse, better):
    options = [option("worse", **worse), option("better", **better), option("chosen", price=99)]
    assert ranking(options) == [("chosen", "owner"), ("better", "failover"), ("worse", "failover")]


def test_a_stand_by_needs_no_tools_if_the_chosen_model_has_none():
    options = [option("chosen", tools=False), option("with tools"), option("finer", tools=False, quality=1)]
    assert [each.role for each in ranking(options)] == ["chosen", "finer", "with tools"]


def test_a_model_that_has_just_failed_comes_last():
    assert ranking([option("chosen", resting=True), CHEAP]) == [("cheap", "failover"), ("chosen", "owner")]


@pytest.mark.parametrize(
    ("options", "local", "ranked"),
    [
        pytest.param([BEST], False, [("best", "only")], id="one cloud model, and no restriction"),
        pytest.param([BEST], True, [], id="one cloud model"),
        pytest.param([SMALL], True, [("small", "only")], id="one local model"),
        pytest.param([BEST, CHEAP], True, [], id="several cloud models"),
        pytest.param([option("chosen"), BEST, SMALL], True, [("small", "privacy")], id="a cloud model is chosen"),
        pytest.param(
            [option("chosen", local=True), BEST, SMALL],
            True,
            [("chosen", "owner"), ("small", "failover")],
            id="a local model is chosen",
        ),
    ],
)
def test_no_cloud_model_is_ever_tried_for_a_local_only_request(options, local, ranked):
    assert ranking(options, local=local) == ranked


@pytest.mark.parametrize(
    ("chosen_sees", "sight", "ranked"),
    [
        (False, True, [("seeing", "vision"), ("chosen", "owner"), ("best", "failover")]),
        (True, True, [("chosen", "owner"), ("seeing", "failover"), ("best", "failover")]),
        (False, False, [("chosen", "owner"), ("best", "failover"), ("seeing", "failover")]),
    ],
)
def test_models_that_can_see_come_first_when_there_is_a_picture(chosen_sees, sight, ranked):
    options = [option("chosen", vision=chosen_sees), BEST, option("seeing", vision=True)]
    assert ranking(options, sight=sight) == ranked


def test_a_picture_goes_neither_to_a_resting_model_first_nor_to_the_cloud_if_it_is_local_only():
    options = [option("chosen", local=True), option("cloud", vision=True)]
    options.append(option("resting", local=True, vision=True, resting=True))
    assert ranking(options, local=True, sight=True) == [("chosen", "owner"), ("resting", "vision")]
