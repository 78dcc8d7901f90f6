// Phrases, numbers and times in the reader's language.
let phrases = {};
export let language = "en";

export async function loadWords(chosen = localStorage.language ?? "") {
  ({ language, phrases } = await (await fetch(`words.json?language=${chosen}`)).json());
  document.documentElement.lang = language === "zh" ? "zh-CN" : "en";
}

export const knows = (code) => code in phrases;

export function tell(code, facts = {}) {
  const phrase = phrases[`${code}_${["none", "one"][facts.count]}`] ?? phrases[code];
  if (phrase === undefined) console.error(`no phrase ${code}`);
  return (phrase ?? code).replace(/{(\w+)[^}]*}/g, (_, name) =>
    typeof facts[name] === "number" && !["seq", "seen", "visit"].includes(name)
      ? number(facts[name])
      : (facts[name] ?? ""),
  );
}

const formats = new Map();
function format(kind, options, value) {
  const key = language + JSON.stringify(options);
  if (!formats.has(key))
    formats.set(key, new kind(navigator.languages.find((each) => each.startsWith(language)) ?? language, options));
  return formats.get(key).format(value);
}

export const number = (n) => format(Intl.NumberFormat, { maximumFractionDigits: 2 }, n);
export const compact = (n) => format(Intl.NumberFormat, { notation: "compact", maximumSignificantDigits: 3 }, n);
export const money = (n) => format(Intl.NumberFormat, { minimumFractionDigits: 2, maximumFractionDigits: 4 }, n);
export const percent = (n) => format(Intl.NumberFormat, { style: "percent" }, n);
export function size(bytes) {
  const [unit, of] = bytes < 1e6 ? ["kilobyte", 1e3] : bytes < 1e9 ? ["megabyte", 1e6] : ["gigabyte", 1e9];
  return format(Intl.NumberFormat, { style: "unit", unit, maximumSignificantDigits: 3 }, bytes / of);
}
export const clock = (at) => format(Intl.DateTimeFormat, { timeStyle: "short" }, new Date(at));
export const day = (at) => format(Intl.DateTimeFormat, { dateStyle: "full" }, new Date(at));
export const shortDay = (at) => format(Intl.DateTimeFormat, { month: "short", day: "numeric" }, new Date(at));
export const moment = (at) => format(Intl.DateTimeFormat, { dateStyle: "medium", timeStyle: "short" }, new Date(at));

export function span(seconds) {
  if (seconds < 60) return tell("trust.seconds", { n: Math.max(Math.ceil(seconds), 0) });
  const all = Math.ceil(seconds / 60);
  const parts = { days: Math.floor(all / 1440), hours: Math.floor(all / 60) % 24, minutes: all < 1440 ? all % 60 : 0 };
  return Object.entries(parts)
    .filter(([, n]) => n)
    .map(([unit, n]) => tell(`trust.${unit}`, { n }))
    .join(" ");
}
