"""English and Chinese."""

import re
from pathlib import Path
from typing import get_args

import samestream
from samestream.core.api.history import Standing
from samestream.core.entries import Actor, DropReason, Purpose, RouteReason
from samestream.core.identity.presence import PresenceState
from support.http_caller import Caller
from support.standin import Fault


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
