"""This module reads and fills the fields of a page."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import msgspec
from playwright.async_api import ElementHandle, Error, Frame, Locator, Page

from samestream.errors import RequestError

# A field keeps this mark, since a button can turn a password's field into a plain one.
SECRET_MARK = "data-samestream-secret"
SECRET_FIELDS = (
    ":is(input, textarea):is([type=password i], [autocomplete*=password i], [autocomplete*=cc- i],"
    f" [autocomplete*=one-time-code i], [{SECRET_MARK}])"
)
YES_AND_NO = {"true": True, "false": False}
FRAME_SECONDS = 5

_READ_SECRETS = """(fields, mark) => fields.map((field) => {
  if (!field.hasAttribute(mark)) field.setAttribute(mark, "");
  return field.value;
})"""

_KIND_OF_FIELD = """(element, secretFields) => {
  const field = element.closest("label")?.control ?? element;
  if (element.matches(secretFields) || field.matches(secretFields)) return "secret";
  if (element.matches("[type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch]")) return "switch";
  if (element.matches("select")) return "choice";
  const isTyped = element.matches("textarea, input:not([type=file], [type=submit], [type=button], [type=image])");
  return isTyped || element.isContentEditable ? "text" : "none";
}"""

# `planned` has the fields that the same step will fill first, each with its value.
_READ_FORM = """(control, [planned, secretFields]) => {
  const everything = (root) =>
    [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? everything(each.shadowRoot) : [])]);
  const form = control.form ?? control.closest("form");
  const candidates = form ? [...form.elements, ...everything(form)] : everything(document);
  const isField = (each) => each.matches("input, select, textarea, [contenteditable]:not([contenteditable=false])");
  const plannedValues = new Map(planned);
  const fields = [...new Set([...candidates.filter(isField), ...plannedValues.keys()])];

  const nameOf = (field) => {
    const label = field.labels?.[0]?.cloneNode(true);
    label?.querySelectorAll("select, textarea").forEach((inner) => inner.remove());
    return field.ariaLabel || label?.textContent || field.placeholder || field.name || field.id || "";
  };
  const isShown = (field) => {
    if (plannedValues.has(field)) return true;
    if (field.disabled || ["hidden", "submit", "button", "reset", "image"].includes(field.type)) return false;
    const isRival = ([other, value]) => other.name === field.name && value.toLowerCase() === "true";
    return field.type !== "radio" || (field.checked && !planned.some(isRival));
  };
  const valueOf = (field) => {
    if (plannedValues.has(field)) return plannedValues.get(field);
    if (field.matches(secretFields)) return field.value ? null : "";
    if (["checkbox", "radio"].includes(field.type)) return String(field.checked);
    if (field.selectedOptions) return [...field.selectedOptions].map((each) => each.label).join(", ");
    return String(field.value ?? field.innerText);
  };

  let text = document.body?.innerText ?? "";
  for (const clock of document.querySelectorAll("time, [role=timer], [role=marquee]")) {
    text = text.replace(clock.innerText, "");
  }
  const action = control.getAttribute("formaction") ?? form?.getAttribute("action");
  return {
    target: action ? new URL(action, document.baseURI).href : "",
    values: fields.filter(isShown).map((field) => [nameOf(field), valueOf(field)]),
    hidden: fields.filter((field) => field.type === "hidden").map((field) => field.value),
    text,
  };
}"""

FieldKind = Literal["secret", "switch", "choice", "text", "none"]


class Form(msgspec.Struct, frozen=True):
    """This is what a control would send. Outside a form, that could be any field of its page."""

    target: str
    values: list[tuple[str, str | None]]  # Each field's name is with its value, or with None if that is secret.
    hidden: list[str]
    text: str  # This is all that the page shows, except what it marks as a clock or a ticker.


async def secret_values(page: Page) -> set[str]:
    """Return what the page's passwords, card details and one-time codes hold, in all its frames."""

    async def values_in(frame: Frame) -> list[str]:
        # The frame has gone, or has no document yet, and so shows nothing.
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(FRAME_SECONDS):
                return list(await frame.locator(SECRET_FIELDS).evaluate_all(_READ_SECRETS, SECRET_MARK))
        return []

    found = await asyncio.gather(*(values_in(frame) for frame in page.frames if frame.url))
    return {value for values in found for value in values if isinstance(value, str) and value.strip()}


def secret_fields(page: Page) -> list[Locator]:
    return [frame.locator(SECRET_FIELDS) for frame in page.frames if frame.url]


async def require_fillable(field: ElementHandle, ref: str, value: str) -> FieldKind:
    """Return what kind of field this is, or refuse if it cannot or must not take the value."""
    kind: FieldKind = await field.evaluate(_KIND_OF_FIELD, SECRET_FIELDS)
    if kind == "secret":
        raise RequestError("request.browser_secret_field", ref=ref)
    if kind == "none":
        raise RequestError("request.browser_not_a_field", ref=ref)
    if kind == "switch" and value.lower() not in YES_AND_NO:
        raise RequestError("request.browser_true_or_false", ref=ref)
    if kind == "choice":
        has_option = "(field, wanted) => [...field.options].some((each) => [each.label, each.value].includes(wanted))"
        if not await field.evaluate(has_option, value):
            raise RequestError("request.browser_no_option", ref=ref)
    return kind


async def fill(field: ElementHandle, ref: str, value: str) -> None:
    match await require_fillable(field, ref, value):
        case "switch":
            # Many pages draw their own box over the real one, which a pointer would then not reach.
            if await field.is_checked() != YES_AND_NO[value.lower()]:
                await field.evaluate("(field) => field.click()")
        case "choice":
            await field.select_option(value)
        case _:
            await field.fill(value)
            if value.strip() and await field.evaluate("(field) => field.value === '' && field.type !== 'text'"):
                raise RequestError("request.browser_bad_value", ref=ref)


async def read_form(control: ElementHandle, planned: Sequence[tuple[ElementHandle, str]]) -> Form:
    """Return the control's form as it will be once the `planned` fields have their values."""
    return msgspec.convert(await control.evaluate(_READ_FORM, [[list(each) for each in planned], SECRET_FIELDS]), Form)
