"""What leaves the bench without a sleep: old tool results, and what the agent drops."""

import re

import pytest

from support.life import dumped
from support.sleep_answers import APIS, turns
from support.standin import Answer


def test_old_tool_results_are_trimmed_first_and_can_be_read_again(life, model):
    life.configure(model, top="[memory]\nbench_target = 9000")
    life.write("workspace/log", "the quince is ripe " * 1000)
    model.script(Answer(calls=[("read", {"path": "workspace/log"})]))
    life.say("Read it.", *turns(24))
    life.rested()
    [result] = life.entries("tool_result")
    assert result["standing"] == "trimmed"
    assert not model.asides
    assert "quince" not in life.run("context")
    assert life.lines("recall", "quince")[0]["seq"] == result["seq"]
    model.script(Answer(calls=[("read", {"path": re.search(r"read the path (#\d+)", life.run("context"))[1]})]))
    life.say("Again.")
    assert life.texts("tool_result")[1] == result["text"]
    assert not model.refused


@pytest.mark.parametrize("api", APIS[:3])
def test_the_agent_lists_its_context_and_drops_what_it_has_digested(life, model, api):
    life.configure(model, api).write("workspace/log", "the quince is ripe " * 200)
    reads = [("read", {"path": "workspace/log"}), ("read", {"path": "soul.md"})]
    model.script(Answer(calls=reads, thinking="a"), Answer("Read."), Answer(calls=[("context_ls", {})], thinking="b"))
    message = life.say("Read it.", "What do you see?").seq
    listing = life.texts("tool_result")[-1]
    big = re.search(r"^(\d+) tool_result 0m (\d+)t the quince", listing, re.MULTILINE)
    assert 900 < int(big[2]) < 1200
    assert "What do you see" not in listing
    wrong = ("context_drop", {"ids": [big[1], message + 999], "conclusion": "x"})
    model.script(
        Answer(calls=[wrong, ("context_drop", {"ids": [f"#{big[1]}"], "conclusion": "Pick today."})], thinking="c")
    )
    assert "let go of 0 messages and 1 tool results" in life.say("Drop it.").notices[0].message
    assert [entry["standing"] for entry in life.entries("tool_call")[:2]] == ["dropped", "seen"]
    sent = dumped(model.requests[-1])
    assert "Pick today." in sent
    assert "ripe the quince is ripe" not in sent
    assert "Nothing was dropped" in sent
    assert not model.refused
