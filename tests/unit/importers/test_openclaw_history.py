"""Tests which messages in an OpenClaw transcript count as the owner's."""

import json

import pytest

from samestream.importers.findings import Findings
from samestream.importers.readers import openclaw_history
from support.entry_builders import NOON


def block(**fields):
    return f"Conversation info (untrusted metadata):\n```json\n{json.dumps(fields)}\n```\n\n"


def envelope(sender):
    return f"[Telegram {sender} 2026-05-04 12:00 UTC] "


def is_owners(folder, text, key="agent:main:main"):
    """Import one message from a home whose owner has the account 11 on Telegram."""
    sessions = folder / "sessions"
    sessions.mkdir()
    (sessions / "sessions.json").write_text(json.dumps({key: {"sessionId": "a", "chatType": "direct"}}))
    event = {"type": "message", "id": "1", "message": {"role": "user", "content": text, "timestamp": NOON}}
    (sessions / "a.jsonl").write_text(json.dumps(event) + "\n")
    findings = Findings("openclaw", owners={"telegram": {"11"}})
    (message,) = openclaw_history.read_history(findings, [folder])
    return message.own


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (envelope("Ada id:11") + "Hello.", True),
        (block(sender_id="11") + "Hello.", True),
        (block(message_id="5") + envelope("Ada id:11") + "Hello.", True),
        (envelope("Bob id:22") + "Hello.\n" + block(sender_id="11"), False),
        (block(message_id="5") + envelope("Bob id:22") + "Hello.\n" + block(sender_id="11"), False),
        (block(id="22") + block(sender_id="11") + "Hello.", False),
        (block(sender_id="22") + envelope("Ada id:11") + "Hello.", False),
        (envelope("id:11 id:22") + "Hello.", False),
    ],
)
def test_an_id_that_the_sender_could_have_typed_does_not_outrank_openclaws(text, expected, tmp_path):
    assert is_owners(tmp_path, text) is expected


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("agent:main:telegram:direct:11", True),
        ("agent:main:direct:11", True),
        ("agent:main:discord:direct:11", False),
        ("agent:main:discord:work:dm:11", False),
    ],
)
def test_the_owners_id_counts_only_in_the_chat_app_that_it_belongs_to(key, expected, tmp_path):
    assert is_owners(tmp_path, block(sender_id="11") + "Hello.", key) is expected
