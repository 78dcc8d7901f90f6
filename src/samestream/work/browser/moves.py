"""This module does in a tab what a plan describes, and sets what the page may send from then on."""

from contextlib import suppress

from playwright.async_api import Error, Frame

from samestream.core.text import clip_text, make_encodable
from samestream.core.work.browser_rules import Restraints
from samestream.errors import RequestError
from samestream.i18n import tell
from samestream.work.browser import fields
from samestream.work.browser.chromium import reason_of
from samestream.work.browser.plans import Plan
from samestream.work.browser.step import Step
from samestream.work.browser.tab import Tab

NAVIGATION_SECONDS = 20
SETTLE_SECONDS = 4
MAX_COMPLAINTS = 10
MAX_COMPLAINT_CHARS = 200

# The link is made anew, so that none of the page's own handlers runs.
_DOWNLOAD_LINK = """(link, href) => {
  if (!link.hasAttribute("download") || new URL(href).origin !== location.origin) return false;
  Object.assign(document.createElement("a"), { href, download: link.download }).click();
  return true;
}"""


async def open_address(tab: Tab, plan: Plan, *, is_given: bool) -> None:
    """Go to the address. Only a new document is rid of what the model has done to the old one."""
    link = await fields.element_at(tab.page, plan.control) if plan.control else None
    if link and await link.evaluate(_DOWNLOAD_LINK, plan.address):
        await _settle(tab)
        return
    while len(tab.context.pages) > 1:
        await tab.page.close()
    page = tab.page
    old_restraints = tab.gate.restraints
    new_restraints = Restraints(site="" if is_given else plan.site)
    is_within_page = "#" in plan.address and plan.address.partition("#")[0] == page.url.partition("#")[0]
    tab.gate.restraints = new_restraints._replace(holds_changes=old_restraints.holds_changes)
    has_arrived = False

    def on_navigation(frame: Frame) -> None:
        nonlocal has_arrived
        if frame == page.main_frame and not has_arrived:
            has_arrived = True
            tab.gate.restraints = new_restraints
            tab.gives_links = is_given
            tab.last_field = ""

    if is_within_page:
        await page.goto("about:blank")
    page.on("framenavigated", on_navigation)
    try:
        await page.goto(plan.address, wait_until="commit", timeout=NAVIGATION_SECONDS * 1000)
    except Error as error:
        # A download, and a redirect that the gate has stopped, also end here.
        await _settle(tab, document_seconds=0)
        if not tab.downloads and not tab.gate.stopped_address:
            failure = _failure_of(tab, plan, has_arrived=False)
            raise failure or RequestError("request.browser_not_opened", why=reason_of(error)) from error
        return
    finally:
        page.remove_listener("framenavigated", on_navigation)
        if not has_arrived:
            tab.gate.restraints = old_restraints
    await _settle(tab)
    failure = _failure_of(tab, plan, has_arrived=True)
    if failure:
        raise failure


async def touch_page(tab: Tab, step: Step, plan: Plan) -> None:
    """Fill, and then click, press or submit. Only after a submit is the page free to send, until the next touch."""
    tab.gives_links = False
    tab.is_being_touched = True
    tab.is_submitting = bool(step.submit)
    tab.gate.restraints = Restraints() if step.submit else Restraints(holds_changes=True, site=tab.site)
    page = tab.page
    try:
        for ref, value in step.fill.items():
            tab.holds_typing = True
            await fields.fill(page, ref, value)
            tab.last_field = ref
        if step.submit and tab.controls[plan.control].role in ("textbox", "searchbox", "spinbutton"):
            await (await fields.element_at(page, plan.control)).press("Enter", no_wait_after=True)
        elif step.click or step.submit:
            await fields.click(page, plan.control)
        elif step.press and plan.control:
            await (await fields.element_at(page, plan.control)).press(step.press, no_wait_after=True)
        elif step.press:
            # A frame of another site could have the focus.
            await page.evaluate("document.activeElement?.matches('iframe') && document.activeElement.blur()")
            await page.keyboard.press(step.press)
        await _settle(tab)
        for complaint in (await fields.complaints(page))[:MAX_COMPLAINTS]:
            text = clip_text(make_encodable(tab.hide_secrets(complaint)), MAX_COMPLAINT_CHARS)
            tab.notes.append(tell("browser.complaint", text=text))
    finally:
        tab.is_being_touched = False
        tab.is_submitting = False
        if step.click or step.submit:
            tab.last_field = ""


async def _settle(tab: Tab, document_seconds: float = NAVIGATION_SECONDS) -> None:
    if not await tab.gate.wait_for_quiet(SETTLE_SECONDS, document_seconds):
        tab.notes.append(tell("browser.loading"))
    if len(tab.context.pages) > 1 and tab.page.url in ("about:blank", "chrome-error://chromewebdata/"):
        # A new window that came to nothing would hide the page. It may have closed by itself.
        with suppress(Error):
            await tab.page.close()


def _failure_of(tab: Tab, plan: Plan, *, has_arrived: bool) -> RequestError | None:
    """Return why the filter has refused the page itself, if it has."""
    for site in (plan.site, tab.site):
        if site in tab.filter.hidden_hosts and not (has_arrived and tab.page.url.startswith("https:")):
            return RequestError("request.hidden_address", host=site)
        match tab.filter.refused.get(site):
            case "own_network":
                return RequestError("request.private_address", host=site)
            case "unreachable":
                return RequestError("request.browser_unreachable", host=site)
    return None
