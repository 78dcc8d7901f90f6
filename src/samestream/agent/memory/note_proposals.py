"""Putting what a model wants noted through the review, and recording the verdict."""

from collections.abc import Sequence
from functools import partial

from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.memory_files import RECENT_COMMITS_SEARCHED, FileChange, MemoryFiles
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.settings import Settings
from samestream.agent.turn.notices import PendingNotices
from samestream.core.entries import Audience, Candidate, EntryDraft
from samestream.core.fold import Row
from samestream.core.memory import note_paths, review, versions
from samestream.core.memory.persona_files import max_persona_file_tokens
from samestream.core.memory.review import COMPARED_NOTES
from samestream.core.trust import audiences
from samestream.errors import FileError
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.ledger.visits import has_rooms
from samestream.memory import files, recall
from samestream.memory.version_chain import diff_from_previous


class NoteProposals:
    """This gathers what the pure review in `core` needs, and acts on its verdicts."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        settings: Settings,
        selector: ModelSelector,
        memory_files: MemoryFiles,
        notices: PendingNotices,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._selector = selector
        self._memory_files = memory_files
        self._notices = notices

    def review_context(
        self,
        audience: Audience,
        rows: Sequence[Row],
        path: str | None,
        about: str,
        struck: dict[str, int] | None = None,
    ) -> review.ReviewContext:
        """Gather what the review needs to judge a change to `path` whose text is `about`.

        `audience` is that of the model's answer. Nothing narrower has a part in the verdict.
        """
        ledger = self._ledger
        hears = partial(audiences.hears, audience)
        paths = [name for name in (path, f"silt/more/{path}", "user.md") if name and hears(audiences.of_path(name))]
        compared = [ledger.version(name) for name in paths]
        compared += recall.notes_like(ledger, about, audience, COMPARED_NOTES)
        waiting = [
            entry.body
            for entry in ledger.pending_candidates()
            if isinstance(entry.body, Candidate) and hears(entry.audience)
        ]
        return review.ReviewContext(
            rows=rows,
            files={versions.path_of(version): version for version in compared if version},
            waiting=waiting,
            struck_lines=struck or {},
            policy=self._settings.config.memory.review,
            zone=self._settings.zone,
            persona_file_tokens=max_persona_file_tokens(self._selector.bench_target),
            default_user_text=files.default_text("user.md"),
            audience=audience,
            may_change_persona=self._live_visit.contract.permissions.change_persona,
            is_persona_public=has_rooms(ledger),
        )

    def propose_facts(self, audience: Audience, facts: Sequence[review.ProposedFact], rows: Sequence[Row]) -> None:
        """Review and record each fact that a model found in `rows`. One that cannot be written stops no other."""
        if not self._live_visit.contract.permissions.emit_snapshots:
            return
        struck = self._lines_struck_since(rows[0].place) if facts and rows else {}
        for fact in review.sort_as_said(facts, rows):
            about = fact.fact or fact.quote
            path = self._choose_note(fact, about, audience)
            context = self.review_context(audience, rows, path, f"{about} {fact.replaces}", struck)
            try:
                self.record(review.review_fact(fact, path, context))
            except FileError as error:
                self._notices.add(Phrase("notice.not_noted", why=error))

    def record(self, reviewed: EntryDraft) -> None:
        """Record a candidate with its verdict, and change the file if that is the verdict."""
        candidate = reviewed.body
        assert isinstance(candidate, Candidate)
        if candidate.verdict != "commit":
            self._live_visit.commit(reviewed)
            return
        text = self._memory_files.text_with(candidate)
        change = FileChange(candidate.path, text, "agent", (*reviewed.cites, -1), cause=reviewed)
        self._memory_files.commit(change, self._live_visit)

    def _choose_note(self, fact: review.ProposedFact, about: str, audience: Audience) -> str | None:
        """Return the note for a fact: the one that the model named, or else one named for the quote's subject."""
        paths = [
            path
            for path in self._ledger.files()
            if audiences.of_path(path) == audience and not note_paths.is_snapshot(path)
        ]
        path = note_paths.choose_path(fact.note, about, paths)
        if not path:
            path = note_paths.choose_path(note_paths.name_from_sentence(fact.quote), about, paths)
        return audiences.narrowed_path(path, audience) if path else path

    def _lines_struck_since(self, seq: int) -> dict[str, int]:
        """Return the lines that the owner has taken out since that entry, each with the commit that did it."""
        struck: dict[str, int] = {}
        for version in self._ledger.last(RECENT_COMMITS_SEARCHED, ["memory_commit"]):
            if version.actor == "owner" and version.seq > seq and version.cites:
                diff = diff_from_previous(self._ledger, version)
                for line in diff.splitlines():
                    if line.startswith("- "):
                        struck[line] = version.seq
        return struck
