// The bar at the top of every page: the verified receipt, and the switches for language and theme.
import { useSecondsUntil } from "../components/countdown.js";
import { IconButton } from "../components/elements.js";
import { html } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { pageUrl } from "../components/page_links.js";
import { language, languageTag } from "../i18n/language.js";
import { loadPhrases, tell, tellDuration } from "../i18n/phrases.js";

const SHOWN_ID_LENGTH = 8;
/** Each language is named in its own words, so that a reader who knows only that one can find it. */
const LANGUAGE_NAMES = { en: "English", zh: "中文" };

/** The bar. `onSkip` moves the keyboard's focus past it and past the navigation. */
export function TopBar({ receipt, connectionError, onSkip, onLanguageChange }) {
  return html`<header class="bar">
    <button type="button" class="skip" onClick=${onSkip}>${tell("page.skip")}</button>
    <img src="icon.svg" alt="Samestream" width="24" height="24" />
    <${ConnectionSummary} receipt=${receipt} connectionError=${connectionError} />
    <${LanguageButton} onLanguageChange=${onLanguageChange} />
    <${IconButton} icon="moon" label=${tell("page.theme")} onClick=${toggleTheme} />
  </header>`;
}

/** Shows the theme that the reader has chosen. An empty one follows the system's. */
export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.theme ?? "";
}

function toggleTheme() {
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const currentTheme = localStorage.theme || systemTheme;
  const nextTheme = currentTheme === "dark" ? "light" : "dark";
  // A reader who switches back to the system's theme follows the system again from then on.
  localStorage.theme = nextTheme === systemTheme ? "" : nextTheme;
  applyTheme();
}

function LanguageButton({ onLanguageChange }) {
  const otherLanguage = language === "zh" ? "en" : "zh";

  async function switchLanguage() {
    try {
      await loadPhrases(otherLanguage);
      localStorage.language = language;
      onLanguageChange(language);
    } catch {
      // The resident cannot be reached, which a banner says already. The page stays in its language.
    }
  }

  return html`<button type="button" class="plain" lang=${languageTag(otherLanguage)} onClick=${switchLanguage}>
    ${LANGUAGE_NAMES[otherLanguage]}
  </button>`;
}

function ConnectionSummary({ receipt, connectionError }) {
  if (connectionError) {
    return html`<p class="receipt">${tell("line.none")}</p>`;
  }
  if (!receipt) {
    return html`<p class="receipt">${tell("line.dialling")}</p>`;
  }
  return html`<${Receipt} receipt=${receipt} />`;
}

function Receipt({ receipt }) {
  const secondsLeft = useSecondsUntil(receipt.ends_at);
  return html`<p class="receipt">
    <span class="verified" title=${tell("line.verified", { persona: receipt.persona_id })}>
      <${Icon} name="check" />
      <span class="unseen">${tell("line.verified", { persona: "" })}</span>
      ${receipt.persona_id.slice(0, SHOWN_ID_LENGTH)}
    </span>
    <a class="node" href=${pageUrl("nodes")} title=${tell("nav.nodes")}>
      <span class="unseen">${tell("nav.nodes")} </span>
      ${receipt.node}
    </a>
    <span>${tell(`presence.${receipt.state.toLowerCase()}`)}</span>
    <span>${receipt.model}</span>
    <a href=${pageUrl("trust")}>${describeContract(receipt.scope, secondsLeft)}</a>
  </p>`;
}

function describeContract(scope, secondsLeft) {
  const name = scope === "revoked" ? tell("trust.revoked") : (scope ?? tell("line.no_contract"));
  if (secondsLeft > 0) {
    return name + tell("page.comma") + tell("trust.left", { time: tellDuration(secondsLeft) });
  }
  return name;
}
