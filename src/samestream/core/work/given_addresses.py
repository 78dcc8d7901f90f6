"""This module tells an address that was given to a model from one that it composed.

A composed address can carry anything that the model knows. A given one carries only the choice of it.
"""

import re
from collections.abc import Iterable
from typing import Literal, TypeAlias
from urllib.parse import quote, unquote, unquote_plus

from samestream.core.text import parse_json
from samestream.core.work.browser_rules import REF

AddressSource: TypeAlias = Literal[
    "asked_for",  # It stands in what the owner said in this very turn, and has not been fetched since.
    "given",  # It stands in other words of the owner's, in a search result or in a fetched page.
    "composed",
]

_SCHEME = re.compile(r"\Ahttps?://", re.IGNORECASE)
# An address does not begin in the middle of a word, of a mail address or of another address.
_BEGINNING = r"(?<![A-Za-z0-9@./=%_-])"
# It ends before any closing punctuation. Chinese sets no space after it, so any character outside ASCII ends it too.
_ENDING = r"""(?=[.,;:!?'*_]*(?:\Z|[\s<>"`|#)\]]|[^\x00-\x7f]))"""
_ASCII = "".join(map(chr, range(128)))


def stands_in(address: str, text: str, *, may_lack_scheme: bool = False) -> bool:
    """Return whether the text holds the whole address, letter for letter, with its fragment if it has one.

    People write "example.org" for "https://example.org/", which `may_lack_scheme` allows.
    """
    spellings = _spellings_of(address)
    if may_lack_scheme:
        spellings |= {_SCHEME.sub("", spelling) for spelling in spellings}
    return any(re.search(_BEGINNING + re.escape(each) + _ENDING, text) for each in spellings if each in text)


def is_echo(address: str, *, written_before: Iterable[str], sent: Iterable[str]) -> bool:
    """Return whether an address in a result only gives back what the model itself wrote.

    That is so if the address is in a text that the model had `written_before`, such as a query or a file. It is also so
    if the address holds the whole of a text that was `sent` to get this result, as an engine's link to another
    site's search does. The owner's own words are no exception, since a secret is among those.
    """
    plain_address = _plain(_SCHEME.sub("", _without_fragment(address))).rstrip("/")
    if any(plain_address in _plain(text) for text in written_before):
        return True
    return any(_plain(text) in _plain(_SCHEME.sub("", address.strip())) for text in sent)


def texts_composed_in(arguments: str) -> list[str]:
    """Return the texts in the JSON arguments of a call or an order.

    The address of a fetch is left out. If it was composed its page gives no links, and a later search may well find it.
    So is the ref of a link that the browser follows, which is the page's own word.
    """
    try:
        unread = [parse_json(arguments)]
    except (ValueError, RecursionError):
        # Such a call was refused, so its words went nowhere.
        return []
    texts = []
    while unread:
        value = unread.pop()
        if isinstance(value, dict):
            unread += [inner for name, inner in value.items() if not _names_a_link(name, inner)]
        elif isinstance(value, list):
            unread += value
        elif isinstance(value, str) and value.strip():
            texts.append(value)
    return texts


def _names_a_link(name: str, value: object) -> bool:
    return name == "url" or (name == "click" and bool(REF.fullmatch(str(value))))


def _spellings_of(address: str) -> set[str]:
    """Return the few ways to write the same request. With more, the choice among them could carry a message."""
    written = address.strip()
    spellings = {written}
    readable = unquote(written)
    if quote(readable, safe=_ASCII) == written:
        spellings.add(readable)
    site, _, path = _SCHEME.sub("", written).partition("/")
    if not path and not {"?", "#"} & set(site):
        spellings |= {written.removesuffix("/"), written.removesuffix("/") + "/"}
    return spellings


def _without_fragment(address: str) -> str:
    return address.strip().partition("#")[0]


def _plain(text: str) -> str:
    return unquote_plus(text).strip().casefold()
