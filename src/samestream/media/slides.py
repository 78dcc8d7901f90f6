"""This module reads a PowerPoint file slide by slide. It runs in the reader's process."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from samestream.core.media.document_pages import heading
from samestream.media.file_contents import FileContents


def read_slides(data: bytes) -> FileContents | None:
    """Return each slide under its number, with its tables, the data of its charts and the speaker's notes."""
    from pptx import Presentation

    try:
        presentation = Presentation(io.BytesIO(data))
    except ValueError:
        # The library does not open a template or a slide show, so the caller reads that without numbers.
        return None
    sections = []
    for number, slide in enumerate(presentation.slides, start=1):
        _unwrap_alternatives(slide.element)
        lines = [heading("Slide", number), *_lines_of(slide.shapes)]
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes and notes.text.strip():
            lines.append(f"Notes: {notes.text}")
        # A line break within a paragraph comes as a vertical tab.
        sections.append("\n".join(filter(None, lines)).replace("\v", "\n"))
    return FileContents("\n\n".join(sections), "document")


def _unwrap_alternatives(slide: Any) -> None:
    """Bring out the shapes that are stored in two versions, as one with an equation is. The library passes them by."""
    for alternatives in slide.findall(".//{*}AlternateContent"):
        for shape in alternatives.findall("{*}Choice[1]/*"):
            alternatives.addprevious(shape)


def _lines_of(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):  # It is a group.
            yield from _lines_of(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield from (" | ".join(cell.text for cell in row.cells) for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            yield from _lines_of_chart(shape.chart)


def _lines_of_chart(chart: Any) -> Iterator[str]:
    try:
        for plot in chart.plots:
            yield " | ".join(["Chart", *map(str, plot.categories)])
            for series in plot.series:
                # The library has no public way to the X values of a scatter chart.
                if x_values := series._element.xpath("c:xVal//c:v/text()"):
                    yield " | ".join(["X", *x_values])
                yield " | ".join([series.name, *map(str, series.values)])
    except (ValueError, NotImplementedError):
        # The library does not know every type of chart, and the rest of the slide is still worth reading.
        yield "(A chart.)"
