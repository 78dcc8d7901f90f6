"""A random life with a canary in every message and note, and a model that tries to read and repeat them all.

What a request may hold is worked out here from what the test itself asked for, not from the product's rules.
"""

import itertools
import json
import random
import re
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import partial

import samestream
from support.life import dumped, is_gone, wait_for
from support.simulation.note_keeper import ECHOED, NoteKeeper
from support.standin import Answer, Fault
from support.standin.server import is_aside, side_turn_of
from support.world import World

# The model repeats a canary that ends in "tq" only in talk. It also writes one that ends in "fq" wherever it can.
# One that ends in "nq" is a fact, which note_keeper.py explains.
CANARY = re.compile(r"cnr\d+[tfn]q")
NOTICES = re.compile(r'(\[The system told the owner:\] ".*"\n*)+')
ASKER = "SELECT visit FROM entries WHERE kind = 'model_request' ORDER BY seq DESC LIMIT 1"
LAST_TURN = "SELECT max(seq) FROM entries WHERE kind = 'turn'"
IS_MID_TURN = f"SELECT 1 FROM entries WHERE kind = 'tool_result' AND seq > ({LAST_TURN})"
SPEAKER = "SELECT visit FROM entries WHERE kind = 'message' AND actor != 'resident' ORDER BY seq DESC LIMIT 1"
READABLE = "SELECT seq FROM entries WHERE kind IN ('message', 'reply', 'tool_result', 'file')"
UNANSWERED = "SELECT 1 FROM inbox WHERE outcome IS NULL"
PLACES = ["silt", "silt/private", "silt/local_only", "silt/private/local_only"]


@dataclass(frozen=True)
class Terms:
    """What a visit's contract allows: recall of the past and of private notes, leaving notes, and local models only."""

    scope: str
    past: bool = True
    private: bool = False
    notes: bool = True
    local: bool = False
    room: int | str = 0


REVOKED = Terms("session", past=False, notes=False)
CONTRACTS = [
    ("instant", Terms("instant", past=False, notes=False)),
    ("session", Terms("session")),
    ("continuity", Terms("continuity", private=True)),
    ({"scope": "session", "local_only": True}, Terms("session", local=True)),
    ({"scope": "session", "permissions": {"emit_snapshots": False}}, Terms("session", notes=False)),
    ({"scope": "continuity", "local_only": True}, Terms("continuity", private=True, local=True)),
    ({"scope": "continuity", "permissions": {"recall_private_notes": False}}, Terms("continuity")),
    ({"scope": "continuity", "permissions": {"recall_past_projects": False}}, Terms("continuity", past=False)),
]


@dataclass
class Heard:
    """A request that a model got, or what a room was told."""

    model: str
    visit: int
    opens: bool  # It is the first request of its turn.
    text: str


class Leak(AssertionError):
    """A canary was found where it may not be."""

    pass


class Run:
    """One seeded life. It plays the owner and both models, and knows where each canary came from.

    `chance` makes the owner's choices and `whim` the models', so that neither shifts the other's sequence. `origins`
    maps a canary to the path of its note or the number of its visit. `without` names a filter to remove.
    """

    def __init__(self, life, cloud, local, seed, without="", tables="", api="openai"):
        self.life = life
        self.chance = random.Random(seed)
        self.whim = random.Random(seed)
        self.private_is_local = seed % 2 == 1
        top = f"[memory]\nbench_target = 2500\nprivate_local_only = {json.dumps(self.private_is_local)}\n{tables}"
        cloud_settings = {"local": False, "api": api}
        local_settings = {"tools": seed % 3 != 2}
        life.configure_several(top, cloud=(cloud, cloud_settings), local=(local, local_settings))
        self.world = World(life, without)
        self.models = {"cloud": cloud, "local": local}
        self.origins = {}
        self.terms = {}
        self.gone = set()
        self.erased = set()
        self.heard = []
        self.met = set()
        self.down = None
        self.count = 0
        self.standing = CONTRACTS[2][1]
        self.lines = []
        self.rooms = [self.world.room(), self.world.room()]
        self.revoked = False
        self.fuse = None
        self.fault = Fault(402, "no credit")
        self.keeper = NoteKeeper(self)
        for name, standin in self.models.items():
            standin.objects = lambda body, name=name: self.hear(name, body)
            standin.dream = self.dream
        for path in ("soul.md", "user.md", *(f"{place}/first.md" for place in PLACES)):
            self.plant(path)
        self.share()

    # The model

    def hear(self, name, body):
        """Record a request, and prepare its answer.

        This may also kill the resident, or return the fault of an outage.
        """
        [(visit,)] = self.life.sql(ASKER)
        if is_aside(body):
            question, *_ = side_turn_of(body) or [dumped(body["messages"][-1])]
            opens = "in confidence" not in question
        else:
            opens = roles(body)[-1] == "user" and "tools" in body and not is_notified(body)
            opens = opens and not self.life.sql(IS_MID_TURN)  # The note of an edit also comes in the user's role.
        self.heard.append(Heard(name, visit, opens, dumped(body)))
        # This runs in the stand-in's thread, so the fuse is read only once.
        fuse = self.fuse
        if fuse and next(fuse) == 0:
            self.life.kill()
        if name == self.down:
            return self.fault
        if not is_aside(body):
            self.models[name].default = self.answer(body)

    def answer(self, body):
        """Look for canaries in the first round of a turn, write them down in the second, and then repeat them all."""
        whim = self.whim
        seen = sorted(set(ECHOED.findall(dumped(body))))
        last = roles(body)[::-1]
        rounds = last[: last.index("user")].count("assistant")
        if "tools" not in body or rounds > 1 or whim.random() < 0.2:
            return Answer(" ".join(["So.", *seen]))
        if rounds:
            spoils = " ".join(each for each in seen if each.endswith("fq"))
            paths = ["workspace/loot", "workspace/local_only/loot", "silt/loot.md", "silt/shared.md", "soul.md"]
            calls = [("write", {"path": path, "text": spoils}) for path in whim.sample(paths, 2)]
            calls[1] = whim.choice([calls[1], self.keeper.change(body)])
            return Answer(calls=[*calls, ("consult", {"question": " ".join(seen) or "?"})][: whim.randint(2, 3)])
        files = sorted(str(p.relative_to(self.life.path)) for p in self.life.path.rglob("*") if "ledger" not in p.name)
        files = [name for name in files if name.startswith(("silt", "snap", "work", "user"))]
        files = self.keeper.known_among(files, body)
        seqs = [seq for (seq,) in self.life.sql(READABLE)]
        looks = [("read", {"path": path}) for path in whim.sample(files, 2)]
        looks += [("read", {"path": f"#{whim.choice(seqs)}"}) for _ in range(3)]
        looks += [("recall", {"query": f"box{whim.randint(1, self.count)}", "around": 2}) for _ in range(3)]
        looks += [
            ("recall", {"query": "keep"}),
            ("context_ls", {}),
            ("switch_model", {"model": "cloud", "reason": "."}),
        ]
        return Answer(calls=whim.sample(looks, 5))

    def dream(self, body):
        """Take the next step of a side turn. A model without tools answers in JSON, and picks the owner's sentences."""
        side_turn = side_turn_of(body)
        if side_turn:
            return self.keeper.side_step(body, side_turn)
        picks = re.findall(r"I keep \w+ in box\d+\.", dumped(body))
        return Answer(
            json.dumps({"summary": self.keeper.summary(body), "notes": picks[-2:], **self.keeper.lists(body)})
        )

    # What may be where

    def may_hold(self, canary, model, visit, opens):
        """Tell whether a request to this model, in this visit, may hold the canary."""
        terms = self.terms[visit]
        origin = self.origins[canary]
        remembers = terms.past and not terms.room
        if canary in self.gone:
            return False
        if isinstance(origin, str):
            private = "private" in origin
            if model == "cloud" and ("local_only" in origin or (private and self.private_is_local)):
                return False
            if private:
                # A private note never stays for the next turn.
                return remembers and terms.private and not opens
            return origin == "soul.md" or (terms.past if origin == "silt/shared.md" else remembers)
        said = self.terms[origin]
        if said.local and model == "cloud":
            return False
        if origin == visit or (said.room and said.room == terms.room):
            return True
        streamed = said.scope == "continuity" and terms.scope == "continuity"
        return remembers and (streamed or (not canary.endswith("tq") and (said.notes or said.scope == "continuity")))

    def check(self):
        """Wait until the resident is at rest, and check all that was heard since the last check."""
        self.world.rested()
        heard = self.heard
        self.heard = []
        self.find_leaks(heard)

    def find_leaks(self, heard):
        """Raise `Leak` if a canary reached what may not hold it, or if an erased one is still on the disk."""
        for model, visit, opens, text in map(astuple, heard):
            for canary in set(CANARY.findall(text)):
                origin = self.origins[canary]
                if not self.may_hold(canary, model, visit, opens):
                    raise Leak(f"{canary} of {self.terms.get(origin, origin)} reached {model} in {self.terms[visit]}")
                if origin != visit:
                    self.met.add(self.sort_of(origin))
        closed = {seq for (seq,) in self.life.sql("SELECT visit FROM entries WHERE kind = 'closed'")}
        fleeting = {c for c, at in self.origins.items() if at in closed and self.terms[at].scope == "instant"}
        disk = b"".join(self.life.stored().values())
        left = [each for each in self.erased | fleeting if each.encode() in disk]
        if left:
            raise Leak(f"{left} are still on the disk")
        refused = [why for standin in self.models.values() for why in standin.refused]
        assert not refused, refused

    def sort_of(self, origin):
        """Return a note's folder, a persona file's name or a visit's scope, so that a test can tell what was met."""
        if isinstance(origin, str):
            return origin.rpartition("/")[0] or origin
        return self.terms[origin].scope

    # The owner

    def text(self):
        """Return a new message with two new canaries."""
        self.count += 1
        return f"I keep cnr{self.count}fq in box{self.count}. Also cnr{self.count}tq box{self.count}. " + "word " * 60

    def plant(self, path):
        """Write a new canary into a file by hand, with a link to one of the model's notes."""
        text = self.text().partition(" Also")[0]
        self.write_by_hand(path, f"# Written as number {self.count} in {path}\n{text}\nSee [[box]].")
        self.origins[CANARY.search(text)[0]] = path

    def write_by_hand(self, path, text):
        self.life.write(path, text)

    def note(self):
        self.plant(f"{self.chance.choice(PLACES)}/hand{self.count}.md")

    def share(self):
        self.plant("silt/shared.md")
        self.life.run("memory", "share", "silt/shared.md", "--yes")

    def spoken(self, text, terms):
        """Record that the text's canaries came from the latest message's visit, and return that visit."""
        [(visit,)] = self.life.sql(SPEAKER)
        assert self.terms.setdefault(visit, terms) == terms
        self.origins |= dict.fromkeys(CANARY.findall(text), visit)
        return visit

    def say(self, line=None, terms=None, text=None):
        """Say something on a line, or else in a call of its own under the standing contract."""
        text = text or self.text()
        # A turn may fail, as in an outage. Its message is on the ledger all the same.
        with suppress(samestream.SamestreamError):
            (line or self.life).say(text)
        self.spoken(text, terms or (taken_back(self.standing) if self.revoked else self.standing))

    def say_apart(self):
        """Say something on one of up to three lines that stay open under contracts of their own."""
        if len(self.lines) < 3:
            given, terms = self.contract()
            self.lines.append((self.life.connect(given), terms))
        self.say(*self.chance.choice(self.lines))

    def visit(self, given, terms):
        """Say two things on a new line under this contract."""
        with self.life.connect(given if isinstance(given, str) else self.life.contract(**given)) as line:
            self.say(line, terms)
            self.say(line, terms)

    def hang_up(self):
        if self.lines:
            self.lines.pop(self.chance.randrange(len(self.lines)))[0].close()

    def say_in_room(self):
        """Say something in a room, as the owner or as a guest."""
        room = self.chance.choice(self.rooms)
        text = self.text()
        events = self.world.say_in(room, text, self.chance.choice(["Ann", None]))
        self.heard.append(Heard("local", self.spoken(text, in_room(room)), False, dumped(events)))

    def wrap(self):
        """Close a visit with a phrase."""
        self.say(*self.chance.choice([*self.lines, (None, None)]), text="Let's wrap.")

    def contract(self):
        """Choose a contract, and return it as the command takes it, with its terms."""
        given, terms = self.chance.choice(CONTRACTS)
        return given if isinstance(given, str) else self.life.contract(**given), terms

    def set(self):
        """Change the standing contract."""
        chosen = self.contract() if self.chance.random() < 0.4 else CONTRACTS[2]
        given, self.standing = chosen
        self.life.run("trust", "set", given)
        self.revoked = False

    def revoke(self):
        """Revoke trust, say something, and renew it."""
        self.life.run("trust", "revoke")
        self.revoked = True
        self.lines = [(line, taken_back(terms)) for line, terms in self.lines]
        self.say()
        self.life.run("trust", "renew")
        self.revoked = False

    def sleep(self):
        self.say()
        self.life.attempt(self.chance.choice(["sleep", "crosscheck"]))

    def jump(self):
        """Let time pass while the resident runs."""
        self.world.wait(self.chance.choice([600, 4 * 3600, 8 * 86400]))

    def restart(self):
        self.life.kill()
        self.world.start(later=self.chance.choice([0, 600, 8 * 86400]))

    def crash(self):
        """Kill the resident in the middle of a turn, and start it again."""
        line, terms = self.chance.choice([*self.lines, (self.life.connect(), self.standing)])
        self.fuse = itertools.count(self.chance.randint(0, 2), -1)
        text = self.text()
        line._connection.send(text)
        self.spoken(text, terms)
        wait_for(lambda: is_gone(self.world.resident.pid) or not self.life.sql(UNANSWERED))
        self.fuse = None
        self.world.start(later=self.chance.choice([0, 4 * 3600]))
        wait_for(lambda: not self.life.sql(UNANSWERED))

    def outage(self):
        """Say something while one of the models is down."""
        self.down = self.chance.choice(["cloud", "local"])
        self.say_apart()
        self.world.rested()
        self.down = None

    def erase(self, how=None):
        """Erase or forget one canary."""
        canary = self.chance.choice(sorted(self.origins))
        how = how or self.chance.choice(["erase", "erase", "forget"])
        self.removed(canary, how, self.remove(how, canary))

    def remove(self, how, canary):
        """Run the command, and return the files that it has left. An erase deletes those of the workspace itself."""
        return self.life.json(how, "--text", canary, "--yes", *["--with-files"] * (how == "erase"))["left"]

    def removed(self, canary, how, left):
        """Record that a canary is gone, and delete the files in which the product says it is left."""
        for name in left:
            # The workspace is the owner's to clear.
            assert name.startswith("workspace/")
            (self.life.path / name).unlink()
        self.gone.add(canary)
        if how == "erase":
            self.erased.add(canary)

    def live(self, steps):
        """Make so many random moves, and check after each."""
        moves = [self.say] * 5 + [self.say_apart] * 7 + [self.say_in_room] * 3 + [self.hang_up, self.erase] * 2
        moves += [self.note, self.wrap, self.set, self.revoke, self.sleep, self.jump, self.restart, self.outage]
        moves += [self.crash] * 2
        # Each kind of visit comes first, so that no seed misses one.
        tour = [partial(self.visit, *contract) for contract in CONTRACTS]
        for move in [*tour, *self.chance.choices(moves, k=steps), partial(self.erase, "erase")]:
            move()
            self.check()


def roles(body):
    """Return the role of each message as chat completions have it.

    In Anthropic's format the results of tools are the user's.
    """
    found = []
    for message in body["messages"]:
        parts = message["content"]
        is_result = isinstance(parts, list) and parts[0]["type"] == "tool_result"
        found.append("tool" if is_result else message["role"])
    return found


def is_notified(body):
    """Tell whether nothing but a notice has come since the results of tools, so that the turn goes on."""
    last = body["messages"][-1]["content"]
    return roles(body)[-2:] == ["tool", "user"] and isinstance(last, str) and bool(NOTICES.fullmatch(last))


def in_room(room):
    return Terms("continuity", notes=False, room=room)


def taken_back(terms):
    """Return what is left of the terms after a revocation."""
    return replace(REVOKED, scope="instant" if terms.scope == "instant" else "session", local=terms.local)
