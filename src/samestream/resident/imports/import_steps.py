"""Taking in one step of an import, and telling of those that there have been."""

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.agent.work.order_taker import OrderTaker
from samestream.core.api.imports import ImportRecord, ImportRequest, ImportResult
from samestream.core.entries import MAIN, EntryDraft, Import, Job, Made, Mark, Origin
from samestream.core.imports import changes
from samestream.core.times import moment
from samestream.core.trust import contracts
from samestream.core.work import schedules
from samestream.errors import NoSuchImportError, RequestError, SamestreamError
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems
from samestream.memory import imports as memory_imports
from samestream.work.actions import jobs as actions_jobs


class ImportSteps:
    def __init__(
        self, writer: LedgerWriter, ledger: Ledger, settings: Settings, work_items: WorkItems, order_taker: OrderTaker
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._work_items = work_items
        self._order_taker = order_taker

    def list_imports(self) -> list[ImportRecord]:
        untouched_jobs = [job for job in self._work_items.open(Job) if job.marked and job.marked.seq == job.seq + 1]
        return [
            ImportRecord(
                entry.seq,
                moment(entry.at),
                entry.body.source,
                entry.body.made,
                tuple(job.seq for job in untouched_jobs if entry.seq in job.entry.cites),
            )
            for entry in self._ledger.every(Import)
            if isinstance(entry.body, Import)
        ]

    def add_step(self, asked: ImportRequest) -> ImportResult:
        """Store all of the step or none of it. An import goes on the ledger only once it has something new."""
        self._writer.require("write")
        scrub = self._settings.scrub
        if asked.seq:
            entry = self._ledger.get(asked.seq)
            if not entry or not isinstance(entry.body, Import):
                raise NoSuchImportError("import.no_such", seq=asked.seq)
        seq = asked.seq or self._writer.next_seq
        jobs, left_out = ({}, []) if asked.seq else self._new_jobs(asked)
        drafts = []
        for job in jobs.values():
            drafts += [EntryDraft(job, "owner", (seq,)), EntryDraft(Mark("paused"), "owner", (-1,))]
        messages = memory_imports.new(self._ledger, asked, self._settings.zone, scrub, seq)
        drafts += messages
        if not asked.seq:
            made = [Made(each.sort, scrub(each.name), each.digest, each.replaced) for each in asked.made]
            if not drafts and not made:
                return ImportResult(0, 0, 0, tuple(left_out))
            made += [Made("job", digest, digest) for digest in jobs]
            drafts.insert(0, EntryDraft(Import(asked.source, tuple(made)), "owner"))
        self._writer.append(MAIN, drafts)
        return ImportResult(seq, len(messages), len(jobs), tuple(left_out))

    def _new_jobs(self, asked: ImportRequest) -> tuple[dict[str, Job], list[str]]:
        """Return the new jobs by digest, and why others cannot be set. One that the owner has cancelled is not new."""
        action_context = self._order_taker.action_context(Origin("owner", contracts.PRESETS["continuity"]), "owner")
        known = changes.latest(self.list_imports()) if asked.jobs else {}
        jobs: dict[str, Job] = {}
        left_out = []
        for task in [task for task in asked.jobs if ("job", changes.digest(task)) not in known]:
            text = self._settings.scrub(task.text)
            try:
                if len(jobs) + len(self._work_items.open(Job)) >= schedules.MOST:
                    raise RequestError("request.many_jobs", limit=schedules.MOST)
                jobs[changes.digest(task)] = actions_jobs.carried_over(action_context, text, task.schedule)
            except SamestreamError as error:
                left_out.append(f"{text[:60]}: {error}")
        return jobs, left_out
