"""Making this home a device of a persona that lives on another machine."""

import tempfile
from pathlib import Path

from samestream.client.connection import Connection
from samestream.client.transports import RemoteTransport
from samestream.errors import HandshakeError, SamestreamError, UnpairedError
from samestream.home.disk import explained, write
from samestream.home.folder import Home


def join(home: Home, address: str, code: str) -> Connection:
    """With a new key and a new pin; the old ones stay unless it works. With no code, it is only a new address."""
    way = RemoteTransport(address.strip(), code or (None if home.remote.exists() else ""))
    if home.has_life:
        raise SamestreamError("remote.inhabited", home=home.path)
    if not code:
        (connection := Connection(home, way=way)).close()
        return connection
    with explained(home.path):
        home.path.mkdir(0o700, parents=True, exist_ok=True)
        home.path.chmod(0o700)
        home.remote.parent.mkdir(0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.path) as folder:
            (new := Home(Path(folder))).remote.parent.mkdir(0o700)
            try:
                (connection := Connection(new, way=way)).close()
            except UnpairedError:
                raise HandshakeError("remote.spent") from None
            write(home.remote, "".join(f"{each}\n" for each in connection.finder.addresses))
            home.tool_key.unlink(missing_ok=True)
            new.device_key.replace(home.device_key)
            new.pin.replace(home.pin)
    return connection
