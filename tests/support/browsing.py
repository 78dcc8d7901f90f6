"""Has the stand-in model use the `browser` action, one step a turn."""

import re

from support.actions import act, approve, ask


class Browsing:
    """This keeps the last page that the model was given, and finds its refs."""

    def __init__(self, life, model, trust=None):
        self.life = life
        self.model = model
        self.trust = trust
        self.page = ""
        self.approved = []

    def step(self, saying="Go on.", **arguments):
        """Return what the model is told of a step."""
        [told] = ask(self.life, self.model, act("browser", **arguments), text=saying, trust=self.trust)
        return self._keep(told)

    def asks(self, saying="Go on.", **arguments):
        return "has been put to the owner" in self.step(saying, **arguments)

    def approved_step(self, saying="Go on.", **arguments):
        """Take a step that must ask, answer with a plain yes, and return its result."""
        told = self.step(saying, **arguments)
        assert "has been put to the owner" in told, told
        return self.approve()

    def approve(self):
        self.approved.append(approve(self.life))
        return self._keep(self.approved[-1]["output"])

    def ref(self, name):
        found = re.search(rf'"{re.escape(name)}" \[(\w+)\]', self.page)
        assert found, self.page
        return found[1]

    def fields(self, **values):
        return {self.ref(name.replace("_", " ")): value for name, value in values.items()}

    def _keep(self, text):
        if re.search(r"\[(f\d+)?e\d+\]", text):
            self.page = text
        return text
