"""This module reads a reply's Markdown into styled text, from which each chat app makes its own format."""

import re

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from samestream.core.channels.styled_text import Span, StyledText

_STYLE_BY_NODE_TYPE = {
    "strong": "bold",
    "heading": "bold",
    "th": "bold",
    "em": "italic",
    "s": "strikethrough",
    "code_inline": "code",
}
_TEXT_BY_NODE_TYPE = {"softbreak": "\n", "hardbreak": "\n", "hr": "———"}
# This text goes between the children of a node.
_SEPARATOR_BY_NODE_TYPE = {
    "root": "\n\n",
    "blockquote": "\n\n",
    "bullet_list": "\n",
    "ordered_list": "\n",
    "list_item": "\n",
    "table": "\n",
    "thead": "\n",
    "tbody": "\n",
    "tr": " | ",
}
_CODE_BLOCK_TYPES = ("fence", "code_block")


def parse_markdown(markdown: str) -> StyledText:
    """Turn Markdown into styled text. Whatever is not Markdown, such as HTML, stays as it was typed."""
    writer = _TreeWriter()
    try:
        tree = SyntaxTreeNode(MarkdownIt("js-default").parse(markdown))
        writer.write_node(tree, list_depth=0)
    except RecursionError:
        # A long line of underscores is read as emphasis within emphasis, too deep to walk. It is sent as it is.
        return StyledText(markdown, [])
    return StyledText("".join(writer.fragments), writer.spans)


class _TreeWriter:
    """This collects the text and the spans of a Markdown tree."""

    def __init__(self) -> None:
        self.fragments: list[str] = []
        self.spans: list[Span] = []
        self._length = 0

    def write_node(self, node: SyntaxTreeNode, list_depth: int) -> None:
        """Write a node and its children, and then add its span. So a span comes after those inside it."""
        start = self._length
        self._write(_own_text(node, list_depth))

        child_depth = list_depth + 1 if node.type == "list_item" else list_depth
        for index, child in enumerate(node.children):
            if index > 0:
                self._write(_SEPARATOR_BY_NODE_TYPE.get(node.type, ""))
            self.write_node(child, child_depth)

        if node.type in ("link", "image"):
            self._finish_link(node, start)
        elif self._length > start:
            self._add_span(node, start)

    def _finish_link(self, node: SyntaxTreeNode, start: int) -> None:
        """Make the text since `start` a link. If there is none, or the address is not on the web, show the address."""
        address = str(node.attrs.get("href") or node.attrs.get("src") or "")
        if re.match("https?://", address) and self._length > start:
            self.spans.append(Span("text_link", start, self._length, address))
        elif address:
            self._write(f" ({address})")

    def _add_span(self, node: SyntaxTreeNode, start: int) -> None:
        """Give the text since `start` the node's style, if it has one."""
        if node.type in _CODE_BLOCK_TYPES:
            language = node.info.strip().partition(" ")[0]
            self.spans.append(Span("pre", start, self._length, language))
        elif node.type == "blockquote":
            # Chat apps cannot nest a quote in another block.
            if node.parent and node.parent.is_root:
                self.spans.append(Span("blockquote", start, self._length))
        elif node.type in _STYLE_BY_NODE_TYPE:
            self.spans.append(Span(_STYLE_BY_NODE_TYPE[node.type], start, self._length))

    def _write(self, text: str) -> None:
        self.fragments.append(text)
        self._length += len(text)


def _own_text(node: SyntaxTreeNode, list_depth: int) -> str:
    """Return the text that a node puts before its children."""
    if node.type in _CODE_BLOCK_TYPES:
        return node.content.removesuffix("\n")
    if node.type in ("text", "code_inline"):
        return node.content
    if node.type == "list_item":
        indent = "  " * list_depth
        number = node.info
        return f"{indent}{number}. " if number else f"{indent}• "
    return _TEXT_BY_NODE_TYPE.get(node.type, "")
