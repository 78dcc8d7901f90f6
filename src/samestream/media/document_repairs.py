"""This module rewrites what the libraries would drop from a document in silence. It runs in the reader's process.

Only the copy that is being read is changed.
"""

import io
import re
import zipfile
from collections.abc import Callable
from typing import Any

from samestream.media.archives import unpack_member

WORD_TEXTS = r"word/(document[0-9]*|footnotes|endnotes)\.xml"
SHEETS = r"xl/worksheets/[^/]+\.xml"
CHAPTERS = r".*\.x?html?"
# Sheets are changed by patterns, since the tree of a large one would not fit in the reader's memory.
ERROR_CELL = re.compile(rb'(<c [^>]*)t="e"')
# A cell that names its type was calculated, though its result may be empty.
UNCALCULATED_CELL = re.compile(rb'(<c r="\w+"(?: s="[0-9]+")?)><f(?: [^>]*)?>([^<]+)</f>(?:<v ?/>|<v></v>)?</c>')
BOOK_NAMESPACES = 'xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops"'


def repair_word(data: bytes) -> bytes:
    """Keep raised digits apart from others, and keep non-breaking hyphens and the repeating rows of a form."""
    return _with_parts_repaired(data, WORD_TEXTS, _repair_word_text)


def repair_workbook(data: bytes) -> bytes:
    """Make text of each error, and of each formula that was never calculated."""
    return _with_parts_repaired(data, SHEETS, _repair_sheet)


def repair_book(data: bytes) -> bytes:
    """Make XML of each chapter that is only HTML."""
    return _with_parts_repaired(data, CHAPTERS, _repair_chapter)


def _with_parts_repaired(data: bytes, name_pattern: str, repair: Callable[[bytes], bytes]) -> bytes:
    if not zipfile.is_zipfile(io.BytesIO(data)):  # It is in one of Office's old formats.
        return data
    repaired = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(repaired, "w") as target:
        for member in source.infolist():
            part = unpack_member(source, member)
            if re.fullmatch(name_pattern, member.filename, re.IGNORECASE):
                part = repair(part)
            target.writestr(member.filename, part)
    return repaired.getvalue()


def _repair_word_text(part: bytes) -> bytes:
    from lxml import etree

    root = _parse(part)
    for hyphen in root.findall(".//{*}noBreakHyphen"):
        hyphen.tag = hyphen.tag.replace("noBreakHyphen", "t")
        hyphen.text = "-"
    for run in root.findall(".//{*}r"):
        text = run.find("{*}t")
        if text is not None and text.text and _is_raised(run) and not _is_raised(run.getprevious()):
            text.text = f"^{text.text}"
    # The innermost controls come first, since a repeating section is a control that holds one for each row.
    for control in reversed(root.findall(".//{*}sdt")):
        for row in control.findall("{*}sdtContent/{*}tr"):
            control.addprevious(row)
    return bytes(etree.tostring(root, encoding="utf-8"))


def _is_raised(run: Any) -> bool:
    alignment = None if run is None else run.find("{*}rPr/{*}vertAlign")
    return alignment is not None and "superscript" in alignment.values()


def _repair_sheet(part: bytes) -> bytes:
    with_errors = ERROR_CELL.sub(rb'\1t="str"', part)
    return UNCALCULATED_CELL.sub(rb'\1 t="str"><v>=\2</v></c>', with_errors)


def _repair_chapter(part: bytes) -> bytes:
    from bs4 import BeautifulSoup
    from lxml.etree import XMLSyntaxError

    try:
        _parse(part)
    except XMLSyntaxError:
        # This parser knows both HTML's `<br>` and XML's `<title/>`.
        page = BeautifulSoup(part, "html.parser")
        for element in page.select("script, style"):
            element.extract()
        return f"<html {BOOK_NAMESPACES}><body>{(page.body or page).decode_contents()}</body></html>".encode()
    return part


def _parse(part: bytes) -> Any:
    from lxml import etree

    return etree.fromstring(part, etree.XMLParser(resolve_entities=False, huge_tree=True))
