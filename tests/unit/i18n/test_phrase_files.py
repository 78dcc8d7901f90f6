"""The English and Chinese phrase files agree with each other and with the code."""

import re
from pathlib import Path
from typing import get_args

import pytest

import samestream
from samestream.core.entries import FailureCause, FileProblem
from samestream.core.ledger.chain import Flaw
from samestream.i18n import load_phrases


@pytest.mark.parametrize("folder", ["", "web/"])
def test_both_languages_have_every_phrase_with_the_same_facts(folder):
    english, chinese = (
        {code: set(re.findall(r"{.*?}", text)) for code, text in load_phrases(t, folder).items()} for t in ("en", "zh")
    )
    assert english == chinese


def test_every_phrase_that_the_code_names_exists():
    source = "".join(path.read_text() for path in Path(samestream.__file__).parent.rglob("*.py"))
    sections = "|".join({code.split(".")[0] for code in load_phrases("en")})
    named = set(re.findall(rf'"((?:{sections})\.[a-z_0-9]+)"', source))
    named = {
        code
        for code in named
        if not code.endswith((".toml", ".json", ".log", ".db", ".jsonl", ".former", ".md", ".yaml"))
    }
    named |= {f"{part}.{cause}" for part in ("cause", "fix") for cause in get_args(FailureCause)}
    named |= {f"lack.{lack}" for lack in get_args(FileProblem)}
    named |= {f"flaw.{flaw}" for flaw in get_args(Flaw)}
    assert len(named) > 150
    assert named - load_phrases("en").keys() == set()
