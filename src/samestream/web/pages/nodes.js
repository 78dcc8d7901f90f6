// Where the persona lives: its nodes and their lease, its backups, and its moves.
import { call, useGet } from "../connection/connection.js";
import { html, useEffect, useRef, useState } from "../components/html.js";
import { Code } from "../components/markdown.js";
import { coded, link, Problem, Section, useAction, When } from "../components/elements.js";
import { size, span, tell } from "../i18n/phrases.js";
import { useAnswerable } from "../work/open_orders.js";

const ENGINES = { sqlite: "SQLite", postgresql: "PostgreSQL" };
const BACKUPS = 50;
const SCHEDULE = '[backup]\nfolder = "/mnt/safe/samestream"\nhours = 24\nkeep = 7';

export function Nodes() {
  const { value: found, error, refresh } = useGet("nodes");
  useEffect(() => {
    // Neither a backup nor a lease's renewal is on the ledger, so the line does not tell of them.
    const wait = found?.backing_up ? 500 : found?.engine === "postgresql" ? 3000 : 15000;
    const timer = document.hidden ? null : setTimeout(refresh, wait);
    document.addEventListener("visibilitychange", refresh);
    return () => (clearTimeout(timer), document.removeEventListener("visibilitychange", refresh));
  }, [found, error]);
  return html`<div class="sheet nodes"><div>
    <${Problem} error=${error} />
    ${found && html`<${Roll} found=${found} /><${Backups} found=${found} refresh=${refresh} /><${Events} found=${found} />`}
  </div></div>`;
}

function Roll({ found: { role, engine, nodes, state_version: version, persona_id } }) {
  return html`<${Section} title=${tell("nav.nodes")}>
    <p class="size"><strong>${tell(`node_role.${role}`)}</strong> ${ENGINES[engine]} · ${tell("nodes.version", { ...version, count: version.seq })}</p>
    <p class="quiet">${tell("nodes.persona")} <code>${persona_id}</code></p>
    <ul class="list">${nodes.map((node) => html`<${Node} node=${node} />`)}</ul>
    <p class="quiet">${coded(tell(`nodes.${engine}`))}</p>
  <//>`;
}

function Node({ node }) {
  const facts = [node.this && tell("nodes.this"), node.address];
  if (node.primary && node.lease_seconds !== null) facts.push(tell("trust.left", { time: span(node.lease_seconds) }));
  const [role, tone] = node.primary ? ["holds", "seen"] : node.this ? ["reads", "queued"] : ["stands_by", "asleep"];
  return html`<li>
    <b>${node.name}</b>
    <span class="quiet">${facts.filter(Boolean).join(" · ")}${!node.this && html` · ${tell("nodes.heard")} <${When} at=${node.seen_at} />`}</span>
    ${node.problem ? html`<p class="wrong">${node.problem}</p>` : html`<span class="standing ${tone}">${tell(`nodes.${role}`)}</span>`}
  </li>`;
}

function Backups({ found, refresh }) {
  const { backups, backup_folder: folder, backing_up: running, events, state_version: version } = found;
  const { act, busy, error } = useAction();
  if (!folder) {
    return html`<${Section} title=${tell("backups.title")}>
      <p>${tell("backups.unset")}</p>
      <${Code} text=${SCHEDULE} language="config.toml" />
      <p class="quiet">${coded(tell("backups.passphrase"))}</p>
    <//>`;
  }
  const [newest] = backups;
  const outdated = newest && events.some(({ kind, seq }) => seq > newest.seq && !["freeze", "archive"].includes(kind));
  const backUp = act(() => running || call("POST", "backups", {}).then(refresh));
  const state = running ? "running" : !newest ? "none" : "behind";
  return html`<${Section} title=${tell("backups.title")}>
    <p role="status">${tell(`backups.${state}`, { count: Math.max(version.seq - newest?.seq, 0) })}</p>
    ${outdated && found.role === "primary" && html`<p class="warning">${tell("backups.outdated")}</p>`}
    <${Problem} error=${error ?? (!running && found.backup_problem)} />
    <ul class="list">
      ${backups.slice(0, BACKUPS).map(
        (each) => html`<li key=${each.path}>
          <${When} at=${each.at} /><code class="quiet">${each.path.split("/").pop()}</code><small>${size(each.bytes)}</small>
        </li>`,
      )}
    </ul>
    <p class="quiet">${coded(tell("backups.folder", { folder }))}</p>
    ${
      found.role === "primary" &&
      html`<footer><button type="button" class="primary" aria-disabled=${busy || running} onClick=${backUp}>${tell("backups.now")}</button></footer>`
    }
  <//>`;
}

function Events({ found: { events, role } }) {
  const { act, error } = useAction();
  const { orders, cards } = useAnswerable((order) => order.action.startsWith("persona:"));
  const [[asked, setAsked], place] = [useState(null), useRef()];
  const ask = (action) =>
    act(async () => {
      const waiting = orders?.find((each) => each.action === `persona:${action}`);
      setAsked({ seq: (waiting ?? (await call("POST", "nodes/orders", { action }))).seq });
    });
  useEffect(() => {
    const card = asked && place.current.querySelector(`[data-order="${asked.seq}"]`);
    if (card) card.focus(), card.scrollIntoView({ block: "nearest" }), setAsked(null);
  });
  return html`
    <${Section} title=${tell("passage.title")}>
      <ul class="list">
        ${events.map(
          (each) => html`<li key=${each.seq}>
            <a href=${link("stream", { seq: each.seq })}>${tell(`passage.${each.kind}`)}</a>
            <span class="quiet">${[whither(each), tell("passage.generation", each)].filter(Boolean).join(" · ")}</span>
            <small><${When} at=${each.at} /></small>
          </li>`,
        )}
      </ul>
      ${
        role === "primary" &&
        html`<p class=${events.length ? "quiet" : ""}>${coded(tell("passage.how"))}</p>
        <p class="quiet">${coded(tell("passage.orders"))}</p>
        <${Problem} error=${error} />
        <footer>
          <button type="button" class="danger" onClick=${ask("archive")}>${tell("passage.ask_archive")}…</button>
          <button type="button" onClick=${ask("rotate_key")}>${tell("passage.ask_key")}…</button>
        </footer>`
      }
      ${role !== "primary" && !events.length && html`<p class="quiet">${tell("passage.none")}</p>`}
    <//>
    <div class="orders" ref=${place}>${cards}</div>
  `;
}

const whither = ({ kind, text }) => ["freeze", "handover"].includes(kind) && text.replace(/, generation \d+$/, "");
