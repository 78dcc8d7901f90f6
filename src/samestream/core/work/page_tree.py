"""This module writes a page's accessibility tree as the text that a model reads, and hides the page's secrets."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, quote_plus, urljoin

from msgspec import Struct, field

MASK = "••••"
PART_CHARS = 12_000
MAX_PARTS = 100
MAX_ADDRESS_CHARS = 2000
MAX_DEPTH = 60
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


class Node(Struct, frozen=True):
    """This is one element of the tree that Playwright gives."""

    role: str
    name: str = ""
    text: str = ""
    children: "list[Node | str]" = []
    ref: str = ""
    url: str = ""
    base: str = field(default="", name="baseURI")  # An iframe's links are relative to this.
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


class PageText(NamedTuple):
    """This is a page as a model reads it."""

    lines: list[str]
    controls: dict[str, Control]


def describe_page(nodes: Sequence[Node | str], base: str, secrets: Collection[str]) -> PageText:
    """Return the lines of a page whose links are relative to `base`, and its controls by their refs."""
    controls: dict[str, Control] = {}

    def lines_of(node: Node | str, base: str, indent: str, depth: int) -> Iterator[str]:
        if isinstance(node, str):
            yield indent + hide_secrets(node, secrets)
            return
        name = hide_secrets(node.name, secrets)
        text = hide_secrets(node.text, secrets)
        link = hide_secrets(_plain_link(node, base), secrets)
        is_control = _is_control(node)
        if is_control:
            controls[node.ref] = Control(node.role, name or hide_secrets(_label_of(node), secrets), link)
        if node.role == "row" and not any(map(_holds_control, [node, *node.children])):
            yield indent + hide_secrets(" | ".join(map(_words_of, node.children)) or node.name, secrets)
            return
        if is_control or name or node.role not in LAYOUT_ROLES:
            yield indent + _heading_of(node, name, link) + (f": {text}" if text else "")
            indent += " "
        elif text:
            yield indent + text
        if depth < MAX_DEPTH:
            inner_base = node.base if node.base.startswith("http") else base
            for child in node.children:
                yield from lines_of(child, inner_base, indent, depth + 1)

    lines = [line for node in nodes for line in lines_of(node, base, "", 0)]
    return PageText(lines, controls)


def hide_secrets(text: str, secrets: Collection[str]) -> str:
    """Mask what a page's secret fields hold, wherever it is repeated: in a label, say, or in an address."""
    for secret in sorted(secrets, key=len, reverse=True):
        for spelling in dict.fromkeys([secret, " ".join(secret.split()), quote(secret, safe=""), quote_plus(secret)]):
            if len(spelling) >= MIN_EMBEDDED_SECRET_CHARS:
                text = text.replace(spelling, MASK)
            elif spelling and spelling in text:
                text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", MASK, text)
    return text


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


def _is_control(node: Node) -> bool:
    return bool(node.ref) and (node.role in CONTROL_ROLES or node.cursor == "pointer")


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
