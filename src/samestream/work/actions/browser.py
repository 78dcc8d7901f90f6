"""This module holds the `browser` action. `work/browser/` does its work, and is loaded only when it is first used."""

from typing import Annotated

from msgspec import Meta

from samestream.core.work.browser_rules import KEYS
from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import RequestError
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, GrantRule, RunningOrder
from samestream.work.actions.fetch import normalise_site_facts
from samestream.work.browser import programs
from samestream.work.browser.step import Step

MAX_FIELDS = 100


class BrowserAction(Action):
    """Chromium, for forms, scripts and sign-ins. Gives the page with refs. fill={ref: text, option or true}; click=ref. To send, add to a cart or pay, use submit=ref, with any fill in the same call."""  # noqa: E501

    declaration = ActionDeclaration(
        name="browser",
        is_offered=lambda config, _: programs.is_available(config),
        outside=True,
        grant=GrantRule(
            facts=("host", "private"),
            switches=("private",),
            destination=("host",),
            normalise=lambda facts: facts | normalise_site_facts(facts),
        ),
        stands_alone=True,
    )

    url: str = ""
    private: bool = False
    fill: Annotated[dict[str, str | bool | int | float], Meta(max_length=MAX_FIELDS)] = {}  # noqa: RUF012
    click: str = ""
    press: str = ""
    submit: str = ""
    part: Annotated[int, Meta(ge=0)] = 0
    screenshot: bool = False

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the site and what is done there. A submit shows the whole form, and no grant covers it."""
        step = self._step()
        programs.find_program(action_context.config)
        from samestream.work.browser import steps

        return await steps.effect_of(step, action_context)

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Take the step, and return the page as it then is."""
        from samestream.work.browser import steps

        return await steps.take(self._step(), action_context, running.seq)

    def _step(self) -> Step:
        moves = [move for move in (self.url, self.click, self.press, self.submit) if move]
        if len(moves) > 1 or (self.url and self.fill):
            raise RequestError("request.browser_one_move")
        if self.press and self.press not in KEYS:
            raise RequestError("request.browser_bad_key", keys=", ".join(KEYS))
        # An order does not keep the sequence of its arguments, so fields are filled in that of their refs.
        refs = sorted(self.fill, key=lambda ref: (len(ref), ref))
        fill = {ref: _as_text(self.fill[ref]) for ref in refs}
        return Step(self.url, self.private, fill, self.click, self.press, self.submit, self.part, self.screenshot)


def _as_text(value: str | bool | float) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
