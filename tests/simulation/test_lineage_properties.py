"""Whatever is done to the notes, each line keeps its sources, and an erase takes the lines of its message alone."""

import random
import string

import pytest

from samestream.errors import ConflictError, NotFoundError, RequestError
from support.note_keeper import NoteKeeper

NAMES = ["ash", "birch", "cedar", "wood/ash", "wood/elm"]
STEPS = 45


class Owner:
    """This acts at random, and keeps its own account of the messages that each line has come from."""

    def __init__(self, keeper, seed):
        self.keeper = keeper
        self.chance = random.Random(seed)
        self.origins = {}
        self.replaced = {}
        self.messages = []
        self.batches = []

    def new_line(self, origins, beginning="-"):
        """Return a line in words that no other has, so that only its trace can tie it to a message."""
        words = ["".join(self.chance.choices(string.ascii_lowercase, k=7)) for _ in range(1 if beginning != "-" else 3)]
        line = " ".join([beginning, *words])
        self.origins[line] = set(origins)
        return line

    def successor(self, line, origins, beginning="-"):
        """Return a new line that is to take the place of another."""
        new_line = self.new_line({*origins, *self.origins[line]}, beginning)
        self.replaced[new_line] = line
        return new_line

    def forebears(self, line):
        return [self.replaced[line], *self.forebears(self.replaced[line])] if line in self.replaced else []

    def lines(self):
        return {name: list(filter(None, text.splitlines())) for name, text in self.keeper.notes().items()}

    def take_turn(self):
        with self.keeper.turn() as changes:
            self.change_notes(changes, changes.number)
        self.messages.append(changes.number)

    def sleep(self):
        if self.messages:
            message = self.chance.choice(self.messages)
            with self.keeper.side_turn(message) as changes:
                self.change_notes(changes, message)

    def change_notes(self, changes, message):
        self.batches.append(changes.number)
        for _ in range(self.chance.randint(1, 4)):
            name, other = self.chance.sample(NAMES, 2)
            text = changes.text(name)
            lines = list(filter(None, text.splitlines()))
            line = self.chance.choice(lines) if lines else None
            match self.chance.choice(["add"] * 4 + ["translate", "correct", "move", "move", "carry", "delete"]):
                case "translate" if line:
                    changes.write(name, text.replace(line, self.successor(line, ())), tidying=True)
                case "correct" if line:
                    changes.write(name, text.replace(line, self.successor(line, {message})))
                case "move" if line:
                    changes.move(name, other)
                case "carry" if line:
                    changes.write(name, text.replace(line, ""), tidying=True)
                    changes.write(other, f"{changes.text(other).rstrip()}\n{line}", tidying=True)
                case "delete" if line:
                    changes.write(name, "")
                case _:
                    changes.add(name, self.new_line({message}))

    def edit_by_hand(self):
        name, other = self.chance.sample(NAMES, 2)
        notes = self.lines()
        lines = notes.get(name, [])
        line = self.chance.choice(lines) if lines else None
        rest = "\n".join(each for each in lines if each != line) or None
        pasted = "\n".join([*notes.get(other, []), line or ""])
        match self.chance.choice(["add", "reword", "strike", "move", "paste", "paste later"]):
            case "reword" if line:
                reworded = self.successor(line, (), beginning=line)
                self.keeper.by_hand({name: "\n".join(lines).replace(line, reworded)})
            case "strike" if line:
                self.keeper.by_hand({name: rest})
            case "move" if line and other not in notes:
                self.keeper.by_hand({name: None, other: "\n".join(lines)})
            case "paste" if line:
                self.keeper.by_hand({name: rest, other: pasted})
            case "paste later" if line:
                self.keeper.by_hand({name: rest})
                self.keeper.by_hand({other: pasted})
            case _:
                self.keeper.by_hand({name: "\n".join([*lines, self.new_line(())])})

    def undo(self):
        before = self.keeper.notes()
        name = self.chance.choice(["", "", *self.batches[-3:], f"silt/{self.chance.choice(NAMES)}.md"])
        try:
            self.batches.append(self.keeper.undo(name).body.batch)
        except (ConflictError, NotFoundError, RequestError):
            assert self.keeper.notes() == before

    def erase(self):
        if not self.messages:
            return
        message = self.messages.pop(self.chance.randrange(len(self.messages)))
        before = self.lines()
        self.keeper.erase(message)
        after = self.lines()
        assert after.keys() <= before.keys()
        for name, lines in before.items():
            kept = [line for line in lines if message not in self.origins[line]]
            may_return = {old for line in lines if line not in kept for old in self.forebears(line)}.difference(kept)
            assert [line for line in after.get(name, []) if line not in may_return] == kept
        stored = repr(self.keeper.entries())
        assert [line for line, origins in self.origins.items() if message in origins and line[2:] in stored] == []

    def check_sources(self):
        for name, lines in self.lines().items():
            assert self.keeper.sources(name) == {line[2:]: sorted(self.origins[line]) for line in lines}


@pytest.mark.parametrize("seed", range(12))
def test_an_erase_takes_every_line_that_came_from_its_message_and_no_other(tmp_path, seed):
    keeper = NoteKeeper(tmp_path)
    owner = Owner(keeper, seed)
    acts = [owner.take_turn, owner.sleep, owner.edit_by_hand, owner.undo, owner.erase]
    with keeper.ledger:
        for act in owner.chance.choices(acts, weights=[4, 2, 4, 3, 1], k=STEPS):
            act()
            owner.check_sources()
        while owner.messages:
            owner.erase()
    assert all(not owner.origins[line] for lines in owner.lines().values() for line in lines)
