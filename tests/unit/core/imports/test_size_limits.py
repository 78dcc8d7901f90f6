"""The bounds on an imported message."""

from datetime import UTC, datetime

import pytest
from pytest import param

from samestream.core.imports.size_limits import find_import_problem

MAY = datetime(2026, 5, 4, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "why"),
    [
        param("n" * 200, None, id="200 characters"),
        param("n" * 201, "name", id="201 characters"),
        param(" ", "name", id="blank"),
        param("a\0", "name", id="nul"),
    ],
)
def test_an_imported_id_or_speaker_is_a_short_text(name, why):
    assert find_import_problem(name, MAY, "Ada", "Hello.") == why
    assert find_import_problem("id", MAY, name, "Hello.") == why


@pytest.mark.parametrize(("year", "why"), [(1899, "year"), (1900, None), (2999, None), (3000, "year")])
def test_an_imported_message_has_a_plausible_year(year, why):
    assert find_import_problem("id", MAY.replace(year=year), "Ada", "Hello.") == why


@pytest.mark.parametrize(
    ("text", "why"),
    [param("", None, id="empty"), param("a\0", "nul", id="nul"), param("a" * 1_000_001, "too_large", id="too large")],
)
def test_an_imported_text_has_a_messages_bounds_but_may_be_empty(text, why):
    assert find_import_problem("id", MAY, "Ada", text) == why
