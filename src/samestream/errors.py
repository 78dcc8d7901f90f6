"""This module holds the errors that Samestream explains to its owner.

Every error has a code, such as "request.no_note". The code names its phrase in `i18n`, and is what other programs see.
Our own callers tell errors apart by class. Each class lists the codes that it stands for, and "request.*" means every
code of that family which no other class lists. A code that no class lists is a plain `SamestreamError`.

Raise a code with its class: `raise NotFoundError("request.no_note", name=name)`. Use `error_for` when the code is only
known at run time, and `relayed_error` when it comes from another process.
"""

from collections.abc import Iterator
from typing import ClassVar

from samestream.i18n import Phrase


class SamestreamError(Exception):
    """Something went wrong. The text says what to do; `code` names the kind."""

    codes: ClassVar[tuple[str, ...]] = ()
    http_status: ClassVar[int] = 503
    # A command that fails with this error exits with this status. 2 means that the command was used wrongly.
    exit_status: ClassVar[int] = 1

    # A node that cannot act for the persona names the addresses of other nodes to try.
    elsewhere: tuple[str, ...] = ()

    def __init__(self, code: str, /, **facts: object) -> None:
        super().__init__(code)
        self.code = code
        # The text is made only when it is shown, in its reader's language. An error from another process has a `str`.
        self.phrase: Phrase | str = Phrase(code, **facts)

    def __str__(self) -> str:
        return str(self.phrase)


# Requests


class RequestError(SamestreamError):
    """The request cannot be granted as it was made."""

    codes: ClassVar[tuple[str, ...]] = ("request.*",)
    http_status = 400


class VagueSelectionError(RequestError):
    """The request does not say exactly enough what to forget or erase."""

    codes = ("request.choose", "request.partial_alone", "request.short_text")


class ForbiddenError(RequestError):
    """The caller may not make this request."""

    codes: ClassVar[tuple[str, ...]] = (
        "request.tool",
        "request.limited",
        "request.no_passphrase",
        "request.only_at_home",
    )
    http_status = 403


class ForeignOriginError(ForbiddenError):
    """The request came from another site's page."""

    codes = ("request.foreign",)


class UnapprovedError(ForbiddenError):
    """The request needs an order that the owner has approved."""

    codes = ("request.unapproved",)


class PassphraseNeededError(ForbiddenError):
    """The request could reach the persona's key, and may be made again once the line has given the passphrase."""

    codes = ("request.needs_passphrase",)


class WrongPassphraseError(ForbiddenError):
    """That is not the backup passphrase."""

    codes = ("request.wrong_passphrase",)


class NotFoundError(RequestError):
    """The request names something that does not exist."""

    codes = (
        "request.no_candidate",
        "request.no_change",
        "request.no_device",
        "request.no_file",
        "request.no_forget",
        "request.no_grant",
        "request.no_job",
        "request.no_message",
        "request.no_note",
        "request.no_task",
        "request.no_task_request",
        "request.no_order",
        "request.no_pasted_key",
        "request.no_route",
        "request.no_symbol",
        "request.no_visit",
        "request.not_a_request",
    )
    http_status = 404


class ConflictError(RequestError):
    """What the request would change has changed meanwhile."""

    codes: ClassVar[tuple[str, ...]] = (
        "request.changed_since",
        "request.conflict",
        "request.later_forget",
        "request.place_taken",
        "request.retired",
        "request.secret_taken",
        "request.undone",
    )
    http_status = 409


class AlreadyAnsweredError(ConflictError):
    """The order no longer waits for an answer."""

    codes = ("request.answered",)


class RequestTooLargeError(RequestError):
    """The request is longer than its limit."""

    codes = ("request.too_large",)
    http_status = 413


class TooManyRequestsError(RequestError):
    """There are too many visits, webhook calls or wrong passphrases to take another."""

    codes = ("request.many_calls", "request.many_passphrases", "request.many_visits")
    http_status = 429


# Messages


class MessageError(SamestreamError):
    """The message was not accepted."""

    codes: ClassVar[tuple[str, ...]] = ("message.*",)
    http_status = 400
    exit_status = 2


class MessageTooLargeError(MessageError):
    """The message's text or files are over their limit."""

    codes = ("message.files", "message.too_large")
    http_status = 413


class QueueFullError(MessageError):
    """Too many messages are waiting. Nothing is wrong with this one, so it can be sent again later."""

    codes = ("message.queue_full",)
    http_status = 429
    exit_status = 1


# Files in the home


class FileError(SamestreamError):
    """A file cannot be read or written."""

    codes: ClassVar[tuple[str, ...]] = ("file.*",)


class FileChangedError(FileError):
    """The file was edited while a change to it was being made."""

    codes = ("file.changed",)
    http_status = 409


class FileFullError(FileError):
    """The change would make the file larger than its limit."""

    codes = ("file.full",)
    http_status = 413


# The ledger


class LedgerError(SamestreamError):
    """The ledger cannot be read or written."""

    codes: ClassVar[tuple[str, ...]] = ("ledger.*",)
    # After a lasting error, writing stops until the owner or the lease decides. Any other write may be tried again.
    is_lasting: ClassVar[bool] = False


class LedgerBusyError(LedgerError):
    """Another connection holds the database's lock."""

    codes = ("ledger.busy",)


class LedgerFullError(LedgerError):
    """The database has no room to write."""

    codes = ("ledger.full", "ledger.no_room")
    http_status = 507


class LedgerDamagedError(LedgerError):
    """What is stored cannot be read, or is not what was written."""

    codes = ("ledger.damaged",)
    is_lasting = True


class LedgerAwayError(LedgerError):
    """The database server cannot be reached."""

    codes = ("ledger.away",)
    is_lasting = True


class LedgerTakenOverError(LedgerError):
    """Another writer has appended to the ledger, or its file has been replaced."""

    codes = ("ledger.fenced", "ledger.replaced")
    is_lasting = True


# The handshake


class HandshakeError(SamestreamError):
    """The other side did not prove that it is the persona that this device knows, with its history whole."""

    codes: ClassVar[tuple[str, ...]] = ("handshake.*", "remote.spent")
    http_status = 401


class HandshakeNeededError(HandshakeError):
    """The resident does not know this token or challenge, so the caller must shake hands again."""

    codes = ("handshake.needed", "handshake.stale")


class UnpairedError(HandshakeError):
    """The resident does not know this device."""

    codes = ("handshake.unpaired",)


class HistoryBehindError(HandshakeError):
    """The ledger does not go on from the state that this device has already seen."""

    codes = ("handshake.fork", "handshake.outdone", "handshake.rollback")


class SupersededError(SamestreamError):
    """A running resident has learned from a device that the persona goes on elsewhere, and writes no more.

    It is raised with the code "handshake.outdone", but lists no code and is not a `HandshakeError`. The caller's own
    handshake was sound, so the HTTP status is 503 rather than 401.
    """


# The resident process


class ResidentError(SamestreamError):
    """The resident cannot start, or cannot do its work."""

    codes: ClassVar[tuple[str, ...]] = ("resident.*",)


class AlreadyRunningError(ResidentError):
    """Another process holds the home's lock."""

    codes = ("resident.already_running",)


class ResidentStoppedError(ResidentError):
    """No resident is running, and the caller chose not to start one."""

    codes = ("resident.stopped",)


class ResidentStoppingError(ResidentError):
    """The resident is stopping, and leaves the messages that wait to the next one."""

    codes = ("resident.stopping",)


class InterruptionError(SamestreamError):
    """The operation was interrupted before it ended."""

    codes = ("cause.interrupted",)


# Nodes


class NodeError(SamestreamError):
    """This node cannot act for the persona."""

    codes: ClassVar[tuple[str, ...]] = ("node.*",)


class StandbyError(NodeError):
    """This node stands by while another holds the lease."""

    codes = ("node.standby",)


class CopiedHomeError(NodeError):
    """This home was copied by hand, and waits for the owner to recover it."""

    codes = ("node.copied",)


class NodeAwayError(NodeError):
    """This node cannot reach the shared database."""

    codes = ("node.away",)


class NodePausedError(NodeError):
    """This node has a problem whose details a caller from outside is not told."""

    codes = ("node.paused",)


class NodeChangingError(NodeError):
    """This node is changing its role, and will answer again in a moment."""

    codes = ("node.changing",)


class NodeBehindError(NodeError):
    """Some node has seen more of the ledger than the shared database holds."""

    codes = ("node.behind",)


class LeaseTakenError(NodeError):
    """Another node holds the lease that this one tried to take."""

    codes = ("node.taken",)


class OldKeyError(NodeError):
    """This node has only a persona key that has since been replaced."""

    codes = ("node.old_key",)


# Reaching another machine


class JoinArgumentError(SamestreamError):
    """The address or the pairing code is malformed."""

    codes = ("remote.address", "remote.code")
    exit_status = 2


class UnreachableError(SamestreamError):
    """The other machine did not answer any attempt."""

    codes = ("remote.unreachable",)


class UnconfirmedError(SamestreamError):
    """The line dropped, and the request may or may not have been carried out."""

    codes = ("remote.unsure",)


# Trust, moves, backups and imports


class ContractError(SamestreamError):
    """The trust contract cannot be used."""

    codes: ClassVar[tuple[str, ...]] = ("contract.*",)
    http_status = 400
    exit_status = 2


class VisitLapsedError(SamestreamError):
    """The visit's contract has run out, and must be renewed first."""

    codes = ("trust.lapsed",)
    http_status = 409


class VisitHeldError(SamestreamError):
    """The message is stored, and waits until the owner renews its visit's contract."""

    codes = ("trust.held",)


class MoveError(SamestreamError):
    """This step of a move does not fit the state that the move is in."""

    codes: ClassVar[tuple[str, ...]] = ("move.*",)
    http_status = 409


class BackupTruncatedError(SamestreamError):
    """The backup ends too early."""

    codes = ("backup.truncated",)


class NoSuchImportError(SamestreamError):
    """No import has that number."""

    codes = ("import.no_such",)
    http_status = 404


class NarrowTrustError(SamestreamError):
    """The default trust contract is too narrow for imported history to be distilled."""

    codes = ("import.narrow",)
    http_status = 409


# Finding the class for a code


def _descendants(parent: type[SamestreamError]) -> Iterator[type[SamestreamError]]:
    for child in parent.__subclasses__():
        yield child
        yield from _descendants(child)


# `vars` gives only the codes that a class lists itself, and not those that it inherits.
_CLASS_BY_CODE = {
    code: error_class for error_class in _descendants(SamestreamError) for code in vars(error_class).get("codes", ())
}


def class_for(code: str) -> type[SamestreamError]:
    """Return the class that lists this code, or else the class of its family."""
    if code in _CLASS_BY_CODE:
        return _CLASS_BY_CODE[code]
    family = code.partition(".")[0]
    return _CLASS_BY_CODE.get(f"{family}.*", SamestreamError)


def error_for(code: str, /, **facts: object) -> SamestreamError:
    """Make the error for a code that is only known at run time."""
    return class_for(code)(code, **facts)


def relayed_error(code: str, message: str, elsewhere: tuple[str, ...] = ()) -> SamestreamError:
    """Rebuild an error from its code and the text that another process, usually the resident, gave it."""
    error = error_for(code)
    error.phrase = message
    error.elsewhere = elsewhere
    return error
