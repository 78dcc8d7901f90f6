"""Checks HTTP exchanges against the OpenAPI document, and knows the API from nothing else."""

import json
import re
from copy import deepcopy
from urllib.parse import parse_qsl

from jsonschema import Draft202012Validator

from support.http_caller import Caller

JSON = "application/json"
EVENT_STREAM = "text/event-stream"


def operations_of(document):
    """Yield the method, path and operation of every route, those of limited devices too."""
    for path, by_method in document["paths"].items():
        for method, operation in by_method.items():
            yield method.upper(), path, operation
            if "x-limited-device" in operation:
                yield method.upper(), path, operation["x-limited-device"]


def is_for_limited_devices(operation):
    return operation["security"] == [{"limitedToken": []}]


class SchemaChecker:
    """This validates exchanges, and records what it has seen.

    It is stricter than the document in one way: a field that the document does not name is an error.
    """

    def __init__(self, document):
        self.document = document
        self.succeeded = set()  # It holds an operation's id and a status for each kind of success.
        self.refusal_statuses = set()
        self.event_types = set()
        self._components = deepcopy(document["components"])
        for schema in self._components["schemas"].values():
            schema["additionalProperties"] = False

    def validate(self, value, schema):
        Draft202012Validator(schema | {"components": self._components}).validate(value)

    def operation_for(self, method, path, *, is_limited=False):
        """Return the operation that serves a request."""
        for template, by_method in self.document["paths"].items():
            if re.fullmatch(re.sub(r"{\w+}", "[^/]+", template), path) and method.lower() in by_method:
                operation = by_method[method.lower()]
                return operation.get("x-limited-device", operation) if is_limited else operation
        raise AssertionError(f"The document has no {method} {path}.")

    def check_request(self, operation, query, body):
        """Raise unless the document allows this query string and this body."""
        declared = {parameter["name"] for parameter in operation.get("parameters", ()) if parameter["in"] == "query"}
        assert dict(parse_qsl(query)).keys() <= declared
        if body is None:
            assert not operation.get("requestBody", {}).get("required")
        elif isinstance(body, bytes):
            assert "*/*" in operation["requestBody"]["content"]
        else:
            self.validate(body, operation["requestBody"]["content"][JSON]["schema"])

    def check_response(self, operation, status, headers, data):
        """Raise unless the document allows this response."""
        response = self._response_for(operation, status)
        media_type = headers["Content-Type"].partition(";")[0]
        assert media_type in response["content"]
        for name in response.get("headers", ()):
            assert name in headers
        content = response["content"][media_type]
        if media_type == JSON:
            self.validate(json.loads(data), content["schema"])
        elif media_type == EVENT_STREAM:
            for payload in re.findall(rb"(?m)^data: (.*)", data):
                event = json.loads(payload)
                self.validate(event, content["x-event-schema"])
                self.event_types.add(event["type"])

        if status < 400:
            self.succeeded.add((operation["operationId"], status))
        else:
            self.refusal_statuses.add(status)

    def unexercised(self):
        """Return each operation's id and successful status that no checked response has had."""
        declared = {
            (operation["operationId"], int(status))
            for _, _, operation in operations_of(self.document)
            for status in operation["responses"]
            if status.startswith("2")
        }
        return declared - self.succeeded

    def _response_for(self, operation, status):
        responses = operation["responses"]
        response = responses.get(str(status)) or responses.get(f"{status // 100}XX")
        assert response, f"{operation['operationId']} declares no status {status}."
        if "$ref" in response:
            return self._components["responses"][response["$ref"].rpartition("/")[2]]
        return response


class CheckedCaller(Caller):
    """A caller whose every response is checked, and every request too if it succeeds."""

    def __init__(self, life, checker, *, is_limited=False):
        super().__init__(life)
        self.checker = checker
        self.is_limited = is_limited

    def exchange(self, method, path, body=None, headers=()):
        status, response_headers, data = super().exchange(method, path, body, headers)
        bare_path, _, query = path.partition("?")
        operation = self.checker.operation_for(method, bare_path, is_limited=self.is_limited)
        self.checker.check_response(operation, status, response_headers, data)
        if status < 400:
            self.checker.check_request(operation, query, body)
        return status, response_headers, data

    def ok(self, *args, **options):
        """Make a request that must succeed, and return its JSON."""
        status, answer = self.call(*args, **options)
        assert status < 300, answer
        return answer
