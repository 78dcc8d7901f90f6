"""A chat app's message: its speaker, its name, its version and its files."""

import hashlib

import pytest

from samestream.core.channels.chat_message import (
    ChatMessage,
    RemoteFile,
    post_name,
    post_names,
    reason_not_to_fetch,
    speaker_label,
    words_digest,
)
from samestream.core.entries import Message, Quote, Via
from support.entry_builders import entry, erased, reply


def heard(sender="ada", text="Hello.", **facts):
    """Make a message with the id 7 in the group 42."""
    return ChatMessage("42", False, "7", 0, sender, text=text, **facts)


def stored(key, *quotes):
    return entry(1, Message("Hello.", "", "line", key, quotes=quotes, via=Via("7")))


@pytest.mark.parametrize(
    ("name", "speaker"), [("Bo", "Bo (id 9)"), ("小波", "小波 (id 9)"), ("x" * 65, "x" * 64 + " (id 9)")]
)
def test_a_speaker_is_shown_by_a_short_name_and_the_id(name, speaker):
    assert speaker_label(name, "9") == speaker
    assert heard("9", name=name).speaker == speaker


@pytest.mark.parametrize(("first_at", "post"), [(0, "telegram/42/7"), (1234, "telegram/42/7@1234")])
def test_a_post_is_named_by_its_app_chat_and_id(first_at, post):
    assert post_name("telegram", heard(first_at=first_at)) == post


@pytest.mark.parametrize(
    ("entries", "posts"),
    [
        pytest.param([stored("slack/42/7/abc")], ("slack/42/7",), id="a message"),
        pytest.param([stored("slack/42/7/abc"), stored("slack/42/7/def")], ("slack/42/7",), id="and its edit"),
        pytest.param(
            [stored("slack/42/7", Quote("overheard", post="slack/42/6"), Quote("replied")), stored("slack/42/8")],
            ("slack/42/7", "slack/42/8", "slack/42/6"),
            id="with what was overheard",
        ),
        pytest.param([entry(1, Message("Hello.", "", "line", "a/b/c"))], (), id="from the terminal"),
        pytest.param([reply(1), erased(stored("slack/42/7"))], (), id="no message"),
    ],
)
def test_the_posts_of_entries_are_those_that_a_chat_app_could_send_again(entries, posts):
    assert post_names(entries) == posts


@pytest.mark.parametrize(
    ("facts", "hashed"),
    [
        pytest.param({}, "你好", id="the text"),
        pytest.param(
            {"quotes": (Quote("quoted", "Bo", "a"), Quote("forwarded", "Bo", "b"))}, "你好\0a\0b", id="quotes"
        ),
        pytest.param({"quotes": (Quote("replied", "Bo", "a"), Quote("edited"))}, "你好", id="not what it answers"),
        pytest.param({"raw": "<@U1> 你好"}, "<@U1> 你好", id="the service's own text"),
        pytest.param({"raw": ""}, "", id="even if that is empty"),
    ],
)
def test_a_messages_version_is_a_hash_of_what_its_sender_can_edit(facts, hashed):
    assert words_digest(heard(text="你好", **facts)) == hashlib.sha256(hashed.encode()).hexdigest()[:16]


@pytest.mark.parametrize(
    ("ref", "size", "files_before", "problem"),
    [
        ("ref", 100, 9, None),
        ("ref", 0, 0, None),
        ("ref", 101, 9, "too_large"),
        ("ref", 101, 10, "too_many"),
        ("", 101, 10, "unknown"),
    ],
)
def test_a_file_is_fetched_if_it_is_one_of_the_first_ten_and_there_is_room(ref, size, files_before, problem):
    assert reason_not_to_fetch(RemoteFile("a.pdf", ref, size), files_before, 100) == problem
