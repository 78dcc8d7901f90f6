from typing import Annotated

from msgspec import Meta, Struct


class NameRequest(Struct, frozen=True):
    name: str = ""  # of a note, or the number of a change


class ErrorResponse(Struct, frozen=True, omit_defaults=True):
    code: str
    message: str
    elsewhere: Annotated[tuple[str, ...], Meta(max_length=32)] = ()  # addresses to try instead
