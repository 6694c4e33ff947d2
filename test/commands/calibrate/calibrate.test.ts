import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { RandomStream } from "../../../src/sim/random.js";
import { cli, folderWith, ROOT, readJson } from "../../support/index.js";
import { calibrated, project, recording, STARTUP_SECONDS, scenarioText } from "./support.js";

const startupError = ({ settings }) => Math.abs(settings["pods.startup"] / STARTUP_SECONDS - 1);

test("the command recovers a hidden start-up time, and writes the user's own scenario with it", () => {
  const cwd = project();
  expect(cli(["calibrate", "orders.yaml", "--outputs", "summary", "--jobs", "1"], { cwd }).status).toBe(0);
  const found = readJson(join(cwd, "out/orders/calibrate.json"));
  expect(found.fit).toBe("good");
  expect(Object.keys(found.settings)).toEqual(["pods.startup"]);
  expect(startupError(found)).toBeLessThan(0.2);
  expect(found.heldBack.after).toBeLessThan(found.heldBack.before);
  const page = readFileSync(join(ROOT, "docs/reference/calibrate.md"), "utf8");
  expect(Object.keys(found).filter((key) => !page.includes(`\`${key}\``))).toEqual([]);

  const written = readFileSync(join(cwd, "out/orders/calibrated.yaml"), "utf8").replaceAll("../../", "").split("\n");
  const gone = scenarioText()
    .split("\n")
    .filter((line) => !written.includes(line));
  expect(gone).toEqual(["  startup: 30s # guess"]);

  // From another folder, under another policy, and on the plausible values.
  const args = ["run", join(cwd, "out/orders/calibrated.yaml"), "--set", "hpa.target=6", "--seeds", "4", "--json"];
  const { calibration, ranges } = JSON.parse(cli([...args, "--outputs", "summary"], { cwd: folderWith() }).stdout);
  expect(calibration.fit).toBe("good");
  expect(ranges["latency.p95"].low).toBeLessThan(ranges["latency.p95"].high);
});

describe("calibrate", () => {
  test("finds a start-up time that only the queue shows", async () => {
    const folder = project({ "orders.yaml": scenarioText({ series: ["replicas", "visible"] }) });
    const { findings } = await calibrated(folder);
    expect(findings.inputs).toMatchObject([{ key: "pods.startup", status: "fitted" }]);
    expect(startupError(findings)).toBeLessThan(0.2);
  });

  test("calls a recording of nonsense poor, and exits with 1", () => {
    const random = new RandomStream(1, "nonsense");
    const rows = Array.from({ length: 46 }, (_, minute) => `${60 * minute},${2 + random.below(38)}`);
    const cwd = project({
      "recorded.csv": `time (s),replicas\n${rows.join("\n")}\n`,
      "orders.yaml": scenarioText({ series: ["replicas"] }),
    });
    const { status, stdout } = cli(["calibrate", "orders.yaml", "--outputs", "summary", "--json"], { cwd });
    expect([status, JSON.parse(stdout).fit]).toEqual([1, "poor"]);
  });

  test("never changes a value that is stated as known, even a wrong one", async () => {
    const { findings } = await calibrated(project(), { set: { "pods.startup": "30s" } });
    expect(findings.settings).toEqual({});
    expect(findings.fit).not.toBe("good");
    expect(findings.warnings.map(({ code }) => code)).toContain("nothing-to-fit");
  });

  test("keeps to the range of --fit, and says when it ends at its edge", async () => {
    const { findings } = await calibrated(project(), { fit: ["pods.startup=10s..1m"] });
    expect(findings.settings).toEqual({ "pods.startup": 60 });
    expect(findings.warnings.map(({ code }) => code)).toContain("fit-at-limit");
  });

  test("names an input that the recording cannot show, and the recording that would", async () => {
    const { findings } = await calibrated(project(), { fit: ["pods.startup", "work.idleCpu"] });
    expect(findings.undetermined).toEqual(["work.idleCpu"]);
    expect(findings.inputs.find(({ key }) => key === "work.idleCpu").settledBy).toContain("CPU");
    expect(findings.plausible.length).toBeGreaterThan(5);
  });

  test("holds back the last of several recordings", async () => {
    const folder = project({ "tuesday.csv": recording(77), "tuesday.yaml": scenarioText({ file: "tuesday.csv" }) });
    const { findings } = await calibrated(folder, { names: ["orders.yaml", "tuesday.yaml"] });
    expect(findings.stretches).toMatchObject([
      { scenario: "orders", heldBack: false },
      { scenario: "tuesday", heldBack: true },
    ]);
    expect(findings.heldBack.after).toBeLessThan(findings.heldBack.before);
    expect(startupError(findings)).toBeLessThan(0.2);
  });

  test.each([
    [{ fit: ["pods.startpu"] }, /not an input that can be fitted/],
    [{ fit: ["pods.startup=5m..10s"] }, /not a range of values/],
    [{ fit: ["work=1..2"] }, /names several inputs/],
    [{ set: { observed: null } }, /no recording to fit/],
  ])("refuses %j", async (options, message) => {
    await expect(calibrated(project(), options)).rejects.toThrow(message);
  });
});

test("a backtest leads with its worst error, and says what it could not check", () => {
  const cwd = project();
  const capped = recording().replace(/^([\d.]+),(\d+)/gm, (_, at, pods) => `${at},${Math.min(4, pods)}`);
  const lines = (folder, ...flags) => {
    const { stdout, stderr } = cli(["run", "orders.yaml", "--outputs", "summary", ...flags], { cwd: folder });
    return stdout + stderr;
  };
  const text = lines(cwd);
  expect(text).toMatch(/backtest +worst error -\d.* of the waiting messages/);
  expect(text).toContain("latency: not checked");
  expect(text).not.toContain("both reach the maximum");
  expect(lines(project({ "recorded.csv": capped }), "--set", "hpa.maxReplicas=4")).toContain("both reach the maximum");
});
