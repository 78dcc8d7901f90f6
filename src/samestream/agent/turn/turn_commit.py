"""The commit that ends a turn: the reply or the failure, what leaves the bench with it, and where it is owed."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.agent.media.reply_files import ReplyFiles
from samestream.agent.turn.notices import PendingNotices
from samestream.agent.work import unattended_turns
from samestream.core.entries import Actor, Attached, Entry, EntryDraft, Failure, Reply
from samestream.core.fold import audience_of
from samestream.core.media import attachments
from samestream.core.trust import carry_over
from samestream.ledger.store import Ledger

OnUnsent: TypeAlias = Callable[[Sequence[Attached]], None]  # hears of files that a reply names and cannot carry


class TurnCommit:
    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        notices: PendingNotices,
        reply_files: ReplyFiles,
        on_unsent: OnUnsent,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._notices = notices
        self._reply_files = reply_files
        self._on_unsent = on_unsent

    def append(
        self,
        messages: Collection[int],
        body: Reply | Failure,
        actor: Actor,
        cites: tuple[int, ...],
        before: Sequence[EntryDraft],
    ) -> Entry:
        """Append the ending of the turn that answers `messages`, after the entries `before`. Return the ending."""
        bench = self._live_visit.bench
        audience = audience_of(bench)
        source = unattended_turns.source_of(bench, messages)
        quiet_drop = unattended_turns.drop_if_nothing_to_report(self._live_visit, source, body)
        drop = quiet_drop
        if not drop and audience != bench.view.audience:
            drop = carry_over.leaving(bench, messages)
        after = [drop] if drop else []
        if isinstance(body, Reply) and (opened := self._reply_files.open_linked(body.text, audience)):
            seq = self._ledger.tip.seq + len(before) + 1
            attached, files = attachments.stored(opened, seq, seq + len(after) + 1)
            body = replace(body, files=attached)
            after += [replace(file, actor=actor, audience=audience) for file in files]
            self._on_unsent([each for each in attached if each.lack])
        if not quiet_drop:
            after += unattended_turns.postings(source, len(after) + 1, messages)
        made = self._live_visit.append(*before, EntryDraft(body, actor, cites, audience), *after)
        self._notices.discard([entry.seq for entry in made[: len(before)]])  # The failure itself tells of those.
        return made[len(before)]
