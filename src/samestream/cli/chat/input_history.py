"""This module keeps the terminal chat's input history, without secrets and without the words of an instant visit."""

from collections.abc import Callable
from contextlib import suppress

from prompt_toolkit.history import FileHistory

from samestream.core.turn import limits
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets


class InputHistory(FileHistory):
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
