// The folders of the memory. The persona files lie beside these, at the top.

export const PERSONA_FILES = ["identity.md", "soul.md", "user.md"];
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

/** Returns whether a note lies where only private talk may read it. The resident decides; this only foretells it. */
export function isPrivate(path) {
  return path.toLowerCase().startsWith(`${NOTES_FOLDER}private/`);
}

/** Returns whether a note lies where only local models may read it. */
export function isLocalOnly(path) {
  return path.toLowerCase().includes("/local_only/");
}

/** Returns a note's path without the folder that all notes are in. */
export function shortPath(path) {
  return isNote(path) ? path.slice(NOTES_FOLDER.length) : path;
}

/** Returns the `folder` of a note below `silt/`, its `name`, and its `suffix` with the dot. */
export function splitPath(path) {
  const [, folder = "", name, suffix] = shortPath(path).match(/^(?:(.*)\/)?(.*)(\.\w+)$/s);
  return { folder, name, suffix };
}

/** Returns the path for a new note of this name, which may have folders and a suffix. */
export function pathOfNewNote(name, folder = NOTES_FOLDER) {
  return folder + shortPath(/\.md$/i.test(name) ? name : `${name}.md`);
}
