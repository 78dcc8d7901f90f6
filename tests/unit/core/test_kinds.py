"""The table of entry kinds is complete, its rows are safe, and the code does what the cells say."""

import re
from typing import get_args

import pytest
from msgspec import inspect as types
from msgspec.structs import fields, replace

from samestream.core import entries as e
from samestream.core import fold, kinds
from samestream.core.bench.steps import ROW_KINDS, RowBody
from samestream.core.bench.tokens import size_of_entry
from samestream.core.bench.transcript import transcribe
from samestream.core.erasure.searched_fields import ErasableBody
from samestream.core.erasure.text_matches import words_of
from samestream.core.kinds import NO, TABLE
from samestream.core.ledger import chain
from samestream.core.recall.entry_by_number import ReadableBody, full_text
from samestream.core.recall.searchable_entries import SearchedBody, searchable_text_of
from samestream.core.trust.recall_allowance import recalled_rows
from samestream.core.work.untrusted_text import has_foreign_text, repeats_cited
from support.entry_builders import bench_of, entry, erased, exchange, message, reply, seqs_of, target, view
from support.erasure_plans import planned
from support.paths import ROOT

# No erase can reach a kind without content, so each text field of such a kind needs a reason why that is safe.
TEXT_WITHOUT_CONTENT = {
    "Persona.public_key": "It is a key.",
    "Rotation.public_key": "It is a key.",
    "Rotation.signature": "It is a signature.",
    "Seal.signature": "It is a signature.",
    "Recovery.signature": "It is a signature.",
    "Recovery.breaks": "They are hashes.",
    "Recovery.site": "It is the id of a copy of the ledger.",
    "Freeze.site": "It is the id of a copy of the ledger.",
    "Freeze.node": "It is a machine's name.",
    "Handover.site": "It is the id of a copy of the ledger.",
    "Handover.node": "It is a machine's name.",
    "Handover.address": "It is a machine's address, by which devices find the persona.",
    "Handover.signature": "It is a signature.",
    "Visit.contract.model": "It names a model from the config.",
    "Visit.contract.manner": "It is stored empty. The manner has an entry of its own, which can be erased.",
    "Preference.role": "It names a model from the config.",
    "ModelChoice.role": "It names a model from the config.",
    "ModelChoice.target.model": "It names a model from the config.",
    "ModelChoice.target.reasoning": "It is a setting from the config.",
    "ModelRequest.model": "It names a model from the config.",
    "Usage.overtaken.model": "It names a model from the config.",
    "ModelRequest.digest": "It is a digest.",
    "Erase.posts": "They are a chat app's ids, kept so that an erased message is not taken in again.",
    "Seclusion.audience": "It is an audience, as each header has one.",
    "Chat.channel": "It names a chat app.",
    "Chat.addresses": "They are a chat app's ids.",
    "Pairing.channel": "It names a chat app.",
    "Pairing.user": "It is a chat app's id.",
    "Position.reached": "Its keys are chat apps' ids.",
}

NEVER_ERASED = {
    e.Lease: "It holds a machine's name, and says which copy of the ledger may be written.",
    e.Device: "It holds a device's name, and the key by which that device is let in.",
}

# The pages' history shows these kinds with no button to forget or erase them. The commands take them by number.
NOT_ERASED_IN_THE_PAGES = {"setback", "import", "manner", "order"}

# Together these lists, in `web/history/`, name the kinds that have those buttons.
LISTS_IN_THE_PAGES = {
    "SPEECH_KINDS": "rows.js",
    "TOOL_USE_KINDS": "rows.js",
    "OTHER_ERASABLE_KINDS": "entry_dialog.js",
}

# An erase by text does not look into these fields, though they go when their body does. Each covers those below it.
NOT_LOOKED_INTO = {
    "Message.clock": "It is a time.",
    "Message.line": "It is an id.",
    "Message.key": "It is an id.",
    "Message.via": "They are a chat app's ids.",
    "Message.quotes.post": "It is a chat app's id.",
    "Message.files.picture": "It is a picture.",
    "Message.files.more_pictures": "They are pictures.",
    "ToolResult.pictures": "They are pictures.",
    "Message.source.name": "It names a webhook or an action.",
    "Message.source.origin.principal": "It is an id.",
    "Message.source.origin.contract.model": "It names a model from the config.",
    "File.data": "Its words are in `text`.",
    "Reply.files": "They are names from the links in the reply's text.",
    "Reply.native.maker": "It names a model.",
    "Remark.maker": "It names a model.",
    "Remark.native.maker": "It names a model.",
    "ToolCall.id": "It is an id.",
    "ToolCall.native": "It is a provider's signature.",
    "Opinion.model": "It names a model.",
    "Instructions.text": "It is the product's own prompt.",
    "Instructions.tool_text": "It is the product's own prompt.",
    "Instructions.tools": "They are the tools' own descriptions.",
    "Sign.day": "It is a date.",
    "Import.source": "It names what was imported from.",
    "Import.made.digest": "It is a digest.",
    "Imported.key": "It is an id.",
    "Job.schedule": "It is a time.",
    "Job.origin.principal": "It is an id.",
    "Job.origin.contract.model": "It names a model from the config.",
    "Job.to": "It names a chat app.",
    "Job.wants.action": "It names an action.",
    "JobChange.schedule": "It is a time.",
    "JobChange.to": "It names a chat app.",
    "JobChange.wants.action": "It names an action.",
    "Grant.want.action": "It names an action.",
    "Grant.principal": "It is an id.",
    "Order.action": "It names an action.",
    "Order.origin.principal": "It is an id.",
    "Order.origin.contract.model": "It names a model from the config.",
    "Order.lendable": "It repeats the action and some of its arguments.",
    "Outcome.changed.after": "It is a digest.",
    "Outcome.undo_record": "It is an id.",
    "Outcome.commit": "It is a commit's id.",
}

# The code behind each of these values is written for one body, so no other kind may have it.
FOR_ONE_KIND = [
    ("erase", "lines", e.MemoryCommit),
    ("search", "note", e.MemoryCommit),
    ("bench", "queue", e.Message),
    ("bench", "take", e.Turn),
    ("bench", "head", e.Instructions),
    ("bench", "manner", e.Manner),
    ("bench", "side", e.Errand),
]


class Stray(e.Body, frozen=True, tag="stray"):
    """This kind is neither in `AnyBody` nor in the table."""


def where(test):
    return [body for body, kind in TABLE.items() if test(kind)]


def for_kinds(test=lambda kind: True):
    return pytest.mark.parametrize("body", where(test), ids=e.kind_of)


def filled(info, path, texts):
    """Make a value of a type. Each text holds its own path, such as `<Message.quotes.text>`, and joins `texts`."""
    match info:
        case types.StrType():
            texts.append(path)
            return f"<{path}>"
        case types.BytesType():
            texts.append(path)
            return f"<{path}>".encode()
        case types.StructType():
            return info.cls(**{each.name: filled(each.type, f"{path}.{each.name}", texts) for each in info.fields})
        case types.UnionType():
            given = [filled(each, path, texts) for each in info.types if not isinstance(each, types.NoneType)]
            return given[0]
        case types.TupleType():
            return tuple(filled(each, path, texts) for each in info.item_types)
        case types.VarTupleType():
            return (filled(info.item_type, path, texts),)
        case types.DictType():
            return {filled(info.key_type, path, texts): filled(info.value_type, path, texts)}
        case types.LiteralType():
            return info.values[0]
        case types.BoolType():
            return True
        case types.IntType() | types.FloatType():
            return 1
    raise AssertionError(f"No sample can be made of {path}. Give `filled` a case for {info}.")


def text_fields(body):
    texts = []
    filled(types.type_info(body), body.__name__, texts)
    return set(texts)


def sample(body, seq=10, *, cites=(1, 3), actor="owner", **header):
    """Make an entry of a kind, with every field filled in."""
    made = filled(types.type_info(body), body.__name__, [])
    if body is e.MemoryCommit:
        traces = tuple(replace(trace, lines=(0,)) for trace in made.traces)  # Its text has one line.
        made = replace(made, path=f"silt/{made.path}.md", traces=traces)
    if body is e.Drop:
        made = replace(made, why="window")
    return entry(seq, made, cites=cites, actor=actor, **header)


def erasure(entries, chosen=(), text=""):
    """Return the seqs that go."""
    return set(planned(entries, *chosen, text=text, partial=True).gone)


def busy_bench():
    """Make a bench that has the rows 2, 1 and 3, and message 4 in its queue."""
    return bench_of(*exchange(1), message(4))


def erasable_in_the_pages():
    names = set()
    for constant, file in LISTS_IN_THE_PAGES.items():
        script = (ROOT / "src/samestream/web/history" / file).read_text()
        [items] = re.findall(rf"const {constant} = \[([^]]*)\]", script)
        names.update(re.findall(r"\w+", items))
    return names


def set_cell(monkeypatch, body, **cell):
    monkeypatch.setitem(kinds.BY_NAME, e.kind_of(body), replace(TABLE[body], **cell))


def test_every_kind_is_in_any_body():
    defined = {each for each in vars(e).values() if isinstance(each, type) and issubclass(each, e.Body)}
    assert defined - {e.Body} == set(get_args(e.AnyBody))


def test_the_table_has_the_kinds_of_any_body():
    assert set(TABLE) == set(get_args(e.AnyBody))


def test_no_column_has_a_default():
    assert [column.name for column in fields(kinds.Kind) if not column.required] == []


def test_a_kind_without_a_row_stops_the_program_from_starting(monkeypatch):
    monkeypatch.delitem(TABLE, e.Bulletin)
    with pytest.raises(TypeError, match="no row for Bulletin"):
        kinds._by_name()


def test_a_kind_without_a_row_cannot_be_written():
    with pytest.raises(TypeError, match="Stray needs a place in AnyBody"):
        chain.link(chain.BEFORE_FIRST, e.EntryDraft(Stray()), e.MAIN, 0, b"", 1)


def test_the_fold_passes_over_a_header_whose_kind_is_damaged():
    damaged = replace(erased(sample(e.Sleep)), kind="sleeq")
    assert fold.extend(busy_bench(), damaged) == busy_bench()


def test_the_union_of_erasable_bodies_follows_the_table():
    assert set(get_args(ErasableBody)) == set(where(lambda kind: kind.is_erasable)), (
        "See core/erasure/searched_fields.py."
    )


def test_the_union_of_searched_bodies_follows_the_table():
    assert set(get_args(SearchedBody)) == set(where(lambda kind: kind.search)), "See core/recall/searchable_entries.py."


def test_the_union_of_readable_bodies_follows_the_table():
    assert set(get_args(ReadableBody)) == set(where(lambda kind: kind.read)), "See core/recall/entry_by_number.py."


def test_the_union_of_row_bodies_follows_the_table():
    assert set(map(e.kind_of, get_args(RowBody))) == ROW_KINDS, "See core/bench/steps.py."


def test_a_kind_without_content_has_no_text_beyond_the_listed_fields():
    found = {path for body in where(lambda kind: not kind.content) for path in text_fields(body)}
    assert found == set(TEXT_WITHOUT_CONTENT)


def test_only_the_listed_kinds_keep_their_content_for_good():
    assert set(where(lambda kind: kind.content and kind.erase is NO)) == set(NEVER_ERASED)


def test_a_kind_without_content_is_never_erased():
    assert where(lambda kind: not kind.content and kind.erase) == []


@pytest.mark.parametrize("column", ["search", "read", "past"])
def test_what_a_model_can_find_or_read_or_is_reminded_of_can_be_erased(column):
    assert where(lambda kind: getattr(kind, column) and not kind.is_erasable) == []


def test_what_can_hold_text_of_others_can_be_erased():
    assert where(lambda kind: kind.others in ("all", "some", "both") and not kind.is_erasable) == []


def test_the_pages_offer_to_erase_each_kind_that_they_show_but_the_listed_ones():
    shown_and_chosen = kinds.names_where(lambda kind: kind.history and kind.can_be_chosen)
    assert erasable_in_the_pages() == shown_and_chosen - NOT_ERASED_IN_THE_PAGES, "See web/history/entry_dialog.js."


def test_each_kind_that_is_listed_as_not_erased_in_the_pages_could_be():
    assert NOT_ERASED_IN_THE_PAGES - kinds.names_where(lambda kind: kind.history and kind.can_be_chosen) == set()


def test_a_kind_says_who_sees_it_exactly_if_it_joins_a_bench():
    assert where(lambda kind: kind.seen_by) == where(lambda kind: kind.bench)


def test_only_what_adds_nothing_to_a_bench_reaches_every_audience():
    assert where(lambda kind: kind.seen_by == "all") == where(lambda kind: kind.bench == "remove")


@for_kinds(lambda kind: kind.erase == "round" or kind.bench in ("take", "replace", "remove"))
def test_a_kind_that_acts_through_its_cites_must_have_some(body):
    assert TABLE[body].cites >= 1


@pytest.mark.parametrize(("column", "value", "body"), FOR_ONE_KIND)
def test_a_value_that_is_meant_for_one_kind_has_no_other(column, value, body):
    assert where(lambda kind: getattr(kind, column) == value) == [body]


@for_kinds()
def test_a_chosen_entry_goes_exactly_if_its_kind_is_erasable(body):
    assert (10 in erasure([sample(body)], chosen=[10])) == TABLE[body].is_erasable


@for_kinds(lambda kind: kind.is_erasable)
def test_an_erase_by_text_finds_the_entry(body):
    assert erasure([sample(body)], text=f"<{body.__name__.lower()}.") == {10}


def test_an_erase_by_text_looks_into_every_field_but_the_listed_ones():
    missed = set()
    for body in where(lambda kind: kind.is_erasable):
        words = words_of(sample(body).body).lower()
        missed |= {path for path in text_fields(body) if f"<{path.lower()}>" not in words}

    def listed_as(path):
        return next((each for each in NOT_LOOKED_INTO if f"{path}.".startswith(f"{each}.")), path)

    assert set(map(listed_as, missed)) == set(NOT_LOOKED_INTO)


@for_kinds(lambda kind: kind.erase in ("turn", "round"))
def test_the_traffic_of_a_turn_goes_with_its_message(body):
    *asked, _ = exchange(1)
    assert 10 in erasure([*asked, sample(body, cites=[9]), reply(11, cites=[9, 1])], chosen=[1])


@for_kinds(lambda kind: kind.erase == "round")
def test_an_entry_of_a_round_takes_the_entry_that_opened_it(body):
    assert erasure([sample(e.Remark, 9), sample(body, cites=[9])], chosen=[10]) == {9, 10}


@for_kinds(lambda kind: kind.erase == "turn")
def test_an_entry_that_opens_a_round_leaves_the_round_before(body):
    assert erasure([sample(e.Remark, 9), sample(body, cites=[9])], chosen=[10]) == {10}


def test_the_owner_cannot_choose_a_kind_that_goes_only_with_another_or_is_never_erased():
    refused = where(lambda kind: kind.content and not kind.can_be_chosen)
    assert set(refused) == {e.Instructions, e.Correction, e.Retraction, e.Reason, *NEVER_ERASED}


@for_kinds(lambda kind: kind.bench in (NO, "side"))
def test_the_fold_passes_over_a_kind_that_joins_no_bench(body):
    assert fold.extend(busy_bench(), sample(body)) == busy_bench()


@for_kinds(lambda kind: kind.bench in ("row", "delta"))
def test_a_row_is_added_at_the_end(body):
    assert seqs_of(fold.extend(busy_bench(), sample(body)).rows) == [2, 1, 3, 10]


@for_kinds(lambda kind: kind.bench in ("row", "delta"))
def test_only_a_delta_leaves_when_a_new_head_comes(body):
    bench = bench_of(sample(body), sample(e.Instructions, 11))
    assert seqs_of(bench.rows) == ([] if TABLE[body].bench == "delta" else [10])


@for_kinds(lambda kind: kind.bench == "replace")
def test_a_replacement_stands_in_the_place_of_what_it_cites(body):
    assert seqs_of(fold.extend(busy_bench(), sample(body, cites=[9, 3])).rows) == [10, 2, 1]


@for_kinds(lambda kind: kind.bench == "replace")
def test_what_a_replacement_took_stays_off_the_bench_when_its_body_is_gone(body):
    assert seqs_of(fold.extend(busy_bench(), erased(sample(body, cites=[9, 3]))).rows) == [2, 1]


@for_kinds(lambda kind: kind.bench == "remove")
def test_a_removal_takes_what_it_cites_and_leaves_no_row(body):
    assert seqs_of(fold.extend(busy_bench(), sample(body)).rows) == [2]


def test_a_message_waits_in_the_queue():
    assert [each.seq for each in fold.extend(busy_bench(), sample(e.Message)).queued] == [4, 10]


def test_a_turn_takes_its_messages_from_the_queue():
    assert seqs_of(fold.extend(busy_bench(), sample(e.Turn, cites=[4])).rows) == [2, 1, 3, 10, 4]


def test_instructions_become_the_head():
    assert bench_of(sample(e.Instructions)).instructions == sample(e.Instructions)


def test_a_manner_becomes_the_manner_of_its_visit():
    manner = sample(e.Manner, visit=5)
    assert bench_of(manner, view=view(5)).manner == manner


@for_kinds(lambda kind: kind.bench)
@pytest.mark.parametrize(
    ("written", "looking", "seen_by"),
    [
        pytest.param(view(5, "owner", 5), view(5, "owner", 5), "bench overheard audience visit all", id="own visit"),
        pytest.param(view(5, "owner", 5), view(6, "owner", 5), "bench overheard audience all", id="same bench"),
        pytest.param(view(5, "private", 0), view(5, "owner", 0), "bench overheard visit all", id="own but narrower"),
        pytest.param(view(5, "private", 0), view(6, "owner", 0), "all", id="narrower"),
        pytest.param(view(5, "room:1", 5), e.MAIN, "overheard main all", id="a room from the main bench"),
        pytest.param(view(5, "owner", 5), e.MAIN, "main all", id="a session from the main bench"),
        pytest.param(e.MAIN, view(5, "room:1", 5), "all", id="the main bench from a room"),
    ],
)
def test_an_entry_is_seen_as_the_table_says(body, written, looking, seen_by):
    seen = fold.sees(looking, sample(body, visit=written.visit, audience=written.audience, bench=written.bench))
    assert seen == (TABLE[body].seen_by in seen_by.split())


@pytest.mark.parametrize("body", [body for body in TABLE if e.kind_of(body) in ROW_KINDS], ids=e.kind_of)
def test_a_row_that_a_model_is_shown_costs_tokens_unless_it_is_a_mark_or_an_errand(body):
    row = sample(body)
    transcript = transcribe(fold.Bench(e.MAIN, rows=(fold.Row(10, row),)), target())
    is_free = bool(transcript.steps) and size_of_entry(row) == e.Size()
    assert is_free == (body in (e.Drop, e.Errand))


@for_kinds()
def test_recall_finds_an_entry_exactly_if_its_kind_is_searched(body):
    assert (searchable_text_of(sample(body)) is not None) == bool(TABLE[body].search)


@for_kinds()
def test_a_model_reads_an_entry_exactly_if_the_table_allows_it(body):
    assert (full_text(sample(body)) is not None) == TABLE[body].read


@for_kinds(lambda kind: kind.read)
def test_a_model_cannot_read_an_erased_entry(body):
    assert full_text(erased(sample(body))) is None


@pytest.mark.parametrize(
    ("body", "actor", "outside"),
    [
        (e.Message, "owner", False),
        (e.Reply, "agent", False),
        (e.Imported, "resident", False),
        (e.ToolResult, "resident", False),
        (e.Outcome, "resident", True),
        (e.File, "owner", True),
        (e.File, "agent", False),
    ],
)
def test_only_an_outcome_or_a_received_file_is_read_as_text_from_outside(body, actor, outside):
    assert full_text(sample(body, actor=actor)).outside == outside


@for_kinds(lambda kind: kind.others not in ("some", "both"))
def test_an_entry_holds_text_of_others_as_the_table_says(body):
    assert has_foreign_text(sample(body)) == (TABLE[body].others == "all")


@for_kinds()
def test_exposure_passes_through_the_cites_of_an_entry_as_the_table_says(body):
    assert repeats_cited(sample(body)) == (TABLE[body].others in ("copy", "both"))


@for_kinds(lambda kind: kind.bench in ("row", "delta"))
def test_a_row_counts_against_a_contracts_bound_as_the_table_says(body):
    bench = bench_of(sample(e.ToolCall, 9), sample(body, cites=[9]))
    assert seqs_of(recalled_rows(bench, ["<ToolCall.name>"])) == ([10] if TABLE[body].past else [])


def test_only_a_row_can_bring_the_past_onto_a_bench():
    assert where(lambda kind: kind.past and kind.bench not in ("row", "delta")) == []


def test_a_kind_that_may_hold_text_of_others_is_not_trusted_without_a_rule(monkeypatch):
    set_cell(monkeypatch, e.Bulletin, others="some")
    assert has_foreign_text(sample(e.Bulletin))


def test_a_changed_cell_takes_a_kind_off_the_bench(monkeypatch):
    set_cell(monkeypatch, e.Bulletin, bench=NO)
    assert bench_of(sample(e.Bulletin)).rows == ()


def test_a_changed_cell_takes_a_kind_out_of_recall(monkeypatch):
    set_cell(monkeypatch, e.File, search=NO)
    assert searchable_text_of(sample(e.File)) is None


def test_a_searched_kind_without_a_rule_for_its_text_fails_loudly(monkeypatch):
    set_cell(monkeypatch, e.Bulletin, search="result")
    with pytest.raises(AssertionError):
        searchable_text_of(sample(e.Bulletin))
