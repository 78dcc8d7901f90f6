"""The types that routes of several subjects use."""

from typing import Annotated

from msgspec import Meta, Struct


class NameRequest(Struct, frozen=True):
    """This names one thing, such as a note, a symbol, a model, a chat app or a webhook."""

    name: str = ""


class Empty(Struct, frozen=True):
    """The response of a route that has nothing to tell but that it succeeded."""


class ErrorResponse(Struct, frozen=True, omit_defaults=True):
    """A refusal. Programs go by the `code`, and people read the `message`.

    A standby, or a node that the persona has moved from, lists in `elsewhere` the addresses to try instead.
    """

    code: str
    message: str
    elsewhere: Annotated[tuple[str, ...], Meta(max_length=32)] = ()
