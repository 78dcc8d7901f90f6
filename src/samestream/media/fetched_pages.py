"""This module decides what a model is shown of a fetched page. It runs in the reader's process.

It goes by the page's own structure. Libraries that guess at the main content also drop headings, lists and code, and
a model cannot tell that they are missing. Links are made whole, since only such addresses can be followed unasked.
"""

from urllib.parse import urldefrag, urljoin

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString

from samestream.core.text import clip_text

MAX_LISTED_LINKS = 2000
MAX_LABEL_CHARS = 80
MAX_ADDRESS_CHARS = 500
MIN_LINKS_OF_MENU = 4

NEVER_SHOWN = "script, style, template, svg"
MAIN_CONTENT = "main, [role=main]"
# A menu that was never closed holds the rest of the page.
NAVIGATION = ":is(nav, [role=navigation]):not(:has(h1, article, main))"
FOOTERS = "footer:not(article footer, section footer, blockquote footer), [role=contentinfo]"


def resolve_links(page: BeautifulSoup, page_url: str) -> dict[str, str]:
    """Give each link its whole address, or none if it cannot be fetched. Return a label for each address."""
    base = page.select_one("base[href]")
    base_url = (base and _resolve(page_url, str(base["href"]))) or page_url
    labels: dict[str, str] = {}
    for anchor in page.find_all("a"):
        address = _resolve(base_url, str(anchor.get("href") or page_url))
        anchor.attrs = {}
        if address and address != page_url:
            anchor["href"] = address
            label = clip_text(" ".join(anchor.get_text().split()), MAX_LABEL_CHARS)
            labels[address] = labels.get(address) or label
    return labels


def main_content(page: BeautifulSoup) -> Tag:
    """Take the menus and the footer out of the page, and return the part that it marks as its content, or all of it."""
    for element in page.select(NEVER_SHOWN):
        element.extract()
    marked = [element for element in page.select(MAIN_CONTENT) if element.get_text(strip=True)]
    outermost = [element for element in marked if not element.css.match(f":is({MAIN_CONTENT}) *")]
    content = outermost[0] if len(outermost) == 1 else page
    for element in content.select(NAVIGATION):
        element.extract()
    if content is page:
        menus = [element for element in page.find_all(["ul", "div"]) if _is_menu(element)]
        for element in [*menus, *page.select(FOOTERS)]:
            element.extract()
    return content


def other_links(content: Tag, labels: dict[str, str]) -> str:
    """List the links that the content does not show. Those of the menus are what leads on from a site's front page."""
    anchors = [anchor for anchor in content.find_all("a") if not anchor.find_parent(["pre", "code"])]
    shown = {anchor.get("href") for anchor in anchors if anchor.get_text(strip=True)}
    others = [f"- [{label}]({address})" for address, label in labels.items() if address not in shown]
    return "\n".join(["Other links:", *others[:MAX_LISTED_LINKS]]) if others else ""


def _is_menu(element: Tag) -> bool:
    """Return whether an element holds nothing but links, each so short that the list of other links has all of it."""
    texts = (each for each in element.descendants if isinstance(each, NavigableString) and each.get_text(strip=True))
    if not all(text.find_parent("a", href=True) for text in texts):
        return False
    anchors = [anchor for anchor in element.find_all("a") if anchor.get_text(strip=True)]
    labels = [anchor.get_text(strip=True) for anchor in anchors]
    # That list has only one label for each address.
    if len({anchor.get("href") for anchor in anchors}) < len(set(labels)):
        return False
    return len(labels) >= MIN_LINKS_OF_MENU and max(map(len, labels)) <= MAX_LABEL_CHARS


def _resolve(base_url: str, target: str) -> str:
    """Return the whole address of a link, or nothing if it cannot be fetched."""
    try:
        address = urldefrag(urljoin(base_url, target.strip())).url.replace(" ", "%20")
    except ValueError:
        # Pages hold malformed links, which lead nowhere.
        return ""
    is_usable = address.startswith(("http://", "https://")) and len(address) <= MAX_ADDRESS_CHARS
    return address if is_usable else ""
