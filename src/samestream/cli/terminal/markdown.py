"""Markdown as it streams: finished blocks go to the scrollback, and only the last is drawn again."""

import io
import os
import re
import shutil
from typing import Literal

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import Markdown, TableElement
from rich.table import Table
from rich.text import Text

from samestream.cli.terminal.output import inert, paint

# As HTML, a reference or an image, text such as <name> or an address would vanish from the screen.
_parser = MarkdownIt("js-default").disable(["reference", "image"])
# CommonMark sees no emphasis in **注意：**请, as the stars touch punctuation. For the parse, a joint stands between.
JOINT, PUNCTUATION = "\u2063", "[\u2018-\u201f\u3001-\u301f\uff01-\uff0f\uff1a-\uff1f]"
_touching = re.compile(rf"(?<={PUNCTUATION})(?=\*\*)|(?<=\*\*)(?={PUNCTUATION})")


class _WholeTable(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {"table_open": _WholeTable}


def drawn(text: str) -> str:
    """As ANSI text, for the terminal's present width."""
    markdown = _Markdown("", code_theme="ansi_dark", hyperlinks=False)
    markdown.parsed = _parser.parse(_touching.sub(JOINT, inert(text)))
    for block in markdown.parsed:
        for token in (block, *(block.children or [])):
            token.content = inert(token.content.replace(JOINT, ""))  # only now has &#27; become a character
            if token.type == "softbreak":
                token.type = "hardbreak"  # in a chat, a new line means one
    return _rendered(markdown)


def print_wrapped(text: str, colour: str | None = None, end: str = "\n") -> None:
    """Plain text, broken between words."""
    print(paint(_rendered(Text(inert(text))), colour), end=end)


def _rendered(thing: RenderableType) -> str:
    out, width = io.StringIO(), max(shutil.get_terminal_size().columns - 1, 20)
    colours: Literal["standard"] | None = None if os.environ.get("NO_COLOR") else "standard"
    Console(file=out, force_terminal=True, color_system=colours, width=width).print(thing)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines()).strip("\n")


def split_finished(text: str) -> tuple[str, str]:
    """The blocks that no later text can change, and the rest."""
    whole_lines = text[: text.rfind("\n") + 1]
    starts = [token.map[0] for token in _parser.parse(whole_lines) if token.level == 0 and token.map]
    if len(starts) < 2:
        return "", text
    lines = text.split("\n")
    return "\n".join(lines[: starts[-1]]), "\n".join(lines[starts[-1] :])
