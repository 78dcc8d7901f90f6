"""Whether words were really said, and whether a claim keeps to them."""

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.memory import evidence
from samestream.core.memory.evidence import (
    agrees_on_denial,
    can_stand_as_note,
    count_lost_words,
    find_quote,
    first_hand_text,
    has_pattern,
    substantive_terms,
    supported_share,
    without_questions,
)
from samestream.core.memory.passing_notes import MOOD, WISH_TO_KEEP
from support.entry_builders import entry, erased, imported, message, reply, rows_of, tool_result


@pytest.mark.parametrize(
    "text",
    ["NOT today", "I don't", "I don\u2019t", "I stopped", "tea without milk", "我不吃", "没有猫", "无法参加", "别放糖"],
)
def test_a_denial_is_known_in_english_and_chinese(text):
    assert has_pattern(evidence.NEGATION, text)


@pytest.mark.parametrize("text", ["a knot in November", "很不错", "不过", "差不多", "没错", "特别喜欢", "别人", "别墅"])
def test_a_word_that_only_looks_like_a_denial_is_none(text):
    assert not has_pattern(evidence.NEGATION, text)


@pytest.mark.parametrize(
    ("text", "mood"),
    [
        ("I'm so tired", True),
        ("The owner feels really very sad", True),
        ("Feeling grumpy", True),
        ("I overslept", True),
        ("有点烦", True),
        ("心情一般", True),
        ("I am tired of jazz", False),
        ("The film is sad", False),
    ],
)
def test_a_mood_is_the_owners_own_passing_state(text, mood):
    assert has_pattern(MOOD, text) is mood


@pytest.mark.parametrize(
    ("text", "wish"),
    [
        ("Remember this", True),
        ("Write it down", True),
        ("Make a note", True),
        ("帮我记一下", True),
        ("I remember Leeds", False),
        ("我记得桂林", False),
    ],
)
def test_a_wish_to_have_something_kept_is_told_from_a_recollection(text, wish):
    assert has_pattern(WISH_TO_KEEP, text) is wish


@pytest.mark.parametrize(
    ("said", "text"),
    [
        param(message(1, "Bees."), "Bees.", id="the owner"),
        param(message(1, "Bees.", quotes=[e.Quote("forwarded", "Bo", "Goats.")]), "Bees.", id="not what they forward"),
        param(imported(1, "Bees."), "Bees.", id="the owner, elsewhere"),
        param(tool_result(1, 0, "Bees.", outside=True), "Bees.", id="what a tool brought in"),
        param(message(1, "Bees.", actor="guest"), None, id="a guest"),
        param(message(1, "Bees.", actor="resident"), None, id="a job"),
        param(imported(1, "Bees.", own=False), None, id="someone else, elsewhere"),
        param(tool_result(1, 0, "Bees."), None, id="what a tool recalled"),
        param(reply(1, "Bees."), None, id="the agent"),
        param(entry(1, e.Recall("Bees.")), None, id="a recall"),
        param(erased(message(1, "Bees.")), None, id="an erased message"),
    ],
)
def test_first_hand_words_are_the_owners_or_come_from_outside(said, text):
    assert first_hand_text(said) == text


@pytest.mark.parametrize(
    ("quote", "sentences"),
    [
        param("keep bees", "I keep bees.", id="part of a sentence"),
        param("Hello", "Hello!", id="the first word"),
        param("I", "I keep bees.", id="a sentence's first word"),
        param("bees", "I keep bees.", id="a sentence's last word"),
        param("THEY LIVE, in a cafe", "They live in a café.", id="case, accents and punctuation aside"),
        param("bees. They", "I keep bees. They live in a café.", id="across two sentences"),
        param("桂林", "我住在桂林。", id="chinese"),
        param("林 山", "我住在桂林。 山很多。", id="chinese across two sentences"),
    ],
)
def test_a_quote_is_found_with_the_whole_sentences_that_it_falls_in(quote, sentences):
    said = message(1, "Hello! I keep bees. ... They live in a café.\n我住在桂林。山很多。")
    assert find_quote(quote, rows_of(said)) == (said, sentences)


@pytest.mark.parametrize("quote", ["", "...", "bee", "eep bees", "bees keep", "I bees"])
def test_a_quote_must_be_whole_words_in_their_order(quote):
    assert find_quote(quote, rows_of(message(1, "I keep bees."))) is None


@pytest.mark.parametrize(
    ("entries", "seq"),
    [
        param([message(1, "Bees."), message(2, "Bees."), reply(3, "Bees.")], 2, id="the newest message"),
        param([message(1, "Bees."), tool_result(2, 0, "Bees.", outside=True)], 1, id="the owner before a file"),
        param([message(1, "Goats."), imported(2, "Bees."), imported(3, "Bees.")], 3, id="the newest of the others"),
    ],
)
def test_the_source_is_the_newest_that_holds_the_quote_and_the_owner_comes_first(entries, seq):
    source, _ = find_quote("bees", rows_of(*entries))
    assert source.seq == seq


@pytest.mark.parametrize(
    ("text", "claimed"),
    [
        ("The owner says that she now keeps bees", ["keep", "bee"]),
        ("Hello, thanks, bye!", []),
        ("用户现在养蜜蜂", ["养", "蜜", "蜂"]),
        ("UK 42", ["uk", "42"]),
    ],
)
def test_a_texts_substance_is_without_small_words_filler_and_chinese_pairs(text, claimed):
    assert substantive_terms(text) == claimed


@pytest.mark.parametrize(
    ("claim", "said", "share"),
    [
        param("The owner keeps bees", "I kept a bee", 1, id="by stems"),
        param("keeps wild brown bees", "I keep brown bees", 0.75, id="one word in four is new"),
        param("sells goats", "I keep bees", 0, id="nothing in common"),
        param("Thanks!", "I keep bees", 1, id="no claim"),
        param("keeps brown bees in York", "I keep brown bees", 0.5, id="a name of its own"),
        param("keeps brown bees in York", "i keep brown bees in york", 1, id="a name that was said"),
        param("sells fat goats in York", "I keep goats", 0.25, id="a name does not raise the share"),
        param("Wild bees sting cats", "bees sting cats", 0.75, id="a capital at the start is no name"),
        param("and the User keeps bees", "I keep bees", 1, id="the owner is no name"),
        param("keeps 12 brown bees", "I keep 21 brown bees", 0.5, id="a number of its own"),
        param("runs 5 every single morning", "I run 5km every single morning", 0.8, id="a number within a word"),
        param("蜜蜂养在桂林", "我在桂林养蜜蜂", 1, id="chinese in another order"),
        param("养山羊狗", "我养狗", 0.5, id="chinese, by characters"),
    ],
)
def test_support_is_the_share_of_a_claim_that_was_said(claim, said, share):
    assert supported_share(claim, said) == share


@pytest.mark.parametrize(
    ("claim", "said", "agreed"),
    [
        ("Likes tea", "I like tea", True),
        ("Never drinks tea", "I don't drink tea", True),
        ("Likes tea", "I do not like tea", False),
        ("Does not like tea", "I like tea", False),
        ("Likes tea", "I like tea but I don't like coffee", True),
        ("Likes coffee", "I like tea but I don't like coffee", False),
        ("Likes green tea and sugar", "I like green tea, no sugar", False),
        ("Keeps bees", "No, I keep bees", True),
        ("Keeps no goats", "I like tea", False),
        ("喜欢茶", "我喜欢茶，但不喜欢咖啡", True),
        ("喜欢咖啡", "我喜欢茶，但不喜欢咖啡", False),
    ],
)
def test_a_claim_denies_just_when_the_clauses_that_it_is_made_of_do(claim, said, agreed):
    assert agrees_on_denial(claim, said) is agreed


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("I keep bees. They sting.", "I keep bees. They sting."),
        ("Do bees sting?", ""),
        ("I keep bees. Do they sting? They hum.", "I keep bees. They hum."),
        ("I keep bees, two hives; is that enough?", "I keep bees, two hives"),
        ("Could you book a table?", "Could you book a table?"),
        ("Did you know I keep bees?", "Did you know I keep bees?"),
        ("我养蜜蜂，它们蜇人吗", "我养蜜蜂"),
        ("你能订个位子吗？", "你能订个位子吗？"),
    ],
)
def test_a_question_states_only_what_leads_up_to_it_unless_it_is_a_request(text, stated):
    assert without_questions(text) == stated


@pytest.mark.parametrize(
    ("sentence", "telling"),
    [
        param("I keep bees.", True, id="I"),
        param("Our dog snores.", True, id="our"),
        param("我住在桂林。", True, id="chinese"),
        param("Ottoline keeps bees.", False, id="of someone else"),
        param("帮我订机票。", False, id="a chinese request"),
        param("Should I keep bees?", False, id="a question"),
        param("I really love that song.", False, id="meaningless away from the talk"),
        param("I think bees sting.", False, id="an opinion in passing"),
        param("我喜欢这首歌。", False, id="chinese chatter"),
        param("I swim.", False, id="one word of substance"),
        param("I keep bees".ljust(300, "!"), True, id="300 characters"),
        param("I keep bees".ljust(301, "!"), False, id="301 characters"),
    ],
)
def test_a_sentence_stands_as_a_note_if_the_owner_states_something_of_their_own(sentence, telling):
    assert can_stand_as_note(sentence) is telling


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("She keeps bees", "He kept a bee in York", 0),
        ("She keeps bees in York", "She keeps goats", 2),
        ("住在桂林", "住在北京", 1),
        ("likes a café in Москва", "likes a cafe", 1),
    ],
)
def test_loss_counts_missing_words_and_a_chinese_character_as_half(old, new, words):
    assert count_lost_words(old, new) == words
