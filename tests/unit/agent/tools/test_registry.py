"""Each tool states its own facts, and is in the one list."""

import json
import pkgutil
from importlib import import_module

import pytest

from samestream.agent import tools
from samestream.agent.tools.calls import subject_of
from samestream.agent.tools.registry import RECALLING_TOOL_NAMES, TOOLS, TOOLS_BY_NAME, specs
from samestream.agent.tools.tool import Tool, ToolFacts, ToolOffer
from samestream.core.entries import ToolCall

BASIC = ["read", "write", "move", "recall", "context_ls", "context_drop", "sleep"]
EVERYTHING = ToolOffer(models=("cloud", "local"), with_symbols=True, actions="fetch, send")


def defined_tools():
    """Import the whole package first, so that a tool in a file which nothing imports is found too."""
    for module in pkgutil.walk_packages(tools.__path__, f"{tools.__name__}."):
        import_module(module.name)
    found = Tool.__subclasses__()
    for tool in found:
        found += tool.__subclasses__()
    return found


def spec_of(name):
    return next(spec for spec in specs(EVERYTHING) if spec.name == name)


@pytest.mark.parametrize("tool", defined_tools())
def test_every_tool_is_in_the_list(tool):
    assert tool in TOOLS


@pytest.mark.parametrize("fact", ["facts", "subject", "run", "__doc__"])
@pytest.mark.parametrize("tool", defined_tools())
def test_every_tool_states_each_fact_itself(tool, fact):
    assert vars(tool).get(fact)


def test_no_fact_has_a_default():
    assert ToolFacts._field_defaults == {}


def test_no_two_tools_have_one_name():
    assert len(TOOLS_BY_NAME) == len(TOOLS)


@pytest.mark.parametrize("name", ["read", "recall", "context_ls"])
def test_the_bound_on_recalled_text_counts_the_tools_that_recall_the_past(name):
    assert name in RECALLING_TOOL_NAMES


def test_the_bound_on_recalled_text_counts_no_other_tool():
    others = {tool.facts.name for tool in TOOLS if not tool.facts.recalls_the_past}
    assert RECALLING_TOOL_NAMES.isdisjoint(others)


@pytest.mark.parametrize("name", ["write", "symbol", "context_drop", "sleep"])
def test_a_webhook_may_not_change_memory_or_the_bench(name):
    assert not TOOLS_BY_NAME[name].facts.webhook_may_use


@pytest.mark.parametrize(
    ("lacking", "withheld"),
    [
        ({"with_symbols": False}, {"symbol"}),
        ({"is_brief": True}, {"move"}),
        ({"actions": ""}, {"schedule", "act", "actions"}),
        ({"models": ("cloud",)}, {"consult", "switch_model"}),
    ],
)
def test_a_tool_is_offered_only_where_it_can_be_used(lacking, withheld):
    offered = {spec.name for spec in specs(EVERYTHING._replace(**lacking))}
    assert offered.isdisjoint(withheld)


def test_a_brief_offer_keeps_every_required_argument():
    for spec in specs(EVERYTHING._replace(is_brief=True)):
        schema = json.loads(spec.schema)
        assert set(schema.get("required", ())) <= set(schema["properties"])


def test_the_basic_tools_come_first_in_the_barest_visit():
    offered = [spec.name for spec in specs(ToolOffer(models=(), with_symbols=False, actions=""))]
    assert offered[: len(BASIC)] == BASIC


def test_the_description_of_act_ends_with_the_actions():
    assert spec_of("act").description.endswith("The actions:\nfetch, send")


@pytest.mark.parametrize("name", ["consult", "switch_model"])
def test_the_models_are_named_where_one_is_chosen(name):
    assert json.loads(spec_of(name).schema)["properties"]["model"]["description"] == "One of: cloud, local"


@pytest.mark.parametrize(
    ("name", "arguments", "shown"),
    [
        ("read", {"path": "silt/tea.md"}, "silt/tea.md"),
        ("write", {"path": "workspace/list", "text": "milk"}, "workspace/list"),
        ("recall", {"query": "x" * 100}, "x" * 80),
        ("symbol", {"form": "the usual"}, "the usual"),
        ("act", {"action": "fetch"}, "fetch"),
        ("consult", {"question": "Is it so?"}, ""),
        ("read", {}, ""),
        ("no_such_tool", {}, ""),
    ],
)
def test_what_the_owner_is_shown_of_a_call(name, arguments, shown):
    assert subject_of(ToolCall(id="1", name=name, arguments=json.dumps(arguments))) == shown
