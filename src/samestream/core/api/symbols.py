"""The API's types for the glance. The record of a symbol itself is in `core/symbols/record.py`."""

from msgspec import Struct


class GlanceToken(Struct, frozen=True):
    """A token that is good only for the glance, and the address at which to use it."""

    token: str
    address: str
