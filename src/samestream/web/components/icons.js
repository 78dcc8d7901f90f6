// The icons, each a single SVG path in a square of 24 units.
import { html } from "./html.js";

const PATHS = {
  stream: "M3 8c3-3 6 3 9 0s6 3 9 0M3 16c3-3 6 3 9 0s6 3 9 0",
  bench: "M4 5h16v14H4zM12 5v14M7 9h2M7 12h2M7 15h2M15 9h2",
  work: "M4 8h16v11H4zM9 8V5h6v3M4 13h16M12 12v3",
  memory: "M6 3h9l4 4v14H6zM14 3v5h5M9 12h7M9 16h5",
  symbols: "M12 3a9 9 0 100 18 9 9 0 000-18zM9 10h.01M15 10h.01M8.5 14.5a4.5 4.5 0 007 0",
  trust: "M12 3l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9V6zM9 12l2 2 4-4",
  usage: "M5 20v-7M12 20V5M19 20V9",
  nodes: "M4 4h16v6H4zM4 14h16v6H4zM8 7h.01M8 17h.01",
  check: "M5 13l4 4L19 7",
  close: "M6 6l12 12M18 6L6 18",
  send: "M12 19V5M6 11l6-6 6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  stop: "M7 7h10v10H7z",
  attach: "M19 11l-7 7a4.5 4.5 0 01-6.5-6.5l8-8a3 3 0 014.3 4.3l-8 8a1.5 1.5 0 01-2.2-2.2l7-7",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zM20 20l-4-4",
  moon: "M20 14A8 8 0 0110 4a8 8 0 1010 10z",
  more: "M5 12h.01M12 12h.01M19 12h.01",
  left: "M15 5l-7 7 7 7",
  right: "M9 5l7 7-7 7",
  tool: "M8 8l-4 4 4 4M16 8l4 4-4 4",
};

/** Draws an icon. Screen readers skip it, so whatever holds it needs a label of its own. */
export function Icon({ name }) {
  return html`<svg class="icon ${name}" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
}
