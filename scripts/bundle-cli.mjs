// Joins the compiled CLI into a few files. Node takes longer to find and link 300 modules than to simulate an hour.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { build } from "esbuild";

const root = join(import.meta.dirname, "..");
const outdir = join(root, "dist/bin");
// These are large, or have files of their own. They are loaded on demand, from node_modules.
const EXTERNAL = [
  "@resvg/resvg-wasm",
  "junit-report-builder",
  "ky",
  "tinypool",
  "vega",
  "vega-lite",
  "write-file-atomic",
];

/** A module that finds a worker or an asset from its own URL keeps the URL of its compiled file. */
const ownUrls = {
  name: "own-urls",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.js$/ }, ({ path }) => {
      if (!path.startsWith(join(root, "dist"))) return undefined;
      const url = `new URL(${JSON.stringify(relative(outdir, path).replaceAll(sep, "/"))}, import.meta.url).href`;
      return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url) };
    }),
};

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { "hpa-sim": join(root, "dist/commands/bin.js") },
  outdir,
  bundle: true,
  metafile: true,
  absWorkingDir: root,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: EXTERNAL,
  // The AWS SDK loads its parts on demand, and a CommonJS part would lose its names in a chunk of its own.
  mainFields: ["module", "main"],
  // The CommonJS packages among them require Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  plugins: [ownUrls],
  logLevel: "warning",
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const licenceOf = (folder) => {
  const { name, license } = JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));
  // seedrandom's licence is the comment that its source starts with.
  const file = readdirSync(join(root, folder)).find((each) => /^licen[cs]e|^seedrandom\.js$/i.test(each));
  return `${name}\n\n${
    file
      ? readFileSync(join(root, folder, file), "utf8")
          .split("*/")[0]
          .trim()
      : license
  }\n`;
};
writeFileSync(join(outdir, "LICENSES.txt"), [...packages].sort().map(licenceOf).join("\n\n"));
