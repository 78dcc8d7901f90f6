"""This module keeps what the sender of a chat message wrote apart from what they only quoted."""

from typing import NamedTuple

from samestream.core.entries import Quote


class OwnWords(NamedTuple):
    """This holds a message's text without its quotations, and the quotations. Only the text counts as the sender's."""

    text: str
    quotes: list[Quote]


def quotes_for_edit(own_text: str, quotes: list[Quote]) -> list[Quote]:
    """Return the quotes of an edited message, led by the one that marks it as an edit.

    An edit with no words of the sender's gets none. That leaves the message empty, so that it is ignored.
    """
    if not own_text:
        return []
    return [Quote("edited"), *quotes]
