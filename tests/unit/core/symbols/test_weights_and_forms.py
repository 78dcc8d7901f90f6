"""The weight of each sign, how a form is found, and what the docs publish of symbols."""

import json

import msgspec
import pytest

from samestream.core.entries import Sign
from samestream.core.symbols import forms, lifecycle
from samestream.core.symbols.admission_scores import score
from samestream.core.symbols.record import Symbol
from support.paths import DOCS
from support.state_diagrams import diagram

SCHEMA = json.loads((DOCS / "symbol.schema.json").read_text())


@pytest.mark.parametrize(
    ("kind", "affect", "designated", "before", "points"),
    [
        ("explicit_request", False, False, [], 90),
        ("user_confirmation", False, False, [], 80),
        ("user_reuse", False, False, [], 65),
        ("user_reuse", True, False, ["2027-01-02"], 75),
        ("user_reuse", False, True, [], 80),
        ("user_reuse", False, False, ["2027-01-01"], 80),
        ("assistant_proposal", True, True, ["2027-01-01"], 0),
    ],
)
def test_the_weights(kind, affect, designated, before, points):
    assert score(Sign("🦦", kind, 0, "2027-01-02", None, "", affect, designated), before) == points


@pytest.mark.parametrize(
    ("form", "text", "found"),
    [
        ("👍", "好的👍🏽谢谢", True), ("❤️", "a ❤ b", True), ("✌🏿", "✌️", True), ("小灰", "今天小灰又挂了", True),
        ("Otter", "今天ＯＴＴＥＲ了", True), ("otter", "Potter, otters", False), ("👩", "👩‍👩‍👧", False),
        ("👩‍👩‍👧", "我们👩‍👩‍👧", True), ("🇸🇬", "🇺🇸🇬🇧", False), ("big  blue", "Big\nBlue!", True),
    ],
)  # fmt: skip
def test_a_form_is_found_however_it_is_typed(form, text, found):
    assert forms.contains_form(forms.key_of(text), forms.key_of(form)) == found


def test_the_published_schema_and_diagram_are_the_codes():
    assert {"$schema": SCHEMA["$schema"], **msgspec.json.schema(Symbol)} == SCHEMA
    assert diagram(lifecycle.TRANSITIONS) in (DOCS / "symbols.md").read_text()
