"""Helpers that have the stand-in model ask for actions, and that look at what came of them."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil

from support.life import wait_for
from support.standin import Answer

HOUR = 3600
DAY = 86_400


def act(action, **arguments):
    """Return the tool call by which a model asks for an action."""
    return "act", {"action": action, "arguments": arguments}


def act_that_asks(command):
    """Return a call that runs a command, and needs the owner's approval because it may use the network."""
    return act("run", command=command, network=True)


def ask(life, model, *calls, trust=None, text="Do it."):
    """Take one turn in which the model makes these calls one after another, and return what it was told of each."""
    model.script(*(Answer(calls=[call]) for call in calls), Answer("Asked."))
    life.say(text, trust=trust)
    return [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"][-len(calls) :]


def waiting(life):
    return [each for each in life.lines("orders") if each["state"] == "waiting"]


def approve(life, *options):
    """Approve the newest order, and return it once it and any turn that came of it have ended."""
    seq = str(waiting(life)[-1]["seq"])
    life.attempt("orders", "approve", seq, *options)
    ended = life.json("orders", "show", seq, "--follow")
    at_rest(life)
    return ended


def at_rest(life):
    """Wait until no message waits for an answer."""
    wait_for(lambda: not life.json("status")["waiting"])


def processes(marker):
    """Return the processes whose command line holds the marker."""
    found = psutil.process_iter(["cmdline"])
    return [each for each in found if marker in " ".join(each.info["cmdline"] or ())]


@contextmanager
def site(pages):
    """Serve pages on loopback.

    Each page is a text, a JSON object, or a tuple of status, headers and any text or bytes. The server has its `url`,
    and records the paths that were `asked` for and their `headers`.
    """

    class Handler(BaseHTTPRequestHandler):
        """This answers each request from `pages`."""

        def do_GET(self):
            server.asked.append(self.path)
            server.headers.append(self.headers)
            page = pages.get(self.path.partition("?")[0], (404, {}))
            if isinstance(page, tuple):
                status, headers, *body = page
            else:
                status = 200
                headers = {"Content-Type": "text/html"}
                body = [json.dumps(page) if isinstance(page, dict) else page]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"".join(part if isinstance(part, bytes) else part.encode() for part in body))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        server.headers = []
        server.place = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.place}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
