// The meaning of a shared symbol: its four sides, and the dialog in which the owner writes them.
import { Dialog } from "../components/dialogs.js";
import { ErrorMessage } from "../components/elements.js";
import { html } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { goToPage } from "../components/page_links.js";
import { call } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";

/** A meaning has these fields, of which any may be empty. */
export const MEANING_SIDES = ["propositional", "affective", "pragmatic", "relational"];
const REQUIRED_SIDE = "propositional";

/** Returns a meaning on one line, which is empty if the symbol has no meaning yet. */
export function summarizeMeaning(meaning) {
  const texts = MEANING_SIDES.map((side) => meaning[side]);
  return texts.filter(Boolean).join("; ");
}

/** The dialog that revises the meaning of `symbol`. Without a symbol, it adds a new one. */
export function MeaningDialog({ symbol, onClose }) {
  const { handlerFor, busy, error } = useOperation();

  const save = handlerFor(async (event) => {
    const { form: newForm, ...meaning } = Object.fromEntries(new FormData(event.target));
    const request = symbol ? { act: "revise", form: symbol.form, meaning } : { act: "add", form: newForm, meaning };
    const saved = await call("POST", "symbols", request);
    onClose();
    goToPage("symbols", { id: saved.symbol_id });
  });

  const drawField = (side) =>
    html`<label>
      ${tell(`symbol.${side}`)}
      <input name=${side} required=${side === REQUIRED_SIDE} defaultValue=${symbol?.current_interpretation[side]} />
    </label>`;
  return html`<${Dialog} title=${symbol?.form ?? tell("symbol.add")} onClose=${onClose}>
    <form class="fields" onSubmit=${save}>
      ${!symbol && html`<label>${tell("symbol.form")}<input name="form" required autofocus /></label>`}
      ${MEANING_SIDES.map(drawField)}
      <${ErrorMessage} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell("memory.save")}</button></footer>
    </form>
  <//>`;
}
