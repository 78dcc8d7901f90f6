"""This module takes local-only text out of what a command prints in a chat app, whose service could read it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from samestream.core.entries import Audience
from samestream.core.trust import audiences

T = TypeVar("T")

API_PACKAGE = "samestream.core.api."
# These fields say what a thing is and when, and never hold anybody's words. Any other text counts as content.
FIELDS_WITHOUT_CONTENT = frozenset({
    "action", "actor", "asker", "at", "audience", "cause", "code", "ends_at", "expires_at", "grants_end_at", "kind",
    "model", "next_at", "next_run", "node", "principal", "schedule", "scope", "standing", "state", "timezone", "why",
})  # fmt: skip


class Mask(NamedTuple):
    """This says what a chat app may not be told, and what stands in its place."""

    listener: Audience
    audience_of: Callable[[Struct], Audience]  # This gives the audience of one of the API's records.
    mark: str


def masked(value: T, mask: Mask) -> T:
    """Return a response with the mark in place of each text that the listener may not hear.

    Every record keeps its number, its state and its times, so that the owner still knows that it is there.
    """
    result: T = _masked(value, mask, is_hidden=False)
    return result


def _masked(value: Any, mask: Mask, is_hidden: bool) -> Any:
    """`is_hidden` says that the value is part of a record that the listener may not hear."""
    match value:
        case str() if value and (is_hidden or _names_hidden_file(value, mask)):
            return mask.mark
        case list() | tuple():
            return type(value)(_masked(item, mask, is_hidden) for item in value)
        case dict() if is_hidden:
            return {}
        case dict():
            shown = {key: item for key, item in value.items() if not _names_hidden_file(str(key), mask)}
            hidden = {mask.mark: ""} if len(shown) < len(value) else {}
            return {key: _masked(item, mask, is_hidden) for key, item in shown.items()} | hidden
        case Struct() if type(value).__module__.startswith(API_PACKAGE):
            return _masked_record(value, mask, is_hidden or not audiences.hears(mask.listener, mask.audience_of(value)))
    return value


def _masked_record(record: Struct, mask: Mask, is_hidden: bool) -> Struct:
    fields = {name: item for name, item in asdict(record).items() if name not in FIELDS_WITHOUT_CONTENT}
    return replace(record, **{name: _masked(item, mask, is_hidden) for name, item in fields.items()})


def _names_hidden_file(text: str, mask: Mask) -> bool:
    return not audiences.hears(mask.listener, audiences.of_paths_in(text))
