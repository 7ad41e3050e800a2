// Patterns are relative to the repository's root, where ./lint runs ESLint.

import js from "@eslint/js";
import globals from "globals";

const WORKER = "conformance/web/page/worker.js";

export default [
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: "error",
      "max-len": ["error", { code: 110, ignoreStrings: true, ignoreTemplateLiterals: true }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Text from a file must stay text.",
        })),
      ],
    },
  },
  {
    files: ["conformance/**/*.js"],
    ignores: [WORKER],
    languageOptions: { globals: globals.browser },
  },
  { files: [WORKER], languageOptions: { globals: globals.worker } },
  { files: ["conformance/trace/page.js"], languageOptions: { sourceType: "script" } },
];
