"""Wishes, or else the scope, decide which model is asked first."""

import pytest

from samestream.core.models import router
from samestream.core.models.router import ModelOption
from support.entry_builders import target


def option(role, *, quality=0, price=0, resting=False, **abilities):
    return ModelOption(role, target(**abilities), quality, price, resting)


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


@pytest.mark.parametrize(("purpose", "first"), [("chat", None), ("sleep", "sleep"), ("distill", "sleep")])
def test_the_model_for_sleep_outweighs_the_agents_the_owners_and_the_contracts_only_for_its_work(purpose, first):
    wishes = router.order_wishes(
        purpose,
        for_sleep="sleep",
        agents="agent",
        owners="owner",
        contracts="contract",
        for_scope="scope",
        for_chat="chat",
    )
    assert [role for _, role in wishes] == [first, "agent", "owner", "contract", "scope", "chat"]
