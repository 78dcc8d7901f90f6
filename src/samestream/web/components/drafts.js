// Keeps a half-written message or note, so that it outlives a reload of its tab.
import { useState } from "./html.js";

/** The drafts that `sessionStorage` has no room for, by their keys. Here they outlive a visit to another page. */
const oversizeDrafts = new Map();

/**
 * Works like `useState(null)`, but the value outlives a reload of this tab.
 * `setDraft(value, { store: false })` sets a value that does not.
 */
export function useDraft(storageKey) {
  const [draft, setShownDraft] = useState(
    () => oversizeDrafts.get(storageKey) ?? JSON.parse(sessionStorage.getItem(storageKey) ?? "null"),
  );

  function setDraft(value, { store = true } = {}) {
    setShownDraft(value);
    oversizeDrafts.delete(storageKey);
    if (!value || !store) {
      sessionStorage.removeItem(storageKey);
      return;
    }
    try {
      sessionStorage.setItem(storageKey, JSON.stringify(value));
    } catch {
      oversizeDrafts.set(storageKey, value);
      // An older draft must not come back after a reload.
      sessionStorage.removeItem(storageKey);
    }
  }

  return [draft, setDraft];
}
