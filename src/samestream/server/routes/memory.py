"""The routes for sleep, recall and notes."""

from collections.abc import Iterable

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.core import limits
from samestream.core.api.common import NameRequest
from samestream.core.api.erasure import ErasureRequest
from samestream.core.api.memory import CandidateDecision, NoteEditRequest, NoteVersion
from samestream.core.api.recall import RecallRequest
from samestream.core.entries import Entry
from samestream.core.identity.handshake import Seq
from samestream.core.memory import notes
from samestream.core.trust.audiences import EVERYTHING, Reach
from samestream.i18n import Phrase
from samestream.memory import files, provenance, recall
from samestream.resident.resident import Resident
from samestream.server.guard import as_json, body_of, notice, query_of

LARGEST = limits.MESSAGE_BYTES * 8  # bytes of a request: as \u0001, a byte of text takes six


class Numbered(Struct):
    seq: Seq = 0


class Routes:
    def __init__(self, resident: Resident) -> None:
        self._resident, self._ledger = resident, resident.ledger

    async def sleep(self, request: Request) -> Response:
        return _notices(await self._resident.commands.sleep(request.scope["line"]))

    async def notices(self, request: Request) -> Response:
        return _notices(await self._resident.notice_collector.collect(request.scope["line"].lane))

    async def problems(self, _: Request) -> Response:
        self._resident.sync_from_disk()
        return _notices(self._resident.hand_edits.problems)

    async def recall(self, request: Request) -> Response:
        asked = await body_of(request, RecallRequest, LARGEST)
        self._resident.sync_from_disk()
        return as_json(recall.search(self._ledger, asked, Reach(EVERYTHING, owners=True), self._resident.config.zone))

    async def remove(self, request: Request) -> Response:
        return as_json(await self._resident.erasure_queue.run(await body_of(request, ErasureRequest, LARGEST)))

    async def notes(self, _: Request) -> Response:
        self._resident.sync_from_disk()
        return as_json(provenance.listing(self._ledger))

    async def note(self, request: Request) -> Response:
        self._resident.sync_from_disk()
        home = self._resident.home
        name = query_of(request, NameRequest).name
        for path in (
            notes.matching(name, files.stamps(home).keys() - self._ledger.files().keys()) if home.silt.exists() else ()
        ):
            files.read(home, path)  # it is there but has no version, and this says why
        return as_json(provenance.note(provenance.named(self._ledger, name)))

    async def edit(self, request: Request) -> Response:
        asked = await body_of(request, NoteEditRequest, LARGEST)
        self._resident.sync_from_disk()
        return as_json(provenance.note(self._resident.note_commands.edit(asked)))

    async def why(self, request: Request) -> Response:
        self._resident.sync_from_disk()
        version = provenance.named(self._ledger, query_of(request, NameRequest).name, deleted=True)
        return as_json([self._change(each) for each in provenance.lineage(self._ledger, version)][::-1])

    async def candidates(self, _: Request) -> Response:
        return as_json(provenance.pending(self._ledger))

    async def decide(self, request: Request) -> Response:
        accept, seq = (await body_of(request, CandidateDecision)).accept, query_of(request, Numbered).seq
        self._resident.sync_from_disk()
        version = self._resident.note_commands.decide(seq, accept)
        if version:
            self._resident.notices.discard([version.seq])
        return as_json(version and self._change(version))

    async def undo(self, request: Request) -> Response:
        name = (await body_of(request, NameRequest)).name
        self._resident.sync_from_disk()
        return as_json(self._change(self._resident.note_commands.undo(name)))

    async def share(self, request: Request) -> Response:
        name = (await body_of(request, NameRequest)).name
        self._resident.sync_from_disk()
        return as_json(self._change(self._resident.note_commands.share(name)))

    def _change(self, version: Entry) -> NoteVersion:
        return provenance.change(self._ledger, self._resident.writer.main.bench, version)


def _notices(told: Iterable[Phrase]) -> Response:
    return as_json(list(map(notice, told)))


def routes(resident: Resident) -> list[Route]:
    mine = Routes(resident)
    return [
        Route("/v1/sleep", mine.sleep, methods=["POST"]),
        Route("/v1/notices", mine.notices, methods=["POST"]),
        Route("/v1/recall", mine.recall, methods=["POST"]),
        Route("/v1/removals", mine.remove, methods=["POST"]),
        Route("/v1/memory", mine.notes),
        Route("/v1/memory/note", mine.note),
        Route("/v1/memory/note", mine.edit, methods=["POST"]),
        Route("/v1/memory/why", mine.why),
        Route("/v1/memory/problems", mine.problems),
        Route("/v1/memory/candidates", mine.candidates),
        Route("/v1/memory/candidates/{seq}", mine.decide, methods=["POST"]),
        Route("/v1/memory/undo", mine.undo, methods=["POST"]),
        Route("/v1/memory/share", mine.share, methods=["POST"]),
    ]
