"""This module writes a page's accessibility tree as the text that a model reads, and hides the page's secrets."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import quote, quote_plus, urljoin

from msgspec import Struct, field
from msgspec.structs import replace

MASK = "••••"
PART_CHARS = 12_000
MAX_PARTS = 100
MAX_ADDRESS_CHARS = 2000
MAX_DEPTH = 60
NEAR_PIXELS = 30
SIDEWAYS_DISCOUNT = 10  # A target in the middle of a line is still near where that line begins.
# A shorter secret, such as a card's code, is hidden only where it stands alone.
MIN_EMBEDDED_SECRET_CHARS = 6

# A model can act on these, so their refs are shown.
CONTROL_ROLES = (
    "button", "checkbox", "combobox", "link", "listbox", "menuitem", "menuitemcheckbox", "menuitemradio", "option",
    "radio", "searchbox", "slider", "spinbutton", "switch", "tab", "textbox", "treeitem",
)  # fmt: skip
# These only lay a page out, so what is in them takes their place.
LAYOUT_ROLES = ("generic", "text", "paragraph", "list", "rowgroup", "emphasis", "strong", "img", "separator")
STATES = ("checked", "selected", "pressed", "expanded", "disabled", "required", "invalid")


class Box(Struct, frozen=True):
    """This is where an element begins on the screen."""

    x: float
    y: float


class Node(Struct, frozen=True):
    """This is one element of the tree that Playwright gives."""

    role: str
    name: str = ""
    text: str = ""
    children: "list[Node | str]" = []
    ref: str = ""
    url: str = ""
    base: str = field(default="", name="baseURI")  # An iframe's links are relative to this.
    box: Box | None = None
    cursor: str = ""
    placeholder: str = ""
    checked: bool | str = False
    selected: bool | str = False
    pressed: bool | str = False
    expanded: bool | str = False
    disabled: bool | str = False
    required: bool | str = False
    invalid: bool | str = False


class Control(NamedTuple):
    """This is what a ref stands for."""

    role: str
    name: str
    link: str = ""  # A plain link leads to this address, without any help from the page's scripts.
    is_disabled: bool = False


class PageText(NamedTuple):
    """This is a page as a model reads it."""

    lines: list[str]
    controls: dict[str, Control]
    target_line: int  # This line is the nearest to the target.


def describe_page(
    nodes: Sequence[Node | str], base: str, secrets: Collection[str], target: Box | None = None
) -> PageText:
    """Return the lines of a page whose links are relative to `base`, and its controls by their refs."""
    controls: dict[str, Control] = {}
    spellings = _spellings_of(secrets)
    lines: list[str] = []
    distances: list[tuple[float, int]] = []  # Each is how far an element is from the target, and its line.

    def hide(text: str) -> str:
        return _mask(text, spellings) if text else ""

    def lines_of(node: Node | str, base: str, indent: str, depth: int) -> Iterator[str]:
        if isinstance(node, str):
            yield indent + hide(node)
            return
        if target and node.box:
            distances.append((abs(node.box.y - target.y) + abs(node.box.x - target.x) / SIDEWAYS_DISCOUNT, len(lines)))
        node = _with_inner_ref(node)
        name = hide(node.name)
        text = hide(node.text)
        link = hide(_plain_link(node, base))
        is_control = _is_control(node)
        if is_control:
            controls[node.ref] = Control(node.role, name or hide(_label_of(node)), link, bool(node.disabled))
        if node.role == "row" and not any(map(_holds_control, [node, *node.children])):
            yield indent + hide(" | ".join(map(_words_of, node.children)) or node.name)
            return
        is_layout = node.role in LAYOUT_ROLES or (node.role == "listitem" and len(node.children) <= 1)
        if is_control or name or not is_layout:
            yield indent + _heading_of(node, name, link) + (f": {text}" if text else "")
            indent += " "
        elif text:
            yield indent + text
        if depth < MAX_DEPTH:
            inner_base = node.base if node.base.startswith("http") else base
            for child in node.children:
                yield from lines_of(child, inner_base, indent, depth + 1)

    for node in nodes:
        for line in lines_of(node, base, "", 0):
            lines.append(line)
    return PageText(lines, controls, _line_at_target(distances))


def hide_secrets(text: str, secrets: Collection[str]) -> str:
    """Mask what a page's secret fields hold, wherever it is repeated: in a label, say, or in an address."""
    return _mask(text, _spellings_of(secrets))


def split_into_parts(text: str) -> list[str]:
    """Cut a page's text into parts, between lines wherever that is possible."""
    parts: list[str] = []
    start = 0
    while len(text) - start > PART_CHARS and len(parts) < MAX_PARTS - 1:
        line_end = text.rfind("\n", start + PART_CHARS // 2, start + PART_CHARS)
        end = line_end + 1 if line_end > 0 else start + PART_CHARS
        parts.append(text[start:end].rstrip("\n"))
        start = end
    is_cut = len(text) - start > PART_CHARS
    return [*parts, text[start : start + PART_CHARS] + ("\n[...]" if is_cut else "")]


def part_holding(offset: int, parts: Sequence[str]) -> int:
    """Return the number of the part in which the character at that offset has come to lie."""
    ends = accumulate(len(part) + 1 for part in parts)
    return next((number for number, end in enumerate(ends, 1) if offset < end), len(parts))


def _line_at_target(distances: Sequence[tuple[float, int]]) -> int:
    """Return the last of the nearest lines. A bar that is fixed to the top is as near, but comes earlier."""
    least, _ = min(distances, default=(0, 0))
    return max((line for distance, line in distances if distance <= least + NEAR_PIXELS), default=0)


def _spellings_of(secrets: Collection[str]) -> list[str]:
    """Return each way in which a page may repeat these, the longest first."""
    spellings = set()
    for secret in secrets:
        spellings |= {secret, " ".join(secret.split())}
        if len(secret) <= MAX_ADDRESS_CHARS:
            spellings |= {quote(secret, safe="", errors="replace"), quote_plus(secret, errors="replace")}
    return sorted(spellings - {""}, key=lambda each: (-len(each), each))


def _mask(text: str, spellings: Sequence[str]) -> str:
    for spelling in spellings:
        if len(spelling) >= MIN_EMBEDDED_SECRET_CHARS:
            text = text.replace(spelling, MASK)
        elif spelling in text:
            text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", MASK, text)
    return text


def _with_inner_ref(node: Node) -> Node:
    """Give a link that has no box of its own, as around a picture, the ref of what is in it."""
    inner = node.children[0] if node.children else ""
    if node.role != "link" or node.ref or isinstance(inner, str):
        return node
    return replace(node, ref=inner.ref, children=[replace(inner, ref=""), *node.children[1:]])


def _is_control(node: Node) -> bool:
    # The line that unfolds a `details` element has a name, but neither a role nor a pointer.
    is_named_box = node.role == "generic" and bool(node.name) and not node.children
    return bool(node.ref) and (node.role in CONTROL_ROLES or node.cursor == "pointer" or is_named_box)


def _holds_control(node: Node | str) -> bool:
    return isinstance(node, Node) and (_is_control(node) or any(map(_holds_control, node.children)))


def _words_of(node: Node | str) -> str:
    if isinstance(node, str):
        return node
    return node.name or node.text or " ".join(map(_words_of, node.children))


def _label_of(node: Node) -> str:
    """Return what a control without a name is known by. The text of a field is its value, and so is not that."""
    is_field = node.role in ("textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider")
    return node.placeholder if is_field else _words_of(node)


def _heading_of(node: Node, name: str, link: str) -> str:
    words = [node.role]
    if name or node.placeholder:
        words.append(f'"{name or node.placeholder}"')
    if _is_control(node):
        words.append(f"[{node.ref}]")
    for state in STATES:
        value = getattr(node, state)
        if value:
            words.append(f"({state})" if value is True else f"({state}: {value})")
    if link:
        words.append(link)
    return " ".join(words)


def _plain_link(node: Node, base: str) -> str:
    """Return where a link leads, or "" if only a script can say."""
    if node.role != "link" or node.url.strip() in ("", "#", "#!"):
        return ""
    try:
        address = urljoin(base, node.url.strip()).replace(" ", "%20")
    except ValueError:
        # A browser could not follow it either.
        return ""
    is_plain = address.lower().startswith(("http://", "https://")) and address.isprintable()
    return address if is_plain and len(address) <= MAX_ADDRESS_CHARS else ""
