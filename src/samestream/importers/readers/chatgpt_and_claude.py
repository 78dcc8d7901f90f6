"""This module reads the data exports of ChatGPT and Claude where they lie, in a folder or inside their archive."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from samestream.core.api.imports import ImportMessage
from samestream.core.imports import parent_links
from samestream.core.text import JsonObject, make_encodable
from samestream.errors import SamestreamError
from samestream.importers import messages, source_files
from samestream.importers.findings import Findings
from samestream.importers.parsed_values import dig, text_of
from samestream.importers.readers import notes_and_skills

ExportFile: TypeAlias = Path | zipfile.Path

# A large export is split into numbered files.
CONVERSATIONS_NAME = re.compile(r"conversations(-\d+)?\.json")
# The owner is told that these are not imported.
UNREAD_NAMES = ("projects.json", "projects", "group_chats.json")
# ChatGPT puts each citation between these two characters for private use.
CITATION = re.compile("\ue200[^\ue201]{0,2000}\ue201")
CUSTOM_INSTRUCTION_FIELDS = ("user_profile", "user_instructions")
CHATGPT_ROLES = ("user", "assistant", "system", "tool")


class _DatedText(NamedTuple):
    """This holds one copy of a field of ChatGPT's custom instructions. A later copy compares as greater."""

    at: float
    text: str


def is_conversations_file(path: ExportFile) -> bool:
    return bool(CONVERSATIONS_NAME.fullmatch(path.name))


def read(findings: Findings, conversation_files: Sequence[ExportFile], all_files: Sequence[ExportFile] = ()) -> None:
    """Read an export. Which service made it shows only in its conversations, so `findings.source` is set late."""
    unread_names = [path.name for path in all_files if path.name in UNREAD_NAMES]
    findings.leave_out("settings", *unread_names)
    for path in all_files:
        if path.name == "memories.json":
            _read_claude_memories(findings, path)
    findings.messages = _read_conversations(findings, conversation_files)


def _read_claude_memories(findings: Findings, path: ExportFile) -> None:
    with source_files.skip_if_unreadable(findings, path.name), path.open("rb") as file:
        for memories in source_files.parse_array(file, path.name):
            contents = [memories.get("conversations_memory"), *dig(memories, "project_memories").values()]
            texts = filter(None, map(text_of, contents))
            notes_and_skills.add_file(findings, "silt/claude/memory.md", "\n\n".join(texts))


def _read_conversations(findings: Findings, paths: Sequence[ExportFile]) -> Iterator[ImportMessage]:
    """Yield the messages of every conversation, and at the end add ChatGPT's custom instructions as a note."""
    instructions: dict[str, _DatedText] = {}
    for path in paths:
        with source_files.fail_if_unreadable(path), path.open("rb") as file:
            for conversation in source_files.parse_array(file, path.name):
                fields = conversation.keys()
                if "mapping" in fields:
                    findings.source = "chatgpt"
                    conversation_messages = _chatgpt_messages(findings, conversation, instructions)
                elif "chat_messages" in fields:
                    findings.source = "claude"
                    conversation_messages = _claude_messages(findings, conversation)
                else:
                    raise SamestreamError("import.unknown", path=path)
                with source_files.skip_if_unreadable(findings, conversation.get("id") or conversation.get("uuid")):
                    yield from conversation_messages
    texts = [make_encodable(newest.text) for newest in instructions.values()]
    notes_and_skills.add_file(findings, "silt/chatgpt/instructions.md", "\n\n".join(texts))


def _chatgpt_messages(
    findings: Findings, conversation: JsonObject, instructions: dict[str, _DatedText]
) -> Iterator[ImportMessage]:
    """Yield the visible messages of a conversation's current branch, and gather its custom instructions."""
    nodes = dig(conversation, "mapping")
    at = conversation.get("create_time")
    for node_id in _current_branch(conversation, nodes):
        message = dig(nodes[node_id], "message")
        at = message.get("create_time") or at  # A message without a time gets that of the one before it.
        content = dig(message, "content")
        _keep_newest_instructions(instructions, content, at)
        role = dig(message, "author", "role")
        if role in ("user", "assistant") and _is_visible(message):
            text = CITATION.sub("", text_of(content.get("parts")))
            if role == "user":
                yield from messages.from_owner(findings, node_id, at, text)
            else:
                yield from messages.from_agent(findings, node_id, at, text)
        elif role != {} and role not in CHATGPT_ROLES:  # The root has no message, and so no role.
            findings.leave_out("roles", role)


def _current_branch(conversation: JsonObject, nodes: JsonObject) -> list[str]:
    """Return the ids from the root to the current node, or to the last node if none is marked as current."""
    parents = {node_id: node.get("parent") for node_id, node in nodes.items()}
    leaf = conversation.get("current_node")
    if leaf not in nodes:
        leaf = next(reversed(nodes), None)
    return parent_links.path_to(parents, leaf)


def _keep_newest_instructions(instructions: dict[str, _DatedText], content: JsonObject, at: float | None) -> None:
    """Keep the newest copy of each field. Every conversation holds the custom instructions as they were then."""
    for name in CUSTOM_INSTRUCTION_FIELDS:
        text = text_of(content.get(name))
        if text:
            newest = instructions.get(name, _DatedText(0, ""))
            instructions[name] = max(newest, _DatedText(float(at or 0), text))


def _is_visible(message: JsonObject) -> bool:
    """Tell whether the owner saw the message. One with a particular recipient is a call to a tool."""
    if dig(message, "metadata", "is_visually_hidden_from_conversation"):
        return False
    return message.get("recipient") in ("all", None)


def _claude_messages(findings: Findings, conversation: JsonObject) -> Iterator[ImportMessage]:
    """Yield the messages of a conversation, without the branches that were abandoned."""
    chat_messages = dig(conversation, "chat_messages")
    parents = {message.get("uuid"): message.get("parent_message_uuid") for message in chat_messages}
    kept_ids = parent_links.latest_branch_ids(parents)
    for message in chat_messages:
        message_id = message.get("uuid")
        if message_id and message_id not in kept_ids:
            continue
        text = text_of(message.get("content")) or text_of(message.get("text"))
        at = message.get("created_at") or conversation.get("created_at")
        sender = message.get("sender")
        if sender == "human":
            yield from messages.from_owner(findings, message_id, at, text)
        elif sender == "assistant":
            yield from messages.from_agent(findings, message_id, at, text)
        else:
            findings.leave_out("roles", sender)
