"""The terminal chat. The prompt stays live while a reply streams, so the owner can steer or interrupt."""

import contextvars
import os
import re
import shlex
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

import click
from msgspec.structs import replace
from prompt_toolkit import ANSI, PromptSession
from prompt_toolkit.filters import Condition
from prompt_toolkit.patch_stdout import patch_stdout
from prompt_toolkit.styles import Style

from samestream.cli.chat import composer
from samestream.cli.chat.screen import PROMPT, Screen
from samestream.cli.media.attachments import uploads
from samestream.cli.trust.contract_summary import brief
from samestream.client.connection import Connection
from samestream.core.api import turn
from samestream.core.api.events import DoneEvent, FailedEvent
from samestream.core.api.history import LoggedEntry
from samestream.core.api.status import Status
from samestream.core.api.trust import TrustInfo
from samestream.core.api.work import WorkUpdates
from samestream.errors import MessageError, SamestreamError
from samestream.i18n import tell

ELSEWHERE = ("serve", "service", "start", "mcp", "join", "restore", "move")  # commands that are no use in a chat
RECENT = 6  # messages and replies shown on opening
STYLE = Style.from_dict({"bottom-toolbar": "noreverse fg:ansibrightblack"})


class TerminalChat:
    def __init__(self, connection: Connection, commands: click.Group, run_command: Callable[[Sequence[str]], int]):
        self._connection, self._run_command, self._screen = connection, run_command, Screen()
        names = [name for name in commands.commands if name not in ELSEWHERE]
        self._commands = {name: tell(f"command.{name}") for name in ("help", "attach", *names, "quit")}
        self._files: list[turn.FileUpload] = []  # for the next message
        self._keys: dict[str, str] = {}  # of texts that may have arrived, so that sending one again stores it once
        connection.finder.on_wait = lambda: self._screen.show_note(tell("remote.waiting"))
        self._unanswered: set[int] = set()
        self._agreed: TrustInfo | None = None  # the terms that the owner last saw here
        self._held: list[int] = []  # until the contract is renewed
        self._to_follow: SimpleQueue[int] = SimpleQueue()
        self._session: PromptSession[str] = PromptSession(
            lambda: ANSI(self._screen.above_prompt(bool(self._unanswered)) + PROMPT),
            multiline=True,
            prompt_continuation="  ",
            bottom_toolbar=lambda: self._screen.status_line(connection.receipt),
            completer=composer.CommandCompleter(self._commands),
            complete_while_typing=Condition(lambda: self._session.default_buffer.text.startswith("/")),
            history=composer.InputHistory(connection.home, self._is_instant),
            key_bindings=composer.bindings(self._interrupt),
            erase_when_done=True,
            style=STYLE,
            refresh_interval=1,
        )
        self._session.app.min_redraw_interval = 0.03

    def run(self) -> None:
        self._screen.show_note(tell("terminal.welcome"))
        past = f"/v1/entries?last={RECENT}"
        for entry in () if self._connection.widest else self._connection.call("GET", past, list[LoggedEntry]):
            self._screen.show_past(entry)
        self._refresh()
        self._agreed, self._heard = self._screen.status.trust, self._screen.status.seq or 0
        if self._screen.status.orders:
            self._screen.show_note(tell("work.waiting", count=self._screen.status.orders), "cyan")
        if not self._screen.status.sleeping:
            self._show_news()
        for seq in self._screen.status.waiting:
            self._await(seq)
        threading.Thread(target=contextvars.copy_context().run, args=[self._follow], daemon=True).start()
        draft, leaving = "", False
        while True:
            try:
                with patch_stdout(raw=True):
                    text = self._session.prompt(default=draft)
            except EOFError:
                return
            except KeyboardInterrupt:
                if leaving:
                    return
                self._screen.show_note(tell("terminal.leave"))
                draft, leaving = "", True
                continue
            draft, leaving = "", False
            if not re.match(r"/[A-Za-z]+(\s|$)", text):  # so that /etc/hosts can begin a message
                draft = self._send(text)
            elif text[1:].split()[0].lower() not in (*self._commands, "exit"):
                self._screen.show_note(tell("terminal.no_command"), "red")
                draft = text
            elif re.match(r"(?i)/say\s+--(trust|attach)\b", text):
                self._screen.show_note(tell("terminal.no_option"), "red")
                draft = text
            elif re.match(r"(?i)/say\b", text):
                draft = text if self._send(text[4:].strip()) else ""
            elif not self._command(text):
                return

    def _send(self, text: str) -> str:
        """Gives the text back if it was not accepted, so that it is not lost."""
        self._refresh()
        agreed, self._agreed = self._agreed, self._screen.status.trust or self._agreed
        if agreed and self._agreed and _terms(self._agreed) != _terms(agreed):  # by another line
            self._screen.show_note(tell("trust.changed", terms=brief(self._agreed)))
            return text
        try:
            seq = self._connection.send(text, self._keys.setdefault(text, os.urandom(16).hex()), self._files)
        except SamestreamError as error:
            self._screen.show_note(str(error), "red")
            return "" if isinstance(error, MessageError) else text
        self._screen.show_own(text, [each.name for each in self._files])
        self._files, self._keys = [], {}
        self._await(seq)
        return ""

    def _command(self, text: str) -> bool:
        """False to leave the chat."""
        self._screen.show_own(text)
        try:
            name, *arguments = shlex.split(text[1:])
        except ValueError:  # an open quote
            name, *arguments = text[1:].split()
        if (name := name.lower()) in ("quit", "exit"):
            return False
        if name == "help":
            listed = "\n".join(f"/{name:<12}{text}" for name, text in self._commands.items())
            self._screen.show_note(f"{listed}\n\n{tell('terminal.keys')}")
        elif name == "attach":
            self._attach(arguments)
        else:
            stops = name == "stop" and not arguments and not self._connection.home.remote.exists()
            if stops:  # a visit of its own is closed while that can be done
                for notice in self._connection.close():
                    self._screen.show_note(notice.message)
            self._run_command([name, *arguments])
            print(flush=True)
            if name == "erase":  # or the arrow keys would still bring it back
                history = composer.InputHistory(self._connection.home, self._is_instant)
                self._session.history = self._session.default_buffer.history = history
            if stops:
                return False
            self._refresh()
            if name == "trust":
                self._agreed = self._screen.status.trust
                held, self._held = self._held, []
                for seq in held:
                    self._await(seq)
        return True

    def _attach(self, paths: Sequence[str]) -> None:
        try:
            self._files = uploads(paths, self._files) if paths else []
        except SamestreamError as error:
            return self._screen.show_note(str(error), "red")
        names = ", ".join(each.name for each in self._files)
        self._screen.show_note(tell("attached.ready", names=names) if names else tell("attached.none"))

    def _is_instant(self) -> bool:
        return bool((trust := self._screen.status.trust) and trust.scope == "instant")

    def _await(self, seq: int) -> None:
        self._unanswered.add(seq)
        self._to_follow.put(seq)

    def _follow(self) -> None:
        answered: Sequence[int] = ()
        while True:
            try:
                seq = self._to_follow.get(timeout=1)
            except Empty:
                self._watch_time()
                self._show_tidings()
                continue
            try:
                for event in () if seq in answered else self._connection.events(seq):
                    self._screen.show(event)
                    self._session.app.invalidate()
                    if isinstance(event, DoneEvent | FailedEvent):
                        # With no ending the resident has stopped, and to follow the others would start it again.
                        answered = event.answers if event.seq else tuple(self._unanswered)
                        if isinstance(event, FailedEvent) and event.code == "trust.held":
                            answered = ()
                            self._held.append(seq)
                        if event.seq or not answered:
                            self._refresh()
            except SamestreamError as error:
                self._screen.show(FailedEvent(error.code, str(error)))
            self._unanswered.discard(seq)
            self._session.app.invalidate()
            if self._screen.status.sleeping:
                self._show_news()
                self._screen.status = replace(self._screen.status, sleeping=False)
                if self._connection.way.is_open():
                    self._refresh()
                self._session.app.invalidate()

    def _watch_time(self) -> None:
        """A visit that runs out while nobody speaks has its calm line at once."""
        screen = self._screen
        left = screen.status.trust.seconds_left if screen.status.trust else None
        if left is not None and time.time() > screen.status_at + left and self._connection.way.is_open():
            self._refresh()
            self._show_news()

    def _show_tidings(self) -> None:
        """Reminders, results and orders that come while nobody speaks."""
        with suppress(SamestreamError):
            if not self._connection.widest and self._connection.way.is_open():
                found = self._connection.call("GET", f"/v1/tidings?seq={self._heard}", WorkUpdates, patient=False)
                self._heard = found.seq
                for text in found.told:
                    self._screen.show_note(text, "cyan")

    def _show_news(self) -> None:
        for notice in self._connection.notices():
            self._screen.show_note(notice.message)

    def _refresh(self) -> None:
        with suppress(SamestreamError):  # the next message says what is wrong
            self._screen.status = self._connection.call("GET", "/v1/status", Status, patient=False)
            self._screen.status_at = time.time()

    def _interrupt(self) -> bool:
        if busy := bool(self._unanswered):
            with suppress(SamestreamError):
                self._connection.interrupt()
        return busy


def _terms(trust: TrustInfo) -> tuple[object, ...]:
    return trust.scope, trust.permissions, trust.max_tokens, trust.local_only, trust.model
