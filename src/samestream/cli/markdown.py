"""Markdown as it streams: finished blocks go to the scrollback, and only the last is drawn again."""

import io
import os
import shutil

from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown

from samestream.cli.output import inert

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
    out = io.StringIO()
    colours = None if os.environ.get("NO_COLOR") else "standard"
    width = max(shutil.get_terminal_size().columns - 1, 20)
    Console(file=out, force_terminal=True, color_system=colours, width=width).print(markdown)  # type: ignore[arg-type]
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines()).strip("\n")


def split_finished(text: str) -> tuple[str, str]:
    """The blocks that no later text can change, and the rest."""
    whole_lines = text[: text.rfind("\n") + 1]
    starts = [token.map[0] for token in _parser.parse(whole_lines) if token.level == 0 and token.map]
    if len(starts) < 2:
        return "", text
    lines = text.split("\n")
    return "\n".join(lines[: starts[-1]]), "\n".join(lines[starts[-1] :])
