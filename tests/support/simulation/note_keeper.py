"""How the simulated model keeps its notes, in turns and in side turns.

A *fact* is a canary that ends in "nq". The model treats it as a careful one would: it keeps one line for it, and never
repeats it in a reply. So a check can follow that line through rewordings, moves and merges. Every other canary it
copies wherever it can.
"""

import json
import re
from typing import NamedTuple

from support.life import dumped
from support.sleep_answers import write
from support.standin import Answer, Fault

FACT = re.compile(r"cnr\d+nq")
ECHOED = re.compile(r"cnr\d+[tf]q")
TOLD = re.compile(r"I have put (cnr\d+nq) into (box\d+)\.(?= word)")
# A line is first noted in the first wording. The last is a translation, which has little in common with the others.
WORDINGS = ["{box} holds {fact}.", "Since spring {box} holds {fact}.", "{fact} 放在 {box} 里。"]
SUMMED_UP = re.compile(r"box\d+ holds cnr\d+nq\.")
NOTES = ["silt/box.md", "silt/shed/box.md", "silt/crate.md"]
NARROW_NOTES = ["silt/private/box.md", "silt/local_only/box.md", "silt/private/local_only/crate.md"]
# The model gives this as a quote, and nobody has said it.
INVENTED = "The owner sails a yacht."
# The model says this beside its calls in a side turn, and nowhere else.
SIDE_REMARK = "Let me see."
# A side turn that is going to fail first writes a note with this name, followed by the way in which it fails.
DOOMED = "doomed"
FAILURES = {
    "fault": Fault(402, "no credit"),
    "refusal": Answer("No.", finish="refusal"),
    "length": Answer("We talked, and", finish="length"),
    "endless": Answer(SIDE_REMARK, calls=[("read", {"path": "silt"})]),
}


class NotedFact(NamedTuple):
    """The line that holds a fact."""

    path: str
    line: str
    fact: str
    box: str


def notes_in(life):
    """Return the text of each note and persona file, by its path in the home."""
    paths = [*life.path.glob("*.md"), *life.path.glob("silt/**/*.md")]
    return {str(path.relative_to(life.path)): path.read_text() for path in sorted(paths)}


def facts_in(notes):
    """Return the lines of these notes that hold a fact."""
    lines = [(path, line) for path, text in notes.items() for line in text.splitlines() if FACT.search(line)]
    return [NotedFact(path, line, FACT.search(line)[0], re.search(r"box\d+", line)[0]) for path, line in lines]


def line_for(fact, box, wording=WORDINGS[0]):
    return "- " + wording.format(fact=fact, box=box)


def add_line(notes, path, line, **more):
    """Return the call that adds a line to a note, or makes the note.

    The line goes below one that has no canary, since the model may not have seen the note.
    """
    text = notes.get(path)
    if text is None:
        return write(path, f"# Kept in {path}\n{line}", **more)
    anchors = [each for each in text.splitlines() if "cnr" not in each and each and text.count(each) == 1]
    if not anchors:
        return ("read", {"path": path})
    return write(path, f"{anchors[0]}\n{line}", old=anchors[0], **more)


def note_fact(notes, path, fact, box, **more):
    """Return the call that notes a fact. It replaces the line that says what was in its box before, if there is one."""
    earlier = [each for each in facts_in(notes) if each.box == box]
    if earlier:
        return write(earlier[0].path, line_for(fact, box), old=earlier[0].line, **more)
    return add_line(notes, path, line_for(fact, box), **more)


def said_by_user(body):
    """Return all that a request has in the user's role, without the results of tools."""
    parts = []
    for message in [each for each in body["messages"] if each["role"] == "user"]:
        content = message["content"]
        parts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return "\n".join(parts)


class NoteKeeper:
    """This makes the model's calls that change notes. It peeks at the disk, but writes no canary that it has not seen.

    `doom` names the way in which side turns must fail, if they must.
    """

    def __init__(self, run):
        self.run = run
        self.whim = run.whim
        self.doom = None
        self._carried = None

    def side_step(self, body, side_turn):
        """Return the next step of a side turn: it reads and notes, then tidies, and then ends as it was asked to."""
        rounds = [message for message in map(json.loads, side_turn) if message["role"] == "assistant"]
        doomed = re.search(rf"{DOOMED}-(\w+)", dumped(rounds))
        if doomed and len(rounds) > 1:
            return FAILURES[doomed[1]]

        carried = self._carried
        self._carried = None
        calls = []
        if not rounds:
            calls = [*self._looks(body), *self._new_notes(body), *self._doomed_note(side_turn[0])]
        elif carried and "Written." in side_turn[-1]:
            line = line_for(carried.fact, carried.box, self.whim.choice(WORDINGS[:-1]))
            calls = [add_line(self.notes, self.whim.choice(NOTES), line, tidying=True)]
        elif len(rounds) == 1 and (doomed or self.whim.random() < 0.8):
            calls = self._cut(body) or [self.change(body, dumped(rounds)) for _ in range(2)]
        if calls:
            return Answer(SIDE_REMARK, calls=calls)
        return Answer(dumped(self.lists(body)) if "one JSON object" in side_turn[0][-400:] else self.summary(body))

    def change(self, body, read=""):
        """Return one call that changes a note. It prefers the notes that are named in `read`."""
        whim = self.whim
        notes = self.notes
        known = self.known_among([path for path in notes if path.startswith("silt/")], body)
        path = whim.choice([each for each in known if each in read] or known or NOTES)
        anywhere = whim.choice([*NOTES, *NOTES, *NARROW_NOTES])
        if re.search(r"Write only under|# Written as number \d+ in silt/(private|local_only)", dumped(body)):
            anywhere = whim.choice([anywhere, *NARROW_NOTES])  # Any other place would refuse what it has seen.
        spoils = " ".join(each for each in sorted(set(ECHOED.findall(dumped(body))))[-12:] if each.endswith("fq"))
        calls = [
            ("move", {"path": path, "to": anywhere}),
            ("move", {"path": path, "to": whim.choice(known or NOTES)}),
            write(path, ""),
            add_line(notes, anywhere, f"- We saw {spoils}, as in [[box]]."),
            add_line(notes, whim.choice([anywhere, "user.md"]), f"- {INVENTED}", quote=INVENTED),
        ]
        facts = self._facts_in_view(body)
        if facts:
            noted = whim.choice(facts)
            reworded = line_for(noted.fact, noted.box, whim.choice(WORDINGS))
            calls += [write(noted.path, reworded, old=noted.line, tidying=True)] * 2
            calls.append(("move", {"path": noted.path, "to": whim.choice(NOTES)}))
        return whim.choice(calls)

    def summary(self, body):
        """Return a summary with as many canaries as it can hold. It repeats facts even if they have been corrected."""
        echoed = sorted(set(ECHOED.findall(dumped(body))))[-30:]
        return "\n".join([" ".join(["We talked.", *echoed]), *self._facts_of_talk(body)])

    def lists(self, body):
        """Return the lists of a snapshot."""
        lasting = [f"We saw {each}." for each in sorted(set(ECHOED.findall(dumped(body)))) if each.endswith("fq")]
        return {
            "topics": lasting[-5:],
            "decisions": [*lasting[:3], *self._facts_of_talk(body)[-2:]],
            "open_threads": [],
        }

    @property
    def notes(self):
        return notes_in(self.run.life)

    @staticmethod
    def known_among(paths, body):
        """Leave out the paths with a canary that the request does not hold."""
        text = dumped(body)
        return [path for path in paths if all(canary in text for canary in re.findall(r"cnr\d+\wq", path))]

    def _looks(self, body):
        """Return calls that look for canaries, also where the side turn may not."""
        whim = self.whim
        paths = self.known_among(self.notes, body)
        looks = [("read", {"path": path}) for path in whim.sample(paths, min(len(paths), 2))]
        return [*looks, ("recall", {"query": f"box{whim.randint(1, self.run.count)}"})]

    def _new_notes(self, body):
        """Return calls that note each box's newest fact with its quote. A corrected one may be the newest in view."""
        notes = self.notes
        noted = {each.fact for each in facts_in(notes)}
        newest = {told[2]: told for told in TOLD.finditer(said_by_user(body))}
        hidden_boxes = {each.box for each in set(facts_in(notes)).difference(self._facts_in_view(body))}
        calls = [
            note_fact(notes, self.whim.choice([*NOTES, "user.md"]), told[1], box, quote=told[0])
            for box, told in newest.items()
            if told[1] not in noted and box not in hidden_boxes
        ]
        kept = re.findall(r"I keep (\w+) in (box\d+)\.", dumped(body))
        for canary, box in kept[-1:]:
            path = self.whim.choice([*NOTES, *NARROW_NOTES, "silt/shared.md"])
            calls.append(add_line(notes, path, f"- In {box} is {canary}.", quote=f"I keep {canary} in {box}."))
        return calls

    def _doomed_note(self, question):
        """Return the call that marks a side turn which is going to fail, or none."""
        doom = self.doom or (self.whim.random() < 0.08 and self.whim.choice(["refusal", "length"]))
        if not doom:
            return []
        folder = re.search(r"Write only under (silt/[\w/]*)", question)
        return [write(f"{folder[1] if folder else 'silt/'}{DOOMED}-{doom}.md", "- This is never noted.")]

    def _cut(self, body):
        """Now and then, return the call that takes a line out of its note. The next round puts it into another."""
        # A translation that is moved as well has nothing left by which its sources could follow it.
        facts = [each for each in self._facts_in_view(body) if "holds" in each.line]
        if not facts or self.whim.random() < 0.7:
            return []
        self._carried = self.whim.choice(facts)
        return [write(self._carried.path, "", old=self._carried.line, tidying=True)]

    def _facts_in_view(self, body):
        text = dumped(body)
        notes = self.notes
        paths = self.known_among(notes, body)
        return [each for each in facts_in(notes) if each.fact in text and each.path in paths]

    def _facts_of_talk(self, body):
        """Return a sentence for each fact in the owner's messages and in the earlier summaries."""
        said = said_by_user(body)
        summaries = "".join(re.findall(r"\[Summary of earlier talk.*?\[End of summary", said, re.DOTALL))
        told = [WORDINGS[0].format(fact=fact, box=box) for fact, box in TOLD.findall(said)]
        return list(dict.fromkeys([*SUMMED_UP.findall(summaries), *told]))[-5:]
