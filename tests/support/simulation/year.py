"""A seeded year of a whole life: the canaries' moves, and chat apps, work, faults, crashes and a move besides.

The seed fixes the moves. What the resident does at the same time can still come in another order.
"""

import base64
import itertools
import json
import re
import shutil
import sqlite3
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from http.client import HTTPException
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from unittest.mock import patch

from support.actions import DAY, HOUR, act, waiting
from support.chat_apps import channel_table
from support.http_caller import Caller
from support.life import dumped, is_gone, wait_for
from support.simulation.canaries import CANARY, CONTRACTS, Heard, Run, in_room
from support.simulation.memory_moves import MemoryMoves
from support.simulation.note_keeper import INVENTED, notes_in
from support.simulation.promises import UNSAID, Promises, demand
from support.simulation.safety_moves import SafetyMoves
from support.standin import Answer, Fault, Raw, StandIn, discord, feishu, slack, telegram
from support.standin.server import side_turn_of

SERVICES = {telegram: telegram.Telegram, discord: discord.Discord, feishu: feishu.Feishu, slack: slack.Slack}
FAULTS = [
    Fault(402, "no credit"), Fault(500, "oops"), Fault(429, "slow down", {"retry-after": "1"}), Raw("data: {\n\n"),
    Fault(400, {"error": {"message": "prompt is too long"}}), Answer("Half a", cut=True), Answer(""),
]  # fmt: skip
# These are the points at which `move in`, the command that finishes a move, and `move release` are killed.
MOVE_IN_KILL_POINTS = [
    "before:custody.restore._write_members", "after:ledger.audit.copy_entries", "after:custody.restore._write_members",
    "after:ledger.database.Database.assign_site_id", "after:custody.restore.restore_home",
]  # fmt: skip
MOVE_FINISH_KILL_POINTS = ["before:custody.move.take_over", "after:custody.move.take_over"]
MOVE_RELEASE_KILL_POINTS = ["before:ledger.sqlite.remove", "after:ledger.sqlite.remove", "after:custody.restore.clear"]
HOOK_SECRET = "hook-0451-abcdef"


def last_seq_sql(kind):
    return f"(SELECT max(seq) FROM entries WHERE kind = '{kind}')"


DROPPABLE_ROWS_SQL = f"""
    SELECT seq FROM bench WHERE until IS NULL AND kind IN ('message', 'reply') AND seq < {last_seq_sql("reply")}
        AND bench = (SELECT bench FROM entries WHERE seq = {last_seq_sql("model_request")})
"""
OWNERS_TURN = "the agent, in a turn of yours"
LAST_MESSAGE_IS_WEBHOOK_SQL = f"""
    SELECT 1 FROM bodies WHERE seq = {last_seq_sql("message")} AND CAST(content AS TEXT) LIKE '%"hook:ci"%'
"""
MESSAGE_COUNT_SQL = "SELECT count(*) FROM entries WHERE kind = 'message' AND actor != 'resident'"
MESSAGES_WITH_TEXT_SQL = (
    "SELECT seq, visit FROM entries JOIN bodies USING (seq) WHERE kind = 'message' AND CAST(content AS TEXT) LIKE ?"
)
OPEN_TASKS_SQL = "SELECT 1 FROM agenda WHERE kind = 'task' AND open"
UNFINISHED_WORK_SQL = """
    SELECT 'message', seq FROM inbox WHERE outcome IS NULL
    UNION SELECT 'delivery', seq FROM outbox
    UNION SELECT 'closing', visit FROM entries JOIN visits ON visits.seq = visit WHERE kind = 'closing' AND open
    UNION SELECT 'request', seq FROM entries
        WHERE kind = 'model_request' AND seq > (SELECT coalesce(max(seq), 0) FROM entries WHERE kind = 'usage')
    UNION SELECT kind, agenda.seq FROM agenda
        JOIN (SELECT seq, nullif(CAST(content AS TEXT), '') AS body FROM bodies) AS marks ON marks.seq = mark
        WHERE open AND (json_extract(body, '$.state') IN ('approved', 'begun', 'running')
        OR json_extract(body, '$.state') = 'active'
        AND (json_extract(body, '$.due') <= ? OR json_extract(body, '$.extra')))
"""


def live_year(new_home, seed, steps=72, without="", is_about_memory=False):
    """Live one year, and return it."""
    with new_year(new_home, seed, without) as year:
        year.live(steps, is_about_memory)
    return year


@contextmanager
def new_year(new_home, seed, without=""):
    """Begin a year with stand-ins for two models and four chat apps."""
    with ExitStack() as stack:
        models = [stack.enter_context(StandIn()) for _ in range(2)]
        year = Year(new_home, *models, [stack.enter_context(each()) for each in SERVICES.values()], seed, without)
        # The chat apps' clocks go with the resident's.
        for module in SERVICES:
            stack.enter_context(patch.object(module, "time", SimpleNamespace(**vars(time) | year.clocks)))
        stack.enter_context(patch.object(discord, "now", lambda: datetime.fromtimestamp(year.now, UTC).isoformat()))
        yield year


class Year(Run):
    """A run that lasts a year, and records what the promises need to know.

    `said`, `attached` and `places` hold each message, its file and its chat. `by_hand` and `touched` hold the owner's
    edits. `allowed` names the actions that have leave to run. The model must call `next_tool`, or make `next_calls`.
    The owner has asked to erase the messages that hold any of the texts in `erasing`. `briefs` has the brief of the
    task that a message steers, and `askers` has, for the visit of each task, the visit that asked for it.
    """

    def __init__(self, new_home, cloud, local, apps, seed, without):
        life = new_home("home")
        self.new_home = new_home
        self.apps = apps
        self.marks_folder = life.path.parent / "marks"  # Each run of the one action leaves a file there.
        self.marks_folder.mkdir()
        tables = [channel_table(app) for app in apps]
        tables.append(
            f'[actions.mark]\ncommand = ["mktemp", "{{name}}.XXXX"]\nfolder = "{self.marks_folder}"\nrisk = "low"'
        )
        hook = f'[webhooks.ci]\nsecret_env = "CI_HOOK"\ntrust = "{["session", "continuity"][seed // 2 % 2]}"'
        secrets = {name: value for app in apps for name, value in app.secrets.items()} | {"CI_HOOK": HOOK_SECRET}
        life.write("secrets.toml", "".join(f'{name} = "{value}"\n' for name, value in secrets.items()))
        self.said = []
        self.places = {}
        self.by_hand = set()
        self.forebears = {}  # For a canary, this has those that its line held before the owner edited it.
        self.allowed = set()
        self.grant_ends_at = 0
        self.room_visits = {}
        self.received_counts = {}
        self.serial = itertools.count()
        self.current_move = ""
        self.attached = {}
        self.touched = {}
        self.erasing = ()
        self.next_tool = None
        self.next_calls = []
        self.next_hold = None
        self.briefs = {}
        self.askers = {}
        self.memory = MemoryMoves(self)
        self.safety = SafetyMoves(self)
        tables += ['arguments = { name = "string" }', hook]
        api = "anthropic" if seed % 5 in (2, 4) else "openai"
        super().__init__(life, cloud, local, seed, without, "\n".join(tables), api)
        self.clocks = {"time": lambda: self.now, "time_ns": lambda: int(self.now * 1e9)}
        self.caller = Caller(life)
        self.promises = Promises(self)

    @property
    def now(self):
        return time.time() + self.world.ahead

    @property
    def head(self):
        return self.life.sql("SELECT max(seq) FROM entries")[0][0]

    # The model

    def answer(self, body):
        """Answer as a run does, with more kinds of calls. Each reply gets a number by which it can be followed."""
        answer = super().answer(body)
        whim = self.whim
        number = next(self.serial)
        # Anthropic's signature binds all that came before, so thinking tests the prefix.
        if "system" in body and whim.random() < 0.5:
            answer = replace(answer, thinking="Hm.")
        if self.next_hold:
            answer = replace(answer, hold=self.next_hold)
            self.next_hold = None
        if self.next_calls and "tools" in body:
            calls = self.next_calls
            self.next_calls = []
            return replace(answer, text="", calls=calls)
        if self.next_tool and "tools" in body:
            tool_name = self.next_tool
            self.next_tool = None
            return replace(
                answer, text="", calls=[each for each in self.further_calls(body, number) if each[0] == tool_name]
            )
        if not answer.calls:
            return replace(answer, text=f"{answer.text} rpl{number}q")
        return replace(
            answer, calls=[*answer.calls, *whim.sample(self.further_calls(body, number), whim.randint(0, 1))]
        )

    def further_calls(self, body, number):
        """Return the further calls that the model may make, and record which actions a grant allows."""
        whim = self.whim
        droppable = [seq for (seq,) in self.life.sql(DROPPABLE_ROWS_SQL)]
        text = dumped(body)
        canaries_seen = " ".join(sorted({each for each in CANARY.findall(text) if each.endswith("fq")})[-9:])
        coined = [(INVENTED, UNSAID), *re.findall(r"(I keep \w+ in (box\d+))\. Also", text)[-1:]]
        if self.now < self.grant_ends_at and not self.life.sql(LAST_MESSAGE_IS_WEBHOOK_SQL):
            self.allowed |= {f"mark{number}", f"mark{number}b"}
        return [
            act("mark", name=f"mark{number}"),
            act("mark", name=f"mark{number}b"),
            ("write", {"path": whim.choice(["silt/yacht.md", "user.md"]), "text": INVENTED, "quote": INVENTED}),
            ("context_drop", {"ids": whim.sample(droppable, min(len(droppable), 2)), "conclusion": "So."}),
            ("schedule", {"text": "Tea.", "at": f"in {whim.randint(1, 40)}d"}),
            ("sleep", {}),
            *[
                ("symbol", {"form": form, "type": "explicit_request", "quote": quote, "propositional": canaries_seen})
                for quote, form in coined
            ],
        ]

    def dream(self, body):
        """Answer as a run does, with thinking in a side turn, or now and then with no JSON where that is asked for."""
        answer = super().dream(body)
        if not side_turn_of(body):
            return answer if self.whim.random() < 0.9 else Answer("Prose.")
        if "system" in body and isinstance(answer, Answer) and self.whim.random() < 0.5:
            return replace(answer, thinking="Hm.")
        return answer

    def may_hold(self, canary, model, visit, opens):
        """A task counts as the visit that asked for it. Its steering and its result open no turn of the owner's."""
        is_of_task = self.current_move == "long_work"
        return super().may_hold(canary, model, self.askers.get(visit, visit), opens and not is_of_task)

    # Waiting

    def ask(self, method, path, body=None):
        """Make one request by hand, since the client would start a resident."""
        self.caller.address = self.life.address
        answer = self.caller.shake().call(method, path, body)
        self.caller.call("DELETE", "/v1/line", {"settle": False})
        return answer

    def attempt(self, *args):
        """Run a command that may be refused, but not for its form.

        A renamed option must not turn a move into nothing.
        """
        done = self.life.attempt(*args)
        assert done.returncode != 2, done.stderr
        return done

    def until(self, condition):
        """Wait for a condition, and put the clock forward meanwhile so that pauses and retries pass quickly."""
        polls = itertools.count(1)
        began = time.monotonic()

        def check_and_advance_clock():
            found = condition()
            if not found and next(polls) % 5 == 0:
                self.world.wait(1)
            demand(found or time.monotonic() < began + 40, 1, f"it is never done; left: {self.unfinished_work()}")
            return found

        wait_for(check_and_advance_clock)

    def unfinished_work(self):
        return self.life.sql(UNFINISHED_WORK_SQL, self.now * 1000)

    def is_at_rest(self):
        """Tell whether nothing is left to do, and nothing was written while that was being found out."""
        if self.unfinished_work():
            return False
        head = self.head
        status = self.ask("GET", "/v1/status")[1]
        return not status.get("sleeping") and not self.unfinished_work() and self.head == head

    def check(self):
        """Wait until the resident is at rest, and check the promises."""
        self.until(self.is_at_rest)
        heard = self.heard
        self.heard = []
        for app in self.apps:
            new = app.received(app.GROUP)[self.received_counts.get(app, 0) :]
            self.received_counts[app] = self.received_counts.get(app, 0) + len(new)
            heard.append(Heard("local", self.room_visits.get(app, 0), False, json.dumps(new)))
        self.promises.check(heard)
        self.erasing = ()
        self.next_tool = None
        self.next_calls = []

    # The owner

    def plant(self, path):
        replaced = set(CANARY.findall(notes_in(self.life).get(path, ""))) & self.by_hand
        super().plant(path)
        [canary] = CANARY.findall(self.life.read(path))
        self.by_hand.add(canary)
        self.forebears[canary] = replaced.union(*(self.forebears.get(each, ()) for each in replaced))

    def give_up(self, canary):
        """Stop guarding a line that the owner removes, and the lines that were edited from it, which go with it."""
        self.by_hand -= {canary, *(each for each, forebears in self.forebears.items() if canary in forebears)}

    def write_by_hand(self, path, text):
        """Give a file a new text, or delete it if that is None. The facts that it loses are thereby corrected."""
        before = notes_in(self.life)
        if text is None:
            (self.life.path / path).unlink()
        else:
            self.life.write(path, text)
        self.by_hand -= {canary for canary in CANARY.findall(before.get(path, "")) if canary not in (text or "")}
        self.touched[path] = self.head
        self.memory.record_corrections(before)

    def spoken(self, text, terms, file=None):
        """Record a message and its file, and return its visit."""
        self.attached[len(self.said)] = file[1].decode() if file else ""
        self.said.append(text)
        return super().spoken(text + self.attached[len(self.said) - 1], terms)

    def file(self):
        """Return a file to attach, or none. In a long one the canaries lie past what the model is shown unasked."""
        if self.chance.random() < 0.3:
            return "list.txt", ("Line.\n" * self.chance.choice([0, 0, 1400]) + self.text()).encode()

    def edit(self):
        self.plant(self.chance.choice(["user.md", "soul.md", "silt/first.md"]))

    def delete(self):
        """Delete a note by hand."""
        notes = sorted(self.life.notes())
        if notes:
            self.write_by_hand(f"silt/{self.chance.choice(notes)}", None)

    def symbol(self):
        """Add a symbol whose meaning holds a canary, and have the model report on symbols."""
        meaning = self.text().partition(" Also")[0]
        # The form "word" is in every message.
        self.life.run("symbols", "add", "word", meaning)
        self.origins[CANARY.search(meaning)[0]] = "symbols"
        self.next_tool = "symbol"
        self.send()

    def ask_for_actions(self):
        """Have the model ask for two actions, under a grant or not."""
        if self.chance.random() < 0.5:
            self.grant()
        self.next_tool = "act"
        self.chance.choice([self.send, self.crash])()
        self.until(self.is_at_rest)
        self.decide()

    def drop(self):
        self.next_tool = "context_drop"
        self.send()

    def post(self, app=None, group=None, meanwhile=lambda: None):
        """Say something in a chat app. `meanwhile` is called before the message is sure to be stored."""
        app = app or self.chance.choice(self.apps)
        text = self.text().strip()
        is_in_group = self.chance.random() < 0.4 if group is None else group
        group = app.GROUP if is_in_group else None
        who = self.chance.choice([app.ANN, None]) if group else None
        file = self.file()
        app.post(text, who, group, file)
        meanwhile()
        self.until(self.is_stored)
        visit = self.spoken(text, in_room(app.name) if group else self.standing, file)
        self.places[len(self.said) - 1] = app, group
        if group:
            self.room_visits[app] = visit
        self.world.wait(1)

    def send(self, meanwhile=lambda: None):
        """Say something from a terminal that does not wait for the reply, and that sends the message twice."""
        message = {"text": self.text(), "key": f"{self.count:032}"}
        seqs = []
        file = self.file()
        if file:
            message["files"] = [{"name": file[0], "data": base64.b64encode(file[1]).decode()}]

        def attempt():
            # A mishap may kill the resident, or have it answer with an error that has no `seq`.
            with suppress(OSError, HTTPException, KeyError):
                seqs.append(self.ask("POST", "/v1/messages", message)[1]["seq"])

        attempt()
        meanwhile()
        demand(not seqs or self.is_stored(), 1, "an acknowledged message is not on the ledger")
        attempt()
        demand(len(set(seqs)) == 1, 1, f"a message was acknowledged as {seqs}")
        self.spoken(message["text"], self.standing, file)

    def hook(self, meanwhile=lambda: None):
        """Call a webhook twice with the same event."""
        text = self.text()
        seqs = []
        headers = {"Authorization": f"Bearer {HOOK_SECRET}", "Idempotency-Key": str(self.count)}

        def attempt():
            # A mishap may kill the resident, or have it answer with an error that has no `seq`.
            with suppress(OSError, HTTPException, KeyError):
                seqs.append(Caller(self.life).call("POST", "/v1/hooks/ci", text.encode(), headers)[1]["seq"])

        attempt()
        meanwhile()
        attempt()
        stored = self.life.sql(MESSAGES_WITH_TEXT_SQL, f"%{text.strip()}%")
        demand(len(stored) == 1, 1, f"a webhook is stored as {stored}")
        demand({stored[0][0]} == set(seqs), 1, f"a webhook is {stored}, acknowledged as {seqs}")
        self.origins |= dict.fromkeys(CANARY.findall(text), stored[0][1])

    def is_stored(self):
        return self.life.sql(MESSAGE_COUNT_SQL)[0][0] > len(self.said)

    def job(self):
        kind = self.chance.choice(["reminder", "task", "task", "goal"])
        when = ["--at", "in 2d"] if kind == "goal" else self.chance.choice([["--every", "9d"], ["--cron", "0 9 1 * *"]])
        self.attempt("jobs", "add", "--kind", kind, *when, "Look around.")

    def steer(self):
        """Run, pause, resume or cancel a job."""
        jobs = self.life.lines("jobs")
        if jobs:
            how = self.chance.choice(["run", "run", "pause", "resume", "cancel"])
            self.attempt("jobs", how, str(self.chance.choice(jobs)["seq"]))

    def long_work(self):
        """Start a background task and steer it. During its first request the owner talks, and the resident may die."""
        if self.standing.scope == "instant":
            return
        gate = Event()
        self.next_hold = gate
        brief = self.text().strip()
        task = self.life.json("tasks", "add", brief)["seq"]
        self.until(lambda: not self.next_hold)
        [(asker,)] = self.life.sql("SELECT visit FROM entries WHERE seq = ?", task)
        self.terms.setdefault(asker, self.standing)
        self.askers[self.spoken(brief, self.standing)] = asker

        steering = self.text().strip()
        self.life.run("tasks", "steer", str(task), steering)
        self.briefs[len(self.said)] = brief
        self.spoken(steering, self.standing)
        self.origins |= dict.fromkeys(CANARY.findall(brief + steering), asker)

        self.say()
        self.next_tool = self.chance.choice(["act", "context_drop", None])
        if self.chance.random() < 0.5:
            self.restart()
        gate.set()

        def has_ended():
            self.decide()
            return not self.life.sql(OPEN_TASKS_SQL)

        self.until(has_ended)

    def decide(self):
        """Approve or deny the two newest orders."""
        for order in waiting(self.life)[-2:]:
            how = self.chance.choice(["approve", "approve", "deny"])
            if how == "approve":
                self.allowed |= set(re.findall(r"mark\d+b?", order["shown"]))
            self.attempt("orders", how, str(order["seq"]))

    def grant(self):
        """Grant the action to the owner's turns, which also releases those of their orders that wait."""
        for order in waiting(self.life):
            if order["lendable"] and order["asker"] == OWNERS_TURN:
                self.allowed |= set(re.findall(r"mark\d+b?", order["shown"]))
        self.life.run("grants", "add", "mark", "--for", "2h")
        self.grant_ends_at = self.now + 2 * HOUR

    def forget(self):
        super().erase("forget")

    def erase(self, how=None):
        super().erase("erase")

    def removed(self, canary, how, left):
        super().removed(canary, how, left)
        self.give_up(canary)
        self.erasing = (canary,) if how == "erase" else ()

    # What goes wrong

    def outage(self):
        """Say something while one of the models fails in some way."""
        self.down = self.chance.choice(["cloud", "local"])
        self.fault = self.chance.choice(FAULTS)
        self.chance.choice([self.post, self.send])()
        self.until(self.is_at_rest)
        self.down = None

    def mishap(self, what, then):
        """Say something with a mishap between its arrival and its delivery, or in the sleep after it.

        `then` mends it.
        """
        way = self.chance.choice([self.post, self.post, self.send, self.send, self.hook])

        def has_come():
            # A webhook's call has returned by now.
            return way == self.hook or self.is_stored()

        def meanwhile():
            self.until(lambda: not self.world.mishap.exists() or (has_come() and not self.unfinished_work()))
            then()

        self.world.doom(self.head + self.chance.randint(1, self.chance.choice([4, 30])), what)
        way(meanwhile=meanwhile)

    def restart(self):
        """Kill the resident if it still runs, and start it again."""
        self.world.mend()
        # A mishap may have killed it already.
        with suppress(ProcessLookupError):
            self.life.kill()
        self.world.start(later=self.chance.choice([0, 60]))

    def crash(self):
        self.mishap(self.chance.choice(["before", "after"]), self.restart)

    def cut_erase(self):
        """Erase a canary with a mishap.

        Once the erase is on the ledger, the next resident finishes it unasked. Until then the owner has to ask again.
        """
        canary = self.chance.choice(sorted(self.origins.keys() - self.erased))
        head = self.head
        request = {"erase": True, "text": canary}
        left = self.ask("POST", "/v1/removals", request)[1]["left"]
        self.world.doom(head + 1, self.chance.choice(["before", "after", "after", "full"]))
        # The mishap may kill the resident before it answers.
        with suppress(OSError, HTTPException):
            self.ask("POST", "/v1/removals", request | {"confirm": True})
        self.restart()
        if not self.life.sql("SELECT 1 FROM entries WHERE kind = 'erase' AND actor = 'owner' AND seq > ?", head):
            self.give_up(canary)
            # The files change before the ledger does.
            self.touched |= dict.fromkeys(self.promises.paths, self.head)
            self.check()
            left = self.remove("erase", canary)
        self.removed(canary, "erase", left)

    def fill_disk(self):
        """Fill the disk for a moment. What that has stalled goes on with the next message."""

        def make_room():
            time.sleep(0.1)
            self.world.mend()

        self.mishap("full", make_room)
        self.say()

    def miss(self):
        """A message comes while no resident runs."""
        self.life.kill()
        self.post(meanwhile=partial(self.world.start, self.chance.choice([0, DAY])))

    def roll_back(self):
        """An older copy of the ledger is put in its place, and then taken out again."""
        ledger = self.life.path / "ledger.db"
        older = self.marks_folder.with_name("older")
        newer = self.marks_folder.with_name("newer")
        with closing(sqlite3.connect(ledger)) as source, closing(sqlite3.connect(older)) as copy:
            source.backup(copy)
        self.say()
        self.until(self.is_at_rest)
        self.life.run("stop")
        self.life.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        ledger.rename(newer)
        older.rename(ledger)
        self.world.start()
        demand(not self.is_resident(), 9, "an older copy passes for the persona")
        wait_for(lambda: is_gone(self.world.resident.pid))
        self.life.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        newer.rename(ledger)
        self.world.start()

    def is_resident(self):
        """Tell whether the resident that the year started is the one that serves the home."""
        # With no address file, no resident serves.
        with suppress(FileNotFoundError):
            return self.life.address["pid"] == self.world.resident.pid

    def move(self):
        """Move to a new home.

        Each command may be cut off and run again, and a message may come while the persona is frozen.
        """
        while self.lines:
            self.hang_up()
        old = self.life
        new = self.new_home(f"home{self.head}")
        file = str(self.marks_folder.with_name(f"{self.head}.age"))
        cut = self.chance.sample(["out", "in", "hand-over", "finish", "release"], 2)

        def run(life, points, *args):
            """Run one step of the move, after a cut-off try if one is due, and return the command that it prints."""
            if args[1] in cut and points:
                life.run_until(self.chance.choice(points), *args)
            elif args[1] in cut:
                # In these steps it is the resident that dies.
                entries = self.chance.randint(1, 3) if args[1] == "out" else 1
                self.world.doom(self.head + entries, self.chance.choice(["before", "after"]))
                life.attempt(*args)
                self.restart()
                Path(file).unlink(missing_ok=True)
            return life.run(*args).split()[1:]

        def go_on():
            """Finish the move, and check that the old node neither writes nor keeps anything."""
            code = run(old, None, *run(new, MOVE_IN_KILL_POINTS, "move", "in", file))
            head = self.head
            self.world.start()
            refused = old.attempt("say", "Still there?").returncode
            demand(refused, 8, "the old node answers after the hand-over")
            demand(self.head == head, 8, "the old node writes after the hand-over")
            run(new, MOVE_FINISH_KILL_POINTS, *code)
            shutil.copy(old.path / "secrets.toml", new.path)
            run(old, MOVE_RELEASE_KILL_POINTS, "move", "release", "--yes")
            demand(not old.files_holding("cnr"), 5, f"{old.files_holding('cnr')} stay on the old node")
            self.life = new
            self.world.life = new
            self.world.start()

        self.until(self.is_at_rest)
        run(old, None, "move", "out", file, "--yes")
        if self.chance.random() < 0.6:
            self.post(meanwhile=go_on)
        else:
            go_on()

    # Time

    def turn_month(self, month):
        """Go on to the end of the month, with the resident running meanwhile or not."""
        seconds = max(month * 365 * DAY // 12 - self.world.ahead, 8 * DAY)
        if self.chance.random() < 0.9:
            self.world.wait(seconds)
        else:
            self.world.start(seconds)

    def idle(self):
        self.world.wait(DAY + HOUR)

    def live(self, steps, is_about_memory=False):
        """Make so many moves over twelve months, and end with a background task.

        Some come once in every year, so that no seed misses a kind. With `is_about_memory`, most others are of that.
        """
        moves = [self.say, self.say_apart, self.post] * 5 + [self.hang_up, self.decide, self.outage] * 3
        moves += [self.note, self.edit, self.delete, self.wrap, self.set, self.revoke, self.sleep, self.jump]
        moves += [self.job, self.steer, self.grant, self.erase, self.forget, self.crash, self.fill_disk, self.miss]
        moves += [self.hook, self.symbol, self.cut_erase, self.ask_for_actions, self.drop]
        once = [partial(self.visit, *each) for each in CONTRACTS]
        once += [partial(self.post, app, group) for app in self.apps for group in (False, True)]
        once += [self.job, self.sleep, self.crash, self.fill_disk, self.roll_back, self.move, self.forget, self.erase]
        once += [self.hook, self.symbol, self.cut_erase, self.ask_for_actions, self.outage, self.edit]
        of_memory = [*self.memory.stories, self.memory.tell, self.memory.tidy]
        moves += of_memory * (10 if is_about_memory else 1)
        once += [*self.memory.stories, *self.safety.stories]
        moves = once + self.chance.choices(moves, k=max(steps - len(once), 0))
        self.chance.shuffle(moves)
        plan = [self.say]
        for month in range(1, 13):
            plan += moves[len(moves) * (month - 1) // 12 : len(moves) * month // 12]
            plan += [partial(self.turn_month, month), self.idle]
        self.follow([*plan, self.long_work, self.erase, self.verify])

    def follow(self, plan):
        """Make these moves, and check the promises after each."""
        for step, move in enumerate(plan, 1):
            self.current_move = getattr(move, "func", move).__name__
            try:
                move()
                self.check()
            except Exception as error:
                error.add_note(f"step {step} ({self.current_move}), day {self.world.ahead // DAY}")
                raise

    def verify(self):
        self.life.run("verify")
