"""Models, chat apps, MCP servers and jobs, from the other programs' terms into ours."""

import io
import os
import re
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from msgspec.structs import asdict

from samestream.core.api.imports import ImportJob
from samestream.core.entries import Api, Schedule
from samestream.core.imports.changes import digest
from samestream.core.times import milliseconds
from samestream.home.addresses import is_address
from samestream.home.chat_apps import CHANNELS, LARK
from samestream.home.config import ModelConfig
from samestream.home.model_apis import APIS
from samestream.home.providers import OLLAMA, PROVIDERS
from samestream.home.secrets import looks_secret
from samestream.importers import source_files
from samestream.importers.findings import SECRET, ConfigTable, Findings, dig, moment

PROVIDERS_BY_NAME = {name: provider for provider in (OLLAMA, *PROVIDERS) for name in provider.import_names}
APIS_BY_NAME: dict[str, Api] = {name: api for api, traits in APIS.items() for name in traits.import_names}
REFERENCE = re.compile(r"\$\{(?:env:)?([A-Z_][A-Z0-9_]*)\}")


def read_env(found: Findings, path: Path) -> None:
    given = source_files.settings(path, lambda text: dotenv_values(stream=io.StringIO(text), interpolate=False))
    found.env |= {name: value for name, value in given.items() if value}
    found.hide(found.env)


def model(
    found: Findings,
    provider: str,
    name: str,
    url: object = "",
    key: object = "",
    api: object = "",
    window: object = None,
) -> None:
    preset = PROVIDERS_BY_NAME.get(provider)
    address = str(url or "")
    if preset and not url:
        address = preset.china_url if provider in preset.china_aliases else preset.url
    kind = APIS_BY_NAME.get(str(api)) or (preset.api if preset and (not url or preset.api != "responses") else "openai")
    usual = preset.keys if preset and (not url or address.startswith(preset.url)) else ()
    key = key or next((f"${{{each}}}" for each in usual if each in found.env or each in os.environ), "")
    variable, secrets = _secret(found, f"{found.source}_{provider}_API_KEY", key)
    if not address or (api and api != "auto" and str(api) not in APIS_BY_NAME):
        return found.leave("providers", f"{provider}/{name}")
    if found.hide_inline(address):
        return found.leave("inline", f"{provider}/{name}")
    if not variable and not url and not ModelConfig(kind, address).is_local:
        return found.leave("keyless", f"{provider}/{name}")
    starts_with_vendor = preset and preset.names_vendors and name.count("/") == 1
    keys = {
        "api": kind,
        "base_url": re.sub(r"/v1/?$", "", address) if APIS[kind].drops_v1 else address,
        "model": name if starts_with_vendor else name.removeprefix(f"{provider}/"),
        "api_key_env": variable,
        "window": (re.fullmatch(r"\d+(\.0)?", str(window)) and int(float(str(window)))) or (preset and preset.window),
    }
    table = ConfigTable({key: value for key, value in keys.items() if value}, secrets)
    others = [each for role, each in found.tables.items() if role.startswith("models.")]
    if table not in others:
        found.tables[f"models.{found.source}" + f"-{len(others) + 1}" * bool(others)] = table


def channel(found: Findings, name: str, given: dict[str, Any]) -> None:
    """Give it the accounts that were let in first."""
    if name not in CHANNELS:
        return found.leave("channels", *[name] * bool(given.get("enabled", True)))
    values = {
        "token_env": given.get("botToken") or given.get("token") or given.get("appSecret"),
        "app_token_env": given.get("appToken"),
        "app_id_env": given.get("appId"),
    }
    if given.get("enabled") is False or not values["token_env"]:
        return found.leave(
            "off" if values["token_env"] else "keyless", *[name] * bool(values["token_env"] or given.get("enabled"))
        )
    table = ConfigTable({}, {})
    for key, usual in asdict(CHANNELS[name]()).items():
        if key in values:
            variable, secrets = _secret(found, usual, values[key], wordy=True)
            table.keys[key] = variable or usual
            table.secrets.update(secrets or {usual: ""})
    if url := LARK if given.get("domain") == "lark" else given.get("apiRoot"):
        if found.hide_inline(str(url)):
            return found.leave("inline", name)
        table.keys["base_url"] = str(url).removesuffix("/bot")
    for account in found.allowed[name]:
        if found.is_owner(name, account) and re.fullmatch(CHANNELS[name].app.id_pattern, account):
            table.keys["owner"] = int(account) if account.isdecimal() else account
    found.tables[f"channels.{name}"] = table


def servers(found: Findings, listed: dict[str, Any]) -> None:
    for name, given in listed.items():
        with source_files.sparing(found, name):
            if not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", ours := str(name)):  # no two may come to share a name
                ours = "-".join([*re.findall(r"[A-Za-z0-9_]+", ours[:30]), digest(ours)[:6]])
            _server(found, ours, given)


def job(found: Findings, text: object, when: dict[str, Any]) -> None:
    at = moment(when.get("atMs") or when.get("at") or when.get("run_at"))
    every = (when.get("everyMs") or 0) // 1000 or (when.get("minutes") or 0) * 60
    schedule = Schedule(milliseconds(at) if at else None, int(every) or None, str(when.get("expr") or "") or None)
    if not isinstance(text, str) or not text.strip() or schedule == Schedule() or not 0 <= every < 10**10:
        raise ValueError(text)
    found.jobs.append(ImportJob(text.strip(), schedule))
    found.leave("zones", *[when.get("tz")] * bool(schedule.cron and when.get("tz")))


def _server(found: Findings, name: str, given: dict[str, Any]) -> None:
    command = [str(each) for each in (given.get("command"), *(given.get("args") or ())) if each not in (None, "")]
    headers = {key.lower(): str(value) for key, value in dig(given, "headers").items()}
    bearer, url = re.fullmatch(r"Bearer (.+)", headers.get("authorization", "")), given.get("url") or ""
    spelt = " ".join([*command, url])
    inline = found.hide_inline(spelt)
    if given.get("enabled") is False or given.get("disabled"):
        return found.leave("off", name)
    sse = "sse" in (given.get("type"), given.get("transport"))
    if sse or given.get("auth") or given.get("cwd") or len(headers) > bool(bearer):
        return found.leave("servers", name)
    filters = dig(given, "toolFilter") | dig(given, "tools")
    if "include" in filters or filters.get("exclude") or "*" not in given.get("enabledTools", "*"):
        return found.leave("filtered", name)
    if inline or "${" in spelt:
        return found.leave("inline", name)
    table = ConfigTable({"command": command} if command else {"url": url}, {})
    if bearer:
        table.keys["token_env"], secrets = _secret(found, f"{name}_MCP_TOKEN", bearer[1], wordy=True)
        table.secrets.update(secrets)
    for variable, value in {key: str(value) for key, value in dig(given, "env").items()}.items():
        plain = not looks_secret(value) or value.startswith(("/", "~")) or is_address(value)
        if plain and not (SECRET.search(variable) or found.hide_inline(value) or "${" in value):
            table.keys.setdefault("env", {})[variable] = value
        else:
            table.keys.setdefault("secrets", []).append(variable)
            named, secrets = _secret(found, variable, value, wordy=True)
            table.secrets[variable] = secrets.get(named, "")
    found.tables[f"mcp.{name}"] = table


def _secret(found: Findings, usual: str, given: object, wordy: bool = False) -> tuple[str, dict[str, str]]:
    """Its variable, with its value if that is known. Local servers get words such as "none" for a key."""
    match given:
        case {"source": "env", "id": str(name)}:
            value = found.env.get(name, "")
        case str() if reference := REFERENCE.fullmatch(given):
            value = found.env.get(name := reference[1], "")
        case str() if given.strip() and (wordy or not re.fullmatch(r"[A-Za-z_-]{1,15}", given)):
            name, value = re.sub(r"[^A-Z0-9]|^\d", "_", usual.upper()), given.strip()
        case _:
            return "", {}
    found.hidden |= set(filter(looks_secret, [value]))
    return name, {name: value}
