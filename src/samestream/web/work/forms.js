// What the forms and buttons for orders, grants and jobs have in common.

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
