"""This module says what Enter, Alt-Enter, Ctrl-J and Ctrl-C do in the terminal chat."""

from collections.abc import Callable

from prompt_toolkit.filters import has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent


def make_key_bindings(interrupt: Callable[[], bool]) -> KeyBindings:
    """Bind Enter, the keys that start a new line, and Ctrl-C."""
    bindings = KeyBindings()

    # The filter leaves Enter alone in the search box that Ctrl-R opens.
    @bindings.add("enter", filter=has_focus("DEFAULT_BUFFER"))
    def send_or_continue(event: KeyPressEvent) -> None:
        """Send the input. After a backslash, start a new line instead."""
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.newline(copy_margin=False)
        elif buffer.text.strip():
            buffer.validate_and_handle()

    @bindings.add("c-j")
    @bindings.add("escape", "enter")
    def start_new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    @bindings.add("c-c")
    @bindings.add("<sigint>")
    def interrupt_or_clear(event: KeyPressEvent) -> None:
        """Stop the turn. With none, clear the input. With no input either, leave the prompt."""
        if interrupt():
            return
        if event.current_buffer.text:
            event.current_buffer.reset()
        else:
            event.app.exit(exception=KeyboardInterrupt)

    return bindings
