"""What a correction outdates for as long as it stands."""

import pytest
from pytest import param

from samestream.core.entries import Correction
from samestream.core.memory.outdated import old_words_of, wordings_in
from samestream.core.memory.standing_corrections import are_noted_again, sources_of_old_words, without_old_words
from support.corrections import LEEDS, YORK, standing
from support.entry_builders import NOON, imported, message, reply, version

OLD_WORDS = old_words_of(Correction("silt/sister.md", LEEDS, YORK))


@pytest.mark.parametrize(
    ("entry", "text", "is_outdated"),
    [
        param(message(5), "她住在利兹。", True, id="its source, in any words"),
        param(reply(7, cites=[6, 5]), "What a fine town.", True, id="the reply to its source"),
        param(reply(20), LEEDS, True, id="a reply that repeats it"),
        param(reply(20), "What a fine town.", False, id="another reply"),
        param(message(60), LEEDS, False, id="said again since"),
        param(imported(60, LEEDS, said_at=NOON - 1), LEEDS, True, id="said before, and imported since"),
        param(version(60, "snapshots/a.yaml", LEEDS, cites=[2]), LEEDS, True, id="a snapshot of an earlier visit"),
        param(version(20, "silt/family.md", LEEDS), LEEDS, True, id="a copy in another note"),
        param(version(49, "silt/sister.md", LEEDS), LEEDS, False, id="the note itself"),
    ],
)
def test_what_a_correction_outdates(entry, text, is_outdated):
    assert standing(50, sources=[5]).outdates(entry, wordings_in(text)) is is_outdated


def test_a_sentence_that_is_more_like_a_line_that_stays_is_not_outdated():
    old = "The birthday party of Anna is on 3 May."
    kept = "The birthday party of Ben is on 3 May."
    correction = standing(50, old, "", file=kept)
    assert not correction.outdates(reply(7), wordings_in(kept))
    assert correction.outdates(reply(7), wordings_in(old))


@pytest.mark.parametrize(
    ("texts", "sources"),
    [
        param(["She is a vet.", "She is in Leeds.", "Thanks."], {2}, id="the one that names what was taken out"),
        param(["她是兽医。", "她住在利兹。"], {2}, id="in another language, the last"),
        param(["She is in York."], set(), id="the note was wrong, and its source was not"),
        param(["一", "二", "三", "四"], set(), id="a whole talk"),
    ],
)
def test_only_some_of_a_lines_sources_said_the_old_words(texts, sources):
    entries = [message(seq, text) for seq, text in enumerate(texts, start=1)]
    assert sources_of_old_words(OLD_WORDS, entries) == sources


@pytest.mark.parametrize(
    ("text", "is_back"),
    [
        (LEEDS, True),
        ("- Sister Ottoline lives in Leeds again. (2026-06-01)", True),
        ("My sister Ottoline lives in Hull, previously Leeds.", False),
        (YORK, False),
    ],
)
def test_old_words_are_back_once_they_are_noted_again(text, is_back):
    assert are_noted_again(OLD_WORDS, wordings_in(text)) is is_back


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        (f"I keep bees. {LEEDS}", "I keep bees."),
        ("- I keep bees.\n- She is in Leeds. She is a vet.", "- I keep bees.\n- She is a vet."),
        ("我养蜜蜂。她住在利兹。", ""),
    ],
)
def test_an_outdated_text_keeps_only_what_is_known_to_be_about_something_else(text, rest):
    assert without_old_words(text, [standing(50)]) == rest
