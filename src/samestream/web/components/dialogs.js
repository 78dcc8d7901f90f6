// Modal dialogs, and where the keyboard's focus goes when they close.
import { tell } from "../i18n/phrases.js";
import { ErrorMessage, IconButton } from "./elements.js";
import { html, useEffect, useId, useRef } from "./html.js";
import { useOperation } from "./operation.js";

/** Focuses an element. If none is given or it has left the page, the history or else the page itself is focused. */
export function restoreFocus(element) {
  if (element?.isConnected) {
    element.focus();
    return;
  }
  const fallback = document.querySelector(".scroller > div") ?? document.querySelector("main");
  fallback?.focus();
}

/** A modal dialog, which is open for as long as it is rendered. `onClose` should stop rendering it. */
export function Dialog({ title, onClose, children }) {
  const dialogRef = useRef();
  const headingId = useId();

  useEffect(() => {
    const opener = document.activeElement;
    dialogRef.current.showModal();
    const returnFocus = () => {
      if (document.activeElement === document.body) {
        restoreFocus(opener);
      }
    };
    // The timeout lets the dialog leave the page first, and lets whatever comes next take the focus itself.
    return () => setTimeout(returnFocus);
  }, []);

  return html`<dialog ref=${dialogRef} aria-labelledby=${headingId} onClose=${onClose}>
    <header>
      <h2 id=${headingId}>${title}</h2>
      <${IconButton} icon="close" label=${tell("page.close")} onClick=${onClose} />
    </header>
    ${children}
  </dialog>`;
}

/** A dialog that asks before `onConfirm` is run. It closes if that succeeds, and shows the error if it fails. */
export function ConfirmDialog({ title, confirmLabel, onConfirm, onClose, children }) {
  const { handlerFor, busy, error } = useOperation();
  const confirmAndClose = handlerFor(async () => {
    await onConfirm();
    onClose();
  });
  return html`<${Dialog} title=${title} onClose=${onClose}>
    ${children}
    <${ErrorMessage} error=${error} />
    <footer>
      <button type="button" autofocus onClick=${onClose}>${tell("page.back")}</button>
      <button type="button" class="danger primary" disabled=${busy} onClick=${confirmAndClose}>${confirmLabel}</button>
    </footer>
  <//>`;
}
