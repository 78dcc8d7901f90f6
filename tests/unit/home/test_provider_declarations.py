"""Every provider and every model API has a whole declaration, which the rest of the program follows."""

from typing import get_args, get_type_hints

import msgspec
import pytest

from samestream.core.entries import Api, Target
from samestream.home import providers
from samestream.home.hosts_and_ports import is_service_url
from samestream.home.key_and_type_checks import Variable
from samestream.home.model_config import APIS, ModelConfig
from samestream.home.providers import OLLAMA, PROVIDERS, Dialect, Provider, dialect_of
from samestream.i18n import load_phrases
from samestream.models.model import WIRES, Model

ALL_PROVIDERS = [OLLAMA, *PROVIDERS]


def each_of(listed):
    return pytest.mark.parametrize("provider", listed, ids=lambda provider: provider.name)


def addresses(provider):
    return [url for url in (provider.url, provider.china_url) if url]


def test_every_api_has_a_wire_module():
    assert set(WIRES) == set(get_args(Api))


def test_every_api_has_its_traits():
    assert set(APIS) == set(get_args(Api))


def test_every_declared_provider_is_listed():
    declared = [each for each in vars(providers).values() if isinstance(each, Provider)]
    assert [each.name for each in declared if each not in ALL_PROVIDERS] == []


@pytest.mark.parametrize("declarations", [ALL_PROVIDERS, list(APIS.values())], ids=["providers", "apis"])
def test_a_name_in_an_import_has_one_meaning(declarations):
    names = [name for each in declarations for name in each.import_names]
    assert sorted(names) == sorted(set(names))


@each_of(ALL_PROVIDERS)
def test_a_providers_addresses_are_valid(provider):
    assert [url for url in (provider.url, *addresses(provider)) if not is_service_url(url)] == []


@each_of(PROVIDERS)
def test_a_provider_names_a_variable_for_its_key(provider):
    assert msgspec.convert(provider.keys, list[Variable])


def test_no_two_providers_share_a_key():
    variables = [variable for provider in PROVIDERS for variable in provider.keys]
    assert sorted(variables) == sorted(set(variables))


@each_of([each for each in PROVIDERS if each.china_aliases])
def test_a_name_for_mainland_china_has_an_address_there(provider):
    assert provider.china_url


@each_of(ALL_PROVIDERS)
def test_a_model_at_a_providers_address_gets_its_dialect(provider):
    expected = provider.dialect_rule.dialect if provider.dialect_rule else "plain"
    models = [Model(ModelConfig(provider.api, url, "any"), None) for url in addresses(provider)]
    assert {model.target.dialect for model in models} == {expected}


def test_the_dialects_are_those_that_the_ledger_stores():
    assert set(get_args(Dialect)) == set(get_args(get_type_hints(Target)["dialect"]))


@pytest.mark.parametrize(
    ("host", "model", "expected"),
    [
        ("gateway.example", "gpt-5", "openai"),
        ("gateway.example", "o3", "openai"),
        ("gateway.example", "deepseek-chat", "deepseek"),
        ("gateway.example", "gemini-flash", "gemini"),
        ("gateway.example", "deepseek-r1", "plain"),
        ("gateway.example", "openai/gpt-5", "plain"),
        ("aiplatform.googleapis.com", "deepseek-v4", "deepseek"),
        ("api.deepseek.com", "gpt-5", "openai"),
    ],
)
def test_a_vendors_model_keeps_its_dialect_at_another_host(host, model, expected):
    assert dialect_of(host, model) == expected


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("code", ["ollama", "key_found", "region", "international", "china", "cloud", "api"])
def test_set_up_has_its_phrases_for_choosing_a_provider(language, code):
    """A provider's name is not translated, so these few phrases serve all of them."""
    assert f"setup.{code}" in load_phrases(language)
