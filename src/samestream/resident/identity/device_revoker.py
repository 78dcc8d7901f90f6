"""This module cuts a device off from the persona."""

from samestream.resident.identity.devices import Devices
from samestream.resident.identity.lines import Lines
from samestream.resident.trust.visit_manager import VisitManager
from samestream.resident.turn.inbox import Inbox


class DeviceRevoker:
    """This revokes devices, and ends their lines, turns and visits at the same moment."""

    def __init__(self, devices: Devices, lines: Lines, inbox: Inbox, visit_manager: VisitManager) -> None:
        self._devices = devices
        self._lines = lines
        self._inbox = inbox
        self._visit_manager = visit_manager

    def revoke(self, device: int, asking_device: int) -> None:
        """Revoke a device and those that it invited, and end all that they have under way."""
        revoked = self._devices.revoke(device, asking_device)
        self._lines.hang_up_devices(revoked)
        self._inbox.stop_disowned_turn()
        self._visit_manager.revoke_devices(revoked)
        self._lines.seal_ledger()  # The line that asked may be among those cut off.
