"""This module holds styled text, which is plain text with spans of style, and splits it into pieces that fit."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode


class Span(NamedTuple):
    """This gives one style to the characters from `start` up to `end`. Styles have the names that Telegram uses."""

    style: str
    start: int
    end: int
    detail: str = ""  # This is a link's address, or the language of a block of code.


class StyledText(NamedTuple):
    """This is text without any marks, and the spans that style it."""

    text: str
    spans: list[Span]

    def within(self, start: int, end: int) -> "StyledText":
        """Return that slice of the text, with the parts of the spans that lie in it."""
        spans = []
        for span in self.spans:
            span_start = max(span.start, start)
            span_end = min(span.end, end)
            if span_start < span_end:
                spans.append(span._replace(start=span_start - start, end=span_end - start))
        return StyledText(self.text[start:end], spans)

    def runs(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Yield each stretch of text in which no style changes, with a map from its styles to their details."""
        edges = {0, len(self.text)}
        for span in self.spans:
            edges.update((span.start, span.end))
        for start, end in pairwise(sorted(edges)):
            styles = {span.style: span.detail for span in self.spans if span.start <= start < span.end}
            yield self.text[start:end], styles


class _Cut(NamedTuple):
    """This is one way to cut text: a pattern whose matches are the parts."""

    pattern: str
    keeps_code_whole: bool


# Text that is too long is cut in the first of these ways, and each part that is still too long in the next.
_CUTS = (
    _Cut(r"(?s).*?\n\n|.+", keeps_code_whole=True),  # Cut between blocks.
    _Cut(r"(?s).*?\n|.+", keeps_code_whole=True),  # Cut between lines.
    _Cut(r"(?s).*?[ 。！？]|.+", keeps_code_whole=False),  # Cut between words, or Chinese sentences.
    _Cut(r"\X", keeps_code_whole=False),  # Cut between graphemes, so that an emoji stays whole.
    _Cut(r"(?s).", keeps_code_whole=False),  # Cut anywhere.
)


def units(text: str) -> int:
    """Return the length of a text in UTF-16 code units, which is how the services count."""
    return len(text.encode("utf-16-le")) // 2


def split(whole: StyledText, longest: int, most_spans: int) -> list[StyledText]:
    """Split the text into pieces of at most `longest` UTF-16 units and `most_spans` spans. None is blank.

    A block of code that fits in a piece is never cut, and one that does not fit is still code in each piece.
    """
    cutter = _Cutter(whole, longest, most_spans)

    # Parts are joined for as long as they fit together.
    starts = [0]
    previous_end = 0
    for part_end in cutter.part_ends(0, len(whole.text), level=0):
        if not cutter.fits(starts[-1], part_end):
            starts.append(previous_end)
        previous_end = part_end

    pieces = []
    for start, end in pairwise([*starts, previous_end]):
        text = whole.text[start:end].rstrip("\n")
        if text.strip():
            pieces.append(whole.within(start, start + len(text)))
    return pieces


class _Cutter:
    """This finds the places at which one text may be cut."""

    def __init__(self, whole: StyledText, max_units: int, max_spans: int) -> None:
        self._text = whole.text
        self._spans = whole.spans
        self._code_blocks = [span for span in whole.spans if span.style == "pre"]
        self._max_units = max_units
        self._max_spans = max_spans

    def fits(self, start: int, end: int) -> bool:
        """Return whether that range can be one piece. The cheap tests come first, as this is asked for every part."""
        if end - start > self._max_units or units(self._text[start:end]) > self._max_units:
            return False
        if len(self._spans) <= self._max_spans:
            return True
        return len(_overlapping(self._spans, start, end)) <= self._max_spans

    def part_ends(self, start: int, end: int, level: int) -> Iterator[int]:
        """Yield the end of each part of that range, cutting no finer than is needed for the part to fit."""
        if level == len(_CUTS) or self.fits(start, end):
            yield end
            return
        cuts = self._cuts_within(start, end, _CUTS[level])
        for part_start, part_end in pairwise([start, *cuts, end]):
            yield from self.part_ends(part_start, part_end, level + 1)

    def _cuts_within(self, start: int, end: int, cut: _Cut) -> list[int]:
        """Return the places strictly inside that range at which it is cut in this way."""
        parts = regex.findall(cut.pattern, self._text[start:end])
        edges = list(accumulate(map(len, parts), initial=start))
        places = edges[1:-1]
        if not cut.keeps_code_whole:
            return places
        blocks = [block for block in _overlapping(self._code_blocks, start, end) if self.fits(block.start, block.end)]
        return [place for place in places if not any(block.start < place < block.end for block in blocks)]


def _overlapping(spans: list[Span], start: int, end: int) -> list[Span]:
    return [span for span in spans if span.start < end and span.end > start]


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


def rendered(markdown: str) -> StyledText:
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
