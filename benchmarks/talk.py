"""This module holds a conversation with one agent, in which every turn is timed and checked."""

import json
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil

from agents import Agent, Say
from support.standin import Answer, StandIn

WORDS = [
    *("the", "a", "we", "you", "and", "then", "before", "after", "with", "about", "should", "could", "never", "still"),
    *("garden", "letter", "train", "budget", "meeting", "kitchen", "river", "draft", "weekend", "sister", "project"),
    *("finish", "remember", "move", "check", "write", "borrow", "plan", "quiet", "early", "small", "careful", "next"),
]


def prose(seed: str, words: int) -> str:
    """Return a sentence of this many words, which is the same for the same seed."""
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class Talk:
    """A talk takes turns with an agent, and checks that each made one request that held the whole history."""

    def __init__(self, agent: Agent, model: StandIn) -> None:
        self.agent = agent
        self.model = model
        self.history: list[tuple[str, str]] = []  # The next request must hold these turns.
        self.turns = 0
        self.text_bytes = 0
        self.preamble_bytes = 0
        self.request: dict[str, Any] = {}  # This is the last request, and its headers follow.
        self.headers: dict[str, str] = {}

    def close(self) -> None:
        self.agent.stop()

    @contextmanager
    def connect(self) -> Iterator[Say]:
        """Connect to the agent. If that begins a new conversation, expect no history in its requests."""
        if not self.agent.resumes:
            self.history.clear()
        with self.agent.connect() as say:
            yield say

    def turn(self, say: Say) -> float:
        """Take one turn, and return the seconds that it took outside the stand-in."""
        text = prose(f"message {self.turns}", 20)
        answer = prose(f"answer {self.turns}", 60)
        self.model.default = Answer(answer)
        busy = self.model.busy
        start = time.perf_counter()
        reply = say(text)
        seconds = time.perf_counter() - start - (self.model.busy - busy)
        time.sleep(self.agent.rest)

        assert answer in " ".join(reply.split()), f"not the stand-in's answer: {reply!r}"
        assert len(self.model.requests) == 1, f"{len(self.model.requests)} model requests in one turn"
        self.request = self.model.requests.pop()
        self.headers = self.model.headers.pop()
        sent = compact(self.request["messages"])
        assert text in sent, "history is missing"
        assert all(part in sent for turn in self.history for part in turn), "history is missing"
        if not self.turns:
            self.preamble_bytes = len((sent + compact(self.request.get("tools", []))).encode()) - len(text)
        self.history.append((text, answer))
        self.turns += 1
        self.text_bytes += len(text) + len(answer)
        return seconds

    def command(self) -> float:
        """Take one turn with the one-shot command."""
        if not self.agent.command_resumes:
            self.history.clear()
        return self.turn(self.agent.command)

    def deepen(self, say: Say, depth: int) -> None:
        """Take turns until the conversation has this many."""
        while len(self.history) < depth:
            self.turn(say)

    def memory(self) -> int:
        """Return the RSS of the long-running process and all its children."""
        process = psutil.Process(self.agent.pid())
        return sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])

    def at_rest(self) -> tuple[int, int]:
        """Stop the agent. Return the bytes in its home beyond the text, and the turns taken so far."""
        self.agent.stop()
        size = sum(file.stat().st_size for file in self.agent.home.rglob("*") if file.is_file())
        return size - self.text_bytes, self.turns

    def growth(self, since: tuple[int, int]) -> float:
        """Stop the agent, and return the bytes a turn by which its home has grown since that result of `at_rest`."""
        size, turns = self.at_rest()
        size_before, turns_before = since
        return (size - size_before) / (turns - turns_before)
