"""This module holds the measurements and their targets. `peers.py` describes the method."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from fractions import Fraction
from functools import partial
from statistics import median

from floor import Floor
from report import Row
from talk import Talk

DEPTH = 200
MEMORY_TURNS = 15
LINE_TURNS = 100
PAUSE_SECONDS = 0.2  # What one side does after a turn must not be charged to the next.

TURN = f"whole turn at depth {DEPTH}"
WARM = "one-shot command, resident up"
COLD = "one-shot command, from cold"
MEMORY = f"memory after {MEMORY_TURNS} turns"
PROMPT = "instructions and tool schemas"
DISK = "disk a turn beyond the text"
FLOOR = "the turn's floor"
CHARTED = (TURN, WARM, COLD, MEMORY, PROMPT, DISK)


def interleaved(runs: int, *samplers: Callable[[], float]) -> list[float]:
    """Return each sampler's median. The samplers take turns, so that load on the machine hits all alike."""
    samples: list[list[float]] = [[] for _ in samplers]
    for _ in range(runs):
        for sampler, taken in zip(samplers, samples, strict=True):
            time.sleep(PAUSE_SECONDS)
            taken.append(sampler())
    return [median(taken) for taken in samples]


def first_turns(talk: Talk) -> int:
    """Take a new home's first turns, and return the agent's memory after them."""
    with talk.connect() as say:
        talk.deepen(say, MEMORY_TURNS)
        return talk.memory()


def conversation(agents: list[Talk], anthropic: Talk, runs: int) -> list[Row]:
    """Measure a long conversation's turn, memory, prompt and disk. `agents` are in the order of the table's columns."""
    print(f"Talking to depth {DEPTH}...", file=sys.stderr)
    talks = [*agents, anthropic]
    with ExitStack() as running:
        for talk in talks:
            running.enter_context(closing(talk))
        memory = []
        before = []
        for talk in agents:
            memory.append(first_turns(talk))
            before.append(talk.at_rest())
        with ExitStack() as connections:
            samplers = {}
            # The slowest goes first, so that none sits idle for minutes.
            for talk in [*reversed(agents), anthropic]:
                say = connections.enter_context(talk.connect())
                talk.deepen(say, DEPTH)
                samplers[talk] = partial(talk.turn, say)
            floor = connections.enter_context(closing(Floor(agents[0])))
            *turn, adapter, least = interleaved(runs, *(samplers[talk] for talk in talks), floor.turn)
        disk = [talk.growth(since) for talk, since in zip(agents, before, strict=True)]
    return [
        Row(TURN, "ms", *turn, share=Fraction(1, 10)),
        Row(f"{TURN}, Anthropic adapter", "ms", adapter),
        Row(FLOOR, "ms", least),
        Row(f"{FLOOR}: three commits", "ms", median(floor.commits)),
        Row(f"{FLOOR}: one request", "ms", median(floor.requests)),
        Row(MEMORY, "MB", *memory, share=Fraction(2, 3)),
        Row(PROMPT, "KB", *(talk.preamble_bytes for talk in agents), limit=10_000),
        Row(DISK, "KB", *disk, limit=2000),
    ]


def one_shot(agents: list[Talk], runs: int) -> list[Row]:
    """Measure the one-shot commands, and Samestream's both from cold and with its resident up."""
    print("Timing the one-shot commands...", file=sys.stderr)
    ours = agents[0]

    def from_cold() -> float:
        ours.agent.stop()
        time.sleep(PAUSE_SECONDS)
        return ours.command()

    with ExitStack() as running:
        commands = [running.enter_context(closing(talk)).command for talk in agents]
        interleaved(1, *commands)  # This makes the homes and fills the caches.
        cold, warm, *peers = interleaved(runs, from_cold, *commands)
    return [Row(WARM, "ms", warm, *peers, share=Fraction(1, 8)), Row(COLD, "ms", cold, *peers, share=Fraction(2, 3))]


def line_a_turn(ours: Talk) -> list[Row]:
    """Measure the disk that a turn takes when each turn opens a new line."""
    print("Taking turns on a new line each...", file=sys.stderr)

    def say(text: str) -> str:
        with ours.connect() as line:
            return line(text)

    with closing(ours):
        ours.turn(say)
        before = ours.at_rest()
        ours.deepen(say, 1 + LINE_TURNS)
        return [Row(f"{DISK}, a new line each turn", "KB", ours.growth(before), limit=2000)]
