"""This module turns HTML into text, and decodes what a server sends. It runs in the reader's process."""

from samestream.media.file_contents import FileContents, RawFile

# The main content of a fetched page is looked for in this many of its bytes.
MAX_FETCHED_PAGE_BYTES = 3_000_000
CUT_NOTE = f"(Only the first {MAX_FETCHED_PAGE_BYTES:,} bytes of this page were read.)"


def read_web_page(file: RawFile) -> FileContents:
    """Return a page as Markdown. Of a fetched one that is the main content, and of a file it is everything.

    A saved statement or booking has no part that could be left out.
    """
    from bs4 import BeautifulSoup

    from samestream.media import fetched_pages
    from samestream.media.page_markdown import as_markdown

    data = file.data[:MAX_FETCHED_PAGE_BYTES] if file.address else file.data
    page = BeautifulSoup(decode_as_declared(data, file.content_type), "lxml")
    if not file.address:
        return FileContents(as_markdown(page), "html")
    labels = fetched_pages.resolve_links(page, file.address)
    content = fetched_pages.main_content(page)
    note = CUT_NOTE if len(data) < len(file.data) else ""
    sections = [note, as_markdown(content), fetched_pages.other_links(content, labels)]
    return FileContents("\n\n".join(filter(None, sections)), "html")


def decode_as_declared(data: bytes, content_type: str) -> str:
    """Decode as a browser does: by the byte order mark, the header or the page's own tag. A bad byte is replaced."""
    from w3lib.encoding import html_to_unicode

    _, text = html_to_unicode(content_type, data)
    return text
