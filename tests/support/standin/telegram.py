"""Telegram's Bot API on loopback, with its documented limits and errors."""

import itertools
import json
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .wire import form

TOKEN = "123456:AAH-stand-in-token-0451"
BOT = {"id": 123456, "is_bot": True, "first_name": "Stream", "username": "stream_bot"}
OWNER, ANN, BO = ({"id": n, "first_name": name} for n, name in ((11, "Ada"), (22, "Ann"), (33, "Bo")))


def units(text):
    return len(text.encode("utf-16-le")) // 2


def buttons_of(message):
    return [button for row in message.get("reply_markup", {}).get("inline_keyboard", ()) for button in row]


class Telegram:
    """The service, for the length of a `with` block. Methods in camel case are the Bot API's own.

    It answers 429 when two messages to one chat are less than `gap` seconds apart.
    """

    name = "telegram"
    OWNER = "11"
    ANN = "22"
    GROUP = "-1001"

    def __init__(self, gap=0):
        self.secrets = {"TELEGRAM_BOT_TOKEN": TOKEN}
        self.gap = gap
        self.token = TOKEN
        self.down = False
        self.sent = []
        self.actions = []
        self.refused = []
        self.moved = {}
        self.public = set()
        self.allowed = ()
        self.presses = {}  # These await their acknowledgement, and each has a deadline.
        self.members = {}
        self.files = {}
        self.uploads = []
        # The next sends meet these: a (status, answer), "lost" before it arrives, or "cut" after.
        self.faults = deque()
        self.on_fetch = lambda updates: None
        self.on_download = lambda: None
        self._updates = []
        self._last = {}
        self._poller = 0
        self._changed = threading.Condition()
        self.update_ids = itertools.count(1000)
        self._message_ids = itertools.count(1)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (Handler,), {"telegram": self}))
        self._server.handle_error = lambda *_: None  # Callers get killed.
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def say(self, text=None, who=None, chat=None, kind="message", **more):
        """Have someone send a message with any of Telegram's fields, and return it."""
        who = who or OWNER
        where = {"id": chat, "type": "supergroup"} if chat else {"id": who["id"], "type": "private"}
        message = {"message_id": next(self._message_ids), "date": int(time.time()), "chat": where, "from": who}
        if text:
            message["text"] = text
        message |= more
        self.members[chat] = self.members.get(chat, 2) + len(more.get("new_chat_members", ()))
        return self.emit(message, kind)

    def emit(self, message, kind="message"):
        """Queue an update for the bot."""
        with self._changed:
            self._updates.append({"update_id": next(self.update_ids), kind: message})
            self._changed.notify_all()
        return message

    def edit(self, message, text):
        """Change a message's text. It keeps its date."""
        self.emit(message | {"text": text, "edit_date": max(int(time.time()), message["date"])}, "edited_message")

    def post(self, text, who=None, group=None, file=None):
        """Say something to the bot, with a file or not. All four stand-ins have this method."""
        text = f"@stream_bot {text}" if group else text
        more = {}
        if file:
            name, data = file
            ref = f"f{len(self.files)}"
            self.files[ref] = data
            kind = "voice" if name == "voice.ogg" else "document"
            more = {"caption": text, kind: {"file_id": ref, "file_name": name, "file_size": len(data)}}
            text = None
        self.say(text, ANN if who == self.ANN else OWNER, group and int(group), **more)

    def press(self, label, who=None):
        """Press the newest button that has this label."""
        sent, button = [(each, b) for each in self.sent for b in buttons_of(each) if b["text"] == label][-1]
        chat = {"id": sent["chat_id"], "type": "private" if sent["chat_id"] > 0 else "supergroup"}
        message = {"message_id": self.sent.index(sent), "date": int(time.time()), "chat": chat, "from": BOT}
        press = {"id": str(next(self._message_ids)), "from": ANN if who == self.ANN else OWNER, "chat_instance": "1"}
        press |= {"message": message | {"text": sent["text"]}, "data": button["callback_data"]}
        self.presses[press["id"]] = time.monotonic() + 10
        with self._changed:
            if not self.allowed or "callback_query" in self.allowed:
                self._updates.append({"update_id": next(self.update_ids), "callback_query": press})
                self._changed.notify_all()

    def received(self, group=None):
        return self.texts(int(group or self.OWNER))

    @property
    def unacknowledged(self):
        return len(self._updates)

    def texts(self, chat=11):
        return [each["text"] for each in self.sent if each["chat_id"] == chat]

    def getMe(self):
        return BOT

    def getUpdates(self, offset=None, timeout=0, allowed_updates=()):
        """Drop the updates before the offset, and wait for more. A second poller ends the first one's wait."""
        with self._changed:
            self.allowed = allowed_updates
            self._poller += 1
            mine = self._poller
            self._updates = [each for each in self._updates if offset is None or each["update_id"] >= offset]
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._updates or self._poller != mine, min(timeout, 1))
            if self._poller != mine:
                raise Refusal(409, "Conflict: terminated by other getUpdates request")
            found = self._updates[:100]
        self.on_fetch(found)
        return found

    def answerCallbackQuery(self, callback_query_id):
        """Acknowledge a press, unless it is too old."""
        if time.monotonic() > self.presses.get(callback_query_id, 0):
            raise Refusal(400, "Bad Request: query is too old and response timeout expired or query ID is invalid")
        del self.presses[callback_query_id]
        return True

    def getChat(self, chat_id):
        return {"id": chat_id} | ({"username": "open_to_all"} if chat_id in self.public else {})

    def getChatMemberCount(self, chat_id):
        return self.members.get(chat_id, 2)

    def getFile(self, file_id):
        """Give the path of a file that a bot may download."""
        if file_id not in self.files:
            raise Refusal(400, "Bad Request: invalid file_id")
        if len(self.files[file_id]) > 20 * 2**20:
            raise Refusal(400, "Bad Request: file is too big")
        return {"file_id": file_id, "file_path": file_id}

    def sendDocument(self, chat_id, document, **more):
        """Record an upload of a size that Telegram takes."""
        if not 0 < len(document[1]) <= 50 * 2**20:
            self.refused.append("file size")
            raise Refusal(400, "Bad Request: file must be non-empty")
        self.uploads.append(document)
        return {"message_id": next(self._message_ids)}

    def sendChatAction(self, **given):
        self.actions.append(given)
        return True

    def _require(self, holds, why):
        if not holds:
            self.refused.append(why)
            raise Refusal(400, f"Bad Request: {why}")

    def sendMessage(self, chat_id, text, entities=(), **more):
        """Check and record a message, with the next planned fault if there is one."""
        fault = self.faults.popleft() if self.faults else None
        if fault == "lost":
            raise ConnectionError
        if isinstance(fault, tuple):
            raise Refusal(*fault)
        if chat_id in self.moved:
            raise Refusal(400, "Bad Request: group chat was upgraded", {"migrate_to_chat_id": self.moved[chat_id]})
        if time.monotonic() - self._last.get(chat_id, -60) < self.gap:
            raise Refusal(429, "Too Many Requests: retry after 1", {"retry_after": 1})
        self._require(text.strip(), "message text is empty")
        self._require(units(text) <= 4096, "message is too long")
        self._require(len(entities) <= 100, "can't parse entities")
        for entity in entities:
            end = entity["offset"] + entity["length"]
            self._require(0 <= entity["offset"] < end <= units(text), "can't parse entities")
        for button in buttons_of(more):
            self._require(button["text"], "BUTTON_DATA_INVALID")
            self._require(0 < len(button["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
        self._last[chat_id] = time.monotonic()
        self.sent.append({"chat_id": chat_id, "text": text, "entities": entities, **more})
        if callable(fault):
            fault()
        if fault:
            raise ConnectionError
        return {"message_id": next(self._message_ids)}


class Refusal(Exception):
    """An error of the API: a status, a description, and any parameters."""

    pass


class Handler(BaseHTTPRequestHandler):
    """This passes each request to the stand-in's method of the same name."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        """Serve a file."""
        self.telegram.on_download()
        data = self.telegram.files.get(self.path.removeprefix(f"/file/bot{self.telegram.token}/"))
        head = b"HTTP/1.1 %d X\r\ncontent-length: %d\r\n\r\n" % (404 if data is None else 200, len(data or b""))
        self.wfile.write(head + (data or b""))

    def do_POST(self):
        """Answer a call of the API."""
        data = self.rfile.read(int(self.headers["content-length"]))
        kind = self.headers["content-type"]
        given = json.loads(data) if kind == "application/json" else form(kind, data)
        token, _, method = self.path.removeprefix("/bot").partition("/")
        try:
            if self.telegram.down:
                raise Refusal(502, "Bad Gateway")
            if token != self.telegram.token:
                raise Refusal(401, "Unauthorized")
            status = 200
            answer = {"ok": True, "result": getattr(self.telegram, method)(**given)}
        except Refusal as refusal:
            status, description, *more = refusal.args
            answer = {"ok": False, "error_code": status, "description": description, "parameters": next(iter(more), {})}
        data = json.dumps(answer).encode()
        # The caller may have been killed.
        with suppress(ConnectionError):
            self.wfile.write(b"HTTP/1.1 %d X\r\ncontent-length: %d\r\n\r\n%b" % (status, len(data), data))
