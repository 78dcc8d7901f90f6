"""This module takes a step in the asker's tab, and makes its result."""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import partial

import msgspec
from msgspec.structs import replace
from playwright.async_api import Error

from samestream.core.entries import Changed, Order
from samestream.core.text import make_encodable
from samestream.core.trust import audiences, contracts
from samestream.core.work.grant_rules import ActionEffect
from samestream.core.work.order_text import escape_invisible
from samestream.core.work.page_tree import MAX_ADDRESS_CHARS
from samestream.errors import RequestError, SamestreamError
from samestream.i18n import tell
from samestream.ledger.visits import last_visit_of_lane
from samestream.work.action import ActionContext, ActionResult
from samestream.work.browser import moves, profile, programs, saved_files
from samestream.work.browser.chromium import reason_of
from samestream.work.browser.plans import Plan, plan_step
from samestream.work.browser.profile import Profile
from samestream.work.browser.step import Step
from samestream.work.browser.tab import Tab, UnreadablePageError

PLAN_SECONDS = 15
STEP_SECONDS = 90


async def effect_of(step: Step, action_context: ActionContext) -> ActionEffect:
    """Say what the step would do on the asker's page as it is now."""
    await action_context.browser_tabs.close_if_crashed()
    with _plain_errors():
        async with asyncio.timeout(PLAN_SECONDS):
            return (await plan_step(step, _tab_of(action_context), action_context.home)).effect


async def take(step: Step, action_context: ActionContext, order_seq: int) -> ActionResult:
    """Do what the order shows. A page that hangs, or whose step is stopped, is closed."""
    order = action_context.work_items.get(Order, order_seq)
    assert order
    asker = _asker_of(action_context)
    async with action_context.browser_tabs.step_of(asker):
        with _plain_errors():
            try:
                async with asyncio.timeout(STEP_SECONDS):
                    tab = await _move(step, action_context, order.body, order_seq)
                    failure = await _read(step, tab, action_context)
                saved = await _save_files(step, tab, action_context)
            except (TimeoutError, asyncio.CancelledError):
                await action_context.browser_tabs.close_tab(asker)
                raise
            finally:
                if open_tab := action_context.browser_tabs.get(asker):
                    open_tab.is_in_step = False
    # An old page that is still there may repeat the model's words, so it must not pass for one that gives links.
    shows_page = not failure and (tab.gives_links or not order.body.gives_links) and bool(tab.site)
    if step.screenshot and not (step.url or step.touches_page):
        shows_page = False
    lines = [*_notes_of(tab), failure, _part_of(tab, step.part or tab.target_part) if shows_page else ""]
    text = "\n".join(filter(None, lines)) or tell("browser.unchanged")
    return ActionResult(ok=not tab.gate.stopped_address, text=text, created=saved)


async def _move(step: Step, action_context: ActionContext, order: Order, order_seq: int) -> Tab:
    """Plan the step once more, now that no other can come between, and take it if it is still the same."""
    tab = _tab_of(action_context)
    plan = await plan_step(step, tab, action_context.home)
    shown = action_context.secrets.redact_shown(make_encodable(plan.effect.shown), order.arguments)
    if escape_invisible(shown) != order.shown:
        raise SamestreamError("work.changed")
    if plan.address:
        fitting_tab = await _tab_for_opening(tab, plan, action_context)
        plan = plan if fitting_tab is tab else plan._replace(control="")
        tab = fitting_tab
    assert tab
    tab.begin_step()
    if plan.address or step.touches_page:
        tab.orders.append(order_seq)
    if plan.address:
        await moves.open_address(tab, plan, is_given=order.gives_links)
    elif step.touches_page:
        await moves.touch_page(tab, step, plan)
    return tab


async def _read(step: Step, tab: Tab, action_context: ActionContext) -> str:
    """Read the page, and keep the sign-ins that its site has renewed. Return why it cannot be read, if it cannot."""
    if not tab.is_alive:
        return tell("browser.closed")
    is_reading_on = step.part > 1 and not (step.url or step.touches_page or step.screenshot)
    if is_reading_on and tab.parts:
        return ""
    if tab.site != tab.filter.own_site and tab.site:
        tab.filter.own_site = ""  # The leave was for that site's own pages.
    before = tab.cookies
    tab.cookies = list(await tab.context.cookies())
    if tab.signed_in_at and tab.cookies != before:
        profile.change(
            action_context.home,
            lambda old: (
                profile.with_renewals(old, before, tab.cookies) if old.signed_in_at == tab.signed_in_at else old
            ),
        )
    try:
        await tab.read(action_context.secrets.redact)
    except (Error, msgspec.ValidationError, RecursionError, UnreadablePageError) as error:
        # The step itself was taken, so this must not look like its failure.
        tab.controls = {}
        tab.parts = []
        return tell("browser.unread" if isinstance(error, Error) else "browser.unreadable")
    return ""


async def _save_files(step: Step, tab: Tab, action_context: ActionContext) -> list[Changed]:
    """Save the step's downloads and its screenshot. One that fails is noted, since the step itself was taken."""
    tab.is_in_step = False
    saves = [partial(saved_files.save_download, action_context, download) for download in tab.downloads]
    if step.screenshot and tab.is_alive:
        saves.append(partial(saved_files.save_screenshot, action_context, tab.page, tab.site))
    saved = []
    for save in saves:
        try:
            with _plain_errors():
                saved.append(await save())
            tab.notes.append(tell("browser.saved", path=saved_files.path_for_model(action_context, saved[-1])))
        except (SamestreamError, OSError) as error:
            tab.notes.append(tell("browser.not_saved", why=error))
    return saved


def _notes_of(tab: Tab) -> Iterator[str]:
    yield from tab.notes
    if tab.gate.held:
        yield tell("browser.held", requests=", ".join(sorted(tab.gate.held)))
    if tab.gate.stopped_address:
        yield tell("browser.stopped", url=tab.hide_secrets(tab.gate.stopped_address)[:MAX_ADDRESS_CHARS])
    own_hosts = [host for host, refusal in tab.filter.refused.items() if refusal == "own_network"]
    if own_hosts:
        yield tell("browser.refused", hosts=", ".join(own_hosts))


def _part_of(tab: Tab, number: int) -> str:
    number = min(number, len(tab.parts))
    text = f"{tab.heading}\n\n{tab.parts[number - 1]}"
    if number < len(tab.parts):
        return f"{text}\n{tell('browser.more', part=number, parts=len(tab.parts), next=number + 1)}"
    if number > 1:
        return f"{text}\n{tell('browser.last_part', parts=number)}"
    return text


def _asker_of(action_context: ActionContext) -> Hashable:
    """Tell askers apart by all of their origin but its depth. A visit that keeps no bench has a tab of its own."""
    origin = action_context.origin
    visit = 0 if contracts.keeps_bench(origin.contract) else last_visit_of_lane(action_context.ledger, origin.lane)
    return replace(origin, depth=0), visit


def _tab_of(action_context: ActionContext) -> Tab | None:
    """Return the asker's tab, unless it may hold words that this turn must not hear, or that were taken back."""
    tab = action_context.browser_tabs.get(_asker_of(action_context))
    if not tab:
        return None
    for seq in tab.orders:
        order = action_context.work_items.get(Order, seq)
        if not order or not audiences.hears(action_context.audience, order.entry.audience):
            return None
    return tab


async def _tab_for_opening(tab: Tab | None, plan: Plan, action_context: ActionContext) -> Tab:
    """Keep the tab, unless it is spoilt, the owner has signed in or out since, or its private site differs."""
    home = action_context.home
    sign_ins = profile.load(home) if contracts.keeps_bench(action_context.origin.contract) else Profile()
    own_site = plan.site if plan.is_private else ""
    fits = tab and tab.filter.own_site == own_site and tab.signed_in_at == sign_ins.signed_in_at
    if tab and fits and not tab.has_too_many_secrets and not await tab.hangs():
        return tab
    program = programs.find_program(action_context.config)
    asker = _asker_of(action_context)
    return await action_context.browser_tabs.open(asker, program, home.browser_downloads, sign_ins, own_site)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise RequestError("request.browser_failed", why=reason_of(error)) from error
    except msgspec.ValidationError as error:
        raise RequestError("request.browser_bad_page") from error
    except TimeoutError as error:
        raise RequestError("request.browser_hung") from error
