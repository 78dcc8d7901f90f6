// Everything on the pages is built with this. It makes elements and text nodes, and never parses a value as HTML.
import { h, htm } from "../vendor/libraries.js";

export const html = htm.bind(h);
export { render, useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "../vendor/libraries.js";
