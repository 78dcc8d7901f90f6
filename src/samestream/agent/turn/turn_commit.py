"""The commit that ends a turn: the reply or the failure, what leaves the bench with it, and where it is sent."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.agent.media.reply_files import ReplyFiles
from samestream.agent.turn.notices import PendingNotices
from samestream.agent.work import unattended_turns
from samestream.core.bench.contents import answer_audience_of
from samestream.core.entries import Actor, Attached, Entry, EntryDraft, Failure, Reply
from samestream.core.media import attachments
from samestream.core.trust import carry_over
from samestream.ledger.store import Ledger

# This is called with the files that a reply links to but cannot carry.
OnUnsent: TypeAlias = Callable[[Sequence[Attached]], None]


class TurnCommit:
    """This appends a turn's ending and all that belongs with it at once, so that a crash cannot part them."""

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
        audience = answer_audience_of(bench)
        source = unattended_turns.source_of(bench, messages)
        quiet_drop = unattended_turns.drop_if_nothing_to_report(self._live_visit, source, body)
        drop = quiet_drop
        if not drop and audience != bench.view.audience:
            # The turn has seen something narrower than the bench may keep, so it leaves the bench as it ends.
            drop = carry_over.private_turn_drop(bench, messages)
        after = [drop] if drop else []

        if isinstance(body, Reply):
            linked_files = self._reply_files.open_linked(body.text, audience)
            if linked_files:
                # The reply and its files refer to each other, so their seqs are worked out before the append.
                reply_seq = self._ledger.tip.seq + len(before) + 1
                first_file_seq = reply_seq + len(after) + 1
                attached, file_drafts = attachments.prepare_for_ledger(linked_files, reply_seq, first_file_seq)
                body = replace(body, files=attached)
                after += [replace(draft, actor=actor, audience=audience) for draft in file_drafts]
                self._on_unsent([file for file in attached if file.lack])

        if not quiet_drop:
            after += unattended_turns.postings(source, len(after) + 1, messages)

        entries = self._live_visit.append(*before, EntryDraft(body, actor, cites, audience), *after)
        # The failure itself reports what was set aside before it.
        self._notices.discard([entry.seq for entry in entries[: len(before)]])
        return entries[len(before)]
