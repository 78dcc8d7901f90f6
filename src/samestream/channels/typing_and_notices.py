"""This module shows a chat the work on its messages: typing, replies, notices and the output of commands."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from samestream.agent.live_updates import Question
from samestream.agent.turn.notices import PendingNotices
from samestream.channels import slash_commands
from samestream.channels.adapter import Adapter, Button, ChatPlace
from samestream.channels.background_tasks import BackgroundTasks
from samestream.channels.channel_error import ChannelError
from samestream.channels.delivery import ReplySender
from samestream.channels.order_buttons import joint_questions
from samestream.core.channels.retries_and_resends import MAX_NOTICE_TRIES
from samestream.core.entries import Entry
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import Phrase
from samestream.resident.channels.chat_filter import ChatFilter
from samestream.resident.channels.chats import Chats
from samestream.resident.turn.inbox import Inbox

# A service shows typing for only about this long.
TYPING_SECONDS = 4.0
# These notices report progress, and would be stale by the end of the turn.
PROGRESS_CODES = ("notice.retrying", "embedded.loading")
# A group is sent only these notices, because others may quote private notes.
OWN_GROUP_CODES = ("attached.unread",)
ROOM_CODES = ("attached.unread", "attached.unsent")


class ChatResponder:
    """This starts all that is sent to the chats of one app. It sends in the background, so that listening goes on."""

    def __init__(
        self,
        adapter: Adapter,
        reply_sender: ReplySender,
        tasks: BackgroundTasks,
        chats: Chats,
        inbox: Inbox,
        notices: PendingNotices,
        chat_filter: ChatFilter,
        home: Home,
    ) -> None:
        self._adapter = adapter
        self._reply_sender = reply_sender
        # A delivery's key among the tasks is its chat's seq, and that of typing is its place.
        self._tasks = tasks
        self._chats = chats
        self._inbox = inbox
        self._notices = notices
        self._chat_filter = chat_filter
        self._home = home
        self._last_asked_order = 0

    def start_delivery(self, chat_seq: int) -> asyncio.Task[None]:
        """Return the task that sends what the chat is owed. A chat has one at most, which keeps replies in order."""
        running = self._tasks.get(chat_seq)
        if running and not running.done():
            return running
        return self._tasks.start(self._reply_sender.deliver(chat_seq), key=chat_seq)

    def send_notice(self, place: ChatPlace, text: str) -> None:
        """Send a text that is not on the ledger, such as a warning or the output of a command."""
        self._tasks.start(self._send_text(place, text))

    def follow_turn(self, message_seq: int, chat_seq: int, place: ChatPlace, *, in_room: bool) -> None:
        """Show typing during the turn that takes the message, and send the turn's notices after its reply."""
        self._tasks.start(self._follow_turn(message_seq, chat_seq, place, in_room=in_room))

    async def run_command(self, chat_seq: int, place: ChatPlace, command: list[str]) -> None:
        """Run one of the owner's commands and send its output. Only a blocking command is waited for."""

        async def run_and_report() -> None:
            output = await slash_commands.run(self._home, chat_seq, command)
            self.send_notice(place, output)

        name = command[0]
        if name == "stop":
            self._inbox.interrupt(line=None)
        elif name in slash_commands.BLOCKING_COMMANDS:
            await run_and_report()
        else:
            self._tasks.start(run_and_report())

    async def _follow_turn(self, message_seq: int, chat_seq: int, place: ChatPlace, *, in_room: bool) -> None:
        """Wait for the turn while showing typing, then for the delivery of its reply, and then send its notices."""
        thread_place = place._replace(reply_to="")
        is_at_work = asyncio.Event()  # This is clear while the turn stands still for the owner.
        is_at_work.set()
        typing_task = None
        if self._tasks.get(thread_place) is None:
            typing_task = self._tasks.start(self._show_typing(place, is_at_work), key=thread_place)
        notices: list[Phrase] = []
        try:
            async for batch in self._inbox.follow(message_seq):
                for item in batch:
                    if isinstance(item, SamestreamError):
                        notices.append(Phrase("notice.plain", why=item))
                    elif isinstance(item, Phrase) and item.code not in PROGRESS_CODES:
                        notices.append(item)
                    elif isinstance(item, Question) and item.waits:
                        is_at_work.clear()
                        self._ask_together(item.orders, chat_seq, thread_place)
                    elif isinstance(item, Question):
                        is_at_work.set()
        finally:
            if typing_task:
                typing_task.cancel()

        ending = batch[-1]
        if isinstance(ending, Entry):
            if ending.cites[-1] != message_seq:
                # The turn took several messages. The task that follows the last of them sends the notices.
                return
            await asyncio.wait([self.start_delivery(chat_seq)])
            for notice in notices:
                if notice.code == "attached.unsent":  # It names a file that the reply links to.
                    notice.heard_by(ending.audience)
        await self._send_turn_notices(notices, chat_seq, thread_place, in_room=in_room)

    def _ask_together(self, orders: Sequence[int], chat_seq: int, place: ChatPlace) -> None:
        """Offer to answer a step's orders at once, after each of them has been sent. A step gets one such offer."""

        async def send() -> None:
            await asyncio.wait([self.start_delivery(chat_seq)])
            for text, buttons in joint_questions(self._chat_filter.heard_among(chat_seq, orders)):
                await self._send_text(place, text, buttons)

        if max(orders) > self._last_asked_order:
            self._last_asked_order = max(orders)
            self._tasks.start(send())

    async def _send_turn_notices(
        self, notices: list[Phrase], chat_seq: int, place: ChatPlace, *, in_room: bool
    ) -> None:
        """Send the notices that the chat may see. The rest wait for another line, or are dropped if it is a room."""
        group_codes = ROOM_CODES if in_room else OWN_GROUP_CODES
        shown = []
        withheld = []
        for notice in notices:
            if self._chats[chat_seq].group and notice.code not in group_codes:
                withheld.append(notice)
            else:
                shown.append(notice)
        shown = self._chat_filter.notices(chat_seq, shown)
        await self._send_text(place, "\n".join(str(notice) for notice in shown))
        if not in_room:
            for notice in withheld:
                self._notices.add(Phrase("notice.plain", why=notice).heard_by(notice.audience))

    async def _send_text(self, place: ChatPlace, text: str, buttons: Sequence[Button] = ()) -> None:
        """Send a text that is not on the ledger. It is tried again only if the service asks for a pause."""
        for part in self._adapter.parts(text, markdown=False):
            for _ in range(MAX_NOTICE_TRIES):
                try:
                    await self._adapter.send(place, part, key="", buttons=buttons)
                    break
                except ChannelError as error:
                    if error.kind != "wait":
                        return
                    await asyncio.sleep(error.wait)

    async def _show_typing(self, place: ChatPlace, is_at_work: asyncio.Event) -> None:
        # Typing is only a courtesy, and the turn goes on without it.
        with suppress(ChannelError):
            while await is_at_work.wait():
                await self._adapter.typing(place)
                await asyncio.sleep(TYPING_SECONDS)
