"""Where the owner types: keys, completion and history."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_focus
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from samestream.core import limits
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets


class CommandCompleter(Completer):
    def __init__(self, described: dict[str, str]) -> None:
        self._described = described

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        for name, description in self._described.items():
            if typed and f"/{name}".startswith(typed):
                yield Completion(f"/{name}", -len(typed), display_meta=description)


class InputHistory(FileHistory):
    """It is a convenience, so it gives way to a full disk or a broken config, and it keeps no secret."""

    def __init__(self, home: Home, is_fleeting: Callable[[], bool]) -> None:
        super().__init__(home.history)
        self._home, self._is_fleeting = home, is_fleeting

    def append_string(self, string: str) -> None:
        if not self._is_fleeting():
            super().append_string(string)

    def store_string(self, string: str) -> None:
        with suppress(OSError, SamestreamError):
            if not limits.objection(string) and not self._home.remote.exists():  # no erase could reach it there
                super().store_string(Secrets(self._home, load_config(self._home.config).key_names).scrub(string))


def bindings(interrupt: Callable[[], bool]) -> KeyBindings:
    """`interrupt` says whether there was a turn to stop."""
    keys = KeyBindings()

    @keys.add("enter", filter=has_focus("DEFAULT_BUFFER"))
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.newline(copy_margin=False)
        elif buffer.text.strip():
            buffer.validate_and_handle()

    @keys.add("c-j")
    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    @keys.add("c-c")
    @keys.add("<sigint>")
    def stop_or_clear(event: KeyPressEvent) -> None:
        if interrupt():
            return
        if event.current_buffer.text:
            event.current_buffer.reset()
        else:
            event.app.exit(exception=KeyboardInterrupt)

    return keys
