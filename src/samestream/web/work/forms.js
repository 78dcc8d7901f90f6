// What the forms and buttons for orders, grants and jobs have in common.
import { html } from "../components/html.js";
import { tell, tellDuration } from "../i18n/phrases.js";

const SECONDS_PER_HOUR = 3600;
const GRANT_HOURS = [0.25, 1, 8, 24, 7 * 24, 30 * 24, 90 * 24];
const DEFAULT_GRANT_HOURS = 1;

/** The field `duration`, which says how long a grant lasts. */
export function DurationField() {
  const drawOption = (hours) =>
    html`<option value="${hours}h" defaultSelected=${hours === DEFAULT_GRANT_HOURS}>
      ${tellDuration(hours * SECONDS_PER_HOUR)}
    </option>`;
  return html`<label>
    ${tell("grant.duration")}
    <select name="duration">${GRANT_HOURS.map(drawOption)}</select>
  </label>`;
}

/** Returns the lines of a field that takes one item a line, trimmed and without the empty ones. */
export function nonEmptyLines(text) {
  const lines = text.split("\n").map((line) => line.trim());
  return lines.filter(Boolean);
}

/**
 * Returns whether a click is the second of a double click. By then the first may have taken its item out of a list,
 * and the button of another may be under the pointer.
 */
export function isRepeatedClick(event) {
  return event.detail > 1;
}
