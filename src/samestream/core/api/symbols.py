from msgspec import Struct


class GlanceToken(Struct, frozen=True):
    token: str
    address: str
