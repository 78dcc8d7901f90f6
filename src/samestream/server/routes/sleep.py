"""This module holds the routes for sleep, and for the notices that tell the owner what came of one."""

from samestream.core.api.events import Notice
from samestream.resident.channels.chat_filter import ChatFilter
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.turn.notice_collector import NoticeCollector
from samestream.resident.turn.owner_commands import OwnerCommands
from samestream.server.responses import to_notices
from samestream.server.route_table import RouteTable

routes = RouteTable("sleep")


@routes.add("POST", "/v1/sleep")
async def sleep_now(line: OpenLine, commands: OwnerCommands, chat_filter: ChatFilter) -> list[Notice]:
    """Have the agent sleep, and once it has, get what the owner is told of it."""
    return to_notices(chat_filter.notices(line.chat, await commands.sleep(line)))


@routes.add("POST", "/v1/notices")
async def collect_notices(line: OpenLine, notice_collector: NoticeCollector, chat_filter: ChatFilter) -> list[Notice]:
    """Wait for any sleep to end, and get the notices that have not yet been told. Each is told only once."""
    return to_notices(chat_filter.notices(line.chat, await notice_collector.collect(line.lane)))
