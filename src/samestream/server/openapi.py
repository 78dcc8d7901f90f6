"""This module builds the OpenAPI 3.1 document from the declared routes. It is imported only when that is needed."""

import inspect
import re
from collections.abc import Collection, Sequence
from types import UnionType
from typing import Any, Union, get_args, get_origin

import msgspec

from samestream.core.api.bench import BenchReport
from samestream.core.api.common import ErrorResponse
from samestream.core.api.custody import NodeOrderRequest, NodesOverview
from samestream.core.api.events import EVENT_STREAM, MESSAGE_HEADER, TurnEvent
from samestream.core.api.imports import ImportRequest
from samestream.core.api.status import Status
from samestream.core.identity.handshake import Proof
from samestream.core.text import JsonObject
from samestream.server.responses import BINARY, JSON, Accepted, Download
from samestream.server.route_table import Access, Route
from samestream.server.turn_streams import EventStream

DESCRIPTION = """\
The HTTP API of a Samestream resident. docs/api.md explains the handshake, which gives a token.

What is marked `x-internal` serves only Samestream's own clients, and may change in any release. All else is stable, for
a program that ignores fields, events, codes and values that it does not know.

Where a limited device may call an operation too, `x-limited-device` is the operation as that device has it.
"""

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

SECURITY_SCHEMES = {
    "ownerToken": {"type": "http", "scheme": "bearer", "description": "From the handshake of a device with no limit."},
    "limitedToken": {"type": "http", "scheme": "bearer", "description": "From the handshake of a limited device."},
    "glanceToken": {"type": "http", "scheme": "bearer", "description": "From `POST /v1/glance/tokens`."},
    "webhookSecret": {"type": "http", "scheme": "bearer", "description": "The webhook's secret."},
    "webhookSignature": {
        "type": "apiKey",
        "in": "header",
        "name": "X-Hub-Signature-256",
        "description": "`sha256=` and then the HMAC-SHA256 of the body under the webhook's secret, in hex.",
    },
}
# Any one of a route's schemes lets a caller in.
SCHEMES_BY_ACCESS = {
    Access.OWNER: ["ownerToken"],
    Access.LIMITED: ["limitedToken"],
    Access.GLANCE: ["ownerToken", "glanceToken"],
    Access.WEBHOOK: ["webhookSecret", "webhookSignature"],
    Access.ANYONE: [],
}
PATH_PARAMETER = re.compile(r"{(\w+)(?::\w+)?}")  # Starlette allows a converter after the name, as in {seq:int}.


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


def build_document(routes: Collection[Route]) -> JsonObject:
    """Return the OpenAPI document of these routes."""
    schemas = SchemaSet()
    paths: dict[str, JsonObject] = {}
    # OpenAPI has one operation for each method and path, so a limited device's variant is added to the owner's.
    for route in sorted(routes, key=lambda route: route.access is Access.LIMITED):
        operations = paths.setdefault(PATH_PARAMETER.sub(r"{\1}", route.path), {})
        method = route.method.lower()
        operation = _describe_operation(route, schemas)
        if method not in operations:
            operations[method] = operation
        elif route.access is Access.LIMITED:
            operations[method]["security"] += operation["security"]
            operations[method]["x-limited-device"] = operation
        else:
            raise ValueError(f"{route.method} {route.path} is declared twice")

    refusal = {
        "description": "The request was refused. The message is in the language of `Accept-Language`.",
        "content": {JSON: {"schema": schemas.add(ErrorResponse)}},
    }
    return {
        "openapi": "3.1.0",
        # This is the version in the paths. The release is left out, because anyone may fetch the document.
        "info": {"title": "Samestream", "version": "1", "description": DESCRIPTION},
        "paths": paths,
        "components": {
            "schemas": schemas.resolve(),
            "responses": {"Refusal": refusal},
            "securitySchemes": SECURITY_SCHEMES,
        },
    }


def _describe_operation(route: Route, schemas: SchemaSet) -> JsonObject:
    """Return the operation for a route. The first paragraph of the handler's docstring is its summary."""
    docstring = inspect.getdoc(route.handler) or ""
    summary, _, description = docstring.partition("\n\n")
    operation: JsonObject = {
        "operationId": route.handler.__name__,
        "tags": [route.subject],
        "summary": summary,
        "security": [{scheme: []} for scheme in SCHEMES_BY_ACCESS[route.access]],
    }
    if description:
        operation["description"] = description
    if not route.is_public:
        operation[INTERNAL_MARK] = True
    if route.query_type is not None:
        operation["parameters"] = _describe_parameters(route)
    if route.body_type is not None:
        operation["requestBody"] = _describe_body(route, schemas)
    operation["responses"] = _describe_responses(route, schemas)
    return operation


def _describe_parameters(route: Route) -> list[JsonObject]:
    """Return the parameters of the path and then those of the query string. All are fields of the query type."""
    fields = _field_schemas(route.query_type)
    path_names = PATH_PARAMETER.findall(route.path)
    query_names: Sequence[str] | None = route.query_fields
    if query_names is None:
        query_names = [name for name in fields if name not in path_names]

    parameters = []
    for name in path_names:
        schema = fields[name]
        schema.pop("default", None)
        parameters.append({"name": name, "in": "path", "required": True, "schema": schema})
    for name in query_names:
        schema = fields[name]
        parameter = {"name": name, "in": "query", "schema": schema}
        if "description" in schema:
            parameter["description"] = schema.pop("description")
        parameters.append(parameter)
    return parameters


def _describe_body(route: Route, schemas: SchemaSet) -> JsonObject:
    """Return the request body. A JSON body may be left out if all its fields may."""
    body: JsonObject = {"x-max-bytes": route.max_body_bytes}
    if route.max_tool_body_bytes is not None:
        body["x-max-bytes-for-tools"] = route.max_tool_body_bytes
    if route.body_type is bytes:
        body["content"] = {"*/*": {}}
    else:
        body_type = route.body_checked_as or route.body_type
        body["required"] = _has_required_field(body_type)
        body["content"] = {JSON: {"schema": schemas.add(body_type)}}
    return body


def _describe_responses(route: Route, schemas: SchemaSet) -> JsonObject:
    """Return a response for each member of the handler's return type, and the refusals."""
    responses: JsonObject = {}
    json_type: Any = None
    for member in _union_members(route.response_type):
        if member is EventStream:
            responses["200"] = _describe_event_stream(schemas)
        elif member is Download:
            responses["200"] = {"description": "The bytes, as they are made.", "content": {BINARY: {}}}
        elif get_origin(member) is Accepted:
            [value_type] = get_args(member)
            responses[str(Accepted.status)] = {
                "description": "It is on the disk, and its turn is still to come.",
                "content": {JSON: {"schema": schemas.add(value_type)}},
            }
        else:
            json_type = member if json_type is None else json_type | member
    if json_type is not None:
        responses["200"] = {"description": "It is done.", "content": {JSON: {"schema": schemas.add(json_type)}}}
    responses["4XX"] = {"$ref": "#/components/responses/Refusal"}
    responses["5XX"] = {"$ref": "#/components/responses/Refusal"}
    return responses


def _describe_event_stream(schemas: SchemaSet) -> JsonObject:
    """Return the response for a stream. OpenAPI 3.1 cannot describe the items of one, so an extension does."""
    return {
        "description": "Server-sent events. The `data` of each is JSON, as `x-event-schema` describes it.",
        "headers": {
            MESSAGE_HEADER: {"description": "The seq of the message whose turn it is.", "schema": {"type": "integer"}}
        },
        "content": {EVENT_STREAM: {"schema": {"type": "string"}, "x-event-schema": schemas.add(TurnEvent)}},
    }


def _union_members(annotation: Any) -> tuple[Any, ...]:
    is_union = get_origin(annotation) in (Union, UnionType)
    return get_args(annotation) if is_union else (annotation,)


def _field_schemas(query_type: type) -> dict[str, JsonObject]:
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


def _has_required_field(struct: type[msgspec.Struct]) -> bool:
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
