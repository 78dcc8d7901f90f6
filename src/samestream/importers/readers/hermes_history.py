"""This module reads the messages in Hermes's database.

When Hermes compacts a session, it retires the session's rows or ends the session and begins a child. It then writes a
summary, and beside it copies of some of the old messages. Neither the summary nor the copies are imported.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from samestream.core.api.imports import ImportMessage
from samestream.core.text import JsonObject
from samestream.importers import messages
from samestream.importers.findings import Findings
from samestream.importers.parsed_values import text_of
from samestream.importers.source_files import Database, open_database

# A session from one of these sources took place on the owner's own machine.
LOCAL_SOURCES = ("cli", "tui", "desktop", "acp")
# No person took part in a session from one of these.
UNATTENDED_SOURCES = ("cron", "subagent", "tool", "webhook")
SUMMARY_START = re.compile(r"\[(CONTEXT (COMPACTION|SUMMARY)|PRIOR CONTEXT)")
SUMMARY_END = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*")
# A compaction writes its copies within this time of its summary.
COMPACTION_SECONDS = 1.0
# Content that has several parts is stored as JSON after this prefix.
JSON_PREFIX = "\0json:"
# In a group, Hermes writes "[NAME] " before each message.
GROUP_MESSAGE = re.compile(r"\[(?P<name>[^\]\n:]{1,100})\]\s(?P<text>.*)", re.DOTALL)


def read_history(findings: Findings, path: Path) -> Iterator[ImportMessage]:
    """Yield the messages of every session that a person took part in."""
    with open_database(path) as database:
        # The system prompts are dropped, because they are large and all the sessions are in memory at once.
        sessions = {row["id"]: row | {"system_prompt": None} for row in database.rows("sessions")}
        for session_id, session in sessions.items():
            if _is_unattended(session):
                findings.leave_out("unattended", session_id)
            else:
                yield from _read_session(findings, database, session)


def _is_unattended(session: JsonObject) -> bool:
    if session["source"] in UNATTENDED_SOURCES:
        return True
    return "_delegate_from" in (session.get("model_config") or "")


def _read_session(findings: Findings, database: Database, session: JsonObject) -> Iterator[ImportMessage]:
    """Yield a session's messages. One that repeats an earlier one at the time of a compaction is only a copy."""
    compaction_times = _compaction_times(database, session["id"])
    # Hashes stand in for the messages seen so far, so that a long session's texts need not stay in memory.
    seen: set[int] = set()
    if compaction_times:
        for row in database.rows("messages", "WHERE session_id = ?", session.get("parent_session_id")):
            seen.add(hash((row["role"], _text_of_row(row))))

    for row in database.rows("messages", "WHERE session_id = ? ORDER BY id", session["id"]):
        # A row that is inactive, but not through a compaction, was taken back by the user.
        was_undone = not row.get("active", True) and not row.get("compacted")
        if was_undone or row["role"] not in ("user", "assistant"):
            continue
        text = _text_of_row(row)
        fingerprint = hash((row["role"], text))
        is_copy = fingerprint in seen and _is_during_compaction(row, compaction_times)
        if not is_copy:
            yield from _row_messages(findings, session, row, text)
        seen.add(fingerprint)


def _compaction_times(database: Database, session_id: object) -> list[float]:
    candidates = database.rows("messages", "WHERE session_id = ? AND content LIKE '[%'", session_id)
    return [row["timestamp"] for row in candidates if SUMMARY_START.match(row["content"])]


def _is_during_compaction(row: JsonObject, compaction_times: list[float]) -> bool:
    return any(abs(row["timestamp"] - at) <= COMPACTION_SECONDS for at in compaction_times)


def _text_of_row(row: JsonObject) -> str:
    """Return what was really said. A summary is stored as a message too, and may have a real one joined to its end."""
    text = str(row["content"] or "")
    if text.startswith(JSON_PREFIX):
        text = text_of(json.loads(text.removeprefix(JSON_PREFIX)))
    if SUMMARY_START.match(text):
        _summary, *rest = SUMMARY_END.split(text)
        text = "".join(rest)
    return text.strip()


def _row_messages(findings: Findings, session: JsonObject, row: JsonObject, text: str) -> Iterator[ImportMessage]:
    """Return the row's text as messages, under the name of whoever said it."""
    message_id = f"{session['id']}/{row['id']}"
    at = row["timestamp"]
    if row["role"] == "assistant":
        return messages.from_agent(findings, message_id, at, text)

    sender = str(session.get("user_id") or "")
    chat_type = session.get("chat_type")
    is_owner = session["source"] in LOCAL_SOURCES
    if not is_owner and chat_type == "dm":
        is_owner = findings.is_owner(session["source"], sender)
    # An observed message is one that the agent overheard in a group.
    in_group = chat_type not in (None, "dm") or bool(row.get("observed"))
    if in_group:
        match = GROUP_MESSAGE.match(text)
        if match:
            sender = match["name"]
            text = match["text"]
    return messages.from_user(findings, message_id, at, text, sender=sender, is_owner=is_owner, in_group=in_group)
