// The choice of how long a grant lasts, which approving an order for a time offers too.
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
