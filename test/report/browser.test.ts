import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { formatDuration, formatNumber } from "../../src/engine/format.js";
import { loadScenario, simulate } from "../../src/index.js";
import { compareChart } from "../../src/output/chart/compare.js";
import { pagePictures } from "../../src/output/pictures.js";
import { averageValue, cli, folderWith, hpa, readJson } from "../support/index.js";
import { findChromium, reportOf, SPIKE, STEPS } from "./support.js";

const executablePath = findChromium();
const MISSING = "no Chromium was found on PATH or at CHROMIUM_PATH";
if (!executablePath && process.env.REQUIRE_BROWSER === "1") throw new Error(`REQUIRE_BROWSER is set, but ${MISSING}.`);
// Not through the console, which the runner keeps quiet for a file that it skips.
if (!executablePath) process.stderr.write(`\nThe report's browser tests are left out: ${MISSING}.\n`);

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
const HOSTILE = `<img src=x onerror="window.pwned=1"><!--<script>'&amp;`;
const PATIENT = { timeout: 30_000 };

describe.skipIf(!executablePath)("the report in a browser", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: QUIET });
  });
  afterAll(() => browser?.close());

  /** Every test also fails on a request, or on anything written to the console. */
  async function open(path: string, options: BrowserContextOptions = {}): Promise<Page> {
    const page = await browser.newPage(options);
    const url = pathToFileURL(path).href;
    const faults: string[] = [];
    page.on(
      "request",
      (request) => request.url() !== url && !/^(blob|data):/.test(request.url()) && faults.push(request.url()),
    );
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(String(error)));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    await page.waitForSelector("#drawings svg");
    return page;
  }

  const shows = (page: Page, selector: string) => expect.poll(() => page.innerText(selector), PATIENT);

  /** The place on the screen of a label of the first panel's time axis. */
  async function tick(page: Page, label: string): Promise<[number, number]> {
    const text = page.locator("#drawings .role-axis-label").getByText(label, { exact: true }).first();
    await text.scrollIntoViewIfNeeded();
    const box = await text.boundingBox();
    return box ? [box.x + box.width / 2, box.y - 20] : expect.unreachable();
  }

  async function tryOut(page: Page, values: Record<string, string>): Promise<Record<string, string[]>> {
    for (const [label, value] of Object.entries(values)) await page.getByLabel(label, { exact: true }).fill(value);
    await page.click("#what-if button[type=submit]");
    await shows(page, "#status").toMatch(/^(Done|Not simulated)/);
    const rows = (await page.locator("#answer tbody tr").allInnerTexts()).map((row) => row.split("\t"));
    return Object.fromEntries(rows.map(([label, original, changed]) => [label, [original, changed]]));
  }

  test("shows the decision under the cursor, and zooms by pointer, keys and links", async () => {
    const page = await open(reportOf({ ...STEPS, expect: [{ always: "desired <= 7" }] }, ["test"]).path);
    await shows(page, "#verdict").toContain("1 of 1 expectation failed");
    const [x, y] = await tick(page, "10m");
    await page.mouse.move(x + 2, y);
    await shows(page, "#readout").toContain("Scaled up from 2 to 4: depth is 80");

    await page.mouse.down();
    await page.mouse.move(...(await tick(page, "20m")), { steps: 3 });
    await page.mouse.up();
    await shows(page, "#span").toMatch(/^10m\d*s? to (19m5\ds|20m\d*s?)$/);
    const zoomed = page.locator("#drawings > div", { has: page.getByText("14m", { exact: true }) });
    expect(await zoomed.count()).toBe(await page.locator("#drawings > div").count());

    await page.keyboard.press("0");
    await shows(page, "#span").toBe("0s to 40m");
    await page.keyboard.press("Home");
    await page.keyboard.press("ArrowRight");
    await shows(page, "#readout strong").toBe("15s");
    await page.keyboard.press("+");
    await shows(page, "#span").toMatch(/^\ds to 20m\ds$/);

    await page.click("#expectations a");
    await shows(page, "#readout").toMatch(/^10m15s[\s\S]*Scaled up from 4 to 8/);
    await shows(page, "#span").toBe("15s to 20m15s");
  });

  test("what if gives the CLI's figures, with nothing changed and with changes", async () => {
    const { path, cwd } = reportOf(SPIKE, ["test", "--seeds", "3", "--set", "expect=[pods.hours < 99]"]);
    const figures = (out: string): string[] => {
      const { pods, wait, work } = readJson(join(cwd, out, "s/summary.json"));
      return [formatNumber(pods.hours), formatDuration(wait.p99), formatNumber(work.interrupted)];
    };
    const pick = (rows: Record<string, string[]>, column: number): string[] =>
      ["Pod-hours", "Wait, p99", "Jobs interrupted"].map((label) => rows[label][column]);
    const page = await open(path);
    const same = await tryOut(page, {});
    expect([pick(same, 0), pick(same, 1)]).toEqual([figures("out"), figures("out")]);

    const changes = {
      Target: "6",
      "Maximum replicas": "20",
      "Scale-down window (s)": "60",
      "Grace period": "1m",
      "Load, as a multiple": "2",
    };
    const rows = await tryOut(page, changes);
    const [manifest, command] = await page.locator("#answer pre").allInnerTexts();
    expect(parse(manifest).spec).toMatchObject({
      maxReplicas: 20,
      behavior: { scaleDown: { stabilizationWindowSeconds: 60 } },
    });
    const words = (command.match(/'[^']*'|\S+/g) ?? []).map((word) => word.replaceAll("'", ""));
    expect(cli([...words.slice(1), "--out", "again", "--outputs", "summary"], { cwd }).status).toBe(0);
    expect(pick(rows, 1)).toEqual(figures("again"));
    expect(figures("again")).not.toEqual(figures("out"));
    await shows(page, "#drawings").toContain("what if: desired");

    await tryOut(page, { "Load, as a multiple": "1000000" });
    await shows(page, "#answer").toMatch(/too large to simulate[\s\S]*--set loadScale=1000000/);
    await tryOut(page, { "Minimum replicas": "21" });
    await shows(page, "#answer").toContain("below minReplicas");
    await page.click("button[type=reset]");
    await shows(page, "#drawings").not.toContain("what if");
  });

  test("two months stay under 3 MB, and every sync can be reached", async () => {
    const rows = Array.from(
      { length: 17_280 },
      (_, row) => `${1_700_000_000 + row * 300},${row === 9000 ? 13_000 : (row * 7919) % 97}`,
    );
    const scenario = {
      manifests: [hpa({ maxReplicas: 1024, metrics: [averageValue(40)] })],
      metrics: { depth: { replay: [{ file: "m.csv" }] } },
    };
    const { path, source } = reportOf(scenario, ["run"], { "m.csv": `timestamp,value\n${rows.join("\n")}` });
    expect(Buffer.byteLength(source)).toBeLessThan(3_000_000);
    const page = await open(path);
    await shows(page, "#drawings").toContain("zoom in for all");
    await page.locator("#story li", { hasText: "to 325 replicas" }).locator("a").click();
    // Row 9000 is 31d6h into the run.
    await shows(page, "#readout").toMatch(/31d6h into the run[\s\S]*depth is 13,000/);
    expect(await page.isVisible("#coarse")).toBe(false);
    await page.press("#panels", "ArrowLeft");
    await shows(page, "#readout").toContain("31d5h59m45s into the run");
  });

  test("hostile names stay text, and fit a dark phone", async () => {
    const closing = "</script></style>";
    const { path } = reportOf({
      ...STEPS,
      name: HOSTILE,
      description: closing,
      manifests: [
        { ...hpa({ metrics: [averageValue(10, HOSTILE)] }), metadata: { name: HOSTILE, annotations: { closing } } },
      ],
      metrics: { [HOSTILE]: STEPS.metrics.depth },
    });
    const page = await open(path, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    await page.press("#panels", "Home");
    await tryOut(page, { Target: "5" });
    expect(await page.innerText("h1")).toBe(HOSTILE);
    await shows(page, "#readout").toContain(HOSTILE);
    await shows(page, "#answer").toContain(closing);
    await shows(page, "#drawings").toContain("<img src=x");
    expect(await page.evaluate("[window.pwned, document.images.length, document.documentElement.scrollWidth]")).toEqual(
      [undefined, 0, 360],
    );
    const ground = "getComputedStyle(document.querySelector('#drawings svg > rect')).fill";
    expect(await page.evaluate(ground)).toBe(await page.evaluate("getComputedStyle(document.body).backgroundColor"));
    await page.emulateMedia({ media: "print" });
    expect(await page.evaluate(ground)).toBe("rgb(255, 255, 255)");
  });

  test("a page of several runs has a cursor too, and its pictures name their marks", async () => {
    const runs = [10, 20].map((target) => {
      const scenario = loadScenario(STEPS, { set: { "hpa.target": target } });
      return { label: `target ${target}`, scenario, result: simulate(scenario, { detail: false }) };
    });
    const spec = {
      data: { values: [{ name: HOSTILE }] },
      mark: "rect",
      encoding: { x: { field: "name" } },
      height: 50,
    } as const;
    const sections = [
      { title: "Over time", chart: { file: "chart", spec: compareChart(runs) }, runs },
      { title: HOSTILE, text: [HOSTILE], table: [[HOSTILE], [HOSTILE]], code: HOSTILE, chart: { file: "other", spec } },
    ];
    const files = await pagePictures(
      {
        command: "compare",
        name: HOSTILE,
        tone: "neutral",
        verdict: [HOSTILE],
        figures: [],
        sections,
        warnings: [],
        inputs: [],
      },
      ["report"],
    );
    const path = join(folderWith(), "report.html");
    writeFileSync(path, String(files["report.html"]));
    const page = await open(path);
    await page.mouse.move(...(await tick(page, "15m")));
    await shows(page, "#readout").toContain("target 10: 8 · target 20: 4");
    await page.hover(".picture .role-mark > path");
    await shows(page, "#tip").toBe(`name: ${HOSTILE}`);
    expect(await page.evaluate("[window.pwned, document.images.length]")).toEqual([undefined, 0]);
  });
});
