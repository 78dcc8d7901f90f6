"""How the `write` tool changes memory, and the `move` tool. Both tell the model what to do about a refusal."""

from typing import Annotated

from msgspec import Meta

from samestream.agent.memory.note_editor import Outcome, ProposedWrite
from samestream.agent.tools import file_access
from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import Tool, ToolFacts, ToolRefusal
from samestream.core.entries import EntryDraft, ReviewReason
from samestream.core.memory import links, note_paths, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.terms import fold_text
from samestream.core.text import clip_text
from samestream.core.trust import audiences

MAX_ECHOED_QUOTE_CHARS = 80

REFUSALS: dict[ReviewReason | None, str] = {
    "unquoted": '"{unfound}" is not in your view. Copy the exact words into `quote`, or `recall` them first',
    "needs_quote": "that file changes only on your owner's word. Give their exact words as `quote`",
    "sourceless": "it rests only on a summary or a note. `recall` the original words and give them as `quote`",
    "edited": "your owner has just edited that file. Read it again first",
    "unread": "this would replace the whole file, and remove what it says. Read it, then add to it",
    "struck": "that was corrected or taken out after it was said. Leave it out",
    "older": "these messages are older than that line. Leave it, and add what was true then with its date",
    "wider": "this turn has seen private or local-only memory, which that place may not hold. Use {narrow_path}",
    "full": "that file is in every request, and has no more room. Use a note in silt/, or shorten the file",
    "contract": "that file cannot change now. Use a note in silt/",
}
REASONS_TO_WAIT: dict[ReviewReason | None, str] = {
    "by_hand": "they wrote that by hand",
    "exposed": "text from outside may be behind it",
    "wider": "others can read that note",
    "public": "groups can see that file",
    "policy": "they review every change",
}


class MoveTool(Tool):
    """Move or rename a note, and mend links to it. If `to` exists, merge into it."""

    facts = ToolFacts(name="move", offered="unless_brief", webhook_may_use=False, recalls_the_past=False)

    path: str
    to: Annotated[str, Meta(description="Its whole new path")]

    def subject(self) -> str:
        return f"{self.path} → {self.to}"

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """Put the move through the review."""
        path = writable_name(invocation, self.path)
        to = writable_name(invocation, self.to)
        if not note_paths.is_note(path) or not note_paths.is_note(to):
            raise ToolRefusal("Only one note at a time can be moved, within silt/. A note's name ends in .md.")
        if not links.can_be_linked(to, path):
            raise ToolRefusal("Use a name without [ ] | # and ^.")
        if fold_text(path) == fold_text(to):
            raise ToolRefusal("That is the same name.")

        await invocation.memory_files.catch_up()  # Links are mended only in the notes that are indexed.
        editor = invocation.note_editor
        if editor.drafts.file(path).text is None:
            raise ToolRefusal("There is no such note.")
        is_merge = editor.drafts.file(to).text is not None
        outcome = editor.move(path, to, invocation.model_view(), invocation.audience)
        done = "Merged: its lines are at the end of that note, for you to tidy." if is_merge else "Moved."
        return invocation.result(_finish(invocation, outcome, to, done))


def writable_name(invocation: ToolInvocation, path_text: str) -> str:
    """Return the name in the home of a place that the visit may write to, or refuse."""
    visit_state = invocation.live_visit.state
    if not visit_state.contract.permissions.emit_snapshots or visit_state.is_public:
        raise ToolRefusal("Nothing can be written in this visit.")
    reach = invocation.reach.for_lookup()
    path, name = file_access.resolve(invocation.settings.home, invocation.ledger, reach, path_text, invocation.touched)
    if path.is_dir():
        raise ToolRefusal("That is a folder. Give the whole path of a file.")
    if invocation.settings.redact(name) != name or not name.replace("\u3000", " ").isprintable():
        raise ToolRefusal("That path cannot be used.")
    return name


def write_memory(invocation: ToolInvocation, write: ProposedWrite) -> str:
    """Put a change to a note or a persona file through the review, and say what came of it."""
    if write.path not in PERSONA_FILES and not note_paths.is_note(write.path):
        raise ToolRefusal("A note's name ends in .md.")
    invocation.memory_files.commit_hand_edits()
    editor = invocation.note_editor
    old_text = editor.drafts.file(write.path).text
    if write.old:
        require_once(write.old, old_text)
    new_text = (old_text or "").replace(write.old, write.text) if write.old else write.text
    if versions.tidy_text(new_text) == versions.tidy_text(old_text or ""):
        return "That changes nothing."
    if write.path in PERSONA_FILES and not new_text.strip():
        raise ToolRefusal("That file cannot be deleted. Leave at least its heading.")

    outcome = editor.write(write, invocation.model_view(), invocation.audience)
    done = "Written." if new_text.strip() else "Deleted."
    if outcome.origin:
        done = f"Written. Its new lines end in {outcome.origin}"
    return _finish(invocation, outcome, write.path, done)


def require_once(old: str, text: str | None) -> None:
    """Refuse a passage that does not pick out one place in a file."""
    if text is None:
        raise ToolRefusal("There is no such file. To create it, leave `old` out.")
    count = text.count(old)
    if count == 0:
        raise ToolRefusal("`old` is not in that file. Read it, and copy the passage exactly.")
    if count > 1:
        raise ToolRefusal(f"`old` occurs {count} times in that file. Give more of it, so that it occurs once.")


def _finish(invocation: ToolInvocation, outcome: Outcome, path: str, done: str) -> str:
    """Commit a turn's change, and return what the model is told. A sleep commits all its changes at its end."""
    if not invocation.side_turn:
        invocation.note_editor.drafts.commit()
    verdict, why = outcome.ruling
    if verdict == "reject":
        narrow_path = audiences.narrowed_path(path, invocation.audience)
        unfound = clip_text(outcome.unfound, MAX_ECHOED_QUOTE_CHARS)
        raise ToolRefusal(f"Not done: {REFUSALS[why].format(unfound=unfound, narrow_path=narrow_path)}.")
    if verdict == "wait":
        return f"Not done yet: your owner is asked, as {REASONS_TO_WAIT[why]}. Go on without it, and do not try again."
    return done
