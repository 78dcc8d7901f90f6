"""The fold: what each kind of entry does to a bench, and who sees it."""

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.bench.contents import answer_audience_of, entries_in_request, has_file_deltas, is_continuation_of
from samestream.core.bench.request_benches import with_draft, with_side_request
from samestream.core.fold import (
    Bench,
    benches_of,
    extend,
    file_versions_of,
    fold,
    is_for_own_visit_only,
    is_quiet_drop,
    sees,
    seqs_replaced_by,
    why_withheld,
)
from support.entry_builders import (
    bench_of,
    contract,
    entry,
    erased,
    exchange,
    message,
    question,
    remark,
    reply,
    seqs_of,
    target,
    tool_call,
    tool_result,
    tool_round,
    turn,
    version,
    view,
)

HEAD = e.Instructions("Be kind.", "", ())
ORIGIN = e.Origin("owner", contract())
TWO_TURNS = [*exchange(1), *exchange(4)]  # their rows are 2, 1, 3 and 5, 4, 6
SUMMARY = entry(8, e.Sleep(2, "We talked.", "owner"), cites=[7, 1, 2, 3])


def kind(body):
    return e.kind_of(type(body))


def seqs(entries):
    return [each.seq for each in entries]


def test_an_empty_ledger_gives_an_empty_bench():
    assert fold([], view(3)) == Bench(view(3))


def test_a_message_waits_in_the_queue_and_is_not_yet_seen():
    bench = bench_of(message(1), message(2))
    assert seqs(bench.queued) == [1, 2]
    assert bench.rows == ()


def test_a_turn_takes_only_the_messages_that_it_cites():
    bench = bench_of(message(1), message(2), message(3), turn(4, 3, 1))
    assert seqs_of(bench.rows) == [4, 1, 3]
    assert seqs(bench.queued) == [2]


def test_a_message_that_came_during_a_turn_stands_at_the_place_of_its_own_turn():
    bench = bench_of(*question(1), message(3), reply(4), turn(5, 3))
    assert [(row.place, row.entry.seq) for row in bench.rows] == [(2, 2), (2, 1), (4, 4), (5, 5), (5, 3)]


def test_a_turn_that_is_begun_again_does_not_repeat_its_message():
    assert seqs_of(bench_of(*question(1), turn(3, 1)).rows) == [2, 1, 3]


@pytest.mark.parametrize(
    "body",
    [
        e.MemoryCommit("silt/a.md", "text", "delta"),
        e.Remark("", "maker"),
        e.ToolCall("id", "read", "{}"),
        e.ToolResult("text", "done"),
        e.Reply("text"),
        e.Failure("timeout"),
        e.Recall("text"),
        e.Opinion("text", "model"),
        e.Gloss({"key": "line"}),
        e.Bulletin("text"),
    ],
    ids=kind,
)
def test_what_a_model_is_shown_joins_the_end_and_rewrites_nothing(body):
    bench = extend(bench_of(*question(1)), entry(3, body))
    assert [(row.place, row.entry.seq) for row in bench.rows] == [(2, 2), (2, 1), (3, 3)]
    assert bench.rewritten == 0


@pytest.mark.parametrize(
    "body",
    [
        e.Persona("key"),
        e.Lease("node", "site"),
        e.Recovery(0, (), "site", "signature"),
        e.Seal("signature"),
        e.Device("key", "laptop"),
        e.Visit(contract()),
        e.Imported("id", 0, "Ada", "text", "key"),
        e.File("a.txt", "text"),
        e.ModelChoice("main", target()),
        e.ModelRequest("model", 1, 2, "digest", e.Size(), 0),
        e.Usage(),
        e.Errand("sleep", "Sum up.", 0, 2),
        e.Setback("sleep", "empty"),
        e.Settle(2),
        e.Candidate("silt/a.md", "", "text", "quote", "commit"),
        e.Decision(True),
        e.Sign("🐢", "mention", 0, "2026-05-04"),
        e.Import("source"),
        e.Distill(2),
        e.Renewal(),
        e.Closing("time"),
        e.Closed("time", "session"),
        e.Revocation(),
        e.Preference(0, "main"),
        e.Chat("telegram", ("1",)),
        e.Pairing("telegram", "user"),
        e.Delivery(0, "sent"),
        e.Unpairing(),
        e.Position({}),
        e.Freeze("site"),
        e.Handover("site", "node", "address", "signature"),
        e.Archive(),
        e.Rotation("key", "signature"),
        e.Job("reminder", "text", e.Schedule(), ORIGIN),
        e.Grant(e.Want("shell"), "owner", 0),
        e.Order("shell", "{}", "shown", ORIGIN, 0),
        e.Mark("approved"),
        e.Outcome("done"),
        e.Posting(),
    ],
    ids=kind,
)
def test_every_other_kind_leaves_the_bench_as_it_is(body):
    bench = bench_of(*question(1))
    assert extend(bench, entry(3, body, cites=[1])) == bench


def test_the_newest_manner_stands_beside_the_rows_and_rewrites_the_bench():
    bench = bench_of(entry(2, e.Manner("Be brief."), visit=1), entry(3, e.Manner("Be slow."), visit=1), view=view(1))
    assert bench.manner.seq == 3
    assert bench.rows == ()
    assert bench.rewritten == 3


def test_a_new_head_takes_the_versions_that_it_cites_and_ends_all_deltas():
    deltas = [version(4, "user.md", "Old."), version(5, "user.md", "New."), version(6, "silt/a.md", "A note.")]
    bench = bench_of(*exchange(1), *deltas, entry(7, e.Gloss({"key": "line"})), entry(8, HEAD, cites=[5]))
    assert bench.instructions.seq == 8
    assert seqs(bench.files) == [5]
    assert seqs_of(bench.rows) == [2, 1, 3]
    assert bench.rewritten == 8


def test_a_new_head_keeps_the_files_of_the_old_one_only_if_it_cites_them():
    first = [version(1, "soul.md", "Calm."), version(2, "user.md", "Old."), entry(3, HEAD, cites=[1, 2])]
    bench = bench_of(*first, version(4, "user.md", "New."), entry(5, HEAD, cites=[1, 4]))
    assert seqs(bench.files) == [1, 4]


@pytest.mark.parametrize(
    ("replacement", "left"),
    [
        param(entry(8, e.Drop(2, "window"), cites=[1, 2, 3]), [8, 5, 4, 6], id="a drop of the first turn"),
        param(entry(8, e.Drop(3, "owner"), cites=[3]), [2, 1, 8, 5, 4, 6], id="a drop in the middle"),
        param(SUMMARY, [8, 5, 4, 6], id="a sleep"),
    ],
)
def test_a_replacement_stands_at_the_place_of_what_it_replaces(replacement, left):
    bench = bench_of(*TWO_TURNS, replacement)
    assert seqs_of(bench.rows) == left
    assert bench.rewritten == 8


def test_a_trim_replaces_the_result_and_leaves_the_call():
    bench = bench_of(*tool_round(1), reply(4), entry(5, e.Trim(3), cites=[2, 3]))
    assert seqs_of(bench.rows) == [1, 2, 5, 4]
    assert bench.rewritten == 5


def test_a_quiet_turn_is_dropped_as_if_it_had_never_been():
    assert bench_of(*TWO_TURNS, entry(7, e.Drop(5, "quiet"), cites=[4, 5, 6])) == bench_of(*exchange(1))


@pytest.mark.parametrize(("visit", "left"), [(7, [5, 4, 6]), (9, [2, 1, 3, 5, 4, 6])], ids=["its own", "another"])
def test_a_drop_that_sets_a_visit_apart_leaves_no_mark_and_counts_for_that_visit_alone(visit, left):
    apart = entry(8, e.Drop(2, "apart"), cites=[1, 2, 3], visit=7)
    assert seqs_of(bench_of(*TWO_TURNS, apart, view=view(visit)).rows) == left


def full_bench():
    """Return a bench with a file (1), a head (2), a manner (3), rows (5, 4, 6) and a queued message (7)."""
    head = [version(1, "soul.md", "Calm."), entry(2, HEAD, cites=[1]), entry(3, e.Manner("Be brief."), visit=1)]
    return bench_of(*head, *exchange(4), message(7), view=view(1))


@pytest.mark.parametrize("body", [e.Forget(), e.Erase()], ids=kind)
@pytest.mark.parametrize(
    ("cited", "left"),
    [
        param(1, [2, 3, 5, 4, 6, 7], id="a file"),
        param(2, [3, 1, 5, 4, 6, 7], id="the head"),
        param(3, [2, 1, 5, 4, 6, 7], id="the manner"),
        param(4, [2, 3, 1, 5, 6, 7], id="a row"),
        param(7, [2, 3, 1, 5, 4, 6], id="a queued message"),
    ],
)
def test_what_is_forgotten_or_erased_leaves_any_part_of_the_bench_without_a_mark(body, cited, left):
    bench = extend(full_bench(), entry(8, body, cites=[cited]))
    assert seqs([*entries_in_request(bench), *bench.queued]) == left


def test_an_erase_needs_no_head_and_no_manner():
    assert seqs_of(bench_of(*exchange(1), entry(4, e.Erase(), cites=[1, 3])).rows) == [2]


def test_an_entry_without_its_body_is_on_no_bench():
    bench = bench_of(erased(message(1)), turn(2, 1), erased(reply(3, cites=[1])))
    assert seqs_of(bench.rows) == [2]
    assert bench.queued == ()


def test_what_an_erased_summary_replaced_stays_off_the_bench():
    assert seqs_of(bench_of(*TWO_TURNS, erased(SUMMARY)).rows) == [5, 4, 6]


def test_an_entry_that_the_view_does_not_see_changes_nothing():
    assert bench_of(reply(1, audience="private")) == Bench(e.MAIN)


@pytest.mark.parametrize(
    ("viewer", "said", "seen"),
    [
        param(view(1), reply(9, visit=2), True, id="another visit on the same bench"),
        param(view(1), reply(9, visit=2, bench=2), False, id="another bench"),
        param(view(2, bench=2), reply(9, visit=1), False, id="the main bench from another"),
        param(view(1), reply(9, audience="shared"), True, id="a wider audience"),
        param(view(1), reply(9, visit=2, audience="private"), False, id="a narrower audience"),
        param(view(1), reply(9, visit=2, audience="owner+local"), False, id="what is for local models"),
        param(view(1), reply(9, visit=1, audience="private"), True, id="what the visit has itself looked up"),
        param(view(0), reply(9, visit=0, audience="private"), False, id="visit 0 owns nothing"),
        param(view(1), version(9, "silt/private/a.md", "A.", visit=1, audience="private"), False, id="its own note"),
        param(view(1), entry(9, e.Bulletin("A."), visit=1, audience="private"), False, id="its own bulletin"),
        param(view(1), entry(9, e.Manner("A."), visit=1), True, id="its own manner"),
        param(view(1), entry(9, e.Manner("A."), visit=2), False, id="another visit's manner"),
        param(view(1), reply(9, visit=2, bench=2, audience="room:2"), True, id="a room's reply from the main bench"),
        param(view(2, "room:2", 2), reply(9, visit=3, bench=2), False, id="the owner's words from a room"),
        param(view(2, "room:2", 2), entry(9, e.Forget(), audience="private"), True, id="any forget"),
        param(view(2, "room:2", 2), entry(9, e.Erase(), audience="private"), True, id="any erase"),
    ],
)
def test_a_view_sees_what_is_on_its_bench_and_within_its_audience(viewer, said, seen):
    assert sees(viewer, said) is seen


ROOM = {"visit": 2, "bench": 2, "audience": "room:2"}


@pytest.mark.parametrize(
    ("said", "benches"),
    [
        param(message(9), {0}, id="the main bench"),
        param(message(9, bench=2), {2}, id="a visit's own bench"),
        param(version(9, "user.md", "A.", bench=2), {0}, id="a version made on another bench"),
        param(message(9, **ROOM), {0, 2}, id="a room's message"),
        param(turn(9, 8, **ROOM), {0, 2}, id="a room's turn"),
        param(reply(9, **ROOM), {0, 2}, id="a room's reply"),
        param(entry(9, e.Failure("timeout"), **ROOM), {0, 2}, id="a room's failure"),
        param(remark(9, **ROOM), {2}, id="a room's remark"),
        param(tool_call(9, 8, **ROOM), {2}, id="a room's call"),
        param(tool_result(9, 8, **ROOM), {2}, id="a room's result"),
    ],
)
def test_the_main_bench_also_has_all_versions_and_the_talk_of_rooms(said, benches):
    assert set(benches_of(said)) == benches


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        (reply(9, audience="private"), "audience"),
        (reply(9, audience="private", bench=2), "audience"),
        (reply(9, bench=2), "visit"),
        (reply(9), "bound"),
    ],
)
def test_the_rule_that_withholds_an_entry_is_named(said, rule):
    assert why_withheld(view(1), said) == rule


@pytest.mark.parametrize(
    ("body", "personal"),
    [(e.Manner("A."), True), (e.Drop(1, "apart"), True), (e.Drop(1, "window"), False), (e.Reply("A."), False)],
    ids=["a manner", "a drop that sets apart", "any other drop", "a reply"],
)
def test_few_entries_count_for_their_own_visit_alone(body, personal):
    assert is_for_own_visit_only(entry(9, body)) is personal


@pytest.mark.parametrize(
    ("read", "audience"),
    [
        ([], "owner"),
        (["shared", "room:2"], "owner"),
        (["owner", "private"], "private"),
        (["owner+local"], "owner+local"),
        (["private", "owner+local"], "private+local"),
    ],
)
def test_an_answer_is_as_narrow_as_all_that_the_model_has_read(read, audience):
    results = [tool_result(seq, 1, visit=1, audience=each) for seq, each in enumerate(read, 2)]
    assert answer_audience_of(bench_of(*results, view=view(1))) == audience


@pytest.mark.parametrize(
    ("body", "gone"),
    [(e.Drop(1, "window"), (1, 2)), (e.Sleep(2, "A.", "owner"), (2,)), (e.Trim(2), (2,)), (e.Reply("A."), ())],
    ids=["drop", "sleep", "trim", "reply"],
)
def test_a_header_alone_says_what_its_entry_replaces(body, gone):
    assert seqs_replaced_by(erased(entry(9, body, cites=[1, 2]))) == gone


@pytest.mark.parametrize(
    ("first", "last", "rows", "rewritten"),
    [
        param(0, 6, [2, 1, 3, 5, 4, 6, 7, 8], 0, id="all rows"),
        param(0, 3, [2, 1, 3, 7, 8], 0, id="the first rows share the stream's prefix"),
        param(5, 6, [5, 4, 6, 7, 8], 8, id="the last rows do not"),
    ],
)
def test_an_errand_follows_its_own_range_of_rows_and_all_deltas(first, last, rows, rewritten):
    bench = bench_of(*TWO_TURNS, version(7, "user.md", "A."))
    branch = with_side_request(bench, entry(8, e.Errand("sleep", "Sum up.", first, last)))
    assert seqs_of(branch.rows) == rows
    assert branch.rewritten == rewritten


def test_an_erased_errand_makes_no_branch():
    bench = bench_of(*TWO_TURNS)
    assert with_side_request(bench, erased(entry(8, e.Errand("sleep", "Sum up.", 5, 6)))) == bench


def test_a_supposed_draft_is_folded_as_the_next_entry_of_the_benchs_own_view():
    viewer = view(2, "room:2", 2)
    bench = with_draft(bench_of(*exchange(3, **ROOM), view=viewer), e.EntryDraft(e.Drop(5, "window"), cites=(5,)), 20)
    assert seqs_of(bench.rows) == [4, 3, 21]
    assert bench.rows[-1].entry.view == viewer
    assert bench.rewritten == 21


@pytest.mark.parametrize(
    ("more", "goes_on"),
    [
        param([], True, id="nothing new"),
        param(exchange(7), True, id="more at the end"),
        param([SUMMARY], True, id="a rewrite that says so"),
        param([entry(7, e.Forget(), cites=[1])], False, id="a row is gone without a rewrite"),
    ],
)
def test_a_bench_continues_another_if_it_only_grew_or_an_entry_says_why_not(more, goes_on):
    assert is_continuation_of(bench_of(*TWO_TURNS, *more), bench_of(*TWO_TURNS)) is goes_on


def test_a_benchs_versions_are_those_of_the_head_and_then_the_deltas():
    assert seqs(file_versions_of(extend(full_bench(), version(8, "user.md", "A.")))) == [1, 8]


def test_a_bench_has_deltas_once_a_version_follows_its_head():
    assert not has_file_deltas(full_bench())
    assert has_file_deltas(extend(full_bench(), version(8, "user.md", "A.")))


def test_a_request_rests_on_the_head_and_the_rows_but_not_on_the_queue():
    assert seqs(entries_in_request(full_bench())) == [2, 3, 1, 5, 4, 6]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        param(entry(9, e.Drop(0, "quiet")), True, id="a run with nothing to report"),
        param(entry(9, e.Drop(0, "window")), False, id="any other drop"),
        param(erased(entry(9, e.Drop(0, "quiet"))), False, id="a drop without its body"),
        param(entry(9, e.Trim(0)), False, id="another replacement"),
    ],
)
def test_a_drop_is_quiet_only_for_that_reason(written, expected):
    assert is_quiet_drop(written) is expected
