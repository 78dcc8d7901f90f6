"""A model's search for actions."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

from samestream.errors import RequestError
from samestream.home.config_file import parse_config
from samestream.home.folder import Home
from samestream.work.action import ActionContext
from samestream.work.action_guide import search_actions
from support.entry_builders import NOON, contract

CONFIG = """
actions.clock = { command = ["date"], about = "Tells the time." }
mcp.clock = { command = ["clock"] }
"""


async def fail_to_list_tools(*_):
    raise RequestError("request.arguments", why="The server's words.")


def test_a_failed_server_does_not_pass_for_the_action_of_the_same_name(tmp_path):
    action_context = ActionContext(
        home=Home(tmp_path),
        config=parse_config(CONFIG, Path("config.toml")),
        secrets=None,
        ledger=None,
        work_items=None,
        chats={},
        carry_out_retraction=None,
        tasks=None,
        mcp_servers=SimpleNamespace(list_tools=fail_to_list_tools),
        browser_tabs=None,
        origin=SimpleNamespace(contract=contract("continuity")),
        audience="owner",
        now=NOON,
    )
    matches = asyncio.run(search_actions(action_context, "clock"))
    assert "clock: Tells the time." in matches.text
    assert "The server's words." in matches.text
    assert matches.has_outside_text
