"""What a grant allows, in words."""

import pytest

from samestream.core.entries import Want
from samestream.work.grant_text import describe_want


@pytest.mark.parametrize(
    ("want", "words"),
    [
        (Want("deploy"), "use deploy with any arguments"),
        (Want("fetch", {"host": "a.org"}), "use fetch to reach a.org"),
        (Want("run", {"folder": "/srv", "secrets": "KEY"}), "use run to change /srv · with the secrets KEY"),
        (Want("code", {"repo": "si\u202ete"}), "use code with repo=si\\u202ete"),
    ],
)
def test_every_condition_is_named_and_nothing_is_hidden(want, words):
    assert describe_want(want) == words
