"""The API's types for importing, and for distilling notes from what was imported."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.entries import Made, Schedule
from samestream.core.identity.handshake import Seq
from samestream.core.imports.size_limits import IMPORT_BATCH_MESSAGES

JSONL_SOURCE = "jsonl"  # This is the source of messages that come from no known program.


class ImportMessage(Struct, frozen=True, omit_defaults=True):
    """A message to import.

    `at` is in RFC 3339, and a time without a zone is in the owner's. `own` says that the owner is known to have said
    it.
    """

    id: str
    at: datetime
    speaker: str
    text: str
    own: bool = False


class ImportJob(Struct, frozen=True):
    """A job that another agent had."""

    text: str
    schedule: Schedule


class ImportRequest(Struct, frozen=True):
    """One step of an import. The steps after the first name the import by its `seq`, and bring only messages."""

    messages: Annotated[tuple[ImportMessage, ...], Meta(max_length=IMPORT_BATCH_MESSAGES)] = ()
    seq: Seq = 0
    source: Annotated[str, Meta(pattern=r"\A[a-z0-9]{1,20}\Z")] = JSONL_SOURCE
    jobs: Annotated[tuple[ImportJob, ...], Meta(max_length=IMPORT_BATCH_MESSAGES)] = ()
    made: tuple[Made, ...] = ()


class ImportResult(Struct, frozen=True):
    """How many messages and jobs a step has added.

    `seq` is that of the import, or 0 while nothing has been new. `left` says for each other job why it cannot be set.
    """

    seq: int
    added: int
    jobs: int = 0
    left: tuple[str, ...] = ()


class ImportRecord(Struct, frozen=True):
    """An import that has not been undone. `jobs` holds those of its jobs that are still as they arrived."""

    seq: int
    at: str
    source: str
    made: tuple[Made, ...]
    jobs: tuple[int, ...]


class DistillEstimate(Struct, frozen=True):
    """What it would take to distill the messages that are left. The tokens and the cost are estimates."""

    model: str
    messages: int
    requests: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class DistillResult(Struct, frozen=True):
    """What came of one batch.

    `messages` is its size, and is 0 when none is left. `noted` counts the changes to notes that were made, and
    `waiting` those that wait for the owner. `batch` is the number by which the changes are shown and undone, or 0.
    """

    messages: int
    noted: int = 0
    waiting: int = 0
    batch: int = 0
