// The formatter's settings for the pages' JavaScript. `npm run format` applies them.
export default {
  printWidth: 120,
  // Prettier would lay out html`...` templates by HTML's rules for white space. htm has other rules, so the text on the
  // pages would change.
  embeddedLanguageFormatting: "off",
};
