"""This module remembers which endings of orders the owner has read in the response to their answer."""

MAX_REMEMBERED_ORDERS = 200


class ShownReceipts:
    """The agent still needs a bulletin of such an ending, but the owner must not be told it a second time."""

    def __init__(self) -> None:
        self._chat_by_order: dict[int, int] = {}  # The chat is 0 if the answer came from a terminal or a page.

    def __contains__(self, order: int) -> bool:
        return order in self._chat_by_order

    def add(self, order: int, chat: int) -> None:
        self._chat_by_order[order] = chat
        if len(self._chat_by_order) > MAX_REMEMBERED_ORDERS:
            del self._chat_by_order[next(iter(self._chat_by_order))]

    def discard(self, order: int) -> None:
        self._chat_by_order.pop(order, None)

    def is_shown_in(self, order: int, chat: int) -> bool:
        return self._chat_by_order.get(order) == chat
