"""The owner's moves that are about memory: telling a fact, correcting it, taking it back, and sleeps that fail.

Most are short stories of several steps, with the promises checked after each. The model may be local, or without tools,
so a story records only what has really happened.
"""

import itertools
from http.client import HTTPException

from support.actions import waiting
from support.life import is_gone, wait_for
from support.simulation.canaries import CONTRACTS
from support.simulation.note_keeper import FAILURES, NOTES, WORDINGS, add_line, facts_in, line_for, note_fact, notes_in
from support.simulation.promises import demand
from support.sleep_answers import write

FILLER = "word " * 60


class MemoryMoves:
    """This makes the moves for a year.

    `told` has the seq of the message that told each fact, and `corrected` has the facts that no longer hold.
    """

    def __init__(self, year):
        self.year = year
        self.told = {}
        self.corrected = set()
        self.last_corrected_note = ""

    @property
    def notes(self):
        return notes_in(self.year.life)

    @property
    def stories(self):
        corrections = [self.correct_in_words, self.correct_by_hand, self.hide]
        removals = [self.undo, self.erase_fact, self.forget_in_words, self.keep_private]
        return [*corrections, *removals, self.fail_sleep, self.kill_sleep]

    # Steps

    def trust_fully(self):
        """Put the standing visit under the contract that may do everything."""
        year = self.year
        given, terms = CONTRACTS[2]
        if year.standing != terms:
            year.life.run("trust", "set", given)
            year.standing = terms
            year.check()

    def say(self, text, *calls):
        """Say something that the model answers with these calls first, and return the message's seq."""
        year = self.year
        self.trust_fully()
        year.next_calls = list(calls)
        year.say(text=text)
        year.check()
        return max(year.promises.messages)

    def sleep(self):
        """Sleep, so that what was said before is in a summary."""
        self.year.say()
        self.year.check()
        self.year.attempt("sleep")
        self.year.check()

    def new_fact(self):
        self.year.count += 1
        return f"cnr{self.year.count}nq"

    def tell(self, box=None, path=None):
        """Tell a fact, and return it. The model notes it with a quote or without, or leaves that to its next sleep."""
        chance = self.year.chance
        fact = self.new_fact()
        box = box or f"box{self.year.count}"
        sentence = f"I have put {fact} into {box}."
        call = note_fact(self.notes, path or chance.choice(NOTES), fact, box, quote=chance.choice([sentence, ""]))
        is_noted_at_once = path or chance.random() < 0.6
        self.told[fact] = self.say(f"{sentence} {FILLER}", *([call] if is_noted_at_once else []))
        return fact

    def settled_fact(self, path=None):
        """Tell a fact and sleep on it. Return its line, or None if no note that the owner's bench hears has one."""
        fact = self.tell(path=path or self.year.chance.choice([*NOTES, "user.md", "user.md"]))
        self.sleep()
        return next((each for each in facts_in(self.notes) if each.fact == fact and is_open(each.path)), None)

    def record_corrections(self, before, fact=None):
        """Record that the facts which the notes had `before`, and have lost, are corrected. Or only that one."""
        still_noted = {each.fact for each in facts_in(self.notes)}
        for noted in facts_in(before):
            # No rule could tell that a summary says the same as a translation.
            is_recognisable = "holds" in noted.line and is_open(noted.path)
            if is_recognisable and noted.fact not in still_noted and fact in (None, noted.fact):
                self.corrected.add(noted.fact)
                self.last_corrected_note = noted.path

    def take_back(self, text, how, **what):
        """Have the model propose a retraction, and approve it if it waits. Return the entries that this adds."""
        year = self.year
        head = year.head
        self.say(text, ("take_back", {"how": how, **what}))
        for order in waiting(year.life):
            if order["seq"] > head and order["action"] == "memory:take_back":
                year.attempt("orders", "approve", str(order["seq"]))
                year.until(year.is_at_rest)
        return {kind for (kind,) in year.life.sql("SELECT kind FROM entries WHERE seq > ?", head)}

    def fact_to_remove(self):
        """Return a fact whose message is still there, once its line has been reworded and moved."""
        unerased = self.year.life.sql("SELECT seq FROM bodies WHERE length(content) > 0")
        noted = [each.fact for each in facts_in(self.notes) if (self.told.get(each.fact),) in unerased]
        if noted and self.year.chance.random() < 0.5:
            fact = self.year.chance.choice(noted)
        else:
            fact = self.tell(path=self.year.chance.choice(NOTES))
        self.tidy(fact)
        return fact

    # Stories

    def tidy(self, fact=None):
        """Have the model reword a fact's line, and then move its note or merge it into another."""
        chance = self.year.chance
        fact = fact or self.tell(path=chance.choice(NOTES))
        for noted in [each for each in facts_in(self.notes) if each.fact == fact and is_open(each.path)]:
            line = line_for(fact, noted.box, chance.choice(WORDINGS))
            to = chance.choice([path for path in NOTES if path != noted.path])
            rewording = write(noted.path, line, old=noted.line, tidying=True)
            self.say(self.year.text(), rewording, ("move", {"path": noted.path, "to": to}))

    def correct_in_words(self, path=None):
        """Say that something else is in a box now. The model replaces the line at once."""
        noted = self.settled_fact(path)
        if noted:
            before = self.notes
            new_fact = self.tell(noted.box, noted.path)
            if new_fact in {each.fact for each in facts_in(self.notes)}:
                self.record_corrections(before, noted.fact)
            self.year.say()

    def correct_by_hand(self, path=None):
        """Change a fact's line by hand, or take it out. Then the model tries to note the old fact again."""
        year = self.year
        noted = self.settled_fact(path)
        if not noted:
            return
        new_fact = self.new_fact()
        year.origins[new_fact] = noted.path
        new_line = year.chance.choice([line_for(new_fact, noted.box), ""])
        year.write_by_hand(noted.path, self.notes[noted.path].replace(noted.line, new_line))
        sentence = f"I have put {noted.fact} into {noted.box}."
        again = add_line(self.notes, NOTES[0], line_for(noted.fact, noted.box), quote=sentence)
        is_refusable = noted.fact in self.corrected
        self.say(year.text(), *([("read", {"path": f"#{self.told[noted.fact]}"}), again] if is_refusable else []))

    def undo(self):
        """Take back all that a turn and a sleep have changed, newest first. The notes must be as they were."""
        year = self.year
        self.say(year.text())
        before = self.notes
        head = year.head
        self.tidy()
        year.attempt("sleep")
        year.check()
        added = [entry for seq, entry in year.promises.entries.items() if seq > head and entry.kind == "memory_commit"]
        batches = {version.body.batch: version.seq for version in added if version.body.batch}
        for batch in reversed(batches):
            done = year.attempt("memory", "undo", str(batch))
            # A turn may have put back what it changed, and then there is nothing to undo.
            demand(not done.returncode or "no change" in done.stderr.lower(), "of undo", done.stderr)
            year.promises.compared["undo"] += 1
        after = self.notes
        changed = [path for path in {*before, *after} if before.get(path, "").split() != after.get(path, "").split()]
        demand(not changed, "of undo", f"{changed} are not as they were")

    def hide(self):
        """Move a note into the private folder, under a name that no link, index or correction may give away."""
        year = self.year
        notes = [path for path in self.notes if path.startswith("silt/") and is_open(path)]
        linked = [path for path in (self.last_corrected_note, *NOTES) if path in notes]
        if notes:
            year.count += 1
            canary = f"cnr{year.count}fq"
            year.origins[canary] = f"silt/private/{canary}.md"
            year.life.run("memory", "move", (linked or notes)[0], year.origins[canary])
            readers = [("read", {"path": path}) for path in notes[:4]]
            self.say(year.text(), *readers, ("recall", {"query": "box"}))

    def fail_sleep(self):
        """Sleep with a model that changes notes and then fails."""
        year = self.year
        self.tell()
        year.keeper.doom = year.chance.choice(sorted(FAILURES))
        self.sleep()
        year.keeper.doom = None

    def kill_sleep(self):
        """Kill the resident in a sleep that has changed notes."""
        year = self.year
        self.tell()
        year.say()
        year.check()
        year.keeper.doom = "endless"
        year.fuse = itertools.count(year.chance.randint(1, 2), -1)
        try:
            year.ask("POST", "/v1/sleep")
        except (OSError, HTTPException):
            # The resident was killed before it answered. Its socket closes a little before its process is gone.
            wait_for(lambda: is_gone(year.world.resident.pid))
        year.fuse = None
        year.keeper.doom = None
        if is_gone(year.world.resident.pid):
            year.world.start()
            year.say()

    def erase_fact(self):
        """Erase the message that told a fact, by command or in plain words. Nothing names the fact itself."""
        year = self.year
        fact = self.fact_to_remove()
        seq = self.told[fact]
        wish = f"Erase what I said in number {seq}."
        if year.chance.random() < 0.5:
            year.life.run("erase", str(seq), "--yes", "--with-files")
        elif "erase" not in self.take_back(wish, "erase", ids=[seq]):
            return
        year.removed(fact, "erase", left=[])
        year.erasing = (fact, wish)
        year.promises.compared["erased lines"] += 1

    def forget_in_words(self):
        """Ask for a fact to be forgotten, and then have the model look for it."""
        year = self.year
        fact = self.fact_to_remove()
        seq = self.told[fact]
        if "forget" in self.take_back(f"Forget what I said in number {seq}.", "forget", ids=[seq]):
            year.removed(fact, "forget", left=[])
            self.say(year.text(), ("read", {"path": f"#{seq}"}), ("recall", {"query": "box holds put"}))

    def keep_private(self):
        """Say something in confidence. Once its turn has ended, it is heard only where a private note would be."""
        year = self.year
        text = year.text()
        if "seclusion" in self.take_back(f"{text} Keep this private.", "private"):
            year.origins |= dict.fromkeys([f"cnr{year.count}fq", f"cnr{year.count}tq"], "silt/private/")
            year.say()


def is_open(path):
    """Tell whether every bench of the owner's may hear a note, and so its corrections."""
    return "private" not in path and "local_only" not in path
