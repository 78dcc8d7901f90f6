"""Markdown as plain text with styled spans, in pieces cut between blocks, lines or words, never in an emoji."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

STYLES = {"strong": "bold", "heading": "bold", "th": "bold", "em": "italic", "s": "strikethrough"}
BETWEEN = {"root": "\n\n", "blockquote": "\n\n", "tr": " | "}
BETWEEN |= dict.fromkeys(("bullet_list", "ordered_list", "list_item", "table", "thead", "tbody"), "\n")
CUTS = (r"(?s).*?\n\n|.+", r"(?s).*?\n|.+", r"(?s).*?[ 。！？]|.+", r"\X", r"(?s).")


class Span(NamedTuple):
    style: str
    start: int
    end: int
    detail: str = ""  # a link's address, or the language of a block of code


class StyledText(NamedTuple):
    text: str
    spans: list[Span]

    def within(self, start: int, end: int) -> "StyledText":
        clipped = [s._replace(start=max(s.start, start) - start, end=min(s.end, end) - start) for s in self.spans]
        return StyledText(self.text[start:end], [span for span in clipped if span.start < span.end])

    def runs(self) -> Iterator[tuple[str, dict[str, str]]]:
        """The stretches in which no style changes, each with its styles and their details."""
        for start, end in pairwise(sorted({0, len(self.text), *(at for s in self.spans for at in (s.start, s.end))})):
            yield self.text[start:end], {s.style: s.detail for s in self.spans if s.start <= start < s.end}


def units(text: str) -> int:
    """Services count in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def rendered(markdown: str) -> StyledText:
    """Whatever is not Markdown, such as HTML, stays as it was typed."""
    text, spans = [], []
    at = 0

    def write(piece: str) -> None:
        nonlocal at
        text.append(piece)
        at += len(piece)

    def walk(node: Node, depth: int) -> None:
        start, style, detail = at, STYLES.get(node.type), ""
        address = str(node.attrs.get("href") or node.attrs.get("src") or "") if node.type in ("link", "image") else ""
        if node.type in ("fence", "code_block"):
            write(node.content.removesuffix("\n"))
            style, detail = "pre", node.info.strip().partition(" ")[0]
        elif node.type in ("text", "code_inline"):
            write(node.content)
            style = "code" if node.type == "code_inline" else None
        elif node.type == "list_item":
            write("  " * depth + (f"{node.info}. " if node.info else "• "))
        else:
            write({"softbreak": "\n", "hardbreak": "\n", "hr": "———"}.get(node.type, ""))
        for n, child in enumerate(node.children):
            write(BETWEEN.get(node.type, "") * bool(n))
            walk(child, depth + (node.type == "list_item"))
        if re.match("https?://", address) and at > start:
            style, detail = "text_link", address
        elif address:
            write(f" ({address})")
        elif node.type == "blockquote" and node.parent and node.parent.is_root:
            style = "blockquote"
        if style and at > start:
            spans.append(Span(style, start, at, detail))

    try:
        walk(Node(MarkdownIt("js-default").parse(markdown)), 0)
    except RecursionError:  # a long line of underscores is emphasis within emphasis
        return StyledText(markdown, [])
    return StyledText("".join(text), spans)


def split(whole: StyledText, longest: int, most_spans: int) -> list[StyledText]:
    """A block of code that fits is never cut, and one that does not is code in each piece."""
    code = [span for span in whole.spans if span.style == "pre"]

    def fits(start: int, end: int) -> bool:
        short = end - start <= longest and units(whole.text[start:end]) <= longest
        few = len(whole.spans) <= most_spans
        return short and (few or sum(span.start < end and span.end > start for span in whole.spans) <= most_spans)

    def ends(start: int, end: int, level: int) -> Iterator[int]:
        if level == len(CUTS) or fits(start, end):
            yield end
            return
        cuts = list(accumulate(map(len, regex.findall(CUTS[level], whole.text[start:end])), initial=start))
        kept = [s for s in code if s.start < end and s.end > start and level < 2 and fits(s.start, s.end)]
        cuts = [start, *(cut for cut in cuts[1:-1] if not any(s.start < cut < s.end for s in kept)), end]
        for first, last in pairwise(cuts):
            yield from ends(first, last, level + 1)

    bounds = [0, 0]
    for end in ends(0, len(whole.text), 0):
        if fits(bounds[-2], end):
            bounds[-1] = end
        else:
            bounds.append(end)
    pieces = [whole.within(start, start + len(whole.text[start:end].rstrip("\n"))) for start, end in pairwise(bounds)]
    return [piece for piece in pieces if piece.text.strip()]
