import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadScenario, simulate } from "../../../src/index.js";
import { formatDuration } from "../../../src/messages/format.js";
import { runPanels } from "../../../src/output/chart/run-panels.js";
import { packTimeline, type TimelineData } from "../../../src/output/report/data.js";
import { momentAt } from "../../../src/output/report/moments.js";
import { pack, unpack } from "../../../src/output/report/pack.js";
import { storyOf } from "../../../src/output/report/story.js";
import { cli, deployment, folderWith, hpa, ROOT } from "../../support/index.js";
import { reportOf, SPIKE, STEPS } from "./support.js";

test("packed data comes back exactly", () => {
  const data = {
    seconds: [0, 15, 15, 9e9],
    more: { seconds: [0.1, 0.3] },
    values: [Number.NaN, Infinity, null],
    text: "é😀",
  };
  expect(unpack(pack(data))).toEqual(data);
});

test("a long run keeps to its budget, and keeps every sync around a linked moment", () => {
  const scenario = loadScenario({ ...SPIKE, duration: "5d", cluster: { phases: "aligned" } });
  const result = simulate(scenario);
  const run = { result, scenario, figures: {}, pinnedSeconds: [90_000] };
  const packed = packTimeline(runPanels(scenario, result), 150_000, run);
  expect(packed.length).toBeLessThanOrEqual(150_000);
  const data = unpack<TimelineData>(packed);
  expect([data.thinning !== undefined, data.run?.complete]).toEqual([true, false]);
  expect(data.run?.moments.map(({ seconds }) => seconds)).toEqual(expect.arrayContaining([89_985, 90_000, 90_015]));
});

test("the story tells a scale-up with its lag, and the time at the limit", () => {
  const scenario = loadScenario(STEPS, { set: { "hpa.maxReplicas": 6 } });
  const [ups, limit] = storyOf(scenario, simulate(scenario));
  // 4 at 10m, 6 one sync later, and 30 s to start.
  expect(ups.episodes).toMatchObject([
    { seconds: 600, text: expect.stringMatching(/^from 2 to 6 replicas; they were all ready after 45s, slowed/) },
  ]);
  expect(limit.episodes).toMatchObject([
    { seconds: 615, text: expect.stringMatching(/^at 6 for 14m.*asked for up to 8\.$/) },
  ]);
});

test("the story counts a time once, however many targets it covers", () => {
  const scenario = loadScenario({
    ...STEPS,
    manifests: ["a", "b"].map((name) => hpa({ maxReplicas: 6 }, name)),
    targets: ["a", "b"],
    events: [{ at: "30m", for: "5m", metricOutage: {} }],
  });
  const result = simulate(scenario);
  const [, limit, blind] = storyOf(scenario, result);
  expect(limit.summary).toContain(`for ${formatDuration(result.summary.replicas.secondsAtMax)} in 1 period`);
  expect(blind.summary).toContain("for 5m in 1 period");
});

test("a verdict that passes still shows lost work, a failed metric and lint's warnings", () => {
  const events = [{ at: "50m", for: "5m", metricOutage: {} }];
  const manifests = [hpa(), deployment({}, { replicas: 3 })];
  const { source } = reportOf({ ...SPIKE, manifests, events, expect: ["pods.hours < 99"] });
  expect(/class="verdict (\w+)"><p class="headline">([^<]*)/.exec(source)?.slice(1)).toEqual([
    "warn",
    "⚠ The expectation passes, but work was lost, a metric failed and lint found 1 warning",
  ]);
});

test("a failure links to the decision that caused it, and a dated run gives dates", () => {
  const { source } = reportOf({ ...SPIKE, start: "2026-03-02T09:00:00Z", expect: ["work.interrupted == 0"] });
  const [, deleted] = /was deleted at (2026-03-02 09:\S+) /.exec(source) ?? [];
  const [, decided, date, killed] =
    /the decision at <a[^>]*seconds="(\d+)"[^>]*>([^<]*)<\/a>, and the failure at <a[^>]*seconds="(\d+)"/.exec(
      source,
    ) ?? [];
  // The default grace period.
  expect([date, Number(killed) - Number(decided)]).toEqual([deleted, 30]);
});

test("each stage has its own panels", () => {
  const scenario = loadScenario(join(ROOT, "scenarios/pipeline/photos.yaml"));
  const { panels } = runPanels(scenario, simulate(scenario));
  const peakLoad = (stage: string): number => {
    const { series } = panels.find(({ title }) => title === `${stage}: Load`) ?? expect.unreachable();
    return Math.max(...Array.from(series[0].values));
  };
  // Each decoded photo makes three to resize.
  expect(peakLoad("resize") / peakLoad("decode")).toBeCloseTo(3, 0);
  expect(panels.filter(({ title }) => title.endsWith("Waiting time"))).toHaveLength(3);
});

test("several scenarios get an index, with the failures first", () => {
  const cwd = folderWith({
    "all/a.yaml": { ...STEPS, expect: ["replicas.max == 8"] },
    "all/b #2.yaml": { ...STEPS, manifests: [hpa({ maxReplicas: 3 })], expect: ["replicas.max == 8"] },
  });
  expect(cli(["test", "all", "--outputs", "report"], { cwd }).status).toBe(1);
  const index = readFileSync(join(cwd, "out/index.html"), "utf8");
  expect(index).toContain("1 of 2 scenarios failed");
  expect(index.match(/href="\.[^"]*"/g)).toEqual(['href="./b%20%232/report.html"', 'href="./a/report.html"']);
  expect(readFileSync(join(cwd, "out/a/report.html"), "utf8")).toContain('href="../index.html"');

  // Running one of them again must not leave the index saying that it passes.
  expect(cli(["test", "all/a.yaml", "--set", "hpa.maxReplicas=3", "--outputs", "report"], { cwd }).status).toBe(1);
  expect(readFileSync(join(cwd, "out/index.html"), "utf8")).toContain("2 of 2 scenarios failed");
});

test("a moment names the work of each stage, and a dated run has one clock", () => {
  const set = { "hpa.resize.maxReplicas": 4, start: "2026-03-02T00:00:00Z" };
  const scenario = loadScenario(join(ROOT, "scenarios/pipeline/photos.yaml"), { set });
  const result = simulate(scenario);
  const moments = [...result.targets[0].timeline.seconds.keys()].map((row) => momentAt(result, row, scenario));
  expect(moments[153].work.join(" · ")).toMatch(/^decode: .*waiting 0.* · resize: .*waiting 9,\d{3}.* · publish: /);
  const times = moments.flatMap(({ decisions }) =>
    decisions.flatMap(({ sentence }) => /made at (.{10})/.exec(sentence)?.[1] ?? []),
  );
  expect(new Set(times)).toEqual(new Set(["2026-03-02"]));
});
