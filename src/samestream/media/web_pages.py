"""This module turns HTML into text, and decodes what a server sends. It runs in the reader's process."""

import re

from samestream.media.file_contents import FileContents, RawFile
from samestream.media.page_links import with_links

# The main content of a fetched page is looked for in this many of its bytes.
MAX_FETCHED_PAGE_BYTES = 3_000_000


def read_web_page(file: RawFile) -> FileContents:
    """Return a page as Markdown. Of a fetched one that is the main content, and of a file it is everything."""
    if file.address:
        html = decode_as_declared(file.data[:MAX_FETCHED_PAGE_BYTES], file.content_type)
        return FileContents(with_links(_main_content(html), html, file.address), "html")
    return FileContents(_whole_page(decode_as_declared(file.data, file.content_type)), "html")


def decode_as_declared(data: bytes, content_type: str) -> str:
    """Decode as a browser does: by the byte order mark, the header or the page's own tag. A bad byte is replaced."""
    from w3lib.encoding import html_to_unicode

    _, text = html_to_unicode(content_type, data)
    return text


def _main_content(html: str) -> str:
    """Return a page without its menus and footers, or all of its text if no main content is found."""
    import trafilatura

    # A stray menu costs a few tokens, but a list that is left out gives a wrong answer.
    content = trafilatura.extract(html, output_format="markdown", include_links=True, favor_recall=True)
    return content or trafilatura.html2txt(html)


def _whole_page(html: str) -> str:
    """Return all that a page shows. A saved statement or booking has no part that could be left out."""
    from markdownify import markdownify

    # A saved page holds its pictures as long addresses, which say nothing.
    markdown = markdownify(html, heading_style="ATX", strip=["img"], escape_asterisks=False, escape_underscores=False)
    return re.sub(r"\n\s*\n", "\n\n", markdown).strip()
