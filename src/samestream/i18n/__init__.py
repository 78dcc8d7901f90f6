"""This package holds everything that the owner is told, in English and in Chinese.

The phrases are in en.toml and zh.toml, and those of the web pages are in web/. A phrase's code is the name of its table
and its key, such as "config.missing". Its text is a format string, whose fields are called facts.
"""

import os
import tomllib
from contextvars import ContextVar
from datetime import datetime, tzinfo
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

Language: TypeAlias = Literal["en", "zh"]


def language_of(tag: str) -> Language:
    """Return the language for a locale's name or an Accept-Language header. All but Chinese get English."""
    return "zh" if tag.lower().startswith("zh") else "en"


_LOCALE = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
_DEFAULT_LANGUAGE = language_of(_LOCALE)

# This is a context variable because the resident answers each caller in that caller's own language.
current_language: ContextVar[Language] = ContextVar("language", default=_DEFAULT_LANGUAGE)


class Phrase:
    """This holds a phrase's code and facts until it is known who reads it.

    `str` gives its text in the current language.
    """

    def __init__(self, code: str, /, **facts: object) -> None:
        self.code = code
        self.facts = facts
        self.audience = "owner"

    def heard_by(self, audience: str) -> "Phrase":
        """Mark the phrase as one that quotes text of this audience, and return it."""
        self.audience = audience
        return self

    def __str__(self) -> str:
        return tell(self.code, **self.facts)


def tell(code: str, /, **facts: object) -> str:
    """Return the text of a phrase in the current language, with its facts filled in."""
    template = load_phrases(current_language.get())[code]
    return template.format(**facts).strip()


def tell_cause(cause: str, detail: str = "") -> str:
    """Say why a request to a model failed, with the detail in brackets if there is one."""
    text = tell(f"cause.{cause}")
    if detail:
        return f"{text} ({detail})"
    return text


def tell_principal(principal: str) -> str:
    """Say on whose authority a thing is done. A principal is "owner", or a kind and a name such as "job:12"."""
    kind, _, name = principal.partition(":")
    return tell(f"asker.{kind}", name=name)


def format_local_time(at: str, zone: tzinfo | None = None) -> str:
    """Format an RFC 3339 time to the minute, in this zone or else in the machine's."""
    when = datetime.fromisoformat(at).astimezone(zone)
    return f"{when:%Y-%m-%d %H:%M}"


@cache
def load_phrases(language_code: Language, folder: str = "") -> dict[str, str]:
    """Return the phrases of one language by their codes. With the folder "web/", they are those of the pages."""
    path = Path(__file__).parent / f"{folder}{language_code}.toml"
    tables = tomllib.loads(path.read_text(encoding="utf-8"))
    return {f"{table}.{key}": text for table, texts in tables.items() for key, text in texts.items()}
