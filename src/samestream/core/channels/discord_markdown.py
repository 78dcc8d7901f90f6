"""This module writes styled text in Discord's own Markdown, in pieces that each fit a message and render alone."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from samestream.core.channels.styled_text import Span, StyledText, split_to_fit, utf16_length

MARKS = {"bold": "**", "italic": "*", "strikethrough": "~~"}
ZERO_WIDTH_SPACE = "\u200b"  # It cannot be seen, and keeps two marks from reading as one.
MAX_LINK_SHARE = 0.75  # A link whose address would take this share of a piece is left as its text.
LONG_BLANK_CHARS = 200  # A run of this many blanks at the start of a piece is left out.

_SKIPPED_BLANKS = re.compile(rf"(\s*\n)?(\s{{{LONG_BLANK_CHARS},}})?")
_ADDRESS_OR_MARK = re.compile(
    r"(?m)https?://[^\s<]+"
    r"|(?P<before>"
    r"^ *[0-9]+(?=\. )"  # The full stop after a number would begin a numbered list.
    r"|^ *(?=[#>-])"  # These would begin a heading, a quote or a list.
    r"|(?=[\\*_~`\[<]|\|\|)"  # These are marks anywhere. Two bars begin a spoiler.
    r"|(?<=\|)(?=\|)"  # This is the second of two bars.
    r")(?P<mark>.)"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,20}")
_UNFIT_FOR_MASKED_LINK = re.compile(r"[\\\]\n]|://")


def write_pieces(whole: StyledText, longest: int) -> Iterator[str]:
    """Yield the text as messages of at most `longest` UTF-16 units, marks included."""
    spans = [span for span in whole.spans if not _is_overlong_link(span, longest)]
    whole = StyledText(whole.text, spans)
    # Only this much is looked at for each piece, so that a long text is not split again and again.
    lookahead = 2 * longest + LONG_BLANK_CHARS

    position = 0
    end = len(whole.text.rstrip())
    while position < end:
        blanks = _SKIPPED_BLANKS.match(whole.text, position)
        if blanks:
            position = blanks.end()
        piece, markdown = _first_piece(whole.excerpt(position, position + lookahead), longest)
        yield markdown
        position = whole.text.index(piece.text, position) + len(piece.text)


def _is_overlong_link(span: Span, max_units: int) -> bool:
    return span.style == "text_link" and utf16_length(span.detail) >= max_units * MAX_LINK_SHARE


def _first_piece(styled: StyledText, max_units: int) -> tuple[StyledText, str]:
    """Return the start of the text that fits one message, and its Markdown.

    The marks count too, and their size is known only once they are written. So the piece is cut shorter until it fits.
    """
    piece = split_to_fit(styled, max_units, most_spans=max_units)[0]
    while True:
        markdown = _write_piece(piece)
        size = utf16_length(markdown)
        if size <= max_units:
            return piece, markdown
        shorter = max(utf16_length(piece.text) * max_units // size, 1)
        piece = split_to_fit(piece, shorter, most_spans=max_units)[0]


def _write_piece(piece: StyledText) -> str:
    # A span comes after those inside it. Reversing puts the outer first where two cover the same text.
    outer_first = sorted(reversed(piece.spans), key=lambda span: (span.start, -span.end))
    return _write_range(piece.text, 0, len(piece.text), outer_first)


def _write_range(text: str, start: int, end: int, spans: list[Span]) -> str:
    """Write the text from `start` to `end`. The spans are those within it, by their starts and outer before inner."""
    markdown = ""
    position = start
    for index, span in enumerate(spans):
        if span.start < position:
            continue  # It was written with a span that it lies in.

        plain = _escape(text[position : span.start])
        if markdown and not plain:
            plain = ZERO_WIDTH_SPACE

        end_index = bisect_left(spans, span.end, lo=index, key=lambda other: other.start)
        # A style within the same style is left out, since its mark would end the outer one.
        inner_spans = [inner for inner in spans[index + 1 : end_index] if inner.style != span.style]
        markdown += plain + _write_span(text, span, inner_spans)
        position = span.end
    return markdown + _escape(text[position:end])


def _write_span(text: str, span: Span, inner_spans: list[Span]) -> str:
    """Write one span with its marks. Within code, nothing is styled or escaped."""
    content = text[span.start : span.end]
    if span.style == "pre":
        return _code_block(content, language=span.detail)
    if span.style == "code":
        return _inline_code(content)
    if span.style == "text_link" and content == span.detail:
        return f"<{content}>"  # The angle brackets keep Discord from adding a preview.

    body = _write_range(text, span.start, span.end, inner_spans)
    if span.style == "blockquote":
        return "> " + body.replace("\n", "\n> ")
    if span.style == "text_link":
        return _link(body, address=span.detail)
    return _emphasis(body, MARKS[span.style])


def _code_block(code: str, language: str) -> str:
    if not _LANGUAGE_NAME.fullmatch(language):
        language = ""
    # Three backticks in a row would end the block.
    safe_code = re.sub("`(?=``)", f"`{ZERO_WIDTH_SPACE}", code)
    return f"```{language}\n{safe_code}\n```"


def _inline_code(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    # Between double backticks a single one is safe, but two in a row would end the code.
    safe_code = re.sub("`(?=`)", f"`{ZERO_WIDTH_SPACE}", code)
    return f"`` {safe_code} ``"


def _link(label: str, address: str) -> str:
    """Write a link. Discord hides an address only behind plain words, so after any other label it is shown."""
    if _UNFIT_FOR_MASKED_LINK.search(label):
        return f"{label} (<{address}>)"
    return f"[{label}](<{address}>)"


def _emphasis(body: str, mark: str) -> str:
    """Put a mark on both sides of the words. It must touch them, so blanks at either end stay outside."""
    words = body.strip()
    if not words:
        return body
    return body.replace(words, f"{mark}{words}{mark}", 1)


def _escape(text: str) -> str:
    """Put a backslash before each character that Discord would read as a mark."""

    def escape_match(match: re.Match[str]) -> str:
        if not match["mark"]:
            return match[0]  # It is an address, and Discord would take a backslash for part of that.
        return f"{match['before']}\\{match['mark']}"

    return _ADDRESS_OR_MARK.sub(escape_match, text)
