"""Whose words an imported message holds."""

import pytest

from samestream.core.imports.speakers import is_owner


@pytest.mark.parametrize(
    ("sender", "allowed", "owner"),
    [
        ("7", {"telegram": ["7"]}, True),
        ("7", {"telegram": ["7", "7"], "slack": ["8"]}, True),
        ("7", {"telegram": ["7", "8"]}, False),
        ("7", {"telegram": ["8"]}, False),
        ("7", {"slack": ["7"]}, False),
        ("", {"telegram": [""]}, False),
    ],
    ids=str,
)
def test_the_owner_is_the_only_account_that_was_let_in_on_that_app(sender, allowed, owner):
    assert is_owner("telegram", sender, allowed) is owner
