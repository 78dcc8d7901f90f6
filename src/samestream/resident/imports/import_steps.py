"""Taking in one step of an import, and telling of those that there have been."""

from samestream.agent.visit_context import VisitContext
from samestream.core.api.imports import ImportRecord, ImportRequest, ImportResult
from samestream.core.entries import EntryDraft, Import, Job, Made, Mark, Origin
from samestream.core.imports import changes
from samestream.core.times import moment
from samestream.core.trust import contracts
from samestream.core.work import schedules
from samestream.errors import NoSuchImportError, RequestError, SamestreamError
from samestream.memory import imports as memory_imports
from samestream.work.actions import jobs as actions_jobs


def listed(context: VisitContext) -> list[ImportRecord]:
    jobs = [job for job in context.writer.work_items.open(Job) if job.marked and job.marked.seq == job.seq + 1]
    return [
        ImportRecord(
            entry.seq,
            moment(entry.at),
            entry.body.source,
            entry.body.made,
            tuple(job.seq for job in jobs if entry.seq in job.entry.cites),
        )
        for entry in context.ledger.every(Import)
        if isinstance(entry.body, Import)
    ]


def take(context: VisitContext, asked: ImportRequest) -> ImportResult:
    """All of the step or none. An import goes on the ledger only once it has something new."""
    context.writer.require("write")
    ledger, scrub = context.ledger, context.secrets.scrub
    if asked.seq and not ((entry := ledger.get(asked.seq)) and isinstance(entry.body, Import)):
        raise NoSuchImportError("import.no_such", seq=asked.seq)
    seq, (jobs, left) = asked.seq or ledger.tip.seq + 1, ({}, []) if asked.seq else _jobs(context, asked)
    drafts = [
        draft
        for job in jobs.values()
        for draft in (EntryDraft(job, "owner", (seq,)), EntryDraft(Mark("paused"), "owner", (-1,)))
    ]
    drafts += (messages := memory_imports.new(ledger, asked, context.config.zone, scrub, seq))
    if not asked.seq:
        made = [Made(each.sort, scrub(each.name), each.digest, each.replaced) for each in asked.made]
        if not (drafts or made):
            return ImportResult(0, 0, 0, tuple(left))
        drafts.insert(0, EntryDraft(Import(asked.source, (*made, *(Made("job", key, key) for key in jobs))), "owner"))
    context.live_visit.append(*drafts)
    return ImportResult(seq, len(messages), len(jobs), tuple(left))


def _jobs(context: VisitContext, asked: ImportRequest) -> tuple[dict[str, Job], list[str]]:
    """The new ones, by digest, and why the others cannot be set. One that the owner has cancelled is not new."""
    action_context = context.services.order_manager.action_context(
        Origin("owner", contracts.PRESETS["continuity"]), "owner"
    )
    known = changes.latest(listed(context)) if asked.jobs else {}
    jobs: dict[str, Job] = {}
    left = []
    for task in [task for task in asked.jobs if ("job", changes.digest(task)) not in known]:
        text = context.secrets.scrub(task.text)
        try:
            if len(jobs) + len(action_context.work_items.open(Job)) >= schedules.MOST:
                raise RequestError("request.many_jobs", limit=schedules.MOST)
            jobs[changes.digest(task)] = actions_jobs.carried_over(action_context, text, task.schedule)
        except SamestreamError as error:
            left.append(f"{text[:60]}: {error}")
    return jobs, left
