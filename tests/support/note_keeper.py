"""A home's memory in this process: the real ledger, files, drafts, undo and erase, with no resident and no model."""

from contextlib import contextmanager

from samestream.agent.erasure.eraser import Eraser
from samestream.agent.erasure.erasure_planner import ErasurePlanner
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.memory.note_commands import NoteCommands
from samestream.agent.memory.note_drafts import NoteDrafts
from samestream.agent.services import Services
from samestream.agent.settings import Settings
from samestream.agent.visit_context import VisitContext
from samestream.core import entries as e
from samestream.core.api.erasure import ErasureRequest
from samestream.core.memory import rewrites
from samestream.core.memory.lineage import LineTrace
from samestream.core.memory.merges import Intent
from samestream.core.memory.note_format import line_key
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from samestream.memory import change_batches, provenance


def path_of(name):
    return f"silt/{name}.md"


class Changes:
    """The agent's changes of one turn or sleep, as if review had let each through. A note goes by its bare name."""

    def __init__(self, drafts, sources, commits_each):
        self.number = drafts.batch
        self._drafts = drafts
        self._sources = sources
        self._commits_each = commits_each

    def text(self, name):
        return (self._drafts.file(path_of(name)).text or "").strip()

    def write(self, name, text, tidying=False):
        """Give a note a whole new text."""
        path = path_of(name)
        before = self._drafts.file(path)
        sources = () if tidying else self._sources
        change = rewrites.rewrite(
            before, text, LineTrace(frozenset(sources)), self._drafts.lost_lines, is_tidying=tidying
        )
        cause = self._record(e.Candidate(path, before.text or "", text, "", "commit"), sources)
        self._drafts.write(path, change, cause, Intent(tidying, is_quoted=not tidying))
        self._step()

    def add(self, name, line):
        self.write(name, f"{self.text(name)}\n{line}".strip())

    def move(self, name, to):
        candidate = e.Candidate(path_of(name), "", "", "", "commit", to=path_of(to))
        self._drafts.move(path_of(name), path_of(to), self._record(candidate, ()))
        self._step()

    def _record(self, candidate, sources):
        return self._drafts.record(e.EntryDraft(candidate, "agent", tuple(sources)))

    def _step(self):
        if self._commits_each:
            self._drafts.commit()


class NoteKeeper:
    """This does to a home's notes what the agent and the owner can do."""

    def __init__(self, path):
        self.home = Home(path)
        self.home.prepare()
        self.ledger = Ledger(SQLite(None, writable=True))
        self._settings = Settings(self.home, Config(), Secrets(self.home))
        self._writer = LedgerWriter(self.ledger)
        self._services = Services(self._settings, self.ledger, self._writer)
        self._files = self._services.memory_files
        self._commands = NoteCommands(self._writer.main, self.ledger, self._settings, self._files)
        self.notices = self._writer.notices

    def append(self, body, actor="agent", cites=()):
        return self._writer.main.commit(e.EntryDraft(body, actor, tuple(cites)))[0].seq

    @contextmanager
    def turn(self, said="Please."):
        """Yield the changes of a turn, which are committed one by one. Their number is the message's seq."""
        self.look()
        message = self.append(e.Message(said, "Mon 12:00", "line", f"key-{self.ledger.tip.seq}"), "owner")
        self.append(e.Turn(), "resident", [message])
        yield Changes(self._drafts(message), (message,), commits_each=True)
        self.append(e.Reply("Done."), cites=[message])

    @contextmanager
    def side_turn(self, *sources, purpose="settle"):
        """Yield the changes of a side turn about these messages, which are committed together at the end."""
        self.look()
        drafts = self._drafts(self.append(e.Errand(purpose, "Keep notes.", 0, 0, with_tools=True), "resident", sources))
        yield Changes(drafts, sources, commits_each=False)
        drafts.commit()

    def note(self, name, line, said="Please."):
        """Have a turn add a line to a note, and return the seq of its message."""
        with self.turn(said) as changes:
            changes.add(name, line)
        return changes.number

    def by_hand(self, texts):
        """Save or, for None, delete these notes, and let the edits be found together."""
        for name, text in texts.items():
            file = self.home.path / path_of(name)
            file.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                file.unlink()
            else:
                file.write_text(f"{text}\n")
        self.look()

    def look(self):
        assert self._files.commit_hand_edits() == []

    def undo(self, name=""):
        return self._commands.undo(str(name))

    def diff(self, name=""):
        return change_batches.describe_batch(self.ledger, change_batches.find_batch(self.ledger, str(name)))

    def erase(self, *seqs, erase=True, **choice):
        request = ErasureRequest(erase=erase, seqs=seqs, confirm=True, **choice)
        tree = self._services.tree
        prepared = ErasurePlanner(self.ledger, self._settings, tree, self._writer.symbol_store).prepare_at_once(request)
        head = VisitContext(self._services, self._writer.main).head
        Eraser(self._writer, self.ledger, self._settings, tree, self.notices, head).carry_out(request, prepared)

    def notes(self):
        """Return each note's text as it is on the disk."""
        files = sorted(self.home.silt.rglob("*.md"))
        return {str(file.relative_to(self.home.silt).with_suffix("")): file.read_text().strip() for file in files}

    def sources(self, name):
        """Return the seqs that each line of a note rests on, by the line without its bullet."""
        traced = provenance.trace_lines(self.ledger, self._writer.main.bench, self.ledger.version(path_of(name)))
        return {line_key(line.text): line.sources for line in traced.lines}

    def entries(self):
        return self.ledger.after(0, limit=self.ledger.head.seq)

    def kinds_holding(self, words):
        return [entry.kind for entry in self.entries() if words in repr(entry.body)]

    def corrected(self):
        return [entry.body.old for entry in self.entries() if isinstance(entry.body, e.Correction)]

    def _drafts(self, batch):
        return NoteDrafts(self._writer.main, self.ledger, self._settings, self._files, batch)
