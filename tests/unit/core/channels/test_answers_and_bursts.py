"""What becomes of a thing that is said in a chat app."""

import pytest

from samestream.core.channels import answers_and_bursts
from samestream.core.channels.chat_message import (
    ChatMessage,
    RemoteFile,
)
from samestream.core.entries import Quote

EDIT = (Quote("edited"),)


def heard(sender="ada", text="Hello.", *, direct=False, **facts):
    """Make a message with the id 7 in the chat 42. The owner is "ada"."""
    return ChatMessage("42", direct, "7", 0, sender, text=text, **facts)


@pytest.mark.parametrize(
    ("sender", "text", "facts", "fate"),
    [
        ("ada", "Hello.", {}, "answer"),
        ("ada", "/status", {}, "command"),
        ("ada", "/Recall 水獭", {}, "command"),
        ("ada", "/etc/hosts is long", {}, "answer"),
        ("ada", "/2 of them", {}, "answer"),
        ("ada", "/状态", {}, "answer"),
        ("ada", "Try /status", {}, "answer"),
        ("ada", "", {}, "ignore"),
        ("ada", "", {"quotes": (Quote("forwarded", "Bo", "Hi"),)}, "answer"),
        ("ada", "", {"files": (RemoteFile("a.png", "ref"),)}, "answer"),
        ("ada", "Hello again.", {"quotes": EDIT}, "answer"),
        ("ada", "/status", {"quotes": EDIT}, "ignore"),
        ("ada", "Hello.", {"bot": True}, "ignore"),
        ("bo", "Hello.", {"name": "ada"}, "ignore"),
        ("bo", "/status", {}, "ignore"),
    ],
)
def test_in_a_direct_chat_only_the_owner_is_heard(sender, text, facts, fate):
    assert answers_and_bursts.fate_of(heard(sender, text, direct=True, **facts), "ada", False, False) == fate


def test_nobody_is_heard_before_an_owner_is_paired():
    assert answers_and_bursts.fate_of(heard(direct=True), None, False, False) == "ignore"


@pytest.mark.parametrize(
    ("sender", "text", "facts", "unadmitted", "room", "own_group"),
    [
        ("ada", "Hello.", {"addressed": True}, "unadmitted", "answer", "answer"),
        ("ada", "Hello.", {}, "ignore", "overhear", "answer"),
        ("ada", "/status", {"addressed": True}, "unadmitted", "not_here", "not_here"),
        ("ada", "/status", {}, "ignore", "ignore", "not_here"),
        ("ada", "", {"addressed": True}, "ignore", "ignore", "ignore"),
        ("bo", "Hello.", {"addressed": True}, "ignore", "answer", "answer"),
        ("bo", "/status", {"addressed": True}, "ignore", "ignore", "ignore"),
        ("robot", "Hello.", {"addressed": True, "bot": True}, "ignore", "overhear", "overhear"),
    ],
    ids=str,
)
def test_a_group_is_answered_once_it_is_admitted_and_takes_no_command(sender, text, facts, unadmitted, room, own_group):
    said = heard(sender, text, **facts)
    assert answers_and_bursts.fate_of(said, "ada", False, False) == unadmitted
    assert answers_and_bursts.fate_of(said, "ada", True, False) == room
    assert answers_and_bursts.fate_of(said, "ada", True, True) == own_group


def test_guests_talk_among_themselves_is_overheard():
    assert answers_and_bursts.fate_of(heard("bo"), "ada", True, False) == "overhear"
