"""The types of everything that the ledger holds: an entry, its header, and a body for each kind of entry.

An entry is known by its *seq*, which is its number in the ledger. It *cites* the earlier entries that it rests on or
acts on. Each body's docstring says what its entries cite, since the code relies on that order. Times are milliseconds
since 1970 in UTC. A field that holds a seq uses 0 for "none".

These types are the storage format, so add to them and never change them:

- A field that has its default value is left out of the stored JSON, so a default can never change.
- A new kind, field or value needs a new REVISION of the ledger and FORMAT of backups, so that older releases refuse it.
- The header's fields and the actors are fixed for good.

The table in `kinds.py` says what an erase, a bench, recall and the history do with each kind.
"""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

# Foundations
# ===========

# Who an entry comes from. The "resident" is the program itself, and a "tool" is a coding tool that called it.
Actor: TypeAlias = Literal["owner", "agent", "resident", "guest", "tool"]

# Who may hear an entry, as `trust/audiences.py` explains. The N of "room:N" is a seq, since a header holds no names.
Audience: TypeAlias = str

Count: TypeAlias = Annotated[int, Meta(ge=0, lt=2**47)]


class Record(Struct, frozen=True, omit_defaults=True):
    """The base of every stored type."""


class Body(Record, frozen=True, tag_field="kind"):
    """The base of every entry's body. A subclass's tag is the name of its kind."""


class View(Record, frozen=True):
    """A point of view on the ledger. It decides which entries are on a bench, and where a new entry is written."""

    visit: int
    audience: Audience
    bench: int = 0  # The main bench is 0. Any other is numbered after the first visit on it.


MAIN = View(visit=0, audience="owner")  # Entries that belong to no visit are written in this view.
OFF_BENCH = View(visit=0, audience="owner", bench=-1)  # A file's version that is written in this view joins no bench.


# Visits
# ======
#
# A visit is a stretch of talk under one contract. When one closes, its line goes on in a new one. Such a series of
# visits is a *lane*, and is known by the seq of its first visit. Lane 0 is the standing visit's, which all the owner's
# lines share unless they ask for a contract of their own.

Scope: TypeAlias = Literal["instant", "session", "continuity"]
VisitPhase: TypeAlias = Literal["IDLE", "ACTIVE", "PENDING_SNAPSHOT", "CLOSED"]
CloseReason: TypeAlias = Literal["phrase", "time", "budget", "revoked", "replaced", "hang_up"]


class Permissions(Record, frozen=True):
    """What the agent may read and change during a visit."""

    recall_past_projects: bool
    recall_private_notes: bool
    emit_snapshots: bool  # This also decides whether it may write notes.
    change_persona: bool


class Contract(Record, frozen=True):
    """The terms of a visit: how long it lasts, how much of the past the model gets, and what may be kept."""

    scope: Scope
    ttl_minutes: Annotated[float, Meta(gt=0, le=366 * 24 * 60)]
    max_tokens: Annotated[int, Meta(ge=0, le=10**9)]  # This bounds how much from before the visit is in a request.
    permissions: Permissions
    token_budget: Annotated[int, Meta(ge=1, le=10**12)] | None = None  # The visit closes once it has used this many.
    local_only: bool = False  # Only local models may be asked.
    model: Annotated[str, Meta(max_length=200)] | None = None
    manner: Annotated[str, Meta(max_length=500)] = ""  # A visit stores this in a `Manner`, so that it can be erased.


class Visit(Body, frozen=True, tag="visit"):
    """A visit opens. This entry's seq is the visit's id."""

    contract: Contract
    lane: int = 0
    by_default: bool = False  # The contract is the config's default, and changes when that does.
    revoked: bool = False  # The owner has revoked its trust, so a narrower contract is in force.
    held: bool = False  # Its messages wait until the owner renews it.
    takes_over: bool = False  # It goes on with the bench of the visit before, unchanged.
    device: int = 0  # This is the device that asked for a lane of its own.
    limited: bool = False  # That device has a `widest` contract.
    tool: bool = False  # That device is a coding tool.
    unattended: bool = False  # The visit is for one turn that the owner did not begin, and leaves no snapshot.
    off_record: int = 0  # Its lane has gone off the record, and comes back to the terms and the bench of this visit.
    left_lane: int | None = None  # The owner chose `instant` in place of this lane's terms, and can go back to them.
    task: int = 0  # The visit is for the background task with this order, which it also cites.


class Manner(Body, frozen=True, tag="manner"):
    """How the owner wants this visit to go, such as "no advice"."""

    text: str


class Renewal(Body, frozen=True, tag="renewal"):
    """The visit's time and token budget start again."""


class Closing(Body, frozen=True, tag="closing"):
    """The visit takes no more messages. If a closing phrase ended it, this cites that message."""

    why: CloseReason


class Closed(Body, frozen=True, tag="closed"):
    """The visit is over. This cites its snapshot, if there is one."""

    why: CloseReason
    scope: Scope
    spoke: bool = False  # The visit had at least one turn.
    unattended: bool = False


class Revocation(Body, frozen=True, tag="revocation"):
    """The owner takes back the trust of every visit before this entry."""


# Work
# ====

JobKind: TypeAlias = Literal["reminder", "task", "goal"]
MarkState: TypeAlias = Literal[
    "approved", "begun", "declined", "expired", "withdrawn", "undone", "active", "running", "paused", "lapsed", "ended"
]
OrderEnding: TypeAlias = Literal["done", "failed", "cancelled", "unknown"]
# What an action counts as that needed no leave. Only a few of a turn's may be a "link".
Unasked: TypeAlias = Literal["routine", "link"]


class Origin(Record, frozen=True):
    """On whose authority a piece of work is done, and where its results go."""

    principal: str  # This says who began it: "owner", "job:SEQ", "hook:NAME" or "task:SEQ".
    contract: Contract
    lane: int = 0
    chat: int = 0  # The results are sent to this `Chat`.
    depth: int = 0  # This many turns have led to it since the owner last took part.
    task: int = 0  # The work is done in the background task with this order, on the principal's authority.
    device: int = 0  # The owner asked from this device, so the work ends if that is revoked.


class Source(Record, frozen=True):
    """The cause of a message that the resident wrote: a job that is due, a webhook's call, or an action's result.

    A background task's brief and steering have one too. Those cite the task's order, and never join the inbox.
    """

    kind: Literal["job", "hook", "result", "brief", "steering"]
    origin: Origin
    name: str = ""  # This names the webhook, the action, or who instructs a task.
    text: str = ""  # This is text from outside, such as the webhook's body or the action's output.


class Schedule(Record, frozen=True):
    """When a job runs. At most one field is set."""

    at: int | None = None
    every: int | None = None  # This is in seconds.
    cron: str | None = None


class Want(Record, frozen=True):
    """What a grant allows or a job needs: one action, with some of its arguments fixed."""

    action: str
    where: dict[str, str] = {}  # These arguments must have exactly these values.


class Job(Body, frozen=True, tag="job"):
    """A reminder, a task or a goal is set. This cites the order or the import that made it."""

    sort: JobKind
    text: str
    schedule: Schedule
    origin: Origin
    to: str = ""  # This names the chat app that gets its results.
    wants: tuple[Want, ...] = ()  # It may do these without asking, for as long as its latest `Mark` says.


class JobChange(Body, frozen=True, tag="job_change"):
    """A job gets these terms in place of its earlier ones. This cites the job, and then the order that changed it."""

    text: str
    schedule: Schedule
    to: str = ""
    wants: tuple[Want, ...] = ()


class Grant(Body, frozen=True, tag="grant"):
    """The owner allows a principal to run an action without asking, for a time."""

    want: Want
    principal: str
    until: int
    lane: int = 0  # The grant ends early if the trust of this lane is revoked.


class Order(Body, frozen=True, tag="order"):
    """One exact action, which runs once it is approved.

    It cites the tool call and the message that led to it, or else the entry that did. Before the last of those, it
    cites any entry whose text it repeats.
    """

    action: str
    arguments: str  # This is JSON.
    shown: str  # This tells the owner all that it will do. It is not run if the config has since made that untrue.
    origin: Origin
    expires: int
    lendable: Want | None = None  # This is what is granted if the owner approves the order for a time.
    risk: Literal["none", "low", "medium", "high"] | None = None  # This was its effect's. Version 0.1.0 kept none.
    any_host: bool = False  # It may reach any host. That is never lent, so an approval for a time is for once.
    unasked: Unasked | None = None  # It ran with neither a grant nor an approval.
    gives_links: bool = False  # The addresses in its result count as given to the model, and not composed by it.
    yes_lends: bool = False  # Any approval grants `lendable`, for an hour unless it names a time.


class Mark(Body, frozen=True, tag="mark"):
    """The new state of the cited order, job or grant. An approval then cites any grants or job that gave it."""

    state: MarkState
    # The other fields are for jobs.
    due: int | None = None  # This is the time of the next run.
    until: int = 0  # The job's grants end at this time.
    asked: bool = False  # The owner has been asked whether to renew them.
    failures: int = 0  # This many runs in a row have failed.
    message: int = 0  # This message began the run that is under way.
    extra: bool = False  # The owner has asked for one run now, besides those of the schedule.


class Reason(Body, frozen=True, tag="reason"):
    """Why the owner declined the cited order. The turn that raised it hears this, also after a restart."""

    text: str


class Changed(Record, frozen=True):
    """A file that an action changed, and what is needed to undo that."""

    path: str
    after: str  # This is a digest of the new content. It is empty if the file was deleted.
    mode: int = 0  # This is the file's old mode. It is 0 if the file did not exist.
    copy: int = 0  # The old content is in the `File` that comes this many entries after the outcome (0.1.0).


class Outcome(Body, frozen=True, tag="outcome"):
    """The receipt of the cited order. It then cites the attachments that its text may quote."""

    ending: OrderEnding
    text: str = ""
    ms: int = 0  # The action took this many milliseconds.
    changed: tuple[Changed, ...] = ()
    commit: str = ""  # This is the git commit that the action made.
    lasting: bool = False  # The action changed files in a way that cannot be undone.
    # These name the first few files and folders that the action changed, out of `path_count`.
    paths: tuple[str, ...] = ()
    path_count: int = 0
    undo_record: str = ""  # Their old content is under this name in the home's `undo/`, for as long as that is kept.


class Bulletin(Body, frozen=True, tag="bulletin"):
    """A message to the owner that is no reply, such as a reminder or a warning. It needs no turn and no model.

    It cites the order or the job that it is about, if there is one, or else that job's latest change.
    """

    text: str


# Devices and chat apps
# =====================

DeliveryState: TypeAlias = Literal[
    "begun",  # The part is about to be sent.
    "repeated",  # It is about to be sent again, though an earlier try may have arrived.
    "unsent",  # That try is known to have failed, and another will follow.
    "sent",
    "unknown",  # It was given up, and may or may not have arrived.
    "refused",  # The chat app will never take it.
    "withheld",  # It was not sent, as it is erased or forgotten, or the chat may not hear it.
]


class Device(Body, frozen=True, tag="device"):
    """A device is paired, and may open lines. One on another machine cites the device that invited it."""

    public_key: str
    name: str
    tool: bool = False  # It is a coding tool, so its words are not the owner's.
    widest: Contract | None = None  # It can have no wider contract. With None, it can do all that the owner can.
    # It may only read the glance (see `samestream glance`). It has a token and no key, so `public_key` is a digest.
    glance: bool = False


class Unpairing(Body, frozen=True, tag="unpairing"):
    """The cited device is refused from here on."""


class Chat(Body, frozen=True, tag="chat"):
    """A conversation in a chat app. If this cites an earlier `Chat`, it is the new state of that one."""

    channel: str  # This names the chat app.
    addresses: tuple[str, ...]  # These are the app's ids for the conversation, with the current one last.
    group: bool = False
    lane: int = 0  # Messages go to this lane while the chat is the owner's alone.
    room: int = 0  # They go to this lane while others can hear.
    intruded: bool = False  # The owner declared the group their own, and someone else has been seen in it.


class Pairing(Body, frozen=True, tag="pairing"):
    """An account in a chat app is recognised as the owner's."""

    channel: str
    user: str


class Position(Body, frozen=True, tag="position"):
    """How far each chat app's messages have been handled, for the apps that do not keep track of that themselves."""

    reached: dict[str, int]


class Via(Record, frozen=True):
    """Where a message stands in its chat app, in the app's own ids, so that the reply can go to the same place."""

    id: str
    thread: str = ""


class Posting(Body, frozen=True, tag="posting"):
    """An entry is put in the outbox. This cites that entry, and then the `Chat` that it must be sent to."""


class Delivery(Body, frozen=True, tag="delivery"):
    """One step in sending the cited entry to a chat app. A long reply is sent in several parts."""

    part: int  # Parts are numbered from 0.
    state: DeliveryState
    last: bool = False  # Nothing more of the entry is left to send.


# The bench
# =========
#
# A *replacement* takes the entries that it cites off the bench, and stands at the `place` that they had among its rows.
# They stay in the ledger, and the history still shows them.

DropReason: TypeAlias = Literal[
    "window",  # The bench was too large.
    "set_aside",  # A provider would not take them, and they would have blocked every later turn.
    "digested",  # The agent chose to drop them.
    "private",  # Their turn drew on something that has a narrower audience than its visit.
    "recalled",  # Recalled text outgrew the contract's `max_tokens`.
    "closed",  # They are of an earlier visit, and the standing visit does not carry them in.
    "apart",  # The same for a visit that is not the standing one. This drop counts for that visit alone.
    "owner",  # The owner chose to drop them.
    "outdated",  # They tell of a correction that has since been taken back, or whose file has moved.
    "quiet",  # They are an unattended run that had nothing to report. This drop leaves no mark.
]

SleepReason: TypeAlias = Literal[
    "agent",
    "owner",
    "target",  # The bench grew past its target size.
    "overflow",  # A request did not fit the model's window.
    "rut",  # A very small model had begun to copy its own replies.
]


class ToolSpec(Record, frozen=True):
    """A tool as a model is told of it."""

    name: str
    description: str
    schema: str  # This is the JSON schema of its arguments.


class Instructions(Body, frozen=True, tag="instructions"):
    """A new *head* for the bench: the system prompt and the tools, with which every request begins.

    It cites the versions of the persona files that follow its text, and the signs that its symbols come from.
    """

    text: str
    tool_text: str  # This follows `text` for a model that can call tools.
    tools: tuple[ToolSpec, ...]
    index: str = ""  # This lists the notes.
    # Only the main bench gets the versions of files. Any other has a copy of each persona file here, by its path.
    files: dict[str, str] = {}
    symbols: dict[str, str] = {}  # This has a line for each shared symbol, by its key.


class Recall(Body, frozen=True, tag="recall"):
    """What the resident recalled, as a visit opened or for a model that has no tools. It cites the hits."""

    text: str


class Drop(Body, frozen=True, tag="drop"):
    """A replacement: a short mark stands in for the cited entries."""

    place: int
    why: DropReason


class Trim(Body, frozen=True, tag="trim"):
    """A replacement: a short mark stands in for a tool's result. It cites the call, and then the result."""

    place: int


class Sleep(Body, frozen=True, tag="sleep"):
    """A replacement: a summary stands in for older turns. It cites its request, and then what it replaces."""

    place: int
    text: str
    why: SleepReason
    # A forget or an erase has withheld sentences from it. A model is yet to write them again from these entries.
    unsummed: tuple[int, ...] = ()


class Settle(Body, frozen=True, tag="settle"):
    """Notes have been proposed from the bench's rows up to the place `upto`. This cites its request, if any."""

    upto: int


# Models and requests
# ===================

Api: TypeAlias = Literal["openai", "responses", "anthropic", "ollama", "embedded"]
Purpose: TypeAlias = Literal["chat", "sleep", "settle", "snapshot", "consult", "crosscheck", "distill"]

# Why the router chose a model. `[route]` in `i18n/en.toml` has a phrase for each value.
RouteReason: TypeAlias = Literal[
    "only", "owner", "agent", "job", "contract", "best", "small_local", "larger_local", "cost", "privacy", "window",
    "failover", "vision",
]  # fmt: skip

# Why a request or a turn failed. `[cause]` in `i18n/en.toml` has a sentence for each value.
FailureCause: TypeAlias = Literal[
    "unreachable", "timeout", "cut", "garbled", "overloaded", "rate_limit", "quota", "auth", "no_key", "not_found",
    "refused", "overflow", "stale_thinking", "unavailable", "empty", "too_long", "head_too_long", "step_limit",
    "interrupted", "crashed", "proxy", "lost", "no_gain", "cap", "closed", "budget", "no_local",
    "sleep_budget", "edited", "unwritable",
]  # fmt: skip


class Target(Record, frozen=True):
    """All that must be known of a model to make a request for it. It holds no address and no key."""

    api: Api
    model: str
    window: int  # This is in tokens, as is `max_output`.
    tools: bool  # The model can call tools.
    local: bool
    max_output: int | None = None
    dialect: Literal["plain", "openai", "deepseek", "gemini"] = "plain"  # This is whose variant of the API it speaks.
    reasoning: str | None = None  # This is the reasoning effort, in the provider's own terms.
    vision: bool = False  # The model can see pictures.

    @property
    def maker(self) -> str:
        """The name under which this model's `Native` parts are stored."""
        return f"{self.api}/{self.model}"

    @property
    def reserve(self) -> int:
        """The tokens of the window that are kept free for the answer."""
        return self.max_output or usual_reserve(self.window)


def usual_reserve(window: int) -> int:
    """Return the tokens that are kept free for the answer, where the config sets no `max_output`.

    The result goes into requests and is not stored, so a change here needs a new RENDERER.
    """
    return min(max(window // 8, 256), 16_384)


class Size(Record, frozen=True):
    """An amount of text. ASCII characters and others are counted apart, as their cost in tokens differs greatly."""

    narrow: int = 0  # These are the ASCII characters.
    wide: int = 0  # These are all the others.


class Tokens(Record, frozen=True):
    """The tokens of one request, as its provider reported them."""

    input: int = 0  # This is the whole prompt, cached or not.
    cached: int = 0  # This part of the prompt was read from the provider's cache.
    written: int = 0  # This part of the prompt was newly written to that cache.
    output: int = 0


class Native(Record, frozen=True):
    """A provider's own part of an answer, such as reasoning and signatures. It goes back only to the same model."""

    maker: str  # See `Target.maker`.
    data: str  # This is JSON.


class Preference(Body, frozen=True, tag="preference"):
    """The owner chooses a model for a lane."""

    lane: int
    role: str | None  # This is the model's name in the config. None leaves the choice to the router.


class ModelChoice(Body, frozen=True, tag="model_choice"):
    """The requests from here on go to another model, or to the same one with other settings."""

    role: str  # This is the model's name in the config.
    target: Target


class Errand(Body, frozen=True, tag="errand"):
    """The question of a side request, such as a sleep's. It ends that one request, and never stays on the bench.

    It cites the notes and the talk that it shows.
    """

    purpose: Purpose
    text: str
    # The request shows the rows whose places lie from `first` to `last`, and then the question.
    first: int
    last: int
    schema: str = ""  # This is a JSON schema that the provider makes the answer follow.
    # It opens a *side turn*, whose rounds of tool calls are on a bench that is numbered after this entry.
    with_tools: bool = False


class ModelRequest(Body, frozen=True, tag="model_request"):
    """A request is about to be sent. This is no copy of it, but what is needed to make it again.

    The view is in this entry's header, and the model's settings are in the last `ModelChoice` before it.
    """

    model: str
    renderer: int  # This is the RENDERER that made its bytes.
    upto: int  # The ledger was folded up to this seq.
    digest: str  # This tells whether a request that is made again has the same bytes.
    size: Size
    estimate: int  # This is how many tokens it was expected to have.
    drop: Drop | None = None  # This drop of the cited entries was applied to this request alone.
    errand: int = 0  # A side request has the seq of its `Errand` here.
    purpose: Purpose = "chat"
    reserved: float = 0  # This is the most that it can cost.
    reason: RouteReason = "only"


class Booking(Record, frozen=True):
    """Where a request was counted among the sums of spend, and what was set aside for it."""

    at: int
    model: str
    purpose: Purpose
    reserved: float


class Usage(Body, frozen=True, tag="usage"):
    """How the cited request ended, and what it used."""

    ms: int | None = None  # It took this many milliseconds.
    tokens: Tokens | None = None
    cost: float | None = None
    cause: FailureCause | None = None  # This is None if the request succeeded.
    truncated: bool = False  # The provider seems to have cut the prompt without saying so.
    begun: bool = False  # The request failed after some of the answer had come.
    overtaken: Booking | None = None  # Another request was sent before this one ended, as by a background task.


class Setback(Body, frozen=True, tag="setback"):
    """A side request, such as a sleep's or a settle's, failed and changed nothing."""

    purpose: Purpose
    cause: FailureCause
    detail: str = ""


# Turns
# =====

StopReason: TypeAlias = Literal["end", "length", "refusal", "interrupted", "step_limit"]

# Why a file is of no use to a model, or was not sent. `[lack]` in `i18n/en.toml` has a sentence for each value.
FileProblem: TypeAlias = Literal[
    "too_large", "too_many", "not_fetched", "unknown", "empty", "encoding", "damaged", "locked", "no_text", "slow",
    "no_voice", "no_whisper", "not_local", "cap", "untranscribed", "silent", "too_long", "out_of_reach", "secret",
    "unpacks_large",
]  # fmt: skip

# A "document" is an office file, a book or an archive. A "binary" file is of a kind that only a command can open.
FileKind: TypeAlias = Literal["picture", "text", "pdf", "audio", "voice", "other", "document", "html", "binary"]


class Quote(Record, frozen=True):
    """Text that came with a message, and is not its sender's own word."""

    how: Literal["replied", "forwarded", "quoted", "overheard", "edited"]
    speaker: str = ""
    text: str = ""
    post: str = ""  # A line that was overheard in a group has its name in the chat app here, as "channel/chat/id".


class Attached(Record, frozen=True):
    """What a message or a reply itself holds of a file. The whole file is a `File` entry."""

    name: str
    kind: FileKind = "other"
    seq: int = 0  # This is the `File` entry, if the file was kept.
    text: str = ""  # This is how the file's text begins. A voice note's words are in the message's own text instead.
    more: int = 0  # This many characters follow that beginning.
    picture: bytes = b""  # This is a JPEG, scaled as a model gets it.
    lack: FileProblem | None = None
    has_path: bool = False  # The model is told where a command finds the file.
    more_pictures: tuple[bytes, ...] = ()  # These follow `picture`, as the next parts of a long picture or a scan.
    pages: int = 0  # It has this many pages, slides, sheets, files or parts, if it has several.

    @property
    def pictures(self) -> tuple[bytes, ...]:
        return (self.picture, *self.more_pictures) if self.picture else ()


class Message(Body, frozen=True, tag="message"):
    """Something is said to the agent. It waits in the queue until a `Turn` takes it.

    One from a chat app cites its `Chat`. One that has a `source` is the resident's own, and cites what caused it.
    """

    text: str
    clock: str  # This is the time on the owner's wall clock, as the model is told it.
    line: str  # This is the id of the line that it came by.
    key: str  # This is the sender's own id for it, so that a message that is sent twice is stored once.
    speaker: str = ""  # This is a guest's name.
    quotes: tuple[Quote, ...] = ()
    via: Via | None = None
    files: tuple[Attached, ...] = ()
    device: int = 0  # It was sent from this device, unless it came by a chat app.
    source: Source | None = None


class File(Body, frozen=True, tag="file"):
    """A whole file, which is on no bench. It cites the message or the reply that it came with."""

    name: str
    text: str = ""  # This is the text that could be read from it.
    data: bytes = b""  # This is empty if the file is just its text, in UTF-8.


class Turn(Body, frozen=True, tag="turn"):
    """The cited messages leave the queue and join the bench, to be answered."""


class Remark(Body, frozen=True, tag="remark"):
    """What the model said, often nothing, on its way to calling tools. It cites its request.

    A remark, its calls and their results are one *round* of a turn.
    """

    text: str
    maker: str  # See `Target.maker`.
    native: Native | None = None


class ToolCall(Body, frozen=True, tag="tool_call"):
    """The model calls a tool. This cites its `Remark`."""

    id: str  # This is the provider's id for the call.
    name: str
    arguments: str  # They are as the model wrote them, so they may not be valid JSON.
    native: Native | None = None


class ToolResult(Body, frozen=True, tag="tool_result"):
    """A tool's answer. It cites its call, and then any entries whose text it repeats."""

    text: str
    outcome: Literal["done", "failed", "not_started", "unknown"]
    outside: bool = False  # Its text is new to the ledger, as a web page's is, and was not recalled from memory.
    pictures: tuple[bytes, ...] = ()  # These are JPEGs, scaled as a model gets them.
    last: bool = False  # Its turn has reached the limit of steps, so the model can call no more tools in it.


class Reply(Body, frozen=True, tag="reply"):
    """The answer that ends a turn. It cites its request, and then the messages that it answers."""

    text: str
    stop: StopReason = "end"
    native: Native | None = None
    files: tuple[Attached, ...] = ()


class Failure(Body, frozen=True, tag="failure"):
    """A turn ends without a reply. This cites the messages that went unanswered."""

    cause: FailureCause
    detail: str = ""
    kept: bool = False  # The turn stays on the bench though it was refused, as nothing shows that it is to blame.


class Opinion(Body, frozen=True, tag="opinion"):
    """Another model's answer to the same message, in a cross-check. It cites its request, and then the first reply."""

    text: str
    model: str


# Memory
# ======

Verdict: TypeAlias = Literal["commit", "wait", "reject"]

# Why review rejected a change, or made it wait for the owner. The rules are in `memory/review.py`.
ReviewReason: TypeAlias = Literal[
    "unquoted",  # Nobody said the words that it quotes.
    "needs_quote",  # It changes user.md without a quote, in a sleep that covers text from outside.
    "sourceless",  # It rests on nothing but recalled memory and summaries.
    "edited",  # The owner has since changed the file.
    "unread",  # It replaces lines that the agent has not seen.
    "struck",  # It brings back what the owner has since taken out.
    "older",  # It would let an imported message overrule what was noted after it.
    "by_hand",  # It changes what the owner wrote by hand.
    "exposed",  # It changes a persona file, and text from outside may be behind it.
    "wider",  # The file has a wider audience than the turn.
    "policy",  # The config has every change wait for the owner.
    "full",  # The persona file has no room for it.
    "contract",  # The contract does not let the persona change.
    "public",  # Groups would see the change.
    "tool",  # A coding tool proposed it.
    # Only the review of version 0.1.0 gave these.
    "not_owner", "trivial", "unsupported", "known", "passing", "removes", "place",
]  # fmt: skip


class Trace(Record, frozen=True):
    """What some lines of a file's version rest on. `memory/lineage.py` explains how lines keep their traces."""

    lines: tuple[int, ...]  # The lines are numbered from 0.
    sources: tuple[int, ...] = ()
    by_hand: bool = False  # The owner wrote them. Their source is then the version in which they did.
    origin: str = ""  # Each of them ends in this mark, which names the page, file or guest that it comes from.


class MemoryCommit(Body, frozen=True, tag="memory_commit"):
    """A new version of a note, a snapshot or a persona file. It cites its sources, and last the version before."""

    path: str
    text: str | None  # This is the whole file, or None if it is deleted.
    delta: str  # This is what the model is told of the change, at the end of the bench.
    undoes: int = 0  # This is the version whose change it takes back.
    # The versions of one turn or sleep share this number: the seq of the turn's first message, or of the `Errand`.
    batch: int = 0
    traces: tuple[Trace, ...] | None = None  # With None, they follow from the version before.
    moved_to: str = ""  # The file is deleted because it was moved to this path, or merged into it.


class Correction(Body, frozen=True, tag="correction"):
    """Some words no longer hold. This cites the entries that they rested on, and those that their successor does."""

    path: str  # This file says what holds instead.
    old: str
    new: str = ""  # This line took their place, if any did.
    outdated: tuple[int, ...] = ()  # Of the cited entries, the old words rested on these.


class Candidate(Body, frozen=True, tag="candidate"):
    """A change to a file that the agent proposed, with the verdict of review. It cites its evidence."""

    path: str
    old: str  # This is the passage that `text` replaces. If it is empty, `text` is added at the end.
    text: str
    quote: str  # These are the words that the agent gave as its evidence.
    verdict: Verdict
    why: ReviewReason | None = None
    to: str = ""  # The change moves the file to this path instead, or merges it into the note that is there.
    origin: str = ""  # See `Trace.origin`.


class Decision(Body, frozen=True, tag="decision"):
    """The owner accepts or rejects the cited candidate."""

    accepted: bool


class Forget(Body, frozen=True, tag="forget"):
    """The cited entries are out of every model's reach. The owner can still read them."""

    off_record: bool = False  # They are erased when the visit that is off the record closes.


class Restoration(Body, frozen=True, tag="restoration"):
    """A forget is undone, and the cited entries are in reach again. A `Recall` then quotes those of a bench."""

    forget: int


class Seclusion(Body, frozen=True, tag="seclusion"):
    """The cited entries leave every bench, and are now no wider than `audience`, whatever their headers say."""

    audience: Audience = "private"


RetractionKind: TypeAlias = Literal["forget", "erase", "private", "off_record", "on_record", "undo"]


class Retraction(Body, frozen=True, tag="retraction"):
    """The owner takes something back in plain words, as the agent understood them.

    It cites the first message of its turn, and is carried out when that turn ends. One that needs the owner's approval
    is no entry, but a part of an `Order`.
    """

    how: RetractionKind
    chosen: tuple[int, ...] = ()  # It is about these entries, besides its own turn.
    words: str = ""  # It is also about whatever holds these words.
    notes: tuple[str, ...] = ()  # And it is about the notes that have these paths.


class Erase(Body, frozen=True, tag="erase"):
    """The cited entries have lost their bodies."""

    # These name the erased messages as `Quote.post` does, so that they are ignored if a chat app sends them again.
    # An imported message is named by its time and a digest of its id, for the same reason.
    posts: tuple[str, ...] = ()


# Symbols
# =======

EvidenceType: TypeAlias = Literal[
    "explicit_request", "user_confirmation", "user_reuse", "assistant_proposal", "user_objection", "user_correction"
]

# Why a sign counts for nothing.
SignWeakness: TypeAlias = Literal[
    "unquoted",  # Nobody said the words that it quotes.
    "not_owner",  # They are not the owner's.
    "formless",  # They are not about this form.
    "small_model",  # The model that reported it is too small to judge.
]


class Meaning(Record, frozen=True):
    """The four sides of what a shared symbol means."""

    propositional: str = ""  # This is what it says.
    affective: str = ""  # This is how it feels.
    pragmatic: str = ""  # This is what it asks for.
    relational: str = ""  # This is what it says of the two who share it.


class Sign(Body, frozen=True, tag="sign"):
    """An event in a shared symbol's life: a command of the owner's, a model's report, or a mere mention of its form.

    It cites the entry that it quotes, and then what that entry answers.
    """

    form: str  # This is the emoji, word or phrase itself.
    type: EvidenceType | Literal["retirement", "mention"]
    at: int  # This is the time of the quoted entry.
    day: str  # This is the owner's date at that time.
    meaning: Meaning | None = None
    quote: str = ""
    positive_affect: bool = False
    designated: bool = False  # The owner said outright that the form is a symbol.
    weakness: SignWeakness | None = None


class Gloss(Body, frozen=True, tag="gloss"):
    """Lines that tell the model of shared symbols which its head lacks, or has in an older state.

    It cites the signs that the lines come from.
    """

    lines: dict[str, str]  # The keys are those of `Instructions.symbols`.


# Imports
# =======


class Made(Record, frozen=True):
    """Something that an import added to the home, kept so that the import can be undone."""

    sort: Literal["file", "skill", "config", "secret", "job"]
    name: str
    digest: str  # This tells whether it has been changed since.
    replaced: bool = False  # The file had a version before.


class Import(Body, frozen=True, tag="import"):
    """An import from another agent begins. If this entry is forgotten or erased, so are its messages."""

    source: str
    made: tuple[Made, ...] = ()


class Imported(Body, frozen=True, tag="imported"):
    """A message from an imported history. It reaches a bench only by recall.

    It cites its `Import`, and then the message before it in its conversation.
    """

    source_id: str  # This is its id where it came from.
    at: int  # This is when it was said.
    speaker: str
    text: str
    key: str  # The same message always gets the same key, so that one that is imported twice is stored once.
    own: bool = False  # It is known to be the owner's word.


class Distill(Body, frozen=True, tag="distill"):
    """Notes have been proposed from the imported messages up to the seq `upto`. This cites its request, if any."""

    upto: int


# Custody
# =======
#
# These entries say which key speaks for the persona, and which copy of the ledger may be written. A `site` is the id
# of one copy, and a `node` is the name of a machine.


class Persona(Body, frozen=True, tag="persona"):
    """The ledger's first entry. The persona's id comes from its key."""

    public_key: str


class Lease(Body, frozen=True, tag="lease"):
    """A resident becomes the ledger's one writer. This entry opens a new epoch."""

    node: str
    site: str
    after_crash: bool = False  # The resident before it did not stop cleanly.


class Seal(Body, frozen=True, tag="seal"):
    """The persona's signature on the entry before this one, and so on the whole chain up to there."""

    signature: str


class Rotation(Body, frozen=True, tag="rotation"):
    """The persona's next key, signed with the key before it."""

    public_key: str
    signature: str


class Recovery(Body, frozen=True, tag="recovery"):
    """The owner chooses to go on from what could be read. This opens a generation, and cites the lost bodies."""

    lost: int  # This many entries are known to be gone.
    # These are the entries at which the chain is broken: the seq of each, and the hash of the entry now before it.
    breaks: tuple[tuple[int, str], ...]
    site: str
    signature: str


class Freeze(Body, frozen=True, tag="freeze"):
    """A move begins. Nothing more is written but a `Handover`, or a `Lease` that calls the move off."""

    site: str
    node: str = ""  # This node asked for the move.
    device: int = 0  # This device may fetch the snapshot. With 0, the snapshot goes by file.


class Handover(Body, frozen=True, tag="handover"):
    """A move ends. From here on the copy `site` is written, and no other. This opens a generation."""

    site: str
    node: str
    address: str  # Devices find the persona here.
    signature: str


class Archive(Body, frozen=True, tag="archive"):
    """Nothing speaks as the persona from here on, unless the owner recovers it."""


# Entries
# =======

AnyBody: TypeAlias = (
    Visit | Manner | Renewal | Closing | Closed | Revocation
    | Job | JobChange | Grant | Order | Mark | Reason | Outcome | Bulletin
    | Device | Unpairing | Chat | Pairing | Position | Posting | Delivery
    | Instructions | Recall | Drop | Trim | Sleep | Settle
    | Preference | ModelChoice | Errand | ModelRequest | Usage | Setback
    | Message | File | Turn | Remark | ToolCall | ToolResult | Reply | Failure | Opinion
    | MemoryCommit | Correction | Candidate | Decision | Forget | Restoration | Seclusion | Retraction | Erase
    | Sign | Gloss
    | Import | Imported | Distill
    | Persona | Lease | Seal | Rotation | Recovery | Freeze | Handover | Archive
)  # fmt: skip


class Header(Record, frozen=True):
    """The part of an entry that the hash chain covers. It outlives an erase, so it holds no content, names or paths."""

    seq: int
    at: Count
    kind: str  # This is the tag of the body.
    visit: int  # This is 0 outside any visit.
    bench: int
    audience: Audience
    actor: Actor
    generation: Count  # A `Recovery` or a `Handover` raises it.
    epoch: Count  # Each `Lease` raises it by one.
    cites: tuple[int, ...]
    digest: bytes  # This is the hash of the salt and the stored body.
    prev: bytes  # This is the hash of the header before.

    @property
    def view(self) -> View:
        """The view in which the entry was written."""
        return View(self.visit, self.audience, self.bench)


class Entry(Header, frozen=True):
    """One entry of the ledger."""

    salt: bytes  # It is erased with the body, so that the body cannot be guessed from the digest.
    body: AnyBody | None  # This is None once the entry is erased.


class EntryDraft(Record, frozen=True):
    """An entry that is not yet in the ledger. Rules return drafts, and the ledger's writer appends them."""

    body: AnyBody
    actor: Actor = "resident"
    cites: tuple[int, ...] = ()  # A cite of -n means the entry that comes n places before this one.
    audience: Audience | None = None  # None means the audience of its view.
    view: View | None = None  # None means the view of whoever appends it.


def kind_of(body: type[Body]) -> str:
    """Return the name of a body's kind, as a header holds it."""
    return str(body.__struct_config__.tag)
