"""A nanobot home."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from samestream.core.api.imports import ImportMessage
from samestream.importers import settings, source_files
from samestream.importers.findings import Findings, dig, text_of
from samestream.importers.readers import workspace

CARRIED = {"agents", "channels", "providers", "modelPresets"}
LOCAL, UNATTENDED = ("cli", "websocket"), ("cron", "heartbeat", "dream", "system")  # how the keys of sessions begin
INJECTED = ("_hidden_history", "_automation_turn", "_command", "injected_event")
CONTEXT = re.compile(r"\[Runtime Context.*?(\[/Runtime Context\]|\n\n|\Z)", re.DOTALL)
VERBATIM = ("env", "headers", "mcpServers", "providers", "modelPresets")  # tables whose keys are the owner's


def read(found: Findings, root: Path) -> None:
    found.hide(config := _camel(source_files.settings(root / "config.json")))
    found.leave("settings", *sorted(config.keys() - CARRIED))
    usual, presets = dig(config, "agents", "defaults"), dig(config, "modelPresets")
    for given in [usual.get("modelPreset") or usual, *dig(usual, "fallbackModels")]:
        _model(found, dig(config, "providers"), dig(presets, given) if isinstance(given, str) else given)
    for name, accounts in dig(source_files.settings(root / "pairing.json"), "approved").items():
        found.allow(name, accounts)
    for name, given in dig(config, "channels").items():
        if isinstance(given, dict) and name not in LOCAL:
            found.allow(name, given.get("allowFrom") or dig(given, "dm", "allowFrom"))
            settings.channel(found, name, {"enabled": False} | given)
    settings.servers(found, dig(config, "tools", "mcpServers"))
    workspace.read(found, folder := workspace.located(found, root, usual.get("workspace")))
    for job in _jobs(found, root / "cron") + _jobs(found, folder / "cron"):
        with source_files.sparing(found, job.get("name")):
            if job["payload"].get("kind") != "system_event":
                settings.job(found, job["payload"]["message"], job["schedule"])
    paths = [*root.glob("sessions/*.jsonl"), *root.glob("sessions/*/*.jsonl"), *folder.glob("sessions/*.jsonl")]
    found.messages = chain(*(_session(found, path) for path in sorted(paths)), _summaries(found, folder))


def _model(found: Findings, providers: dict[str, Any], given: dict[str, Any]) -> None:
    usable = [name for name, each in providers.items() if each.get("apiKey") or each.get("apiBase")]
    name, provider = str(given.get("model") or ""), given.get("provider") or "auto"
    if provider == "auto":
        provider = next((each for each in usable if each in name.lower()), next(iter(usable), name.partition("/")[0]))
    chosen, window = dig(providers, provider), given.get("contextWindowTokens")
    if name:
        settings.model(
            found, provider, name, chosen.get("apiBase"), chosen.get("apiKey"), chosen.get("apiType"), window
        )


def _jobs(found: Findings, folder: Path) -> list[dict[str, Any]]:
    """While its gateway is off, changes wait in a journal."""
    jobs = {job.get("id"): job for job in _camel(source_files.settings(folder / "jobs.json")).get("jobs", [])}
    for change in map(_camel, source_files.records(found, folder / "action.jsonl")):
        if change.get("action") == "del":
            jobs.pop(change["params"].get("jobId"), None)
        else:
            jobs[change["params"].get("id")] = change["params"]
    return list(jobs.values())


def _session(found: Findings, path: Path) -> Iterator[ImportMessage]:
    """It does not record who spoke, so a chat is the owner's only if it has the id of the owner's account."""
    key = ""
    for record in source_files.records(found, path):
        key = str(record.get("key", "")) if record.get("_type") == "metadata" else key
        channel, chat, *_ = [*key.split(":"), ""]
        if channel in UNATTENDED:
            return found.leave("unattended", key)
        if any(map(record.get, INJECTED)):
            continue
        text, at, id_ = text_of(record.get("content")), record.get("timestamp"), key or path.stem
        if record.get("role") == "assistant":
            yield from found.said(id_, at, text)
        elif record.get("role") == "user":
            text = CONTEXT.sub("", text.removesuffix(str(dig(record, "_runtime_context", "suffix") or "")))
            group = bool(re.match(r"telegram:-|slack:[CG]|feishu:oc_|whatsapp:.*@g\.us", key))
            own = channel in LOCAL or found.is_owner(channel, chat)
            yield from found.heard(id_, at, text.strip(), None if group else chat, own, group)


def _summaries(found: Findings, folder: Path) -> Iterator[ImportMessage]:
    """Once a conversation is reset, they are all that is left of it. They may tell of anyone, so they are no notes."""
    for record in source_files.records(found, folder / "memory/history.jsonl"):
        id_, text = record.get("session_key") or "history", text_of(record.get("content"))
        yield from found.said(id_, record.get("timestamp"), text, "nanobot (summary)")


def _camel(given: Any, verbatim: bool = False) -> Any:
    """It takes its keys in either spelling."""
    if not isinstance(given, dict):
        return [_camel(each) for each in given] if isinstance(given, list) else given
    keys = {key: key if verbatim else re.sub(r"_([a-z])", lambda match: match[1].upper(), key) for key in given}
    return {new: _camel(given[old], not verbatim and new in VERBATIM) for old, new in keys.items()}
