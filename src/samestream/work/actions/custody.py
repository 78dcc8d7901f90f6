"""This module holds the actions on the persona itself. Only the owner asks for them, and no grant covers them."""

from samestream.core.entries import Archive, EntryDraft, Freeze, Order, Rotation
from samestream.core.ledger import chain
from samestream.core.work import task_rules
from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import MoveError, RequestError
from samestream.home.signing_keys import load_key
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder, never


class _CustodyAction(Action):
    """This is the base of the actions that append one entry, after which the resident stops writing."""

    # These name the node and the paired device that asked, if any.
    node: str = ""
    device: int = 0

    def make_draft(self, action_context: ActionContext) -> EntryDraft:
        """Return the action's entry."""
        raise NotImplementedError

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Return the entry, unless another order is running. That one could no longer write its receipt.

        A background task needs none yet, since the next resident takes it up.
        """
        for other in action_context.work_items.open(Order):
            if other.state == "running" and other.seq != running.seq and other.body.action != task_rules.START:
                raise MoveError("move.busy", seq=other.seq)
        return ActionResult(ok=True, text="", drafts=[self.make_draft(action_context)])


class MoveAction(_CustodyAction):
    """This freezes the ledger, so that the persona can move to a paired device or by a file."""

    declaration = ActionDeclaration(name="persona:move", is_offered=never, outside=False, grant=None)

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        route = f"to {self.node}, the device #{self.device}" if self.device else "by file"
        shown = f"move the persona, with its key and all its history, {route}"
        return ActionEffect(self.declaration.name, shown=shown, risk="high")

    def make_draft(self, action_context: ActionContext) -> EntryDraft:
        return EntryDraft(Freeze(action_context.ledger.database.site, self.node, self.device), "owner")


class ArchiveAction(_CustodyAction):
    """This archives the persona, which can then only be read."""

    declaration = ActionDeclaration(name="persona:archive", is_offered=never, outside=False, grant=None)

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        shown = "archive the persona: it can be read, and no longer speaks or acts"
        return ActionEffect(self.declaration.name, shown=shown, risk="high")

    def make_draft(self, action_context: ActionContext) -> EntryDraft:
        return EntryDraft(Archive(), "owner")


class RotateKeyAction(_CustodyAction):
    """This gives the persona a new key."""

    declaration = ActionDeclaration(name="persona:rotate_key", is_offered=never, outside=False, grant=None)

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        shown = "give the persona a new key, and destroy the old one"
        return ActionEffect(self.declaration.name, shown=shown, risk="high")

    def make_draft(self, action_context: ActionContext) -> EntryDraft:
        """Make the new key, and have the old one sign it so that devices go on trusting the persona.

        The new key's file replaces the old one only once the ledger has this entry.
        """
        home = action_context.home
        # An earlier attempt may have left a key that never reached the ledger.
        home.next_key.unlink(missing_ok=True)
        old_key = load_key(home.persona_key)
        new_key = load_key(home.next_key, create=True)
        signature = old_key.sign(chain.rotation_statement(old_key.public, new_key.public))
        return EntryDraft(Rotation(new_key.public, signature), "owner")


class StandbyAction(Action):
    """This lets a device become a standby.

    Once this is approved the device fetches the key, so nothing is done here.
    """

    declaration = ActionDeclaration(name="persona:standby", is_offered=never, outside=False, grant=None)

    node: str
    device: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Refuse unless the ledger is in a database that another node can reach."""
        if not action_context.ledger.database.is_shared:
            raise RequestError("request.not_shared")
        shown = f"give the persona's key to {self.node}, the device #{self.device}, so that it can stand by"
        return ActionEffect(self.declaration.name, shown=shown, risk="high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        return ActionResult(ok=True, text="")
