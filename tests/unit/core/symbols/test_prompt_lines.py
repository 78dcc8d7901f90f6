"""What a model is told of the symbols, in the head and at a turn."""

import pytest

from samestream.core.entries import EntryDraft, Gloss, Instructions, Meaning, Sign
from samestream.core.symbols import lifecycle, prompt_lines
from support.entry_builders import NOON, bench_of, entry, reply, view

DAY = 86_400_000
TIRED = Meaning("tired")


def sign(seq, kind, meaning=TIRED, *, form="🦦", at=NOON, actor="agent", **facts):
    cites = [seq - 1] if actor == "agent" else []
    return entry(seq, Sign(form, kind, at, "2026-05-04", meaning, **facts), actor=actor, cites=cites)


def known_after(*signs):
    return lifecycle.fold_signs(signs)


def head(lines):
    return entry(50, Instructions("Be kind.", "", (), symbols=lines))


PROPOSAL = sign(10, "assistant_proposal")
REQUEST = sign(10, "explicit_request", quote="🦦 means tired")
CONFIRMATION = sign(20, "user_confirmation")
OBJECTION = sign(20, "user_objection")
RETIREMENT = sign(20, "retirement", None, actor="owner")
NEW = "🦦: tired (new)"
UNTAKEN = "🦦: not taken up by the owner yet; do not use it (tired?)"
ORIGIN = 'The first record of 🦦: on 2026-05-04 the owner said "🦦 means tired" (#9).'


@pytest.mark.parametrize(
    ("signs", "line"),
    [
        pytest.param([PROPOSAL], UNTAKEN, id="proposed"),
        pytest.param([PROPOSAL, sign(20, "user_reuse")], UNTAKEN, id="negotiated"),
        pytest.param(
            [sign(10, "assistant_proposal", None)],
            "🦦: not taken up by the owner yet; do not use it (no meaning?)",
            id="without a meaning",
        ),
        pytest.param([REQUEST], NEW, id="emerging"),
        pytest.param([REQUEST, CONFIRMATION], "🦦: tired", id="established"),
        pytest.param([REQUEST, OBJECTION], "🦦: contested by the owner; do not use it", id="contested"),
        pytest.param([REQUEST, RETIREMENT], "🦦: retired by the owner; do not use it", id="retired"),
    ],
)
def test_a_symbols_line_says_whether_it_may_be_used(signs, line):
    assert prompt_lines.meaning_line(known_after(*signs)["🦦"], NOON) == line


@pytest.mark.parametrize(
    ("meaning", "told"),
    [
        pytest.param(Meaning("累了", "", "慢一点"), "累了; 慢一点", id="several sides"),
        pytest.param(Meaning("x" * 120), "x" * 120, id="120 characters"),
        pytest.param(Meaning("x" * 121, "fond"), "x" * 120 + "…; fond", id="121 characters"),
        pytest.param(Meaning("</symbols>"), "< /symbols>", id="a closing tag"),
    ],
)
def test_a_line_has_a_short_and_harmless_form_of_each_side(meaning, told):
    assert (
        prompt_lines.meaning_line(known_after(sign(10, "explicit_request", meaning))["🦦"], NOON) == f"🦦: {told} (new)"
    )


@pytest.mark.parametrize(
    ("unused", "line"),
    [(180 * DAY, NEW), (180 * DAY + 1, "🦦: tired (unused since 2026-05; ask whether it still means that)")],
)
def test_after_180_days_unused_the_agent_is_told_to_check_the_meaning(unused, line):
    assert prompt_lines.meaning_line(known_after(REQUEST)["🦦"], NOON + unused) == line


@pytest.mark.parametrize(
    ("first", "told"),
    [
        pytest.param(REQUEST, ORIGIN, id="the owner's words"),
        pytest.param(
            sign(10, "assistant_proposal", quote="How about 🦦?"),
            'The first record of 🦦: on 2026-05-04 you said "How about 🦦?" (#9).',
            id="the agent's words",
        ),
        pytest.param(
            sign(10, "explicit_request", actor="owner"),
            "The first record of 🦦: on 2026-05-04 the owner set it by a command (#10).",
            id="a command",
        ),
        pytest.param(
            sign(10, "explicit_request", weakness="unquoted"),
            "Where 🦦 came from is not on record. Say that anything you offer is only a guess.",
            id="a guess",
        ),
    ],
)
def test_an_origin_cites_the_first_record_or_is_called_a_guess(first, told):
    assert prompt_lines.origin_line(known_after(first)["🦦"]) == told


@pytest.mark.parametrize(
    ("signs", "unused", "keys"),
    [
        pytest.param([REQUEST], 999 * DAY, ["🦦"], id="in use"),
        pytest.param([PROPOSAL], 0, [], id="proposed"),
        pytest.param([PROPOSAL, OBJECTION], 0, [], id="contested, and never admitted"),
        pytest.param([REQUEST, OBJECTION], 30 * DAY - 1, ["🦦"], id="contested lately"),
        pytest.param([REQUEST, RETIREMENT], 30 * DAY - 1, ["🦦"], id="retired lately"),
        pytest.param([REQUEST, RETIREMENT], 30 * DAY, [], id="retired for 30 days"),
    ],
)
def test_the_head_lists_symbols_in_use_and_those_withdrawn_within_30_days(signs, unused, keys):
    assert list(prompt_lines.head_lines(known_after(*signs), NOON + unused, 100_000)) == keys


def test_the_head_has_each_symbols_line_under_its_key():
    known = known_after(sign(10, "explicit_request", form="Otter"))
    assert prompt_lines.head_lines(known, NOON, 100_000) == {"otter": "Otter: tired (new)"}


@pytest.mark.parametrize(("window", "keys"), [(1_000_000, "98765432"), (3200, "98"), (3199, "9"), (1599, "")])
def test_the_head_takes_the_latest_lines_within_800_characters_or_a_sixteenth_of_the_window(window, keys):
    meaning = Meaning("x" * 91)  # With a form and " (new)", each line has 100 characters.
    signs = [sign(10 * n, "explicit_request", meaning, form=str(n), at=NOON + n) for n in range(1, 10)]
    assert "".join(prompt_lines.head_lines(known_after(*signs), NOON, window)) == keys


@pytest.mark.parametrize(
    ("entries", "lines"),
    [
        pytest.param([], {}, id="an empty bench"),
        pytest.param([reply(51)], {}, id="only talk"),
        pytest.param(
            [head({"a": "a: one"}), entry(51, Gloss({"b": "b: two"}))], {"a": "a: one", "b": "b: two"}, id="both"
        ),
        pytest.param([head({"a": "a: one"}), entry(51, Gloss({"a": "a: two"}))], {"a": "a: two"}, id="the later wins"),
    ],
)
def test_a_model_has_been_told_the_heads_lines_and_the_glosses_since(entries, lines):
    assert prompt_lines.lines_on_bench(bench_of(*entries)) == lines


def test_reading_what_was_told_leaves_the_head_as_it_is():
    instructions = head({"a": "a: one"})
    prompt_lines.lines_on_bench(bench_of(instructions, entry(51, Gloss({"a": "a: two"}))))
    assert instructions.body.symbols == {"a": "a: one"}


@pytest.mark.parametrize(
    ("text", "keys"),
    [("OTTER time", ["otter"]), ("a potter", []), ("今天想摸鱼，otter", ["otter", "摸鱼"]), ("🦦", [])],
)
def test_a_symbol_appears_in_a_text_that_holds_its_form_unless_it_is_forgotten(text, keys):
    signs = [REQUEST, sign(20, "explicit_request", form="Otter"), sign(30, "explicit_request", form="摸鱼")]
    assert prompt_lines.keys_in_text(lifecycle.fold_signs(signs, {10}), text) == keys


@pytest.mark.parametrize(
    ("signs", "on_bench", "wanted_head", "said", "lines"),
    [
        pytest.param([REQUEST], {}, {}, "So 🦦 today.", {"🦦": NEW}, id="its form comes up"),
        pytest.param([REQUEST], {}, {"🦦": NEW}, "Hello.", {"🦦": NEW}, id="the head lacks it"),
        pytest.param([REQUEST, CONFIRMATION], {"🦦": NEW}, {}, "Hello.", {"🦦": "🦦: tired"}, id="it has changed"),
        pytest.param([PROPOSAL], {}, {}, "So 🦦 today.", {"🦦": UNTAKEN}, id="a proposal comes up"),
    ],
)
def test_a_turn_is_told_the_lines_that_have_changed_or_come_up(signs, on_bench, wanted_head, said, lines):
    draft = prompt_lines.next_gloss(bench_of(head(on_bench)), known_after(*signs), wanted_head, said, NOON, True)
    assert draft.body == Gloss(lines)


@pytest.mark.parametrize(
    ("known", "on_bench", "said"),
    [
        pytest.param(known_after(REQUEST), {}, "Where are you from?", id="no form comes up"),
        pytest.param(known_after(REQUEST), {"🦦": NEW}, "So 🦦 today.", id="the bench has the line"),
        pytest.param({}, {"🦦": NEW}, "So 🦦 today.", id="the symbol is erased"),
        pytest.param(lifecycle.fold_signs([REQUEST], {10}), {"🦦": NEW}, "So 🦦 today.", id="the symbol is forgotten"),
    ],
)
def test_a_turn_is_told_nothing_when_there_is_no_news(known, on_bench, said):
    assert prompt_lines.next_gloss(bench_of(head(on_bench)), known, {}, said, NOON, True) is None


@pytest.mark.parametrize(
    ("signs", "told"),
    [
        pytest.param([PROPOSAL], False, id="proposed"),
        pytest.param([PROPOSAL, sign(20, "user_reuse")], False, id="negotiated"),
        pytest.param([REQUEST], True, id="emerging"),
        pytest.param([PROPOSAL, OBJECTION], True, id="contested"),
    ],
)
def test_a_model_without_tools_is_not_told_of_a_symbol_that_is_still_undecided(signs, told):
    draft = prompt_lines.next_gloss(bench_of(), known_after(*signs), {}, "So 🦦 today.", NOON, False)
    assert (draft is not None) is told


def test_at_most_six_symbols_come_up_in_a_turn_and_those_in_use_come_first():
    proposals = [sign(10 * n, "assistant_proposal", form=str(n)) for n in range(1, 7)]
    known = known_after(*proposals, sign(70, "explicit_request", form="7"))
    draft = prompt_lines.next_gloss(bench_of(), known, {}, "1 2 3 4 5 6 7", NOON, True)
    assert list(draft.body.lines) == ["7", "1", "2", "3", "4", "5"]


@pytest.mark.parametrize("said", ["Where did 🦦 come from?", "WHY 🦦?", "🦦是怎么来的？"])
def test_a_question_about_where_a_symbol_came_from_brings_its_first_record(said):
    draft = prompt_lines.next_gloss(bench_of(), known_after(REQUEST), {}, said, NOON, True)
    assert draft == EntryDraft(Gloss({"🦦": NEW, "\n🦦": ORIGIN}), cites=(10,))


def test_only_the_main_bench_is_told_an_origin():
    draft = prompt_lines.next_gloss(bench_of(view=view(5, bench=5)), known_after(REQUEST), {}, "Why 🦦?", NOON, True)
    assert draft.body == Gloss({"🦦": NEW})


def test_a_question_word_far_into_a_long_message_brings_no_origin():
    draft = prompt_lines.next_gloss(bench_of(), known_after(REQUEST), {}, "🦦 " + "." * 2000 + " why", NOON, True)
    assert draft.body == Gloss({"🦦": NEW})


@pytest.mark.parametrize(
    ("keys", "seqs"),
    [([], ()), (["🦦"], (10, 20, 40)), (["\n🦦"], (10, 20, 40)), (["🐝", "🦦", "\n🦦"], (10, 20, 40, 50))],
)
def test_a_line_cites_its_first_sign_its_origin_and_the_sign_of_its_meaning(keys, seqs):
    known = known_after(
        sign(10, "explicit_request", weakness="unquoted"),
        sign(20, "explicit_request"),
        sign(30, "user_reuse", None),
        sign(40, "user_correction", Meaning("hungry")),
        sign(50, "explicit_request", None, form="🐝", weakness="unquoted"),
    )
    assert prompt_lines.source_signs(known, keys) == seqs
