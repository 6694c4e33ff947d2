import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, folderWith, hpa } from "../../support/index.js";
import { steady } from "../../support/steady.js";

const fixed = (count: number) => ({ minReplicas: count, maxReplicas: count });

function compared(files: object, ...args: string[]) {
  const cwd = folderWith(files);
  const { stdout, stderr } = cli(["compare", "app.yaml", "--jobs", "1", "--outputs", "summary", ...args], { cwd });
  return { cwd, lines: (stdout || stderr).split("\n") };
}

test("the verdict says which is cheaper and slower, and which passes", () => {
  // One pod does half of the work, so the message that starts last has waited for half of the run.
  const files = { "app.yaml": steady(fixed(4), { price: { podHour: 1 } }), "k8s/one.yaml": hpa(fixed(1)) };
  const { cwd, lines } = compared(
    files,
    "--manifest",
    "k8s/one.yaml",
    "--set",
    "initialReplicas=1",
    "--outputs",
    "report",
  );
  expect(lines.slice(0, 3)).toEqual([
    expect.stringMatching(/^one.yaml costs 75% less than current, but its longest wait is 9m\d+s longer\.$/),
    "one.yaml fails wait.max <= 60s.",
    "current meets the expectations.",
  ]);
  const page = readFileSync(join(cwd, "out/app/report.html"), "utf8");
  expect(page).toMatch(/<dt>one.yaml <span class="badge fail">/);
  expect(/<h2>([^<]*)/.exec(page)?.[1]).toBe("What differs");
});

test("a difference within chance is not called a saving", () => {
  const scenario = steady({}, { arrivals: "poisson", work: { time: { exponential: { mean: "10s" } } } });
  const { lines } = compared({ "app.yaml": scenario }, "--with", "pods.startup=31s");
  expect(lines[0]).toMatch(/^pods.startup=31s costs (under )?[\d.]+% (less|more) than current, which may be chance/);
  expect(lines.find((line) => line.startsWith("pods.hours"))).toMatch(/may be chance/);
});

test("a calibrated model gives the range of a difference over its plausible values", () => {
  const more = { plausible: [{ "work.time": "8s" }, { "work.time": "14s" }], calibration: { fit: "rough" } };
  const { lines } = compared(
    { "app.yaml": steady(fixed(4), more) },
    "--with",
    "hpa.maxReplicas=7 and hpa.minReplicas=7",
  );
  // Three more pods for 20 minutes, whatever the work takes.
  expect(lines.join("\n")).toMatch(
    /2 other plausible sets, .* pods.hours by \+1,.*\nThe model is calibrated, and the fit is rough/,
  );
});
