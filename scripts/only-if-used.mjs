import { createRequire } from "node:module";

/** jStat does not say that it has no side effects, so esbuild would keep it in bundles that never call it. */
export const onlyIfUsed = {
  name: "only-if-used",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^jstat$/ }, ({ path, importer }) => ({
      path: createRequire(importer).resolve(path),
      sideEffects: false,
    })),
};
