"""This module extracts the text of a PDF, and draws its pages. It runs in the reader's process."""

from typing import Any

from samestream.core.media.document_pages import heading
from samestream.core.media.picture_parts import MAX_PICTURES_AT_ONCE, MAX_SIDE_PIXELS
from samestream.core.text import clip_text
from samestream.media.file_contents import FileContents
from samestream.media.pictures import to_jpeg

MIN_PAGES_FOR_OUTLINE = 20
MAX_OUTLINE_LINES = 60
MAX_TITLE_CHARS = 80

# PDFium puts one of these in the place of a hyphen and the line break after it.
BROKEN_WORD_MARKS = str.maketrans("", "", "\ufffe\x02")


def read_pdf(data: bytes, page: int) -> FileContents:
    """Extract a PDF's text, with a heading for each page, and draw the `page` if one is given.

    There is no OCR. A scan has no text, so it gives pictures of its pages instead.
    """
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        return FileContents(kind="pdf", lack="locked" if is_locked else "damaged")
    document.init_forms()  # Otherwise a drawn page lacks what was filled into its fields.

    texts = [_text_of(each) for each in document]
    if any(texts):
        text = "\n\n".join(f"{heading('Page', number)}\n{each}" for number, each in enumerate(texts, start=1))
        text = _outline_of(document) + text
        drawn = (_draw(document[page - 1]),) if 0 < page <= len(document) else ()
        return FileContents(text, "pdf", pictures=drawn, picture_count=len(document))
    if not any(list(each.get_objects()) for each in document):
        return FileContents(kind="pdf", lack="no_text")
    indices = range(max(page, 1) - 1, len(document))[:MAX_PICTURES_AT_ONCE]
    pictures = tuple(_draw(document[index]) for index in indices)
    return FileContents(kind="pdf", pictures=pictures, picture_count=len(document))


def _outline_of(document: Any) -> str:
    """List a long PDF's chapters from its bookmarks. The page numbers that it prints are seldom those of the file."""
    if len(document) < MIN_PAGES_FOR_OUTLINE:
        return ""
    bookmarks = [each for each in document.get_toc() if each.level <= 1]
    if len(bookmarks) > MAX_OUTLINE_LINES:
        bookmarks = [each for each in bookmarks if each.level == 0][:MAX_OUTLINE_LINES]
    lines = []
    for bookmark in bookmarks:
        destination = bookmark.get_dest()
        index = destination.get_index() if destination else None
        if index is not None:
            title = clip_text(" ".join(bookmark.get_title().split()), MAX_TITLE_CHARS)
            lines.append(f"{'  ' * bookmark.level}- {title}: page {index + 1}")
    return "\n".join([f"Outline of the {len(document)} pages:", *lines, "", ""]) if lines else ""


def _text_of(page: Any) -> str:
    text: str = page.get_textpage().get_text_range()
    page.close()  # A long document would otherwise hold all its pages in memory.
    return text.translate(BROKEN_WORD_MARKS).replace("\r\n", "\n").strip()


def _draw(page: Any) -> bytes:
    scale = MAX_SIDE_PIXELS / max(page.get_size())
    return to_jpeg(page.render(scale=scale).to_pil())
