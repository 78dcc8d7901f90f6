"""This module translates a model in another program's settings into a `[models.NAME]` table."""

import os
import re

from samestream.core.entries import Api
from samestream.home.model_config import APIS, ModelConfig
from samestream.home.providers import OLLAMA, PROVIDERS, Provider
from samestream.importers.findings import ConfigTable, Findings
from samestream.importers.foreign_settings.secrets import NamedSecret, is_placeholder, resolve_secret

# These are keyed by the names that other programs use.
PROVIDERS_BY_NAME = {name: provider for provider in (OLLAMA, *PROVIDERS) for name in provider.import_names}
APIS_BY_NAME: dict[str, Api] = {name: api for api, traits in APIS.items() for name in traits.import_names}


def add_model(
    findings: Findings,
    provider_name: str,
    model: str,
    url: object = "",
    key: object = "",
    api: object = "",
    window: object = None,
) -> None:
    """Add a table for a model, or record why it is left out.

    The last four arguments are the source's settings as they were found. Any of them may be missing, and what is known
    about the provider then fills in.
    """
    provider = PROVIDERS_BY_NAME.get(provider_name)
    own_url = str(url or "")
    address = own_url or _usual_url(provider, provider_name)
    chosen_api = APIS_BY_NAME.get(str(api)) or _usual_api(provider, has_own_url=bool(own_url))
    secret = _api_key(findings, provider_name, key or _usual_key_reference(findings, provider, own_url))
    variable = secret.variable if secret else ""

    label = f"{provider_name}/{model}"
    is_unknown_api = api and api != "auto" and str(api) not in APIS_BY_NAME
    if not address or is_unknown_api:
        findings.leave_out("providers", label)
        return
    if findings.note_inline_secrets(address):
        findings.leave_out("inline", label)
        return
    if not variable and not own_url and not ModelConfig(chosen_api, address).is_local:
        findings.leave_out("keyless", label)
        return

    settings = {
        "api": chosen_api,
        "base_url": re.sub(r"/v1/?$", "", address) if APIS[chosen_api].drops_v1 else address,
        "model": _model_name(provider, provider_name, model),
        "api_key_env": variable,
        "window": _window(provider, window),
    }
    keys = {name: value for name, value in settings.items() if value}
    secrets = {secret.variable: secret.value} if secret else {}
    _add_table(findings, ConfigTable(keys, secrets))


def _usual_url(provider: Provider | None, provider_name: str) -> str:
    if not provider:
        return ""
    return provider.china_url if provider_name in provider.china_aliases else provider.url


def _usual_api(provider: Provider | None, *, has_own_url: bool) -> Api:
    """Guess the API. A server that stands in for OpenAI at another address is taken to speak chat completions."""
    if not provider or (has_own_url and provider.api == "responses"):
        return "openai"
    return provider.api


def _usual_key_reference(findings: Findings, provider: Provider | None, own_url: str) -> str:
    """Return a reference to the provider's usual variable, if one is set and the address is the provider's."""
    # The slashes keep out a host whose name only begins like the provider's.
    if not provider or (own_url and not f"{own_url}/".startswith(f"{provider.url}/")):
        return ""
    for variable in provider.keys:
        if variable in findings.env or variable in os.environ:
            return "${" + variable + "}"
    return ""


def _api_key(findings: Findings, provider_name: str, setting: object) -> NamedSecret | None:
    if is_placeholder(setting):
        return None
    return resolve_secret(findings, setting, f"{findings.source}_{provider_name}_API_KEY")


def _model_name(provider: Provider | None, provider_name: str, model: str) -> str:
    """Drop the provider's name from the front of the model's, unless it is the vendor there, as in openrouter/auto."""
    if provider and provider.names_vendors and model.count("/") == 1:
        return model
    return model.removeprefix(f"{provider_name}/")


def _window(provider: Provider | None, setting: object) -> int | None:
    """Return the source's window if that is a whole number above zero, and otherwise the provider's usual one."""
    text = str(setting)
    if re.fullmatch(r"\d+(\.0)?", text):
        window = int(float(text))
        if window:
            return window
    return provider.window if provider else None


def _add_table(findings: Findings, table: ConfigTable) -> None:
    """Add the table as models.SOURCE, then models.SOURCE-2 and so on, unless an equal one is there."""
    earlier_tables = [earlier for name, earlier in findings.tables.items() if name.startswith("models.")]
    if table in earlier_tables:
        return
    name = f"models.{findings.source}"
    if earlier_tables:
        name += f"-{len(earlier_tables) + 1}"
    findings.tables[name] = table
