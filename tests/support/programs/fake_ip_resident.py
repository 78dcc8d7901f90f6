"""This runs a real resident on a made-up network, which behaves as one behind a fake-IP proxy does.

Every name leads to one address in 198.18.0.0/15, and a connection to that address arrives at the test's own servers on
loopback. Nothing else can be looked up or connected to. The arguments are the ports that stand for 80 and 443, and a
file that gets each name which is looked up.
"""

import socket
import sys

from samestream.server import serve

FAKE_IP = "198.18.0.7"
LOOPBACK = "127.0.0.1"
PORTS = {80: int(sys.argv[1]), 443: int(sys.argv[2])}
LOOKED_UP = sys.argv[3]
ANSWERS = {"inside.test": [LOOPBACK], "both.test": [FAKE_IP, LOOPBACK], "unknown.test": []}


def look_up(name, port, *_, **__):
    if name in (FAKE_IP, LOOPBACK):
        addresses = [name]
    else:
        with open(LOOKED_UP, "a") as log:
            print(name, file=log)
        addresses = ANSWERS.get(name, [FAKE_IP])
    if not addresses:
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port or 0)) for address in addresses]


def connect(self, address, connect=socket.socket.connect):
    host, port = address[:2]
    assert host in (FAKE_IP, LOOPBACK)
    return connect(self, (LOOPBACK, PORTS.get(port, port) if host == FAKE_IP else port))


socket.getaddrinfo = look_up
socket.socket.connect = connect
del sys.argv[1:]
serve.main()
