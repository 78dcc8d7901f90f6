"""Checking what was read from a file against a struct."""

import math
from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct, inspect

from samestream.home.key_and_type_checks import InvalidValue, Variable, validate


class Pet(Struct):
    name: str


class Shape(Struct):
    title: Annotated[str, Meta(max_length=5)] | None = None
    variable: Variable | None = None
    mode: Literal["auto", "ask"] = "auto"
    enabled: bool = False
    port: Annotated[int, Meta(ge=0, le=100)] = 0
    count: Annotated[int, Meta(ge=1)] = 1
    timeout: Annotated[float, Meta(gt=0)] = 1
    owner: Annotated[int, Meta(ge=0)] | str | None = None
    words: list[str] = []
    pet: Pet | None = None
    pets: dict[str, Pet] = {}


SHAPE = inspect.type_info(Shape)


def refusal(given, *more):
    with pytest.raises(InvalidValue) as caught:
        validate(given, SHAPE, "", *more)
    return caught.value


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"title": "五个字标题"},
        {"variable": "_MY_KEY_2"},
        {"enabled": False},
        {"port": 0},
        {"port": 100},
        {"count": 2**63 - 1},
        {"timeout": 0.001},
        {"timeout": 5},
        {"timeout": math.inf},
        {"owner": 12},
        {"owner": "12"},
        {"words": []},
        {"pets": {"first": {"name": "Otter"}}},
    ],
    ids=str,
)
def test_a_value_that_fits_is_kept(given):
    assert validate(given, SHAPE, "") == given


@pytest.mark.parametrize(
    ("given", "tidied"),
    [
        ({"mode": "ASK"}, {"mode": "ask"}),
        ({"variable": " KEY\n"}, {"variable": "KEY"}),
        ({"words": [" a ", "b"]}, {"words": ["a", "b"]}),
        ({"pets": {"first": {"name": " Otter "}}}, {"pets": {"first": {"name": "Otter"}}}),
    ],
    ids=str,
)
def test_texts_are_trimmed_and_choices_put_in_lower_case(given, tidied):
    assert validate(given, SHAPE, "") == tidied


@pytest.mark.parametrize(
    ("given", "key", "fix", "facts"),
    [
        ({"prot": 1}, "prot", "config.unknown", {"known": "port"}),
        ({"PORT": 1}, "PORT", "config.unknown", {"known": "port"}),
        ({"pet": {"age": 3}}, "pet.age", "config.unknown", {"known": "name"}),
        ({"pet": {"API_KEY": "made-up"}}, "pet.API_KEY", "config.key_here", {}),
        ({"pet": {}}, "pet.name", "config.missing", {}),
        ({"pets": {"first": {"name": 3}}}, "pets.first.name", "config.text", {}),
        ({"pet": "Otter"}, "pet", "config.table", {"key": "pet"}),
        ({"pets": ["Otter"]}, "pets", "config.table", {"key": "pets"}),
        ({"title": "sixsix"}, "title", "config.long", {"limit": 5}),
        ({"title": " "}, "title", "config.text", {}),
        ({"title": None}, "title", "config.text", {}),
        ({"variable": "made-up"}, "variable", "config.variable", {}),
        ({"variable": "2KEY"}, "variable", "config.variable", {}),
        ({"mode": "never"}, "mode", "config.choice", {"choices": '"ask", "auto"'}),
        ({"mode": 1}, "mode", "config.choice", {"choices": '"ask", "auto"'}),
        ({"enabled": "true"}, "enabled", "config.boolean", {}),
        ({"enabled": 1}, "enabled", "config.boolean", {}),
        ({"words": "a"}, "words", "config.list", {}),
        ({"words": ["a", 2]}, "words", "config.text", {}),
        ({"port": -1}, "port", "config.whole", {"bounds": ">= 0, <= 100"}),
        ({"port": 101}, "port", "config.whole", {"bounds": ">= 0, <= 100"}),
        ({"count": 2**63}, "count", "config.whole", {"bounds": ">= 1"}),
        ({"count": 1.0}, "count", "config.whole", {"bounds": ">= 1"}),
        ({"count": "1"}, "count", "config.whole", {"bounds": ">= 1"}),
        ({"count": True}, "count", "config.whole", {"bounds": ">= 1"}),
        ({"timeout": 0}, "timeout", "config.number", {"bounds": "> 0"}),
        ({"timeout": math.nan}, "timeout", "config.number", {"bounds": "> 0"}),
        ({"owner": 1.5}, "owner", "config.whole", {"bounds": ">= 0"}),
    ],
    ids=str,
)
def test_a_refusal_names_the_key_and_the_fix_and_never_the_value(given, key, fix, facts):
    wrong = refusal(given)
    assert wrong.key == key
    assert wrong.fix.code == fix
    assert wrong.fix.facts == facts


def test_a_key_that_is_like_no_other_is_answered_with_all_that_there_are():
    known = "title, variable, mode, enabled, port, count, timeout, owner, words, pet, pets"
    assert refusal({"zzz": 1}).fix.facts == {"known": known}


def test_a_file_that_is_not_toml_has_its_own_words_for_a_missing_table():
    assert refusal({"pet": "Otter"}, "contract.table").fix.code == "contract.table"
