"""This module holds the chat's input box, with its completion of commands."""

from collections.abc import Callable, Iterator, Mapping

from prompt_toolkit import ANSI, PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, merge_key_bindings
from prompt_toolkit.styles import Style

from samestream.cli.chat.input_history import InputHistory
from samestream.cli.chat.key_bindings import make_key_bindings
from samestream.cli.chat.print_lock import printing_above_prompt
from samestream.cli.chat.question import KeyAnswer
from samestream.cli.chat.screen import PROMPT
from samestream.home.folder import Home

STYLE = Style.from_dict({"bottom-toolbar": "noreverse fg:ansibrightblack"})
IDLE_REDRAW_SECONDS = 1  # The status line counts down the visit's time.
MIN_REDRAW_SECONDS = 0.03  # Each piece of a streaming reply asks for a redraw, and each redraw renders Markdown.


class InputBox:
    """This reads the owner's input, with live text above it and the status line below it.

    `above_prompt` and `status_line` are called at each redraw. `interrupt` is called on Ctrl-C, and returns whether
    there was a turn to stop. `answer_keys` answer a question about orders.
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
        answer_keys: KeyBindings,
    ) -> None:
        self._home = home
        self._is_instant_visit = is_instant_visit
        self._session: PromptSession[str | KeyAnswer] = PromptSession(
            lambda: ANSI(above_prompt() + PROMPT),
            multiline=True,
            prompt_continuation="  ",
            bottom_toolbar=status_line,
            completer=_CommandCompleter(command_descriptions),
            complete_while_typing=Condition(self._is_typing_command),
            history=InputHistory(home, is_instant_visit),
            key_bindings=merge_key_bindings([make_key_bindings(interrupt), answer_keys]),
            erase_when_done=True,
            style=STYLE,
            refresh_interval=IDLE_REDRAW_SECONDS,
        )
        self._session.app.min_redraw_interval = MIN_REDRAW_SECONDS

    def prompt(self, draft: str) -> str | KeyAnswer:
        """Let the owner edit `draft`, and return what they enter, or the key with which they answer a question.

        On an empty input, Ctrl-D raises EOFError and Ctrl-C raises KeyboardInterrupt.
        """
        with printing_above_prompt():
            return self._session.prompt(default=draft)

    def redraw(self) -> None:
        """Ask for the prompt to be drawn again. Any thread may call this."""
        self._session.app.invalidate()

    def reload_history(self) -> None:
        """Drop the input history that is in memory, and read it from the file again."""
        history = InputHistory(self._home, self._is_instant_visit)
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
