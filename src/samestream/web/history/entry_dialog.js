// All that is known of one entry.
import { useGet } from "../connection/connection.js";
import { html } from "../components/html.js";
import { Dialog, link, Problem, When } from "../components/elements.js";
import { knows, tell } from "../i18n/phrases.js";
import { Removal } from "./erasure.js";
import { headline, origin, reason, speaker, SPOKEN, Standing, TRAFFIC } from "./rows.js";

const Entries = ({ seqs }) => seqs.map((seq) => html`<a href=${link("stream", { seq })}>#${seq}</a> `);

export function Detail({ seq, looking, onClose }) {
  const { value, error } = useGet("history", { ...looking, after: seq - 1, also: seq, limit: 1 });
  const row = value?.rows[0];
  const removable =
    row && row.standing !== "erased" && [...SPOKEN, ...TRAFFIC, "sleep", "failure", "memory_commit"].includes(row.kind);
  const leave = (event) => event.target.closest("a") && onClose();
  return html`<${Dialog} title="#${seq}" onClose=${onClose}>
    <${Problem} error=${error} />
    ${
      row &&
      html`<div onClick=${leave}>
      <dl class="facts">
        <dt>${tell("detail.what")}</dt><dd>${knows(`kind.${row.kind}`) ? tell(`kind.${row.kind}`) : row.kind}</dd>
        <dt>${tell("detail.who")}</dt><dd>${[speaker(row), origin(row)].filter(Boolean).join(" · ")}</dd>
        <dt>${tell("detail.when")}</dt><dd><${When} at=${row.at} /></dd>
        ${row.standing && html`<dt>${tell("detail.standing")}</dt><dd><${Standing} row=${row} /> ${reason(row)} ${row.by && html`<${Entries} seqs=${[row.by]} />`}</dd>`}
        ${row.cites.length > 0 && html`<dt>${tell("detail.cites")}</dt><dd><${Entries} seqs=${row.cites} /></dd>`}
      </dl>
      <p class="typed whole" tabindex="0">${row.text || (!SPOKEN.includes(row.kind) && headline(row))}</p>
      ${row.brought && html`<p class="typed whole" tabindex="0">${row.brought}</p>`}
      <p class="links">
        ${row.state && html`<a href=${link("work", { order: seq })}>${tell("order.name", row)}</a>`}
        <a href=${link("stream", { seq })}>${tell("detail.link")}</a>
        <a href=${link("bench", { seq })}>${tell("detail.beside")}</a>
        ${
          (row.kind === "model_request" ||
            (row.actor === "agent" && ["reply", "remark", "sleep", "opinion"].includes(row.kind))) &&
          html`<a href=${link("bench", { at: seq })}>${tell("detail.request")}</a>`
        }
      </p>
    </div>`
    }
    ${
      removable &&
      html`<footer>
      <${Removal} seqs=${[seq]} droppable=${row.standing === "seen" && row.kind !== "memory_commit" && !looking?.at && !looking?.view} onDone=${onClose} />
    </footer>`
    }
  <//>`;
}
