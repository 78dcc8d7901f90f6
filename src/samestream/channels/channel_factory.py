"""This module builds the parts of one channel, and gives each the parts of the resident that it uses."""

from samestream.channels.adapter import Adapter
from samestream.channels.background_tasks import BackgroundTasks
from samestream.channels.chat_directory import ChatDirectory
from samestream.channels.delivery import ReplySender
from samestream.channels.listener import ChannelListener
from samestream.channels.message_receiver import MessageReceiver
from samestream.channels.message_storage import MessageStorage
from samestream.channels.typing_and_notices import ChatResponder
from samestream.core.entries import Entry
from samestream.resident.resident import Resident


def start_channel(
    resident: Resident, directory: ChatDirectory, instant_replies: dict[int, Entry], name: str, adapter: Adapter
) -> ChannelListener:
    """Return a new channel, which is already listening."""
    ledger = resident.ledger
    notices = resident.notices
    reload_config = resident.reload_config
    chat_filter = resident.chat_filter
    tasks = BackgroundTasks()
    sender = ReplySender(
        adapter,
        directory,
        instant_replies,
        ledger,
        resident.writer.main,
        notices,
        chat_filter,
        resident.settings,
        reload_config,
    )
    responder = ChatResponder(
        adapter, sender, tasks, resident.chats, resident.inbox, notices, chat_filter, resident.home
    )
    intake = MessageStorage(name, adapter, ledger, resident.accept_message)
    receiver = MessageReceiver(
        name, adapter, directory, intake, responder, notices, resident.visit_manager, reload_config
    )
    return ChannelListener(name, adapter, directory, receiver, responder, tasks)
