"""Small homes and exports in the other programs' formats, with made-up content."""

import json
import sqlite3
import zipfile
from contextlib import closing

import zstandard

T = 1_700_000_000  # 2023-11-14
MODEL_KEY = "sk-elsewhere-0451-model"
BOT_KEY = "654321:elsewhere-bot-0451"
TOOL_KEY = "elsewhere-0451-tool"
SKILL = "---\nname: hives\ndescription: Look after hives.\n---\nOpen the lid.\n"


def write(root, files):
    """Write files under a folder. Content that is neither text nor bytes is written as JSON."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def packed(*records):
    """Compress records with Zstandard, in one frame for each."""
    return b"".join(zstandard.compress(lines(record)) for record in records)


def zipped(path, files):
    """Write files into a zip archive, as `write` does into a folder."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return path


def contents(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def database(path, **tables):
    """Write an SQLite database with all its rows still in the WAL, as they are while its program runs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
        for name, (columns, *rows) in tables.items():
            connection.execute(f"CREATE TABLE {name} ({columns})")
            connection.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(rows[0]))})", rows)
        left = {each.name: each.read_bytes() for each in path.parent.glob(f"{path.name}*")}
    write(path.parent, left)


def event(id_, parent, role, text, n, **more):
    """Return a message as OpenClaw's transcripts hold it, `n` seconds after T."""
    content = text if role == "user" else [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
    message = {"role": role, "content": content, "timestamp": (T + n) * 1000, **more}
    return {"type": "message", "id": id_, "parentId": parent, "timestamp": "2023-11-14T22:13:20Z", "message": message}


def _openclaw_databases(root):
    """Write OpenClaw's transcripts and jobs, with much among them that must not be imported."""
    owner = {"__openclaw": {"senderIsOwner": True}}
    guest = {"senderIsOwner": False, "senderName": "owner"}
    events = [
        ("a", {"type": "session", "version": 4, "id": "a"}),
        ("a", event("1", None, "user", f"My sister keeps bees. My key is {MODEL_KEY}", 0, **owner)),
        ("a", event("2", "1", "assistant", "An answer that was asked for again.", 1)),
        ("a", event("3", "1", "assistant", "[[reply_to_current]] Fine bees.", 2)),
        ("a", event("4", "3", "toolResult", "A tool's output.", 3)),
        ("a", {"type": "reset", "id": "5", "parentId": "4"}),
        ("a", event("6", "5", "user", "I am a guest.", 4, __openclaw=guest)),
        ("a", event("7", "6", "user", "Wake up.", 5, provenance={"kind": "internal_system"})),
        ("b", event("1", None, "user", "I am allergic to walnuts.", 6, **owner)),
        ("c", event("1", None, "user", "The prompt of a job.", 7, **owner)),
    ]
    database(
        root / "agents/main/agent/openclaw-agent.sqlite",
        session_windows=[
            "session_id, session_key, chat_type",
            ("a", "agent:main:main", None),
            ("b", "agent:main:telegram:group:-1001", "group"),
            ("c", "agent:main:cron:1", None),
        ],
        transcript_events=[
            "session_id, seq, event_json, event_zstd",
            *(
                (id_, n, *((None, packed(each)) if n % 2 else (json.dumps(each), None)))
                for n, (id_, each) in enumerate(events)
            ),
        ],
    )
    jobs = [
        {"name": "hive", "schedule": {"kind": "cron", "expr": "0 8 * * 1"}, "payload": {"message": "Check the hives"}},
        {"name": "fast", "schedule": {"kind": "every", "everyMs": 1000}, "payload": {"message": "Too often"}},
        {"declarationKey": "upkeep", "schedule": {"everyMs": 10**7}, "payload": {"message": "Its own upkeep"}},
    ]
    database(root / "state/openclaw.sqlite", cron_jobs=["job_json", *((json.dumps(job),) for job in jobs)])


def openclaw(root, model_url, bot_url):
    """Write an OpenClaw home."""
    _openclaw_databases(root)
    about = (
        'Conversation info (untrusted metadata):\n```json\n{"sender_id": "%s"}\n```\n\n[Tue 2023-11-14 22:13 UTC] %s'
    )
    provider = {"baseUrl": model_url, "apiKey": "${LOCAL_KEY}", "api": "openai-completions"}
    config = {
        "gateway": {"port": 1},
        "models": {"providers": {"local": provider | {"models": [{"id": "stand-in", "contextWindow": 200_000}]}}},
        "agents": {
            "defaults": {
                "model": {"primary": "local/stand-in", "fallbacks": ["odd/one"]},
                "workspace": "/home/gone/.openclaw/work",
            }
        },
        "channels": {"telegram": {"botToken": BOT_KEY, "apiRoot": bot_url, "allowFrom": ["tg:11"]}, "signal": {}},
        "mcp": {
            "servers": {
                "clock": {"command": "true", "args": ["--utc"], "env": {"CLOCK_TOKEN": TOOL_KEY, "MODE": "quiet"}},
                "leaky": {"command": "true", "args": ["--api-key", "inline-0451-secret"]},
                "narrow": {"command": "true", "toolFilter": {"exclude": ["delete"]}},
            }
        },
    }
    return write(root, {
        "openclaw.json": f"// JSON5\n{json.dumps(config)[:-1]},}}",
        ".env": f'export LOCAL_KEY="{MODEL_KEY}"\nDATABASE=postgres://ada:inline-0451-word@db/farm\n',
        "agents/main/sessions/old.jsonl.reset.2023-11-14T00-00-00.000Z": lines(
            event("1", None, "user", about % (11, "I drive a tractor."), 8),
            event("2", "1", "user", about % (22, "I drive a bus."), 9),
        ) + b'{"type": "mess',
        "work/SOUL.md": "Be dry.\n", "work/AGENTS.md": "Answer in one line.\n", "work/USER.md": "Called Ada.\n",
        "work/MEMORY.md": f"- The gate is blue. {TOOL_KEY}\n", "work/memory/2023-11-14.md": "- It rained.\n",
        "work/HEARTBEAT.md": "# Tasks\n<!-- none -->\n- Look at the weather\n",
        "work/skills/hives/SKILL.md": SKILL, "work/skills/hives/bin/count": f"echo {TOOL_KEY}",
        "work/skills/hives/.netrc": "inline-0451", "work/skills/hives/login": "inline-0451-word",
    })  # fmt: skip


def hermes(root, model_url):
    """Write a Hermes home."""
    summary = "[CONTEXT COMPACTION] They spoke of bees.\n--- END OF CONTEXT SUMMARY ---\nAnd of wasps."
    rows = [
        ("cli", "user", "My sister keeps bees.", 0, 0, 1),
        ("cli", "assistant", "Fine bees.", 1, 0, 1),
        ("cli", "user", "Taken back.", 2, 0, 0),
        ("cli", "user", "My sister keeps bees.", 60, 1, 0),
        ("cli", "user", summary, 60.01, 1, 0),
        ("cli", "tool", "A tool's output.", 61, 1, 0),
        ("cli", "assistant", "Fine bees.", 90, 1, 0),
        ("mine", "user", '\0json:[{"type": "text", "text": "I drive a tractor."}, {"type": "image_url"}]', 100, 1, 0),
        ("mine", "user", '[Replying to: "I own a yacht."]\n\nReally?', 101, 1, 0),
        ("guest", "user", "I drive a bus.", 110, 1, 0),
        ("group", "user", "[Ann] I am allergic to walnuts.", 120, 1, 0),
        ("job", "user", "The prompt of a job.", 130, 1, 0),
    ]
    database(
        root / "state.db",
        sessions=[
            "id, source, user_id, chat_type",
            ("cli", "cli", None, None),
            ("mine", "telegram", "11", "dm"),
            ("guest", "telegram", "22", "dm"),
            ("group", "telegram", "11", "group"),
            ("job", "cron", None, None),
        ],
        messages=[
            "id, session_id, role, content, timestamp, active, compacted",
            *((n, id_, role, text, T + at, *rest) for n, (id_, role, text, at, *rest) in enumerate(rows)),
        ],
    )
    jobs = [
        {"name": "a", "prompt": "Look at the weather", "schedule": {"kind": "interval", "minutes": 120}},
        {"name": "b", "prompt": "Long ago", "schedule": {"kind": "once", "run_at": "2020-01-01T09:00:00+00:00"}},
        {"name": "scripted", "script": "x.sh", "schedule": {"kind": "interval", "minutes": 120}},
    ]
    return write(root, {
        "config.yaml": f"model: {{default: stand-in, provider: custom, base_url: '{model_url}', api_key: {MODEL_KEY}}}",
        ".env": "TELEGRAM_ALLOWED_USERS=11\n", "SOUL.md": "Be dry.", "cron/jobs.json": {"jobs": jobs},
        "memories/MEMORY.md": "The gate is blue.\n§\nThe barn is red.\nIt leaks.", "memories/USER.md": "Called Ada.",
        "skills/farm/hives/SKILL.md": SKILL, "skills/stock/SKILL.md": SKILL, "skills/.bundled_manifest": "stock:1\n",
    })  # fmt: skip


def nanobot(root, model_url):
    """Write a nanobot home."""

    def session(key, *said):
        stamped = (
            {"role": role, "content": text, "timestamp": f"2023-11-14T09:00:{n:02}"} | dict(more)
            for n, role, text, *more in said
        )
        return lines({"_type": "metadata", "key": key}, *stamped)

    job = {"id": "1", "schedule": {"kind": "every", "every_ms": 3_600_000}, "payload": {"message": "Check the hives"}}
    return write(root, {
        "config.json": {
            "agents": {"defaults": {"model": "stand-in", "provider": "auto", "context_window_tokens": 50_000}},
            "providers": {"openai": {"apiKey": None}, "custom": {"apiBase": model_url, "apiKey": "none"}},
            "channels": {"sendProgress": True, "telegram": {"enabled": False, "token": BOT_KEY, "allowFrom": ["11"]}},
        },
        "sessions/1/Y2xpOmRpcmVjdA.jsonl": session(
            "cli:direct",
            (0, "user", "My sister keeps bees.\n\n[Runtime Context]\nIt is noon.\n[/Runtime Context]"),
            (1, "assistant", "Fine bees."),
            (2, "user", "The prompt of a job.", ("_automation_turn", True)),
        ),
        "sessions/1/dGVsZWdyYW06MTE.jsonl": session("telegram:11", (3, "user", "I drive a tractor.")),
        "sessions/1/dGVsZWdyYW06MjI.jsonl": session("telegram:22", (4, "user", "I drive a bus.")),
        "workspace/sessions/telegram_-1001.jsonl": session("telegram:-1001", (5, "user", "I am allergic to walnuts.")),
        "workspace/memory/history.jsonl": lines({"timestamp": "2023-11-14 10:00", "content": "They spoke of wasps."}),
        "workspace/memory/MEMORY.md": "- The gate is blue.", "workspace/SOUL.md": "Be dry.",
        "workspace/cron/action.jsonl": lines({"action": "add", "params": job}),
    })  # fmt: skip


def dsh(root):
    """Write a DSH home, with an older log, a torn frame and a sub-agent's session."""

    def said(n, text, kind="user", op="append"):
        data = {"id": f"m{n}", "content": [{"type": "text", "text": text}], "source": {"kind": kind}}
        sort = "user/message"
        if kind == "model":
            sort = "assistant/message"
            data = {"message": data}
        return {"type": sort, "seq": n, "time": (T + n) * 1000, "data": data, "surfaceOp": op}

    head = {"type": "session", "version": 3, "id": "a", "createdAt": 1, "delegationDepth": 0}
    log = [said(0, "My sister keeps bees."), said(1, "Fine bees.", "model"), said(2, "A plug-in's.", "plugin")]
    return write(root, {
        "sessions/--farm--/a/session.jsonl.zstd": packed(head, said(9, "In an older version of the log.")),
        "sessions/--farm--/a/session.v3.jsonl.zstd":
            packed(head, *log, said(3, "A summary.", op={"op": "replace"})) + packed(said(4, "Torn."))[:-9],
        "talks.db": b"SQLite format 3\0".ljust(68, b"\0") + b"DSHP", "AGENTS.md": "Answer in one line.",
        "sessions/--farm--/b/session.v3.jsonl.zstd": packed(head | {"delegationDepth": 1}, said(5, "For a sub-agent.")),
    })  # fmt: skip


def chat(*texts, at=T):
    """Return a conversation as ChatGPT exports it, in which the owner and the assistant speak by turns."""
    mapping = {"root": {"message": None, "parent": None}}
    parent = "root"
    for n, text in enumerate(texts):
        content = text if isinstance(text, dict) else {"content_type": "text", "parts": [text]}
        message = {"author": {"role": ("user", "assistant")[n % 2]}, "create_time": at + n, "content": content}
        id_ = f"{at}-{n}"
        mapping[id_] = {"message": message | {"recipient": "all"}, "parent": parent}
        parent = id_
    return {"title": "Talk", "create_time": at, "mapping": mapping, "current_node": parent}
