"""English and Chinese."""

import re
from pathlib import Path
from typing import get_args

import pytest

import samestream
from samestream.core.api.history import Standing
from samestream.core.entries import Actor, DropReason, FailureCause, FileProblem, Purpose, RouteReason
from samestream.core.identity.presence import PresenceState
from samestream.core.ledger.chain import Flaw
from samestream.i18n import phrases
from support.http_caller import Caller
from support.standin import Fault


@pytest.mark.parametrize("folder", ["", "web/"])
def test_both_languages_have_every_phrase_with_the_same_facts(folder):
    english, chinese = (
        {code: set(re.findall(r"{.*?}", text)) for code, text in phrases(t, folder).items()} for t in ("en", "zh")
    )
    assert english == chinese


def test_every_phrase_that_the_code_names_exists():
    source = "".join(path.read_text() for path in Path(samestream.__file__).parent.rglob("*.py"))
    sections = "|".join({code.split(".")[0] for code in phrases("en")})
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
    assert named - phrases("en").keys() == set()


def test_every_phrase_that_the_pages_name_exists(life):
    life.run("start")
    served = Caller(life).call("GET", "/words.json")[1]["phrases"]
    source = "".join(path.read_text() for path in (Path(samestream.__file__).parent / "web").rglob("*.js"))
    named = set(re.findall(r'(?:tell\(|code=)"([a-z_.]+)"', source))
    families = {"fate": Standing, "why": DropReason, "route": RouteReason, "usage": Purpose, "who": Actor}
    named |= {f"{part}.{name}" for part, names in families.items() for name in get_args(names)}
    named |= {f"presence.{state.lower()}" for state in get_args(PresenceState)}
    assert len(named) > 150
    assert named - served.keys() == set()


def test_the_resident_speaks_the_callers_language_or_the_configs(life, model):
    model.default = Fault(401, "no")
    assert "refused the key" in life.fails("say", "hello")
    life.env["LC_ALL"] = "zh_CN.UTF-8"
    assert "服务商拒绝了密钥" in life.fails("say", "你好")
    del life.env["LC_ALL"]
    life.configure(model, top='language = "zh"')
    assert "服务商拒绝了密钥" in life.fails("say", "你好")
    assert "消息是空的" in life.fails("say", "", status=2)
