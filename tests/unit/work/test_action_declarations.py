"""Every action declares its own facts, and is in the one list of actions."""

import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest
from msgspec.structs import replace

import samestream
from samestream.core.entries import Want
from samestream.errors import RequestError
from samestream.home import work_config
from samestream.home.config import Config
from samestream.home.config_file import parse_config
from samestream.i18n import load_phrases
from samestream.work import actions, catalogue
from samestream.work.action import Action, ActionDeclaration, GrantRule, always
from samestream.work.actions.configured import CONFIGURED, CommandAction, McpToolAction
from samestream.work.grant_syntax import normalise_grant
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


def test_the_config_reserves_the_names_of_the_first_release_and_no_others():
    first_names = "run search fetch send code merge permit install_skill undo schedule unschedule renew wake"
    assert set(work_config.RESERVED_NAMES) == set(first_names.split())


class LaterAction(Action):
    """Stand for a built-in action that is added after the first release."""

    declaration = ActionDeclaration(name="later", is_offered=always, outside=False, grant=GrantRule(facts=("disk",)))


@pytest.fixture(params=["greet", "deploy", "clock.now"])
def shared_name(request, monkeypatch):
    """Add a built-in action under a name that `FULL_CONFIG` already uses, and return the name."""
    monkeypatch.setitem(catalogue.BUILT_IN, request.param, LaterAction)
    return request.param


def test_a_later_built_in_yields_its_declaration(shared_name):
    assert catalogue.declaration_of(Config(), shared_name) is LaterAction.declaration
    assert catalogue.declaration_of(FULL_CONFIG, shared_name) is CONFIGURED


def test_a_later_built_in_that_yields_is_not_offered(shared_name):
    assert shared_name in catalogue.offered_names(Config(), contract())
    assert shared_name not in catalogue.offered_names(FULL_CONFIG, contract())


def test_a_later_built_in_opens_no_way_to_the_configured_action(shared_name):
    assert catalogue.may_ask_for(Config(), contract("instant"), shared_name)
    assert not catalogue.may_ask_for(FULL_CONFIG, contract("instant"), shared_name)


def test_a_later_built_in_that_yields_does_not_run(shared_name):
    assert isinstance(catalogue.resolve_action(Config(), shared_name, {}), LaterAction)
    assert isinstance(catalogue.resolve_action(FULL_CONFIG, shared_name, {}), CommandAction | McpToolAction)


def test_a_later_built_in_yields_its_facts_for_grants(monkeypatch):
    monkeypatch.setitem(catalogue.BUILT_IN, "greet", LaterAction)
    assert normalise_grant(FULL_CONFIG, Want("greet", {"who": "Ada"})) == Want("greet", {"who": "Ada"})


def test_a_later_built_in_does_not_let_a_high_risk_be_granted(monkeypatch):
    monkeypatch.setitem(catalogue.BUILT_IN, "deploy", LaterAction)
    with pytest.raises(RequestError, match="deploy"):
        normalise_grant(FULL_CONFIG, Want("deploy", {}))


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
        (Config(), "continuity", ["run", "fetch", "install_skill", "configure"]),
        (FULL_CONFIG, "instant", ["run", "fetch", "search", "send"]),
        (FULL_CONFIG, "continuity", ["run", "fetch", "search", "send", "code", "merge", "install_skill", "configure"]),
    ],
)
def test_what_a_model_is_offered(config, scope, expected):
    without_browser = replace(config, browser=work_config.BrowserConfig(enabled=False))
    assert catalogue.offered_names(without_browser, contract(scope)) == expected


@pytest.mark.parametrize(("program", "expected"), [("sh", True), ("no-such-chromium", False)])
def test_the_browser_is_offered_only_where_its_program_is(program, expected):
    config = Config(browser=work_config.BrowserConfig(program=program))
    assert ("browser" in catalogue.offered_names(config, contract())) is expected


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
    names = [*catalogue.BUILT_IN, "greet"]
    outside = [name for name in names if catalogue.declaration_of(FULL_CONFIG, name).outside]
    assert outside == ["run", "write_file", "fetch", "search", "browser", "code", "task:start", "greet"]


@pytest.mark.parametrize("action", [CommandAction, McpToolAction])
def test_the_configs_actions_share_one_declaration(action):
    assert action.declaration is CONFIGURED


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("run", {"host": "B.org, https://a.org/"}, {"network": "true", "host": "a.org,b.org"}),
        ("run", {"network": "True", "host": "*"}, {"network": "true", "host": "*"}),
        ("run", {"secrets": "B, A B"}, {"secrets": "A,B"}),
        ("fetch", {"host": "B.org, https://a.org,b.org"}, {"host": "a.org,b.org"}),
        ("fetch", {"host": "*"}, {"host": "*"}),
        ("greet", {"who": "*"}, {"who": "*"}),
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
        ("merge", {}, "run, search, fetch, browser, send, code, wake"),
        ("deploy", {}, "run, search, fetch, browser, send, code, wake"),
        ("bank.pay", {}, "run, search, fetch, browser, send, code, wake"),
        ("clock", {}, "run, search, fetch, browser, send, code, wake"),
        ("run", {"network": "false"}, "network=true"),
        ("send", {"from": "me"}, "from (to, text)"),
        ("run", {"network": "true"}, "'host=*' for any public host"),
        ("fetch", {}, "'host=*' for any public host"),
        ("fetch", {"host": ""}, "'host=*' for any public host"),
        ("fetch", {"host": "*", "private": "true"}, "public hosts only"),
        ("send", {"text": "Hi"}, "Add to=VALUE"),
        ("send", {"to": "*"}, "other than *"),
        ("code", {"repo": "site"}, "Add agent=VALUE"),
        ("greet", {}, "'who=*' for any value"),
        ("greet", {"whom": "Ada"}, "whom (who)"),
    ],
)
def test_a_grant_that_could_never_apply_is_refused(name, given, reason):
    with pytest.raises(RequestError, match=re.escape(reason)):
        normalise_grant(FULL_CONFIG, Want(name, given))
