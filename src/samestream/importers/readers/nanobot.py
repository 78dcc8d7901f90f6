"""This module reads a nanobot home."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from samestream.core.api.imports import ImportMessage
from samestream.core.text import JsonObject
from samestream.importers import messages, source_files
from samestream.importers.findings import Findings
from samestream.importers.foreign_settings.channels import add_channel
from samestream.importers.foreign_settings.jobs import add_job
from samestream.importers.foreign_settings.mcp_servers import add_mcp_servers
from samestream.importers.foreign_settings.models import add_model
from samestream.importers.parsed_values import dig, text_of
from samestream.importers.readers import notes_and_skills

# The owner is told of the config's other sections.
IMPORTED_SECTIONS = {"agents", "channels", "providers", "modelPresets"}
# In these tables the owner chose the keys, so their spelling must stay as it is.
TABLES_WITH_OWN_KEYS = ("env", "headers", "mcpServers", "providers", "modelPresets")

# A session's key is "CHANNEL:CHAT". These channels are on the owner's own machine.
LOCAL_CHANNELS = ("cli", "websocket")
# No person takes part in a session on one of these.
UNATTENDED_CHANNELS = ("cron", "heartbeat", "dream", "system")
GROUP_KEY = re.compile(r"telegram:-|slack:[CG]|feishu:oc_|whatsapp:.*@g\.us")
# A record with one of these flags was written by nanobot itself, whatever its role.
INJECTED_FLAGS = ("_hidden_history", "_automation_turn", "_command", "injected_event")
# nanobot adds this block, with the time and the like, to what the user wrote.
RUNTIME_CONTEXT = re.compile(r"\[Runtime Context.*?(\[/Runtime Context\]|\n\n|\Z)", re.DOTALL)


def recognises(root: Path) -> bool:
    return source_files.has_any(root, "config.json") and source_files.has_any(root, "workspace", "sessions")


def read(findings: Findings, root: Path) -> None:
    """Read the home. Its settings come first, because they show what is secret and who the owner is."""
    config = _to_camel_case(source_files.read_settings(root / "config.json"))
    findings.note_secrets_in(config)
    findings.leave_out("settings", *sorted(config.keys() - IMPORTED_SECTIONS))
    defaults = dig(config, "agents", "defaults")
    _read_models(findings, config, defaults)
    _read_channels(findings, root, config)
    add_mcp_servers(findings, dig(config, "tools", "mcpServers"))

    folder = notes_and_skills.locate(findings, root, defaults.get("workspace"))
    notes_and_skills.read(findings, folder)
    # Jobs and sessions may be in the home or in the workspace.
    for job in _load_jobs(findings, root / "cron") + _load_jobs(findings, folder / "cron"):
        with source_files.skip_if_unreadable(findings, job.get("name")):
            if job["payload"].get("kind") != "system_event":  # Those are nanobot's own upkeep.
                add_job(findings, job["payload"]["message"], job["schedule"])
    sessions = [*root.glob("sessions/*.jsonl"), *root.glob("sessions/*/*.jsonl"), *folder.glob("sessions/*.jsonl")]
    findings.messages = _read_history(findings, sorted(sessions), folder / "memory/history.jsonl")


def _read_models(findings: Findings, config: JsonObject, defaults: JsonObject) -> None:
    """Add the main model and its fallbacks. Each is given by its settings, or by the name of a preset."""
    main = defaults.get("modelPreset") or defaults
    for choice in [main, *dig(defaults, "fallbackModels")]:
        settings = dig(config, "modelPresets", choice) if isinstance(choice, str) else choice
        _read_model(findings, dig(config, "providers"), settings)


def _read_model(findings: Findings, providers: JsonObject, settings: JsonObject) -> None:
    """Add one model, with the address and the key of its provider."""
    configured = [name for name, provider in providers.items() if provider.get("apiKey") or provider.get("apiBase")]
    model = str(settings.get("model") or "")
    provider_name = settings.get("provider") or "auto"
    if provider_name == "auto":
        provider_name = _guess_provider(model, configured)
    provider = dig(providers, provider_name)
    if model:
        add_model(
            findings,
            provider_name,
            model,
            url=provider.get("apiBase"),
            key=provider.get("apiKey"),
            api=provider.get("apiType"),
            window=settings.get("contextWindowTokens"),
        )


def _guess_provider(model: str, configured: list[str]) -> str:
    """Choose a configured provider that the model's name mentions, or else the first, or else the name's prefix."""
    for name in configured:
        if name in model.lower():
            return name
    if configured:
        return configured[0]
    return model.partition("/")[0]


def _read_channels(findings: Findings, root: Path, config: JsonObject) -> None:
    """Add the chat apps, with the accounts that were let in by pairing or by the config."""
    pairing = source_files.read_settings(root / "pairing.json")
    for name, accounts in dig(pairing, "approved").items():
        findings.allow_accounts(name, accounts)
    for name, settings in dig(config, "channels").items():
        if not isinstance(settings, dict) or name in LOCAL_CHANNELS:
            continue
        findings.allow_accounts(name, settings.get("allowFrom") or dig(settings, "dm", "allowFrom"))
        add_channel(findings, name, {"enabled": False} | settings)  # In nanobot an app is off until it is switched on.


def _load_jobs(findings: Findings, folder: Path) -> list[JsonObject]:
    """Return the jobs in a folder, with the changes that wait in a journal there while nanobot's gateway is off."""
    stored = _to_camel_case(source_files.read_settings(folder / "jobs.json"))
    jobs = {job.get("id"): job for job in stored.get("jobs", [])}
    for record in source_files.read_records(findings, folder / "action.jsonl"):
        change = _to_camel_case(record)
        params = change["params"]
        if change.get("action") == "del":
            jobs.pop(params.get("jobId"), None)
        else:
            jobs[params.get("id")] = params
    return list(jobs.values())


def _read_history(findings: Findings, sessions: list[Path], summaries: Path) -> Iterator[ImportMessage]:
    for path in sessions:
        yield from _read_session(findings, path)
    yield from _read_summaries(findings, summaries)


def _read_session(findings: Findings, path: Path) -> Iterator[ImportMessage]:
    """Yield the messages of one session, whose key is in a record of metadata at its start."""
    key = ""
    for record in source_files.read_records(findings, path):
        if record.get("_type") == "metadata":
            key = str(record.get("key", ""))
        channel, _, _ = key.partition(":")
        if channel in UNATTENDED_CHANNELS:
            findings.leave_out("unattended", key)
            return
        if any(record.get(flag) for flag in INJECTED_FLAGS):
            continue
        message_id = key or path.stem
        text = text_of(record.get("content"))
        if record.get("role") == "assistant":
            yield from messages.from_agent(findings, message_id, record.get("timestamp"), text)
        elif record.get("role") == "user":
            text = _without_runtime_context(record, text)
            yield from _user_messages(findings, key, message_id, record.get("timestamp"), text)


def _without_runtime_context(record: JsonObject, text: str) -> str:
    suffix = str(dig(record, "_runtime_context", "suffix") or "")
    return RUNTIME_CONTEXT.sub("", text.removesuffix(suffix)).strip()


def _user_messages(findings: Findings, key: str, message_id: str, at: object, text: str) -> Iterator[ImportMessage]:
    """Name the speaker by the session's key.

    nanobot does not record who spoke, so a chat is the owner's only if its id is that of the owner's account.
    """
    channel, _, rest = key.partition(":")
    chat, _, _ = rest.partition(":")
    in_group = bool(GROUP_KEY.match(key))
    is_owner = channel in LOCAL_CHANNELS or findings.is_owner(channel, chat)
    sender = None if in_group else chat
    return messages.from_user(findings, message_id, at, text, sender=sender, is_owner=is_owner, in_group=in_group)


def _read_summaries(findings: Findings, path: Path) -> Iterator[ImportMessage]:
    """Yield nanobot's summaries, which are all that is left of a conversation that was reset.

    They become messages and not notes, because they may rest on anyone's words.
    """
    for record in source_files.read_records(findings, path):
        message_id = record.get("session_key") or "history"
        text = text_of(record.get("content"))
        yield from messages.from_speaker(findings, message_id, record.get("timestamp"), text, "nanobot (summary)")


def _to_camel_case(value: Any, *, keep_keys: bool = False) -> Any:
    """Respell snake_case keys at any depth, since nanobot accepts both spellings. `keep_keys` spares the top level."""
    if isinstance(value, list):
        return [_to_camel_case(item) for item in value]
    if not isinstance(value, dict):
        return value
    if keep_keys:
        return {key: _to_camel_case(item) for key, item in value.items()}
    table = {}
    for key, item in value.items():
        camel_key = re.sub(r"_([a-z])", lambda match: match[1].upper(), key)
        table[camel_key] = _to_camel_case(item, keep_keys=camel_key in TABLES_WITH_OWN_KEYS)
    return table
