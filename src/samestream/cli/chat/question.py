"""This module holds the question that the terminal asks about waiting orders, and the keys that answer it."""

import shutil
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from rich.cells import cell_len, set_cell_size

from samestream.cli.terminal.output import paint
from samestream.core.api.work import OrderAnswerRequest, OrderInfo
from samestream.core.text import make_encodable
from samestream.i18n import tell

ChoiceKind = Literal["once", "hour", "no", "why", "each"]

# The keys are digits, because "yes", "no" and "actually" begin with the obvious letters, and a Chinese input method
# keeps letters for itself.
CHOICE_BY_KEY: dict[str, ChoiceKind] = {"1": "once", "2": "hour", "3": "no", "4": "why", "5": "each"}
GRANT_DURATION = "1h"
READING_SECONDS = 0.5  # A key that comes sooner than this after a question was not meant for it.


class KeyAnswer(NamedTuple):
    """The owner has pressed the key of this choice, while these orders were shown."""

    kind: ChoiceKind
    orders: Sequence[OrderInfo]
    draft: str  # This was in the input at the time.


class OrderQuestion:
    """This holds the orders that a key would answer. Any thread may change them. `redraw` draws the prompt again."""

    def __init__(self, redraw: Callable[[], None]) -> None:
        self._redraw = redraw
        self._orders: Sequence[OrderInfo] = ()
        self._is_one_by_one = False
        self._answered: set[int] = set()  # The resident may still list these for a moment.
        self._readable: set[int] = set()  # These have been on the screen for long enough.

    @property
    def seqs(self) -> list[int]:
        return [order.seq for order in self._orders if order.seq not in self._answered]

    def ask(self, orders: Sequence[OrderInfo], *, one_by_one: bool = False) -> None:
        """Ask about these orders from here on. The caller has printed each of them in full."""
        new_seqs = {order.seq for order in orders} - set(self.seqs)
        self._readable -= new_seqs
        self._orders = orders
        if new_seqs:
            self._is_one_by_one = one_by_one
            timer = threading.Timer(READING_SECONDS, self._allow_keys, [new_seqs])
            timer.daemon = True
            timer.start()
        self._redraw()

    def text(self, hint: str) -> str:
        """Return the question and its choices, to be drawn above the input. The `hint` is for an empty input."""
        orders = self._current()
        if not orders:
            return ""
        columns = shutil.get_terminal_size().columns
        lines = [paint(_fit(f"#{order.seq} {order.shown}", columns - 1), "cyan") for order in orders]
        lines += [f"  {paint(key, 'cyan')} {paint(label, 'reset')}" for key, label in _labels(orders).items()]
        lines.append(paint(tell("question.with_draft") if get_app().current_buffer.text else hint))
        return "\n".join(lines) + "\n\n"

    def key_bindings(self) -> KeyBindings:
        """Bind each digit for an empty input, and with Alt for any. An answer ends the prompt with a `KeyAnswer`."""
        bindings = KeyBindings()
        has_no_draft = Condition(lambda: not get_app().current_buffer.text)
        for key in CHOICE_BY_KEY:
            is_offered = has_focus("DEFAULT_BUFFER") & self._offers(key)
            bindings.add(key, filter=is_offered & has_no_draft)(self._on_key)
            bindings.add("escape", key, filter=is_offered)(self._on_key)
        return bindings

    def requests_for(self, answer: KeyAnswer) -> list[tuple[int, OrderAnswerRequest]]:
        """Return what to send for each order, after asking for the reason if one was promised."""
        reason = ""
        if answer.kind == "why":
            try:
                reason = make_encodable(PromptSession[str](f"{tell('question.reason')} ").prompt())
            except (KeyboardInterrupt, EOFError):
                return []  # The owner is back at the question.
        return [(order.seq, _request_for(order, answer.kind, reason)) for order in answer.orders]

    def mark_answered(self, seqs: Iterable[int]) -> None:
        self._answered.update(seqs)

    def _current(self) -> list[OrderInfo]:
        """Return the orders that the next key answers."""
        orders = [order for order in self._orders if order.seq not in self._answered]
        if any(order.seq not in self._readable for order in orders):
            return []
        return orders[:1] if self._is_one_by_one else orders

    def _allow_keys(self, seqs: set[int]) -> None:
        self._readable |= seqs
        self._redraw()

    def _offers(self, key: str) -> Condition:
        return Condition(lambda: key in _labels(self._current()))

    def _on_key(self, event: KeyPressEvent) -> None:
        kind = CHOICE_BY_KEY[event.key_sequence[-1].data]
        if kind == "each":
            self._is_one_by_one = True
        else:
            event.app.exit(result=KeyAnswer(kind, self._current(), event.current_buffer.text))


def _labels(orders: Sequence[OrderInfo]) -> dict[str, str]:
    """Return the label of each key that is offered for these orders."""
    if not orders:
        return {}
    prefix = "all_" if len(orders) > 1 else ""
    grants = list(dict.fromkeys(order.lendable_words for order in orders if order.lendable_words))
    labels = {
        "1": tell(f"question.{prefix}once"),
        "2": tell(f"question.{prefix}hour", grants="; ".join(grants)) if grants else "",
        "3": tell(f"question.{prefix}no"),
        "4": tell("question.why"),
        "5": tell("question.each") if len(orders) > 1 else "",
    }
    lent_by_yes = list(dict.fromkeys(order.lendable_words or "" for order in orders if order.yes_lends))
    if lent_by_yes:
        labels["1"] = tell(f"question.{prefix}hour", grants="; ".join(lent_by_yes))
    if lent_by_yes == grants:
        del labels["2"]
    return {key: label for key, label in labels.items() if label}


def _request_for(order: OrderInfo, kind: ChoiceKind, reason: str) -> OrderAnswerRequest:
    if kind in ("no", "why"):
        return OrderAnswerRequest("deny", reason=reason)
    return OrderAnswerRequest("approve", GRANT_DURATION if kind == "hour" and order.lendable else None)


def _fit(text: str, columns: int) -> str:
    """Return the text's start on one line, with a mark if there is more."""
    first_line, _, rest = text.partition("\n")
    if not rest and cell_len(first_line) <= columns:
        return first_line
    return set_cell_size(first_line, columns - 2).rstrip() + " …"
