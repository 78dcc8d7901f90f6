"""What becomes of a thing that is said in a chat app."""

import hashlib

import pytest

from samestream.core.channels import answer_rules
from samestream.core.channels.answer_rules import ChatMessage, RemoteFile
from samestream.core.entries import Message, Quote, Via
from support.entry_builders import entry, erased, reply

EDIT = (Quote("edited"),)


def heard(sender="ada", text="Hello.", *, direct=False, **facts):
    """Make a message with the id 7 in the chat 42. The owner is "ada"."""
    return ChatMessage("42", direct, "7", 0, sender, text=text, **facts)


def stored(key, *quotes):
    return entry(1, Message("Hello.", "", "line", key, quotes=quotes, via=Via("7")))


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
    assert answer_rules.fate_of(heard(sender, text, direct=True, **facts), "ada", False, False) == fate


def test_nobody_is_heard_before_an_owner_is_paired():
    assert answer_rules.fate_of(heard(direct=True), None, False, False) == "ignore"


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
    assert answer_rules.fate_of(said, "ada", False, False) == unadmitted
    assert answer_rules.fate_of(said, "ada", True, False) == room
    assert answer_rules.fate_of(said, "ada", True, True) == own_group


def test_guests_talk_among_themselves_is_overheard():
    assert answer_rules.fate_of(heard("bo"), "ada", True, False) == "overhear"


@pytest.mark.parametrize(
    ("name", "speaker"), [("Bo", "Bo (id 9)"), ("小波", "小波 (id 9)"), ("x" * 65, "x" * 64 + " (id 9)")]
)
def test_a_speaker_is_shown_by_a_short_name_and_the_id(name, speaker):
    assert answer_rules.speaker_label(name, "9") == speaker
    assert heard("9", name=name).speaker == speaker


@pytest.mark.parametrize(("first_at", "post"), [(0, "telegram/42/7"), (1234, "telegram/42/7@1234")])
def test_a_post_is_named_by_its_app_chat_and_id(first_at, post):
    assert answer_rules.post_name("telegram", heard(first_at=first_at)) == post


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
    assert answer_rules.post_names(entries) == posts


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
    assert answer_rules.words_digest(heard(text="你好", **facts)) == hashlib.sha256(hashed.encode()).hexdigest()[:16]


@pytest.mark.parametrize(
    ("sizes", "kept"),
    [
        ([], []),
        ([400, 500, 600], [400, 500, 600]),
        ([401, 500, 600], [500, 600]),
        ([9, 1000, 600], [600]),
        ([1501], []),
    ],
    ids=str,
)
def test_the_latest_overheard_lines_go_with_a_message_within_1500_characters(sizes, kept):
    lines = {size: Quote("overheard", "Bo", "x" * (size - len("Bo"))) for size in sizes}
    assert answer_rules.latest_overheard(list(lines.values())) == [lines[size] for size in kept]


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
    assert answer_rules.reason_not_to_fetch(RemoteFile("a.pdf", ref, size), files_before, 100) == problem


@pytest.mark.parametrize(
    ("ages", "within"),
    [
        pytest.param([], True, id="the first turn"),
        pytest.param([59] * 4, True, id="the fifth in a minute"),
        pytest.param([59] * 5, False, id="the sixth in a minute"),
        pytest.param([60] * 5, True, id="a minute later"),
        pytest.param([3599] * 39, True, id="the 40th in an hour"),
        pytest.param([3599] * 40, False, id="the 41st in an hour"),
        pytest.param([3600] * 40, True, id="an hour later"),
    ],
)
def test_a_guest_gets_five_turns_a_minute_and_forty_an_hour(ages, within):
    assert answer_rules.is_within_rate([10_000 - age for age in ages], 10_000, answer_rules.GUEST_RATE_LIMITS) is within


@pytest.mark.parametrize(
    ("turns", "age", "within"), [(119, 3599, True), (120, 3599, False), (499, 86_399, True), (500, 86_399, False)]
)
def test_a_rooms_guests_together_get_120_turns_an_hour_and_500_a_day(turns, age, within):
    assert answer_rules.is_within_rate([100_000 - age] * turns, 100_000, answer_rules.ROOM_RATE_LIMITS) is within
