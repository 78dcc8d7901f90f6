"""An OpenClaw home: transcripts in SQLite or, in older ones, as JSON Lines."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import json5

from samestream.core.api.imports import ImportMessage
from samestream.core.imports import branches
from samestream.importers import settings, source_files
from samestream.importers.findings import Findings, dig, text_of
from samestream.importers.readers import workspace

CARRIED = {"agents", "auth", "channels", "env", "mcp", "meta", "models", "wizard"}
UNATTENDED = re.compile(r"(^|:)(cron|subagent|hook|heartbeat|acp)(:|$)")  # in a session's key
GROUP = re.compile(r":(group|channel|room):")
ROUTINE = re.compile(
    r"(HEARTBEAT_OK|NO_REPLY)$|Read HEARTBEAT\.md|\[OpenClaw heartbeat|A new session was started|Pre-compaction"
)
ABOUT = re.compile(r"^(?:Conversation info|Sender)\b[^\n]{0,40}\n```json\n(.{0,10000}?)\n```\s*", re.M | re.DOTALL)
ENVELOPE = re.compile(r"\A\[([^\]\n]{0,200}?)\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,20}\] |\n\[message_id: \S+\]\Z")


def read(found: Findings, root: Path) -> None:
    settings.read_env(found, root / ".env")
    found.hide(config := source_files.settings(root / "openclaw.json", json5.loads))
    found.env |= {k: v for k, v in (dig(config, "env") | dig(config, "env", "vars")).items() if isinstance(v, str)}
    found.leave("settings", *sorted(config.keys() - CARRIED))
    agents = sorted(root.glob("agents/*/"))
    stores = [source_files.settings(each / "agent/auth-profiles.json") for each in agents]
    jobs = list(source_files.settings(root / "cron/jobs.json", json5.loads).get("jobs", []))
    for path in [root / "state/openclaw.sqlite", *(each / "agent/openclaw-agent.sqlite" for each in agents)]:
        with source_files.database(path) as rows:
            jobs += [json.loads(row["job_json"]) for row in rows("cron_jobs")]
            stores += [json.loads(row["store_json"]) for row in rows("auth_profile_store")]
            shared = rows("config_machine_state", "WHERE state_key = 'authProfiles.store'")
            stores += [json.loads(row["value_json"]) for row in shared]
            found.leave("settings", *["heartbeat" for _ in rows("cron_job_scratch")])
            for row in rows("channel_pairing_allow_entries"):
                found.allow(row["channel_key"], row["entry"])
    found.hide(stores)
    for path in root.glob("credentials/*-allowFrom.json"):
        found.allow(path.name.partition("-")[0], source_files.settings(path).get("allowFrom"))
    _models(found, config, [each for store in stores for each in dig(store, "profiles").values()])
    for name, given in dig(config, "channels").items():
        if isinstance(given, dict) and name not in ("defaults", "modelByChannel"):
            accounts = dig(given, "accounts")
            first = "default" if "default" in accounts else next(iter(accounts), "")
            found.leave("settings", *(f"channels.{name}.accounts.{each}" for each in accounts if each != first))
            for each in (given, *accounts.values()):
                found.allow(name, each.get("allowFrom") or dig(each, "dm", "allowFrom"))
            settings.channel(found, name, given | dig(accounts, first))
    settings.servers(found, dig(config, "mcp", "servers"))
    for job in [job for job in jobs if not job.get("declarationKey")]:  # those with one are its own upkeep
        with source_files.sparing(found, job.get("name")):
            settings.job(found, job["payload"].get("message") or job["payload"].get("text"), job["schedule"])
    workspace.read(found, workspace.located(found, root, dig(config, "agents", "defaults", "workspace")))
    workspace.read_skills(found, root / "skills")
    found.leave("agents", *(each.name for each in root.glob("workspace-*/")))
    found.messages = (message for agent in agents for message in _history(found, agent))


def _models(found: Findings, config: dict[str, Any], profiles: list[dict[str, Any]]) -> None:
    chosen = dig(config, "agents", "defaults", "model")
    keys = {
        each.get("provider"): each.get("key") or each.get("keyRef")
        for each in profiles
        if each.get("type") == "api_key"
    }
    for named in filter(
        None, [chosen] if isinstance(chosen, str) else [chosen.get("primary"), *dig(chosen, "fallbacks")]
    ):
        provider, _, name = named.partition("/")
        given = dig(config, "models", "providers", provider)
        given = given | next((each for each in dig(given, "models") if each.get("id") == name), {})
        key = given.get("apiKey") or keys.get(provider)
        settings.model(found, provider, name, given.get("baseUrl"), key, given.get("api"), given.get("contextWindow"))


def _history(found: Findings, agent: Path) -> Iterator[ImportMessage]:
    with source_files.database(agent / "agent/openclaw-agent.sqlite") as rows:
        for window in rows("session_windows"):
            events = rows("transcript_events", "WHERE session_id = ? ORDER BY seq", window["session_id"])
            key = window["session_key"] + f":{window.get('chat_type')}:" * (
                window.get("chat_type") in ("group", "channel")
            )
            yield from _session(found, key, (event for row in events for event in _event(found, row)))
        for row in rows("session_transcript_archives", "WHERE reason = 'reset'"):
            with source_files.sparing(found, name := row["archive_name"]):
                yield from _session(
                    found, row["session_key"], source_files.lines(found, io.BytesIO(row["archive_blob"]), name)
                )
        found.leave("cold", *(row["session_id"] for row in rows("session_transcript_cold_archives")))
    index = source_files.settings(agent / "sessions/sessions.json")
    keys = {dig(each, "sessionId") or "": f"{key}:{dig(each, 'chatType') or ''}:" for key, each in index.items()}
    for path in sorted(agent.glob("sessions/*.jsonl*")):
        if re.search(r"(?<!trajectory)\.jsonl(\.reset\..*|\.zst)?$", path.name):
            key = keys.get(re.split(r"\.|-topic-", path.name)[0], "")
            yield from _session(found, key, source_files.records(found, path))


def _event(found: Findings, row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    with source_files.sparing(found, row["session_id"]):
        data = row.get("event_zstd") or row["event_json"].replace("\n", " ").encode()
        yield from source_files.lines(found, io.BytesIO(data), row["session_id"])


def _session(found: Findings, key: str, events: Iterable[dict[str, Any]]) -> Iterator[ImportMessage]:
    """`key` is empty if it is not known whose session this was."""
    if UNATTENDED.search(key):
        return found.leave("unattended", key)
    parents: dict[str, str | None] = {}
    said: dict[str, list[ImportMessage]] = {}
    for event in events:
        with source_files.sparing(found, key):
            id_ = str(event.get("id") or len(parents))
            parents[id_] = str(event.get("targetId" if event.get("type") == "leaf" else "parentId") or "")
            if event.get("type") == "message":
                said[id_] = list(_message(found, key, id_, event.get("timestamp"), event["message"]))
    living = branches.living(parents)
    yield from (message for id_, pieces in said.items() if id_ in living for message in pieces)


def _message(found: Findings, key: str, id_: str, at: object, message: dict[str, Any]) -> Iterator[ImportMessage]:
    at, text = message.get("timestamp") or at, text_of(message.get("content")).strip()
    injected = dig(message, "provenance", "kind") not in ({}, "external_user") or message.get("display") is False
    if injected or ROUTINE.match(ENVELOPE.sub("", text)) or message.get("role") not in ("user", "assistant"):
        return
    if message["role"] == "assistant":
        yield from found.said(id_, at, re.sub(r"\[\[reply_to[^\]]*\]\]", "", text))
        return
    marks = dig(message, "__openclaw")
    about = {k: v for block in reversed(ABOUT.findall(text)) for k, v in json.loads(block).items()}
    text = ABOUT.sub("", text)
    envelope = (match[1] or "") if (match := ENVELOPE.match(text)) else ""
    in_envelope = next(iter(re.findall(r"id:(\S+)|(\+\d+)", envelope)), ())
    sender = str(marks.get("senderId") or about.get("sender_id") or about.get("id") or "".join(in_envelope))
    group = bool(GROUP.search(key) or about.get("is_group_chat") or about.get("group_subject"))
    if "senderIsOwner" in marks:
        own = marks["senderIsOwner"] is True
    elif sender:
        own = any(found.is_owner(channel, sender) for channel in [*found.allowed, *found.owners])
    else:  # all direct chats share the main session
        alone = all(len(each) <= 1 and "*" not in each for each in found.allowed.values())
        own = alone and bool(re.match(r"agent:[^:]+:main(:|$)", key))
    who = marks.get("senderName") or about.get("name") or about.get("sender") or sender
    yield from found.heard(id_, at, ENVELOPE.sub("", text), who if isinstance(who, str) else sender, own, group)
