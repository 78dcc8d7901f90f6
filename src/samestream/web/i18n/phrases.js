// The phrases of the pages. The resident serves them from the TOML files in samestream/i18n/.
import { formatNumber } from "./formats.js";
import { setLanguage } from "./language.js";

/** A phrase may have variants with these endings, which are used when its `count` is 0 or 1. */
const SUFFIX_BY_COUNT = { 0: "_none", 1: "_one" };
/** These facts are numbers that name something, so they get no separator between thousands. */
const IDENTIFIERS = ["seq", "seen", "visit"];
/** This matches `{name}`, and also `{name:,}` in the phrases that are shared with Python. */
const PLACEHOLDER = /{(\w+)[^}]*}/g;

const SECONDS_PER_MINUTE = 60;
const MINUTES_PER_HOUR = 60;
const HOURS_PER_DAY = 24;
const MINUTES_PER_DAY = MINUTES_PER_HOUR * HOURS_PER_DAY;

let phrases = {};

/** Fetches a language's phrases and makes it the current one. If the reader has chosen none, the resident picks. */
export async function loadPhrases(wantedLanguage = localStorage.language ?? "") {
  const response = await fetch(`words.json?language=${wantedLanguage}`);
  const served = await response.json();
  phrases = served.phrases;
  setLanguage(served.language);
}

/** Returns whether there is a phrase with this code. */
export function hasPhrase(code) {
  return code in phrases;
}

/** Returns the phrase with this code, with `facts` in its placeholders. For an unknown code it returns the code. */
export function tell(code, facts = {}) {
  const suffix = SUFFIX_BY_COUNT[facts.count] ?? "";
  const phrase = phrases[code + suffix] ?? phrases[code];
  if (phrase === undefined) {
    console.error(`no phrase ${code}`); // An error in the console fails the web tests.
  }
  return (phrase ?? code).replace(PLACEHOLDER, (_placeholder, name) => formatFact(name, facts[name]));
}

function formatFact(name, value) {
  if (typeof value === "number" && !IDENTIFIERS.includes(name)) {
    return formatNumber(value);
  }
  return value ?? "";
}

/** Translates a name if a section of the phrases has it. Other names, such as a device's, are returned as they are. */
export function tellName(section, name) {
  const code = `${section}.${name}`;
  return hasPhrase(code) ? tell(code) : name;
}

/** Writes a length of time in words, rounded up. From one day on, it leaves out the minutes. */
export function tellDuration(seconds) {
  if (seconds < SECONDS_PER_MINUTE) {
    return tell("trust.seconds", { n: Math.max(Math.ceil(seconds), 0) });
  }
  const totalMinutes = Math.ceil(seconds / SECONDS_PER_MINUTE);
  const days = Math.floor(totalMinutes / MINUTES_PER_DAY);
  const hours = Math.floor(totalMinutes / MINUTES_PER_HOUR) % HOURS_PER_DAY;
  const minutes = totalMinutes % MINUTES_PER_HOUR;

  const parts = [];
  if (days > 0) {
    parts.push(tell("trust.days", { n: days }));
  }
  if (hours > 0) {
    parts.push(tell("trust.hours", { n: hours }));
  }
  if (days === 0 && minutes > 0) {
    parts.push(tell("trust.minutes", { n: minutes }));
  }
  return parts.join(" ");
}
