"""The error classes: which class a code has, what that class says, and that the source raises each code with it."""

import ast
import pickle
from collections import Counter
from pathlib import Path

import pytest

import samestream
from samestream import errors, i18n
from samestream.errors import HandshakeError, SamestreamError, class_for, error_for, relayed_error

SOURCE = Path(samestream.__file__).parent
CLASSES = {
    name: value
    for name, value in vars(errors).items()
    if isinstance(value, type) and issubclass(value, SamestreamError)
}
LISTED_CODES = [code for error_class in CLASSES.values() for code in vars(error_class).get("codes", ())]
ALL_CODES = list(i18n.load_phrases("en"))

# Other programs depend on these statuses, so they are written out here rather than read from the classes.
HTTP_STATUSES = {
    400: "request.malformed request.choose request.short_text message.empty contract.wrong",
    401: "handshake.needed handshake.unpaired handshake.rollback handshake.revoked",
    403: "request.foreign request.unapproved request.tool request.limited",
    404: "request.no_route request.no_message request.not_a_request request.no_note request.no_candidate "
    "request.no_change request.no_visit request.no_symbol request.no_order request.no_job request.no_grant "
    "request.no_device request.no_file import.no_such",
    409: "request.changed_since request.retired request.answered request.conflict file.changed trust.lapsed "
    "import.narrow move.stale",
    413: "request.too_large message.too_large message.files file.full",
    429: "request.many_visits request.many_calls message.queue_full",
    503: "file.trouble ledger.damaged ledger.away node.standby resident.paused backup.truncated cause.quota",
    507: "ledger.full",
}
STATUS_BY_CODE = {code: status for status, codes in HTTP_STATUSES.items() for code in codes.split()}

FAMILIES = {
    "contract": errors.ContractError,
    "file": errors.FileError,
    "ledger": errors.LedgerError,
    "message": errors.MessageError,
    "move": errors.MoveError,
    "node": errors.NodeError,
    "request": errors.RequestError,
    "resident": errors.ResidentError,
}


def codes_in_family(family):
    return {code for code in ALL_CODES if code.startswith(f"{family}.")}


def codes_caught_by(error_class):
    return {code for code in ALL_CODES if issubclass(class_for(code), error_class)}


def possible_codes(argument):
    """List the codes that an argument can be. None stands for one that is only known at run time."""
    if isinstance(argument, ast.Constant):
        return [argument.value]
    if isinstance(argument, ast.IfExp):
        return possible_codes(argument.body) + possible_codes(argument.orelse)
    return [None]


def mismatches(source):
    """List each class and code that the source puts together, but that the table does not."""
    found = []
    for node in ast.walk(ast.parse(source)):
        if not isinstance(node, ast.Call):
            continue
        name = ast.unparse(node.func).removeprefix("errors.")
        if name not in CLASSES:
            continue
        for code in possible_codes(node.args[0]):
            if code is None or class_for(code) is not CLASSES[name]:
                found.append((name, code))
    return found


def test_the_source_raises_every_code_with_the_class_that_the_table_gives():
    found = [
        (path.name, name, code)
        for path in SOURCE.rglob("*.py")
        for name, code in mismatches(path.read_text(encoding="utf-8"))
    ]
    # The docstring of SupersededError says why it is the one exception.
    assert found == [("role_keeper.py", "SupersededError", "handshake.outdone")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('raise NotFoundError("request.no_note", name=name)', []),
        ('raise error_for(f"message.{flaw}")', []),
        ('raise RequestError("request.no_note")', [("RequestError", "request.no_note")]),
        ('why = errors.SamestreamError("file.trouble")', [("SamestreamError", "file.trouble")]),
        ('raise FileError("file.name" if named else "file.full")', [("FileError", "file.full")]),
        ('raise MessageError(f"message.{flaw}")', [("MessageError", None)]),
    ],
)
def test_the_scan_of_the_source_finds_a_wrong_class(source, expected):
    assert mismatches(source) == expected


def test_no_code_is_listed_by_two_classes():
    assert [code for code, count in Counter(LISTED_CODES).items() if count > 1] == []


def test_every_listed_code_has_a_phrase():
    families = {f"{code.partition('.')[0]}.*" for code in ALL_CODES}
    assert set(LISTED_CODES) - set(ALL_CODES) - families == set()


@pytest.mark.parametrize(("family", "base"), FAMILIES.items())
def test_a_family_class_catches_its_whole_family_and_nothing_else(family, base):
    assert codes_caught_by(base) == codes_in_family(family)


def test_handshake_errors_are_their_family_and_a_spent_pairing_code():
    assert codes_caught_by(HandshakeError) == codes_in_family("handshake") | {"remote.spent"}


@pytest.mark.parametrize(("code", "status"), STATUS_BY_CODE.items())
def test_a_code_has_its_http_status(code, status):
    assert error_for(code).http_status == status


def test_a_superseded_resident_is_unavailable_rather_than_refusing_the_caller():
    assert errors.SupersededError("handshake.outdone").http_status == 503


def test_only_wrong_use_exits_with_status_2():
    wrong_use = codes_in_family("message") | codes_in_family("contract") | {"remote.address", "remote.code"}
    wrong_use.remove("message.queue_full")
    expected = {code: 2 if code in wrong_use else 1 for code in ALL_CODES}
    assert {code: error_for(code).exit_status for code in ALL_CODES} == expected


def test_four_ledger_errors_stop_all_writing():
    lasting = {code for code in codes_in_family("ledger") if error_for(code).is_lasting}
    assert lasting == {"ledger.damaged", "ledger.fenced", "ledger.replaced", "ledger.away"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("node.standby", errors.StandbyError),
        ("handshake.unpaired", errors.UnpairedError),
        ("handshake.from_a_newer_resident", HandshakeError),
        ("family_from_a_newer_resident.code", SamestreamError),
        ("cause.quota", SamestreamError),
        ("quota", SamestreamError),
    ],
)
def test_a_relayed_error_gets_the_class_of_its_code(code, expected):
    assert type(relayed_error(code, "words")) is expected


def test_a_relayed_error_keeps_what_the_resident_said():
    error = relayed_error("node.standby", "Ask the attic.", ("attic:7000",))
    assert error.code == "node.standby"
    assert str(error) == "Ask the attic."
    assert error.elsewhere == ("attic:7000",)


def test_an_error_made_at_run_time_tells_its_facts():
    assert "garden.md" in str(error_for("request.no_note", name="garden.md"))


def test_an_error_survives_pickling():
    copy = pickle.loads(pickle.dumps(errors.NotFoundError("request.no_note", name="garden.md")))
    assert type(copy) is errors.NotFoundError
    assert "garden.md" in str(copy)
