"""This module looks at a page's controls in such a way that the page cannot tell.

A step is planned before it is allowed. A script that ran among the page's own would show the page which controls the
model has chosen, and what it wants to type. So this one runs in Chromium's isolated world, which Playwright opens only
to an engine for selectors. Such an engine must return an element, so its answer is the text of one that is in no page.
"""

import json
from typing import TypeVar

import msgspec
from playwright.async_api import Page, Playwright

from samestream.core.work.page_forms import Field, Form
from samestream.errors import RequestError

ENGINE = "unseen"
# A field keeps this mark, since a button can turn a password's field into a plain one.
SECRET_MARK = "data-samestream-secret"
SECRET_FIELDS = (
    ":is(input, textarea):is([type=password i], [autocomplete*=password i], [autocomplete*=cc- i],"
    f" [autocomplete*=one-time-code i], [{SECRET_MARK}])"
)

_MAKE_ENGINE = """(secretFields) => {
  const numbers = new WeakMap();
  let lastNumber = 0;

  const kindOf = (element) => {
    const labelled = element.closest("label")?.control ?? element;
    if (element.matches(secretFields) || labelled.matches(secretFields)) return "secret";
    const switches = "[type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch]";
    if (element.matches(switches)) return "switch";
    if (element.matches("select")) return "choice";
    const isTyped = element.matches("textarea, input:not([type=file], [type=submit], [type=button], [type=image])");
    if (isTyped && element.readOnly) return "fixed";
    return isTyped || element.isContentEditable ? "text" : "none";
  };
  const wordsIn = (node) =>
    node.matches?.("select, textarea") ? "" : (node.data ?? [...node.childNodes].map(wordsIn).join(""));
  const labelOf = (field) =>
    field.ariaLabel || (field.labels?.[0] && wordsIn(field.labels[0])) || field.placeholder || field.name || field.id;
  const valueOf = (field) => {
    if (field.matches(secretFields)) return field.value ? null : "";
    if (["checkbox", "radio"].includes(field.type)) return String(field.checked);
    if (field.selectedOptions) return [...field.selectedOptions].map((each) => each.label).join(", ");
    return String(field.value ?? field.innerText ?? "");
  };
  const isSent = (field) =>
    !field.disabled &&
    !["hidden", "submit", "button", "reset", "image"].includes(field.type) &&
    (field.type !== "radio" || field.checked);
  const field = (element) => ({
    number: numbers.get(element) ?? numbers.set(element, ++lastNumber).get(element),
    kind: kindOf(element),
    label: String(labelOf(element)),
    value: valueOf(element),
    is_sent: isSent(element),
    radio_group: element.type === "radio" ? element.name : "",
    options: element.matches("select") ? [...element.options].flatMap((each) => [each.label, each.value]) : [],
  });

  const everything = (root) =>
    [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? everything(each.shadowRoot) : [])]);
  const isField = (each) => each.matches("input, select, textarea, [contenteditable]:not([contenteditable=false])");
  const form = (control) => {
    const own = control.form ?? control.closest("form");
    const fields = [...new Set(own ? [...own.elements, ...everything(own)] : everything(document))].filter(isField);
    let text = document.body?.innerText ?? "";
    for (const clock of document.querySelectorAll("time, [role=timer], [role=marquee]")) {
      text = text.replace(clock.innerText, "");
    }
    const action = control.getAttribute("formaction") ?? own?.getAttribute("action");
    return {
      target: action ? new URL(action, document.baseURI).href : "",
      fields: fields.map(field),
      hidden: fields.filter((each) => each.type === "hidden").map((each) => each.value),
      text,
    };
  };

  // A frame without an address belongs to whoever has written it.
  const address = () => (location.protocol.startsWith("http") ? location.href : origin);

  const answers = { field, form, address };
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const queryAll = (element, question) => {
    const textContent = JSON.stringify(answers[question](element), wellFormed);
    return [Object.assign(document.createElement("p"), { textContent })];
  };
  return { queryAll, query: (element, question) => queryAll(element, question)[0] };
}"""

Answer = TypeVar("Answer")


async def register(playwright: Playwright) -> None:
    await playwright.selectors.register(ENGINE, f"({_MAKE_ENGINE})({json.dumps(SECRET_FIELDS)})", content_script=True)


async def field_at(page: Page, ref: str) -> Field:
    return await _ask(page, ref, "field", Field)


async def form_of(page: Page, ref: str) -> Form:
    return await _ask(page, ref, "form", Form)


async def address_of(page: Page, ref: str) -> str:
    """Return the address of the frame that a control is in, or else its origin, which may be "null"."""
    return await _ask(page, ref, "address", str)


async def _ask(page: Page, ref: str, question: str, answer_type: type[Answer]) -> Answer:
    if not await page.locator(f"aria-ref={ref} >> {ENGINE}=address").count():
        raise RequestError("request.browser_no_ref", ref=ref)
    answer = await page.locator(f"aria-ref={ref} >> {ENGINE}={question}").text_content()
    return msgspec.json.decode(answer or "null", type=answer_type)
