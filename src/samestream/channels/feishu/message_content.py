"""This module reads the text and the files out of the `content` of a Feishu message, which is JSON in a string."""

import re
from typing import NamedTuple
from urllib.parse import quote

from samestream.channels.feishu.api import parse_object
from samestream.core.channels.chat_message import RemoteFile
from samestream.core.text import JsonObject, repair_characters

# These kinds can be downloaded. `img` is a picture within a post.
DEFAULT_FILE_NAMES = {"image": "image.jpg", "img": "image.jpg", "audio": "voice.ogg", "file": "file"}
_MENTION_KEY = re.compile(r"@_(user_[0-9]+|all)")


class Content(NamedTuple):
    """This holds what a message says. Its text still has keys, such as `@_user_1`, in place of mentions."""

    text: str
    files: list[RemoteFile]


def parse_content(message_id: str, kind: str, content: str) -> Content:
    """Parse the content of a message of that kind. Any kind but text or a post is reported as one file."""
    body = parse_object(content)
    if kind == "text":
        return Content(body.get("text", ""), [])
    if kind == "post":
        return _parse_post(message_id, body)
    return Content("", [_remote_file(message_id, kind, body)])


def spell_out_mentions(text: str, mentions: list[JsonObject]) -> str:
    """Return the text with names in place of the keys of its mentions."""
    names = {"@_all": "@all"}
    for mention in mentions:
        names[mention["key"]] = f"@{mention.get('name', '')}"
    text = _MENTION_KEY.sub(lambda match: names.get(match[0], match[0]), text)
    return repair_characters(text).strip()


def _parse_post(message_id: str, body: JsonObject) -> Content:
    """Return the post's title and paragraphs as lines, with the files in it and those attached to it."""
    post = body
    if "content" not in body:
        # The post is wrapped in the name of its language.
        post = next((value for value in body.values() if isinstance(value, dict)), {})
    lines = [post.get("title") or ""]
    files = []
    for paragraph in post.get("content") or []:
        lines.append("".join(_element_text(element) for element in paragraph))
        for element in paragraph:
            if "image_key" in element or "file_key" in element:
                files.append(_remote_file(message_id, element["tag"], element))
    for attachment in body.get("files") or []:
        kind = "folder" if attachment.get("is_folder") else "file"
        files.append(_remote_file(message_id, kind, attachment))
    return Content("\n".join(lines), files)


def _element_text(element: JsonObject) -> str:
    """Return one element of a post as Markdown."""
    text: str = element.get("text") or ""
    match element.get("tag"):
        case "a" if element.get("href", text) != text:
            return f"[{text}]({element['href']})"
        case "at":
            user_id: str = element.get("user_id", "")
            if user_id.startswith("@_"):
                # This is the key of a mention, which is spelled out later.
                return user_id
            return f"@{element.get('user_name') or user_id}"
        case "code_block":
            language = (element.get("language") or "").lower()
            return f"```{language}\n{text.rstrip()}\n```"
        case "emotion":
            return f"[{element.get('emoji_type')}]"
    return text


def _remote_file(message_id: str, kind: str, description: JsonObject) -> RemoteFile:
    """Return a file of the message. Its `ref` is its path below `im/v1/messages`, or empty if it cannot be fetched."""
    name = repair_characters(description.get("file_name") or DEFAULT_FILE_NAMES.get(kind, kind))
    resource_type = "image" if kind in ("image", "img") else "file"
    resource_key = description.get(f"{resource_type}_key")
    if kind not in DEFAULT_FILE_NAMES or not resource_key:
        return RemoteFile(name, ref="")
    path = f"{message_id}/resources/{quote(resource_key, safe='')}?type={resource_type}"
    return RemoteFile(name, path, voice=kind == "audio")
