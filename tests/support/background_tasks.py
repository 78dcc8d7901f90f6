"""Helpers that script the stand-in model for background tasks, whose requests come among those of the talk."""

from collections import deque

from support.actions import at_rest
from support.life import dumped, wait_for
from support.standin import Answer

BRIEF_MARK = "[This is a background task"
LOOK = "read", {"path": "soul.md"}


def start(brief):
    """Return the tool call by which a model starts a task."""
    return "background", {"text": brief}


def is_tasks(body):
    return BRIEF_MARK in dumped(body["messages"][1])


def results_in(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


class Workers:
    """This answers each request from the script of its task, or from that of the talk."""

    def __init__(self, life, model):
        self._life = life
        self._model = model
        self._scripts = {}
        self._talk = deque()
        model.default = self._answer

    def script(self, brief, *steps):
        """Script the task with this brief. A step is a call or an answer, and a last function answers all the rest."""
        self._scripts.setdefault(brief, deque()).extend(steps)

    def add(self, brief, *steps):
        """Start a task by the owner's command, and return its number."""
        self.script(brief, *steps)
        return str(self._life.json("tasks", "add", brief)["seq"])

    def talk(self, *steps):
        self._talk.extend(steps)

    def ask(self, *calls, text="Do it.", trust=None):
        """Take a turn in which the model makes these calls, and return what it was told of each."""
        self.talk(*calls, Answer("Asked."))
        already = len(self.talk_requests)
        self._life.say(text, trust=trust)
        return results_in(self.talk_requests[already + len(calls)])[-len(calls) :]

    @property
    def newest(self):
        return str(self._life.lines("tasks")[0]["seq"])

    @property
    def talk_requests(self):
        return [body for body in self._model.requests if not is_tasks(body) and body not in self._model.asides]

    def requests(self, brief):
        return [body for body in self._model.requests if is_tasks(body) and brief in dumped(body["messages"][1])]

    def wait_for_request(self, brief, count=1):
        return wait_for(lambda: self.requests(brief)[count - 1 :])[0]

    def ended(self, seq):
        """Return the task once it has ended and has been reported."""
        wait_for(lambda: self._life.json("tasks", "show", seq)["state"] not in ("waiting", "approved", "running"))
        at_rest(self._life)
        return self._life.json("tasks", "show", seq)

    def _answer(self, body):
        steps = self._talk
        if is_tasks(body):
            steps = next(script for brief, script in self._scripts.items() if brief in dumped(body["messages"][1]))
        if not steps:
            return Answer("Finished." if is_tasks(body) else "Reported.")
        step = steps[0](body) if callable(steps[0]) else steps.popleft()
        return Answer(calls=[step]) if isinstance(step, tuple) else step
