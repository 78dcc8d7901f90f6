"""Styled text in Discord's own Markdown, in pieces that each fit with their marks and each render alone."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from samestream.core.channels.styled_text import Span, StyledText, split, units

MARKS = {"bold": "**", "italic": "*", "strikethrough": "~~"}
APART = "\u200b"  # unseen, and keeps two marks from reading as one
_SPECIAL = re.compile(r"(?m)https?://[^\s<]+|(^ *[0-9]+(?=\. )|^ *(?=[#>-])|(?=[\\*_~`\[<]|\|\|)|(?<=\|)(?=\|))(.)")
_BLANK = re.compile(r"(\s*\n)?(\s{200,})?")


def pieces(whole: StyledText, longest: int) -> Iterator[str]:
    """The marks count too, so a piece is cut shorter until it fits. A link that would fill one is left as its text."""
    whole = StyledText(
        whole.text, [s for s in whole.spans if s.style != "text_link" or units(s.detail) < longest * 0.75]
    )
    at, end = 0, len(whole.text.rstrip())
    while at < end:
        at = blank.end() if (blank := _BLANK.match(whole.text, at)) else at
        piece = split(whole.within(at, at + 2 * longest + 200), longest, longest)[0]
        while (size := units(text := _written(piece))) > longest:
            piece = split(piece, max(units(piece.text) * longest // size, 1), longest)[0]
        yield text
        at = whole.text.index(piece.text, at) + len(piece.text)


def _written(piece: StyledText) -> str:
    outer_first = sorted(reversed(piece.spans), key=lambda span: (span.start, -span.end))
    return _within(piece.text, 0, len(piece.text), outer_first)


def _literal(text: str) -> str:
    """An address is left alone: Discord would take a backslash for part of it."""
    return _SPECIAL.sub(lambda found: f"{found[1]}\\{found[2]}" if found[2] else found[0], text)


def _within(text: str, at: int, end: int, spans: list[Span]) -> str:
    done = ""
    for n, span in enumerate(spans):
        if span.start >= at:
            last = bisect_left(spans, span.end, n, key=lambda each: each.start)
            inner = [each for each in spans[n + 1 : last] if each.style != span.style]
            done += (_literal(text[at : span.start]) or APART * bool(done)) + _marked(text, span, inner)
            at = span.end
    return done + _literal(text[at:end])


def _marked(text: str, span: Span, inner: list[Span]) -> str:
    bare = text[span.start : span.end]
    if span.style == "pre":
        language = span.detail if re.fullmatch(r"[\w+#.-]{1,20}", span.detail) else ""
        return f"```{language}\n{re.sub('`(?=``)', f'`{APART}', bare)}\n```"
    if span.style == "code":
        return f"`` {re.sub('`(?=`)', f'`{APART}', bare)} ``" if "`" in bare else f"`{bare}`"
    body = _within(text, span.start, span.end, inner)
    if span.style == "blockquote":
        return "> " + body.replace("\n", "\n> ")
    if span.style == "text_link":  # Discord masks a link only with plain words
        masked = f"{body} (<{span.detail}>)" if re.search(r"[\\\]\n]|://", body) else f"[{body}](<{span.detail}>)"
        return f"<{bare}>" if bare == span.detail else masked
    words, mark = body.strip(), MARKS[span.style]
    return body.replace(words, f"{mark}{words}{mark}", 1) if words else body
