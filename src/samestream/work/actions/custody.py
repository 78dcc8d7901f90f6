"""The orders on the persona itself. Only the owner raises them, and no grant covers them."""

from samestream.core.entries import Archive, EntryDraft, Freeze, Order, Rotation
from samestream.core.ledger import chain
from samestream.core.work.authority import ActionEffect
from samestream.errors import MoveError, RequestError
from samestream.home.keys import load_key
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder, never


class _CustodyAction(Action):
    """Its entry stops all writing, so it waits for no other order to be cut off by that."""

    node: str = ""
    device: int = 0

    def draft(self, action_context: ActionContext) -> EntryDraft:
        raise NotImplementedError

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        for other in action_context.work_items.open(Order):
            if other.state == "running" and other.seq != running.order:
                raise MoveError("move.busy", seq=other.seq)
        return ActionResult(True, "", [self.draft(action_context)])


class MoveAction(_CustodyAction):
    declaration = ActionDeclaration(name="persona:move", is_offered=never, outside=False, grant=None)

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        to = f"to {self.node}, the device #{self.device}" if self.device else "by file"
        return ActionEffect(self.declaration.name, f"move the persona, with its key and all its history, {to}", "high")

    def draft(self, action_context: ActionContext) -> EntryDraft:
        return EntryDraft(Freeze(action_context.ledger.database.site, self.node, self.device), "owner")


class ArchiveAction(_CustodyAction):
    declaration = ActionDeclaration(name="persona:archive", is_offered=never, outside=False, grant=None)

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        return ActionEffect(
            self.declaration.name, "archive the persona: it can be read, and no longer speaks or acts", "high"
        )

    def draft(self, action_context: ActionContext) -> EntryDraft:
        return EntryDraft(Archive(), "owner")


class RotateKeyAction(_CustodyAction):
    declaration = ActionDeclaration(name="persona:rotate_key", is_offered=never, outside=False, grant=None)

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        return ActionEffect(self.declaration.name, "give the persona a new key, and destroy the old one", "high")

    def draft(self, action_context: ActionContext) -> EntryDraft:
        action_context.home.next_key.unlink(missing_ok=True)
        old, new = load_key(action_context.home.persona_key), load_key(action_context.home.next_key, create=True)
        return EntryDraft(Rotation(new.public, old.sign(chain.rotated(old.public, new.public))), "owner")


class StandbyAction(Action):
    """Approving it is all that there is to do: the device then fetches the key."""

    declaration = ActionDeclaration(name="persona:standby", is_offered=never, outside=False, grant=None)

    node: str
    device: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        if not action_context.ledger.database.is_shared:
            raise RequestError("request.not_shared")
        shown = f"give the persona's key to {self.node}, the device #{self.device}, so that it can stand by"
        return ActionEffect(self.declaration.name, shown, "high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        return ActionResult(True, "")
