"""This module stores one step of an import, and lists the imports that there have been."""

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.agent.work.order_taker import OrderTaker
from samestream.core.api.imports import ImportRecord, ImportRequest, ImportResult
from samestream.core.entries import MAIN, EntryDraft, Import, Job, Made, Mark, Origin
from samestream.core.imports import second_import
from samestream.core.timestamps import to_iso_time
from samestream.core.trust import contracts
from samestream.core.work import job_rules
from samestream.errors import NoSuchImportError, RequestError, SamestreamError
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems
from samestream.memory.imports import new_message_drafts
from samestream.work.actions.jobs import build_imported_job

MAX_QUOTED_JOB_CHARS = 60


class ImportRecorder:
    """An importer sends a long history in several steps. The first opens the import, and the others name its seq."""

    def __init__(
        self, writer: LedgerWriter, ledger: Ledger, settings: Settings, work_items: WorkItems, order_taker: OrderTaker
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._work_items = work_items
        self._order_taker = order_taker

    def list_imports(self) -> list[ImportRecord]:
        """List the imports, each with those of its jobs that the owner has not touched since."""
        # An imported job is paused by the very next entry, so any later mark shows that it has been touched.
        untouched_jobs = [
            job for job in self._work_items.open(Job) if job.mark_entry and job.mark_entry.seq == job.seq + 1
        ]
        records = []
        for entry in self._ledger.all_of_kind(Import):
            if isinstance(entry.body, Import):
                job_seqs = tuple(job.seq for job in untouched_jobs if entry.seq in job.entry.cites)
                record = ImportRecord(entry.seq, to_iso_time(entry.at), entry.body.source, entry.body.made, job_seqs)
                records.append(record)
        return records

    def add_step(self, request: ImportRequest) -> ImportResult:
        """Store all of the step or none of it. An import goes on the ledger only once it has something new."""
        self._writer.require("write")
        redact = self._settings.redact
        if request.seq:
            entry = self._ledger.get(request.seq)
            if not entry or not isinstance(entry.body, Import):
                raise NoSuchImportError("import.no_such", seq=request.seq)
        seq = request.seq or self._writer.next_seq
        jobs: dict[str, Job] = {}
        left_out: list[str] = []
        if not request.seq:  # Only the first step brings jobs.
            jobs, left_out = self._new_jobs(request)
        drafts = []
        for job in jobs.values():
            drafts += [EntryDraft(job, "owner", (seq,)), EntryDraft(Mark("paused"), "owner", (-1,))]
        messages = new_message_drafts(self._ledger, request, self._settings.zone, redact, seq)
        drafts += messages
        if not request.seq:
            made = [Made(item.sort, redact(item.name), item.digest, item.replaced) for item in request.made]
            if not drafts and not made:
                return ImportResult(seq=0, added=0, jobs=0, left=tuple(left_out))
            made += [Made("job", digest, digest) for digest in jobs]
            drafts.insert(0, EntryDraft(Import(request.source, tuple(made)), "owner"))
        self._writer.append(MAIN, drafts)
        return ImportResult(seq, added=len(messages), jobs=len(jobs), left=tuple(left_out))

    def _new_jobs(self, request: ImportRequest) -> tuple[dict[str, Job], list[str]]:
        """Return the new jobs by digest, and why others cannot be set. One that the owner has cancelled is not new."""
        action_context = self._order_taker.action_context(Origin("owner", contracts.PRESETS["continuity"]), "owner")
        already_imported = second_import.last_imported_digests(self.list_imports()) if request.jobs else {}
        jobs: dict[str, Job] = {}
        left_out = []
        for task in request.jobs:
            digest = second_import.digest(task)
            if ("job", digest) in already_imported:
                continue
            text = self._settings.redact(task.text)
            try:
                if len(jobs) + len(self._work_items.open(Job)) >= job_rules.MAX_JOBS:
                    raise RequestError("request.many_jobs", limit=job_rules.MAX_JOBS)
                jobs[digest] = build_imported_job(action_context, text, task.schedule)
            except SamestreamError as error:
                left_out.append(f"{text[:MAX_QUOTED_JOB_CHARS]}: {error}")
        return jobs, left_out
