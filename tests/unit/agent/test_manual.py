"""The manual as a model looks it up."""

import re

import pytest

from samestream.agent.self_knowledge import manual
from support.paths import ROOT


@pytest.mark.parametrize(
    ("question", "section"),
    [
        ("how do I connect Telegram", "channels.md#connecting-telegram-discord-feishu-or-slack"),
        ("怎么连接飞书", "channels.md#connecting-telegram-discord-feishu-or-slack"),
        ("what does it cost, and can I cap spending", "configuration.md#spending-caps"),
        ("每天的费用能设上限吗", "configuration.md#spending-caps"),
        ("restore a backup", "operating.md#backup-and-restore"),
        ("如何备份", "operating.md#backup-and-restore"),
        ("why does an order need approval", "work.md#orders-and-grants"),
        ("为什么要我批准", "work.md#orders-and-grants"),
        ("语音消息", "files.md#voice"),
    ],
)
def test_a_question_in_either_language_finds_its_section_among_the_first_three(question, section):
    assert f"self/manual/{section}" in re.findall(r"self/manual/[^\s,]+", manual.search(question))[:3]


def test_every_page_is_read_whole_and_every_listed_section_can_be_read():
    listed = dict(line.split(": ") for line in manual.list_contents().splitlines()[1:])
    assert set(listed) == {page.name for page in ROOT.glob("docs/*.md")}
    for page, anchors in listed.items():
        assert manual.read_part(page) == (ROOT / "docs" / page).read_text()
        assert manual.read_part(f"{page}#{anchors.split(', ')[-1]}").startswith("#")


def test_a_comment_in_an_example_is_no_heading():
    assert "ottoline" not in manual.list_contents()


@pytest.mark.parametrize("name", ["../README.md", "../pyproject.toml", "bench.png", "work.md#nothing"])
def test_nothing_else_is_a_part_of_it(name):
    assert manual.read_part(name) is None


def test_a_search_that_finds_nothing_lists_the_pages():
    assert "channels.md: chat-apps" in manual.search("袋熊")
