"""The form of a symbol, and finding it in a text."""

import pytest

from samestream.core.symbols import forms

FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        pytest.param("Otter MODE", "otter mode", id="letter case"),
        pytest.param("Straße", "strasse", id="letter case beyond ASCII"),
        pytest.param(" otter \n\t mode ", "otter mode", id="spacing"),
        pytest.param("\uff2f\uff2b\uff01", "ok!", id="full width"),
        pytest.param("it\u2019s \u201cfine\u201d", 'it\'s "fine"', id="curly quotes"),
        pytest.param("cafe\u0301", "café", id="a combining accent"),
        pytest.param("❤\ufe0f", "❤", id="the emoji selector"),
        pytest.param("❤\ufe0e", "❤", id="the text selector"),
        pytest.param("👍🏽", "👍", id="a skin tone"),
        pytest.param("✌\ufe0f🏽", "✌", id="a skin tone after a selector"),
        pytest.param("🏽", "🏽", id="a skin tone alone stays"),
        pytest.param("摸鱼", "摸鱼", id="Chinese"),
    ],
)
def test_every_way_of_typing_a_form_has_the_same_key(typed, key):
    assert forms.key_of(typed) == key


@pytest.mark.parametrize(
    ("form", "valid"),
    [
        pytest.param("🦦", True, id="an emoji"),
        pytest.param("otter mode", True, id="words"),
        pytest.param("摸鱼", True, id="Chinese"),
        pytest.param("42", True, id="a number"),
        pytest.param("...", True, id="punctuation"),
        pytest.param(FAMILY, True, id="a joined emoji"),
        pytest.param(SCOTLAND, True, id="a flag made of tags"),
        pytest.param("x" * 40, True, id="40 characters"),
        pytest.param("x" * 41, False, id="41 characters"),
        pytest.param("", False, id="nothing"),
        pytest.param(" ", False, id="a space"),
        pytest.param("a\nb", False, id="a control character"),
        pytest.param("a\u200bb", False, id="a space of no width"),
        pytest.param("\u3164", False, id="a blank letter"),
        pytest.param("\u2800", False, id="a blank Braille pattern"),
        pytest.param("🦦\U000e0067", False, id="a tag outside a flag"),
    ],
)
def test_a_form_is_short_and_all_of_it_can_be_seen(form, valid):
    assert forms.is_form(form) is valid


@pytest.mark.parametrize(
    ("text", "form", "found"),
    [
        ("otter", "otter", True),
        ("an otter, again", "otter", True),
        ("a beaver", "otter", False),
        ("a potter", "otter", False),
        ("otters", "otter", False),
        ("otter2", "otter", False),
        ("a potter and an otter", "otter", True),
        ("我今天想摸鱼一下", "摸鱼", True),
        ("今天otter了", "otter", True),
        ("so🦦today", "🦦", True),
        pytest.param(FAMILY, "👨", False, id="the start of a joined emoji"),
        pytest.param(FAMILY, "👧", False, id="the end of a joined emoji"),
        pytest.param("x " * 100 + FAMILY, "👩", False, id="a joined emoji far into the text"),
        pytest.param("x " * 100 + FAMILY + "!", FAMILY, True, id="a whole joined emoji"),
        pytest.param("🇩🇪🇸🇪", "🇪🇸", False, id="halves of two flags"),
        pytest.param("potter " * 999 + "otter", "otter", True, id="after 999 near misses"),
        pytest.param("potter " * 1000 + "otter", "otter", False, id="the search ends at 1000"),
    ],
)
def test_a_form_is_found_whole_and_not_inside_a_word_or_an_emoji(text, form, found):
    assert forms.contains_form(text, form) is found


@pytest.mark.parametrize(("text", "count"), [("", 0), ("ok", 2), ("摸鱼", 2), ("👍🏽", 1), (FAMILY, 1), ("🇩🇪🇸🇪", 2)])
def test_graphemes_are_counted_as_a_reader_sees_them(text, count):
    assert forms.count_graphemes(text) == count


@pytest.mark.parametrize(
    ("sentence", "form"),
    [
        ("From now on 🦦 means I am tired.", "🦦"),
        ("🦦🦦🦦🦦 means very tired.", "🦦🦦🦦"),
        ("🇵🇹 means a holiday.", "🇵🇹"),
        ('Call it "otter mode."', "otter mode"),
        ("Call it “otter mode”, or 🦦.", "otter mode"),
        ("以后「摸鱼」就是休息的意思。", "摸鱼"),
        ("我们叫它『摸鱼。』", "摸鱼"),
        ("Nothing here is marked.", None),
        pytest.param(f'Call it "{"x" * 40}".', "x" * 40, id="40 characters in quotes"),
        pytest.param(f'Call it "{"x" * 41}".', None, id="41 characters in quotes"),
    ],
)
def test_the_first_emoji_or_short_quotation_of_a_sentence_is_taken_for_its_form(sentence, form):
    assert forms.first_likely_form(sentence) == form
