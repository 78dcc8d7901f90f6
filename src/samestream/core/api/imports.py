from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from samestream.core import limits
from samestream.core.entries import Made, Schedule
from samestream.core.identity.handshake import Seq

PLAIN = "jsonl"  # the source that is no program's


class ImportMessage(Struct, frozen=True, omit_defaults=True):
    """A message to import. A time without a zone is the owner's."""

    id: str
    at: datetime
    speaker: str
    text: str
    own: bool = False  # it is known to be the owner's word


class ImportJob(Struct, frozen=True):
    text: str
    schedule: Schedule


class ImportRequest(Struct, frozen=True):
    """One step of an import. Those after the first name it by `seq`, and bring only messages."""

    messages: Annotated[tuple[ImportMessage, ...], Meta(max_length=limits.IMPORT_BATCH)] = ()
    seq: Seq = 0
    source: Annotated[str, Meta(pattern=r"\A[a-z0-9]{1,20}\Z")] = PLAIN
    jobs: Annotated[tuple[ImportJob, ...], Meta(max_length=limits.IMPORT_BATCH)] = ()
    made: tuple[Made, ...] = ()


class ImportResult(Struct, frozen=True):
    seq: int  # of the import. 0: nothing has been new so far
    added: int
    jobs: int = 0
    left: tuple[str, ...] = ()  # why each of the other jobs cannot be set


class ImportRecord(Struct, frozen=True):
    """An import that has not been undone."""

    seq: int
    at: str
    source: str
    made: tuple[Made, ...]
    jobs: tuple[int, ...]  # those that are still as they arrived


class DistillEstimate(Struct, frozen=True):
    """Of distilling. Tokens and money are estimates."""

    model: str
    messages: int
    requests: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class DistillResult(Struct, frozen=True):
    messages: int  # 0: none is left
    noted: int = 0
    waiting: int = 0
