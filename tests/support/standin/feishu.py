"""Feishu's open platform on loopback: the long connection's frames, and the API with its limits and errors."""

import asyncio
import itertools
import json
import random
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import WSMsgType, web
from lark_channel.ws.pb.pbbp2_pb2 import Frame

APP = "cli_a1b2c3"
SECRET = "stand-in-app-secret-0451"
BOT = "ou_bot"
TICKET = "stand-in-ticket-0451"
NAMES = {"ou_ada": "Ada", "ou_ann": "Ann", "ou_bo": "Bo", BOT: "Stream"}
LARGEST = {"text": 150_000, "post": 30_000, "file": 30_000, "interactive": 30_000}
PRESS = "card.action.trigger"
FRAGMENT = 2000  # One frame holds so many bytes of an event.


class Refusal(Exception):
    """An error of the API, with Feishu's code and its message."""

    def __init__(self, code, message, status=400, headers=None):
        self.answer = {"data": {"code": code, "msg": message}, "status": status, "headers": headers}


@dataclass(eq=False)
class Event:
    """An event that waits for its acknowledgement, and is sent again when it is `due`."""

    kind: str
    body: dict
    at: str
    due: float = 0
    tries: int = 0
    socket: object = None


def now():
    return str(int(time.time() * 1000))


def elements_of(card, tag):
    """Return a card's elements that have this tag, at any depth."""
    inner = card.get("body", card)
    found = [e for each in (*inner.get("elements", ()), *inner.get("columns", ())) for e in elements_of(each, tag)]
    return [card, *found] if card.get("tag") == tag else found


def text_of(message):
    """Return the words of a sent message, whatever its type."""
    if message["msg_type"] == "interactive":
        return "\n".join(each["text"]["content"] for each in elements_of(message["content"], "div"))
    if message["msg_type"] == "text":
        return message["content"]["text"]
    return "\n".join("".join(each.get("text", "") for each in row) for row in message["content"]["zh_cn"]["content"])


class Feishu:
    """The service, for the length of a `with` block.

    An event that is not acknowledged comes again after `again` seconds. The real service tries five times in seven
    hours. Here the clock is short, so there is no last try. A chat takes `rate` sends a second.
    """

    name = "feishu"
    OWNER = "ou_ada"
    ANN = "ou_ann"
    BO = "ou_bo"
    GROUP = "oc_group"

    def __init__(self, again=1.0, rate=5):
        self.again = again
        self.rate = rate
        self.secret = SECRET
        self.lifetime = 7200
        self.secrets = {"FEISHU_APP_SECRET": SECRET, "FEISHU_APP_ID": APP}
        self.sent = []
        self.uploads = []
        self.refused = []
        self.reactions = []
        self.events = []
        self.messages = {}
        self.groups = {}
        self.tokens = {}
        self.sockets = []
        self.connections = 0
        self.pings = 0
        self.presses = {}  # These await their acknowledgement, and each has a deadline.
        self.down = False
        self.most_sockets = 50
        # This maps the name of a method below to the arguments of the Refusal that it raises.
        self.denied = {}
        # The next sends meet these: such arguments, "lost" before it arrives, or "cut" after.
        self.faults = deque()
        self._files = {}
        self._uuids = {}
        self._frames = {}
        self._times = defaultdict(list)
        self._ids = itertools.count(1)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_):
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def post(self, text, who=None, group=None, file=None):
        """Say something to the bot, with a file or not. All four stand-ins have this method.

        A voice note has no words of its own, so any that go with it are a second message.
        """
        more = {"who": who, "group": group, "mentions": [BOT] if group else []}
        words = f"@_user_1 {text or ''}" if group else text
        if not file:
            return self.say("text", {"text": words}, **more)
        name = file[0]
        key = self.keep(file[1])
        if name == "voice.ogg":
            spoken = self.say("audio", {"file_key": key, "duration": 2000}, **more)
            return self.post(text, who, group) if text else spoken
        attached = {"file_key": key, "file_name": name}
        if not words:
            return self.say("file", attached, **more)
        return self.say(
            "post", {"title": "", "content": [[{"tag": "text", "text": words}]], "files": [attached]}, **more
        )

    def press(self, label, who=None):
        """Press the newest button that has this label."""
        buttons = [(each, button) for each in self.sent for button in elements_of(each["content"], "button")]
        sent, button = [(each, button) for each, button in buttons if button["text"]["content"] == label][-1]
        (value,) = [each["value"] for each in button["behaviors"] if each["type"] == "callback"]
        body = {"operator": {"open_id": who or self.OWNER}, "action": {"tag": "button", "value": value}}
        body |= {"host": "im_message", "context": {"open_message_id": sent["id"], "open_chat_id": sent["chat"]}}
        event = Event(PRESS, body, now() + "000")
        self.presses[event] = time.monotonic() + 3
        self.events.append(event)

    def received(self, group=None):
        chat = group or self.direct(self.OWNER)
        return [text_of(each) for each in self.sent if each["chat"] == chat and each["msg_type"] != "file"]

    def direct(self, who):
        return f"oc_with_{who}"

    def keep(self, data, sort="file"):
        """Keep a file for download, and return its key."""
        key = f"{sort}_v3_{next(self._ids)}"
        self._files[key] = "", data
        return key

    def store(self, kind, content, who, chat="", mentions=(), **more):
        """Keep a message as the API gives it, with no event to tell of it, and return its id."""
        id_ = f"om_{next(self._ids)}"
        app = who.startswith("cli_")
        self.messages[id_] = more | {
            "message_id": id_,
            "chat_id": chat,
            "create_time": now(),
            "deleted": False,
            "msg_type": kind,
            "sender": {"id": who, "id_type": "app_id" if app else "open_id", "sender_type": "app" if app else "user"},
            "body": {"content": content if isinstance(content, str) else json.dumps(content)},
            "mentions": [{"key": f"@_user_{n}", "id": each, "name": NAMES[each]} for n, each in enumerate(mentions, 1)],
        }
        return id_

    def say(self, kind, content, who=None, group=None, mentions=(), sender_type="user", **more):
        """Have someone send a message of any type, and return its id."""
        who = who or self.OWNER
        stored = self.messages[self.store(kind, content, who, group or self.direct(who), mentions, **more)]
        message = {name: stored[name] for name in ("message_id", "chat_id", "create_time", *more)} | stored["body"]
        message |= {"chat_type": "group" if group else "p2p", "message_type": kind}
        if mentions:
            message["mentions"] = [each | {"id": {"open_id": each["id"]}} for each in stored["mentions"]]
        sender = {"sender_id": {"open_id": who}, "sender_type": sender_type}
        self.emit("im.message.receive_v1", {"sender": sender, "message": message})
        return message["message_id"]

    def join(self, group, who):
        users = [{"name": NAMES[who], "user_id": {"open_id": who}}]
        self.emit("im.chat.member.user.added_v1", {"chat_id": group, "users": users})

    def emit(self, kind, body):
        self.events.append(Event(kind, body, now()))

    def hang_up(self):
        for socket in list(self.sockets):
            self._run(socket.close())

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    async def _start(self):
        """Serve the API and the long connection, and begin to push events."""
        app = web.Application(client_max_size=2**26)
        messages = "/open-apis/im/v1/messages"
        app.router.add_get("/ws/v2", self._connect)
        for method, path, handler in [
            ("POST", "/callback/ws/endpoint", self.endpoint),
            ("POST", "/open-apis/auth/v3/tenant_access_token/internal", self.token),
            ("GET", "/open-apis/bot/v3/info", self.info),
            ("GET", "/open-apis/im/v1/chats/{id}", self.chat),
            ("GET", "/open-apis/im/v1/chats/{id}/members", self.members),
            ("POST", "/open-apis/im/v1/files", self.upload),
            ("POST", messages, self.send),
            ("POST", messages + "/{id}/reply", self.send),
            ("POST", messages + "/{id}/reactions", self.react),
            ("GET", messages + "/{id}", self.message),
            ("GET", messages + "/{id}/resources/{key}", self.resource),
        ]:
            app.router.add_route(method, path, self._guarded(handler))
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._pusher = asyncio.create_task(self._push())

    async def _stop(self):
        self._pusher.cancel()
        await self._runner.cleanup()

    def _guarded(self, handler):
        """Wrap a handler with the outage, the check of the token, and any refusal that the test has planned."""

        async def guarded(request):
            """Answer a request, in Feishu's envelope."""
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            try:
                if self.down:
                    return web.Response(status=502, text="Bad Gateway")
                if handler not in (self.endpoint, self.token) and self.tokens.get(token, 0) < time.time():
                    raise Refusal(99991663, f"Invalid access token for authorization: {token}")
                if handler.__name__ in self.denied:
                    raise Refusal(*self.denied[handler.__name__])
                answer = await handler(request)
            except Refusal as refusal:
                return web.json_response(**refusal.answer)
            except ConnectionError:
                # The caller was killed, or a planned fault cuts the connection.
                if request.transport:
                    request.transport.abort()
                return web.Response()
            return web.json_response({"code": 0, "msg": "ok"} | answer) if isinstance(answer, dict) else answer

        return guarded

    async def _connect(self, request):
        """Serve one long connection."""
        if request.query.get("ticket") != TICKET or len(self.sockets) >= self.most_sockets:
            why = {"handshake-status": "514", "handshake-msg": "auth failed", "handshake-autherrcode": "1000040350"}
            return web.Response(status=400, headers=why)
        socket = web.WebSocketResponse(timeout=1)
        # The bot may be killed at any time.
        with suppress(ConnectionError):
            await socket.prepare(request)
            self.sockets.append(socket)
            self.connections += 1
            try:
                async for message in socket:
                    if message.type == WSMsgType.BINARY:
                        await self._take(socket, Frame.FromString(message.data))
            finally:
                self.sockets.remove(socket)
        return socket

    async def _take(self, socket, frame):
        """Answer a ping, or take the acknowledgement of an event."""
        headers = {each.key: each.value for each in frame.headers}
        if frame.method == 0 and headers["type"] == "ping" and frame.service == 7:
            self.pings += 1
            await socket.send_bytes(self._frame(0, b'{"PingInterval": 1}', type="pong"))
        elif json.loads(frame.payload)["code"] == 200:
            event = self._frames.pop(headers["message_id"])
            if time.monotonic() < self.presses.get(event, 0) and json.loads(frame.payload).get("data"):
                del self.presses[event]
            # An event that was sent twice may be acknowledged twice, and a press has left the list already.
            with suppress(ValueError):
                self.events.remove(event)

    def _frame(self, method, payload, **headers):
        frame = Frame(SeqID=0, LogID=0, service=7, method=method, payload=payload)
        for key, value in headers.items():
            frame.headers.add(key=key, value=str(value))
        return frame.SerializeToString()

    async def _push(self):
        """Send the events that are due. Each goes to one connection, and has a new id every time."""
        while True:
            await asyncio.sleep(0.01)
            for event in list(self.events):
                if event.kind == PRESS:
                    # A callback is tried only once.
                    self.events.remove(event)
                if self.sockets and (event.due <= time.monotonic() or event.socket not in self.sockets):
                    event.due = time.monotonic() + self.again * 2**event.tries
                    event.tries = min(event.tries + 1, 4)
                    event.socket = random.choice(self.sockets)
                    id_ = f"ev{next(self._ids)}"
                    self._frames[id_] = event
                    header = {"event_id": id_, "event_type": event.kind, "create_time": event.at, "app_id": APP}
                    data = json.dumps({"schema": "2.0", "header": header, "event": event.body}).encode()
                    pieces = [data[at : at + FRAGMENT] for at in range(0, len(data), FRAGMENT)]
                    # If the bot has gone, the event is sent again later.
                    with suppress(ConnectionError):
                        for n, piece in enumerate(pieces):
                            headers = {"type": "event", "message_id": id_, "trace_id": id_, "sum": len(pieces)}
                            await event.socket.send_bytes(self._frame(1, piece, seq=n, **headers))

    def _demand(self, holds, code, why):
        if not holds:
            self.refused.append(why)
            raise Refusal(code, why)

    def _found(self, request):
        message = self.messages.get(request.match_info["id"])
        if not message or message["deleted"]:
            raise Refusal(230011, "The message was withdrawn.")
        return message

    async def endpoint(self, request):
        """Give the address of the long connection."""
        if await request.json() != {"AppID": APP, "AppSecret": self.secret}:
            raise Refusal(1000040345, "app_id or app_secret is invalid", 200)
        url = f"{self.url.replace('http', 'ws')}/ws/v2?device_id=1&service_id=7&ticket={TICKET}"
        config = {"ReconnectCount": -1, "ReconnectInterval": 120, "ReconnectNonce": 30, "PingInterval": 1}
        return {"data": {"URL": url, "ClientConfig": config}}

    async def token(self, request):
        """Give an access token."""
        given = await request.json()
        if given["app_id"] != APP:
            raise Refusal(10003, "invalid param", 200)
        if given["app_secret"] != self.secret:
            raise Refusal(10014, f"app secret invalid: {given['app_secret']}", 200)
        token = f"t-stand-in-{next(self._ids)}"
        self.tokens[token] = time.time() + self.lifetime
        return {"tenant_access_token": token, "expire": self.lifetime}

    async def info(self, request):
        return {"bot": {"activate_status": 2, "app_name": NAMES[BOT], "open_id": BOT}}

    async def chat(self, request):
        """Describe a chat."""
        if request.match_info["id"].startswith(self.direct("")):
            return {"data": {"chat_mode": "p2p"}}
        usual = {"chat_mode": "group", "chat_type": "private", "user_count": "1", "bot_count": "1"}
        return {"data": usual | self.groups.get(request.match_info["id"], {})}

    async def members(self, request):
        return {"data": {"items": [{"member_id": id_, "name": name} for id_, name in NAMES.items() if id_ != BOT]}}

    async def message(self, request):
        """Give a message, and those that it forwards."""
        first = self._found(request)
        inner = [each for each in list(self.messages.values()) if each.get("upper_message_id") == first["message_id"]]
        return {"data": {"items": [first, *inner]}}

    async def resource(self, request):
        """Give a file of a message."""
        key = request.match_info["key"]
        message = self._found(request)
        if key not in message["body"]["content"] or not key.startswith(request.query["type"]):
            raise Refusal(234003, "File not in msg.")
        return web.Response(body=self._files[key][1])

    async def react(self, request):
        self.reactions.append((self._found(request)["message_id"], (await request.json())["reaction_type"]))
        return {"data": {"reaction_id": str(next(self._ids))}}

    async def upload(self, request):
        """Take a file of a size that Feishu allows."""
        form = await request.post()
        with form["file"].file as file:
            data = file.read()
        self._demand(data, 234010, "File's size can't be 0.")
        self._demand(len(data) <= 30 * 2**20, 234006, "The file size exceed the max value.")
        self._demand(form["file_type"] == "stream", 234001, "Invalid request param.")
        key = self.keep(data)
        self._files[key] = form["file_name"], data
        return {"data": {"file_key": key}}

    async def send(self, request):
        """Check and record a message or a reply, with the next planned fault if there is one."""
        raw = await request.read()
        given = await request.json()
        fault = self.faults.popleft() if self.faults else None
        if fault == "lost":
            raise ConnectionError
        if isinstance(fault, tuple):
            raise Refusal(*fault)
        answered = self._found(request) if request.match_info else {}
        self._demand(answered or request.query.get("receive_id_type") == "chat_id", 99992402, "field validation failed")
        chat = answered.get("chat_id") or given["receive_id"]
        kind = given["msg_type"]
        uuid = given.get("uuid")
        content = json.loads(given["content"])
        rows = content["zh_cn"]["content"] if kind == "post" else [[{"tag": "text", "text": "."}]]
        elements = [each for row in rows for each in row]
        self._demand(len(raw) <= LARGEST[kind], 230025, "The length of the message content reaches its limit.")
        self._demand(uuid is None or 0 < len(uuid) <= 50, 99992402, "field validation failed: uuid")
        self._demand(elements, 230001, "invalid message content")
        self._demand(all(element.get("text") for element in elements), 230001, "invalid message content")
        self._demand(all(len(row) == 1 for row in rows for e in row if e["tag"] == "code_block"), 230001, "code_block")
        if kind == "interactive":
            self._demand(content["schema"] == "2.0", 230099, "unsupported schema")
            self._demand(not elements_of(content, "action"), 230099, "unsupported tag")
            for text in [each["text"] for each in elements_of(content, "button")]:
                self._demand(text["tag"] == "plain_text", 230099, "the tag of a button's text")
                self._demand(0 < len(text["content"]) <= 100, 230099, "the length of a button's text")
        self._times[chat] = [at for at in self._times[chat] if time.monotonic() - at < 1]
        if len(self._times[chat]) >= self.rate:
            raise Refusal(99991400, "request trigger frequency limit", 429, {"x-ogw-ratelimit-reset": "1"})
        self._times[chat].append(time.monotonic())
        id_, until = self._uuids.get(uuid, ("", 0))
        if not uuid or until < time.time():
            id_ = self.store(kind, content.get("zh_cn", content), APP, chat)
            self._uuids[uuid] = id_, time.time() + 3600
            where = {"id": id_, "chat": chat, "answers": answered.get("message_id"), "content": content}
            if kind == "file":
                self.uploads.append(self._files[content["file_key"]])
            self.sent.append(given | where)
        if callable(fault):
            fault()
        if fault:
            raise ConnectionError
        return {"data": {"message_id": id_, "chat_id": chat}}
