"""What a summary loses when some of the talk before it goes."""

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.erasure.summaries import NOTHING_YET, with_sentences
from support.entry_builders import entry, erased, exchange, version
from support.erasure_plans import planned

LOAN = "The loan from Brindle Bank is due in March."
CHOIR = "The choir sings in Ghent in March."
TALK = [*exchange(1, LOAN), *exchange(4, CHOIR, "Lovely.")]


def summary(seq, text, *replaced, actor="agent"):
    return entry(seq, e.Sleep(1, text, "owner"), actor=actor, cites=[0, *replaced])


def rest_of_last(entries, *chosen, **others):
    plan = planned(entries, *chosen, **others)
    return plan.summaries.rest_of(entries[-1])


@pytest.mark.parametrize(
    ("sentence", "stays"),
    [
        param(CHOIR, True, id="another message's own words"),
        param("In March a choir sings.", True, id="no word beyond those"),
        param(LOAN, False, id="a copy"),
        param("The owner has debts.", False, id="other words altogether"),
        param("主人欠了钱。", False, id="another language"),
        param("The choir sings in Ghent, and money is owed.", False, id="both matters in one"),
    ],
)
def test_the_summary_that_replaced_a_message_keeps_only_what_the_other_talk_vouches_for(sentence, stays):
    assert rest_of_last([*TALK, summary(7, sentence, *range(1, 7))], 1) == (sentence if stays else "")


def test_a_summary_of_other_talk_stays_whole_though_it_shares_words():
    later = [
        summary(7, CHOIR, *range(1, 7)),
        *exchange(8, "Bertram wants a loan."),
        summary(11, "A loan is due.", 7, 8),
    ]
    assert sorted(planned([*TALK, *later], 1).gone) == [1, 3]


def test_what_was_withheld_is_written_again_from_the_talk_that_stays_without_replies_that_repeat_it():
    repeating = exchange(7, "Anything else?", "Only Brindle.")
    last = summary(10, "The owner has debts and hobbies.", *range(1, 10))
    plan = planned([*TALK, *repeating, last], 1)
    assert plan.summaries.talk_to_sum_up(last, plan.gone) == (4, 6, 7)


def test_a_second_erase_takes_a_reply_that_repeats_it_out_of_the_talk_that_waits():
    waiting = entry(11, e.Sleep(1, NOTHING_YET, "owner", (4, 6, 7, 9)), actor="owner", cites=[0, 10])
    talk = [*exchange(4, CHOIR, "Lovely."), *exchange(7, "Anything else?", "Only Ghent.")]
    plan = planned([*talk, erased(summary(10, "", *range(4, 10))), waiting], 4)
    assert plan.summaries.talk_to_sum_up(waiting, plan.gone) == (7,)


@pytest.mark.parametrize("was_erased", [True, False])
def test_a_reply_that_may_repeat_what_was_taken_before_is_not_quoted_by_a_later_erase(was_erased):
    first = map(erased, TALK[:3]) if was_erased else TALK[:3]
    last = summary(10, "The owner has hobbies.", *range(1, 10))
    plan = planned([*first, *TALK[3:], *exchange(7, "Anything else?", "Only Brindle."), last], 4)
    assert 9 not in plan.summaries.talk_to_sum_up(last, plan.gone, forgotten=set() if was_erased else {1})
    assert 7 in plan.summaries.talk_to_sum_up(last, plan.gone)


@pytest.mark.parametrize(
    ("sentence", "stays"),
    [
        param("The owner still has debts to pay.", False, id="a rewording of the withheld sentence"),
        param("Brindle must be paid.", False, id="a word that only what goes has"),
        param("The dentist expects them in March.", True, id="a word that the other talk has too"),
        param("Teeth need care.", True, id="nothing of it"),
    ],
)
def test_a_later_summary_loses_only_what_it_has_carried_on(sentence, stays):
    first = summary(7, "The owner has debts to pay. It is Brindle.", *range(1, 7))
    entries = [*TALK, first, *exchange(8, "See the dentist soon."), summary(11, sentence, 7, 8, 9, 10)]
    assert rest_of_last(entries, 1) == (sentence if stays else "")


def test_the_first_summary_that_carries_nothing_on_ends_the_matter():
    chain = [summary(7, LOAN, *range(1, 7)), summary(8, "Owls hoot.", 7), summary(9, "A bank of the river.", 8)]
    assert sorted(planned([*TALK, *chain], 1).gone) == [1, 3, 7]


def test_a_sentence_that_came_from_the_summary_before_stays():
    earlier = summary(1, "Ottoline keeps bees by the river.")
    entries = [earlier, *exchange(2, LOAN), summary(5, "Ottoline keeps her bees by the river. Debts.", 1, 2, 3, 4)]
    assert rest_of_last(entries, 2) == "Ottoline keeps her bees by the river."


def test_a_second_erase_finds_a_summary_that_the_first_has_issued_again():
    entries = [
        *TALK,
        erased(summary(7, "", *range(1, 7))),
        summary(8, f"{CHOIR} The owner has debts.", 7, actor="owner"),
    ]
    assert rest_of_last(entries, 1) == CHOIR


def test_a_summary_loses_what_it_took_from_a_turn_that_stayed_on_the_bench():
    assert rest_of_last([*TALK, summary(7, "Ghent is far. Brindle waits.", 4, 5, 6)], 1) == "Ghent is far."


@pytest.mark.parametrize(
    ("how", "text", "rest"),
    [
        param({"text": "Ann"}, "Ann came. The annual fair is on.", "The annual fair is on.", id="a whole word"),
        param({"text": "came. The"}, "Ann came. The fair is on.", "", id="across sentences"),
        param({"form": "🐢"}, "We use 🐢 now. Bees hum.", "Bees hum.", id="a symbol"),
    ],
)
def test_any_summary_loses_the_sentences_that_hold_the_text(how, text, rest):
    assert rest_of_last([summary(1, text)], **how) == rest


def test_a_summary_loses_what_it_took_from_a_note_that_its_sleep_was_shown_or_from_a_persona_file():
    def rest_after(path, *shown):
        noted = [version(7, path, "- Owes Brindle.", cites=[1]), summary(8, CHOIR, *range(1, 7))]
        errand = entry(9, e.Errand("sleep", "", 0, 0), cites=[8, *shown])
        return rest_of_last([*TALK, *noted, errand, summary(10, "Owls hoot. Brindle waits.", 8)], 1)

    assert rest_after("silt/money.md", 7) == "Owls hoot."
    assert rest_after("user.md") == "Owls hoot."
    assert rest_after("silt/money.md") == "Owls hoot. Brindle waits."


def test_a_chosen_summary_goes_whole_and_is_not_written_again():
    last = summary(7, CHOIR, *range(1, 7))
    plan = planned([*TALK, last], 7)
    assert plan.summaries.rest_of(last) == ""
    assert plan.summaries.talk_to_sum_up(last, plan.gone) == ()


@pytest.mark.parametrize(
    ("text", "addition", "whole"),
    [("B.", "A. B.", "A.\nB."), (NOTHING_YET, "A.", "A."), (NOTHING_YET, "", NOTHING_YET), ("B.", "", "B.")],
)
def test_an_addition_comes_first_and_repeats_nothing(text, addition, whole):
    assert with_sentences(text, addition) == whole
