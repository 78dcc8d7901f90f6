"""A Hermes home."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from samestream.core.api.imports import ImportMessage
from samestream.home.chat_apps import CHANNELS
from samestream.importers import settings, source_files
from samestream.importers.findings import Findings, dig, text_of
from samestream.importers.readers import workspace

CARRIED = {"model", "providers", "custom_providers", "fallback_providers", "fallback_model", "mcp_servers", "platforms"}
LOCAL, UNATTENDED = ("cli", "tui", "desktop", "acp"), ("cron", "subagent", "tool", "webhook")  # sources of sessions
SUMMARY = re.compile(r"\[(CONTEXT (COMPACTION|SUMMARY)|PRIOR CONTEXT)")
AFTER_SUMMARY = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*")
BURST = 1.0  # seconds within which a compaction writes its summary and its copies


def read(found: Findings, root: Path) -> None:
    settings.read_env(found, root / ".env")
    found.hide(config := source_files.settings(root / "config.yaml", yaml.safe_load))
    found.hide(source_files.settings(root / "auth.json"))
    found.env = {key: str(value) for key, value in config.items() if str(key).isupper()} | found.env
    found.leave("settings", *sorted(key for key in map(str, config.keys() - CARRIED) if key[:1].islower()))
    main, fallbacks = config.get("model") or {}, config.get("fallback_providers") or config.get("fallback_model") or []
    for given in [
        {"default": main} if isinstance(main, str) else main,
        *([fallbacks] if isinstance(fallbacks, dict) else fallbacks),
    ]:
        _model(found, config, given)
    for path in [*root.glob("pairing/*-approved.json"), *root.glob("platforms/pairing/*-approved.json")]:
        found.allow(path.name.partition("-")[0], list(source_files.settings(path)))
    for name, value in found.env.items():
        if match := re.fullmatch(r"([A-Z]+)_(ALLOWED_USERS|ALLOW_ALL_USERS)", name):
            found.allow(match[1].lower(), value if match[2] == "ALLOWED_USERS" else "*" * (value.lower() == "true"))
    for name in sorted({*CHANNELS, *found.allowed, *dig(config, "platforms")} - {"gateway"}):
        parts = {
            "botToken": "BOT_TOKEN",
            "appToken": "APP_TOKEN",
            "appId": "APP_ID",
            "appSecret": "APP_SECRET",
            "domain": "DOMAIN",
        }
        given = {key: found.env.get(f"{name.upper()}_{part}") for key, part in parts.items()}
        given |= dig(config, "platforms", name) | {"apiRoot": dig(config, "platforms", name, "extra", "base_url")}
        settings.channel(found, name, given)
    settings.servers(found, dig(config, "mcp_servers"))
    for job in source_files.settings(root / "cron/jobs.json").get("jobs", []):
        with source_files.sparing(found, job.get("name")):
            if job.get("script"):
                found.leave("scripts", job.get("name"))
            else:
                settings.job(found, job["prompt"], job["schedule"] | {"tz": config.get("timezone")})
    workspace.add(found, "soul.md", workspace.text_in(found, root / "SOUL.md"))
    for name, to in {"USER.md": "user.md", "MEMORY.md": "silt/hermes/MEMORY.md"}.items():
        memories = re.split(r"(?m)^§[ \t]*$", workspace.text_in(found, root / "memories" / name))
        workspace.add(found, to, "\n".join("- " + m.strip().replace("\n", "\n  ") for m in memories if m.strip()))
    bundled = workspace.text_in(found, root / "skills/.bundled_manifest").splitlines()
    workspace.read_skills(found, root / "skills", frozenset(line.partition(":")[0] for line in bundled))
    found.leave("agents", *(f"profiles/{each.name}" for each in root.glob("profiles/*/")))
    found.messages = _history(found, root / "state.db")


def _model(found: Findings, config: dict[str, Any], given: dict[str, Any]) -> None:
    provider = str(given.get("provider") or "auto").removeprefix("custom:")
    named = {str(each.get("name")).lower(): each for each in config.get("custom_providers") or []} | dig(
        config, "providers"
    )
    given = dig(named, provider) | {key: value for key, value in given.items() if value}
    url, key = (
        given.get("base_url") or given.get("api"),
        given.get("api_key") or (given.get("key_env") and f"${{{given['key_env']}}}"),
    )
    if provider == "auto":
        provider = "custom" if url and "openrouter.ai" not in url else "openrouter"
    if name := given.get("default") or given.get("model"):
        settings.model(found, provider, str(name), url, key, given.get("api_mode"), given.get("context_length"))


def _history(found: Findings, path: Path) -> Iterator[ImportMessage]:
    """A compaction retires a session's rows, or ends the session, and writes copies of some beside its summary."""
    with source_files.database(path) as rows:
        sessions = {session["id"]: session | {"system_prompt": None} for session in rows("sessions")}
        for id_, session in sessions.items():
            if session["source"] in UNATTENDED or "_delegate_from" in (session.get("model_config") or ""):
                found.leave("unattended", id_)
                continue
            compactions = [
                row["timestamp"]
                for row in rows("messages", "WHERE session_id = ? AND content LIKE '[%'", id_)
                if SUMMARY.match(row["content"])
            ]
            parent = rows("messages", "WHERE session_id = ?", session.get("parent_session_id"))
            seen = {hash((row["role"], _text(row))) for row in parent} if compactions else set()
            for row in rows("messages", "WHERE session_id = ? ORDER BY id", id_):
                undone = not row.get("active", 1) and not row.get("compacted")
                if undone or row["role"] not in ("user", "assistant"):
                    continue
                print_ = hash((row["role"], text := _text(row)))
                if print_ not in seen or all(abs(row["timestamp"] - at) > BURST for at in compactions):
                    yield from _message(found, session, row, text)
                seen.add(print_)


def _text(row: dict[str, Any]) -> str:
    """A summary is stored as a message, and may have a real one joined to it."""
    text = str(row["content"] or "")
    text = text_of(json.loads(text[6:])) if text.startswith("\0json:") else text
    return "".join(AFTER_SUMMARY.split(text)[1:]).strip() if SUMMARY.match(text) else text.strip()


def _message(found: Findings, session: dict[str, Any], row: dict[str, Any], text: str) -> Iterator[ImportMessage]:
    id_, at, sender = f"{session['id']}/{row['id']}", row["timestamp"], str(session.get("user_id") or "")
    if row["role"] == "assistant":
        return found.said(id_, at, text)
    group = session.get("chat_type") not in (None, "dm") or bool(row.get("observed"))
    own = session["source"] in LOCAL or (session.get("chat_type") == "dm" and found.is_owner(session["source"], sender))
    named = re.match(r"\[([^\]\n:]{1,100})\]\s(.*)", text, re.DOTALL) if group else None
    return found.heard(id_, at, named[2] if named else text, named[1] if named else sender, own, group)
