// Follows and shows the turn that is under way, whichever channel began it.
import { html, useEffect, useState } from "../components/html.js";
import { Markdown } from "../components/markdown.js";
import { notify } from "../components/notices.js";
import { pageUrl } from "../components/page_links.js";
import { call, turnEvents } from "../connection/api.js";
import { useConnection } from "../connection/connection.js";
import { isBadRequest } from "../connection/http.js";
import { formatPercent } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { JointAnswer } from "../work/joint_answer.js";

const MAX_REMEMBERED_MESSAGES = 1000;
/** A screen reader has taken an announcement by then. It must not stay on the page, since its entry may be erased. */
const ANNOUNCEMENT_MS = 1500;
/** These notices are for the terminal. The page has a line, a card or a badge for each, which an erase also clears. */
const NOTICES_SHOWN_IN_PLACE = [
  "notice.order",
  "notice.ran",
  "notice.ran_undoable",
  "notice.noted",
  "notice.changed",
  "notice.changed_much",
  "notice.slept_and_noted",
  "notice.settled",
  "notice.distilled",
  "notice.waiting",
  "secret.offer",
];

/**
 * Follows the turns of the messages that wait, one after another. It returns:
 *
 * - `reply`: the `text` so far, the `activity` while a tool runs, the orders that it waits for as `question`, and the
 *   reply's `seq` once it is stored.
 * - `isRunning`: whether a turn is being followed.
 * - `announcement`: how the latest turn ended, for screen readers.
 * - `follow(seq)`: adds a message that this page has just sent, and that the status may not list yet.
 */
export function useLiveTurn() {
  const { status, connectionError } = useConnection();
  const [reply, setReply] = useState({});
  const [sentSeqs, setSentSeqs] = useState([]); // This page sent these, and their turns have not ended.
  const [heldSeqs, setHeldSeqs] = useState([]); // These have had to wait for the contract to be renewed.
  // The status lags behind the events, so it may still list a message that has been answered.
  const [ended, setEnded] = useState({ answeredSeqs: [], announcement: "" });

  function needsFollowing(seq) {
    const isStillHeld = status.trust?.held && heldSeqs.includes(seq);
    return Boolean(seq) && !ended.answeredSeqs.includes(seq) && !isStillHeld;
  }

  const canAnswer = !connectionError && !status.problem; // A node that does not write answers nothing.
  const messageSeq = canAnswer ? [status.answering, ...sentSeqs, ...status.waiting].find(needsFollowing) : undefined;

  function endTurn(event) {
    const answeredSeqs = [messageSeq, ...event.answers]; // One turn may answer several messages.
    setSentSeqs((seqs) => seqs.filter((seq) => !answeredSeqs.includes(seq)));
    if (event.code === "trust.held") {
      setHeldSeqs((seqs) => [...seqs, messageSeq]);
    } else {
      setEnded((previous) => ({
        answeredSeqs: [...previous.answeredSeqs, ...answeredSeqs].slice(-MAX_REMEMBERED_MESSAGES),
        announcement: event.text ?? event.message,
      }));
    }
    if (!event.seq) {
      notify(event.message); // The turn left no entry, so no row will say what happened.
    } else if (sentSeqs.includes(messageSeq)) {
      showPendingNotices();
    }
  }

  async function readEvents(signal) {
    setReply({ text: "" });
    try {
      for await (const event of turnEvents(messageSeq, signal)) {
        if (event.type === "notice") {
          showNotice(event);
        } else if (event.type === "done" || event.type === "failed") {
          endTurn(event);
        }
        setReply((previous) => applyEvent(previous, event));
      }
    } catch (error) {
      // Any other error is an abort or a lost connection. Once that is back, the turn is followed again.
      if (isBadRequest(error)) {
        endTurn({ answers: [], message: error.message });
      }
    }
  }

  useEffect(() => {
    if (!messageSeq) {
      return;
    }
    const controller = new AbortController();
    readEvents(controller.signal);
    return () => controller.abort();
  }, [messageSeq]);

  useEffect(() => {
    if (!ended.announcement) {
      return;
    }
    const timer = setTimeout(() => setEnded((previous) => ({ ...previous, announcement: "" })), ANNOUNCEMENT_MS);
    return () => clearTimeout(timer);
  }, [ended]);

  return {
    reply,
    isRunning: Boolean(messageSeq),
    announcement: ended.announcement,
    follow: (seq) => setSentSeqs((seqs) => [...seqs, seq]),
  };
}

/** What comes after the latest row: the reply as it is written, or why none is coming. */
export function LiveTurn({ turn, headSeq }) {
  const { status } = useConnection();
  // A finished reply stays until its row has been fetched, so that nothing blinks.
  const showsReply = turn.reply.seq ? headSeq < turn.reply.seq : turn.isRunning;
  if (showsReply) {
    return html`<${LiveReply} reply=${turn.reply} />`;
  }
  if (status.trust?.held && status.waiting.length > 0) {
    return html`<p class="quiet"><a href=${pageUrl("trust")}>${tell("stream.held")}</a></p>`;
  }
  if (status.sleeping) {
    return html`<p class="thinking">${tell("terminal.sleeping")}</p>`;
  }
  return null;
}

function LiveReply({ reply }) {
  if (reply.question?.length > 0) {
    return html`<${JointAnswer} orders=${reply.question} />`;
  }
  const activity = reply.activity ?? tell("terminal.thinking");
  return html`<article class="speech answer live" aria-busy="true">
    <header><b>${tell("who.agent")}</b></header>
    ${reply.text ? html`<${Markdown} text=${reply.text} />` : html`<p class="thinking">${activity}</p>`}
  </article>`;
}

/** Returns the reply as it is after one more event of its turn. */
function applyEvent(reply, event) {
  switch (event.type) {
    case "delta":
      return { text: reply.text + event.text };
    case "tool":
      return { text: "", activity: `${event.name} ${event.path}`, question: reply.question };
    case "question":
      return { ...reply, question: event.waits ? event.orders : [] };
    case "progress":
      return { text: "", activity: `${event.label} ${formatPercent(event.done / event.total)}` };
    case "done":
      return { text: event.text, seq: event.seq };
    case "restart":
    case "failed":
      return { text: "" };
    default:
      return reply;
  }
}

function showNotice(notice) {
  if (!NOTICES_SHOWN_IN_PLACE.includes(notice.code)) {
    notify(notice.message);
  }
}

/** Takes the notices that the resident has kept for the owner, and shows them. */
async function showPendingNotices() {
  try {
    for (const notice of await call("POST", "notices")) {
      showNotice(notice);
    }
  } catch {
    // The resident keeps the notices until they are taken, so they come after a later turn.
  }
}
