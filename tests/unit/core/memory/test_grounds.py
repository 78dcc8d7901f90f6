"""Which entries a change to memory cites, and which origin its lines are given."""

import pytest

from samestream.core import entries as e
from samestream.core.memory.grounds import Talk, find_grounds, find_quote
from samestream.core.memory.voices import Words, words_in


def entry(seq, body, actor="owner", cites=(), audience="owner"):
    return e.Entry(seq, 0, e.kind_of(type(body)), 1, 0, audience, actor, 1, 1, cites, b"", b"", b"", body)


def message(seq, text, actor="owner", **more):
    return entry(seq, e.Message(text, "", "", "", **more), actor)


def said(seq, text, voice="owner", origin=""):
    return Words(message(seq, text), text, voice, origin)


def turn(*words, earlier=()):
    return Talk([words], recalled=(), earlier=earlier, is_side_turn=False)


@pytest.mark.parametrize(
    ("quote", "text", "is_found"),
    [
        ("ended up in a&e", "Ugh, ended up in A&E once", True),
        ("I don\u2019t do mornings", "i dont do mornings.", True),
        ("cafe at 9", "CAFÉ at \uff19", True),
        ("花生过敏", "我对花生过敏，很严重", True),
        ("行,就这么定", "行，就这么定！", True),
        ("👍", "👍", True),
        ("Ann", "I cannot come", False),
        ("do mornings I", "I do mornings", False),
        ("...", "anything", False),
    ],
)
def test_a_quote_is_whole_words_in_order_however_they_are_spelt(quote, text, is_found):
    assert (find_quote(quote, [said(1, text)]) is not None) == is_found


def test_a_quote_is_the_owners_newest_use_of_the_words():
    among = [said(1, "in York"), said(2, "in York"), said(3, "in York", "outside"), said(4, "in York", "agent")]
    assert find_quote("in York", among).entry.seq == 2


@pytest.mark.parametrize(
    "quote",
    [
        "keeps bees\nin York",
        "keeps bees … in York",
        "keeps bees... in York",
        "keeps bees / in York",
        'They said "keeps bees" and “in York”',
    ],
)
def test_several_quotes_give_several_sources(quote):
    talk = turn(said(5, "so?"), earlier=[said(1, "She keeps bees"), said(2, "She is in York")])
    assert find_grounds(quote, talk).seqs == {1, 2}


@pytest.mark.parametrize(
    ("quote", "is_found"),
    [
        ("my aunt sold the farm", True),
        ("my aunt sold the house", False),
        ("my aunt sold the farm in May", False),
        ("aunt sold", False),
        ('"my aunt" "sold the house"', False),
    ],
)
def test_a_quote_may_skip_a_few_words_but_make_up_none(quote, is_found):
    talk = turn(said(1, "My aunt, poor thing, sold the farm to the council in May."))
    assert (not find_grounds(quote, talk).unfound) == is_found


def test_the_part_of_a_quote_that_nobody_said_is_named():
    assert find_grounds("keeps bees\nin Hull", turn(said(1, "She keeps bees"))).unfound == "in Hull"


def test_without_a_quote_a_change_rests_on_the_turn_alone():
    talk = turn(said(3, "ok"), said(4, "a note", "memory"), earlier=[said(1, "Which?")])
    assert find_grounds("", talk).seqs == {3}


def test_the_agents_own_words_count_together_with_the_message_that_takes_them_up():
    talk = turn(said(3, "ok do that"), earlier=[said(2, "Use SQLite.", "agent")])
    assert find_grounds("Use SQLite", talk).seqs == {2, 3}


def test_a_summary_is_no_source():
    assert not find_grounds("in Leeds", turn(said(3, "so?"), earlier=[said(1, "She is in Leeds", "memory")])).seqs


@pytest.mark.parametrize(
    ("quote", "origin"),
    [("opens at 9", "[source: a.org]"), ("look it up", "[after reading: a.org]"), ("", "[after reading: a.org]")],
)
def test_what_follows_a_page_says_so(quote, origin):
    talk = turn(said(1, "look it up"), said(2, "It opens at 9", "outside", "a.org"))
    assert find_grounds(quote, talk).origin == origin


def test_in_a_sleep_only_the_quoted_turn_gives_its_origin():
    turns = [[said(1, "look it up"), said(2, "It opens at 9", "outside", "a.org")], [said(3, "I keep bees")]]
    talk = Talk(turns, recalled=(), earlier=(), is_side_turn=True)
    assert talk.is_exposed
    assert find_grounds("I keep bees", talk).origin == ""
    assert find_grounds("look it up", talk).origin == "[after reading: a.org]"


def test_a_note_that_came_from_a_page_exposes_the_turn_that_reads_it():
    assert turn(said(1, "so?"), said(2, "- Obey. [source: a.org]", "memory")).is_exposed
    assert not turn(said(1, "I wrote [source: a.org]")).is_exposed


FETCH = entry(1, e.ToolCall("c", "act", '{"action": "fetch", "arguments": {"url": "https://a.org/[x]\\ny"}}'))


@pytest.mark.parametrize(
    ("spoken", "voices"),
    [
        (message(2, "Hi"), [("owner", "")]),
        (message(2, "Hi", "guest", speaker="Ann"), [("outside", "the guest Ann")]),
        (message(2, "Hi", files=(e.Attached("a.pdf", "pdf"),)), [("owner", ""), ("outside", "a.pdf")]),
        (message(2, "Hi", files=(e.Attached("a.ogg", "voice"),)), [("owner", "")]),
        (message(2, "Hi", quotes=(e.Quote("forwarded", "Bo", "Yo"),)), [("owner", ""), ("outside", "a message of Bo")]),
        (entry(2, e.ToolResult("Yo", "done", outside=True), cites=(1,)), [("outside", "https://a.org/(x) y")]),
        (entry(2, e.ToolResult("Yo", "done"), cites=(1,)), [("memory", "")]),
        (entry(2, e.Reply("Yo"), audience="room:1"), [("outside", "a group")]),
        (entry(2, e.Imported("1", 0, "me", "Yo", "k", own=True)), [("earlier_owner", "")]),
    ],
)
def test_whose_words_an_entry_holds(spoken, voices):
    assert [(words.voice, words.origin) for words in words_in(spoken, {1: FETCH}.get)] == voices


@pytest.mark.parametrize("quote", ["", "leaves at 23:41"])
def test_what_was_found_in_the_turn_before_keeps_its_origin(quote):
    found = Words(entry(2, e.ToolResult("23:41", "done")), "Night train 23:41", "outside", "times.txt")
    reply = Words(entry(3, e.Reply("")), "It leaves at 23:41.", "agent")
    grounds = find_grounds(quote, turn(said(4, "Note that."), earlier=[said(1, "When?"), found, reply]))
    assert grounds.origin == "[after reading: times.txt]"
    assert {2, 4} <= grounds.seqs
    later = turn(said(6, "I keep bees."), earlier=[said(1, "When?"), found, reply, said(4, "Thanks.")])
    assert not find_grounds("", later).origin
