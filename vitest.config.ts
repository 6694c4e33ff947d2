import { devNull } from "node:os";
import { defineConfig } from "vitest/config";

// With a profile named, the AWS SDK would pass over the dummy keys below.
delete process.env.AWS_PROFILE;

export default defineConfig({
  // Tests run the built code, as users do, so build first. The runner's own loader would slow the message loop down.
  resolve: { alias: [{ find: /^(\.\.\/)+src\//, replacement: `${import.meta.dirname}/dist/` }] },
  test: {
    include: ["test/**/*.test.ts"],
    server: { deps: { external: [/\/dist\//] } },
    // No test may reach a developer's own cluster or accounts.
    env: {
      KUBECONFIG: `${import.meta.dirname}/test/support/no-cluster.yaml`,
      KUBERNETES_SERVICE_HOST: "",
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_CONFIG_FILE: devNull,
      AWS_SHARED_CREDENTIALS_FILE: devNull,
      AWS_ACCESS_KEY_ID: "dummy-key-id",
      AWS_SECRET_ACCESS_KEY: "dummy-secret-key",
      AWS_SESSION_TOKEN: "dummy-session-token",
      DD_API_KEY: "dummy-api-key",
      DD_APP_KEY: "dummy-app-key",
    },
    testTimeout: 240_000,
    hookTimeout: 240_000,
    maxWorkers: "100%",
    isolate: false,
  },
});
