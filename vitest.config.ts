import { defineConfig } from "vitest/config";

export default defineConfig({
  // Tests run the built code, as users do, so build first. The runner's own loader would slow the message loop down.
  resolve: { alias: [{ find: /^(\.\.\/)+src\//, replacement: `${import.meta.dirname}/dist/` }] },
  test: {
    include: ["test/**/*.test.ts"],
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 240_000,
    hookTimeout: 240_000,
    maxWorkers: "100%",
    isolate: false,
  },
});
