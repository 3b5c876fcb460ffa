// usage: node playground/bundle.mjs BUILD
// Joins the playground, the WebAssembly in BUILD and the examples into BUILD/playground.html.

import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const build = process.argv[2];

/** @param {string} path */
const read = (path) => readFileSync(path, "utf8");

/** Drops the lines that make a test of an example, and joins those of a paragraph for the editor to wrap. */
const forEditor = (/** @type {string} */ text) =>
  text
    .replace(/^; [A-Z][A-Z\d-]+:.*\n/gm, "")
    .replace(/(?<=^;.{75,})\n;(?= \S)/gm, "")
    .trimEnd() + "\n";

/** The examples and exercises by their paths. */
function readExamples() {
  const paths = ["", "exercises/"].flatMap((folder) => readdirSync(`examples/${folder}`).map((name) => folder + name));
  return Object.fromEntries(
    paths.filter((path) => path.endsWith(".ir")).map((path) => [path, forEditor(read(`examples/${path}`))]),
  );
}

/** @returns {Technique[]} */
function readTechniques() {
  const rows = read("slp/technique.h").matchAll(/X\(\w+, +"([^"]+)", +(\w+),[\s\\]+"([^"]+)"/g);
  return [...rows].map(([, name, kind, summary]) => ({ name, isCore: kind === "CORE", summary }));
}

const bundle = buildSync({
  entryPoints: ["playground/main.js"],
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
  write: false,
});

/** Those of the packages that went into the bundle. */
function readLicences() {
  const packages = Object.keys(bundle.metafile.inputs).flatMap(
    (path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  const files = [...new Set(packages)].map(
    (folder) => `${folder}/${readdirSync(folder).find((name) => /^LICENSE/.test(name))}`,
  );
  return [...new Set(["LICENSE", ...files].map(read))].join("\n\n");
}

/** @type {Contents} */
const contents = {
  program: readFileSync(`${build}/slpc.wasm`, "base64"),
  worker: read(`${build}/slpc.js`) + read("playground/worker.js"),
  files: readExamples(),
  techniques: readTechniques(),
};

/** @type {Record<string, string>} */
const parts = {
  style: read("explain/page/page.css") + read("playground/playground.css"),
  contents: JSON.stringify(contents).replaceAll("<", "\\u003c"),
  shared: read("explain/page/dom.js"),
  script: bundle.outputFiles[0].text,
  licences: readLicences(),
};
const page = read("playground/playground.html").replace(/\/\* (\w+) \*\//g, (_, name) => parts[name]);
writeFileSync(`${build}/playground.html`, page);
