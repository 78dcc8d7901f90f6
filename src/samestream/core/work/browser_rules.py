"""This module holds the browser's rules: which requests a page may send, and what its files are called.

Code cannot know what is an order or a payment. It can know that a request may change something, and that the model has
touched the page. Such a request is held back unless the owner has approved a submit.
"""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import urlsplit

from samestream.core.work.command_hosts import HTTP_PORT, HTTPS_PORT, Endpoint, parse_endpoint

READING_METHODS = ("GET", "HEAD", "OPTIONS")
REF = re.compile(r"(?:f\d{1,6})?e\d{1,9}")
# These keys write no text, so they cannot spell anything into a password field.
KEYS = (
    "Enter",
    "Escape",
    "Tab",
    "ArrowDown",
    "ArrowUp",
    "ArrowLeft",
    "ArrowRight",
    "PageDown",
    "PageUp",
    "Home",
    "End",
)
MAX_STEM_CHARS = 50
MAX_SUFFIX_CHARS = 10


class Restraints(NamedTuple):
    """This says what the open page may not do at present."""

    holds_changes: bool = False  # The model has touched the page, so it may send only what reads.
    site: str = ""  # The page may have the model's words in it, so it must not carry them to another site.


def holds_back(restraints: Restraints, method: str) -> bool:
    return restraints.holds_changes and method.upper() not in READING_METHODS


def may_go_to(restraints: Restraints, address: str) -> bool:
    """Return whether the page itself may go to that address. As with `fetch`, it may add or drop "www."."""
    return not restraints.site or site_of(address).removeprefix("www.") == restraints.site.removeprefix("www.")


def endpoint_of(address: str) -> Endpoint | None:
    """Return where an address on the web leads, or None for any other address."""
    try:
        url = urlsplit(address)
    except ValueError:
        # It is no address at all.
        return None
    if url.scheme not in ("http", "https"):
        return None
    return parse_endpoint(url.netloc, HTTP_PORT if url.scheme == "http" else HTTPS_PORT)


def site_of(address: str) -> str:
    """Return an address's host as grants name it, or "" if it has none."""
    endpoint = endpoint_of(address)
    return endpoint.host if endpoint else ""


def frame_of(ref: str) -> str:
    """Return the part of a ref that all the refs of its frame share."""
    return ref.rpartition("e")[0]


def safe_file_name(suggested: str, number: int = 1) -> str:
    """Return a name that is no path, is not hidden, and needs no quoting. A `number` above 1 tells it from others."""
    stem, dot, suffix = unicodedata.normalize("NFKC", suggested).rpartition(".")
    if not (dot and suffix.isascii() and suffix.isalnum() and len(suffix) <= MAX_SUFFIX_CHARS):
        stem += dot + suffix
        suffix = ""
    stem = re.sub(r"[^\w.-]+", "_", stem)[:MAX_STEM_CHARS].strip("._-") or "download"
    if number > 1:
        stem = f"{stem}-{number}"
    return f"{stem}.{suffix}" if suffix else stem
