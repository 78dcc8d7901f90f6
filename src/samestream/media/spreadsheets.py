"""This module reads a workbook as CSV with the rows' numbers and the columns' letters. It runs in the reader's process.

The cells have their stored values, not as they are formatted, and hidden rows are there too. Two workbooks that read
alike therefore hold the same data.
"""

import csv
import io
from collections.abc import Sequence
from string import ascii_uppercase

from samestream.core.media.document_pages import heading
from samestream.media.file_contents import FileContents


def read_workbook(data: bytes) -> FileContents:
    """Return a list of the sheets, and then each of them under a heading."""
    from python_calamine import CalamineWorkbook, PasswordError

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        # The file's `lack` says so.
        return FileContents(kind="document", lack="locked")
    summaries = []
    sections = []
    for number, name in enumerate(workbook.sheet_names, start=1):
        rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
        summaries.append(f"{name} ({len(rows)} rows)")
        sections.append(f"{heading('Sheet', number, name)}\n{_as_csv(rows)}")
    return FileContents("\n".join([f"Sheets: {', '.join(summaries)}\n", *sections]), "document")


def _as_csv(rows: Sequence[Sequence[object]]) -> str:
    """Write the rows that are not empty."""
    if not rows:
        return ""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["row", *map(_column_name, range(len(rows[0])))])
    for number, row in enumerate(rows, start=1):
        cells = [_cell_text(value) for value in row]
        if any(cells):
            writer.writerow([number, *cells])
    return output.getvalue()


def _cell_text(value: object) -> str:
    # Every number is stored as a float, and a spreadsheet keeps 15 of its digits.
    return format(value, ".15g") if isinstance(value, float) else str(value)


def _column_name(index: int) -> str:
    """Return A for 0, Z for 25, AA for 26, and so on."""
    leading, last = divmod(index, len(ascii_uppercase))
    return (_column_name(leading - 1) if leading else "") + ascii_uppercase[last]
