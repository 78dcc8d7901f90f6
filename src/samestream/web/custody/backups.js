// The Nodes page's section on scheduled backups.
import { DateTime, ErrorMessage, Section, withInlineCode } from "../components/elements.js";
import { html } from "../components/html.js";
import { CodeBlock } from "../components/markdown.js";
import { useOperation } from "../components/operation.js";
import { call } from "../connection/api.js";
import { formatBytes } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";

const MAX_BACKUPS = 50;
const EXAMPLE_COMMAND = "samestream backup --to /mnt/safe/samestream";
/** These events change neither the generation nor the key, so devices still accept a backup from before them. */
const HARMLESS_EVENTS = ["freeze", "archive"];

/** The latest backups, with a button that makes one. If none are scheduled, it says how to do that. */
export function Backups({ custody, onStarted }) {
  const { handlerFor, busy, error } = useOperation();
  const folder = custody.backup_folder;
  if (!folder) {
    return html`<${Section} title=${tell("backups.title")}>
      <p>${tell("backups.unset")}</p>
      <${CodeBlock} text=${EXAMPLE_COMMAND} language="sh" />
      <p class="quiet">${withInlineCode(tell("backups.passphrase"))}</p>
      ${drawSpare(custody)}
    <//>`;
  }

  const isRunning = custody.backing_up;
  const isPrimary = custody.role === "primary";
  const lastProblem = isRunning ? null : custody.backup_problem;
  const backUp = handlerFor(async () => {
    if (!isRunning) {
      await call("POST", "backups", {});
      onStarted();
    }
  });

  // A button that is really disabled would lose the keyboard's focus.
  const footer = html`<footer>
    <button type="button" class="primary" aria-disabled=${busy || isRunning} onClick=${backUp}>
      ${tell("backups.now")}
    </button>
  </footer>`;
  return html`<${Section} title=${tell("backups.title")}>
    <p role="status">${describeLatestBackup(custody)}</p>
    ${isPrimary && isLatestBackupOutdated(custody) && html`<p class="warning">${tell("backups.outdated")}</p>`}
    <${ErrorMessage} error=${error ?? lastProblem} />
    <ul class="list">${custody.backups.slice(0, MAX_BACKUPS).map(drawBackup)}</ul>
    <p class="quiet">${withInlineCode(tell("backups.folder", { folder }))}</p>
    ${drawSpare(custody)} ${isPrimary && footer}
  <//>`;
}

function drawSpare(custody) {
  if (custody.spare_seq === null) {
    return null;
  }
  return html`<p class="quiet">${withInlineCode(tell("backups.spare", { seq: custody.spare_seq }))}</p>
    <${ErrorMessage} error=${custody.spare_problem} />`;
}

function latestSoundBackup(custody) {
  return custody.backups.find((backup) => backup.state === "sound");
}

function describeLatestBackup(custody) {
  const latest = latestSoundBackup(custody);
  if (custody.backing_up) {
    return tell("backups.running");
  }
  if (!latest) {
    return tell("backups.none");
  }
  return tell("backups.behind", { count: Math.max(custody.state_version.seq - latest.seq, 0) });
}

function isLatestBackupOutdated(custody) {
  const latest = latestSoundBackup(custody);
  if (!latest) {
    return false;
  }
  return custody.events.some((event) => event.seq > latest.seq && !HARMLESS_EVENTS.includes(event.kind));
}

function drawBackup(backup) {
  const fileName = backup.path.split("/").pop();
  return html`<li key=${backup.path}>
    <${DateTime} at=${backup.at} />
    <code class="quiet">${fileName}</code>
    <small>${formatBytes(backup.bytes)}</small>
    <small class=${backup.problem ? "warning" : "quiet"}>${backup.problem ?? tell(`backups.${backup.state}`)}</small>
    ${backup.holds_erased && html`<small class="warning">${tell("backups.holds_erased")}</small>`}
  </li>`;
}
