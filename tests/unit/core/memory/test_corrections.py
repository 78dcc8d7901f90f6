"""How a new statement stands to those that are noted."""

import pytest
from pytest import param

from samestream.core.memory.corrections import find_outdated, is_known, is_safe_to_replace, removes_too_much

NOTE = "silt/note.md"
OTHER = "silt/other.md"


@pytest.mark.parametrize(
    ("claim", "text", "known"),
    [
        param("Ottoline keeps bees.", "- Ottoline kept a bee. (2026-01-01)", True, id="the same words"),
        param("Ottoline keeps bees.", "It rains. Dear Ottoline keeps bees in York.", True, id="within a sentence"),
        param("Ottoline keeps bees.", "Ottoline keeps wild bees.", False, id="not in a row"),
        param("Ottoline keeps bees.", "Bees keep Ottoline.", False, id="in another order"),
        param("Ottoline keeps bees.", "Ottoline keeps no bees.", False, id="its denial"),
        param("Ottoline keeps no bees.", "Ottoline does not keep bees.", True, id="the same denial"),
        param("Ottoline keeps bees.", "# Ottoline keeps bees", False, id="a heading"),
        param("Thanks.", "Thanks.", False, id="a claim of nothing"),
        param("妹妹养蜜蜂。", "- 妹妹养了蜜蜂。 (2026-01-01)", True, id="chinese"),
        param("妹妹养蜜蜂。", "- 妹妹养山羊。", False, id="chinese, another fact"),
    ],
)
def test_a_claim_is_known_if_a_statement_has_its_words_in_a_row(claim, text, known):
    assert is_known(claim, NOTE, [(NOTE, text)], False) is known


@pytest.mark.parametrize(
    ("text", "known"), [("- Ottoline keeps bees. (2026-01-01)", True), ("Ottoline keeps bees well.", False)]
)
def test_a_claim_is_known_exactly_only_if_the_statement_says_no_more(text, known):
    assert is_known("Ottoline keeps bees.", NOTE, [(NOTE, text)], True) is known


@pytest.mark.parametrize(
    ("claim", "path", "where", "text", "known"),
    [
        param("The owner keeps bees.", NOTE, NOTE, "Keeps bees.", True, id="in the same note"),
        param("The owner keeps bees.", NOTE, "user.md", "Keeps bees.", True, id="in a persona file"),
        param("Keeps bees.", "user.md", OTHER, '"I keep bees."', True, id="in the owner's words in another note"),
        param("用户养蜜蜂。", NOTE, OTHER, "我养蜜蜂。", True, id="chinese"),
        param("The owner keeps bees.", NOTE, OTHER, "Keeps bees.", False, id="in someone else's note"),
        param("Keeps bees.", "user.md", "user.md", "My sister keeps bees.", False, id="of someone else in user.md"),
    ],
)
def test_a_claim_about_the_owner_is_known_only_from_a_statement_about_the_owner(claim, path, where, text, known):
    assert is_known(claim, path, [(where, text)], False) is known


@pytest.mark.parametrize(
    ("claim", "path", "where", "text", "known"),
    [
        param("Keeps bees.", "silt/bertram.md", "silt/ottoline.md", "Keeps bees.", False, id="no subject"),
        param("Ottoline keeps bees.", "silt/ottoline.md", OTHER, "Ottoline keeps bees.", True, id="its note's subject"),
        param("Ottoline keeps bees.", NOTE, "silt/bees.md", "Ottoline keeps bees.", True, id="the other's subject"),
        param("My sister keeps bees.", NOTE, OTHER, "My sister keeps bees.", True, id="someone of the owner's"),
        param("Ottoline keeps bees.", NOTE, OTHER, "My sister Ottoline keeps bees.", True, id="a name in mid-sentence"),
    ],
)
def test_any_other_claim_is_known_from_another_note_only_if_it_names_its_subject(claim, path, where, text, known):
    assert is_known(claim, path, [(where, text)], False) is known


TEXTS = [
    (NOTE, "- Ottoline lives in Leeds. (2026-01-01)\n- Ottoline keeps bees. (2026-01-01)"),
    (OTHER, "My favourite colour is red. I drink tea. Bertram lives in Leeds.\n我喜欢的颜色是红。"),
]
IN_LEEDS = (NOTE, "- Ottoline lives in Leeds. (2026-01-01)")


@pytest.mark.parametrize(
    ("named", "found"),
    [
        param("- Ottoline lives in Leeds. (2025-12-31)", IN_LEEDS, id="dates aside"),
        param("Ottoline still lives in rainy Leeds", IN_LEEDS, id="three words of five"),
        param("Ottoline still lives in cold rainy Leeds", None, id="three words of six"),
        param("Bertram lives in Leeds", (OTHER, "Bertram lives in Leeds."), id="a sentence of prose"),
        param("", None, id="nothing"),
    ],
)
def test_a_correction_replaces_the_statement_most_like_the_one_that_it_names(named, found):
    assert find_outdated("", named, TEXTS) == found


@pytest.mark.parametrize(
    ("said", "found"),
    [
        param("My favourite colour is now green.", (OTHER, "My favourite colour is red."), id="a change"),
        param("我现在喜欢的颜色是绿。", (OTHER, "我喜欢的颜色是红。"), id="chinese"),
        param("My favourite colour is green.", None, id="no word of change"),
        param("My favourite flower is now red.", None, id="another word differs"),
        param("My favourite colour is now dark green.", None, id="it is longer"),
        param("I drink coffee now.", None, id="too short to be sure"),
    ],
)
def test_the_owners_own_sentence_corrects_one_that_differs_in_its_last_word(said, found):
    assert find_outdated(said, "", TEXTS) == found


def test_nothing_is_corrected_where_nothing_is_noted():
    assert find_outdated("", "Ottoline lives in Leeds.", []) is None


@pytest.mark.parametrize(
    ("old", "safe"),
    [
        param("- Lives in rainy Leeds. (2026-01-01)", True, id="three words go"),
        param("- Lives in cold rainy Leeds. (2026-01-01)", False, id="four words go"),
        param("- Lives in Leeds.", False, id="the owner's line, with no word in common"),
        param("- Ottoline lives in Leeds.", True, id="the owner's line, with a word in common"),
        param("- 住在桂林老城区。 (2026-01-01)", True, id="six chinese characters go"),
        param("- 住在桂林市老城区。 (2026-01-01)", False, id="seven go"),
    ],
)
def test_a_line_is_safely_replaced_if_no_more_than_one_fact_goes(old, safe):
    assert is_safe_to_replace(old, "Ottoline has moved to York.") is safe


@pytest.mark.parametrize(
    ("old", "new", "wish", "removes"),
    [
        param("Keeps bees.", "Keeps bees.\nSells honey.", "", False, id="an addition"),
        param("Keeps bees.\nSells honey.", "  Sells honey.\n\nKeeps bees.", "", False, id="another order and spacing"),
        param("Lives in Leeds.", "Lives in York.", "", False, id="one line for one"),
        param("Keeps bees.\nSells honey.", "Keeps bees and sells honey.", "", False, id="two lines joined"),
        param("Lives in Leeds.\nKeeps bees.", "Lives in York.", "", True, id="two lines for one"),
        param("Lives in Leeds and keeps wild bees.", "Lives in York.", "", True, id="a line with other facts"),
        param("Keeps bees. (2026-01-01)", "", "", True, id="a removal"),
        param("Keeps bees. (2026-01-01)", "", "She no longer keeps bees.", False, id="a removal that is asked for"),
        param("Keeps bees.\nSells honey.", "", "She no longer keeps bees.", True, id="more than is asked for"),
        param("Nothing is known yet.", "", "", False, id="what a new file says"),
    ],
)
def test_a_write_may_lose_what_it_corrects_or_what_the_owner_speaks_of(old, new, wish, removes):
    assert removes_too_much(old, new, wish, "# Owner\nNothing is known yet.", False) is removes


@pytest.mark.parametrize(
    ("new", "removes"),
    [("Lives in York.", True), ("# Home\nLives in York.", False)],
    ids=["no line kept", "a line kept"],
)
def test_a_whole_file_is_taken_to_be_unread_unless_a_line_of_it_is_kept(new, removes):
    assert removes_too_much("# Home\nLives in Leeds.", new, "", "# Home", True) is removes
