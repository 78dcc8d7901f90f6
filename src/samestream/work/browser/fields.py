"""This module reads and works the controls of a page. The page can see all of this, so no plan may touch it."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import ElementHandle, Error, Frame, Locator, Page
from playwright.async_api import TimeoutError as PlaywrightTimeoutError

from samestream.core.work.page_forms import Field
from samestream.errors import RequestError
from samestream.work.browser import unseen
from samestream.work.browser.unseen import SECRET_FIELDS, SECRET_MARK

YES_AND_NO = {"true": True, "false": False}
FRAME_SECONDS = 5
ENABLING_TIMEOUT_MS = 4000

_READ_SECRETS = """(fields, mark) => fields.map((field) => {
  if (!field.hasAttribute(mark)) field.setAttribute(mark, "");
  return field.value;
})"""

# An empty field counts only once its form has been sent.
_READ_COMPLAINTS = """(fields) => fields
  .filter((field) => !field.validity.valueMissing || field.matches(":user-invalid"))
  .map((field) => `${field.ariaLabel || field.labels[0]?.innerText || field.name}: ${field.validationMessage}`)"""

_IS_COVERED = """(control) => {
  control.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const box = control.getClientRects()[0];
  const top = box && control.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  return !control.contains(top ?? null);
}"""


async def secret_values(page: Page) -> set[str]:
    """Return what the page's passwords, card details and one-time codes hold, in all its frames."""
    return set(await _texts_of(page, SECRET_FIELDS, _READ_SECRETS, SECRET_MARK))


async def complaints(page: Page) -> list[str]:
    """Return why Chromium refuses the values of fields. It says so in a bubble, which is no part of the page."""
    return await _texts_of(page, ":is(input, select, textarea):invalid", _READ_COMPLAINTS)


def secret_fields(page: Page) -> list[Locator]:
    return [frame.locator(SECRET_FIELDS) for frame in page.frames if frame.url]


def require_fillable(field: Field, ref: str, value: str) -> None:
    """Refuse if the field cannot or must not take the value."""
    if field.kind == "secret":
        raise RequestError("request.browser_secret_field", ref=ref)
    if field.kind in ("none", "fixed"):
        raise RequestError("request.browser_not_a_field", ref=ref)
    if field.kind == "switch" and value.lower() not in YES_AND_NO:
        raise RequestError("request.browser_true_or_false", ref=ref)
    if field.kind == "choice" and value not in field.options:
        raise RequestError("request.browser_no_option", ref=ref)


async def element_at(page: Page, ref: str) -> ElementHandle:
    found = await page.locator(f"aria-ref={ref}").element_handles()
    if not found:
        raise RequestError("request.browser_no_ref", ref=ref)
    return found[0]


async def fill(page: Page, ref: str, value: str) -> None:
    field = await unseen.field_at(page, ref)
    require_fillable(field, ref, value)
    element = await _once_enabled(page, ref)
    match field.kind:
        case "switch":
            # Many pages draw their own box over the real one, which a pointer would then not reach.
            if await element.is_checked() != YES_AND_NO[value.lower()]:
                await element.evaluate("(field) => field.click()")
        case "choice":
            await element.select_option(value)
        case _:
            await element.fill(value)
            if value.strip() and await element.evaluate("(field) => field.value === '' && field.type !== 'text'"):
                raise RequestError("request.browser_bad_value", ref=ref)


async def click(page: Page, ref: str) -> None:
    """Click a control, also under a banner. A model sees no cover, and the owner may have approved this very click."""
    element = await _once_enabled(page, ref)
    if await element.evaluate(_IS_COVERED):
        await element.dispatch_event("click")
    else:
        await element.click(no_wait_after=True)


async def _once_enabled(page: Page, ref: str) -> ElementHandle:
    element = await element_at(page, ref)
    try:
        if not await element.is_enabled():
            await element.wait_for_element_state("enabled", timeout=ENABLING_TIMEOUT_MS)
    except PlaywrightTimeoutError as error:
        raise RequestError("request.browser_disabled", ref=ref) from error
    return element


async def _texts_of(page: Page, selector: str, script: str, argument: Any = None) -> list[str]:
    async def texts_in(frame: Frame) -> list[object]:
        # The frame has gone, or has no document yet, and so shows nothing.
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(FRAME_SECONDS):
                found = await frame.locator(selector).evaluate_all(script, argument)
                return found if isinstance(found, list) else []
        return []

    found = await asyncio.gather(*(texts_in(frame) for frame in page.frames if frame.url))
    return [text for texts in found for text in texts if isinstance(text, str) and text.strip()]
