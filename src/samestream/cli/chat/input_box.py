"""This module holds the chat's input box, with its key bindings, its completion of commands and its history."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from prompt_toolkit import ANSI, PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import patch_stdout
from prompt_toolkit.styles import Style

from samestream.cli.chat.screen import PROMPT
from samestream.core import limits
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets

STYLE = Style.from_dict({"bottom-toolbar": "noreverse fg:ansibrightblack"})
IDLE_REDRAW_SECONDS = 1  # The status line counts down the visit's time.
MIN_REDRAW_SECONDS = 0.03  # Each piece of a streaming reply asks for a redraw, and each redraw renders Markdown.


class Composer:
    """This reads the owner's input, with live text above it and the status line below it.

    `above_prompt` and `status_line` are called at each redraw. `interrupt` is called on Ctrl-C, and returns whether
    there was a turn to stop.
    """

    def __init__(
        self,
        home: Home,
        command_descriptions: Mapping[str, str],
        *,
        above_prompt: Callable[[], str],
        status_line: Callable[[], str],
        is_instant_visit: Callable[[], bool],
        interrupt: Callable[[], bool],
    ) -> None:
        self._home = home
        self._is_instant_visit = is_instant_visit
        self._session: PromptSession[str] = PromptSession(
            lambda: ANSI(above_prompt() + PROMPT),
            multiline=True,
            prompt_continuation="  ",
            bottom_toolbar=status_line,
            completer=_CommandCompleter(command_descriptions),
            complete_while_typing=Condition(self._is_typing_command),
            history=_InputHistory(home, is_instant_visit),
            key_bindings=_make_key_bindings(interrupt),
            erase_when_done=True,
            style=STYLE,
            refresh_interval=IDLE_REDRAW_SECONDS,
        )
        self._session.app.min_redraw_interval = MIN_REDRAW_SECONDS

    def prompt(self, draft: str) -> str:
        """Let the owner edit `draft`, and return what they enter.

        On an empty input, Ctrl-D raises EOFError and Ctrl-C raises KeyboardInterrupt.
        """
        # What the other thread prints meanwhile appears above the prompt.
        with patch_stdout(raw=True):
            return self._session.prompt(default=draft)

    def redraw(self) -> None:
        """Ask for the prompt to be drawn again. Any thread may call this."""
        self._session.app.invalidate()

    def reload_history(self) -> None:
        """Drop the input history that is in memory, and read it from the file again."""
        history = _InputHistory(self._home, self._is_instant_visit)
        self._session.history = history
        self._session.default_buffer.history = history

    def _is_typing_command(self) -> bool:
        return self._session.default_buffer.text.startswith("/")


class _CommandCompleter(Completer):
    """This completes the name of a slash command, and shows its description beside it."""

    def __init__(self, command_descriptions: Mapping[str, str]) -> None:
        self._command_descriptions = command_descriptions

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        """Yield the commands that begin with all that has been typed."""
        typed_text = document.text_before_cursor
        if not typed_text:
            return
        for name, description in self._command_descriptions.items():
            command = f"/{name}"
            if command.startswith(typed_text):
                yield Completion(command, start_position=-len(typed_text), display_meta=description)


class _InputHistory(FileHistory):
    """This keeps what the owner has typed, for the arrow keys and Ctrl-R."""

    def __init__(self, home: Home, is_instant_visit: Callable[[], bool]) -> None:
        super().__init__(home.input_history)
        self._home = home
        self._is_instant_visit = is_instant_visit

    def append_string(self, string: str) -> None:
        """Remember the input, except in an instant visit, which is to leave nothing behind."""
        if not self._is_instant_visit():
            super().append_string(string)

    def store_string(self, string: str) -> None:
        """Write the input to the history's file, with any secret taken out."""
        # The file is only a convenience, so a full disk or a broken config must not stop the chat.
        with suppress(OSError, SamestreamError):
            if limits.find_message_problem(string):
                return
            # An erase could not reach a file on a machine other than the resident's.
            if self._home.remote_addresses.exists():
                return
            secrets = Secrets(self._home, load_config(self._home.config).secret_names)
            super().store_string(secrets.redact(string))


def _make_key_bindings(interrupt: Callable[[], bool]) -> KeyBindings:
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
