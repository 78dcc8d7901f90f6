"""The jobs that a forget has ended, set again by its undo."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import or_

from samestream.core.entries import Entry, EntryDraft, Job, JobChange, Mark
from samestream.core.work import job_rules
from samestream.ledger import erasure_queries
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger


def restored_jobs(ledger: Ledger, restored: Sequence[Entry]) -> list[EntryDraft]:
    """Return a new job, with its mark, for each that was open until one of these entries was forgotten.

    Nothing could revoke a forgotten job's authority. So none has its grants again, and any but a reminder is paused.
    """
    restored_seqs = {entry.seq for entry in restored}
    job_seqs = {entry.seq for entry in restored if entry.kind == "job"}
    job_seqs |= {entry.cites[0] for entry in restored if entry.kind == "job_change"}
    drafts = []
    for job in ledger.get_many(job_seqs):
        later = ledger.get_many(erasure_queries.citing(ledger, [job.seq]))
        wording = [job, *(entry for entry in later if entry.kind == "job_change" and entry.cites[0] == job.seq)][-1]
        is_set_again = any(entry.kind == "job" for entry in later)
        mark = _last_mark(ledger, job)
        if wording.seq not in restored_seqs or is_set_again or mark.state == "ended" or not isinstance(job.body, Job):
            continue
        body = job_rules.with_change(job.body, wording.body) if isinstance(wording.body, JobChange) else job.body
        goes_on = body.sort == "reminder" and mark.state == "active"
        cites = tuple(dict.fromkeys((*job.cites, job.seq, wording.seq)))
        drafts.append(EntryDraft(replace(body, wants=()), "owner", cites, view=wording.view))
        drafts.append(EntryDraft(Mark("active" if goes_on else "paused", mark.due), cites=(-1,), view=wording.view))
    return drafts


def _last_mark(ledger: Ledger, job: Entry) -> Mark:
    is_of_job = or_(entries.c.cites == f"[{job.seq}]", entries.c.cites.startswith(f"[{job.seq},"))
    marks = ledger.where(entries.c.kind == "mark", entries.c.seq > job.seq, is_of_job, newest=1)
    return marks[0].body if marks and isinstance(marks[0].body, Mark) else Mark("active")
