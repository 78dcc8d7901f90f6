"""This module translates a model in another program's settings into a `[models.NAME]` table."""

import io
import os
import re
from pathlib import Path

from dotenv import dotenv_values
from msgspec.structs import asdict

from samestream.core.api.imports import ImportJob
from samestream.core.entries import Api, Schedule
from samestream.core.imports.changes import digest
from samestream.core.text import Json
from samestream.core.times import milliseconds
from samestream.home.addresses import is_address
from samestream.home.chat_apps import CHANNELS, LARK
from samestream.home.config import ModelConfig
from samestream.home.model_apis import APIS
from samestream.home.providers import OLLAMA, PROVIDERS, Provider
from samestream.home.secrets import looks_secret
from samestream.importers import source_files
from samestream.importers.findings import SECRET_NAME, ConfigTable, Findings
from samestream.importers.foreign_settings.secrets import NamedSecret, is_placeholder, resolve_secret
from samestream.importers.source_files import skip_if_unreadable
from samestream.importers.values import dig, parse_time

# These are keyed by the names that other programs use.
PROVIDERS_BY_NAME = {name: provider for provider in (OLLAMA, *PROVIDERS) for name in provider.import_names}
APIS_BY_NAME: dict[str, Api] = {name: api for api, traits in APIS.items() for name in traits.import_names}


def model(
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


def channel(findings: Findings, name: str, settings: Json) -> None:
    """Add a table for a chat app, or record why it is left out. `settings` has its keys in OpenClaw's spelling.

    Record the app's allowed accounts first, since its owner is taken from them.
    """
    if name not in CHANNELS:
        if settings.get("enabled", True):
            findings.leave_out("channels", name)
        return
    credentials = {
        "token_env": settings.get("botToken") or settings.get("token") or settings.get("appSecret"),
        "app_token_env": settings.get("appToken"),
        "app_id_env": settings.get("appId"),
    }
    if not credentials["token_env"]:
        if settings.get("enabled"):  # An app with no token that is not switched on was never set up.
            findings.leave_out("keyless", name)
        return
    if settings.get("enabled") is False:
        findings.leave_out("off", name)
        return

    table = _credentials_table(findings, name, credentials)
    url = LARK if settings.get("domain") == "lark" else settings.get("apiRoot")
    if url:
        if findings.note_inline_secrets(str(url)):
            findings.leave_out("inline", name)
            return
        table.keys["base_url"] = str(url).removesuffix("/bot")
    for account in findings.allowed_accounts[name]:
        if findings.is_owner(name, account) and re.fullmatch(CHANNELS[name].app.id_pattern, account):
            table.keys["owner"] = int(account) if account.isdecimal() else account
    findings.tables[f"channels.{name}"] = table


def _credentials_table(findings: Findings, name: str, credentials: Json) -> ConfigTable:
    """Begin the app's table with a variable for each credential that this app uses."""
    table = ConfigTable(keys={}, secrets={})
    defaults = asdict(CHANNELS[name]())
    for key, default_variable in defaults.items():
        if key not in credentials:
            continue
        secret = resolve_secret(findings, credentials[key], default_variable) or NamedSecret(default_variable, "")
        table.keys[key] = secret.variable or default_variable
        table.secrets[secret.variable] = secret.value
    return table


VALID_NAME = r"[A-Za-z0-9_-]{1,40}"
# A name that is not valid is rebuilt from this much of its start, and this much of its digest.
NAME_START_CHARS = 30
NAME_DIGEST_CHARS = 6


def servers(findings: Findings, servers: Json) -> None:
    """Add a table for each server, or record why it is left out."""
    for name, settings in servers.items():
        with skip_if_unreadable(findings, name):
            _add_server(findings, _valid_name(str(name)), settings)


def _valid_name(name: str) -> str:
    """Return a name that the config accepts. The digest keeps two servers from ending up with the same one."""
    if re.fullmatch(VALID_NAME, name):
        return name
    words = re.findall(r"[A-Za-z0-9_]+", name[:NAME_START_CHARS])
    return "-".join([*words, digest(name)[:NAME_DIGEST_CHARS]])


def _add_server(findings: Findings, name: str, settings: Json) -> None:
    """Add a table for one server, if it can run here just as it did there."""
    command = _command_of(settings)
    url = settings.get("url") or ""
    headers = {key.lower(): str(value) for key, value in dig(settings, "headers").items()}
    bearer = re.fullmatch(r"Bearer (.+)", headers.get("authorization", ""))
    if bearer:
        del headers["authorization"]  # This is the only header that the config can express.
    # The secrets of a server that is left out must be scrubbed from the history too, so they are noted first.
    command_and_url = " ".join([*command, url])
    has_inline_secret = findings.note_inline_secrets(command_and_url)

    if settings.get("enabled") is False or settings.get("disabled"):
        findings.leave_out("off", name)
    elif headers or _needs_unsupported_feature(settings):
        findings.leave_out("servers", name)
    elif _limits_tools(settings):
        findings.leave_out("filtered", name)
    elif has_inline_secret or "${" in command_and_url:
        findings.leave_out("inline", name)
    else:
        table = ConfigTable(keys={"command": command} if command else {"url": url}, secrets={})
        if bearer:
            _add_token(findings, table, name, bearer[1])
        _add_environment(findings, table, dig(settings, "env"))
        findings.tables[f"mcp.{name}"] = table


def _command_of(settings: Json) -> list[str]:
    arguments = settings.get("args") or ()
    words = [settings.get("command"), *arguments]
    return [str(word) for word in words if word not in (None, "")]


def _needs_unsupported_feature(settings: Json) -> bool:
    """Tell whether the server needs the SSE transport, a sign-in or a working folder."""
    uses_sse = "sse" in (settings.get("type"), settings.get("transport"))
    return bool(uses_sse or settings.get("auth") or settings.get("cwd"))


def _limits_tools(settings: Json) -> bool:
    """Tell whether only some of the server's tools were allowed. Here, all of them would be."""
    filters = dig(settings, "toolFilter") | dig(settings, "tools")
    if "include" in filters or filters.get("exclude"):
        return True
    return "*" not in settings.get("enabledTools", "*")


def _add_token(findings: Findings, table: ConfigTable, server_name: str, token: str) -> None:
    secret = resolve_secret(findings, token, f"{server_name}_MCP_TOKEN")
    table.keys["token_env"] = secret.variable if secret else ""
    if secret:
        table.secrets[secret.variable] = secret.value


def _add_environment(findings: Findings, table: ConfigTable, environment: Json) -> None:
    """Put each of the server's variables into the table, or among its secrets if it may be one."""
    for variable, setting in environment.items():
        value = str(setting)
        if _may_be_secret(findings, variable, value):
            table.keys.setdefault("secrets", []).append(variable)
            secret = resolve_secret(findings, value, variable)
            table.secrets[variable] = secret.value if secret else ""
        else:
            table.keys.setdefault("env", {})[variable] = value


def _may_be_secret(findings: Findings, variable: str, value: str) -> bool:
    """Tell whether a variable must stay out of config.toml. Secrets within its value are noted on the way."""
    if looks_secret(value) and not value.startswith(("/", "~")) and not is_address(value):
        return True
    if SECRET_NAME.search(variable):
        return True
    return findings.note_inline_secrets(value) or "${" in value


MAX_INTERVAL_SECONDS = 10**10


def job(findings: Findings, text: object, timing: Json) -> None:
    """Add a job, whose `timing` may be in the spelling of any of the programs.

    Raise `ValueError` if it has no text or no usable schedule, so that the caller lists it as unreadable.
    """
    at = parse_time(timing.get("atMs") or timing.get("at") or timing.get("run_at"))
    interval_seconds = _interval_seconds(timing)
    schedule = Schedule(
        at=milliseconds(at) if at else None,
        every=int(interval_seconds) or None,
        cron=str(timing.get("expr") or "") or None,
    )
    if not isinstance(text, str) or not text.strip():
        raise ValueError(text)
    if schedule == Schedule() or not 0 <= interval_seconds < MAX_INTERVAL_SECONDS:
        raise ValueError(text)
    findings.jobs.append(ImportJob(text.strip(), schedule))
    if schedule.cron and timing.get("tz"):  # Here the job runs in the owner's time zone.
        findings.leave_out("zones", timing["tz"])


def _interval_seconds(timing: Json) -> float:
    """Return how often the job repeats, or zero if it has no interval."""
    interval_ms: float = timing.get("everyMs") or 0
    interval_minutes: float = timing.get("minutes") or 0
    return interval_ms // 1000 or interval_minutes * 60


def read_env(findings: Findings, path: Path) -> None:
    """Add the variables of a .env file to the findings, and remember the secrets among them."""
    variables = source_files.read_settings(path, _parse_env)
    findings.env |= {name: value for name, value in variables.items() if value}
    findings.note_secrets_in(findings.env)


def _parse_env(text: str) -> dict[str, str | None]:
    """Parse a .env file without expanding references, which would let it read this process's environment."""
    return dotenv_values(stream=io.StringIO(text), interpolate=False)
