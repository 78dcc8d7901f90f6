"""What corrections and lost lines do to a bench."""

import pytest
from pytest import param

from samestream.core.bench.corrected_rows import Account, correct_account, draft_warning, offered_text, outdated_rows
from samestream.core.bench.lost_lines import offers_lost_lines
from samestream.core.entries import Instructions
from samestream.core.memory.outdated import wordings_in
from support.corrections import LEEDS, YORK, standing
from support.entry_builders import bench_of, entry, exchange, message, stored, tool_call, tool_result, version

MARK = "[Facts were corrected after this was written: see silt/sister.md for what holds now.]"


def outdated_among(entries, corrections):
    return outdated_rows(entries, {each.seq: wordings_in(offered_text(each)) for each in entries}, corrections)


@pytest.mark.parametrize(
    ("text", "knows_upto", "sources", "corrected"),
    [
        param(f"We keep bees. {LEEDS}\n- And owls.", 20, [], f"We keep bees.\n- And owls.\n{MARK}", id="a copy"),
        param(LEEDS, 20, [], MARK, id="nothing else"),
        param("She settled in Leeds.", 20, [], f"She settled in Leeds.\n{MARK}", id="other words"),
        param("她住在利兹。", 20, [5], f"她住在利兹。\n{MARK}", id="another language"),
        param("We keep bees.", 20, [], "We keep bees.", id="it has nothing to do with it"),
        param("She left Leeds.", 60, [5], "She left Leeds.", id="its writer knew"),
        param(f"We keep bees. {LEEDS}", 60, [5], f"We keep bees.\n{MARK}", id="its writer should have known"),
    ],
)
def test_an_account_loses_the_old_words_and_is_marked(text, knows_upto, sources, corrected):
    account = Account(text, knows_upto, sources.__contains__)
    assert correct_account(account, [standing(50, sources=[5])]).text == corrected


def test_a_warning_quotes_the_row_and_not_the_correction():
    entries = exchange(5, "I keep bees. She is in Leeds.")
    draft = draft_warning(outdated_among(entries, [standing(50, sources=[5])]))
    assert draft.body.text.endswith('\n- "She is in Leeds.": see silt/sister.md for what holds now]')
    assert "York" not in draft.body.text
    assert draft.cites == (5, 50)


def test_a_bench_is_warned_once():
    entries = exchange(5, LEEDS)
    warning = stored(51, draft_warning(outdated_among(entries, [standing(50)])))
    assert outdated_among([*entries, warning], [standing(50)]) == []


def test_a_warning_of_many_corrections_is_short_and_cites_them_all():
    lines = [f"Parcel {n} waits in locker {n + 100}." for n in range(40)]
    corrections = [standing(50 + n, line, "", file="Parcels") for n, line in enumerate(lines)]
    draft = draft_warning(outdated_among([message(5, "\n".join(lines))], corrections))
    assert len(draft.body.text.splitlines()) == 12
    assert len(draft.cites) == 41


@pytest.mark.parametrize(
    ("later", "correction"),
    [
        param(exchange(8, "No, York."), standing(50, actor="agent", cites=[8]), id="the message that brought it"),
        param([tool_call(48, 47), tool_result(51, 48)], standing(50, actor="agent"), id="the call that made it"),
    ],
)
def test_a_bench_that_shows_the_correction_needs_no_warning(later, correction):
    assert outdated_among(exchange(5, LEEDS), [correction])
    assert outdated_among([*exchange(5, LEEDS), *later], [correction]) == []


@pytest.mark.parametrize(
    ("path", "delta", "later", "is_stale"),
    [
        param("user.md", "", YORK, True, id="a persona file changes a line"),
        param("user.md", "", None, True, id="it is deleted"),
        param("user.md", "", f"I keep bees.\n- {LEEDS}", False, id="it only gains"),
        param("silt/a.md", f"Added: {LEEDS}", YORK, True, id="a note loses what its delta told"),
        param("silt/a.md", "Added: My sister Otto…", f"{LEEDS}\nMore.", False, id="its delta was cut short"),
        param("silt/a.md", "", YORK, False, id="the model was not told its text"),
    ],
)
def test_a_new_head_is_due_once_a_line_in_view_is_lost(path, delta, later, is_stale):
    first = version(1, path, LEEDS, delta=delta)
    head = entry(2, Instructions("", "", ()), cites=[1])
    entries = [first, head] if path == "user.md" else [first]
    assert offers_lost_lines(bench_of(*entries, version(3, path, later))) is is_stale
