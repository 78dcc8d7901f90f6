"""Slack's Web API, file host and Socket Mode on loopback, with their documented limits and errors."""

import asyncio
import html
import itertools
import json
import logging
import mimetypes
import re
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path

import yaml
from aiohttp import WSMsgType, web

BOT_TOKEN = "xoxb-1-stand-in-bot-0451"
APP_TOKEN = "xapp-1-stand-in-app-0451"
MANIFEST = yaml.safe_load((Path(__file__).parents[3] / "src/samestream/channels/slack/app.yaml").read_text())
SCOPES = {
    "chat.postMessage": "chat:write", "conversations.open": "im:write", "users.info": "users:read",
    "reactions.add": "reactions:write", "reactions.remove": "reactions:write", "files.info": "files:read",
    "files.getUploadURLExternal": "files:write", "files.completeUploadExternal": "files:write",
    "conversations.history": "{}:history", "conversations.replies": "{}:history",
    "conversations.info": "{}:read", "conversations.members": "{}:read",
}  # fmt: skip
BLOCKS = {"rich_text_section", "rich_text_quote", "rich_text_preformatted"}


def units(text):
    return len(text.encode("utf-16-le")) // 2


def is_button(element):
    """Tell whether an element is a button within Slack's limits."""
    lengths = (element["text"]["text"], 75), (element["action_id"], 255), (element["value"], 2000)
    kinds = element["type"], element["text"]["type"]
    return kinds == ("button", "plain_text") and all(0 < len(text) <= most for text, most in lengths)


class Refusal(Exception):
    """An error of the API, and what else its answer holds."""


class Slack:
    """The service, for the length of a `with` block. A method such as `auth_test` is the API's `auth.test`.

    It answers 429 when two posts to one chat are less than `gap` seconds apart. The bot has the scopes and the events
    of src/samestream/channels/slack/app.yaml.
    """

    name = "slack"
    OWNER = "U0ADA"
    ANN = "U0ANN"
    BOT = "U0BOT"
    GROUP = "C0GROUP"
    PRIVATE = "C0PRIVATE"

    def __init__(self, gap=0):
        self.secrets = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
        self.gap = gap
        self.page = 100
        self.resend_after = 3
        self.down = False  # The API answers 503.
        self.deaf = False  # The sockets stay open, and answer nothing.
        self.scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.events = set(MANIFEST["settings"]["event_subscriptions"]["bot_events"])
        self.names = {self.OWNER: "Ada", self.ANN: "Ann", self.BOT: "stream"}
        self.members = {self.GROUP: [self.BOT, self.OWNER, self.ANN], self.PRIVATE: [self.BOT, self.OWNER]}
        self.private = {self.PRIVATE}
        self.presses = {}  # These await their acknowledgement, and each has a deadline.
        self.sent = []
        self.uploads = []
        self.refused = []
        self.calls = []
        self.reactions = []
        self.downloads = []
        # The next calls of each method meet these: an error, a response, "lost", "cut", or a function to call after.
        self.faults = defaultdict(deque)
        self.messages = defaultdict(list)
        self.files = {}
        self.sockets = []
        self.unacknowledged = {}
        self.resent = 0
        self._last = {}
        self._tickets = set()
        self._ids = itertools.count(1)
        self._clock = 0
        self._lock = threading.RLock()

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._do(self._start())
        return self

    def __exit__(self, *_):
        self._do(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def post(self, text, who=None, group=None, file=None):
        """Say something to the bot, with a file or not. All four stand-ins have this method."""
        text = (f"<@{self.BOT}> " if group else "") + html.escape(text or "", quote=False)
        more = {"subtype": "file_share", "files": [self.file(*file, who)]} if file else {}
        return self.say(text, who, group, **more)

    def received(self, group=None):
        return [each["plain"] for each in self.sent if each["channel"] == (group or self.direct())]

    def direct(self, who=None):
        return "D" + (who or self.OWNER)[1:]

    def say(self, text, who=None, group=None, **more):
        """Have someone send a message in Slack's own markup, and return it."""
        chat = group or self.direct(who)
        with self._lock:
            message = {"type": "message", "user": who or self.OWNER, "text": text, "ts": self._now()} | more
            first = self._find(chat, more.get("thread_ts"))
            if first:
                first |= {"thread_ts": first["ts"], "latest_reply": message["ts"]}
                message["parent_user_id"] = first["user"]
            self.messages[chat].append(message)
            self.emit(message, chat)
        return message

    def change(self, message, group=None, **changes):
        """Change a message. Only a new text marks it as edited."""
        before = dict(message)
        now = self._now()
        message |= changes | ({"edited": {"user": message["user"], "ts": now}} if "text" in changes else {})
        event = {"type": "message", "subtype": "message_changed", "message": message, "previous_message": before}
        self.emit(event | {"hidden": True, "ts": now}, group or self.direct(message["user"]))

    def file(self, name, data, who=None, **more):
        """Keep a file for download, and return what Slack says about it."""
        id_ = f"F{next(self._ids)}"
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        about = {"id": id_, "name": name, "size": len(data), "mimetype": kind, "user": who or self.OWNER}
        about |= {"mode": "hosted", "url_private_download": f"{self.url}/files-pri/{id_}"} | more
        self.files[id_] = about | ({"subtype": "slack_audio"} if name == "voice.ogg" else {}), data
        return self.files[id_][0]

    def command(self, text, who=None, group=None):
        """Send the bot's slash command."""
        given = {"command": MANIFEST["features"]["slash_commands"][0]["command"], "trigger_id": self._now()}
        given |= {"text": text, "user_id": who or self.OWNER, "channel_id": group or self.direct(who)}
        self._push("slash_commands", given)

    def press(self, label, who=None):
        """Press the newest button that has this label."""
        sent, button = [(each, b) for each in self.sent for b in each["buttons"] if b["text"]["text"] == label][-1]
        given = {"type": "block_actions", "user": {"id": who or self.OWNER}, "channel": {"id": sent["channel"]}}
        given |= {"trigger_id": self._now(), "message": self._find(sent["channel"], sent["ts"])}
        if MANIFEST["settings"]["interactivity"]["is_enabled"]:
            self._push("interactive", given | {"actions": [button | {"action_ts": self._now()}]})

    def emit(self, event, chat):
        """Send an event, if the bot has subscribed to its kind."""
        kind = f"message.{self._kind(chat)}" if event["type"] == "message" else event["type"]
        if kind in self.events:
            self._push("events_api", {"event": {"channel": chat, "event_ts": event.get("ts") or self._now()} | event})

    def dismiss(self, reason="warning"):
        """Give the open sockets notice, after which they get no more events."""
        self._do(self._each(lambda socket: socket.send_json({"type": "disconnect", "reason": reason})))

    def drop(self):
        self._do(self._each(lambda socket: socket.close()))

    def auth_test(self):
        return {"user": self.names[self.BOT], "user_id": self.BOT, "bot_id": "B0BOT", "team_id": "T0"}

    def apps_connections_open(self):
        ticket = str(next(self._ids))
        self._tickets.add(ticket)
        return {"url": f"ws{self.url[4:]}/link?ticket={ticket}"}

    def users_info(self, user):
        if user not in self.names:
            raise Refusal("user_not_found")
        return {"user": {"id": user, "name": user.lower(), "profile": {"display_name": self.names[user]}}}

    def conversations_open(self, users):
        return {"channel": {"id": self.direct(self.users_info(users)["user"]["id"])}}

    def conversations_info(self, channel):
        return {
            "channel": {"id": channel, "is_private": channel in self.private, "is_member": True, "is_shared": False}
        }

    def conversations_members(self, channel, **paging):
        return self._paged("members", self.members[channel], **paging)

    def conversations_history(self, channel, oldest=0, **paging):
        """Give a page of a chat, newest first, without the replies in its threads."""
        shown = [
            each
            for each in reversed(self.messages[channel])
            if each.get("thread_ts", each["ts"]) == each["ts"] or each.get("subtype") == "thread_broadcast"
        ]
        return self._paged("messages", [each for each in shown if float(each["ts"]) > float(oldest)], **paging)

    def conversations_replies(self, channel, ts, oldest=0, **paging):
        """Give a page of a thread, with its first message."""
        first = self._find(channel, ts)
        if not first:
            raise Refusal("thread_not_found")
        replies = [each for each in self.messages[channel] if each.get("thread_ts") == ts and each is not first]
        return self._paged("messages", [first, *(e for e in replies if float(e["ts"]) > float(oldest))], **paging)

    def reactions_add(self, channel, timestamp, name, how="add"):
        """Record a reaction to a message that exists."""
        if not self._find(channel, timestamp):
            raise Refusal("message_not_found")
        self.reactions.append((how, timestamp, name))

    def reactions_remove(self, **given):
        self.reactions_add(how="remove", **given)

    def chat_postMessage(self, channel, text="", blocks="[]", **more):
        """Check and record a message."""
        if time.monotonic() - self._last.get(channel, -60) < self.gap:
            raise Refusal("ratelimited")
        parsed = json.loads(blocks)
        pieces = [piece for block in parsed if block["type"] != "actions" for piece in block["elements"]]
        buttons = [button for block in parsed if block["type"] == "actions" for button in block["elements"]]
        leaves = [leaf for piece in pieces for leaf in piece["elements"]]
        self._require(text.strip() or leaves, "no_text")
        self._require(units(text) <= 4000, "msg_too_long")
        self._require(len(parsed) <= 50, "invalid_blocks")
        for piece in pieces:
            self._require(piece["type"] in BLOCKS, "invalid_blocks")
            self._require(piece["elements"], "invalid_blocks")
        for leaf in leaves:
            self._require(leaf.get("text"), "invalid_blocks")
            self._require(leaf["type"] in ("text", "link"), "invalid_blocks")
            self._require({*leaf.get("style", ())} <= {"bold", "italic", "strike", "code"}, "invalid_blocks")
        self._require(len({button["action_id"] for button in buttons}) == len(buttons), "invalid_blocks")
        self._require(len(buttons) <= 25, "invalid_blocks")
        self._require(all(map(is_button, buttons)), "invalid_blocks")
        self._require(len(blocks) <= 13_000, "msg_blocks_too_long")
        lines = ["".join(leaf["text"] for leaf in piece["elements"]) for piece in pieces]
        plain = "\n".join(lines) or html.unescape(text)
        self._last[channel] = time.monotonic()
        pings = re.findall(r"<[@!][^>]+>", text)
        thread = {name: more[name] for name in more.keys() & {"thread_ts"}}
        ts = self.say(text, self.BOT, channel, bot_id="B0BOT", **thread)["ts"]
        more["buttons"] = buttons
        self.sent.append({"channel": channel, "ts": ts, "plain": plain, "pieces": pieces, "pings": pings} | more)
        return {"ts": ts}

    def files_info(self, file):
        if file not in self.files:
            raise Refusal("file_not_found")
        return {"file": self.files[file][0]}

    def files_getUploadURLExternal(self, filename, length):
        """Begin an upload."""
        if not int(length):
            raise Refusal("missing_argument")
        id_ = self.file(filename, b"", self.BOT, size=int(length))["id"]
        return {"file_id": id_, "upload_url": f"{self.url}/upload/{id_}"}

    def files_completeUploadExternal(self, files, channel_id, **thread):
        """Share the uploaded files in a chat."""
        for about, data in [self.files[each["id"]] for each in json.loads(files)]:
            if len(data) != about["size"]:
                raise Refusal("file_not_found")
            self.say("", self.BOT, channel_id, subtype="file_share", files=[about], **thread)
            self.uploads.append((about["name"], data))

    def _require(self, holds, why):
        if not holds:
            self.refused.append(why)
            raise Refusal(why)

    def _now(self):
        with self._lock:
            self._clock = max(self._clock + 1, time.time_ns() // 1000)
            return f"{self._clock // 10**6}.{self._clock % 10**6:06}"

    def _find(self, chat, ts):
        return next((each for each in self.messages[chat] if each["ts"] == ts), None)

    def _kind(self, chat):
        if chat.startswith("D"):
            return "im"
        return "groups" if chat in self.private else "channels"

    def _paged(self, field, found, limit=100, cursor=0):
        """Return one page. The cursor counts from the end, so that a new message in a history does not shift it."""
        start = len(found) - int(cursor) if cursor else 0
        end = start + min(int(limit), self.page)
        left = max(len(found) - end, 0)
        return {field: found[start:end], "has_more": bool(left), "response_metadata": {"next_cursor": str(left or "")}}

    def _do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _push(self, kind, payload):
        """Send an envelope over the socket. With no socket open, it is lost."""
        if self.sockets:
            envelope = json.loads(json.dumps({"envelope_id": f"e{next(self._ids)}", "type": kind, "payload": payload}))
            self.unacknowledged[envelope["envelope_id"]] = envelope
            if kind == "interactive":
                self.presses[envelope["envelope_id"]] = time.monotonic() + 3
            asyncio.run_coroutine_threadsafe(self._deliver(envelope), self._loop)

    async def _deliver(self, envelope):
        """Send an envelope. An event is sent up to four times, until it is acknowledged."""
        for attempt in range(4 if envelope["type"] == "events_api" else 1):
            if envelope["envelope_id"] not in self.unacknowledged:
                return
            if self.sockets and not self.deaf:
                if attempt > 0:
                    self.resent += 1
                # If the bot has gone, the envelope is sent again after the pause.
                with suppress(ConnectionError):
                    await self.sockets[-1].send_json(envelope | {"retry_attempt": attempt})
            await asyncio.sleep(self.resend_after)

    async def _each(self, do):
        sockets = self.sockets
        self.sockets = []
        for socket in sockets:
            await do(socket)

    async def _start(self):
        """Serve the API, the file host and the sockets."""
        app = web.Application(client_max_size=2**30)
        app.router.add_post("/api/{method}", self._api)
        app.router.add_post("/upload/{id}", self._upload)
        app.router.add_get("/files-pri/{id}", self._download)
        app.router.add_get("/link", self._link)
        # Callers get killed, which aiohttp would log.
        quiet = logging.Logger("stand-in", logging.CRITICAL)
        self._runner = web.AppRunner(app, access_log=None, logger=quiet, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _stop(self):
        await self._runner.cleanup()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _admit(self, method, token, chat):
        """Refuse a call that the token, its scopes or the bot's membership does not allow."""
        if token not in self.secrets.values():
            raise Refusal("invalid_auth")
        if token.startswith("xapp") != (method == "apps.connections.open"):
            raise Refusal("not_allowed_token_type")
        if method in SCOPES:
            scope = SCOPES[method].format(self._kind(chat))
            if scope not in self.scopes:
                raise Refusal("missing_scope", {"needed": scope})
        if chat and chat not in (*self.members, *map(self.direct, self.names)):
            raise Refusal("channel_not_found")
        if chat in self.members and self.BOT not in self.members[chat]:
            raise Refusal("not_in_channel")

    async def _api(self, request):
        """Answer a call of the API, with the next fault that is planned for its method if there is one."""
        method = request.match_info["method"]
        given = dict(await request.post())
        self.calls.append((method, given))
        fault = self.faults[method].popleft() if self.faults[method] else None
        if self.down:
            return web.Response(status=503, text="Unavailable")
        if isinstance(fault, web.Response):
            return fault
        try:
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            self._admit(method, token, given.get("channel") or given.get("channel_id") or "")
            if isinstance(fault, str) and fault != "cut":
                raise Refusal(fault)
            with self._lock:
                answer = {"ok": True} | (getattr(self, method.replace(".", "_"))(**given) or {})
        except Refusal as refusal:
            answer = {"ok": False, "error": refusal.args[0]} | dict(*refusal.args[1:])
        body = json.dumps(answer)
        limited = answer.get("error") == "ratelimited"
        if callable(fault):
            fault()
        if fault in ("lost", "cut"):
            request.transport.abort()
        headers = {"x-oauth-scopes": ",".join(self.scopes)} | ({"Retry-After": "1"} if limited else {})
        return web.json_response(text=body, status=429 if limited else 200, headers=headers)

    async def _upload(self, request):
        if self.faults["upload"]:
            return self.faults["upload"].popleft()
        id_ = request.match_info["id"]
        self.files[id_] = self.files[id_][0], await request.read()
        return web.Response(text="OK")

    async def _download(self, request):
        token = request.headers.get("Authorization")
        self.downloads.append(token)
        if self.faults["download"]:
            return self.faults["download"].popleft()
        if token != f"Bearer {self.secrets['SLACK_BOT_TOKEN']}":
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        about, data = self.files[request.match_info["id"]]
        return web.Response(body=data, content_type=about["mimetype"])

    async def _link(self, request):
        """Serve one socket, for a ticket that is good once."""
        if self.down or request.query.get("ticket") not in self._tickets:
            return web.Response(status=503)
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(autoping=False, timeout=0.5)
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets.append(socket)
        try:
            async for frame in socket:
                if frame.type == WSMsgType.PING and not self.deaf:
                    await socket.pong(frame.data)
                elif frame.type == WSMsgType.TEXT and not self.deaf:
                    id_ = frame.json()["envelope_id"]
                    self.unacknowledged.pop(id_, None)
                    if time.monotonic() < self.presses.get(id_, 0):
                        del self.presses[id_]
        finally:
            self.sockets = [each for each in self.sockets if each is not socket]
        return socket
