// The template tag and the hooks from which every page is built.
import { h, htm } from "../vendor/libraries.js";

export { render, useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "../vendor/libraries.js";

/**
 * Builds elements and text nodes from a template. It never parses a value as HTML, so any text is safe to put in.
 *
 * White space at either end of a piece of text is dropped if it holds a line break, and kept if it does not. So keep
 * the two sides of a space on one line, or write the space as `${" "}`.
 */
export const html = htm.bind(h);
