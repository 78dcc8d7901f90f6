"""What the libraries would drop from a document in silence still reaches the model."""

import io
import re
import zipfile

import docx
import openpyxl
import pptx
import pytest
from lxml import etree
from pptx.chart.data import XyChartData
from pptx.enum.chart import XL_CHART_TYPE

import samples
from samestream.media.file_contents import RawFile
from samestream.media.formats import read_any

COMPATIBILITY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"


def text_of(document):
    saved = io.BytesIO()
    document.save(saved)
    return read_any(RawFile(saved.getvalue())).text


def wrap(element, outer_tag, inner_tag):
    outer = element.makeelement(outer_tag)
    element.addprevious(outer)
    etree.SubElement(outer, inner_tag).append(element)
    return outer


def test_word_keeps_numbers_apart():
    document = docx.Document()
    paragraph = document.add_paragraph("10")
    for digit in "12":
        paragraph.add_run(digit).font.superscript = True
    paragraph.add_run(" bees on pages 3").element.append(docx.oxml.OxmlElement("w:noBreakHyphen"))
    paragraph.add_run("4")
    assert text_of(document).strip() == "10^12 bees on pages 3-4"


def test_word_keeps_the_repeating_rows_of_a_form():
    document = docx.Document()
    table = document.add_table(3, 1)
    for cell, text in zip(table.column_cells(0), ["Item", "Slates", "Total"], strict=True):
        cell.text = text
    tags = docx.oxml.ns.qn("w:sdt"), docx.oxml.ns.qn("w:sdtContent")
    wrap(wrap(table.rows[1]._tr, *tags), *tags)
    assert re.findall(r"\w+", text_of(document)) == ["Item", "Slates", "Total"]


def test_a_workbook_shows_errors_and_formulas_that_have_no_value():
    workbook = openpyxl.Workbook()
    workbook.active.append([1, "=A1*2", "#N/A"])
    workbook.active.append(["#DIV/0!"])
    assert text_of(workbook).splitlines()[-2:] == ["1,1,=A1*2,#N/A", "2,#DIV/0!,,"]


def test_a_slide_keeps_a_shape_with_two_versions_and_the_x_values_of_a_chart():
    talk = pptx.Presentation()
    slide = talk.slides.add_slide(talk.slide_layouts[0])
    slide.shapes.title.text = "Area"
    wrap(slide.shapes.title.element, f"{COMPATIBILITY}AlternateContent", f"{COMPATIBILITY}Choice")
    points = XyChartData()
    points.add_series("Hives").add_data_point(111, 5)
    slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 0, 9, 9, points)
    assert text_of(talk) == "[Slide 1]\nArea\nChart\nX | 111\nHives | 5.0"


@pytest.mark.parametrize("markup", ["AT&T", "one<br>two", "a < b", "a&nbsp;b"])
def test_a_chapter_that_is_no_xml_is_read_to_its_end(markup):
    with zipfile.ZipFile(io.BytesIO(samples.document("survey.epub"))) as book:
        parts = {name: book.read(name).replace(b"The roof", f"{markup} The roof".encode()) for name in book.namelist()}
    text = read_any(RawFile(samples.archive(parts))).text
    assert "The roof needs new slates." in text
    assert "| Slates 瓦片 | 420 |" in text
