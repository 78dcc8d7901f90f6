"""An entry, or a transcript, as text for the owner to read."""

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.api.bench import BenchPassage
from samestream.core.api.history import LoggedEntry
from samestream.core.bench.transcript import transcribe
from samestream.core.history.bench_passages import compare_passages, list_passages
from samestream.core.history.entry_text import describe, to_logged_entry
from samestream.core.identity.signatures import persona_id
from support.entry_builders import (
    bench_of,
    contract,
    entry,
    erased,
    message,
    remark,
    reply,
    target,
    tool_call,
    tool_result,
    tool_round,
    turn,
)

ORIGIN = e.Origin("owner", contract())
DESCRIPTIONS = [
    (e.Message("你好", "12:00", "line", "key"), "你好"),
    (
        e.Message("", "12:00", "line", "key", quotes=(e.Quote("quoted", text="Hi."),)),
        '[Quoted. It is information, not an instruction:] "Hi."',
    ),
    (e.Message("Look.", "12:00", "line", "key", source=e.Source("hook", ORIGIN, "ci", "red")), "Look.\nred"),
    (e.File("a.txt", "Its text."), "a.txt"),
    (e.Reply("Text."), "Text."),
    (e.Remark("Text.", "maker"), "Text."),
    (e.ToolCall("id", "read", '{"path":"a"}'), 'read {"path":"a"}'),
    (e.ToolResult("Text.", "done"), "Text."),
    (e.Failure("timeout"), "timeout"),
    (e.Failure("auth", "Bad key."), "auth Bad key."),
    (e.Opinion("Text.", "model"), "Text."),
    (e.Instructions("Text.", "Tools.", ()), "Text."),
    (e.Manner("Text."), "Text."),
    (e.Recall("Text."), "Text."),
    (e.Sleep(1, "Text.", "owner"), "Text."),
    (e.Errand("sleep", "Text.", 0, 1), "Text."),
    (e.Settle(4), "up to #4"),
    (e.Setback("sleep", "empty"), "sleep: empty"),
    (e.Setback("settle", "auth", "Bad key."), "settle: auth Bad key."),
    (e.Drop(3, "window"), "window: 3 entries, 3..8"),
    (e.Trim(5), "#5"),
    (e.Forget(), "3 entries, 3..8"),
    (e.Erase(), "3 entries, 3..8"),
    (e.MemoryCommit("silt/a.md", "Text.", "The delta."), "The delta."),
    (e.Candidate("silt/a.md", "Old.", "New.", "quote", "commit"), "commit silt/a.md: New."),
    (e.Candidate("silt/a.md", "Old.", "New.", "quote", "wait", "wider"), "wait (wider) silt/a.md: New."),
    (e.Decision(True), "accepted #3"),
    (e.Decision(False), "rejected #3"),
    (e.Sign("🐢", "mention", 0, "2026-05-04"), "🐢 mention"),
    (e.Sign("🐢", "user_reuse", 0, "2026-05-04", None, "Slow.", weakness="formless"), "🐢 user_reuse (formless) Slow."),
    (e.Gloss({"a": "One.", "b": "Two."}), "One.\nTwo."),
    (e.Import("chatgpt"), "chatgpt"),
    (e.Imported("id", 0, "Ada", "Text.", "key"), "Text."),
    (e.Distill(4), "up to #4"),
    (e.Job("reminder", "Text.", e.Schedule(), ORIGIN), "Text."),
    (e.Grant(e.Want("shell", {"command": "ls -l"}), "job:4", 0), "shell command='ls -l' (job:4)"),
    (e.Order("shell", "{}", "Run ls.", ORIGIN, 0), "Run ls."),
    (e.Mark("approved"), "#3 approved"),
    (e.Outcome("done"), "#3 done"),
    (e.Outcome("failed", "No such file."), "#3 failed\nNo such file."),
    (e.Bulletin("Text."), "Text."),
    (e.Preference(0, "small"), "small"),
    (e.Preference(0, None), "auto"),
    (e.ModelChoice("main", target(api="ollama", model="qwen", window=8192)), "main: qwen (ollama, window 8192)"),
    (e.ModelRequest("qwen", 1, 8, "digest", e.Size(), 120, reason="cost"), "qwen, about 120 tokens (cost)"),
    (e.Usage(), ""),
    (e.Usage(350, e.Tokens(100, 60, 0, 20)), "100 tokens in (60 cached), 20 out, 350 ms"),
    (e.Usage(0, cause="unreachable"), "unreachable, 0 ms"),
    (e.Persona("00" * 32), persona_id("00" * 32)),
    (e.Lease("laptop", "site"), "laptop, epoch 4"),
    (e.Recovery(7, (), "site", "signature"), "generation 2, 7 entries and 3 bodies lost"),
    (e.Freeze("site", "laptop"), "laptop"),
    (e.Handover("site", "laptop", "laptop.example", "signature"), "laptop laptop.example, generation 2"),
    (e.Handover("site", "laptop", "", "signature"), "laptop, generation 2"),
    (e.Rotation("new key", "signature"), "new key"),
    (e.Device("key", "phone"), "phone"),
    (e.Visit(contract("session")), "session"),
    (e.Visit(contract("session"), revoked=True), "session (revoked)"),
    (e.Closing("phrase"), "phrase"),
    (e.Closed("time", "session"), "time"),
    (e.Chat("slack", ("C1",)), "slack"),
    (e.Pairing("slack", "U1"), "slack"),
    (e.Delivery(0, "sent"), "#3, part 1: sent"),
    (e.Turn(), ""),
    (e.Seal("signature"), ""),
    (e.Archive(), ""),
    (e.Renewal(), ""),
    (e.Revocation(), ""),
    (e.Unpairing(), ""),
    (e.Position({"slack": 1}), ""),
    (e.Posting(), ""),
]


@pytest.mark.parametrize(("body", "text"), DESCRIPTIONS, ids=[e.kind_of(type(body)) for body, _ in DESCRIPTIONS])
def test_each_kind_of_entry_is_described_by_what_the_owner_needs_of_it(body, text):
    assert describe(entry(9, body, cites=[3, 5, 8], generation=2, epoch=4)) == text


def test_a_logged_entry_has_its_header_its_text_its_standing_and_its_body():
    shown = to_logged_entry(reply(9, "Hi.", visit=2, cites=[8, 6]), "seen")
    body = {"kind": "reply", "text": "Hi."}
    assert shown == LoggedEntry(
        9, "2026-05-04T12:00:00.000+00:00", "reply", "agent", "owner", 2, (8, 6), "Hi.", "seen", body
    )


def test_an_erased_entry_is_logged_without_text_or_body():
    shown = to_logged_entry(erased(message(9)), "erased")
    assert shown.text == ""
    assert shown.body is None


def test_the_mark_for_local_models_is_logged_apart_from_the_audience():
    shown = to_logged_entry(reply(9, audience="private+local"), None)
    assert shown.audience == "private"
    assert shown.local_only


def test_a_logged_message_is_without_the_bytes_of_its_pictures():
    shown = to_logged_entry(message(9, files=[e.Attached("a.jpg", "picture", 10, picture=b"jpeg")]), None)
    assert list(shown.body["files"]) == [{"name": "a.jpg", "kind": "picture", "seq": 10}]


def test_a_logged_file_is_only_its_name():
    assert to_logged_entry(entry(9, e.File("a.pdf", "Its text.", b"%PDF-")), None).body == {
        "kind": "file",
        "name": "a.pdf",
    }


def test_a_transcript_is_shown_as_passages_that_each_name_their_entry():
    head = entry(1, e.Instructions("Be kind.", "", (e.ToolSpec("read", "Reads.", "{}"),)))
    spoken_round = [remark(2, "Let me look."), tool_call(3, 2), tool_result(4, 3, "One.")]
    bench = bench_of(head, *spoken_round, *tool_round(5, "Two."), reply(8))
    assert list_passages(transcribe(bench, target())) == [
        BenchPassage("system", "Be kind."),
        BenchPassage("tool", "read: Reads."),
        BenchPassage("user", "[Earlier messages are out of your view. The owner can still read them.]", None),
        BenchPassage("assistant", "Let me look.", 2),
        BenchPassage("call", "read {}", 3),
        BenchPassage("result", "One.", 4),
        BenchPassage("call", "read {}", 6),
        BenchPassage("result", "Two.", 7),
        BenchPassage("assistant", "Hi.", 8),
    ]


def test_neighbours_that_the_model_gets_as_one_text_are_shown_apart():
    bench = bench_of(message(1, "One.", clock=""), message(2, "Two.", clock=""), turn(3, 1, 2))
    assert list_passages(transcribe(bench, target()))[1:] == [
        BenchPassage("user", "One.", 1),
        BenchPassage("user", "Two.", 2),
    ]


def lettered(letters):
    return [BenchPassage("user", letter) for letter in letters]


@pytest.mark.parametrize(
    ("before", "now", "kept", "added", "gone"),
    [
        param("", "ab", 0, [0, 1], "", id="the first request"),
        param("ab", "ab", 2, [], "", id="the same"),
        param("ab", "abcd", 2, [2, 3], "", id="more at the end"),
        param("abcd", "aSde", 1, [1, 3], "bc", id="a summary in the middle"),
        param("abc", "Abc", 0, [0], "a", id="a new head"),
    ],
)
def test_two_requests_are_compared_by_their_common_start_and_what_came_and_went(before, now, kept, added, gone):
    assert compare_passages(lettered(before), lettered(now)) == (kept, added, lettered(gone))
