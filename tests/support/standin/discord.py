"""Discord's gateway, REST API and file store on loopback, with their documented limits and errors."""

import asyncio
import json
import re
import socket
import threading
import time
import zlib
from collections import defaultdict, deque
from contextlib import suppress
from datetime import UTC, datetime

from aiohttp import web

from .discord_text import plain, units

TOKEN = "MTE4MDAwMDAwMDAw.GstAnd.stand-in-token-0451"
BOT = {"id": "900", "username": "stream", "bot": True}
GUILD = "500"
ROLE = "501"
VIEW = str(1 << 10)
CONTENT = 1 << 19
MEMBERS = 1 << 15  # This and CONTENT are among an application's flags.
LARGEST = 10 * 2**20


def now():
    return datetime.now(UTC).isoformat()


def buttons_of(message):
    return [button for row in message.get("components", ()) for button in row["components"]]


class Refusal(Exception):
    """An error of the API: a status, Discord's code and its message."""


class Session:
    """A gateway session. It keeps its events, so that it can be resumed on a new line."""

    def __init__(self, intents):
        self.intents = intents
        self.events = []
        self.line = None


class Discord:
    """The service, with one guild, for the length of a `with` block."""

    name = "discord"
    OWNER = "11"
    ANN = "22"
    GROUP = "600"

    def __init__(self):
        self.token = TOKEN
        self.secrets = {"DISCORD_BOT_TOKEN": TOKEN}
        self.flags = CONTENT | MEMBERS
        self.users = {"11": {"id": "11", "username": "ada", "global_name": "Ada"}, BOT["id"]: BOT}
        self.users["22"] = {"id": "22", "username": "ann", "global_name": "Ann"}
        self.members = {self.OWNER: [], BOT["id"]: [ROLE]}  # Whoever speaks in a group is added.
        self.roles = [{"id": GUILD, "name": "@everyone", "permissions": VIEW}]
        self.roles.append({"id": ROLE, "name": "Stream App", "permissions": "0", "tags": {"bot_id": BOT["id"]}})
        self.channels = {}
        self.messages = defaultdict(list)
        self.files = {}
        self.sent = []
        self.uploads = []
        self.refused = []
        self.typing = []
        self.downloads = []
        # The next sends meet these: a Refusal, "lost" before it arrives, or "cut" after.
        self.faults = deque()
        self.identified = 0
        self.resumed = 0
        self.closes_with = None
        self.heartbeat = 41_250
        self.on_history = lambda channel: None
        self.presses = {}  # These await their acknowledgement, and each has a deadline.
        self._sessions = {}
        self._nonces = {}
        self._sends = defaultdict(list)
        self._id = 0
        self._lock = threading.RLock()
        self._port = 0
        self.channel(self.GROUP)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.come_up()
        self.url = f"http://127.0.0.1:{self._port}"
        return self

    def __exit__(self, *_):
        self.go_down()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._held.close()

    def come_up(self):
        """Start to serve, on the same port as before."""

        async def start():
            self._runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.1)
            await self._runner.setup()
            await web.SockSite(self._runner, self._held).start()

        if not self._port:
            self._bind()
        self._run(start())

    def go_down(self):
        """Stop serving. The port is kept, so that nothing else answers there."""
        if self._runner.sites:
            self._run(self._runner.cleanup())
            self._bind()

    def drop(self, code=4000, forget=False):
        """Close the gateway's connections. A session that is forgotten cannot be resumed."""
        with self._lock:
            for session in self._sessions.values():
                self._push(session.line, code)
                session.line = None
            if forget:
                self._sessions.clear()

    def channel(self, id_, parent=None, archived=False):
        """Make a channel, or a thread if it has a parent, and return its id."""
        kind = {"type": 11, "parent_id": parent, "thread_metadata": {"archived": archived}}
        more = kind if parent else {"type": 0, "parent_id": "599", "permission_overwrites": []}
        return self.channels.setdefault(id_, {"id": id_, "guild_id": GUILD, **more})["id"]

    def direct(self, who):
        return self.channels.setdefault(f"70{who}", {"id": f"70{who}", "type": 1})["id"]

    def post(self, text, who=None, group=None, file=None):
        """Say something to the bot, with a file or not. All four stand-ins have this method."""
        more = {}
        if file:
            more["attachments"] = [self.attachment(*file)]
        if file and file[0] == "voice.ogg":
            # A voice note has no words, so in a group it can address the bot only by answering it.
            answers = {"type": 19, "referenced_message": {"author": BOT, "content": ""}} if group else {}
            return self.say("", who, group, flags=1 << 13, **more, **answers)
        return self.say(f"<@{BOT['id']}> {text or ''}".strip() if group else text or "", who, group, **more)

    def say(self, text, who=None, group=None, **more):
        """Have someone send a message with any of Discord's fields, and return it."""
        who = who or self.OWNER
        with self._lock:
            author = self.users.setdefault(who, {"id": who, "username": f"user{who}"})
            if group:
                self.members.setdefault(who, [])
            return self._create(self.channel(group) if group else self.direct(who), author, text, more)

    def press(self, label, who=None):
        """Press the newest button that has this label."""
        sent, button = [(each, b) for each in self.sent for b in buttons_of(each) if b["label"] == label][-1]
        channel = self.channels[sent["channel_id"]]
        user = {"user": self.users[who or self.OWNER]}
        with self._lock:
            id_ = self._snowflake()
            press = {"id": id_, "token": f"t{id_}", "type": 3, "channel": dict(channel)}
            press |= {"channel_id": channel["id"], "data": {"custom_id": button["custom_id"], "component_type": 2}}
            self.presses[id_] = time.monotonic() + 3
            press |= {"member": user} if "guild_id" in channel else user
            for session in self._sessions.values():
                self._event(session, "INTERACTION_CREATE", press)

    def update(self, message, **changes):
        """Change a message. Only new content marks it as edited."""
        with self._lock:
            message |= changes | ({"edited_timestamp": now()} if "content" in changes else {})
            self._dispatch("MESSAGE_UPDATE", message)

    def attachment(self, name, data):
        path = f"/attachments/{len(self.files)}"
        self.files[path] = data
        return {"id": str(len(self.files)), "filename": name, "size": len(data), "url": f"{self.url}{path}?hm=signed"}

    def contents(self, group=None):
        where = group or self.direct(self.OWNER)
        return [each["content"] for each in self.sent if each["channel_id"] == where and each.get("content")]

    def received(self, group=None):
        return [plain(each) for each in self.contents(group)]

    def _bind(self):
        self._held = socket.socket()
        self._held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._held.bind(("127.0.0.1", self._port))
        self._port = self._held.getsockname()[1]

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(20)

    def _snowflake(self):
        self._id = max(self._id + 1, int(time.time() * 1000 - 1_420_070_400_000) << 22)
        return str(self._id)

    def _create(self, channel, author, text, more):
        message = {"id": self._snowflake(), "type": 0, "channel_id": channel, "author": author, "content": text}
        message |= {"timestamp": now(), "edited_timestamp": None, "attachments": [], "embeds": []}
        message["mentions"] = [self.users[each] for each in re.findall(r"<@!?(\d+)>", text) if each in self.users]
        message |= {"mention_roles": re.findall(r"<@&(\d+)>", text)} | more
        self.messages[channel].append(message)
        self.channels[channel]["last_message_id"] = message["id"]
        self._dispatch("MESSAGE_CREATE", message)
        return message

    def _seen(self, message, with_content):
        """Return a message as the bot gets it, which without the content intent may be empty."""
        is_open = self.channels[message["channel_id"]]["type"] == 1 or BOT in (message["author"], *message["mentions"])
        return message | ({} if with_content or is_open else {"content": "", "attachments": [], "embeds": []})

    def _dispatch(self, kind, message):
        where = {"guild_id": GUILD} if "guild_id" in self.channels[message["channel_id"]] else {}
        for session in self._sessions.values():
            if session.intents & (1 << 9 if where else 1 << 12):
                self._event(session, kind, self._seen(message, session.intents & 1 << 15) | where)

    def _event(self, session, kind, data):
        session.events.append({"op": 0, "t": kind, "s": len(session.events) + 1, "d": data})
        self._push(session.line, session.events[-1])

    def _push(self, line, item):
        if line:
            self._loop.call_soon_threadsafe(line.put_nowait, item)

    async def _gateway(self, request):
        """Serve one connection of the gateway. Its queue holds events to send, or a code to close with."""

        async def write():
            deflate = zlib.compressobj()
            streams = request.query.get("compress") == "zlib-stream"
            # The bot may have been killed.
            with suppress(ConnectionError):
                while isinstance(item := await line.get(), dict):
                    text = json.dumps(item)
                    packed = deflate.compress(text.encode()) + deflate.flush(zlib.Z_SYNC_FLUSH)
                    if streams:
                        await ws.send_bytes(packed)
                    else:
                        await ws.send_str(text)
                closing.append(item)
                await ws.close(code=item)

        ws = web.WebSocketResponse(autoclose=False, timeout=1)
        line = asyncio.Queue()
        closing = []
        await ws.prepare(request)
        line.put_nowait({"op": 10, "d": {"heartbeat_interval": self.heartbeat}})
        writer = asyncio.create_task(write())
        try:
            async for frame in ws:
                with self._lock:
                    self._command(line, **json.loads(frame.data))
            if closing:
                await writer
        finally:
            writer.cancel()
        return ws

    def _command(self, line, op, d):
        """Answer a heartbeat (op 1), an identify (op 2) or a resume."""
        if op == 2:
            self.identified += 1
        if op == 1:
            self._push(line, {"op": 11})
        elif d["token"] != self.token or self.closes_with:
            self._push(line, self.closes_with or 4004)
        elif op == 2 and any(d["intents"] & i and not self.flags & f for i, f in ((1 << 15, CONTENT), (2, MEMBERS))):
            self._push(line, 4014)
        elif op == 2:
            if self.identified >= 1000:
                self.refused.append("1000 sessions in a day")
            id_ = f"s{self.identified}"
            session = Session(d["intents"])
            self._sessions[id_] = session
            session.line = line
            self._event(session, "READY", {"session_id": id_, "user": BOT, "resume_gateway_url": self._address})
        elif d["session_id"] in self._sessions:
            session = self._sessions[d["session_id"]]
            self.resumed = self.resumed + 1
            session.line = line
            for event in session.events[d["seq"] :]:
                self._push(line, event)
            self._event(session, "RESUMED", {})
        else:
            self._push(line, {"op": 9, "d": False})

    @property
    def _address(self):
        return f"ws://127.0.0.1:{self._port}/gateway"

    async def _handle(self, request):
        """Serve the gateway, a download or a call of the API."""
        if request.path == "/gateway":
            return await self._gateway(request)
        if not request.path.startswith("/api/v10/"):
            self.downloads.append(dict(request.headers))
            return web.Response(body=self.files.get(request.path), status=200 if request.path in self.files else 404)
        status = 200
        headers = {"Content-Type": "application/json", "Via": "1.1 google"}
        try:
            body, files = await self._body(request)
            if request.headers.get("Authorization") != f"Bot {self.token}":
                raise Refusal(401, 0, "401: Unauthorized")
            with self._lock:
                answer = self._answer(request.method, request.path.split("/")[3:], request.query, body, files, headers)
        except Refusal as refusal:
            status, code, message, *more = refusal.args
            answer = {"code": code, "message": message} | next(iter(more), {})
        except ConnectionError:
            if request.transport:
                request.transport.abort()
            return web.Response()
        if answer is None:
            return web.Response(status=204)
        return web.Response(status=status, body=json.dumps(answer).encode(), headers=headers)

    async def _body(self, request):
        if request.content_type != "multipart/form-data":
            return json.loads(await request.read() or "{}"), []
        parts = [(part.filename, bytes(await _whole(part))) async for part in await request.multipart()]
        return json.loads(parts[0][1]), parts[1:]

    def _answer(self, method, path, query, body, files, headers):
        """Return the body that answers a call of the API, or None for an empty one."""
        if path[0] == "channels" and path[1] not in self.channels:
            raise Refusal(404, 10003, "Unknown Channel")
        threads = [each for each in self.channels.values() if "thread_metadata" in each]
        archived = [each for each in threads if each["thread_metadata"]["archived"]]
        match method, *path:
            case "GET", "users", "@me":
                return BOT
            case "GET", "applications", "@me":
                return {"id": BOT["id"], "flags": self.flags}
            case "GET", "gateway", "bot":
                limit = {"total": 1000, "remaining": 1000 - self.identified, "reset_after": 14_400_000}
                return {"url": self._address, "shards": 1, "session_start_limit": limit | {"max_concurrency": 1}}
            case "POST", "users", "@me", "channels" if body["recipient_id"] in self.users:
                return self.channels[self.direct(body["recipient_id"])]
            case "POST", "users", "@me", "channels":
                raise Refusal(400, 50033, "Invalid Recipient(s)")
            case "GET", "channels", channel:
                return dict(self.channels[channel])
            case "GET", "channels", channel, "messages":
                return self._history(channel, **{name: int(value) for name, value in query.items()})
            case "POST", "channels", channel, "messages":
                return self._send(channel, body, files, headers)
            case "POST", "interactions", id_, token, "callback":
                self._require(body["type"] in (4, 5, 6, 7, 9), "not an answer to a component")
                if token != f"t{id_}" or time.monotonic() > self.presses.get(id_, 0):
                    raise Refusal(404, 10062, "Unknown interaction")
                del self.presses[id_]
                return None
            case "POST", "channels", channel, "typing":
                self.typing.append(channel)
                return None
            case "GET", "channels", channel, "threads", "archived", "public":
                return {"threads": [each for each in archived if each["parent_id"] == channel], "has_more": False}
            case "GET", "guilds", _, "threads", "active":
                return {"threads": [each for each in threads if each not in archived]}
            case "GET", "guilds", _:
                return {"id": GUILD, "owner_id": self.OWNER, "roles": self.roles}
            case "GET", "guilds", _, "roles":
                return self.roles
            case "GET", "guilds", _, "members" if self.flags & MEMBERS:
                found = [{"user": {"id": id_}, "roles": roles} for id_, roles in self.members.items()]
                return found[: int(query.get("limit", 1))]
            case "GET", "guilds", _, "members":
                raise Refusal(403, 50001, "Missing Access")
        self._require(False, f"no such call: {method} {'/'.join(path)}", 404, 0)

    def _require(self, holds, why, status=400, code=50035):
        if not holds:
            self.refused.append(why)
            raise Refusal(status, code, why)

    def _history(self, channel, limit=50, before=2**64, after=None):
        self._require(1 <= limit <= 100, "limit must be from 1 to 100")
        found = [each for each in self.messages[channel] if (after or 0) < int(each["id"]) < before]
        page = [self._seen(each, self.flags & CONTENT) for each in (found[:limit] if after else found[-limit:])]
        self.on_history(channel)
        return page[::-1]

    def _send(self, channel, body, files, headers):
        """Check and record a message, with the next planned fault if there is one."""
        fault = self.faults.popleft() if self.faults else None
        text = body.get("content") or ""
        if fault and fault != "cut":
            raise ConnectionError if fault == "lost" else fault
        self._limit(channel, headers)
        self._require(text.strip() or files, "Cannot send an empty message", code=50006)
        self._require(units(text) <= 2000, "content must be 2000 or fewer in length")
        self._require(len(str(body.get("nonce", ""))) <= 25, "nonce must be 25 or fewer in length")
        self._require(all(len(data) <= LARGEST for _, data in files), "Request entity too large", 413, 40005)
        rows = body.get("components", ())
        buttons = buttons_of(body)
        self._require(len(rows) <= 5, "too many rows")
        for row in rows:
            self._require(row["type"] == 1, "not a row")
            self._require(0 < len(row["components"]) <= 5, "a row's length")
        self._require(len({each["custom_id"] for each in buttons}) == len(buttons), "custom id cannot be duplicated")
        for button in buttons:
            self._require(button["type"] == 2, "not a button")
            self._require(button["style"] in (1, 2, 3, 4), "not a button that calls back")
            self._require(0 < len(button["label"]) <= 80, "the length of a button's label")
            self._require(0 < len(button["custom_id"]) <= 100, "the length of a button's custom id")
        answers = body.get("message_reference") or {"fail_if_not_exists": False}
        known = answers.get("message_id") in [each["id"] for each in self.messages[channel]]
        self._require(known or not answers.get("fail_if_not_exists", True), "Unknown message")
        if not (body.get("enforce_nonce") and body.get("nonce") in self._nonces):
            self._nonces[body.get("nonce")] = self._create(channel, BOT, text, {})
            self.sent.append(body | {"channel_id": channel})
            self.uploads += files
        if fault:
            raise ConnectionError
        return self._nonces[body.get("nonce")]

    def _limit(self, channel, headers, most=5, seconds=0.25):
        """Apply a rate limit, and tell it in headers as Discord does.

        Discord documents none for a channel, so this one is short, for speed.
        """
        sends = [at for at in self._sends[channel] if at > time.monotonic() - seconds]
        self._sends[channel] = sends
        if len(sends) >= most:
            raise Refusal(429, 0, "You are being rate limited.", {"retry_after": seconds, "global": False})
        sends.append(time.monotonic())
        told = {"Bucket": "send", "Limit": most, "Remaining": most - len(sends), "Reset-After": seconds}
        headers |= {f"X-RateLimit-{name}": str(value) for name, value in told.items()}


async def _whole(part):
    data = bytearray()
    while chunk := await part.read_chunk(2**16):
        data += chunk
    return data
