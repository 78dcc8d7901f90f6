"""Replies are written in Discord's Markdown, and cut to its limit."""

import re

import pytest

from samestream.core.channels import discord_markdown, styled_text
from samestream.core.channels.markdown_parser import parse_markdown
from support.standin.discord_text import plain, units


def parts(text, markdown=True):
    return list(
        discord_markdown.write_pieces(parse_markdown(text) if markdown else styled_text.StyledText(text, []), 2000)
    )


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("#### A **b**\n\n__c__ *d* ~~e~~ 2*3 a_b", "**A b**\n\n**c** *d* ~~e~~ 2\\*3 a\\_b"),
        ("| a | b |\n|---|---|\n| 1 | `x` |", "**a** | **b**\n1 | `x`"),
        ("> a\n>\n> - b", "> a\n> \n> • b"),
        (
            "[a](http://x.test/a_b) <http://x.test> http://x.test/a_b",
            "[a](<http://x.test/a_b>) <http://x.test> http://x.test/a_b",
        ),
        ("[http://a.test](http://b.test)", "http://a.test (<http://b.test>)"),
        (f"[a](http://x.test/{'x' * 2000})", "a"),
        ("````md\n```py\n*x*\n```\n````", "```md\n`\u200b``py\n*x*\n`\u200b``\n```"),
        ("``a`b`` **c***d*", "`` a`b `` **c**\u200b*d*"),
    ],
)
def test_markdown_is_written_as_discord_reads_it(markdown, expected):
    assert parts(markdown) == [expected]


def test_plain_text_is_shown_as_it_is():
    text = "# a\n> b\n - c\n7. d ||e|| \\ <@1> [f](g) `h`"
    assert parts(text, False) == ["\\# a\n\\> b\n \\- c\n7\\. d \\|\\|e\\|\\| \\\\ \\<@1> \\[f](g) \\`h\\`"]


def test_long_code_is_code_in_each_part_and_short_code_is_not_cut():
    lines = [f"x{n} = {n} * 2" for n in range(400)]
    found = parts("```py\n" + "\n".join(lines) + "\n```")
    assert len(found) > 2
    for part in found:
        assert re.fullmatch(r"(?s)```py\n.*\n```", part)
        assert units(part) <= 2000
    assert "\n".join(map(plain, found)).split("\n") == lines
    block = "```py\n" + "\n".join(lines[:100]) + "\n```"
    assert parts("word " * 300 + "\n\n" + block)[1] == block
