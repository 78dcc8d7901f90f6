"""This module renders Markdown and wrapped text for the terminal. It is slow to import, because it loads `rich`."""

import io
import os
import re
import shutil
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import Markdown, TableElement
from rich.table import Table
from rich.text import Text

from samestream.cli.terminal.output import paint, sanitize

MIN_COLUMNS = 20

# HTML, link references and images are not parsed, because text such as <name> or an address would then not be shown.
_PARSER = MarkdownIt("js-default").disable(["reference", "image"])

# CommonMark sees no emphasis in **注意：**请, because the stars touch punctuation.
# An invisible character is therefore put between the two for the parse, and taken out afterwards.
INVISIBLE_SEPARATOR = "\u2063"
CHINESE_PUNCTUATION = "[\u2018-\u201f\u3001-\u301f\uff01-\uff0f\uff1a-\uff1f]"
_BETWEEN_STARS_AND_PUNCTUATION = re.compile(rf"(?<={CHINESE_PUNCTUATION})(?=\*\*)|(?<=\*\*)(?={CHINESE_PUNCTUATION})")


class StreamedMarkdown(NamedTuple):
    """This holds Markdown that is still arriving, split before its last block."""

    finished: str  # No later text can change these blocks.
    unfinished: str


def render_markdown(text: str) -> str:
    """Return the Markdown as text with ANSI styles, laid out for the terminal's present width."""
    markdown = _MarkdownWithWholeTables("", code_theme="ansi_dark", hyperlinks=False)
    markdown.parsed = _PARSER.parse(_BETWEEN_STARS_AND_PUNCTUATION.sub(INVISIBLE_SEPARATOR, sanitize(text)))
    for block in markdown.parsed:
        _prepare_token(block)
        for child in block.children or []:
            _prepare_token(child)
    return _render(markdown)


def print_wrapped(text: str, colour: str | None = None, end: str = "\n") -> None:
    """Print plain text on stdout, broken between words."""
    wrapped = _render(Text(sanitize(text)))
    print(paint(wrapped, colour), end=end)


def split_finished(text: str) -> StreamedMarkdown:
    """Split off the blocks that are finished. They are printed once, and only the rest is drawn again as it grows."""
    # A line that is not yet whole may still turn out to belong to the block before it.
    whole_lines = text[: text.rfind("\n") + 1]
    block_starts = [token.map[0] for token in _PARSER.parse(whole_lines) if token.level == 0 and token.map]
    if len(block_starts) < 2:
        return StreamedMarkdown(finished="", unfinished=text)
    lines = text.split("\n")
    last_start = block_starts[-1]
    return StreamedMarkdown(finished="\n".join(lines[:last_start]), unfinished="\n".join(lines[last_start:]))


class _WholeTable(TableElement):
    """This draws a table whose long cells go on in the next line, where `rich` would cut them short."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for renderable in super().__rich_console__(console, options):
            if isinstance(renderable, Table):
                for column in renderable.columns:
                    column.overflow = "fold"
            yield renderable


class _MarkdownWithWholeTables(Markdown):
    """This draws Markdown as `rich` does, except for its tables."""

    elements = Markdown.elements | {"table_open": _WholeTable}


def _prepare_token(token: Token) -> None:
    # It is sanitized again, because the parser has turned an entity such as &#27; into a control character.
    token.content = sanitize(token.content.replace(INVISIBLE_SEPARATOR, ""))
    # Markdown joins the lines of a paragraph, but in a chat a new line is meant as one.
    if token.type == "softbreak":
        token.type = "hardbreak"


def _render(renderable: RenderableType) -> str:
    """Return what `rich` would print, without the spaces and blank lines that it pads with."""
    buffer = io.StringIO()
    width = max(shutil.get_terminal_size().columns - 1, MIN_COLUMNS)
    colour_system: Literal["standard"] | None = None if os.environ.get("NO_COLOR") else "standard"
    Console(file=buffer, force_terminal=True, color_system=colour_system, width=width).print(renderable)
    lines = [line.rstrip() for line in buffer.getvalue().splitlines()]
    return "\n".join(lines).strip("\n")
