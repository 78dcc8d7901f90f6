"""Giving a file a new version, other than by forgetting or erasing. The commit comes first and the file second."""

from collections.abc import Iterable, Sequence
from functools import partial

from samestream.agent.visit_context import VisitContext
from samestream.core.api.memory import NoteEditRequest
from samestream.core.entries import Actor, Audience, Candidate, Decision, Entry, EntryDraft, MemoryCommit
from samestream.core.fold import Row
from samestream.core.memory import notes, review, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust import audiences
from samestream.errors import (
    ConflictError,
    FileChangedError,
    FileError,
    FileFullError,
    MessageError,
    NotFoundError,
    RequestError,
    SamestreamError,
)
from samestream.i18n import Phrase
from samestream.ledger import benches
from samestream.memory import files, provenance, recall
from samestream.memory.working_tree import base_of, diff_of

ALIKE = 5  # notes that a candidate is compared with
PASSING = {audiences.housed(notes.PASSING, audience) for audience in ("owner", *audiences.NARROW)}
UNDOABLE = 500  # the newest commits, among which a bare undo looks for the agent's


def take_in(context: VisitContext) -> list[Phrase]:
    """Commit the owner's hand edits. Gives what was wrong with the files."""
    edits, problems = context.tree.hand_edits(context.writer.main.bench, context.secrets)
    if edits:
        context.tree.mark(context.writer.main.commit(*edits)[-1])
    return problems


def grounds(
    context: VisitContext,
    audience: Audience,
    rows: Sequence[Row],
    path: str | None,
    about: str,
    struck: dict[str, int] | None = None,
) -> review.ReviewContext:
    """`audience` is that of the model's answer. Nothing narrower has a part in the verdict."""
    ledger, hears = context.ledger, partial(audiences.hears, audience)
    named = [ledger.version(n) for n in (path, f"silt/more/{path}", "user.md") if n and hears(audiences.of_path(n))]
    found = {versions.path_of(v): v for v in (*named, *recall.notes_like(ledger, about, audience, ALIKE)) if v}
    waiting = [entry.body for entry in ledger.pending() if isinstance(entry.body, Candidate) and hears(entry.audience)]
    config, room = context.config, max(context.bench_target // 8, 200)
    rules = config.memory.review, config.zone, room, files.default("user.md")
    trust = audience, context.contract.permissions.change_persona, benches.has_rooms(ledger)
    return review.ReviewContext(rows, found, waiting, struck or {}, *rules, *trust)


def note_facts(
    context: VisitContext, audience: Audience, facts: Sequence[review.ProposedFact], rows: Sequence[Row]
) -> None:
    if not context.contract.permissions.emit_snapshots:
        return
    struck = _struck(context, rows[0].place) if facts and rows else {}
    for fact in review.in_order(facts, rows):
        about = fact.fact or fact.quote
        paths = [
            path
            for path in context.ledger.files()
            if audiences.of_path(path) == audience and not notes.is_snapshot(path)
        ]
        path = notes.placed(fact.note, about, paths) or notes.placed(notes.subject(fact.quote), about, paths)
        path = path and audiences.housed(path, audience)
        basis = grounds(context, audience, rows, path, f"{about} {fact.replaces}", struck)
        try:
            propose(context, review.of_fact(fact, path, basis))
        except FileError as error:
            context.writer.notices.add(Phrase("notice.not_noted", why=error))


def propose(context: VisitContext, reviewed: EntryDraft) -> None:
    """Record a candidate with its verdict, and commit it if that is the verdict."""
    candidate = reviewed.body
    assert isinstance(candidate, Candidate)
    if candidate.verdict == "commit":
        change(context, candidate.path, _patched(context, candidate), "agent", (*reviewed.cites, -1), reviewed)
    else:
        context.live_visit.commit(reviewed)


def decide(context: VisitContext, seq: int, accept: bool) -> Entry | None:
    """Gives the new version, if there is one."""
    entry = next((each for each in context.ledger.pending() if each.seq == seq), None)
    if not entry or not isinstance(candidate := entry.body, Candidate):
        raise NotFoundError("request.no_candidate", seq=seq)
    decision = EntryDraft(Decision(accept), "owner", (seq,))
    if accept:
        return change(context, candidate.path, _patched(context, candidate), "agent", (*entry.cites, seq, -1), decision)
    context.live_visit.commit(decision)
    return None


def undo(context: VisitContext, name: str) -> Entry:
    """Take back the change with that number, the last one to that file, or with no name the agent's last."""
    ledger = context.ledger
    if name.removeprefix("#").isdecimal() and len(name) < 19 and not notes.matching(name, ledger.files()):
        wrong = ledger.get(int(name.removeprefix("#")))
    elif name:
        wrong = _last_standing(provenance.lineage(ledger, provenance.named(ledger, name, deleted=True)), None)
    else:
        changes = [v for v in ledger.last(UNDOABLE, ["memory_commit"]) if not notes.is_snapshot(versions.path_of(v))]
        wrong = _last_standing(reversed(changes), "agent")
    if not wrong or not (path := versions.path_of(wrong)) or not wrong.cites:
        raise NotFoundError("request.no_change")
    base, now = base_of(ledger, wrong), files.read(context.home, path)
    if base and not base.body:
        raise RequestError("request.erased")
    if base and versions.path_of(base) != path:
        raise RequestError("request.moved", path=path, old=versions.path_of(base))
    before, after = versions.text_of(base), versions.text_of(wrong)
    if not versions.differs(wrong, now):
        text = before
    elif None in (now, after) or (text := versions.reverted(before, after, now or "")) is None:
        raise ConflictError("request.changed_since", path=path)
    shared = wrong.audience == "shared" and base and base.audience != "shared" and path not in PERSONA_FILES
    return change(context, path, text, "owner", (), None, base.audience if shared and base else None, wrong.seq)


def edit(context: VisitContext, asked: NoteEditRequest) -> Entry:
    """The owner's own, from afar. Hand edits have been taken in, so the version is what is on the disk."""
    path, text = asked.path, asked.text
    parts = path.split("/")
    is_plain = path.replace("\u3000", " ").isprintable() and len(parts) <= files.DEEPEST
    is_plain = is_plain and all(0 < len(part.encode()) <= 200 for part in parts)
    is_plain = is_plain and not any(each.is_file() for each in (context.home.path / path).parents)
    if path not in PERSONA_FILES and not (is_plain and notes.is_note(path) and context.secrets.scrub(path) == path):
        raise RequestError("request.no_place")
    if text is not None and "\0" in text:
        raise MessageError("message.nul")
    if text is not None and len(text.encode()) >= files.largest(path):
        raise FileFullError("file.full", path=path, limit=files.largest(path))
    version, there = context.ledger.version(path), files.read(context.home, path)
    if (version.seq if version and versions.text_of(version) is not None else 0) != asked.base or (
        there and not asked.base
    ):
        raise ConflictError("request.conflict", path=path)
    if there and text is not None and context.secrets.scrub(there) != there:
        raise RequestError("request.holds_key", path=path)
    if not version and text is None:
        raise NotFoundError("request.no_note", name=path)
    return change(context, path, text, "owner", ()) if not version or versions.differs(version, text) else version


def share(context: VisitContext, name: str) -> Entry:
    version = provenance.named(context.ledger, name)
    if audiences.of_path(path := versions.path_of(version)) != "owner" or path == "user.md":
        raise RequestError("request.unshareable", path=path)
    if version.audience == "shared":
        return version
    return change(context, path, files.read(context.home, path), "owner", (), None, "shared")


def expire(context: VisitContext) -> None:
    """Moods and lapses leave their note when their time is up."""
    for path in PASSING & context.tree.present:
        text, today = versions.text_of(context.ledger.version(path)) or "", recall.today(context.config.zone)
        if notes.unexpired(text, today) != text:
            kept = notes.unexpired(files.read(context.home, path) or "", today)
            change(context, path, kept.strip() or None, "resident", ())


def _struck(context: VisitContext, since: int) -> dict[str, int]:
    """The lines that the owner has taken out since an entry."""
    ledger = context.ledger
    struck: dict[str, int] = {}
    for version in ledger.last(UNDOABLE, ["memory_commit"]):
        if version.actor == "owner" and version.seq > since and version.cites:
            diff = diff_of(ledger, version)
            struck |= {line: version.seq for line in diff.splitlines() if line.startswith("- ")}
    return struck


def _last_standing(newest_first: Iterable[Entry], actor: Actor | None) -> Entry | None:
    undone = set()
    for version in newest_first:
        if isinstance(version.body, MemoryCommit) and version.body.undoes:
            undone.add(version.body.undoes)
        elif version.seq not in undone and actor in (None, version.actor):
            return version
    return None


def _patched(context: VisitContext, candidate: Candidate) -> str:
    """The file itself is patched, not its version, which lacks the secrets in it and its own spacing."""
    whole, path = files.read(context.home, candidate.path), candidate.path
    text = versions.patched(whole, candidate.old, candidate.text)
    if text is None and notes.is_dated(candidate.text):  # a correction stands, though what it corrects has gone
        text = versions.patched(whole, "", f"- {candidate.text.lstrip('-*+ ')}")
    if text is None:
        raise FileChangedError("file.changed", path=path)
    if len(text.encode()) >= files.largest(path):
        raise FileFullError("file.full", path=path, limit=files.largest(path))
    return text


def change(
    context: VisitContext,
    path: str,
    text: str | None,
    actor: Actor,
    sources: tuple[int, ...],
    cause: EntryDraft | None = None,
    audience: str | None = None,
    undoes: int = 0,
    silent: bool = False,
) -> Entry:
    """`cause` is appended with the commit. If the file cannot be written, a second commit takes the first back."""
    live_visit, base = context.live_visit if sources else context.writer.main, context.ledger.version(path)
    if files.is_linked(context.home, path):
        raise FileError("file.not_text", path=context.home.path / path)
    draft = versions.commit(path, base, text and context.secrets.scrub(text), actor, sources, audience, undoes, silent)
    version = live_visit.commit(*filter(None, [cause, draft]))[-1]
    try:
        context.tree.write(version, text)
    except SamestreamError:
        if not versions.differs(base, files.read(context.home, path)):
            live_visit.commit(versions.commit(path, version, versions.text_of(base), "resident", undoes=version.seq))
        raise
    return version
