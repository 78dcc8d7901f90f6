// Numbers, sizes and times, written as the reader's language and region write them.
import { language } from "./language.js";

const KILOBYTE = 1e3;
const MEGABYTE = 1e6;
const GIGABYTE = 1e9;

// A formatter is slow to make, and a page formats hundreds of values.
const formatters = new Map();

function format(Formatter, options, value) {
  const key = language + JSON.stringify(options);
  if (!formatters.has(key)) {
    // The browser's own locale adds the region, such as en-GB, if it is of the same language.
    const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;
    formatters.set(key, new Formatter(locale, options));
  }
  return formatters.get(key).format(value);
}

/** Writes a number like "12,345.67". */
export function formatNumber(number) {
  return format(Intl.NumberFormat, { maximumFractionDigits: 2 }, number);
}

/** Writes a number like "12.3K". */
export function formatCompact(number) {
  return format(Intl.NumberFormat, { notation: "compact", maximumSignificantDigits: 3 }, number);
}

/** Writes a cost like "0.0125". It has no currency sign, because the config's prices name no currency. */
export function formatMoney(amount) {
  return format(Intl.NumberFormat, { minimumFractionDigits: 2, maximumFractionDigits: 4 }, amount);
}

/** Writes a share between 0 and 1 like "42%". */
export function formatPercent(share) {
  return format(Intl.NumberFormat, { style: "percent" }, share);
}

/** Writes a size like "1.23 MB". */
export function formatBytes(bytes) {
  if (bytes < MEGABYTE) {
    return formatInUnit(bytes / KILOBYTE, "kilobyte");
  }
  if (bytes < GIGABYTE) {
    return formatInUnit(bytes / MEGABYTE, "megabyte");
  }
  return formatInUnit(bytes / GIGABYTE, "gigabyte");
}

function formatInUnit(amount, unit) {
  return format(Intl.NumberFormat, { style: "unit", unit, maximumSignificantDigits: 3 }, amount);
}

/** Writes an ISO time like "09:30". */
export function formatTime(at) {
  return format(Intl.DateTimeFormat, { timeStyle: "short" }, new Date(at));
}

/** Writes an ISO time like "Sunday, 14 March 2027". */
export function formatDay(at) {
  return format(Intl.DateTimeFormat, { dateStyle: "full" }, new Date(at));
}

/** Writes an ISO time like "14 Mar". */
export function formatShortDay(at) {
  return format(Intl.DateTimeFormat, { month: "short", day: "numeric" }, new Date(at));
}

/** Writes an ISO time like "14 Mar 2027, 09:30". */
export function formatDateTime(at) {
  return format(Intl.DateTimeFormat, { dateStyle: "medium", timeStyle: "short" }, new Date(at));
}

/** Puts short facts on one line with dots between them, and leaves out those that are missing. */
export function joinFacts(facts) {
  return facts.filter(Boolean).join(" · ");
}
