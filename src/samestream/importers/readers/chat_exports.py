"""The data exports of ChatGPT and Claude, read where they lie: in a folder or in their archive."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from samestream.core.api.imports import ImportMessage
from samestream.core.imports import branches
from samestream.core.text import encodable
from samestream.errors import SamestreamError
from samestream.importers import source_files
from samestream.importers.findings import Findings, dig, text_of
from samestream.importers.readers import workspace

Member: TypeAlias = Path | zipfile.Path

CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
UNREAD = ("projects.json", "projects", "group_chats.json")


def read(found: Findings, parts: Sequence[Member], beside: Sequence[Member] = ()) -> None:
    """Which of the two it is shows only in its conversations."""
    found.leave("settings", *(each.name for each in beside if each.name in UNREAD))
    for path in [each for each in beside if each.name == "memories.json"]:
        with source_files.sparing(found, path.name), path.open("rb") as file:
            for each in source_files.items(file, path.name):
                texts = [each.get("conversations_memory"), *dig(each, "project_memories").values()]
                workspace.add(found, "silt/claude/memory.md", "\n\n".join(filter(None, map(text_of, texts))))
    found.messages = _messages(found, parts)


def _messages(found: Findings, parts: Sequence[Member]) -> Iterator[ImportMessage]:
    newest: dict[str, tuple[float, str]] = {}
    for path in parts:
        with source_files.explaining(path), path.open("rb") as file:
            for conversation in source_files.items(file, path.name):
                if not {"mapping", "chat_messages"} & conversation.keys():
                    raise SamestreamError("import.unknown", path=path)
                found.source = "chatgpt" if "mapping" in conversation else "claude"
                with source_files.sparing(found, conversation.get("id") or conversation.get("uuid")):
                    yield from (
                        _chatgpt(found, conversation, newest)
                        if "mapping" in conversation
                        else _claude(found, conversation)
                    )
    workspace.add(found, "silt/chatgpt/instructions.md", "\n\n".join(encodable(t) for _, t in newest.values()))


def _chatgpt(
    found: Findings, conversation: dict[str, Any], newest: dict[str, tuple[float, str]]
) -> Iterator[ImportMessage]:
    """`newest` gathers the custom instructions, of which each conversation has a copy."""
    nodes, at = dig(conversation, "mapping"), conversation.get("create_time")
    parents = {id_: node.get("parent") for id_, node in nodes.items()}
    leaf = conversation["current_node"] if conversation.get("current_node") in nodes else next(reversed(nodes), None)
    for id_ in branches.branch(parents, leaf):
        message = dig(nodes[id_], "message")
        at, content, role = message.get("create_time") or at, dig(message, "content"), dig(message, "author", "role")
        for name in ("user_profile", "user_instructions"):
            if text := text_of(content.get(name)):
                newest[name] = max(newest.get(name, (0, "")), (float(at or 0), text))
        shown = not dig(message, "metadata", "is_visually_hidden_from_conversation")
        if shown and role in ("user", "assistant") and message.get("recipient") in ("all", None):
            text = re.sub("\ue200[^\ue201]{0,2000}\ue201", "", text_of(content.get("parts")))  # its marks for citations
            yield from found.said(id_, at, text, "owner" * (role == "user"))
        elif role not in ({}, "user", "assistant", "system", "tool"):
            found.leave("roles", role)


def _claude(found: Findings, conversation: dict[str, Any]) -> Iterator[ImportMessage]:
    messages = dig(conversation, "chat_messages")
    living = branches.living({each.get("uuid"): each.get("parent_message_uuid") for each in messages})
    for message in [each for each in messages if not each.get("uuid") or each["uuid"] in living]:
        text = text_of(message.get("content")) or text_of(message.get("text"))
        at = message.get("created_at") or conversation.get("created_at")
        if message.get("sender") in ("human", "assistant"):
            yield from found.said(message.get("uuid"), at, text, "owner" * (message["sender"] == "human"))
        else:
            found.leave("roles", message.get("sender"))
