"""Fuzzes Markdown and the chat apps' own markup. Any input gives a value or a SamestreamError, and soon."""

import asyncio
import json
from types import SimpleNamespace

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from samestream.channels import slash_commands
from samestream.channels.discord import messages as discord_reading
from samestream.channels.feishu import markup as feishu_markup
from samestream.channels.slack import markup as slack_markup
from samestream.channels.slack import messages as slack_reading
from samestream.channels.telegram import messages as telegram_reading
from samestream.cli.terminal import markdown
from samestream.core.channels import discord_markdown, styled_text
from samestream.core.channels.markdown_parser import parse_markdown
from support.fuzzing import bounded, prose, tried


@tried(60)
@given(prose("* ** ` ``` ~~ [ ]( ) < > # - 1. | --- ! & &#27; 🦦 a http://a.org"), st.integers(4, 30))
def test_markdown_for_a_chat_app_or_a_terminal(text, longest):
    with bounded():
        whole = parse_markdown(text)
        parts = styled_text.split_to_fit(whole, longest, 3)
        for part in parts:
            assert styled_text.utf16_length(part.text) <= longest
            assert len(part.spans) <= 3
        assert all(styled_text.utf16_length(each) <= 100 for each in discord_markdown.write_pieces(whole, 100))
        assert all(json.loads(feishu_markup.post_content(each)) for each in feishu_markup.split_to_fit(whole))
        assert all(
            json.loads(slack_markup.styled_message(each)["blocks"])
            for each in slack_markup.split_reply(text, markdown=True)
        )
        done, rest = markdown.split_finished(text)
        assert text in (rest, f"{done}\n{rest}")
        assert "\0" not in markdown.render_markdown(text)


@tried(60)
@given(prose("> >>> &gt; ``` < <@ U1 <@&1> <# <! | <a: : \" ' — “ \\ 🦦 a"), st.integers(0, 9), st.integers(0, 9))
def test_a_chat_apps_own_markup_and_commands(text, offset, length):
    slack = slack_reading.EventParser(SimpleNamespace(call=lambda *_, **__: asyncio.sleep(0, {})), "U1")
    quoted = {"text": text, "entities": [{"type": "blockquote", "offset": offset, "length": length}] * 2}
    with bounded():
        heard = asyncio.run(slack.parse_message({"user": "U2", "ts": "1.000001", "text": text}, "C1"))
        discord = discord_reading._split_own_words(discord_reading._readable_text({"content": text}, {"&1": text}))
        assert msgspec.json.encode([heard, discord, telegram_reading.split_own_words(quoted)])
        assert slash_commands.parse(f"/Jobs {text}")[0] == "jobs"
