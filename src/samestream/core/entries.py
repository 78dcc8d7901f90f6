"""What the ledger holds. These types are the storage format: add to them, never change them.

A default is left out of the stored JSON, so it can never change. A new kind, field or value needs a new REVISION of the
ledger and FORMAT of backups, so that older releases refuse it. The header's fields and actors are fixed for good.

The table in `kinds.py` says what an erase, a bench, recall and the history do with each kind.
"""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

Actor: TypeAlias = Literal["owner", "agent", "resident", "guest", "tool"]
Audience: TypeAlias = str  # see audiences.py. In "room:N", N is a seq, never a name
Count: TypeAlias = Annotated[int, Meta(ge=0, lt=2**47)]
Api: TypeAlias = Literal["openai", "responses", "anthropic", "ollama", "embedded"]
StopReason: TypeAlias = Literal["end", "length", "refusal", "interrupted"]
FailureCause: TypeAlias = Literal[
    "unreachable", "timeout", "cut", "garbled", "overloaded", "rate_limit", "quota", "auth", "no_key", "not_found",
    "refused", "overflow", "stale_thinking", "unavailable", "empty", "too_long", "head_too_long", "step_limit",
    "interrupted", "crashed", "proxy", "lost", "no_gain", "cap", "closed", "budget", "no_local",
]  # fmt: skip
Purpose: TypeAlias = Literal["chat", "sleep", "settle", "snapshot", "consult", "crosscheck", "distill"]
Scope: TypeAlias = Literal["instant", "session", "continuity"]
VisitPhase: TypeAlias = Literal["IDLE", "ACTIVE", "PENDING_SNAPSHOT", "CLOSED"]
CloseReason: TypeAlias = Literal["phrase", "time", "budget", "revoked", "replaced", "hang_up"]
RouteReason: TypeAlias = Literal[
    "only", "owner", "agent", "job", "contract", "best", "small_local", "larger_local", "cost", "privacy", "window",
    "failover", "vision",
]  # fmt: skip
DeliveryState: TypeAlias = Literal["begun", "repeated", "unsent", "sent", "unknown", "refused", "withheld"]
FileProblem: TypeAlias = Literal[
    "too_large", "too_many", "not_fetched", "unknown", "empty", "encoding", "damaged", "locked", "no_text", "slow",
    "no_voice", "no_whisper", "not_local", "cap", "untranscribed", "silent", "too_long", "out_of_reach", "secret",
]  # fmt: skip
DropReason: TypeAlias = Literal[
    "window", "set_aside", "digested", "private", "recalled", "closed", "apart", "owner", "quiet"
]
SleepReason: TypeAlias = Literal["agent", "owner", "target", "overflow", "rut"]
Verdict: TypeAlias = Literal["commit", "wait", "reject"]
ReviewReason: TypeAlias = Literal[
    "unquoted", "not_owner", "trivial", "unsupported", "known", "passing", "edited", "removes", "wider", "place",
    "policy", "full", "contract", "public", "tool",
]  # fmt: skip
EvidenceType: TypeAlias = Literal[
    "explicit_request", "user_confirmation", "user_reuse", "assistant_proposal", "user_objection", "user_correction"
]
SignWeakness: TypeAlias = Literal["unquoted", "not_owner", "formless", "small_model"]
JobKind: TypeAlias = Literal["reminder", "task", "goal"]
MarkState: TypeAlias = Literal[
    "approved", "begun", "declined", "expired", "withdrawn", "undone", "active", "running", "paused", "lapsed", "ended"
]
OrderEnding: TypeAlias = Literal["done", "failed", "cancelled", "unknown"]


class Record(Struct, frozen=True, omit_defaults=True):
    pass


class Target(Record, frozen=True):
    """All that rendering a request needs to know of a model. It holds no address and no key."""

    api: Api
    model: str
    window: int
    tools: bool
    local: bool
    max_output: int | None = None
    dialect: Literal["plain", "openai", "deepseek", "gemini"] = "plain"
    reasoning: str | None = None
    vision: bool = False

    @property
    def maker(self) -> str:
        return f"{self.api}/{self.model}"

    @property
    def reserve(self) -> int:
        """Tokens of the window that are kept free for the answer."""
        return self.max_output or usual_reserve(self.window)


def usual_reserve(window: int) -> int:
    """It goes into requests and is not stored, so a change here changes RENDERER."""
    return min(max(window // 8, 256), 16_384)


class View(Record, frozen=True):
    """Whose bench this is."""

    visit: int
    audience: Audience
    bench: int = 0  # 0: the main one. Any other has the number of the first visit on it


MAIN = View(0, "owner")  # for entries that belong to no visit


class Permissions(Record, frozen=True):
    recall_past_projects: bool
    recall_private_notes: bool
    emit_snapshots: bool  # and notes
    change_persona: bool


class Contract(Record, frozen=True):
    scope: Scope
    ttl_minutes: Annotated[float, Meta(gt=0, le=366 * 24 * 60)]
    max_tokens: Annotated[int, Meta(ge=0, le=10**9)]
    permissions: Permissions
    token_budget: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    local_only: bool = False
    model: Annotated[str, Meta(max_length=200)] | None = None
    manner: Annotated[str, Meta(max_length=500)] = ""  # on the ledger it has an entry of its own, which can be erased


class ToolSpec(Record, frozen=True):
    name: str
    description: str
    schema: str  # JSON


class Size(Record, frozen=True):
    """An amount of text, in ASCII characters and in all others: they cost very different numbers of tokens."""

    narrow: int = 0
    wide: int = 0


class Tokens(Record, frozen=True):
    input: int = 0  # the whole prompt, cached or not
    cached: int = 0
    written: int = 0  # newly written to the provider's cache
    output: int = 0


class Body(Record, frozen=True, tag_field="kind"):
    pass


class Persona(Body, frozen=True, tag="persona"):
    """The first entry."""

    public_key: str


class Lease(Body, frozen=True, tag="lease"):
    """A resident became the writer. Its header opens the epoch."""

    node: str
    site: str  # the copy of the ledger that it writes
    after_crash: bool = False


class Recovery(Body, frozen=True, tag="recovery"):
    """The owner chose to go on from what could be read. It opens a generation and cites lost bodies."""

    lost: int  # entries known to be gone
    breaks: tuple[tuple[int, str], ...]  # each entry that does not follow, with the hash of the one now before it
    site: str
    signature: str


class Freeze(Body, frozen=True, tag="freeze"):
    """A move begins, and nothing is written until a hand-over, or a lease that calls it off."""

    site: str
    node: str = ""  # that asked for it
    device: int = 0  # which may fetch the snapshot. 0: it goes by file


class Handover(Body, frozen=True, tag="handover"):
    """From here on that copy is written, and no other. It opens a generation."""

    site: str
    node: str
    address: str
    signature: str


class Archive(Body, frozen=True, tag="archive"):
    """Nothing speaks as the persona from here on, unless the owner recovers it."""


class Rotation(Body, frozen=True, tag="rotation"):
    """The persona's next key, signed with the one before."""

    public_key: str
    signature: str


class Seal(Body, frozen=True, tag="seal"):
    """The persona's signature on the entry before."""

    signature: str


class Device(Body, frozen=True, tag="device"):
    """One on another machine cites the device that invited it."""

    public_key: str
    name: str
    tool: bool = False  # a coding tool: its words are not the owner's
    widest: Contract | None = None  # None: it can do all that the owner can
    glance: bool = False  # it has no key but a token, of which `public_key` is a digest, and gets only the glance


class Unpairing(Body, frozen=True, tag="unpairing"):
    """The cited device is refused from here on."""


class Visit(Body, frozen=True, tag="visit"):
    """A visit opens. Its seq is the visit's id."""

    contract: Contract
    lane: int = 0  # the first of the visits that one line goes through. 0: the standing one
    by_default: bool = False  # its contract is the config's, and follows it
    revoked: bool = False
    held: bool = False
    takes_over: bool = False  # the bench of the one before, unchanged
    device: int = 0  # that asked for a lane of its own
    limited: bool = False  # that device has a widest contract
    tool: bool = False  # and is a coding tool
    unattended: bool = False  # it is for one turn that the owner did not begin, and leaves no snapshot


class Manner(Body, frozen=True, tag="manner"):
    """How the owner wants this visit to go."""

    text: str


class Renewal(Body, frozen=True, tag="renewal"):
    """The visit's time and budget start again."""


class Closing(Body, frozen=True, tag="closing"):
    """The visit takes no more messages. It cites the phrase, if one closed it."""

    why: CloseReason


class Closed(Body, frozen=True, tag="closed"):
    """It cites the snapshot, if there is one."""

    why: CloseReason
    scope: Scope
    spoke: bool = False  # it had a turn
    unattended: bool = False


class Revocation(Body, frozen=True, tag="revocation"):
    """The owner takes back the trust of every visit before it."""


class Preference(Body, frozen=True, tag="preference"):
    """The owner's choice of model for a lane."""

    lane: int
    role: str | None


class ModelChoice(Body, frozen=True, tag="model_choice"):
    """From here on another model, or the same one with other settings, is asked."""

    role: str
    target: Target


class Instructions(Body, frozen=True, tag="instructions"):
    """A new head for the bench. It cites the versions of the persona files that follow its text."""

    text: str
    tool_text: str
    tools: tuple[ToolSpec, ...]
    index: str = ""  # of the notes
    files: dict[str, str] = {}  # their text, on any bench but the main one: those hear of no versions
    symbols: dict[str, str] = {}  # the line of each, by its key. It cites the signs that they come from


class MemoryCommit(Body, frozen=True, tag="memory_commit"):
    """A version of a file. It cites its sources, and last the version before. `delta` is what the model is told."""

    path: str
    text: str | None  # None: deleted
    delta: str
    undoes: int = 0


class Candidate(Body, frozen=True, tag="candidate"):
    """A change that the agent proposed, and what review made of it. It cites its evidence."""

    path: str
    old: str  # the passage that `text` replaces; empty to add at the end
    text: str
    quote: str
    verdict: Verdict
    why: ReviewReason | None = None


class Decision(Body, frozen=True, tag="decision"):
    """The owner's answer to the cited candidate."""

    accepted: bool


class Meaning(Record, frozen=True):
    propositional: str = ""  # what it says
    affective: str = ""  # how it feels
    pragmatic: str = ""  # what it asks for
    relational: str = ""  # what it says of the two who share it


class Sign(Body, frozen=True, tag="sign"):
    """Something done with a shared symbol: a command of the owner's, a model's report, or the form's mere appearance.

    It cites the entry that it quotes, and then what that entry answers.
    """

    form: str
    type: EvidenceType | Literal["retirement", "mention"]
    at: int  # of the quoted entry
    day: str  # the owner's date then
    meaning: Meaning | None = None
    quote: str = ""
    positive_affect: bool = False
    designated: bool = False
    weakness: SignWeakness | None = None  # why it counts for nothing


class Gloss(Body, frozen=True, tag="gloss"):
    """A delta to the head's symbols. It cites the signs that its lines come from."""

    lines: dict[str, str]


class Forget(Body, frozen=True, tag="forget"):
    """The cited entries are out of every model's reach."""


class Erase(Body, frozen=True, tag="erase"):
    """The cited entries have lost their bodies."""

    posts: tuple[str, ...] = ()  # what chat apps had brought of them, and may send again: see `chats.post`


class Made(Record, frozen=True):
    """Something that an import added, and how to tell whether it has changed since."""

    sort: Literal["file", "skill", "config", "secret", "job"]
    name: str
    digest: str
    replaced: bool = False  # the file had a version before


class Import(Body, frozen=True, tag="import"):
    """An import begins. Its messages go when it is forgotten or erased."""

    source: str
    made: tuple[Made, ...] = ()


class Distill(Body, frozen=True, tag="distill"):
    """Notes have been proposed from the imported messages up to this one. It cites its request, if any."""

    upto: int


class Imported(Body, frozen=True, tag="imported"):
    """A message from elsewhere. It reaches a bench only by recall.

    It cites its import, and then the one before it in its conversation.
    """

    source_id: str
    at: int  # milliseconds since 1970, UTC
    speaker: str
    text: str
    key: str  # the same for the same line, so that importing it twice stores it once
    own: bool = False  # it is known to be the owner's word


class Quote(Record, frozen=True):
    """What came with a message and is not its sender's word."""

    how: Literal["replied", "forwarded", "quoted", "overheard", "edited"]
    speaker: str = ""
    text: str = ""
    post: str = ""  # of an overheard line: see `chats.post`


class Via(Record, frozen=True):
    """A message's place in its chat, in the service's own terms."""

    id: str
    thread: str = ""


class Chat(Body, frozen=True, tag="chat"):
    """A conversation in a chat app. If it cites one, that is how it stands from here on."""

    channel: str
    addresses: tuple[str, ...]  # the service's ids for it, the current one last
    group: bool = False
    lane: int = 0
    room: int = 0  # the lane of its room
    intruded: bool = False  # the owner declared it theirs, and someone else has been seen in it


class Pairing(Body, frozen=True, tag="pairing"):
    """That account is the owner's."""

    channel: str
    user: str


class Position(Body, frozen=True, tag="position"):
    """How far each chat app's history has been dealt with, for those that do not keep track."""

    reached: dict[str, int]


class Delivery(Body, frozen=True, tag="delivery"):
    """How one part of the cited reply has fared on its way to a chat app."""

    part: int
    state: DeliveryState
    last: bool = False  # nothing more of the reply is owed


class Attached(Record, frozen=True):
    """What a message or a reply holds of a file."""

    name: str
    kind: Literal["picture", "text", "pdf", "audio", "voice", "other"] = "other"
    seq: int = 0  # of the whole file, if that is kept
    text: str = ""  # how its text begins. A voice note's is in the message's own
    more: int = 0  # characters
    picture: bytes = b""  # JPEG, as a model gets it
    lack: FileProblem | None = None  # why nothing can be made of it


class File(Body, frozen=True, tag="file"):
    """It cites the message or the reply that it came with, and is on no bench. A text file has no `data`."""

    name: str
    text: str = ""
    data: bytes = b""


class Origin(Record, frozen=True):
    """On whose authority a thing is done, and where its results go."""

    principal: str  # who began it: "owner", "job:SEQ", "hook:NAME" or "task:SEQ"
    contract: Contract
    lane: int = 0
    chat: int = 0
    depth: int = 0  # the turns that have led to it since the owner last had a part


class Source(Record, frozen=True):
    kind: Literal["job", "hook", "result"]
    origin: Origin
    name: str = ""  # of the webhook, or the action
    text: str = ""  # from outside: the webhook's body, or the action's output


class Schedule(Record, frozen=True):
    """At most one is set."""

    at: int | None = None
    every: int | None = None  # seconds
    cron: str | None = None


class Want(Record, frozen=True):
    """An action, with the arguments that must be as given."""

    action: str
    where: dict[str, str] = {}


class Job(Body, frozen=True, tag="job"):
    """It cites the order or the import that made it. Its grants last as long as its latest mark says."""

    sort: JobKind
    text: str
    schedule: Schedule
    origin: Origin
    to: str = ""  # a chat app
    wants: tuple[Want, ...] = ()


class Grant(Body, frozen=True, tag="grant"):
    want: Want
    principal: str
    until: int
    lane: int = 0


class Order(Body, frozen=True, tag="order"):
    """One exact action. It cites the call and the message, or the entry, that it comes of."""

    action: str
    arguments: str  # JSON
    shown: str  # all that it will do. If the config would make that otherwise, it is not run
    origin: Origin
    expires: int
    lendable: Want | None = None  # what approving it for a time grants


class Mark(Body, frozen=True, tag="mark"):
    """How the cited order, job or grant now stands. An approval next cites its grant or job, if any."""

    state: MarkState
    due: int | None = None  # a job's next run
    until: int = 0  # the end of its grants
    asked: bool = False  # whether to renew them
    failures: int = 0  # in a row
    message: int = 0  # of the run under way


class Changed(Record, frozen=True):
    """A file that an action changed."""

    path: str
    after: str  # a digest; empty if it was deleted
    mode: int = 0  # 0: it was not there before
    copy: int = 0  # how many entries after the outcome its old content is


class Outcome(Body, frozen=True, tag="outcome"):
    """The receipt of the cited order."""

    ending: OrderEnding
    text: str = ""
    ms: int = 0
    changed: tuple[Changed, ...] = ()
    commit: str = ""  # that it made
    lasting: bool = False  # it changed files in a way that cannot be undone


class Bulletin(Body, frozen=True, tag="bulletin"):
    """What the resident tells the owner without a model. It cites the job or the order that it is of."""

    text: str


class Posting(Body, frozen=True, tag="posting"):
    """The first cited entry is owed to the second, a chat."""


class Message(Body, frozen=True, tag="message"):
    """One from a chat app cites its chat. One with a `source` is the resident's, and cites what it comes of."""

    text: str
    clock: str  # the owner's wall clock, as the model is told it
    line: str
    key: str  # the sender's own id for it: sending it twice stores it once
    speaker: str = ""  # a guest's name
    quotes: tuple[Quote, ...] = ()
    via: Via | None = None
    files: tuple[Attached, ...] = ()
    device: int = 0  # that it was sent from, unless it came by a chat app
    source: Source | None = None


class Turn(Body, frozen=True, tag="turn"):
    """The cited messages leave the queue for the bench."""


class Drop(Body, frozen=True, tag="drop"):
    """A replacement: the cited entries leave the bench, and a short mark stands at `place`."""

    place: int
    why: DropReason


class Trim(Body, frozen=True, tag="trim"):
    """A replacement: a short mark answers the cited call instead of the cited result."""

    place: int


class Sleep(Body, frozen=True, tag="sleep"):
    """A replacement: a summary stands at `place`. It cites its request, then what it replaces."""

    place: int
    text: str
    why: SleepReason


class Settle(Body, frozen=True, tag="settle"):
    """Notes have been proposed from the bench up to this place. It cites its request."""

    upto: int


class Setback(Body, frozen=True, tag="setback"):
    """A sleep or a settle failed, and changed nothing."""

    purpose: Purpose
    cause: FailureCause
    detail: str = ""


class Errand(Body, frozen=True, tag="errand"):
    """A side request's question, which follows the rows from `first` to `last`. It cites the notes that it shows."""

    purpose: Purpose
    text: str
    first: int
    last: int
    schema: str = ""  # JSON, for the provider to hold the answer to


class Recall(Body, frozen=True, tag="recall"):
    """What the resident recalled, at a visit's opening or for a model that has no tools. It cites the hits."""

    text: str


class Opinion(Body, frozen=True, tag="opinion"):
    """Another model's answer, in a cross-check. It cites its request, then the first reply."""

    text: str
    model: str


class ModelRequest(Body, frozen=True, tag="model_request"):
    """How to make a request again, for its header's view and with the model_choice before it."""

    model: str
    renderer: int
    upto: int
    digest: str
    size: Size
    estimate: int
    drop: Drop | None = None  # made for this request alone, of the cited entries
    errand: int = 0  # the entry that makes it a side request
    purpose: Purpose = "chat"
    reserved: float = 0  # the most that it can cost
    reason: RouteReason = "only"  # why this model


class Usage(Body, frozen=True, tag="usage"):
    """How the cited request ended."""

    ms: int | None = None
    tokens: Tokens | None = None
    cost: float | None = None
    cause: FailureCause | None = None
    truncated: bool = False  # the provider seems to have cut the prompt without saying so
    begun: bool = False  # it failed after some of the answer had come


class Native(Record, frozen=True):
    """Reasoning and signatures as JSON. They go back only to the model that made them."""

    maker: str
    data: str


class Remark(Body, frozen=True, tag="remark"):
    """What the model said, often nothing, on its way to calling tools. It cites its request; the calls cite it."""

    text: str
    maker: str
    native: Native | None = None


class ToolCall(Body, frozen=True, tag="tool_call"):
    id: str
    name: str
    arguments: str  # as the model wrote them, so perhaps not JSON
    native: Native | None = None


class ToolResult(Body, frozen=True, tag="tool_result"):
    text: str
    outcome: Literal["done", "failed", "not_started", "unknown"]
    outside: bool = False  # it brought text into the stream, rather than back from memory


class Reply(Body, frozen=True, tag="reply"):
    """The end of a turn. It cites its request, then the messages that it answers."""

    text: str
    stop: StopReason = "end"
    native: Native | None = None
    files: tuple[Attached, ...] = ()


class Failure(Body, frozen=True, tag="failure"):
    """The end of a turn that gave no reply. It cites the messages that went unanswered."""

    cause: FailureCause
    detail: str = ""


AnyBody: TypeAlias = (
    Persona | Lease | Recovery | Seal | Device | Visit | ModelChoice | Instructions | MemoryCommit | Message | Turn
    | ModelRequest | Usage | Remark | ToolCall | ToolResult | Reply | Failure | Drop | Trim | Sleep | Settle | Setback
    | Errand | Recall | Candidate | Decision | Imported | Forget | Erase | Manner | Renewal | Closing | Closed
    | Revocation | Preference | Opinion | Chat | Pairing | Delivery
    | Unpairing | Position | File | Sign | Gloss | Job | Grant | Order | Mark | Outcome | Bulletin | Posting
    | Freeze | Handover | Archive | Rotation | Import | Distill
)  # fmt: skip


class Header(Record, frozen=True):
    """The chained part of an entry. It holds no content, names or paths."""

    seq: int
    at: Count  # milliseconds since 1970, UTC
    kind: str
    visit: int  # 0: outside any visit
    bench: int
    audience: Audience
    actor: Actor
    generation: Count
    epoch: Count
    cites: tuple[int, ...]
    digest: bytes
    prev: bytes

    @property
    def view(self) -> View:
        return View(self.visit, self.audience, self.bench)


class Entry(Header, frozen=True):
    salt: bytes
    body: AnyBody | None  # None: erased


class EntryDraft(Record, frozen=True):
    """An entry before the ledger has given it a place. A cite of -n means the entry n places before this one."""

    body: AnyBody
    actor: Actor = "resident"
    cites: tuple[int, ...] = ()
    audience: Audience | None = None  # None: the visit's
    view: View | None = None  # None: that of whoever appends it


def kind_of(body: type[Body]) -> str:
    return str(body.__struct_config__.tag)
