"""Working out what a retraction would take: for the rule that decides, and in words for the owner."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice

from samestream.agent.erasure.erasure_planner import ErasurePlanner
from samestream.agent.erasure.preparation import MAX_PREVIEWED_ENTRIES, PreparedErasure
from samestream.agent.erasure.restorer import Restorer
from samestream.agent.erasure.retraction_taker import RetractionPlan
from samestream.agent.settings import Settings
from samestream.core.api.erasure import ErasureRequest
from samestream.core.entries import Entry, Retraction
from samestream.core.erasure.plan import ErasurePlan
from samestream.core.erasure.retractions import MAX_MESSAGES_AT_ONCE, Extent
from samestream.core.history import entry_text
from samestream.core.memory import note_paths, versions
from samestream.core.memory.batches import batch_of
from samestream.core.memory.lineage import is_line_source, traces_of
from samestream.core.recall.searchable_entries import TALK_KINDS
from samestream.core.text import clip_text
from samestream.core.timestamps import to_iso_time
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach
from samestream.i18n import format_local_time, tell
from samestream.ledger import benches
from samestream.ledger.retractions import as_heard
from samestream.ledger.store import Ledger
from samestream.memory.change_batches import Batch, batch_numbered

KINDS_THAT_REMOVE_NOTHING = ("on_record", "undo")
WORK_KINDS = ("job", "job_change", "grant")
# The owner is shown the entries of these kinds. Any others that go are copies of them.
SHOWN_KINDS = (*TALK_KINDS, "file", *WORK_KINDS)
MAX_PREVIEW_CHARS = 100
MAX_DIFF_CHARS = 6000
MAX_LISTED_PATHS = 20


class RetractionPlanner:
    """This plans a retraction. Throughout, `messages` are those of the turn in which the owner asked for it."""

    def __init__(self, ledger: Ledger, settings: Settings, planner: ErasurePlanner, restorer: Restorer) -> None:
        self._ledger = ledger
        self._settings = settings
        self._planner = planner
        self._restorer = restorer

    def prepare_at_once(self, retraction: Retraction, messages: Collection[int]) -> PreparedErasure:
        """Plan one that needs no approval, and so is small."""
        return self._planner.prepare_at_once(*self._requests_of(retraction, messages))

    async def preview(self, retraction: Retraction, messages: Collection[int]) -> PreparedErasure | None:
        """Plan what a retraction would remove, to be shown. Some kinds remove nothing."""
        if retraction.how in KINDS_THAT_REMOVE_NOTHING:
            return None
        return await self._planner.preview(*self._requests_of(retraction, messages))

    async def prepare(self, retraction: Retraction, messages: Collection[int]) -> PreparedErasure | None:
        """Plan the same, to be carried out before anything else is awaited."""
        if retraction.how in KINDS_THAT_REMOVE_NOTHING:
            return None
        return await self._planner.prepare(*self._requests_of(retraction, messages))

    def describe(
        self, retraction: Retraction, prepared: PreparedErasure | None, messages: Collection[int], reach: Reach
    ) -> RetractionPlan:
        """Describe what the retraction would do. Its extent counts only what lies within `reach`."""
        if retraction.how == "on_record":
            return RetractionPlan(tell("retraction.plan_on_record"))
        if not prepared:
            return self._plan_undo(retraction.chosen[0])

        result = prepared.shown
        seqs = self.others_taken(prepared, messages)
        # A snapshot is a copy, like a summary, and the next close of a visit may make another.
        diffs = {path: diff for path, diff in result.files.items() if not note_paths.is_snapshot(path)}
        previewed = self._ledger.get_many(seqs[:MAX_PREVIEWED_ENTRIES])

        parts = [tell(f"retraction.plan_{retraction.how}"), *self._listing(previewed, len(seqs), diffs)]
        if not seqs and not diffs and retraction.how != "off_record":
            parts.append(tell("retraction.nothing_else"))
        parts.append(tell("retraction.also"))
        if result.backups:
            parts.append(tell("removal.backups", folder=result.backups))
        if result.left:
            parts.append(tell("removal.left", paths=", ".join(result.left[:MAX_LISTED_PATHS])))
        return RetractionPlan(
            text="\n".join(parts),
            digest=_digest(seqs, diffs),
            audience=self._audience_of(previewed, [*diffs, *result.left]),
            extent=self._extent(prepared.plan, seqs, diffs, reach),
        )

    def others_taken(self, prepared: PreparedErasure, messages: Collection[int]) -> list[int]:
        """Return what the owner would be shown of the entries that go, besides the exchange that asked."""
        own_seqs = self._exchange_of(messages)
        return sorted(seq for seq, kind in prepared.plan.gone.items() if kind in SHOWN_KINDS and seq not in own_seqs)

    def batch_with(self, seq: int) -> Batch:
        """Return the changes that were made together with this version."""
        version = self._ledger.get(seq)
        return batch_numbered(self._ledger, batch_of(version) if version else seq)

    def _requests_of(self, retraction: Retraction, messages: Collection[int]) -> list[ErasureRequest]:
        """Choose what the owner named, and the turn that asked, since that repeats the words."""
        erase = retraction.how == "erase"
        requests = [ErasureRequest(erase, text=retraction.words)] if retraction.words else []
        requests += [ErasureRequest(erase, note=path) for path in retraction.notes if self._ledger.version(path)]
        sources = [seq for path in retraction.notes for seq in self._sources_of_note(path)]
        return [*requests, ErasureRequest(erase, seqs=(*retraction.chosen, *sources, *messages))]

    def _sources_of_note(self, path: str) -> list[int]:
        """Return the entries that a note's lines rest on. They say what it says, so the owner means them too."""
        traces = traces_of(self._ledger.version(path), self._ledger.get)
        sources = self._ledger.get_many({seq for trace in traces.values() for seq in trace.sources})
        return [source.seq for source in sources if is_line_source(source)]

    def _plan_undo(self, seq: int) -> RetractionPlan:
        """Describe the undo of a forget, or of the agent's changes to notes."""
        target = self._ledger.get(seq)
        talk: list[Entry] = []
        diffs = {}
        if target and target.kind == "forget":
            heading = tell("retraction.plan_restore", seq=seq)
            prepared = self._restorer.prepare(seq)
            talk = [entry for entry in prepared.entries if entry.kind in TALK_KINDS]
            for change in prepared.changes:
                old_text = versions.text_of(self._ledger.version(change.path))
                diffs[change.path] = versions.diff(old_text, self._settings.redact(change.text or ""))
        else:
            heading = tell("retraction.plan_undo")
            diffs = {change.path: change.diff for change in self.batch_with(seq).standing_changes}

        previewed = talk[:MAX_PREVIEWED_ENTRIES]
        text = "\n".join([heading, *self._listing(previewed, len(talk), diffs)])
        digest = _digest([entry.seq for entry in talk], diffs)
        return RetractionPlan(text, digest, self._audience_of(previewed, diffs))

    def _listing(self, previewed: Sequence[Entry], entry_count: int, diffs: Mapping[str, str]) -> list[str]:
        """Return a line for each previewed entry, the count of the others, and the changes to files."""
        lines = []
        for entry in previewed:
            when = format_local_time(to_iso_time(entry.at), self._settings.zone)
            one_line = " ".join(entry_text.describe(entry).split())
            lines.append(f"#{entry.seq} {when} {entry.kind}: {clip_text(one_line, MAX_PREVIEW_CHARS)}")
        if entry_count > len(previewed):
            lines.append(tell("retraction.more_entries", count=entry_count - len(previewed)))

        changes = "\n".join(f"{path}\n{diff}" for path, diff in diffs.items())
        if changes:
            lines.append(clip_text(changes, MAX_DIFF_CHARS))
        if len(changes) > MAX_DIFF_CHARS:
            lines.append(tell("retraction.all_lines", count=_count_lines(diffs.values()), files=len(diffs)))
        return lines

    def _extent(self, plan: ErasurePlan, seqs: Sequence[int], diffs: Mapping[str, str], reach: Reach) -> Extent:
        """Count what is in reach. Messages are counted only until they are too many, as there can be thousands."""
        in_reach = (seq for seq in seqs if benches.entry_in_reach(self._ledger, reach, seq))
        kinds = [plan.gone[seq] for seq in islice(in_reach, MAX_MESSAGES_AT_ONCE + 1)]
        paths = [path for path in diffs if reach.notes and audiences.hears(reach.audience, audiences.of_path(path))]
        current_versions = filter(None, map(self._ledger.version, paths))
        return Extent(
            messages=len(kinds),
            lines=sum(line.startswith("- ") for path in paths for line in diffs[path].splitlines()),
            ends_work=any(kind in WORK_KINDS for kind in kinds),
            takes_hand_written=any(map(plan.lines.takes_hand_written_line, current_versions)),
        )

    def _exchange_of(self, messages: Collection[int]) -> set[int]:
        """Return the seqs of the turn's messages and, once it has one, of its reply and that reply's files."""
        ending = self._ledger.outcome(min(messages))
        if not ending:
            return set(messages)
        file_seqs = [file.seq for file in getattr(ending.body, "files", ())]
        return {*messages, ending.seq, *file_seqs}

    def _audience_of(self, quoted: Iterable[Entry], paths: Iterable[str]) -> str:
        entry_audiences = [entry.audience for entry in as_heard(self._ledger, quoted)]
        return audiences.narrowest("owner", [*entry_audiences, *map(audiences.of_path, paths)])


def _count_lines(diffs: Iterable[str]) -> int:
    return sum(len(diff.splitlines()) for diff in diffs)


def _digest(seqs: Sequence[int], diffs: Mapping[str, str]) -> str:
    return hashlib.sha256(repr((list(seqs), sorted(diffs.items()))).encode()).hexdigest()
