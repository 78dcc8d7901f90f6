"""The JSON schema that a sleep, a settle or a snapshot asks a model without tools to follow."""

from collections.abc import Sequence
from typing import Any, TypeAlias, get_args

import msgspec

from samestream.core.entries import EvidenceType, Purpose, Target
from samestream.core.sleep.answers import MAX_PICKS, MAX_SNAPSHOT_ITEMS
from samestream.core.sleep.sentence_picks import MAX_PICKED_SENTENCES, MAX_SENTENCE_CHARS, is_simple_model
from samestream.core.symbols import reports
from samestream.core.symbols.reports import SymbolReport

JsonSchema: TypeAlias = dict[str, Any]


def make_answer_schema(
    purpose: Purpose, model: Target, offered: Sequence[str], naming: Sequence[str] | None = None
) -> str:
    """Return the schema of the answer, as JSON. A model writes the fields in the order in which they stand here.

    A simple model picks its notes from the `offered` sentences, and its symbols from those in `naming`. If `naming` is
    None, no model is asked for symbols.
    """
    if is_simple_model(model):
        fields = _fields_for_simple_model(offered, naming)
    else:
        # Bounds on length keep a small model from rambling, but cloud providers refuse a schema that has them.
        fields = _fields_for_capable_model(purpose, asks_for_symbols=naming is not None, is_bounded=model.local)
    return msgspec.json.encode(_object_schema(fields)).decode()


def _fields_for_simple_model(offered: Sequence[str], naming: Sequence[str] | None) -> dict[str, JsonSchema]:
    """Return fields whose quotes can only be the owner's own sentences."""
    fields = {}
    if offered:
        fields["notes"] = _array_schema({"enum": offered}, min(len(offered), MAX_PICKED_SENTENCES), is_bounded=True)
    if naming:
        report = _object_schema({"quote": {"enum": naming}, "type": _evidence_type_schema()})
        fields["symbols"] = _array_schema(report, len(naming), is_bounded=True)
    return fields


def _fields_for_capable_model(purpose: Purpose, *, asks_for_symbols: bool, is_bounded: bool) -> dict[str, JsonSchema]:
    """Return the fields for a model that sums up in its own words."""

    def string(max_chars: int) -> JsonSchema:
        return _string_schema(max_chars, is_bounded=is_bounded)

    fields: dict[str, JsonSchema] = {}
    if purpose == "sleep":
        fields["summary"] = {"type": "string"}
        fields["open"] = {"type": "string"}
    if purpose == "snapshot":
        for name in ("topics", "decisions", "open_threads"):
            fields[name] = _array_schema(string(max_chars=300), MAX_SNAPSHOT_ITEMS, is_bounded=is_bounded)

    fields["notes"] = _array_schema(string(max_chars=MAX_SENTENCE_CHARS), MAX_PICKS, is_bounded=is_bounded)

    if asks_for_symbols:
        report: dict[str, JsonSchema] = {}
        for name, field_type in SymbolReport.__annotations__.items():
            report[name] = string(max_chars=300) if field_type is str else {"type": "boolean"}
        report["type"] = _evidence_type_schema()
        fields["symbols"] = _array_schema(_object_schema(report), reports.MAX_REPORTS_PER_ANSWER, is_bounded=is_bounded)
    return fields


def _object_schema(fields: dict[str, JsonSchema]) -> JsonSchema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _array_schema(item: JsonSchema, max_items: int, *, is_bounded: bool) -> JsonSchema:
    if is_bounded:
        return {"type": "array", "items": item, "maxItems": max_items}
    return {"type": "array", "items": item}


def _string_schema(max_chars: int, *, is_bounded: bool) -> JsonSchema:
    if is_bounded:
        return {"type": "string", "maxLength": max_chars}
    return {"type": "string"}


def _evidence_type_schema() -> JsonSchema:
    return {"type": "string", "enum": get_args(EvidenceType)}
