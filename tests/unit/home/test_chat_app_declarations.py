"""Every chat app has a whole declaration, an adapter and its phrases."""

import inspect
import re
import tomllib
from pathlib import Path

import pytest

from samestream import channels
from samestream.errors import SamestreamError
from samestream.home import channel_config
from samestream.home.channel_config import CHANNELS, ChannelConfig, ChatApp
from samestream.home.config_file import parse_config
from samestream.i18n import load_phrases
from support.paths import ROOT

each_app = pytest.mark.parametrize("name", CHANNELS)
each_language = pytest.mark.parametrize("language", ["en", "zh"])


def parse(text):
    return parse_config(text, Path("config.toml"))


def test_every_declared_app_is_listed():
    classes = {
        each for _, each in inspect.getmembers(channel_config, inspect.isclass) if issubclass(each, ChannelConfig)
    }
    assert classes - {ChannelConfig} == set(CHANNELS.values())


def test_the_listed_apps_are_those_that_have_an_adapter():
    """The modules are read, because importing them would load the apps' libraries."""
    folder = Path(channels.__file__).parent
    modules = {path.parent.name: path for path in folder.glob("*/bot.py")}
    adapters = {name for name, path in modules.items() if re.search(r"(?m)^adapter = ", path.read_text())}
    assert adapters == set(CHANNELS)


@each_app
def test_an_app_inherits_no_declaration(name):
    assert isinstance(vars(CHANNELS[name]).get("app"), ChatApp)


@each_app
def test_an_app_names_a_variable_for_each_secret(name):
    assert "" not in CHANNELS[name]().secret_names


def test_no_two_apps_share_a_secret():
    variables = [variable for config in CHANNELS.values() for variable in config().secret_names]
    assert sorted(variables) == sorted(set(variables))


@pytest.mark.parametrize("name", [name for name, config in CHANNELS.items() if config.app.extra])
def test_an_apps_extra_can_be_installed(name):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert CHANNELS[name].app.extra in project["optional-dependencies"]


@each_app
def test_the_config_takes_the_example_of_an_id(name):
    examples = CHANNELS[name].app.id_example.split(" / ")
    config = parse(f"channels.{name}.groups = [{', '.join(examples)}]")
    assert len(config.channels.configured[name].groups) == len(examples)


@each_app
def test_a_wrong_id_is_refused_with_the_example(name):
    with pytest.raises(SamestreamError, match=re.escape(CHANNELS[name].app.id_example)):
        parse(f'channels.{name}.owner = "not an id"')


@each_app
def test_a_webhook_can_report_to_the_app(name):
    config = parse(f'webhooks.ci = {{ secret_env = "CI_SECRET", to = "{name}" }}')
    assert config.webhooks["ci"].to == name


def test_a_webhook_cannot_report_to_an_unknown_app():
    with pytest.raises(SamestreamError, match=r"webhooks\.ci\.to"):
        parse('webhooks.ci = { secret_env = "CI_SECRET", to = "pigeon" }')


@each_app
@each_language
def test_set_up_explains_the_app(name, language):
    assert f"setup.{name}" in load_phrases(language)


@each_app
@each_language
def test_the_pages_have_a_name_for_the_app(name, language):
    assert f"origin.{name}" in load_phrases(language, "web/")


@each_app
@each_language
@pytest.mark.parametrize(("folder", "code"), [("", "setup.apps"), ("web/", "device.no_channels")])
def test_the_hints_name_the_app(name, language, folder, code):
    assert name in load_phrases(language, folder)[code]
