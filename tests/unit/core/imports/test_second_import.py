"""What an import may change."""

import hashlib

import pytest

from samestream.core.api.imports import ImportRecord
from samestream.core.entries import Made
from samestream.core.imports import second_import


@pytest.mark.parametrize(
    ("content", "hashed"),
    [
        pytest.param(b"abc", b"abc", id="bytes as they are"),
        pytest.param("水獭", '"水獭"'.encode(), id="text as JSON"),
        pytest.param({"b": [1], "a": None}, b'{"a":null,"b":[1]}', id="a table with sorted keys"),
    ],
)
def test_a_digest_is_the_first_16_digits_of_a_sha256(content, hashed):
    assert second_import.digest(content) == hashlib.sha256(hashed).hexdigest()[:16]


def test_only_four_digits_are_kept_of_a_secrets_digest():
    assert second_import.secret_digest("made-up") == hashlib.sha256(b'"made-up"').hexdigest()[:4]


def test_each_thing_has_the_digest_of_its_last_import():
    first = ImportRecord(1, "", "hermes", (Made("file", "a", "old"), Made("skill", "a", "kept")), ())
    second = ImportRecord(2, "", "hermes", (Made("file", "a", "new"),), ())
    assert second_import.last_imported_digests([first, second]) == {("file", "a"): "new", ("skill", "a"): "kept"}


@pytest.mark.parametrize(
    ("here", "imported", "fate", "fate_if_stock"),
    [
        pytest.param(None, None, "add", "add", id="it is new"),
        pytest.param("offered", None, "skip", "skip", id="it is here already"),
        pytest.param("older", "older", "replace", "replace", id="only the source has changed"),
        pytest.param("edited", "offered", "skip", "skip", id="only the owner has changed it"),
        pytest.param("edited", "older", "clash", "replace", id="both have changed it"),
        pytest.param("other", None, "clash", "replace", id="another is in its place"),
        pytest.param(None, "offered", "skip", "skip", id="the owner removed it"),
        pytest.param(None, "older", "skip", "skip", id="the owner removed an older version"),
    ],
)
def test_what_the_owner_did_since_the_last_import_wins(here, imported, fate, fate_if_stock):
    assert second_import.fate_of("offered", here, imported) == fate
    assert second_import.fate_of("offered", here, imported, True) == fate_if_stock
