"""What crosses the HTTP API for jobs, orders and grants."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from samestream.core.entries import JobKind, Scope


class JobInfo(Struct, frozen=True):
    """A job."""

    seq: int
    kind: JobKind
    text: str
    schedule: str  # in plain words
    state: str
    next_at: str | None
    to: str | None
    scope: Scope
    grants: list[str]
    grants_end_at: str | None
    failures: int


class OrderInfo(Struct, frozen=True):
    """An order, and once it has run, its receipt."""

    seq: int
    at: str
    action: str
    arguments: dict[str, Any]
    shown: str
    asker: str
    state: str  # waiting, approved, running, or how it ended
    expires_at: str
    lendable: str | None  # what approving it for a time grants
    allowed_by: int | None  # a grant or a job
    output: str  # of a task that runs, what its agent has done so far
    undoable: bool


class GrantInfo(Struct, frozen=True):
    seq: int  # of the grant, or of the job that has it
    action: str
    where: dict[str, str]
    principal: str
    ends_at: str


class WorkQuery(Struct, frozen=True):
    which: Literal["waiting", "ended", "tasks"] = "waiting"
    seq: Annotated[int, Meta(ge=0, lt=2**62)] = 0


class UpdatesQuery(Struct, frozen=True):
    seq: Annotated[int, Meta(ge=0, lt=2**62)] = 0
    before: Annotated[int, Meta(ge=0, lt=2**62)] = 0  # instead: between this message and the owner's last


class OrderAnswerRequest(Struct, frozen=True):
    act: Literal["approve", "deny", "cancel", "undo"]
    duration: str | None = None  # with an approval, also grant its like for this long


class JobControlRequest(Struct, frozen=True):
    act: Literal["pause", "resume", "run", "cancel"]


class GrantRequest(Struct, frozen=True):
    action: str
    duration: str
    where: dict[str, str] = {}
    principal: str = "owner"


class WorkUpdates(Struct, frozen=True):
    """What has come for the owner unasked."""

    seq: int
    told: list[str]
