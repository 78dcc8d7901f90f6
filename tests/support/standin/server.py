"""The HTTP server: routes a request to its format, records it, and plays the next scripted answer."""

import json
import socket
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import chat, messages, ollama, responses
from .answers import Answer, Fault, Raw
from .tokens import prompt_tokens
from .wire import OPENED, SAID, Exchange, Refused, form, need

FORMATS = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages, "/api/chat": ollama}


class StandIn:
    """A provider on a free loopback port, for the length of a `with` block. A refusal uses up no scripted answer."""

    def __init__(self, window=200_000, flavour=None, key=None, strict=True):
        assert flavour in chat.FLAVOURS, flavour
        self.window = window
        self.flavour = flavour
        self.key = key
        self.strict = strict
        self.requests = []
        self.headers = []
        self.refused = []
        self.default = Answer("Noted.")
        # This answers a sleep or a settle. It may also be a function of the request.
        self.dream = plain_dream
        # These are the requests that got that answer. They use up no scripted one.
        self.asides = []
        # This answers a request to complete a summary after an erase. Those requests use up no scripted answer either.
        self.completion = Answer("NOTHING")
        self.completions = []
        self.count = prompt_tokens
        # A test may replace this, to return a Fault for a request that this provider will never take.
        self.objects = lambda body: None
        # The listings offer these, but a request may name any model.
        self.models = ["stand-in"]
        self.capabilities = ["completion", "tools"]
        self.recordings = []
        self.transcript = "My sister keeps bees."
        self.busy = 0.0
        self._script = deque()
        self._issued = {}
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = Server(self)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.origin + "/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.close()

    def script(self, *answers):
        self._script.extend(answers)

    def _listing(self, method, path):
        """Return the answer to a request for the list of models or for a model's facts, or else None."""
        match method, path:
            case "GET", "/v1/models":
                models = [{"id": name, "object": "model", "created": 1, "owned_by": "test"} for name in self.models]
                return {"object": "list", "data": models}
            case "GET", "/api/tags":
                return {"models": [{"name": name, "model": name, "size": 1} for name in self.models]}
            case "POST", "/api/show":
                info = {"general.architecture": "llama", "llama.context_length": self.window}
                return {"capabilities": self.capabilities, "model_info": info}

    def _denied(self, wire, headers):
        if self.key is not None and wire.key(headers) != self.key:
            return Fault(401, wire.unauthorised(wire.key(headers)))

    def _choose(self, wire, body, headers):
        """Record and check a request, and return it as an exchange together with its answer."""
        exchange = Exchange(body, headers, self.count(body), self.window, self.flavour, self._issued)
        with self._lock:
            self.headers.append(headers)
            self.requests.append(body)
            denied = self._denied(wire, headers)
            if denied:
                return exchange, denied
            try:
                need(body.get("stream", wire is ollama) is True, "stream: the stand-in only streams")
                if self.strict:
                    _check(wire, exchange)
            except Refused as refused:
                self.refused.append(str(refused))
                return exchange, Fault(400, wire.refusal(exchange, refused))
            fault = self.objects(body)
            if fault:
                return exchange, fault
            if is_completion(body):
                self.completions.append(body)
                return exchange, self.completion
            if is_aside(body):
                self.asides.append(body)
                return exchange, self.dream(body) if callable(self.dream) else self.dream
            if self._script:
                return exchange, self._script.popleft()
            return exchange, self.default(body) if callable(self.default) else self.default


def is_aside(body):
    """Tell whether a request is for a sleep, a settle or a snapshot, and not for a turn."""
    last = json.dumps(_messages_of(body)[-1])
    return "Answer with one JSON object" in last or "Write down what to remember" in last or bool(side_turn_of(body))


def is_completion(body):
    return "a part of your summary of earlier talk had to be taken out" in json.dumps(_messages_of(body)[-1])


def side_turn_of(body):
    """Return the messages of a side turn as JSON texts, from its question on, or nothing for any other request."""
    texts = [json.dumps(message, ensure_ascii=False) for message in _messages_of(body)]
    starts = [number for number, text in enumerate(texts) if "\\nEnd with only " in text]
    return texts[starts[-1] :] if starts else []


def plain_dream(body):
    """Answer a sleep, a settle or a snapshot as a model does that finds nothing to note."""
    side_turn = side_turn_of(body)
    if side_turn and "JSON object" not in side_turn[0]:
        return Answer("We talked.")
    return Answer('{"summary": "We talked.", "notes": []}')


def _messages_of(body):
    return body.get("messages") or body.get("input") or [""]


def _check(wire, exchange):
    """Raise `Refused` for a request that some real provider would refuse."""
    try:
        need(exchange.body.get("model"), "model: Field required")
        # Providers refuse lone surrogates, and so does this encoding.
        json.dumps(exchange.body, ensure_ascii=False).encode()
        wire.check(exchange)
    except (AttributeError, LookupError, TypeError, UnicodeError) as error:
        raise Refused(f"malformed request: {type(error).__name__}: {error}") from error


class Server(ThreadingHTTPServer):
    """An HTTP server that can end its open connections when it closes."""

    request_queue_size = 64

    def __init__(self, standin):
        super().__init__(("127.0.0.1", 0), Handler)
        self.standin = standin
        self.connections = set()
        self.closed = False

    def server_bind(self):
        # The base class would look up the host's name, which can take seconds.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, request, client_address):
        # Clients hang up, and get killed.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def close(self):
        """Stop serving, and hang up on every client."""
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            # The client may have closed it first.
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.closed = True


class Handler(BaseHTTPRequestHandler):
    """This answers the requests of one connection. It gathers what it will send in `pending`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        """Serve the connection, and let the server know of it meanwhile."""
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_POST(self):
        """Read a request and answer it. The time that this takes counts as `busy`."""
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.since = time.perf_counter()
        self.pending = []
        self.route(self.path.partition("?")[0], data)
        self.flush()

    do_GET = do_POST

    def route(self, path, data):
        """Answer a request according to its path."""
        standin = self.server.standin
        headers = {name.lower(): value for name, value in self.headers.items()}
        listing = standin._listing(self.command, path)
        if listing:
            if path.startswith("/api/"):
                wire = ollama
            elif "anthropic-version" in headers:
                wire = messages
            else:
                wire = chat
            return self.plain(standin._denied(wire, headers) or Fault(200, listing))
        if path == "/v1/audio/transcriptions":
            standin.recordings.append(form(headers["content-type"], data))
            return self.plain(standin._denied(chat, headers) or Fault(200, {"text": standin.transcript}))
        if self.command != "POST" or path not in FORMATS:
            return self.plain(Fault(404, {"error": {"message": f"Unknown request URL: {self.command} {path}"}}))
        try:
            body = json.loads(data)
        except ValueError:
            return self.plain(Fault(400, {"error": {"message": "The request body is not valid JSON."}}))
        match standin._choose(FORMATS[path], body, headers):
            case _, Fault() as fault:
                self.plain(fault)
            case _, Raw(text, content_type):
                self.plain(Fault(200, text, {"content-type": content_type}))
            case exchange, answer:
                self.stream(FORMATS[path], exchange, answer)

    def plain(self, reply):
        """Answer with one body and no stream."""
        is_text = isinstance(reply.body, str)
        data = (reply.body if is_text else json.dumps(reply.body)).encode()
        headers = {"content-type": "text/plain" if is_text else "application/json", "content-length": len(data)}
        self.head(reply.status, headers | {name.lower(): value for name, value in reply.headers.items()})
        self.pending.append(data)

    def stream(self, wire, exchange, answer):
        """Stream an answer, and hold, fail or cut it where the answer says."""
        self.head(200, {"content-type": wire.CONTENT_TYPE, "transfer-encoding": "chunked"})
        for event in wire.stream(exchange, answer):
            if isinstance(event, str):
                self.chunk(event)
            if answer.hold and event is (SAID if answer.text else OPENED):
                self.flush()
                while not (answer.hold.wait(0.05) or self.server.closed):
                    pass
            if event is SAID and answer.error:
                self.chunk(wire.fail(answer.error))
            if event is SAID and (answer.error or answer.cut):
                break
        self.chunk("")

    def head(self, status, headers):
        lines = [f"HTTP/1.1 {status} {self.responses.get(status, ['Error'])[0]}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        self.pending.append("\r\n".join([*lines, "", ""]).encode())

    def chunk(self, text):
        # A lone surrogate goes out as its JSON escape.
        data = text.encode(errors="backslashreplace")
        self.pending.append(b"%x\r\n%b\r\n" % (len(data), data))

    def flush(self):
        """Send all that is pending in one write. The clock is read first, so `busy` is settled before a client is."""
        data = b"".join(self.pending)
        now = time.perf_counter()
        with self.server.standin._lock:
            self.server.standin.busy += now - self.since
        self.since = now
        self.pending = []
        self.wfile.write(data)
