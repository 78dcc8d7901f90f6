"""This module shows a model a page's links as whole addresses, since only those can be followed unasked."""

import re
from urllib.parse import urldefrag, urljoin

from samestream.core.text import clip_text

MAX_LISTED_LINKS = 150
MAX_LABEL_CHARS = 80
MAX_ADDRESS_CHARS = 500

# The target of a link in Markdown can hold one pair of brackets, as many of Wikipedia's do.
_MARKDOWN_TARGET = re.compile(r"\]\(((?:[^()\n]|\([^()\n]*\))+)\)")


def with_links(text: str, html: str, page_url: str) -> str:
    """Return a page's text with its links made whole, followed by the links that the text has left out.

    The main content lacks menus and lists of links, which are what leads on from a site's front page.
    """
    from trafilatura import load_html  # It is slow to import.

    page = load_html(html)
    if page is None:
        return text
    bases = [str(base.get("href")) for base in page.iter("base") if base.get("href")]
    base_url = (bases and _resolve(page_url, bases[0])) or page_url

    address_by_target = {}
    label_by_address: dict[str, str] = {}
    for anchor in page.iter("a"):
        target = anchor.get("href") or ""
        address = _resolve(base_url, target)
        if address and address != page_url:
            address_by_target[target] = address
            label = clip_text(" ".join(anchor.text_content().split()), MAX_LABEL_CHARS)
            label_by_address[address] = label_by_address.get(address) or label

    text = _MARKDOWN_TARGET.sub(lambda link: f"]({address_by_target.get(link[1], link[1])})", text)
    in_text = set(_MARKDOWN_TARGET.findall(text))
    others = [f"- [{label}]({address})" for address, label in label_by_address.items() if address not in in_text]
    if not others:
        return text
    return "\n".join([text, "", "Other links:", *others[:MAX_LISTED_LINKS]]).strip()


def _resolve(base_url: str, target: str) -> str:
    """Return the whole address of a link, or nothing if it cannot be fetched."""
    try:
        address = urldefrag(urljoin(base_url, target.strip())).url.replace(" ", "%20")
    except ValueError:
        # Pages hold malformed links, which lead nowhere.
        return ""
    is_usable = address.startswith(("http://", "https://")) and len(address) <= MAX_ADDRESS_CHARS
    return address if is_usable else ""
