// The turn that is under way, whichever channel began it.
import { isWrong } from "../connection/http.js";
import { call, events, useLine } from "../connection/connection.js";
import { html, useEffect, useState } from "../components/html.js";
import { Markdown } from "../components/markdown.js";
import { link, notify } from "../components/elements.js";
import { percent, tell } from "../i18n/phrases.js";

export function useTurn() {
  const { status, trouble } = useLine();
  const [own, setOwn] = useState([]); // sent from here, and not yet followed to their end
  const [turn, setTurn] = useState({});
  const [ended, setEnded] = useState({ answers: [], said: "" });
  const [held, setHeld] = useState([]);
  const waiting = [status.answering, ...own, ...status.waiting].filter(
    (seq) => seq && !ended.answers.includes(seq) && !(status.trust?.held && held.includes(seq)),
  );
  const next = !trouble && !status.problem && waiting[0]; // a node that does not write answers nothing
  useEffect(() => {
    if (!next) return;
    const following = new AbortController();
    const end = (event) => {
      const answers = [next, ...event.answers];
      setOwn((old) => old.filter((seq) => !answers.includes(seq)));
      if (event.code === "trust.held") setHeld((old) => [...old, next]);
      else
        setEnded((old) => ({ answers: [...old.answers, ...answers].slice(-1000), said: event.text ?? event.message }));
      if (!event.seq) notify(event.message);
      else if (own.includes(next))
        call("POST", "notices").then(
          (told) => told.forEach(({ message }) => notify(message)),
          () => {},
        );
    };
    (async () => {
      setTurn({ text: "" });
      for await (const event of events(next, following.signal)) {
        if (event.type === "notice") notify(event.message);
        else if (event.type === "done" || event.type === "failed") end(event);
        setTurn((old) => after(old, event));
      }
    })().catch((error) => isWrong(error) && end({ answers: [], message: error.message }));
    return () => following.abort();
  }, [next]);
  useEffect(() => {
    // A screen reader has taken it by then, and it may be erased later.
    const timer = ended.said && setTimeout(() => setEnded((old) => ({ ...old, said: "" })), 1500);
    return () => clearTimeout(timer);
  }, [ended]);
  return { ...turn, busy: Boolean(next), said: ended.said, follow: (seq) => setOwn((old) => [...old, seq]) };
}

function after(turn, event) {
  switch (event.type) {
    case "delta":
      return { text: turn.text + event.text };
    case "tool":
      return { text: "", doing: `${event.name} ${event.path}` };
    case "progress":
      return { text: "", doing: `${event.label} ${percent(event.done / event.total)}` };
    case "done":
      return { text: event.text, seq: event.seq };
    case "restart":
    case "failed":
      return { text: "" };
  }
  return turn;
}

/** A finished reply stays until its row has come, so that nothing blinks. */
export function Live({ turn, head }) {
  const { status } = useLine();
  if (turn.seq ? head < turn.seq : turn.busy) {
    return html`<article class="speech answer live" aria-busy="true">
      <header><b>${tell("who.agent")}</b></header>
      ${turn.text ? html`<${Markdown} text=${turn.text} />` : html`<p class="thinking">${turn.doing ?? tell("terminal.thinking")}</p>`}
    </article>`;
  }
  if (status.trust?.held && status.waiting.length)
    return html`<p class="quiet"><a href=${link("trust")}>${tell("stream.held")}</a></p>`;
  return status.sleeping && html`<p class="thinking">${tell("terminal.sleeping")}</p>`;
}
