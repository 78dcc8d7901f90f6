"""Whether an action may run without asking, and how it is shown."""

import pytest
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.entries import Want
from samestream.core.work import authority
from samestream.core.work.authority import ActionEffect
from samestream.core.work.order_text import escape_invisible, format_want, parse_want
from samestream.work import catalogue
from support.entry_builders import contract, entry, imported, message, reply, tool_result, turn

REMIND = ActionEffect("schedule", "remind at nine", "none")
RUN = ActionEffect("run", "run ls", "low", {"command": "ls"})
RUN_ONLINE = ActionEffect("run", "run make", "medium", {"command": "make", "network": "true"}, ("network",))
FETCH = ActionEffect("fetch", "fetch", "medium", {"host": "a.example", "url": "https://a.example/x"}, (), ("host",))
SEARCH = ActionEffect("search", "search otters", "medium", {"query": "otters"}, (), ())
MERGE = ActionEffect("merge", "merge", "high")
OWNER = e.Origin("owner", contract())


def order(action="run", arguments='{"command": "ls"}', shown="run ls", origin=OWNER, expires=0):
    return e.Order(action, arguments, shown, origin, expires)


@pytest.mark.parametrize(
    ("effect", "want"),
    [
        pytest.param(REMIND, None, id="no risk"),
        pytest.param(RUN, Want("run"), id="a low risk"),
        pytest.param(RUN_ONLINE, Want("run", {"network": "true"}), id="a privilege"),
        pytest.param(FETCH, Want("fetch", {"host": "a.example"}), id="a destination"),
        pytest.param(MERGE, None, id="a high risk"),
    ],
)
def test_approving_for_a_time_grants_the_action_with_its_privileges_and_destination(effect, want):
    assert effect.narrowest_grant == want


@pytest.mark.parametrize(
    ("want", "effect", "usually", "beside_others_text"),
    [
        pytest.param(Want("run"), RUN, True, True, id="a low risk"),
        pytest.param(Want("fetch"), RUN, False, False, id="another action"),
        pytest.param(Want("run", {"command": "ls"}), RUN, True, True, id="a fact as given"),
        pytest.param(Want("run", {"command": "ls -l"}), RUN, False, False, id="a fact that differs"),
        pytest.param(Want("run", {"network": "true"}), RUN, False, False, id="a fact that it lacks"),
        pytest.param(Want("run", {"command": "make"}), RUN_ONLINE, False, False, id="a privilege that is not named"),
        pytest.param(Want("run", {"network": "true"}), RUN_ONLINE, True, False, id="any fact may say where it sends"),
        pytest.param(Want("run", {"network": "true", "command": "make"}), RUN_ONLINE, True, True, id="every fact"),
        pytest.param(Want("fetch"), FETCH, True, False, id="no destination"),
        pytest.param(Want("fetch", {"host": "a.example"}), FETCH, True, True, id="its destination"),
        pytest.param(Want("fetch", {"host": "b.example"}), FETCH, False, False, id="another destination"),
        pytest.param(Want("search"), SEARCH, True, True, id="a destination that no fact chooses"),
        pytest.param(Want("merge"), MERGE, False, False, id="a high risk"),
    ],
)
def test_a_grant_must_name_privileges_and_beside_others_text_the_destination(want, effect, usually, beside_others_text):
    assert authority.covers(want, effect, False) is usually
    assert authority.covers(want, effect, True) is beside_others_text


@pytest.mark.parametrize(
    ("effect", "principal", "audience", "tainted", "allowed"),
    [
        pytest.param(REMIND, "owner", "owner", False, 0, id="no risk in the owner's turn"),
        pytest.param(REMIND, "owner", "private", False, 0, id="no risk in a private turn"),
        pytest.param(REMIND, "owner", "owner", True, None, id="no risk beside others' text"),
        pytest.param(REMIND, "hook:ci", "owner", False, None, id="no risk in a webhook's turn"),
        pytest.param(RUN, "owner", "owner", False, 7, id="the first grant that covers it"),
        pytest.param(RUN, "job:3", "owner", True, 7, id="a grant in a job's turn"),
        pytest.param(FETCH, "owner", "owner", False, 5, id="a grant of any destination"),
        pytest.param(FETCH, "owner", "owner", True, 9, id="a grant of this destination"),
        pytest.param(SEARCH, "owner", "owner", False, None, id="no grant"),
        pytest.param(RUN, "owner", "private", False, None, id="a private turn"),
        pytest.param(RUN, "owner", "owner+local", False, None, id="a local-only turn"),
        pytest.param(RUN, "owner", "room:3", False, None, id="a room"),
    ],
)
def test_an_action_needs_nothing_or_a_grant_or_else_an_order(effect, principal, audience, tainted, allowed):
    granted = {
        5: [Want("fetch")],
        7: [Want("send"), Want("run")],
        9: [Want("run"), Want("fetch", {"host": "a.example"})],
    }
    assert authority.allowed_by(effect, principal, audience, tainted, granted) == allowed


@pytest.mark.parametrize(
    ("other", "twin"),
    [
        pytest.param(order(origin=replace(OWNER, lane=4, chat=2), expires=99), True, id="later, on another line"),
        pytest.param(order(shown="run pwd"), False, id="shown otherwise"),
        pytest.param(order(origin=e.Origin("job:3", contract())), False, id="another asker"),
        pytest.param(order(origin=e.Origin("owner", contract("session"))), False, id="another contract"),
    ],
)
def test_two_orders_are_twins_if_they_show_the_same_from_one_asker_under_one_contract(other, twin):
    assert authority.is_duplicate(order(), other) is twin


@pytest.mark.parametrize(
    ("first", "second", "repeat"),
    [
        pytest.param(order(arguments='{"a":1,"b":2}'), order(arguments='{"b": 2, "a": 1}'), True, id="other spelling"),
        pytest.param(order(), order(shown="otherwise"), True, id="shown otherwise"),
        pytest.param(order(), order(arguments='{"command": "pwd"}'), False, id="other arguments"),
        pytest.param(order(), order("code"), False, id="another action"),
        pytest.param(order(), order(origin=e.Origin("job:3", contract())), False, id="another asker"),
        pytest.param(
            order("book", '{"at": "9:00"}'), order("book", '{"at": "9:01"}'), False, id="a time that is fixed"
        ),
    ],
)
def test_an_order_repeats_one_with_the_same_action_asker_and_arguments(first, second, repeat):
    assert authority.is_repeat(first, second, relative_arguments=()) is repeat


@pytest.mark.parametrize(
    ("first", "second", "repeat"),
    [
        pytest.param('{"at": "9:00"}', '{"at": "9:01"}', True, id="a job's time"),
        pytest.param('{"at": "9:00"}', "{}", True, id="a job's time left out"),
        pytest.param('{"text": "a"}', '{"text": "b"}', False, id="a job's text"),
        pytest.param('{"at": "9:00", "text": "a"}', '{"at": "9:01", "text": "b"}', False, id="its time and its text"),
    ],
)
def test_a_repeat_may_differ_only_in_its_relative_arguments(first, second, repeat):
    relative_arguments = catalogue.declaration_of("schedule").relative_arguments
    assert authority.is_repeat(order("schedule", first), order("schedule", second), relative_arguments) is repeat


@pytest.mark.parametrize(
    ("written", "others"),
    [
        pytest.param(message(1), False, id="the owner's message"),
        pytest.param(message(1, actor="guest"), True, id="a guest's"),
        pytest.param(message(1, actor="tool"), True, id="a coding tool's"),
        pytest.param(message(1, quotes=[e.Quote("forwarded", "Bo", "Hi")]), True, id="with a quote"),
        pytest.param(message(1, files=[e.Attached("a.ogg", "voice")]), False, id="with a voice note"),
        pytest.param(message(1, files=[e.Attached("a.ogg", "voice"), e.Attached("b", "pdf")]), True, id="with a file"),
        pytest.param(message(1, actor="resident", source=e.Source("job", OWNER)), False, id="a job's text"),
        pytest.param(message(1, actor="resident", source=e.Source("hook", OWNER)), True, id="a webhook's body"),
        pytest.param(message(1, actor="resident", source=e.Source("result", OWNER)), True, id="an action's output"),
        pytest.param(tool_result(2, 1), False, id="a result from memory"),
        pytest.param(tool_result(2, 1, outside=True), True, id="a result from outside"),
        pytest.param(reply(1), False, id="a reply to the owner"),
        pytest.param(reply(1, audience="room:3"), True, id="a reply in a room"),
        pytest.param(imported(1, "Hello."), True, id="an imported message"),
        pytest.param(entry(1, e.File("a.txt")), True, id="a file"),
        pytest.param(entry(1, e.Opinion("No.", "other")), True, id="another model's opinion"),
        pytest.param(turn(2, 1), False, id="a turn"),
    ],
)
def test_an_entry_holds_others_text_unless_the_owner_or_the_agent_wrote_all_of_it(written, others):
    assert authority.has_foreign_text(written) is others


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        pytest.param("ls -l\npwd", "ls -l\npwd", id="lines"),
        pytest.param("列出\u3000文件 ❤\ufe0f", "列出\u3000文件 ❤\ufe0f", id="Chinese and emoji"),
        pytest.param("a\rb\tc", r"a\rb\tc", id="a return and a tab"),
        pytest.param("\x1b[2J", r"\x1b[2J", id="an escape"),
        pytest.param("a\u202eb", r"a\u202eb", id="a change of direction"),
        pytest.param("a\u200bb", r"a\u200bb", id="a space of no width"),
        pytest.param("\u3164\u2800\u034f", r"\u3164\u2800\u034f", id="printable blanks"),
        pytest.param("a\ufe00\U000e0100", r"a\ufe00\U000e0100", id="variation selectors"),
    ],
)
def test_an_order_spells_out_every_character_that_could_hide(text, shown):
    assert escape_invisible(text) == shown


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("wake", Want("wake")),
        ("fetch host=a.example", Want("fetch", {"host": "a.example"})),
        ("run command='make all' network=true", Want("run", {"command": "make all", "network": "true"})),
        ("run command=a=b", Want("run", {"command": "a=b"})),
        ("run secrets=''", Want("run", {"secrets": ""})),
        ("search query='水獭'", Want("search", {"query": "水獭"})),
    ],
)
def test_a_grant_is_read_as_it_is_written(text, want):
    assert format_want(want) == text
    assert parse_want(text) == want


def test_the_name_of_a_grant_hides_nothing():
    assert format_want(Want("run", {"command": "ls\u202e"})) == r"run command='ls\u202e'"


@pytest.mark.parametrize("text", ["", "  ", "fetch a.example", "run command='make"])
def test_a_text_that_is_no_action_with_facts_is_no_grant(text):
    assert parse_want(text) is None
