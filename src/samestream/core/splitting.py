"""Markdown in pieces that each render alone: cut between blocks, else lines, else words, and never in an emoji."""

import re
from collections.abc import Iterator

import regex
from markdown_it import MarkdownIt

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")


def units(text: str) -> int:
    """Services count in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def split(markdown: str, limit: int) -> list[str]:
    pieces = [piece for block in _blocks(markdown.replace("\r\n", "\n")) for piece in _fitted(block, limit)]
    return [piece.strip("\n") for piece in _packed(pieces, limit) if piece.strip()]


def cut(text: str, limit: int, level: int = 0) -> list[str]:
    """Plain text. Joined again, the pieces are the text."""
    if units(text) <= limit:
        return [text]
    pattern = (r"[^\n]*\n|[^\n]+", r"[^ 。！？]*[ 。！？]|[^ 。！？]+", r"\X", r"(?s).")[level]
    return _packed([each for part in regex.findall(pattern, text) for each in cut(part, limit, level + 1)], limit)


def _blocks(markdown: str) -> Iterator[str]:
    lines = re.findall(r"[^\n]*\n|[^\n]+", markdown)
    tokens = MarkdownIt("js-default").disable("inline").parse(markdown.replace("\r", " "))
    starts = sorted(
        {0, *(token.map[0] for token in tokens if token.map and (not token.level or token.type == "fence"))}
    )
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield "".join(lines[start:end])


def _fitted(block: str, limit: int) -> list[str]:
    """A code block that is too long is closed, and opened again."""
    opening, _, code = block.partition("\n")
    if units(block) <= limit or not (fence := _FENCE.match(opening)) or units(opening) > limit // 4:
        return cut(block, limit)
    code, _, after = code.rpartition(fence[1]) if fence[1] in code else (code, "", "")
    pieces = cut(code, limit - units(opening) - len(fence[1]) - 3)
    closed = [f"{opening}\n{piece.removesuffix(chr(10))}\n{fence[1]}\n" for piece in pieces]
    return [*closed, *cut(after, limit)]


def _packed(pieces: list[str], limit: int) -> list[str]:
    packed: list[list[str]] = [[]]
    size = 0
    for piece in pieces:
        if size + units(piece) > limit and size:
            packed.append([])
            size = 0
        packed[-1].append(piece)
        size += units(piece)
    return ["".join(each) for each in packed]
