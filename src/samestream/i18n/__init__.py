"""All that the owner is told, in English and Chinese."""

import os
import tomllib
from contextvars import ContextVar
from datetime import datetime, tzinfo
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

Language: TypeAlias = Literal["en", "zh"]


def language_of(tag: str) -> Language:
    return "zh" if tag.lower().startswith("zh") else "en"


_locale = language_of(os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", ""))
language: ContextVar[Language] = ContextVar("language", default=_locale)


@cache
def phrases(tongue: Language, folder: str = "") -> dict[str, str]:
    sections = tomllib.loads((Path(__file__).parent / f"{folder}{tongue}.toml").read_text(encoding="utf-8"))
    return {f"{section}.{name}": text for section, texts in sections.items() for name, text in texts.items()}


def tell(code: str, /, **facts: object) -> str:
    return phrases(language.get())[code].format(**facts).strip()


def tell_cause(cause: str, detail: str = "") -> str:
    return tell(f"cause.{cause}") + (f" ({detail})" if detail else "")


def tell_principal(principal: str) -> str:
    kind, _, name = principal.partition(":")
    return tell(f"asker.{kind}", name=name)


def local_time(at: str, zone: tzinfo | None = None) -> str:
    return f"{datetime.fromisoformat(at).astimezone(zone):%Y-%m-%d %H:%M}"


class Phrase:
    """A phrase that waits until it is known who reads it."""

    def __init__(self, code: str, /, **facts: object) -> None:
        self.code, self.facts = code, facts

    def __str__(self) -> str:
        return tell(self.code, **self.facts)
