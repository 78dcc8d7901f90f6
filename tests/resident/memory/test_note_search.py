"""The Memory page's search finds a part of a path, however that is typed."""

from urllib.parse import quote

import pytest

from support.http_caller import Caller

PATH_BY_TEXT = {
    "émi": "silt/Émile.md",
    "EMI": "silt/Émile.md",
    "e\u0301mi": "silt/Émile.md",
    "рузья/оль": "silt/Друзья/Ольга.md",
    "%": "silt/100%.md",
}


@pytest.mark.both_engines
def test_a_part_of_a_path_is_found_in_any_case_and_without_its_accents(life):
    for path in PATH_BY_TEXT.values():
        life.write(path, "Hello.\n")
    life.say("Hello.")
    caller = Caller(life).shake()
    for text, path in PATH_BY_TEXT.items():
        _, found = caller.call("GET", f"/v1/memory/search?text={quote(text)}")
        assert [item["path"] for item in found["items"]] == [path], text
