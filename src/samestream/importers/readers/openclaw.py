"""This module reads an OpenClaw home: its settings, jobs and workspace. `openclaw_history` reads its messages.

Newer versions keep in SQLite much of what older ones keep in JSON files, so both are read.
"""

import json
from pathlib import Path
from typing import NamedTuple

import json5

from samestream.core.text import JsonObject
from samestream.importers import source_files
from samestream.importers.findings import Findings
from samestream.importers.foreign_settings.channels import add_channel
from samestream.importers.foreign_settings.env_file import read_env_file
from samestream.importers.foreign_settings.jobs import add_job
from samestream.importers.foreign_settings.mcp_servers import add_mcp_servers
from samestream.importers.foreign_settings.models import add_model
from samestream.importers.parsed_values import dig
from samestream.importers.readers import notes_and_skills
from samestream.importers.readers.openclaw_history import AGENT_DATABASE, read_history

# These sections of the config are imported, or hold nothing of the owner's. The owner is told of the others.
HANDLED_SECTIONS = {"agents", "auth", "channels", "env", "mcp", "meta", "models", "wizard"}
# These tables under "channels" are not chat apps.
SHARED_CHANNEL_TABLES = ("defaults", "modelByChannel")


class _State(NamedTuple):
    """This holds what OpenClaw keeps outside its config."""

    jobs: list[JsonObject]
    auth_stores: list[JsonObject]  # Each has `profiles`, which hold keys and sign-ins for providers.


def recognises(root: Path) -> bool:
    return source_files.has_any(root, "openclaw.json", "agents/*/sessions", "agents/*/agent")


def read(findings: Findings, root: Path) -> None:
    """Read the home. Its settings come first, because they show what is secret and who the owner is."""
    config = _read_config(findings, root)
    agent_folders = sorted(root.glob("agents/*/"))
    state = _read_state(findings, root, agent_folders)
    findings.note_secrets_in(state.auth_stores)
    for path in root.glob("credentials/*-allowFrom.json"):
        channel, _, _ = path.name.partition("-")
        findings.allow_accounts(channel, source_files.read_settings(path).get("allowFrom"))

    _read_models(findings, config, _stored_keys(state.auth_stores))
    for name, settings in dig(config, "channels").items():
        if isinstance(settings, dict) and name not in SHARED_CHANNEL_TABLES:
            _read_channel(findings, name, settings)
    add_mcp_servers(findings, dig(config, "mcp", "servers"))
    _add_jobs(findings, state.jobs)

    folder = notes_and_skills.locate(findings, root, dig(config, "agents", "defaults", "workspace"))
    notes_and_skills.read(findings, folder)
    notes_and_skills.read_skills(findings, root / "skills")
    other_workspaces = [path.name for path in root.glob("workspace-*/")]
    findings.leave_out("agents", *other_workspaces)
    findings.messages = read_history(findings, agent_folders)


def _read_config(findings: Findings, root: Path) -> JsonObject:
    """Return the config, after gathering the home's variables and secrets."""
    read_env_file(findings, root / ".env")
    config = source_files.read_settings(root / "openclaw.json", json5.loads)
    findings.note_secrets_in(config)
    variables = dig(config, "env") | dig(config, "env", "vars")
    findings.env |= {name: value for name, value in variables.items() if isinstance(value, str)}
    findings.leave_out("settings", *sorted(config.keys() - HANDLED_SECTIONS))
    return config


def _read_state(findings: Findings, root: Path, agent_folders: list[Path]) -> _State:
    """Gather the jobs and the stores of keys from the home's files and from all its databases."""
    auth_stores = [source_files.read_settings(folder / "agent/auth-profiles.json") for folder in agent_folders]
    jobs = list(source_files.read_settings(root / "cron/jobs.json", json5.loads).get("jobs", []))
    state = _State(jobs, auth_stores)
    _read_state_database(findings, root / "state/openclaw.sqlite", state)
    for folder in agent_folders:
        _read_state_database(findings, folder / AGENT_DATABASE, state)
    return state


def _read_state_database(findings: Findings, path: Path, state: _State) -> None:
    """Add one database's jobs and keys to `state`, and record the accounts that were let in by pairing."""
    with source_files.open_database(path) as database:
        for row in database.rows("cron_jobs"):
            state.jobs.append(json.loads(row["job_json"]))
        for row in database.rows("auth_profile_store"):
            state.auth_stores.append(json.loads(row["store_json"]))
        for row in database.rows("config_machine_state", "WHERE state_key = 'authProfiles.store'"):
            state.auth_stores.append(json.loads(row["value_json"]))
        for _ in database.rows("cron_job_scratch"):
            findings.leave_out("settings", "heartbeat")
        for row in database.rows("channel_pairing_allow_entries"):
            findings.allow_accounts(row["channel_key"], row["entry"])


def _stored_keys(auth_stores: list[JsonObject]) -> JsonObject:
    """Return each provider's API key, or its reference to one. Sign-ins cannot be copied, and are passed over."""
    keys: JsonObject = {}
    for store in auth_stores:
        for profile in dig(store, "profiles").values():
            if profile.get("type") == "api_key":
                keys[profile.get("provider")] = profile.get("key") or profile.get("keyRef")
    return keys


def _read_models(findings: Findings, config: JsonObject, stored_keys: JsonObject) -> None:
    """Add the main model and its fallbacks, each of which is named as "PROVIDER/MODEL"."""
    choice = dig(config, "agents", "defaults", "model")
    full_names = [choice] if isinstance(choice, str) else [choice.get("primary"), *dig(choice, "fallbacks")]
    for full_name in filter(None, full_names):
        provider, _, model = full_name.partition("/")
        settings = _model_settings(dig(config, "models", "providers", provider), model)
        add_model(
            findings,
            provider,
            model,
            url=settings.get("baseUrl"),
            key=settings.get("apiKey") or stored_keys.get(provider),
            api=settings.get("api"),
            window=settings.get("contextWindow"),
        )


def _model_settings(provider_settings: JsonObject, model: str) -> JsonObject:
    """Return the provider's settings, overridden by those that it lists for this model."""
    for model_settings in dig(provider_settings, "models"):
        if model_settings.get("id") == model:
            overridden: JsonObject = provider_settings | model_settings
            return overridden
    return provider_settings


def _read_channel(findings: Findings, name: str, settings: JsonObject) -> None:
    """Add one chat app. OpenClaw can run several bots on it, which it calls accounts, and only one is imported."""
    bots = dig(settings, "accounts")
    main_bot = "default" if "default" in bots else next(iter(bots), "")
    other_bots = [f"channels.{name}.accounts.{bot}" for bot in bots if bot != main_bot]
    findings.leave_out("settings", *other_bots)
    # Whoever any of the bots let in may have written some of the history.
    for table in (settings, *bots.values()):
        findings.allow_accounts(name, table.get("allowFrom") or dig(table, "dm", "allowFrom"))
    add_channel(findings, name, settings | dig(bots, main_bot))


def _add_jobs(findings: Findings, jobs: list[JsonObject]) -> None:
    for job in jobs:
        if job.get("declarationKey"):  # Such a job is OpenClaw's own upkeep.
            continue
        with source_files.skip_if_unreadable(findings, job.get("name")):
            payload = job["payload"]
            add_job(findings, payload.get("message") or payload.get("text"), job["schedule"])
