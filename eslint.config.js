// The linter's rules for the pages' JavaScript. `npm run lint` applies them, and Prettier's too.
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["src/samestream/web/vendor/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      // These keep to one thought a line.
      curly: "error",
      "no-multi-assign": "error",
      "no-nested-ternary": "error",
      "no-return-assign": ["error", "always"],
      "no-sequences": ["error", { allowInParentheses: false }],
      "no-unused-expressions": "error",
      "no-void": "error",
      "one-var": ["error", "never"],
      // Prettier leaves templates and comments as they are, so their length is checked here.
      "max-len": ["error", { code: 120 }],

      // A name means one thing.
      "no-param-reassign": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      // These globals are easy to use by mistake, when a local name has been renamed or left out.
      "no-restricted-globals": [
        "error",
        "close",
        "confirm",
        "event",
        "name",
        "open",
        "origin",
        "status",
        "stop",
        "top",
      ],

      // An empty block or function needs a comment that says why it is safe to do nothing.
      "no-empty": "error",
      "no-empty-function": "error",

      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-implicit-coercion": "error",
    },
  },
];
