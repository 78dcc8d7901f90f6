// The persona files and the notes, and the changes that wait for the owner.
import { call, useGet, useLine } from "../connection/connection.js";
import { html, useState } from "../components/html.js";
import { Diff, Empty, go, link, Problem, Section, useAction } from "../components/elements.js";
import { tell } from "../i18n/phrases.js";
import { Note } from "../memory/note.js";

const LISTED = 200; // files of one folder

export function Memory({ query }) {
  const { candidates } = useLine();
  const { value: files = [] } = useGet("memory");
  const { value: problems = [] } = useGet("memory/problems");
  const [filter, setFilter] = useState("");
  const found = files.filter((file) => file.path.toLowerCase().includes(filter.toLowerCase()));
  const create = (event) => {
    event.preventDefault();
    const name = event.target.note.value.trim().replace(/^silt\//, "");
    if (name) go("memory", { path: `silt/${name}${/\.md$/i.test(name) ? "" : ".md"}`, edit: 1 });
    event.target.reset();
  };
  const under = (top) => found.filter((file) => file.path.startsWith(top));
  const open = { path: query.path, all: filter && found.length < LISTED };
  return html`<div class="split ${query.path || query.review ? "chosen" : ""}">
    <nav class="tree" aria-label=${tell("memory.files")}>
      <input type="search" aria-label=${tell("memory.filter")} placeholder=${tell("memory.filter")} onInput=${({ target }) => setFilter(target.value)} />
      <a href=${link("memory", { review: 1 })} aria-current=${query.path ? undefined : "true"}>${tell("memory.review")} ${candidates > 0 && html`<b class="count">${candidates}</b>`}</a>
      <h2>${tell("memory.persona")}</h2>
      <${Folder} files=${found.filter((file) => !file.path.includes("/"))} top="" open=${open} />
      <h2>${tell("memory.notes")}</h2>
      ${!files.some((file) => file.path.startsWith("silt/")) && html`<p class="quiet">${tell("memory.no_notes")}</p>`}
      <${Folder} files=${under("silt/")} top="silt/" open=${open} />
      <form onSubmit=${create}>
        <input name="note" aria-label=${tell("memory.new")} placeholder=${tell("memory.new")} /><button>${tell("memory.add")}</button>
      </form>
    </nav>
    <div class="sheet"><div>
      <a class="back" href=${link("memory")}>‹ ${tell("memory.files")}</a>
      ${problems.map((problem) => html`<${Problem} error=${problem} />`)}
      ${query.path ? html`<${Note} key=${query.path} path=${query.path} file=${files.find((file) => file.path === query.path)} begin=${query.edit} />` : html`<${Review} />`}
    </div></div>
  </div>`;
}

function Folder({ files, top, open }) {
  const children = [...Map.groupBy(files, (file) => file.path.slice(top.length).match(/^[^/]*\/?/)[0])];
  children.sort(([a], [b]) => b.endsWith("/") - a.endsWith("/"));
  return html`<ul>
    ${children
      .slice(0, LISTED)
      .map(([name, within]) =>
        name.endsWith("/")
          ? html`<${Branch} key=${name} name=${name} files=${within} top=${top + name} open=${open} />`
          : html`<li key=${name}><a href=${link("memory", { path: top + name })} aria-current=${open.path === top + name ? "true" : undefined}>${name}</a></li>`,
      )}
    ${children.length > LISTED && html`<li class="quiet">${tell("memory.more", { count: children.length - LISTED })}</li>`}
  </ul>`;
}

function Branch({ name, files, top, open }) {
  const [opened, setOpened] = useState(files.length < 8 || Boolean(open.path?.startsWith(top)));
  const shown = opened || Boolean(open.all);
  return html`<li><details open=${shown} onToggle=${({ target }) => open.all || setOpened(target.open)}>
    <summary>${name.slice(0, -1)}</summary>
    ${shown && html`<${Folder} files=${files} top=${top} open=${open} />`}
  </details></li>`;
}

function Review() {
  const { value: waiting } = useGet("memory/candidates");
  const { act, busy, error } = useAction();
  const decide = (seq, accept) => act(() => call("POST", `memory/candidates/${seq}`, { accept }));
  if (waiting && !waiting.length) return html`<${Empty} code="memory.none_waits" />`;
  return html`<${Problem} error=${error} />
    ${waiting?.slice(0, LISTED).map(
      (
        each,
      ) => html`<${Section} key=${each.seq} title="${each.path} · #${each.seq}" aside=${html`<span class="quiet">${tell("memory.waits", { why: tell(`doubt.${each.why ?? "policy"}`) })}</span>`}>
        <${Diff} text=${each.diff} />
        <blockquote>${each.quote} ${each.sources.map((seq) => html`<a href=${link("stream", { seq })}>#${seq}</a> `)}</blockquote>
        <footer>
          <button type="button" disabled=${busy} onClick=${decide(each.seq, false)}>${tell("memory.reject")}</button>
          <button type="button" class="primary" disabled=${busy} onClick=${decide(each.seq, true)}>${tell("memory.accept")}</button>
        </footer>
      <//>`,
    )}`;
}
