"""Markdown as it streams: finished blocks go to the scrollback, and only the last is drawn again."""

import io
import os
import shutil
from typing import Literal

from markdown_it import MarkdownIt
from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.text import Text

from samestream.cli.output import inert, paint

_parser = MarkdownIt("js-default")  # as HTML, a tag such as <name> would vanish from the screen


def drawn(text: str) -> str:
    """As ANSI text, for the terminal's present width."""
    markdown = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    markdown.parsed = _parser.parse(inert(text))
    for token in markdown.parsed:
        for child in token.children or []:
            child.content = inert(child.content)  # an entity such as &#27; has just become a character
            if child.type == "softbreak":
                child.type = "hardbreak"  # in a chat, a new line means one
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
