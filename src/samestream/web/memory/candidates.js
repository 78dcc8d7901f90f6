// The changes to notes that wait for the owner to accept or reject them.
import { Diff, EmptyState, ErrorMessage, Section } from "../components/elements.js";
import { html } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { EntryLinks, pageUrl } from "../components/page_links.js";
import { call, useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";

const MAX_CANDIDATES = 200;

/** A card for each change that waits, with the words that it rests on. */
export function Candidates() {
  const { value: candidates } = useGet("memory/candidates");
  const operation = useOperation();
  if (candidates?.length === 0) {
    return html`<${EmptyState} code="memory.none_waits" />`;
  }
  const unlistedCount = (candidates?.length ?? 0) - MAX_CANDIDATES;
  const drawCandidate = (candidate) =>
    html`<${Candidate} key=${candidate.seq} candidate=${candidate} operation=${operation} />`;
  return html`
    <${ErrorMessage} error=${operation.error} />
    ${candidates?.slice(0, MAX_CANDIDATES).map(drawCandidate)}
    ${unlistedCount > 0 && html`<p class="quiet">${tell("changes.more", { count: unlistedCount })}</p>`}
  `;
}

function Candidate({ candidate, operation }) {
  const { handlerFor, busy } = operation;
  const route = `memory/candidates/${candidate.seq}`;
  const reject = handlerFor(() => call("POST", route, { accept: false }));
  const accept = handlerFor(() => call("POST", route, { accept: true }));

  const why = tell(`doubt.${candidate.why ?? "policy"}`);
  const aside = html`<span class="quiet">${tell("memory.waits", { why })}</span>`;
  const evidence = html`<blockquote>${candidate.quote} <${EntryLinks} seqs=${candidate.sources} /></blockquote>`;
  return html`<${Section} title="${tell(`proposed.${candidate.kind}`, candidate)} · #${candidate.seq}" aside=${aside}>
    <${Diff} text=${candidate.diff} />
    ${(candidate.quote || candidate.sources.length > 0) && evidence}
    <footer>
      <a href=${pageUrl("memory", { path: candidate.path })}>${tell("memory.open")}</a>
      <button type="button" disabled=${busy} onClick=${reject}>${tell("memory.reject")}</button>
      <button type="button" class="primary" disabled=${busy} onClick=${accept}>${tell("memory.accept")}</button>
    </footer>
  <//>`;
}
