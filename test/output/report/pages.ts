// One page of every kind, made by its own command.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { stringify } from "yaml";
import { blankEntry } from "../../../src/commands/scan/entry.js";
import { scanPage } from "../../../src/commands/scan/page.js";
import { MANIFEST, recording, scenarioText } from "../../commands/calibrate/support.js";
import { cli } from "../../support/index.js";
import { steady } from "../../support/steady.js";
import { SPIKE, STEPS } from "./support.js";

export const KINDS = ["run", "index", "compare", "plan", "cluster", "sweep", "tune", "calibrate", "scan"] as const;

/** Gives the path of each. */
export function makePages(cwd: string): Record<(typeof KINDS)[number] | "spike", string> {
  const files = {
    "steps.yaml": stringify({ ...STEPS, expect: [{ always: "desired <= 7" }] }),
    "spike.yaml": stringify({ ...SPIKE, expect: ["work.interrupted == 0"] }),
    "app.yaml": stringify(steady()),
    "other.yaml": stringify(steady({}, { name: "other" })),
    "hpa.yaml": stringify(MANIFEST),
    "recorded.csv": recording(),
    "orders.yaml": scenarioText(),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const commands = [
    "test steps.yaml spike.yaml --seeds 3 --set hpa.maxReplicas=9",
    "compare steps.yaml --with hpa.target=20",
    "plan app.yaml --load 8x --seeds 1",
    "plan app.yaml other.yaml --load 2x --seeds 1",
    "sweep app.yaml --vary hpa.minReplicas=3,5 --vary hpa.target=1,2 --seeds 1",
    "tune app.yaml --vary hpa.minReplicas=2,3 --seeds 1",
    "calibrate orders.yaml",
  ];
  for (const args of commands.map((command) => command.split(" "))) {
    const { status, stderr } = cli([...args, "--out", args[0], "--outputs", "summary,report", "--jobs", "1"], { cwd });
    expect(status, stderr).toBeLessThan(2);
  }
  // A real scan needs a Prometheus.
  const entry = {
    ...blankEntry(
      { name: "payment-reconciliation-worker", namespace: "finance-production", kind: "ScaledObject" },
      "a",
    ),
    reason: "Prometheus has no series for this autoscaler.",
    manifest: { text: files["hpa.yaml"], changedLines: [8], redacted: false },
  };
  const others = Array.from({ length: 199 }, (_, index) => ({
    ...blankEntry({ name: `service-${index}`, namespace: "shop", kind: "HorizontalPodAutoscaler" }, `s${index}`),
    outcome: "keep",
    costPerMonth: (index * 37) % 199,
  }));
  mkdirSync(join(cwd, "scan"));
  writeFileSync(join(cwd, "scan/index.html"), scanPage([entry, ...others]));
  const report = (folder: string): string => join(cwd, folder, "report.html");
  return {
    run: report("test/steps"),
    spike: report("test/spike"),
    index: join(cwd, "test/index.html"),
    compare: report("compare/steps"),
    plan: report("plan/app"),
    cluster: report("plan/cluster-plan"),
    sweep: report("sweep/app"),
    tune: report("tune/app"),
    calibrate: report("calibrate/orders"),
    scan: join(cwd, "scan/index.html"),
  };
}
