"""The OpenAPI document: that it is valid, that it has every route, and that docs/api.md agrees with it."""

import importlib
import json
import pkgutil
import re
from collections import Counter
from unittest.mock import MagicMock

import msgspec
import pytest
from jsonschema import ValidationError
from openapi_spec_validator import OpenAPIV31SpecValidator

from samestream.core import api
from samestream.core.api import events
from samestream.server import app
from samestream.server import routes as route_modules
from samestream.server.openapi import build_document
from samestream.server.route_table import RouteTable
from support.api_schema import EVENT_STREAM, JSON, SchemaChecker, is_for_limited_devices, operations_of
from support.paths import DOCS

PAGE = (DOCS / "api.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def document():
    return json.loads(msgspec.json.encode(build_document(app.ROUTES)))


@pytest.fixture(scope="module")
def checker(document):
    return SchemaChecker(document)


def modules_of(package):
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    return [importlib.import_module(f"{package.__name__}.{name}") for name in names]


def as_in_docs(path):
    return re.sub(r"{(\w+)}", lambda found: found[1].upper(), path)


def paragraph_after(opening):
    return " ".join(PAGE.partition(opening)[2].partition("\n\n")[0].split())


def test_it_is_valid_openapi(document):
    assert list(OpenAPIV31SpecValidator(document).iter_errors()) == []


def test_the_validator_finds_a_broken_document(document):
    broken = document | {"paths": {"/v1/status": {"get": {"responses": {"200": {}}}}}}
    assert list(OpenAPIV31SpecValidator(broken).iter_errors()) != []


def test_it_has_just_the_routes_that_are_mounted(document, monkeypatch):
    any_part = MagicMock()
    any_part.__contains__.return_value = True
    monkeypatch.setattr(app, "collect_parts", lambda *_: any_part)
    guard = app.application(MagicMock(), None, None)
    *limited_routes, refusal = guard.limited_app.routes
    mounted = set()
    for is_limited, routes in ((False, guard.owner_app.routes), (True, limited_routes)):
        for route in routes:
            mounted.update((method, route.path_format, is_limited) for method in route.methods - {"HEAD"})
    described = {
        (method, path, is_for_limited_devices(operation)) for method, path, operation in operations_of(document)
    }
    assert described == mounted
    assert refusal.name == "refuse"


def test_no_module_of_routes_is_left_out():
    declared = [route for module in modules_of(route_modules) for route in module.routes.declared]
    assert Counter(declared) == Counter(app.ROUTES)


def test_a_route_that_is_declared_twice_is_an_error():
    table = RouteTable("status")
    table.add("GET", "/v1/status")(route_modules.status.get_status)
    with pytest.raises(ValueError, match="GET /v1/status is declared twice"):
        build_document([*app.ROUTES, *table.declared])


def test_every_operation_has_an_id_of_its_own(document):
    ids = Counter(operation["operationId"] for _, _, operation in operations_of(document))
    assert [name for name, count in ids.items() if count > 1] == []


def test_every_operation_has_a_summary_of_one_line(document):
    summaries = {operation["operationId"]: operation["summary"] for _, _, operation in operations_of(document)}
    assert [name for name, summary in summaries.items() if not re.fullmatch(r".+\.", summary)] == []


def test_every_type_of_the_api_has_a_docstring():
    structs = [value for module in modules_of(api) for value in vars(module).values() if isinstance(value, type)]
    own_structs = [struct for struct in structs if struct.__module__.startswith(api.__name__)]
    assert len(own_structs) > 50
    assert [struct.__name__ for struct in own_structs if not struct.__doc__] == []


def test_no_two_types_share_a_name(document):
    """msgspec would name both by their modules."""
    assert [name for name in document["components"]["schemas"] if "." in name] == []


def test_patterns_are_in_the_syntax_of_json_schema(document):
    assert document["components"]["schemas"]["Hello"]["properties"]["challenge"]["pattern"] == "^[0-9a-f]{32,128}$"


def test_only_these_routes_need_no_token_from_a_handshake(document):
    others = {
        f"{method} {path}": operation["security"]
        for method, path, operation in operations_of(document)
        if not operation["security"]
        or any(not s.keys() & {"ownerToken", "limitedToken"} for s in operation["security"])
    }
    assert others == {
        "GET /v1/openapi.json": [],
        "POST /v1/hello": [],
        "POST /v1/handshake": [],
        "GET /v1/glance": [{"ownerToken": []}, {"glanceToken": []}],
        "POST /v1/hooks/{name}": [{"webhookSecret": []}, {"webhookSignature": []}],
    }


def test_the_table_in_the_docs_has_just_the_public_routes(document):
    in_table = set()
    for cell in re.findall(r"(?m)^\| (`[A-Z]+ /v1/[^|]*)", PAGE):
        # A path with no method has that of the path before it.
        method = None
        for own_method, path in re.findall(r"`(?:([A-Z]+) )?(/v1/[^`]+)`", cell):
            method = own_method or method
            in_table.add((method, path))
    public = {
        (method, as_in_docs(path))
        for method, path, operation in operations_of(document)
        if not operation.get("x-internal") and not is_for_limited_devices(operation)
    }
    assert in_table == public


def test_the_docs_list_just_the_internal_routes(document):
    listed = paragraph_after("are not public:").partition(";")[0]
    internal = {path for _, path, operation in operations_of(document) if operation.get("x-internal")}
    assert set(re.findall(r"`(/v1/[^`]+)`", listed)) == internal


def test_the_docs_list_just_the_internal_fields(document):
    listed = paragraph_after("are not public:").partition(";")[2]
    fields = [item for schema in document["components"]["schemas"].values() for item in schema["properties"].items()]
    assert set(re.findall(r"`(\w+)`", listed)) == {name for name, schema in fields if schema.get("x-internal")}


def test_the_docs_list_just_the_paths_of_limited_devices(document):
    listed = re.findall(r"/v1/[\w/]+", paragraph_after("A limited device must first"))
    paths = {path for _, path, operation in operations_of(document) if is_for_limited_devices(operation)}
    assert set(listed) == {path.partition("/{")[0] for path in paths}


def test_the_docs_list_just_the_events(document):
    table = PAGE.partition("Each event has a `type`.")[2].partition("###")[0]
    response = document["paths"]["/v1/messages/{seq}/events"]["get"]["responses"]["200"]
    types = response["content"][EVENT_STREAM]["x-event-schema"]["discriminator"]["mapping"]
    assert set(re.findall(r"(?m)^\| `(\w+)`", table)) == types.keys()


@pytest.mark.parametrize(
    "event",
    [events.RestartEvent(), events.ProgressEvent("Fetching", 1, 2), events.Notice("notice.awake", "Awake.")],
    ids=lambda event: type(event).__name__,
)
def test_the_events_that_an_ordinary_turn_lacks_fit_the_document(checker, event):
    operation = checker.operation_for("GET", "/v1/messages/1/events")
    headers = {"Content-Type": EVENT_STREAM, "Samestream-Message": "1"}
    checker.check_response(operation, 200, headers, b"data: %b\n\n" % msgspec.json.encode(event))
    assert event.__struct_config__.tag in checker.event_types


@pytest.mark.parametrize(
    ("status", "media_type", "data", "complaint"),
    [
        (202, JSON, b'{"seq": "7"}', "is not of type 'integer'"),
        (202, JSON, b"{}", "'seq' is a required property"),
        (202, JSON, b'{"seq": 7, "extra": 1}', "'extra' was unexpected"),
        (400, JSON, b'{"code": "request.malformed"}', "'message' is a required property"),
        (200, EVENT_STREAM, b'data: {"type": "delta"}\n\n', "is not valid under any"),
        (200, EVENT_STREAM, b'data: {"type": "shout", "text": "a"}\n\n', "is not valid under any"),
    ],
)
def test_the_check_refuses_a_body_that_does_not_fit(checker, status, media_type, data, complaint):
    operation = checker.operation_for("POST", "/v1/messages")
    with pytest.raises(ValidationError, match=complaint):
        checker.check_response(operation, status, {"Content-Type": media_type, "Samestream-Message": "7"}, data)


@pytest.mark.parametrize(("status", "media_type"), [(201, JSON), (200, JSON), (202, "text/plain")])
def test_the_check_refuses_a_status_or_a_media_type_that_is_not_declared(checker, status, media_type):
    operation = checker.operation_for("POST", "/v1/messages")
    with pytest.raises(AssertionError):
        checker.check_response(operation, status, {"Content-Type": media_type}, b'{"seq": 7}')


def test_the_check_knows_which_operations_are_left(document):
    checker = SchemaChecker(document)
    assert ("interrupt", 200) in checker.unexercised()
    checker.check_response(checker.operation_for("POST", "/v1/interrupt"), 200, {"Content-Type": JSON}, b"{}")
    assert ("interrupt", 200) not in checker.unexercised()
