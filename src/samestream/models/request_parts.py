"""This module renders the parts of a request that several model APIs share: pictures, tools and earlier calls."""

import base64
import re
from functools import lru_cache
from typing import Any

import msgspec

from samestream.core.bench.steps import AnsweredCall, ModelStep
from samestream.core.bench.transcript import Transcript
from samestream.core.entries import Native, Target, ToolSpec
from samestream.core.text import JsonObject, parse_json
from samestream.models.answer import parse_call_arguments

MAX_TOOL_NAME_CHARS = 64
VALID_CALL_ID = r"[\w.:-]{1,64}"


def picture_base64(picture: bytes) -> str:
    return base64.b64encode(picture).decode()


def picture_url(picture: bytes) -> str:
    """Return the picture as a data URL. Every picture was converted to JPEG when it arrived."""
    return f"data:image/jpeg;base64,{picture_base64(picture)}"


def own_reasoning(native: Native | None, target: Target) -> Any:
    """Return the stored reasoning as a JSON value if this model made it, and otherwise None."""
    if native and native.maker == target.maker:
        return parse_json(native.data)
    return None


def call_id(step: ModelStep, call: AnsweredCall, target: Target) -> str:
    """Return the id under which an earlier call is shown to the model.

    A model gets its own ids back if they are well formed and unique in their step. Any other id is replaced by nine
    letters and digits, which every known provider accepts.
    """
    original_id = call.call.id
    same_id = [other for other in step.calls if other.call.id == original_id]
    if step.maker == target.maker and len(same_id) == 1 and re.fullmatch(VALID_CALL_ID, original_id, re.ASCII):
        return original_id
    return f"c{call.seq % 10**8:08d}"


def call_name(call: AnsweredCall) -> str:
    """Return the tool's name in a form that providers accept, since a model may have made up any name."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.call.name)
    return name[:MAX_TOOL_NAME_CHARS] or "unnamed"


def call_arguments(call: AnsweredCall) -> JsonObject:
    """Return an earlier call's arguments, for an API that takes them as an object."""
    return parse_call_arguments(call.call.arguments)


def call_arguments_text(call: AnsweredCall) -> str:
    """Return an earlier call's arguments as the model wrote them, or "{}" if they were not a JSON object."""
    return call.call.arguments if call_arguments(call) else "{}"


def tool_functions(transcript: Transcript) -> list[JsonObject]:
    """Describe the transcript's tools in OpenAI's form, which Ollama uses too."""
    return [
        {"name": tool.name, "description": tool.description, "parameters": tool_schema(tool)}
        for tool in transcript.tools
    ]


@lru_cache
def tool_schema(tool: ToolSpec) -> msgspec.Raw:
    """Return the schema of a tool's arguments as compact JSON. It is cached because every request repeats it."""
    return msgspec.Raw(msgspec.json.encode(parse_json(tool.schema)))


def answer_schema(transcript: Transcript) -> JsonObject:
    """Return the schema that the answer must follow, in the form of OpenAI's structured outputs."""
    return {"name": "memory", "strict": True, "schema": parse_json(transcript.schema)}
