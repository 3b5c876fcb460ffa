import { readFileSync, readdirSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

// The page's scripts are joined into one, so each may use what another declares at its top level.
function declaredIn(names) {
  const text = names.map((name) => readFileSync(`explain/page/${name}`, "utf8")).join("");
  return Object.fromEntries(
    [...text.matchAll(/^(?:const|let|function) (\w+)/gm)].map(([, name]) => [name, "writable"]),
  );
}
const pageScripts = readdirSync("explain/page").filter((name) => name.endsWith(".js"));

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "no-shadow": "error" } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  {
    files: ["explain/page/*.js"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, ...declaredIn(pageScripts) } },
    rules: { "no-redeclare": ["error", { builtinGlobals: false }], "no-unused-vars": ["error", { vars: "local" }] },
  },
  {
    files: ["playground/*.js"],
    languageOptions: { globals: { ...globals.browser, ...declaredIn(["dom.js"]), loadSlpc: "readonly" } },
  },
];
