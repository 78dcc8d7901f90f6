"""This module makes a home into a device of a persona that lives on another machine."""

import tempfile
from pathlib import Path

from samestream.client.connection import Connection
from samestream.client.transports import RemoteTransport
from samestream.errors import HandshakeError, SamestreamError, UnpairedError
from samestream.home.disk import explain_file_errors, write
from samestream.home.folder import Home


def join(home: Home, address: str, code: str) -> Connection:
    """Pair the home with the persona at this address, and return the connection that did it, already closed.

    A home that has joined before may leave the code empty. It then only learns a new address for the same persona.
    """
    is_only_new_address = not code and home.remote_addresses.exists()
    # In any other home the transport refuses an empty code as malformed.
    transport = RemoteTransport(address.strip(), None if is_only_new_address else code)
    if home.has_persona:
        raise SamestreamError("remote.inhabited", home=home.path)
    if is_only_new_address:
        return _connect_once(home, transport)
    with explain_file_errors(home.path):
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.path.chmod(0o700)
        home.remote_addresses.parent.mkdir(mode=0o700, exist_ok=True)
        return _pair(home, transport)


def _pair(home: Home, transport: RemoteTransport) -> Connection:
    """Pair with a new key and a new pin. Both are made in a scratch home, so that a failure leaves the old ones."""
    with tempfile.TemporaryDirectory(dir=home.path) as folder:
        scratch_home = Home(Path(folder))
        scratch_home.remote_addresses.parent.mkdir(mode=0o700)
        try:
            connection = _connect_once(scratch_home, transport)
        except UnpairedError:
            raise HandshakeError("remote.spent") from None
        write(home.remote_addresses, "".join(f"{address}\n" for address in connection.finder.addresses))
        # The coding tools were invited by the old key, so they are paired anew too.
        home.tool_key.unlink(missing_ok=True)
        scratch_home.device_key.replace(home.device_key)
        scratch_home.pin.replace(home.pin)
    return connection


def _connect_once(home: Home, transport: RemoteTransport) -> Connection:
    connection = Connection(home, transport=transport)
    connection.close()
    return connection
