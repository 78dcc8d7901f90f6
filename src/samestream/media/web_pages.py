"""This module turns HTML into text, and decodes what a server sends. It runs in the reader's process."""

import re
from typing import TYPE_CHECKING

from samestream.media.file_contents import FileContents, RawFile

if TYPE_CHECKING:
    from bs4 import Tag

# The main content of a fetched page is looked for in this many of its bytes.
MAX_FETCHED_PAGE_BYTES = 3_000_000


def read_web_page(file: RawFile) -> FileContents:
    """Return a page as Markdown. Of a fetched one that is the main content, and of a file it is everything.

    A saved statement or booking has no part that could be left out.
    """
    from bs4 import BeautifulSoup

    from samestream.media import fetched_pages

    data = file.data[:MAX_FETCHED_PAGE_BYTES] if file.address else file.data
    page = BeautifulSoup(decode_as_declared(data, file.content_type), "lxml")
    if not file.address:
        return FileContents(_as_markdown(page), "html")
    labels = fetched_pages.resolve_links(page, file.address)
    content = fetched_pages.main_content(page)
    text = f"{_as_markdown(content)}\n\n{fetched_pages.other_links(content, labels)}"
    return FileContents(text.strip(), "html")


def decode_as_declared(data: bytes, content_type: str) -> str:
    """Decode as a browser does: by the byte order mark, the header or the page's own tag. A bad byte is replaced."""
    from w3lib.encoding import html_to_unicode

    _, text = html_to_unicode(content_type, data)
    return text


def _as_markdown(element: "Tag") -> str:
    from markdownify import MarkdownConverter

    # A saved page holds its pictures as long addresses, which say nothing.
    converter = MarkdownConverter(heading_style="ATX", strip=["img"], escape_asterisks=False, escape_underscores=False)
    return re.sub(r"\n\s*\n", "\n\n", converter.convert_soup(element)).strip()
