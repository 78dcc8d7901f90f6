"""Every action declares its own facts, and is in the one list of actions."""

import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest

import samestream
from samestream.core.entries import Want
from samestream.errors import RequestError
from samestream.home import work_config
from samestream.home.config import Config
from samestream.home.config_file import parse_config
from samestream.i18n import load_phrases
from samestream.work import actions, catalogue
from samestream.work.action import Action, ActionDeclaration
from samestream.work.actions.configured import CONFIGURED, CommandAction, McpToolAction
from samestream.work.grant_syntax import WAKE, normalise_grant
from support.entry_builders import contract

MODULES = [import_module(each.name) for each in pkgutil.walk_packages(actions.__path__, f"{actions.__name__}.")]
FULL_CONFIG = parse_config(
    """
    search = { base_url = "http://127.0.0.1:1" }
    channels.telegram = {}
    agents.coder = { command = ["coder"] }
    repos.site = { path = "site" }
    actions.greet = { command = ["echo", "{who}"], arguments = { who = "string" } }
    actions.deploy = { command = ["deploy"], risk = "high" }
    mcp.clock = { command = ["clock"] }
    mcp.bank = { command = ["bank"], risk = "high" }
    """,
    Path("config.toml"),
)

each_action = pytest.mark.parametrize("action", catalogue.ACTIONS)


def defined_actions():
    """Return the public action classes that the modules of work/actions/ define."""
    classes = {each for module in MODULES for _, each in inspect.getmembers(module, inspect.isclass)}
    return {each for each in classes - {Action} if issubclass(each, Action) and not each.__name__.startswith("_")}


def test_every_action_is_listed():
    assert defined_actions() - {CommandAction, McpToolAction} == set(catalogue.ACTIONS)


def test_no_two_actions_share_a_name():
    assert len(catalogue.BUILT_IN) == len(catalogue.ACTIONS)


@each_action
def test_an_action_inherits_no_declaration(action):
    assert isinstance(vars(action).get("declaration"), ActionDeclaration)


@each_action
@pytest.mark.parametrize("method", ["effect", "perform"])
def test_an_action_has_its_methods(action, method):
    assert getattr(action, method) is not getattr(Action, method)


@pytest.mark.parametrize("fact", ["name", "is_offered", "outside", "grant"])
def test_a_fact_that_bears_on_safety_has_no_default(fact):
    facts = {"name": "wave", "is_offered": bool, "outside": True, "grant": None}
    del facts[fact]
    with pytest.raises(TypeError, match=fact):
        ActionDeclaration(**facts)


def test_the_config_reserves_every_name_that_it_could_take():
    possible = {name for name in catalogue.BUILT_IN if work_config.NAME_PATTERN.fullmatch(name)}
    assert set(work_config.RESERVED_NAMES) == possible | {WAKE}


@pytest.mark.parametrize("name", catalogue.offered_names(FULL_CONFIG, contract()))
def test_an_offered_action_has_a_docstring_for_the_model(name):
    assert catalogue.BUILT_IN[name].__doc__


@pytest.mark.parametrize("action", [each for each in catalogue.ACTIONS if each.declaration.grant])
def test_the_pages_suggest_each_grantable_action_with_its_facts(action):
    web = Path(samestream.__file__).parent / "web"
    scripts = [path.read_text() for path in web.rglob("*.js") if "vendor" not in path.parts]
    suggestion = f'["{action.declaration.name}", "{", ".join(action.declaration.grant.facts)}"]'
    is_suggested = any(suggestion in script for script in scripts)
    assert is_suggested, f"Add {suggestion} to web/work/grants.js"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_phrases_of_the_actions_exist(language):
    source = "".join(map(inspect.getsource, MODULES))
    named = set(re.findall(r'(?:tell|Error)\(\s*"(\w+\.\w+)"', source))
    assert "work.installed" in named
    assert named - load_phrases(language).keys() == set()


@pytest.mark.parametrize(
    ("config", "scope", "expected"),
    [
        (Config(), "instant", ["run", "fetch"]),
        (Config(), "continuity", ["run", "fetch", "install_skill"]),
        (FULL_CONFIG, "instant", ["run", "fetch", "search", "send"]),
        (FULL_CONFIG, "continuity", ["run", "fetch", "search", "send", "code", "merge", "install_skill"]),
    ],
)
def test_what_a_model_is_offered(config, scope, expected):
    assert catalogue.offered_names(config, contract(scope)) == expected


@pytest.mark.parametrize(
    ("name", "scope", "expected"),
    [
        ("run", "instant", True),
        ("undo", "continuity", False),
        ("persona:move", "continuity", False),
        ("greet", "continuity", True),
        ("greet", "instant", False),
        ("clock.now", "continuity", True),
        ("clock.now", "instant", False),
        ("clock", "continuity", False),
        ("", "continuity", False),
    ],
)
def test_what_a_model_may_ask_for(name, scope, expected):
    assert catalogue.may_ask_for(FULL_CONFIG, contract(scope), name) is expected


def test_which_actions_give_outside_text():
    outside = [name for name in [*catalogue.BUILT_IN, "greet"] if catalogue.declaration_of(name).outside]
    assert outside == ["run", "fetch", "search", "code", "greet"]


@pytest.mark.parametrize("action", [CommandAction, McpToolAction])
def test_the_configs_actions_share_one_declaration(action):
    assert action.declaration is CONFIGURED


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("run", {"network": "True", "secrets": "B, A B"}, {"network": "true", "secrets": "A,B"}),
        ("fetch", {"url": "https://A.org/x#y"}, {"url": "https://a.org/x", "host": "a.org"}),
        ("fetch", {"host": "https://a.org", "private": "TRUE"}, {"host": "a.org", "private": "true"}),
        ("wake", {}, {}),
        ("greet", {"who": "Ada"}, {"who": "Ada"}),
        ("clock.now", {"network": "no"}, {"network": "no"}),
    ],
)
def test_a_grant_is_spelt_as_the_effect_is(name, given, expected):
    assert normalise_grant(FULL_CONFIG, Want(name, given)) == Want(name, expected)


@pytest.mark.parametrize(
    ("name", "given", "reason"),
    [
        ("merge", {}, "run, search, fetch, send, code, wake"),
        ("deploy", {}, "run, search, fetch, send, code, wake"),
        ("bank.pay", {}, "run, search, fetch, send, code, wake"),
        ("clock", {}, "run, search, fetch, send, code, wake"),
        ("run", {"network": "false"}, "network=true"),
        ("send", {"from": "me"}, "from (to, text)"),
        ("greet", {"whom": "Ada"}, "whom (who)"),
    ],
)
def test_a_grant_that_could_never_apply_is_refused(name, given, reason):
    with pytest.raises(RequestError, match=re.escape(reason)):
        normalise_grant(FULL_CONFIG, Want(name, given))
