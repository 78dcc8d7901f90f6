"""This module holds the terminal chat's main loop, which sends what the owner types and runs slash commands.

The prompt stays live while a reply streams, so that the owner can steer or interrupt it. Replies are therefore shown by
another thread, which `turn_follower.py` runs.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from samestream.cli.chat.chat_questions import ChatQuestions
from samestream.cli.chat.input_box import InputBox
from samestream.cli.chat.print_lock import PRINT_LOCK, printing_above_prompt
from samestream.cli.chat.question import KeyAnswer, OrderQuestion
from samestream.cli.chat.screen import Screen
from samestream.cli.chat.turn_follower import TurnFollower
from samestream.cli.media.attachments import read_attachments
from samestream.cli.trust.contract_summary import summarize_contract
from samestream.cli.work.orders import send_answers
from samestream.client.connection import Connection
from samestream.core.api.history import LoggedEntry
from samestream.core.api.trust import TrustInfo
from samestream.core.api.turn import FileUpload
from samestream.core.text import split_words
from samestream.errors import MessageError, SamestreamError
from samestream.i18n import tell

COMMANDS_NOT_IN_CHAT = ("serve", "service", "start", "mcp", "join", "restore", "move", "browser")
ENTRIES_SHOWN_ON_OPENING = 6
MESSAGE_KEY_BYTES = 16

# The name must be a whole word, so that a path such as /etc/hosts can begin a message.
SLASH_COMMAND = re.compile(r"/[A-Za-z]+(\s|$)")
SAY_COMMAND = re.compile(r"(?i)/say\b")
SAY_WITH_OPTION = re.compile(r"(?i)/say\s+--(trust|attach)\b")


class TerminalChat:
    """This runs one chat on one connection.

    `run_command` runs a command of the program, and returns its exit status.
    """

    def __init__(
        self, connection: Connection, command_names: Iterable[str], run_command: Callable[[Sequence[str]], int]
    ) -> None:
        self._connection = connection
        self._run_command = run_command
        self._screen = Screen()
        self._command_descriptions = _describe_commands(command_names)
        self._attachments: list[FileUpload] = []  # These go with the next message.
        # A send that failed may still have arrived. If the text is sent again with the same key, it is stored once.
        self._keys_by_text: dict[str, str] = {}
        self._last_seen_trust: TrustInfo | None = None
        self._is_over = False

        connection.finder.on_wait = lambda: self._screen.show_notice(tell("remote.waiting"))
        self._question = OrderQuestion(redraw=lambda: self._composer.redraw())
        self._questions = ChatQuestions(connection, self._screen, self._question)
        self._composer: InputBox = InputBox(
            connection.home,
            self._command_descriptions,
            above_prompt=self._above_prompt,
            status_line=lambda: self._screen.status_line(connection.receipt),
            is_instant_visit=self._is_instant_visit,
            interrupt=lambda: self._follower.interrupt(),
            answer_keys=self._question.key_bindings(),
        )
        self._follower: TurnFollower = TurnFollower(
            connection, self._screen, self._questions, redraw=self._composer.redraw
        )

    def run(self) -> None:
        """Show where the conversation stands, and chat until the owner leaves."""
        self._show_opening()
        self._last_seen_trust = self._screen.status.trust
        for seq in self._screen.status.waiting:
            self._follower.follow(seq)
        with PRINT_LOCK:
            self._follower.start()
            self._take_input()

    def _take_input(self) -> None:
        draft = ""
        while not self._is_over:
            entered = self._read_input(draft)
            if entered is None:
                return
            if isinstance(entered, KeyAnswer):
                self._send_answer(entered)
                draft = entered.draft
            else:
                draft = self._handle_input(entered)

    def _above_prompt(self) -> str:
        question = self._question.text(hint=tell("question.how"))
        return question or self._screen.above_prompt(is_busy=self._follower.is_busy)

    def _show_opening(self) -> None:
        """Show the welcome, the last few messages and replies, and whatever waits for the owner."""
        self._screen.show_notice(tell("terminal.welcome"))
        # A limited device may not read the history.
        if not self._connection.widest_contract:
            path = f"/v1/entries?last={ENTRIES_SHOWN_ON_OPENING}"
            for entry in self._connection.call("GET", path, list[LoggedEntry]):
                self._screen.show_past_entry(entry)

        self._follower.refresh_status()
        status = self._screen.status
        if status.orders:
            self._screen.show_notice(tell("work.waiting", count=status.orders), "cyan")
        # Asking for notices waits for a sleep to end, and that would hold up the prompt.
        if not status.sleeping:
            self._follower.show_notices()

    def _read_input(self, draft: str) -> str | KeyAnswer | None:
        """Return what the owner enters, or None if they leave by Ctrl-D or by a second Ctrl-C."""
        is_warned = False
        while True:
            try:
                return self._composer.prompt(draft)
            except EOFError:
                # Ctrl-D is how the owner leaves.
                return None
            except KeyboardInterrupt:
                # Ctrl-C clears the draft, and leaves only if it is pressed again.
                if is_warned:
                    return None
                self._screen.show_notice(tell("terminal.leave"))
                draft = ""
                is_warned = True

    def _handle_input(self, text: str) -> str:
        """Send the text or run it as a command. Return what the next prompt begins with, so that no input is lost."""
        if not SLASH_COMMAND.match(text):
            return self._send(text)

        name = text[1:].split()[0].lower()
        if name not in self._command_descriptions and name != "exit":
            self._screen.show_notice(tell("terminal.no_command"), "red")
            return text
        # The option would be sent as text, while the owner took it to apply.
        if SAY_WITH_OPTION.match(text):
            self._screen.show_notice(tell("terminal.no_option"), "red")
            return text
        if SAY_COMMAND.match(text):
            unsent_text = self._send(text[len("/say") :].strip())
            return text if unsent_text else ""
        self._run_slash_command(text)
        return ""

    def _send(self, text: str) -> str:
        """Send a message. Return the text if it was not accepted and is worth sending again, and otherwise ""."""
        self._follower.refresh_status()
        if self._warn_if_terms_changed():
            return text

        key = self._keys_by_text.setdefault(text, os.urandom(MESSAGE_KEY_BYTES).hex())
        try:
            seq = self._connection.send(text, key, self._attachments, attended=True)
        except SamestreamError as error:
            self._screen.show_notice(str(error), "red")
            return "" if isinstance(error, MessageError) else text

        self._screen.show_owner_message(text, [attachment.name for attachment in self._attachments])
        self._attachments = []
        self._keys_by_text = {}
        self._follower.follow(seq)
        return ""

    def _warn_if_terms_changed(self) -> bool:
        """Warn once if another line has changed the contract, and return whether it has.

        The owner wrote the message under the terms that they last saw here, so it is not sent under others unasked.
        """
        previous = self._last_seen_trust
        current = self._screen.status.trust
        if not current:
            return False
        self._last_seen_trust = current
        if not previous or _has_same_terms(previous, current):
            return False
        if current.off_record:
            return False  # The owner has asked for this themselves, and it keeps less.
        self._screen.show_notice(tell("trust.changed", terms=summarize_contract(current)))
        return True

    def _run_slash_command(self, text: str) -> None:
        """Run one of the chat's own commands, or else one of the program's."""
        self._screen.show_owner_message(text)
        name, *arguments = split_words(text[1:])
        name = name.lower()
        if name in ("quit", "exit"):
            self._is_over = True
        elif name == "help":
            self._show_help()
        elif name == "attach":
            self._attach(arguments)
        elif name == "stop" and not arguments and not self._connection.home.remote_addresses.exists():
            self._stop_resident()
        else:
            self._run_program_command(name, arguments)

    def _show_help(self) -> None:
        lines = [f"/{name:<12}{description}" for name, description in self._command_descriptions.items()]
        self._screen.show_notice("\n".join(lines) + "\n\n" + tell("terminal.keys"))

    def _attach(self, paths: Sequence[str]) -> None:
        """Add these files to the next message. With no paths, drop those that were added."""
        if not paths:
            self._attachments = []
        try:
            self._attachments = read_attachments(paths, already_attached=self._attachments)
        except SamestreamError as error:
            self._screen.show_notice(str(error), "red")
            return
        names = ", ".join(attachment.name for attachment in self._attachments)
        if names:
            self._screen.show_notice(tell("attached.ready", names=names))
        else:
            self._screen.show_notice(tell("attached.none"))

    def _stop_resident(self) -> None:
        """Stop the resident and end the chat. A visit of the chat's own is closed first, while that can be done."""
        for notice in self._connection.close():
            self._screen.show_notice(notice.message)
        self._run_command(["stop"])
        print(flush=True)
        self._is_over = True

    def _run_program_command(self, name: str, arguments: Sequence[str]) -> None:
        """Run `samestream NAME ARGUMENTS`, and bring the chat up to date with what it may have changed."""
        lists_orders = name == "orders" and list(arguments) in ([], ["list"])
        # They are fetched first, so that no key answers an order which came too late to be listed.
        listed = self._questions.all_waiting() if lists_orders else []
        with self._catching_up_after(name):
            self._run_command([name, *arguments])
        if listed:
            self._questions.ask_about_listed(listed)

    def _send_answer(self, answer: KeyAnswer) -> None:
        """Send the answer that a key stands for, as `/orders` would."""
        with printing_above_prompt():
            requests = self._question.requests_for(answer)
        with self._catching_up_after("orders"):
            try:
                has_gone_well = send_answers(self._connection, requests, as_json=False)
                self._question.mark_answered(seq for seq, _ in requests)
                if not has_gone_well:
                    self._questions.ask_about_successors(answer.orders)
            except SamestreamError as error:
                self._screen.show_notice(str(error), "red")

    @contextmanager
    def _catching_up_after(self, name: str) -> Iterator[None]:
        """Let the block do the work of the command `name`, and then fetch whatever that may have changed."""
        # An approved order can change the terms. What another line has changed before that is still warned of.
        sets_terms = name == "trust" or (name == "orders" and self._has_seen_current_terms())
        yield
        print(flush=True)
        if name in ("erase", "orders"):
            # Otherwise the arrow keys would still bring back the erased text.
            self._composer.reload_history()
        self._follower.refresh_status()
        if sets_terms:
            self._last_seen_trust = self._screen.status.trust
        if name == "trust":
            self._follower.follow_held_messages()

    def _has_seen_current_terms(self) -> bool:
        self._follower.refresh_status()
        current = self._screen.status.trust
        return bool(current and self._last_seen_trust and _has_same_terms(self._last_seen_trust, current))

    def _is_instant_visit(self) -> bool:
        trust = self._screen.status.trust
        return trust is not None and trust.scope == "instant"


def _describe_commands(program_commands: Iterable[str]) -> dict[str, str]:
    """Return the description of each slash command by its name, in the order in which /help lists them."""
    usable_commands = [name for name in program_commands if name not in COMMANDS_NOT_IN_CHAT]
    return {name: tell(f"command.{name}") for name in ("help", "attach", *usable_commands, "quit")}


def _has_same_terms(first: TrustInfo, second: TrustInfo) -> bool:
    """Return whether the two agree on what may be known and kept, and on which model gets it."""
    return (
        first.scope == second.scope
        and first.permissions == second.permissions
        and first.max_tokens == second.max_tokens
        and first.local_only == second.local_only
        and first.model == second.model
    )
