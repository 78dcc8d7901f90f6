"""Fuzzes other agents' homes, exports and histories. Any input gives a value or a SamestreamError, and soon."""

import io
import json
import tempfile
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samestream.home.folder import Home
from samestream.importers import source_detection, source_files
from samestream.importers.message_spool import Spool
from samestream.importers.plan import make_plan
from samestream.importers.readers import jsonl
from support import other_agents
from support.fuzzing import URL, bounded, damaged, mutated, phrases, tried


@tried(40)
@given(phrases("2027 - / : . T Z + 年 月 jan pm UTC EST 1700000000"), st.data())
def test_a_line_of_history(at, data):
    line = {"id": 1, "at": at, "speaker": "owner", "text": "Hello."}
    for each in (line, mutated(line | {"at": "2027-01-01"}, data.draw)):
        with bounded(), tempfile.TemporaryFile() as file:
            spool = Spool(file)
            list(spool.fill(jsonl.read(io.StringIO(json.dumps(each)), "talk"), by_date=False))
            assert spool.time_span


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    """Each file of each other agent's home, and of two exports."""
    root = tmp_path_factory.mktemp("others")
    said = {"uuid": "1", "sender": "human", "text": "Hi", "created_at": 1e9}
    other_agents.openclaw(root / ".openclaw", URL, URL)
    other_agents.dsh(root / ".dsh")
    other_agents.hermes(root / ".hermes", URL)
    other_agents.nanobot(root / ".nanobot", URL)
    other_agents.write(root, {
        "chatgpt/conversations.json": [other_agents.chat("Hi", "Hello")],
        "claude/conversations.json": [{"uuid": "a", "chat_messages": [said]}],
        "claude/memories.json": [{"conversations_memory": "Bees.", "project_memories": {"a": "Wasps."}}],
    })  # fmt: skip
    other_agents.zipped(root / "export.zip", {"conversations.json": [other_agents.chat("Hi")]})
    other_agents.zipped(root / "home.zip", {"SOUL.md": "Be dry.", "skills/hives/SKILL.md": other_agents.SKILL})
    config = root / ".openclaw/openclaw.json"  # as plain JSON, to be changed part by part
    config.write_text(config.read_text().partition("\n")[2].replace(",}", "}"))
    return root, sorted(path for path in root.rglob("*") if path.is_file() and path.suffix != ".md")


@tried(25)
@given(st.data())
def test_another_agents_home_or_an_export(others, data):
    root, paths = others
    path = data.draw(st.sampled_from(paths))
    whole = path.read_bytes()
    changed = damaged(whole, data.draw)
    source = root / path.relative_to(root).parts[0]
    # A file that is not JSON keeps the damage to its bytes.
    with suppress(ValueError):
        records = [json.loads(line) for line in whole.splitlines() if line.endswith((b"}", b"]"))]
        changed = other_agents.lines(*[mutated(each, data.draw) for each in records]) or changed
    path.write_bytes(changed)
    try:
        with bounded(), tempfile.TemporaryFile() as file:
            with source_detection.open_source(source, {}) as findings:
                list(Spool(file).fill(findings.messages, by_date=True))
            with source_files.fail_if_unreadable(source):
                plan = make_plan(Home(root / "home"), findings, {})
            assert msgspec.json.encode([plan.files, plan.jobs, plan.tables, plan.secrets])
    finally:
        path.write_bytes(whole)
