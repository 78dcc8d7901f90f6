// The folders of the memory. The persona files lie beside these, at the top.

export const NOTES_FOLDER = "silt/";
export const SNAPSHOTS_FOLDER = "snapshots/";

/** Returns whether a path is that of a persona file, such as soul.md. */
export function isPersonaFile(path) {
  return !path.includes("/");
}

/** Returns whether a path is that of a note. */
export function isNote(path) {
  return path.startsWith(NOTES_FOLDER);
}

/** Returns whether a path is that of a visit's snapshot, which can be read and erased, but not changed. */
export function isSnapshot(path) {
  return path.startsWith(SNAPSHOTS_FOLDER);
}
