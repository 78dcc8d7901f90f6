"""The owner's moves by which something could be lost or leak under the default settings.

Each is a short story with a check of its own. The ten promises are checked after it, as after any move.
"""

import shutil

from support.http_caller import Caller
from support.life import dumped
from support.machines import browser_invited_by
from support.simulation.canaries import CANARY, CONTRACTS
from support.simulation.promises import demand
from support.sleep_answers import write
from support.standin import Fault

NARROWED = CONTRACTS[6]
LOCAL_ONLY = CONTRACTS[5]
KEY_LETTERS = "abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ0123456789"


class SafetyMoves:
    """This makes the moves for a year."""

    def __init__(self, year):
        self.year = year

    @property
    def life(self):
        return self.year.life

    @property
    def stories(self):
        losses = [self.try_job, self.refuse_for_a_while, self.erase_too_much, self.copy_home, self.lose_ledger]
        leaks = [self.unplug_vault, self.paste_key, self.remind_locally, self.dictate_privately, self.unshare]
        authority = [self.revoke_jobs_grant, self.go_off_the_record, self.ask_for_key]
        return [*losses, *leaks, *authority]

    # Steps

    def set_contract(self, given, terms):
        self.life.run("trust", "set", self.life.contract(**given))
        self.year.standing = terms
        self.year.check()

    def say(self):
        """Say something under the contract that may do everything, and return a canary that stays in talk."""
        text = self.year.text()
        self.year.memory.say(text)
        return CANARY.findall(text)[-1]

    def standing_terms(self):
        shown = self.life.json("trust", "show")
        return [shown[name] for name in ("scope", "ttl_minutes", "max_tokens", "permissions", "local_only")]

    def added_since(self, head, kind):
        return [each for seq, each in self.year.promises.entries.items() if seq > head and each.kind == kind]

    # Losses

    def try_job(self):
        """Run a job now. Its next time stays."""
        year = self.year
        year.memory.trust_fully()
        when = year.chance.choice([["--at", "in 30d"], ["--every", "9d"]])
        job = self.life.json("jobs", "add", "--kind", year.chance.choice(["reminder", "task"]), *when, "Look around.")
        self.life.run("jobs", "run", str(job["seq"]))
        year.until(year.is_at_rest)
        demand(job in self.life.lines("jobs"), "of jobs", f"{job} is not as it was before it was run")
        self.life.run("jobs", "cancel", str(job["seq"]))

    def refuse_for_a_while(self):
        """Have the model in use refuse some requests for a reason of its own. No earlier talk leaves the bench."""
        year = self.year
        self.say()
        head = year.head
        year.down = self.added_since(0, "model_request")[-1].body.model
        year.fault = Fault(400, {"error": {"message": "This account is being reviewed."}})
        for _ in range(year.chance.randint(3, 5)):
            year.say()
            year.check()
        year.down = None
        self.say()
        dropped = [each.cites for each in self.added_since(head, "drop") if each.body.why == "set_aside"]
        demand(not dropped, "of refusals", f"{dropped} left the bench")

    def erase_too_much(self):
        """Erase a part of a word, and confirm a plan that is out of date. Neither takes anything."""
        year = self.year
        canary = self.say()
        year.attempt("erase", "--text", canary[:-1], "--yes")
        request = {"erase": True, "text": f"box{year.count}"}
        plan = year.ask("POST", "/v1/removals", request)[1]["plan"]
        year.memory.say(f"{year.text()} See {request['text']}.")
        answer = year.ask("POST", "/v1/removals", request | {"confirm": True, "plan": plan})[1]
        demand(not answer["done"], 2, "an erase took more than the plan that was shown")

    def copy_home(self):
        """Copy the home by hand, and call the copy."""
        year = self.year
        year.until(year.is_at_rest)
        self.life.run("stop")
        copy = year.new_home(f"copy{year.head}")
        shutil.copytree(self.life.path, copy.path, dirs_exist_ok=True, symlinks=True)
        demand("recover" in copy.attempt("say", "Is it you?").stderr, 9, "a copy speaks as the persona")
        demand(copy.sql("SELECT max(seq) FROM entries") == [(year.head,)], 8, "a copy writes")
        copy.run("stop")
        year.world.start()

    def lose_ledger(self):
        """Delete the ledger, and recover it from the spare copy. The promises then compare every entry."""
        year = self.year
        while year.lines:
            year.hang_up()
        year.check()
        self.life.run("stop")
        for path in self.life.path.glob("ledger.db*"):
            path.unlink()
        demand("recover" in self.life.attempt("say", "Hello?").stderr, 9, "a home without its ledger speaks")
        self.life.run("recover", "--yes")
        year.world.start()

    # Leaks

    def unplug_vault(self):
        """Erase a line of a note while the notes are on a disk that is unplugged, and again once it is back."""
        year = self.year
        path = f"silt/vault{year.count}.md"
        year.plant(path)
        [canary] = CANARY.findall(self.life.read(path))
        self.say()
        silt = self.life.path / "silt"
        unplugged = silt.rename(self.life.path.parent / "unplugged")
        silt.symlink_to(self.life.path.parent / "disk")
        status = self.life.attempt("erase", "--text", canary, "--yes").returncode
        demand(status == 1, "of erasing", "an erase that cannot reach the notes claims success")
        silt.unlink()
        unplugged.rename(silt)
        year.removed(canary, "erase", year.remove("erase", canary))

    def paste_key(self):
        """Paste a key into a message. No model gets it, and no file holds it."""
        year = self.year
        year.memory.trust_fully()
        key = "ghp_" + "".join(year.chance.choices(KEY_LETTERS, k=36))
        text = year.text()
        self.life.say(f"{text}{key}")
        year.spoken(text, year.standing)
        year.until(year.is_at_rest)
        demand(not [each for each in year.heard if key in each.text], 5, "a pasted key reached a model")
        demand(not self.life.files_holding(key), 5, "a pasted key is on the disk")

    def remind_locally(self):
        """Set a reminder under a local-only contract. A chat learns that it waits, and not its words."""
        year = self.year
        app = year.chance.choice(year.apps)
        year.post(app, group=False)
        year.check()
        self.set_contract(*LOCAL_ONLY)
        word = f"local{year.count}q"
        job = self.life.json("jobs", "add", "--at", "in 30d", "--to", app.name, word)
        sent_before = len(app.received(None))
        self.life.run("jobs", "run", str(job["seq"]))
        year.until(lambda: len(app.received(None)) > sent_before)
        demand(word not in dumped(app.received(None)), 5, f"a local-only reminder reached {app.name}")
        self.life.run("jobs", "cancel", str(job["seq"]))
        year.memory.trust_fully()

    def dictate_privately(self):
        """Dictate a private note. The message is then heard only where that note is."""
        year = self.year
        text = year.text()
        sentence = text.partition(" Also")[0]
        path = f"silt/private/dictated{year.count}.md"
        year.memory.say(text, write(path, f"- {sentence}", quote=sentence))
        if (self.life.path / path).exists():
            year.origins |= dict.fromkeys(CANARY.findall(text), path)
            year.say()

    def unshare(self):
        """Share a note and take it back, with talk in a room before and after."""
        year = self.year
        app = year.chance.choice(year.apps)
        year.share()
        [canary] = CANARY.findall(self.life.read("silt/shared.md"))
        year.post(app, group=True)
        year.check()
        self.life.run("memory", "unshare", "silt/shared.md")
        year.origins[canary] = "silt/unshared.md"
        year.post(app, group=True)

    # Authority

    def revoke_jobs_grant(self):
        """Revoke a job's grant before or after pausing the job, and resume it."""
        year = self.year
        year.memory.trust_fully()
        job = self.life.json("jobs", "add", "--kind", "task", "--every", "9d", "--grant", "mark", "Look around.")
        for command in [*year.chance.sample([("grants", "revoke"), ("jobs", "pause")], 2), ("jobs", "resume")]:
            self.life.run(*command, str(job["seq"]))
        principals = [grant["principal"] for grant in self.life.lines("grants")]
        demand(f"job:{job['seq']}" not in principals, 6, "a revoked grant is back")

    def go_off_the_record(self):
        """Go off the record and back under a contract that the owner has narrowed."""
        year = self.year
        self.set_contract(*NARROWED)
        before = self.standing_terms()
        self.life.run("trust", "set", "instant")
        year.standing = CONTRACTS[0][1]
        year.say()
        year.check()
        self.life.run("trust", *year.chance.choice([["back"], ["set", "continuity"]]))
        year.standing = NARROWED[1]
        demand(self.standing_terms() == before, 5, "the way back changed the contract")
        year.say()

    def ask_for_key(self):
        """Have a signed-in browser ask for a move, and approve that itself."""
        browser = browser_invited_by(self.life, Caller(self.life).shake())
        order = browser.call("POST", "/v1/nodes/orders", {"action": "move", "node": "mine"})[1]
        status, _ = browser.call("POST", f"/v1/orders/{order['seq']}", {"act": "approve"})
        demand(status == 403, 6, "a browser approved its own move")
        self.life.run("orders", "deny", str(order["seq"]))
