"""This module asks a model how it would call `recall` for each of some questions. It shows nothing of the history."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import httpx2
import msgspec

from samestream.agent.tools.recall import RecallTool
from samestream.agent.tools.registry import specs
from samestream.agent.tools.tool import ToolOffer

QUESTIONS_PER_REQUEST = 25
TIMEOUT_SECONDS = 900

TASK = """\
You are a personal agent with a long history of conversations that you cannot see. You have this tool:

{tool}

For each question below, write the arguments of the one call that you would make to find its answer. \
Reply with one JSON object and nothing else. \
It maps each question, letter for letter, to the arguments of your call.

{questions}"""


class WordingsError(Exception):
    """The calls could not be had. The text says why."""


class Endpoint(NamedTuple):
    """This is a model behind an OpenAI-compatible API."""

    base_url: str
    model: str
    key: str


class Call(msgspec.Struct):
    """These are the wordings of one call. Its other arguments are left out, so that only the wordings are measured."""

    query: str
    also: tuple[str, ...] = ()


def calls_for(questions: Sequence[str], file: Path, endpoint: Endpoint | None) -> dict[str, Call]:
    """Return the call for each question. Those that the file lacks are asked of the model, and added to it."""
    calls = _read_calls(file.read_text(encoding="utf-8-sig"), str(file)) if file.exists() else {}
    missing = [question for question in dict.fromkeys(questions) if question not in calls]
    if endpoint:
        for start in range(0, len(missing), QUESTIONS_PER_REQUEST):
            calls |= _ask(endpoint, missing[start : start + QUESTIONS_PER_REQUEST])
            file.write_bytes(msgspec.json.format(msgspec.json.encode(calls)))

    unanswered = [question for question in missing if question not in calls]
    if unanswered:
        raise WordingsError(f"{file} lacks the calls for {len(unanswered)} questions. Run again with --base-url.")
    return calls


def _ask(endpoint: Endpoint, questions: Sequence[str]) -> dict[str, Call]:
    """Ask for the calls in one request."""
    task = TASK.format(tool=_recall_tool(), questions=json.dumps(questions, ensure_ascii=False, indent=1))
    try:
        response = httpx2.post(
            f"{endpoint.base_url.rstrip('/')}/chat/completions",
            json={"model": endpoint.model, "messages": [{"role": "user", "content": task}]},
            headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {},
            timeout=TIMEOUT_SECONDS,
        )
        answer = response.raise_for_status().json()["choices"][0]["message"]["content"] or ""
    except (httpx2.HTTPError, ValueError, LookupError) as error:
        raise WordingsError(f"The model gave no answer: {error}") from error
    # A model may put a code fence or a few words around the object.
    return _read_calls(answer[answer.find("{") : answer.rfind("}") + 1], "The model's answer")


def _recall_tool() -> str:
    """Return the tool as the agent's model is shown it."""
    offered = specs(ToolOffer(models=(), with_symbols=False, actions=""))
    spec = next(spec for spec in offered if spec.name == RecallTool.facts.name)
    return json.dumps({"name": spec.name, "description": spec.description, "parameters": json.loads(spec.schema)})


def _read_calls(text: str, source: str) -> dict[str, Call]:
    """Read an object of calls, as leniently as the tool reads one."""
    try:
        given = msgspec.json.decode(text, type=dict[str, dict[str, object]])
        return {question: msgspec.convert(RecallTool.mend_arguments(call), Call) for question, call in given.items()}
    except msgspec.DecodeError as error:
        raise WordingsError(f"{source} does not map questions to calls: {error}") from error
