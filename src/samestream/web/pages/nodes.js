// The Nodes page: where the persona lives and which node holds the lease, its backups, and its moves.
import { DateTime, ErrorMessage, Section, withInlineCode } from "../components/elements.js";
import { html, useEffect } from "../components/html.js";
import { useGet } from "../connection/api.js";
import { Backups } from "../custody/backups.js";
import { Moves } from "../custody/moves.js";
import { joinFacts } from "../i18n/formats.js";
import { tell, tellDuration } from "../i18n/phrases.js";

const ENGINE_NAMES = { sqlite: "SQLite", postgresql: "PostgreSQL" };

const POLL_DURING_BACKUP_MS = 500;
const POLL_WITH_STANDBYS_MS = 3000;
const POLL_MS = 15_000;

/** The page. Its three sections draw from one answer of the resident. */
export function NodesPage() {
  const { value: custody, error, refresh } = useGet("nodes");

  // Neither a backup nor the renewal of a lease is on the ledger, so no change tells of them and the page must poll.
  useEffect(() => {
    const timer = document.hidden ? null : setTimeout(refresh, pollInterval(custody));
    document.addEventListener("visibilitychange", refresh);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [custody, error]);

  const sections = html`
    <${NodeList} custody=${custody} />
    <${Backups} custody=${custody} onStarted=${refresh} />
    <${Moves} custody=${custody} />
  `;
  return html`<div class="sheet nodes">
    <div>
      <${ErrorMessage} error=${error} />
      ${custody && sections}
    </div>
  </div>`;
}

function pollInterval(custody) {
  if (custody?.backing_up) {
    return POLL_DURING_BACKUP_MS;
  }
  return custody?.engine === "postgresql" ? POLL_WITH_STANDBYS_MS : POLL_MS;
}

function NodeList({ custody }) {
  const { role, engine } = custody;
  const { generation, seq } = custody.state_version;
  const version = tell("nodes.version", { generation, count: seq });
  return html`<${Section} title=${tell("nav.nodes")}>
    <p class="size"><strong>${tell(`node_role.${role}`)}</strong> ${ENGINE_NAMES[engine]} · ${version}</p>
    <p class="quiet">${tell("nodes.persona")} <code>${custody.persona_id}</code></p>
    <ul class="list">${custody.nodes.map((node) => html`<${NodeItem} node=${node} />`)}</ul>
    <p class="quiet">${withInlineCode(tell(`nodes.${engine}`))}</p>
  <//>`;
}

function NodeItem({ node }) {
  const hasTimedLease = node.primary && node.lease_seconds !== null;
  const facts = joinFacts([
    node.this && tell("nodes.this"),
    node.address,
    hasTimedLease && tell("trust.left", { time: tellDuration(node.lease_seconds) }),
  ]);
  const lastHeard = html` · ${tell("nodes.heard")} <${DateTime} at=${node.seen_at} />`;
  return html`<li>
    <b>${node.name}</b>
    <span class="quiet">${facts}${!node.this && lastHeard}</span>
    <${NodeState} node=${node} />
  </li>`;
}

/** A node's problem, or else a badge for its part. The badges borrow the colours of the bench's standings. */
function NodeState({ node }) {
  if (node.problem) {
    return html`<p class="wrong">${node.problem}</p>`;
  }
  if (node.primary) {
    return html`<span class="standing seen">${tell("nodes.holds")}</span>`;
  }
  if (node.this) {
    return html`<span class="standing queued">${tell("nodes.reads")}</span>`;
  }
  return html`<span class="standing asleep">${tell("nodes.stands_by")}</span>`;
}
