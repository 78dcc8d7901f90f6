"""This module writes HTML as Markdown, keeping what the library alone would drop. It runs in the reader's process."""

import re

from bs4 import Tag
from markdownify import MarkdownConverter

MAX_COLUMNS_OF_CELL = 1000
UNSHOWN_INPUTS = ("hidden", "password")


class _Converter(MarkdownConverter):
    """The library calls `convert_NAME` for each element of that name."""

    def convert_sup(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return f"^{text}" if text.strip() else text

    def convert_img(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        # A saved page holds its pictures as long addresses, which say nothing.
        description = str(element.get("alt", "")).strip()
        return f"(picture: {description})" if description else ""

    def convert_input(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        kind = str(element.get("type", "")).lower()
        if kind in ("checkbox", "radio"):
            return "[x]" if element.has_attr("checked") else "[ ]"
        value = element.get("value")
        return f"[{value}]" if value and kind not in UNSHOWN_INPUTS else ""

    def convert_option(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return f"[{text.strip()} (chosen)]" if element.has_attr("selected") else f"[{text.strip()}]"


def as_markdown(element: Tag) -> str:
    """Return what an element shows."""
    for table in element.select("table:has([rowspan])"):
        _fill_spanned_rows(table)
    # What is hidden may be another tab of the page, or a message that does not apply.
    for hidden in element.select("[hidden]:not(tr, tbody, ul, ol)"):
        if hidden.get_text(strip=True):
            hidden.insert(0, "(hidden) ")
    converter = _Converter(heading_style="ATX", escape_asterisks=False, escape_underscores=False)
    try:
        text = converter.convert_soup(element)
    except RecursionError:
        # Old pages never close their tags, and so are nested too deeply for the library.
        text = element.get_text("\n")
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def _fill_spanned_rows(table: Tag) -> None:
    """Put empty cells under each cell that spans rows, so that the cells beside them stay in their columns."""
    last_row_of_column: dict[int, int] = {}
    for number, row in enumerate(table.select(":scope > tr, :scope > * > tr")):
        column = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while last_row_of_column.get(column, -1) >= number:
                cell.insert_before(Tag(name="td"))
                column += 1
            last_row = number + _span(cell, "rowspan") - 1
            for _ in range(min(_span(cell, "colspan"), MAX_COLUMNS_OF_CELL)):
                last_row_of_column[column] = last_row
                column += 1


def _span(cell: Tag, attribute: str) -> int:
    value = str(cell.get(attribute, "")).strip()
    return max(int(value), 1) if value.isdecimal() else 1
