// The language in which the pages are shown.

/** The current language, "en" or "zh". Importers always see its latest value. */
export let language = "en";

/** Returns the value of the `lang` attribute for one of our languages. */
export function languageTag(name) {
  return name === "zh" ? "zh-CN" : "en";
}

/** Makes a language the current one. Call it together with loading its phrases. */
export function setLanguage(name) {
  language = name;
  document.documentElement.lang = languageTag(name);
}
