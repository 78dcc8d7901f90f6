"""This module makes the JSON Schemas of the API's types, in the form in which the OpenAPI document holds them."""

from typing import Any

import msgspec

from samestream.core.api.bench import BenchReport
from samestream.core.api.custody import NodeOrderRequest, NodesOverview
from samestream.core.api.imports import ImportRequest
from samestream.core.api.status import Status
from samestream.core.identity.handshake import Proof
from samestream.core.text import JsonObject

INTERNAL_MARK = "x-internal"
# Public routes have these fields and values too, but only for our own clients.
INTERNAL_FIELDS: dict[type, tuple[str, ...]] = {
    BenchReport: ("passages", "account"),
    ImportRequest: ("source", "jobs", "made"),
    NodeOrderRequest: ("node",),
    NodesOverview: ("moving_here",),
    Proof: ("chat",),
    Status: ("answering", "steerable"),
}
INTERNAL_VALUES: dict[tuple[type, str], list[str]] = {(NodeOrderRequest, "action"): ["move", "standby"]}


class SchemaSet:
    """This collects types and then describes them all at once, so that a struct which several use is described once."""

    def __init__(self) -> None:
        self._types: list[Any] = []
        self._placeholders: list[JsonObject] = []

    def add(self, annotation: Any) -> JsonObject:
        """Return an empty object, which `resolve` fills with the schema of this type."""
        placeholder: JsonObject = {}
        self._types.append(annotation)
        self._placeholders.append(placeholder)
        return placeholder

    def resolve(self) -> dict[str, JsonObject]:
        """Fill in every schema, and return by name the structs that they refer to."""
        schemas, components = msgspec.json.schema_components(self._types, ref_template="#/components/schemas/{name}")
        for placeholder, schema in zip(self._placeholders, schemas, strict=True):
            placeholder.update(schema)
        for struct, field_names in INTERNAL_FIELDS.items():
            for name in field_names:
                components[struct.__name__]["properties"][name][INTERNAL_MARK] = True
        for (struct, name), values in INTERNAL_VALUES.items():
            components[struct.__name__]["properties"][name][f"{INTERNAL_MARK}-values"] = values
        _translate_patterns(components)
        return dict(sorted(components.items()))


def field_schemas(query_type: type) -> dict[str, JsonObject]:
    """Return the schema of each field of a query type. A query string has no null: such a parameter is left out."""
    _, components = msgspec.json.schema_components([query_type])
    fields: dict[str, JsonObject] = components[query_type.__name__]["properties"]
    for schema in fields.values():
        if "anyOf" in schema:
            [not_null] = [option for option in schema.pop("anyOf") if option != {"type": "null"}]
            schema.update(not_null)
            del schema["default"]
    _translate_patterns(fields)
    return fields


def has_required_field(struct: type[msgspec.Struct]) -> bool:
    return any(field.required for field in msgspec.structs.fields(struct))


def _translate_patterns(schema: object) -> None:
    """Rewrite Python's anchors in every pattern as those of JavaScript, whose syntax JSON Schema uses."""
    if isinstance(schema, list):
        for item in schema:
            _translate_patterns(item)
    elif isinstance(schema, dict):
        pattern = schema.get("pattern")
        if isinstance(pattern, str):
            schema["pattern"] = pattern.replace(r"\A", "^").replace(r"\Z", "$")
        for value in schema.values():
            _translate_patterns(value)
