"""A transcript as the owner sees it, passage by passage, and how it differs from the one before."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.core.api.bench import BenchPassage
from samestream.core.bench.steps import UserStep
from samestream.core.bench.transcript import Transcript


class PassageChanges(NamedTuple):
    """How the passages of a request differ from those of the request before."""

    shared_prefix: int  # This many passages at the start are the same.
    added: list[int]  # These are the positions of the new passages.
    removed: list[BenchPassage]


def list_passages(transcript: Transcript) -> list[BenchPassage]:
    """Return all that a transcript tells a model, in order. A passage that comes from an entry has its seq."""
    shown = [BenchPassage("system", transcript.system)]
    shown += [BenchPassage("tool", f"{tool.name}: {tool.description}") for tool in transcript.tools]
    for step in transcript.unmerged_steps:
        if isinstance(step, UserStep):
            shown.append(BenchPassage("user", step.text, step.seq or None))
            continue
        if step.text:
            shown.append(BenchPassage("assistant", step.text, step.seq))
        for answered in step.calls:
            shown.append(BenchPassage("call", f"{answered.call.name} {answered.call.arguments}", answered.seq))
            shown.append(BenchPassage("result", answered.result.text, answered.result_seq))
    return shown


def compare_passages(before: Sequence[BenchPassage], now: Sequence[BenchPassage]) -> PassageChanges:
    """Compare the passages of two requests."""
    shared_prefix = 0
    for old_passage, new_passage in zip(before, now, strict=False):
        if old_passage != new_passage:
            break
        shared_prefix += 1

    old_passages = set(before)
    new_passages = set(now)
    added = [position for position, passage in enumerate(now) if passage not in old_passages]
    removed = [passage for passage in before if passage not in new_passages]
    return PassageChanges(shared_prefix, added, removed)
