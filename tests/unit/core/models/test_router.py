"""Which model is asked, and which next if it fails."""

import pytest

from samestream.core.models import router
from samestream.core.models.router import ModelOption
from support.entry_builders import target


def option(role, *, quality=0, price=0, resting=False, **abilities):
    return ModelOption(role, target(**abilities), quality, price, resting)


def ranking(options, *, local=False, sight=False):
    """Rank the options under `continuity`, when the owner has chosen the one named "chosen"."""
    return router.rank_models(options, [("owner", "chosen")], "continuity", local, sight)


BEST = option("best", quality=9, price=10)
CHEAP = option("cheap", quality=1, price=1)
SMALL = option("small", local=True, model="qwen3:4b")
LARGE = option("large", local=True, model="qwen3:32b")


@pytest.mark.parametrize(
    ("wishes", "routed"),
    [
        ([("agent", "cheap"), ("owner", "small")], ("cheap", "agent")),
        ([("agent", None), ("owner", "small")], ("small", "owner")),
        ([("owner", "removed"), ("contract", "cheap")], ("cheap", "contract")),
        ([("owner", "removed")], ("best", "best")),
    ],
    ids=str,
)
def test_the_weightiest_wish_for_a_configured_model_decides(wishes, routed):
    assert router.preferred_model([BEST, CHEAP, SMALL], wishes, "continuity") == routed


@pytest.mark.parametrize(
    ("options", "scope", "role", "reason"),
    [
        ([SMALL], "instant", "small", "only"),
        ([CHEAP], "continuity", "cheap", "only"),
        ([SMALL, LARGE, CHEAP, BEST], "continuity", "best", "best"),
        ([BEST, SMALL, LARGE], "session", "large", "larger_local"),
        ([BEST, SMALL, LARGE], "instant", "small", "small_local"),
        ([CHEAP, BEST], "session", "best", "best"),
        ([BEST, CHEAP], "instant", "cheap", "cost"),
        ([option("plain"), option("finer", quality=1)], "instant", "finer", "cost"),
        ([option("first"), option("second")], "continuity", "first", "best"),
        ([option("first", local=True), option("second", local=True)], "session", "first", "larger_local"),
        ([option("first", local=True), option("second", local=True)], "instant", "second", "small_local"),
    ],
)
def test_without_a_wish_the_scope_decides(options, scope, role, reason):
    assert router.preferred_model(options, [], scope) == (role, reason)


@pytest.mark.parametrize(
    ("smaller", "larger"),
    [
        ({"model": "qwen3:8b"}, {"model": "qwen3:14b"}),
        ({"model": "Qwen3-0.6B-GGUF"}, {"model": "Qwen3-1.7B-GGUF"}),
        ({"model": "SmolLM2-360M-Instruct"}, {"model": "Qwen3-0.6B"}),
        ({"model": "Qwen3-0.6B"}, {"model": "tiny-700m"}),
        ({"model": "llama_3b_q4"}, {"model": "llama_8b_q4"}),
        ({"model": "llama-8bit"}, {"model": "llama-1b"}),
        ({"model": "qwen3-a22b"}, {"model": "qwen3-4b"}),
        ({"model": "qwen3:32b"}, {"model": "qwen3:4b", "quality": 1}),
        ({"window": 4096}, {"window": 8192}),
        ({"model": "qwen3:4b", "window": 8192}, {"model": "qwen3:8b", "window": 4096}),
    ],
    ids=str,
)
def test_local_models_are_sized_by_quality_then_the_weights_in_their_names_then_their_windows(smaller, larger):
    options = [option("smaller", local=True, **smaller), option("larger", local=True, **larger)]
    assert router.preferred_model(options, [], "session").role == "larger"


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
