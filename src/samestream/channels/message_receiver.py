"""This module deals with one message from a chat app: it is answered, run as a command, overheard or ignored."""

from collections.abc import Callable

from msgspec.structs import replace

from samestream.agent.turn.notices import PendingNotices
from samestream.channels import slash_commands
from samestream.channels.adapter import Adapter, ChatPlace
from samestream.channels.chat_directory import ChatDirectory
from samestream.channels.message_storage import MessageStorage
from samestream.channels.typing_and_notices import ChatResponder
from samestream.core.channels import answers_and_bursts
from samestream.core.channels.chat_message import ChatMessage
from samestream.core.channels.guest_limits import GuestTurnLimiter
from samestream.core.entries import Chat
from samestream.errors import LedgerError, QueueFullError, ResidentError, SamestreamError
from samestream.i18n import Phrase, tell
from samestream.resident.trust.visit_manager import VisitManager

# This stands in place of a sender for a warning that concerns a whole chat.
WHOLE_CHAT = ""


class MessageReceiver:
    """This gathers the facts that `fate_of` needs about a message, and carries out what it decides."""

    def __init__(
        self,
        name: str,
        adapter: Adapter,
        directory: ChatDirectory,
        intake: MessageStorage,
        responder: ChatResponder,
        notices: PendingNotices,
        visit_manager: VisitManager,
        reload_config: Callable[[], None],
    ) -> None:
        self._name = name
        self._adapter = adapter
        self._directory = directory
        self._intake = intake
        self._responder = responder
        self._notices = notices
        self._visit_manager = visit_manager
        self._reload_config = reload_config
        self._guest_limiter = GuestTurnLimiter()
        # A command at or before this position was run before the channel started.
        self._start_position = directory.positions.get(name, 0)
        # Each of these is the address of a chat and the sender who was warned there.
        self._warned: set[tuple[str, str]] = set()

    async def receive(self, message: ChatMessage) -> bool:
        """Deal with the message. Return whether that had an effect, so that it must not be received again."""
        self._reload_config()
        directory = self._directory
        owner = directory.owner(self._name)
        chat_seq, chat = directory.find_chat(self._name, message.chat)
        is_admitted = directory.is_admitted(chat)
        if is_admitted and message.moved_to:
            directory.move_chat(chat_seq, replace(chat, group=True), message.moved_to)
            return True

        is_own_group = False
        if owner:
            is_own_group = await self._check_own_group(message, owner)
        # That check may have recorded the chat, or changed it.
        chat_seq, chat = directory.find_chat(self._name, message.chat)
        place = _place_of(message)
        may_pair = message.direct and not message.bot
        if may_pair and directory.try_pairing(self._name, message.sender, message.text):
            self._responder.send_notice(place, tell("channel.paired"))
            return True

        fate = answers_and_bursts.fate_of(message, owner, is_admitted, is_own_group)
        match fate:
            case "unadmitted":
                self._warn_once(place, WHOLE_CHAT, tell("channel.unadmitted", channel=self._name, chat=message.chat))
            case "not_here":
                self._responder.send_notice(place, tell("channel.not_here"))
            case "overhear":
                self._intake.overhear(message)
            case "command":
                await self._run_command(message, chat_seq, chat)
            case "answer":
                in_room = not (message.direct or is_own_group)
                if in_room and not chat.room:
                    chat = replace(chat, room=self._visit_manager.open_room())
                chat_seq = directory.chats.record(chat_seq, replace(chat, group=not message.direct))
                await self._answer(message, chat_seq, in_room=in_room, is_guest=message.sender != owner)
        return fate not in ("ignore", "overhear")

    async def _check_own_group(self, message: ChatMessage, owner: str) -> bool:
        """Return whether the owner has declared the group theirs, and nobody else has been seen in it since.

        An intrusion is recorded. It is cleared only by a message that comes while the group is not declared.
        """
        directory = self._directory
        chat = directory.find_chat(self._name, message.chat).chat
        is_declared = directory.is_declared_own(chat)
        is_own = False
        if answers_and_bursts.may_be_own_group(message, owner, declared=is_declared, intruded=chat.intruded):
            is_own = await self._adapter.is_secluded(message.chat)

        # The chat may have changed while the service was asked.
        chat_seq, chat = directory.find_chat(self._name, message.chat)
        is_intruded = is_declared and not is_own
        if is_intruded != chat.intruded:
            directory.chats.record(chat_seq, replace(chat, group=True, intruded=is_intruded))
            if is_intruded:
                self._notices.add(Phrase("channel.intruded", channel=self._name, chat=message.chat))
        return is_own

    async def _run_command(self, message: ChatMessage, chat_seq: int, chat: Chat) -> None:
        """Run the owner's command, unless it comes from the part of the history that was dealt with before."""
        if 0 < message.position <= self._start_position:
            return
        # The position moves first, so that a crash does not make the command run twice.
        self._directory.advance_position(self._name, message.position)
        chat_seq = self._directory.chats.record(chat_seq, chat)
        await self._responder.run_command(chat_seq, _place_of(message), slash_commands.parse(message.text))

    async def _answer(self, message: ChatMessage, chat_seq: int, *, in_room: bool, is_guest: bool) -> None:
        """Store the message, which starts a turn, and have the responder follow that turn."""
        chat = self._directory.chats[chat_seq]
        place = _place_of(message)
        key = self._intake.key_if_new(message)
        if not key:
            return
        if is_guest:
            if not self._guest_limiter.try_take_turn(chat_seq, message.sender, message.at):
                self._intake.overhear(message)
                self._warn_once(place, message.sender, tell("channel.too_many"))
                return
            self._warned.discard((message.chat, message.sender))

        incoming = self._intake.prepare(message, key, chat_seq, is_guest=is_guest)
        # A group has no buttons, so the turn must not wait for one.
        incoming = incoming._replace(attended=message.direct)
        lane = chat.room if in_room else chat.lane
        try:
            message_seq = await self._intake.store(lane, message, incoming)
        except (LedgerError, ResidentError, QueueFullError):
            # These may pass. The message is not acknowledged, so the service sends it again.
            raise
        except SamestreamError as error:
            # The reason is for the owner alone, so a group is not told it.
            notice = tell("channel.failed") if chat.group else f"{error} {tell('channel.not_taken')}"
            self._responder.send_notice(place, notice)
            return
        self._responder.follow_turn(message_seq, chat_seq, place._replace(reply_to=message.id), in_room=in_room)

    def _warn_once(self, place: ChatPlace, sender: str, text: str) -> None:
        """Send a warning only the first time, so that a flood of messages is not answered with another."""
        if (place.chat, sender) not in self._warned:
            self._warned.add((place.chat, sender))
            self._responder.send_notice(place, text)


def _place_of(message: ChatMessage) -> ChatPlace:
    return ChatPlace(message.chat, message.thread)
