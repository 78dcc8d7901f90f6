"""The API's types for jobs, orders and grants."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from samestream.core.entries import JobKind, Scope
from samestream.core.identity.handshake import Seq


class JobInfo(Struct, frozen=True):
    """A job.

    - `schedule` is in plain words, and so is `next_run`, which is null unless it adds to that.
    - `to` is the chat app that its results go to.
    - `timezone` is the config's, or null for the machine's.
    """

    seq: int
    kind: JobKind
    text: str
    schedule: str
    state: str
    next_at: str | None
    to: str | None
    scope: Scope
    grants: list[str]
    grants_end_at: str | None
    failures: int
    next_run: str | None = None
    timezone: str | None = None


class TaskProgressInfo(Struct, frozen=True):
    """How far a background task has come, beside its limits.

    - `tokens` counts those from a provider's cache as a tenth, and `cost` is 0 for a model with no price.
    - `last_request` is the entry that `/v1/context?at=` takes, to show what the task's model saw.
    - `problem` says why the task is paused, if it is.
    - `waits_for` has its orders that wait for the owner.
    """

    steps: int
    max_steps: int
    tokens: int
    max_tokens: int
    cost: float
    max_cost: float
    last_step: str
    last_request: int | None
    problem: str
    waits_for: list[int]


class OrderInfo(Struct, frozen=True):
    """An order, and once it has run, its receipt.

    - `shown` is the action in words, as the owner is asked to approve it.
    - `state` is waiting, approved, running, or how it ended.
    - `lendable` is what an approval with a duration would grant, and `lendable_words` says that in plain words.
    - `yes_lends` says that an approval without a duration grants it too, for an hour.
    - `allowed_by` is the grant or the job that let it run without an approval.
    - `output` is its result, or for a task that is running, what its agent has done so far.
    - `changed` names the first few files and folders that it changed, and `more_changed` counts the others.
    - `in_turn`, in the response to an answer, says that the turn which asked goes on with the result.
    - `progress` is that of a background task. A list has it only for those that are running.
    """

    seq: int
    at: str
    action: str
    arguments: dict[str, Any]
    shown: str
    asker: str
    state: str
    expires_at: str
    lendable: str | None
    allowed_by: int | None
    output: str
    undoable: bool
    changed: list[str] = []
    more_changed: int = 0
    timezone: str | None = None
    lendable_words: str | None = None
    in_turn: bool = False
    yes_lends: bool = False
    progress: TaskProgressInfo | None = None


class TaskRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """The owner's words for a background task: its brief, or what steers it."""

    text: str


class GrantInfo(Struct, frozen=True):
    """This lets an action run without an approval. `seq` is that of the grant, or of the job that has it."""

    seq: int
    action: str
    where: dict[str, str]
    principal: str
    ends_at: str
    timezone: str | None = None


class WorkQuery(Struct, frozen=True):
    """This selects a list of orders, or one job, order or grant."""

    which: Literal["waiting", "ended", "tasks"] = "waiting"
    seq: Seq = 0


class UpdatesQuery(Struct, frozen=True):
    """This selects the part of the ledger in which to look for updates."""

    seq: Annotated[Seq, Meta(description="Look after this entry.")] = 0
    before: Annotated[Seq, Meta(description="Instead, look between this message and the owner's last.")] = 0


class OrderAnswerRequest(Struct, frozen=True):
    """The owner's answer to an order.

    An approval with a `duration` also grants like actions for that long. The agent hears the `reason` of a denial.
    """

    act: Literal["approve", "deny", "cancel", "undo"]
    duration: str | None = None
    reason: str = ""


class JobControlRequest(Struct, frozen=True):
    """What the owner wants done with a job."""

    act: Literal["pause", "resume", "run", "cancel"]


class JobChangeRequest(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What is to change in a job. One of `at`, `every` and `cron` gives it a new time, and a `to` of "" the usual app.

    A new `text` ends the job's grants, unless `keep_grants` is set.
    """

    text: str = ""
    at: str = ""
    every: str = ""
    cron: str = ""
    to: str | None = None
    keep_grants: bool = False


class GrantRequest(Struct, frozen=True):
    """This asks for a grant.

    `duration` is a text such as "30d". `where` holds the arguments that must be as given, and `principal` says whose
    actions it covers.
    """

    action: str
    duration: str
    where: dict[str, str] = {}
    principal: str = "owner"


class WorkUpdate(Struct, frozen=True):
    """One thing that has come for the owner unasked.

    - The `text` of a reply is Markdown, and its `files` are names by their seqs.
    - A question has the seq of its `order`, and that of the background `task` which waits for it, if one does.
    """

    text: str
    is_reply: bool = False
    files: dict[int, str] = {}
    order: int = 0
    task: int = 0


class WorkUpdates(Struct, frozen=True):
    """What has come for the owner unasked, up to the entry `seq`."""

    seq: int
    told: list[WorkUpdate]
