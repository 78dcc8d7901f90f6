// The rules for a batch's rows: the versions of one turn, sleep or move, and for a sleep its steps and its summary.
import { isToolUse } from "../history/rows.js";
import { tell } from "../i18n/phrases.js";
import { isSnapshot, shortPath } from "../memory/paths.js";

const MAX_NAMED_NOTES = 3;

/** Returns the rows with only the last of each batch, which has all of that batch's rows as its `batchRows`. */
export function foldBatches(rows) {
  const rowsByBatch = Map.groupBy(rows, (row) => row.batch);
  return rows.flatMap((row) => {
    if (!row.batch) {
      return [row];
    }
    const batchRows = rowsByBatch.get(row.batch);
    return row === batchRows.at(-1) ? [{ ...row, batchRows }] : [];
  });
}

/** Returns the paths of the notes that a batch has changed. A note that was moved counts once, under its new path. */
export function changedPaths(batchRows) {
  const paths = new Set();
  // A version without a diff has changed nothing that the owner could see.
  const versions = batchRows.filter((row) => row.kind === "memory_commit" && row.text && !isSnapshot(row.name));
  for (const version of versions) {
    if (version.moved_to) {
      paths.delete(version.name);
    }
    paths.add(version.moved_to ?? version.name);
  }
  return [...paths];
}

/** Returns the words that say what a batch has done to the notes, or nothing if there is nothing to say. */
export function describeChanges(batchRows) {
  const paths = changedPaths(batchRows);
  if (paths.length === 0) {
    const isOnlySteps = batchRows.some(isToolUse) && !batchRows.some((row) => row.kind === "sleep");
    return isOnlySteps ? tell("changes.looked") : "";
  }
  const shownNames = paths.slice(0, MAX_NAMED_NOTES).map(shortPath);
  const names = (paths.length > MAX_NAMED_NOTES ? [...shownNames, "…"] : shownNames).join(tell("page.comma"));
  if (batchRows.some((row) => row.undoes)) {
    return tell("changes.taken_back", { names });
  }
  const ownersMove = batchRows.find((row) => row.actor === "owner" && row.moved_to);
  if (ownersMove) {
    return tell("event.moved", ownersMove);
  }
  return tell("changes.changed", { count: paths.length, names });
}
