"""This module reads OpenClaw's transcripts, which are in SQLite or, in older homes, in files of JSON Lines.

A session has a key, such as "agent:main:telegram:group:-1001", that says where it took place. Its events form a tree,
because a message can be edited and an answer can be asked for again.
"""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from samestream.core.api.imports import ImportMessage
from samestream.core.imports import parent_links
from samestream.core.text import JsonObject
from samestream.importers import messages, source_files
from samestream.importers.findings import Findings
from samestream.importers.parsed_values import dig, text_of
from samestream.importers.source_files import Database, skip_if_unreadable

AGENT_DATABASE = "agent/openclaw-agent.sqlite"
# This matches a transcript that is current, was reset or is compressed. A "trajectory" is not a transcript.
TRANSCRIPT_NAME = re.compile(r"(?<!trajectory)\.jsonl(\.reset\..*|\.zst)?$")

# These four are looked for in a session's key.
UNATTENDED_KEY = re.compile(r"(^|:)(cron|subagent|hook|heartbeat|acp)(:|$)")
GROUP_KEY = re.compile(r":(group|channel|room):")
MAIN_SESSION_KEY = re.compile(r"agent:[^:]+:main(:|$)")
DIRECT_CHAT_KEY = re.compile(r"agent:[^:]+:(?P<channel>[^:]+):(?:[^:]+:)?(?:direct|dm):[^:]")

# These are OpenClaw's own prompts, and the agent's stock answers to them.
ROUTINE_TEXT = re.compile(
    r"(HEARTBEAT_OK|NO_REPLY)$|Read HEARTBEAT\.md|\[OpenClaw heartbeat|A new session was started|Pre-compaction"
)
# OpenClaw puts blocks of JSON about the chat and the sender before a user's text.
METADATA_BLOCK = re.compile(
    r"^(?:Conversation info|Sender)\b[^\n]{0,40}\n```json\n(.{0,10000}?)\n```\s*", re.MULTILINE | re.DOTALL
)
# It also puts "[SENDER DATE] " before the text, and may put "[message_id: ID]" after it.
ENVELOPE = re.compile(
    r"\A\[(?P<sender>[^\]\n]{0,200}?)\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,20}\] |\n\[message_id: \S+\]\Z"
)
# The sender in an envelope has an id or a telephone number. The last id counts, as a name can look like one.
SENDER_ID = re.compile(r".*id:(\S+)|(\+\d+)")
# The agent writes this to say which message it answers.
REPLY_TAG = re.compile(r"\[\[reply_to[^\]]*\]\]")


def read_history(findings: Findings, agent_folders: list[Path]) -> Iterator[ImportMessage]:
    """Yield the messages of all the home's agents."""
    for folder in agent_folders:
        with source_files.open_database(folder / AGENT_DATABASE) as database:
            yield from _read_current_sessions(findings, database)
            yield from _read_reset_sessions(findings, database)
            for row in database.rows("session_transcript_cold_archives"):
                findings.leave_out("cold", row["session_id"])
        yield from _read_transcript_files(findings, folder)


def _read_current_sessions(findings: Findings, database: Database) -> Iterator[ImportMessage]:
    for session in database.rows("session_windows"):
        key = session["session_key"]
        chat_type = session.get("chat_type")
        if chat_type in ("group", "channel"):
            key += f":{chat_type}:"  # The key itself does not always show that.
        events = _stored_events(findings, database, session["session_id"])
        yield from _read_session(findings, key, events)


def _stored_events(findings: Findings, database: Database, session_id: object) -> Iterator[JsonObject]:
    """Yield a session's events. Each row holds one, either compressed or as JSON that may span several lines."""
    for row in database.rows("transcript_events", "WHERE session_id = ? ORDER BY seq", session_id):
        with skip_if_unreadable(findings, row["session_id"]):
            data = row.get("event_zstd") or row["event_json"].replace("\n", " ").encode()
            yield from source_files.parse_records(findings, io.BytesIO(data), row["session_id"])


def _read_reset_sessions(findings: Findings, database: Database) -> Iterator[ImportMessage]:
    """Yield the messages of the transcripts that were archived by a reset, and not for any other reason."""
    for row in database.rows("session_transcript_archives", "WHERE reason = 'reset'"):
        name = row["archive_name"]
        with skip_if_unreadable(findings, name):
            events = source_files.parse_records(findings, io.BytesIO(row["archive_blob"]), name)
            yield from _read_session(findings, row["session_key"], events)


def _read_transcript_files(findings: Findings, agent_folder: Path) -> Iterator[ImportMessage]:
    """Yield the messages in an older home's files. Each is named by its session's id, and an index has the keys."""
    keys_by_id = {}
    for key, session in source_files.read_settings(agent_folder / "sessions/sessions.json").items():
        session_id = dig(session, "sessionId") or ""
        chat_type = dig(session, "chatType") or ""
        keys_by_id[session_id] = f"{key}:{chat_type}:"
    for path in sorted(agent_folder.glob("sessions/*.jsonl*")):
        if TRANSCRIPT_NAME.search(path.name):
            session_id = re.split(r"\.|-topic-", path.name)[0]
            events = source_files.read_records(findings, path)
            yield from _read_session(findings, keys_by_id.get(session_id, ""), events)


def _read_session(findings: Findings, key: str, events: Iterable[JsonObject]) -> Iterator[ImportMessage]:
    """Yield a session's messages, without abandoned branches. `key` is empty if the index no longer has it."""
    if UNATTENDED_KEY.search(key):
        findings.leave_out("unattended", key)
        return
    parents: dict[str, str | None] = {}
    messages_by_event: dict[str, list[ImportMessage]] = {}
    for event in events:
        with skip_if_unreadable(findings, key):
            event_id = str(event.get("id") or len(parents))
            # A "leaf" event records that the conversation went back to its target.
            parent_field = "targetId" if event.get("type") == "leaf" else "parentId"
            parents[event_id] = str(event.get(parent_field) or "")
            if event.get("type") == "message":
                messages_by_event[event_id] = list(_event_messages(findings, key, event_id, event))
    kept_ids = parent_links.latest_branch_ids(parents)
    for event_id, event_messages in messages_by_event.items():
        if event_id in kept_ids:
            yield from event_messages


def _event_messages(findings: Findings, key: str, event_id: str, event: JsonObject) -> Iterator[ImportMessage]:
    """Yield what a person or the agent said in this event, if anything."""
    message = event["message"]
    at = message.get("timestamp") or event.get("timestamp")
    text = text_of(message.get("content")).strip()
    if _is_injected(message) or ROUTINE_TEXT.match(ENVELOPE.sub("", text)):
        return
    if message.get("role") == "assistant":
        yield from messages.from_agent(findings, event_id, at, REPLY_TAG.sub("", text))
    elif message.get("role") == "user":
        yield from _user_messages(findings, key, event_id, at, text, marks=dig(message, "__openclaw"))


def _is_injected(message: JsonObject) -> bool:
    """Tell whether OpenClaw wrote the message itself. One with no provenance comes from a person."""
    provenance = dig(message, "provenance", "kind")
    return provenance not in ({}, "external_user") or message.get("display") is False


def _user_messages(
    findings: Findings, key: str, event_id: str, at: object, text: str, marks: JsonObject
) -> Iterator[ImportMessage]:
    """Work out who wrote a text in the user's role, and take OpenClaw's additions out of it.

    Newer versions store the sender in `marks`. Older ones only write it into the text, as metadata or as an envelope.
    """
    metadata = _parse_metadata(text)
    sender_id = str(marks.get("senderId") or _first_sender_id(text))
    text = METADATA_BLOCK.sub("", text)
    sender_name = marks.get("senderName") or metadata.get("name") or metadata.get("sender")
    sender = sender_name if sender_name and isinstance(sender_name, str) else sender_id
    in_group = bool(GROUP_KEY.search(key) or metadata.get("is_group_chat") or metadata.get("group_subject"))
    is_owner = _is_owner(findings, key, sender_id, marks)
    text = ENVELOPE.sub("", text)
    return messages.from_user(findings, event_id, at, text, sender=sender, is_owner=is_owner, in_group=in_group)


def _parse_metadata(text: str) -> JsonObject:
    """Merge the blocks of metadata. The first one wins, since a later one could have been typed by the sender."""
    metadata: JsonObject = {}
    for block in reversed(METADATA_BLOCK.findall(text)):
        metadata.update(json.loads(block).items())
    return metadata


def _first_sender_id(text: str) -> str:
    """Return the id in the first envelope or block that has one, since a later one could have been typed."""
    # The parts alternate between plain text and the JSON of a block.
    for index, part in enumerate(METADATA_BLOCK.split(text)):
        if index % 2 == 0:
            sender_id = _id_in_envelope(part)
        else:
            block = json.loads(part)
            sender_id = block.get("sender_id") or block.get("id")
        if sender_id:
            return str(sender_id)
    return ""


def _id_in_envelope(text: str) -> str:
    envelope = ENVELOPE.match(text)
    if not envelope:
        return ""
    match = SENDER_ID.search(envelope["sender"] or "")
    if not match:
        return ""
    return match[1] or match[2]


def _is_owner(findings: Findings, key: str, sender_id: str, marks: JsonObject) -> bool:
    """Tell whether the owner wrote a message, by the best evidence that it has."""
    if "senderIsOwner" in marks:
        return marks["senderIsOwner"] is True
    if sender_id:
        # The main session's key does not say which channel a message came from.
        direct_chat = DIRECT_CHAT_KEY.match(key)
        channels = [direct_chat["channel"]] if direct_chat else [*findings.allowed_accounts, *findings.owners]
        return any(findings.is_owner(channel, sender_id) for channel in channels)
    # All direct chats share the main session, so that is the owner's only if no channel let anyone else in.
    nobody_else = all(len(accounts) <= 1 and "*" not in accounts for accounts in findings.allowed_accounts.values())
    return nobody_else and bool(MAIN_SESSION_KEY.match(key))
