"""The orders on the persona itself. Only the owner raises them, and no grant covers them."""

from typing import ClassVar

from samestream.core.entries import Archive, Draft, Freeze, Order, Rotation
from samestream.core.ledger import chain
from samestream.core.work.authority import Deed
from samestream.home.keys import load_key
from samestream.i18n import SamestreamError
from samestream.work.action import Action, Result, Running, Scene


class _Upheaval(Action):
    """Its entry stops all writing, so it waits for no other order to be cut off by that."""

    outside: ClassVar[bool] = False
    node: str = ""
    device: int = 0

    def draft(self, scene: Scene) -> Draft:
        raise NotImplementedError

    async def perform(self, scene: Scene, running: Running) -> Result:
        for other in scene.agenda.open(Order):
            if other.state == "running" and other.seq != running.order:
                raise SamestreamError("move.busy", seq=other.seq)
        return Result(True, "", [self.draft(scene)])


class Move(_Upheaval):
    async def deed(self, scene: Scene) -> Deed:
        to = f"to {self.node}, the device #{self.device}" if self.device else "by file"
        return Deed("persona:move", f"move the persona, with its key and all its history, {to}", "high")

    def draft(self, scene: Scene) -> Draft:
        return Draft(Freeze(scene.ledger.database.site, self.node, self.device), "owner")


class ArchivePersona(_Upheaval):
    async def deed(self, scene: Scene) -> Deed:
        return Deed("persona:archive", "archive the persona: it can be read, and no longer speaks or acts", "high")

    def draft(self, scene: Scene) -> Draft:
        return Draft(Archive(), "owner")


class RotateKey(_Upheaval):
    async def deed(self, scene: Scene) -> Deed:
        return Deed("persona:rotate_key", "give the persona a new key, and destroy the old one", "high")

    def draft(self, scene: Scene) -> Draft:
        scene.home.next_key.unlink(missing_ok=True)
        old, new = load_key(scene.home.persona_key), load_key(scene.home.next_key, create=True)
        return Draft(Rotation(new.public, old.sign(chain.rotated(old.public, new.public))), "owner")


class Standby(Action):
    """Approving it is all that there is to do: the device then fetches the key."""

    outside: ClassVar[bool] = False
    node: str
    device: int

    async def deed(self, scene: Scene) -> Deed:
        if not scene.ledger.database.is_shared:
            raise SamestreamError("request.not_shared")
        shown = f"give the persona's key to {self.node}, the device #{self.device}, so that it can stand by"
        return Deed("persona:standby", shown, "high")

    async def perform(self, scene: Scene, running: Running) -> Result:
        return Result(True, "")
