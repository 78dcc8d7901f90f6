"""The devices that are paired, and those that no longer are."""

from samestream.core import history
from samestream.core.api import Paired
from samestream.core.entries import Device, Draft, Entry, Unpairing
from samestream.mind.stream import Stream
from samestream.words import SamestreamError


class Devices:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._known = {e.body.public_key: e for e in stream.ledger.every(Device) if isinstance(e.body, Device)}
        self.revoked = {entry.cites[0] for entry in stream.ledger.every(Unpairing)}

    def find(self, key: str) -> Entry | None:
        return self._known.get(key)

    def add(self, key: str, tool: bool) -> Entry:
        self._known[key] = self._stream.main.append(Draft(Device(key, "mcp" if tool else "local", tool), "owner"))[0]
        return self._known[key]

    def revoke(self, seq: int) -> None:
        if not any(entry.seq == seq for entry in self._known.values()):
            raise SamestreamError("request.no_device", seq=seq)
        if seq not in self.revoked:
            self._stream.main.append(Draft(Unpairing(), "owner", (seq,)))
            self.revoked.add(seq)

    def listed(self, own: int) -> list[Paired]:
        return [
            Paired(
                e.seq,
                body.name,
                history.moment(e.at),
                "session" if body.tool else "continuity",
                e.seq in self.revoked,
                e.seq == own,
            )
            for e in self._known.values()
            if isinstance(body := e.body, Device)
        ]
