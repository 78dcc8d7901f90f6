"""The making of one plan to forget or erase. It only reads, and so can run in a thread with a ledger of its own."""

import hashlib
import threading
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import select

from samestream.agent.erasure.backup_leftovers import with_backups
from samestream.agent.erasure.leftovers import Leftovers, find_leftovers
from samestream.agent.erasure.plan_walk import PlanWalk
from samestream.agent.erasure.selections import LastSearch, Selection, Selector
from samestream.agent.settings import Settings
from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.core.entries import Entry, EntryDraft, Job, MemoryCommit, Sleep
from samestream.core.erasure.followed_lines import FollowedLines
from samestream.core.erasure.plan import ErasurePlan
from samestream.core.erasure.summaries import NOTHING_YET
from samestream.core.erasure.text_matches import SoughtText
from samestream.core.history import entry_text
from samestream.core.memory import versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.searchable_entries import TALK_KINDS
from samestream.core.symbols import forms
from samestream.errors import InterruptionError
from samestream.home.keys import hide_keys
from samestream.ledger import benches, erasure_queries, file_queries
from samestream.ledger.schema import UNBOUNDED, entries, forgotten
from samestream.ledger.store import Ledger, seq_pages
from samestream.ledger.work import WorkItems
from samestream.memory import erase_leftovers, files
from samestream.work.undo import erasing as undo_erasing

MAX_PREVIEWED_ENTRIES = 10
DIGEST_CHARS = 32


class ShortenedSummary(NamedTuple):
    """A summary on a bench goes. It is issued again with the `rest`, and completed later from what is `unsummed`."""

    entry: Entry
    rest: str
    unsummed: tuple[int, ...]


def summary_drafts(summaries: Iterable[ShortenedSummary]) -> list[EntryDraft]:
    """Return a new summary for each one that goes but has something left, or something to be completed from."""
    drafts = []
    for entry, rest, unsummed in summaries:
        if (rest or unsummed) and isinstance(entry.body, Sleep):
            body = Sleep(entry.body.place, rest or NOTHING_YET, entry.body.why, unsummed)
            drafts.append(EntryDraft(body, "owner", (entry.cites[0], entry.seq), view=entry.view))
    return drafts


@dataclass
class PreparedErasure:
    """This is all that a forget or an erase would change, as the ledger stood at the entry `upto`."""

    plan: ErasurePlan
    upto: int
    texts: dict[str, str | None] = field(default_factory=dict)  # These files change to these texts. None deletes one.
    postponed: frozenset[str] = frozenset()  # Of those, these cannot be read or written at present.
    vanishing: frozenset[str] = frozenset()  # Of the deleted files, these keep no version that holds their name.
    summaries: list[ShortenedSummary] = field(default_factory=list)
    leftovers: Leftovers = field(default_factory=Leftovers)
    takes_hand_edit: bool = False  # Its file had it before any entry did, so any backup may have it.
    shown: ErasureResult = field(default_factory=lambda: ErasureResult(False, {}, [], {}, "", []))


class Preparation:
    """This makes one plan. `unreadable` has the files and folders that could not be read at the last look.

    The plan goes on reading through `ledger`, so whoever closes that must first put another in its place.
    """

    def __init__(
        self, ledger: Ledger, settings: Settings, unreadable: Collection[str], last_search: LastSearch
    ) -> None:
        self.ledger = ledger
        self.abandoned = threading.Event()
        self._settings = settings
        self._unreadable = unreadable
        self._last_search = last_search

    def run(self, requests: Sequence[ErasureRequest], *, with_leftovers: bool) -> PreparedErasure:
        """Plan what the requests choose together. Only the first may have a text or a symbol."""
        upto = self.ledger.head.seq
        prepared = PreparedErasure(self._make_plan(requests), upto)
        plan = prepared.plan
        changed_paths = self._paths_with_gone_versions(plan)
        current_seqs = file_queries.current_seqs(self.ledger, changed_paths, deleted=True)
        paths = {path: seq for path, seq in sorted(current_seqs.items()) if seq in plan.gone}
        prepared.postponed = frozenset(filter(self._is_unreadable, paths))
        if with_leftovers:
            prepared.leftovers = find_leftovers(
                self._settings.home, self.ledger, plan, changed_paths, self._unreadable, self._check_wanted
            )
            if requests[0].erase and plan.gone:
                # The erase itself runs without a pause, so what it has to search is searched here first.
                undo_erasing.look_ahead(self._settings.home, plan.holds)
                erase_leftovers.look_ahead(self._settings.home, plan.holds)

        # The files are read last, so that little time is left for an edit to come between this and their rewriting.
        prepared.texts = {versions.path_of(each): self._text_after(each, plan) for each in self._each(paths.values())}
        vanishing = self._vanishing_files(plan, {path for path, text in prepared.texts.items() if text is None})
        plan.gone |= {seq: "memory_commit" for seqs in vanishing.values() for seq in seqs}
        prepared.vanishing = frozenset(vanishing)

        for summary in (summary for summary in benches.summaries(self.ledger) if summary.seq in plan.gone):
            unsummed = plan.summaries.talk_to_sum_up(summary, plan.gone, set(self._forgotten("message")))
            prepared.summaries.append(ShortenedSummary(summary, plan.summaries.rest_of(summary), unsummed))
        prepared.shown = self._describe(prepared)
        if with_leftovers and requests[0].erase:
            prepared.takes_hand_edit = self._takes_hand_edit(plan)
            may_be_in_any = prepared.takes_hand_edit or prepared.leftovers.deletable
            first_seq = 0 if may_be_in_any else min(plan.gone, default=UNBOUNDED)
            prepared.shown = with_backups(prepared.shown, self._settings, self.ledger, first_seq)
        return prepared

    def _make_plan(self, requests: Sequence[ErasureRequest]) -> ErasurePlan:
        """Walk the ledger. An order that has waited can be older than the attachment that it opened."""
        # A key may have been stored as it is, or as either kind of placeholder.
        words = requests[0].text or ""
        hidden_forms = (hide_keys(words), self._settings.redact(words))
        text = SoughtText(words, partial=requests[0].partial, hidden_forms=hidden_forms)
        form = forms.key_of(requests[0].symbol or "")
        selector = Selector(self.ledger, self._settings.zone, self._last_search, self._check_wanted)
        selection = selector.select(requests, text)
        gone_orders: set[int] = set()
        while True:
            plan = self._walk(selection, text, form, gone_orders)
            missed_orders = plan.quoting_orders - plan.gone.keys() - gone_orders
            if not missed_orders:
                return plan
            gone_orders |= missed_orders

    def _walk(self, selection: Selection, text: SoughtText, form: str, gone_orders: set[int]) -> ErasurePlan:
        followed = FollowedLines()
        for note in selection.notes:
            note.add_lines_to(followed)
        plan = ErasurePlan(
            lambda entry: entry.seq in selection.chosen, self._get_many, text, form, followed, gone_orders
        )
        # An erase after a forget must look as closely at the summaries that were on a bench then.
        plan.present_summaries = {
            *(summary.seq for summary in benches.summaries(self.ledger)),
            *self._forgotten("sleep"),
        }
        seeds = selection.chosen | selection.found | gone_orders
        first_seed = min(seeds, default=UNBOUNDED)
        later_summaries = {seq for seq in plan.present_summaries if seq > first_seed}
        PlanWalk(self.ledger, plan, seeds | later_summaries, self._check_wanted).run()
        return plan

    def _forgotten(self, kind: str) -> list[int]:
        is_forgotten = entries.c.seq.in_(select(forgotten.c.seq))
        return erasure_queries.seqs_where(self.ledger, entries.c.kind == kind, is_forgotten)

    def _get_many(self, seqs: Iterable[int]) -> list[Entry]:
        return self.ledger.get_many(seqs)

    def _each(self, seqs: Iterable[int]) -> Iterable[Entry]:
        for page in seq_pages(list(seqs)):
            self._check_wanted()
            yield from self.ledger.get_many(page)

    def _check_wanted(self) -> None:
        if self.abandoned.is_set():
            raise InterruptionError("cause.interrupted")

    def _is_unreadable(self, path: str) -> bool:
        return any(path == place or (place.endswith("/") and path.startswith(place)) for place in self._unreadable)

    def _paths_with_gone_versions(self, plan: ErasurePlan) -> set[str]:
        return set(map(versions.path_of, self._each(seq for seq, kind in plan.gone.items() if kind == "memory_commit")))

    def _takes_hand_edit(self, plan: ErasurePlan) -> bool:
        gone_versions = self._each(seq for seq, kind in plan.gone.items() if kind == "memory_commit")
        return any(version.actor == "owner" for version in gone_versions)

    def _text_after(self, version: Entry, plan: ErasurePlan) -> str | None:
        """Return what is left of a file whose current version goes. An emptied note is deleted."""
        path = versions.path_of(version)
        whole = versions.text_of(version) if self._is_unreadable(path) else files.read(self._settings.home, path)
        rest = plan.lines.rest_of(version, whole or "", self._settings.redact)
        return "" if rest is None and whole and path in PERSONA_FILES else rest

    def _vanishing_files(self, plan: ErasurePlan, deleted_paths: set[str]) -> dict[str, list[int]]:
        """Return the deleted files of which no text stays in any version, each with its deletions that are left.

        Any other had a past without what goes, such as an earlier note at its path, and that past stays.
        """
        deletions: dict[str, list[int]] = {path: [] for path in deleted_paths}
        for seq, body in erasure_queries.bodies_of_kind(self.ledger, "memory_commit") if deletions else ():
            if not isinstance(body, MemoryCommit) or body.path not in deletions or seq in plan.gone:
                continue
            if body.text is None:
                deletions[body.path].append(seq)
            else:
                del deletions[body.path]
        return deletions

    def _describe(self, prepared: PreparedErasure) -> ErasureResult:
        """Report what goes, how the files and summaries change, and what would still hold the words."""
        gone = prepared.plan.gone
        talk_seqs = sorted(seq for seq, kind in gone.items() if kind in TALK_KINDS)
        job_seqs = [job.seq for job in WorkItems(self.ledger).open(Job) if gone.keys() & {job.seq, job.wording.seq}]
        previewed = self.ledger.get_many([*talk_seqs[:MAX_PREVIEWED_ENTRIES], *job_seqs])

        file_diffs = {}
        for path, text in prepared.texts.items():
            old_text = versions.text_of(self.ledger.version(path))
            diff = versions.diff(old_text, self._settings.redact(text) if text else text)
            if diff:
                file_diffs[path] = diff
        summary = "\n".join(versions.diff(entry_text.describe(each.entry), each.rest) for each in prepared.summaries)

        leftovers = prepared.leftovers
        deleted = {path for path, text in prepared.texts.items() if text is None}
        left = {*leftovers.deletable, *leftovers.out_of_reach, *prepared.postponed, *leftovers.names - deleted}
        taken = (sorted(gone), sorted(file_diffs.items()), summary, leftovers.deletable)
        return ErasureResult(
            done=False,
            kinds=dict(Counter(gone.values())),
            preview=[entry_text.to_logged_entry(entry, None) for entry in previewed],
            files=file_diffs,
            summary=summary,
            left=sorted(left),
            workspace=list(leftovers.deletable),
            plan=hashlib.sha256(repr(taken).encode()).hexdigest()[:DIGEST_CHARS],
        )
