import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { formatDuration, formatNumber } from "../../../src/messages/format.js";
import { pagePictures } from "../../../src/output/pictures.js";
import { averageValue, cli, folderWith, hpa, readJson } from "../../support/index.js";
import { commandsOn, refusalOf } from "../../support/printed.js";
import { DESKTOP, enter, INSTALLED, middleOf, PHONE, shows, textsOf, tick, tryOut, useBrowser } from "./browsers.js";
import { KINDS, makePages } from "./pages.js";
import { argumentsOf, reportOf, STEPS } from "./support.js";

const HOSTILE = `<img src=x onerror="window.pwned=1"><!--<script>'&amp;`;

describe.skipIf(INSTALLED.length === 0)("the pages", () => {
  let cwd: string;
  let pages: ReturnType<typeof makePages>;
  beforeAll(() => {
    cwd = mkdtempSync(join(tmpdir(), "hpa-sim-"));
    pages = makePages(cwd);
  });
  afterAll(() => rmSync(cwd, { recursive: true, force: true }));

  test.each(KINDS)("the commands on the page of %s run", (kind) => {
    expect(commandsOn(pages[kind]).flatMap((command) => refusalOf(command, cwd) ?? [])).toEqual([]);
  });

  test("the pages do offer commands, and no verdict is long", () => {
    expect(KINDS.filter((kind) => commandsOn(pages[kind]).length > 0)).toEqual(["run", "plan", "tune", "calibrate"]);
    const linesOf = (kind) =>
      /id="verdict".*?<\/div>/s.exec(readFileSync(pages[kind], "utf8"))[0].match(/<p(>| class="headline")/g);
    expect(KINDS.filter((kind) => linesOf(kind).length > 5)).toEqual([]);
  });

  describe.each(INSTALLED)("in %s", (name) => {
    const open = useBrowser(name);
    /** What does not depend on the browser is tried in one only. */
    const once = test.runIf(name === INSTALLED[0]);

    test("a scan of 200 autoscalers can be sorted and filtered", async () => {
      const page = await open(pages.scan);
      const names = () => textsOf(page, "#autoscalers tbody tr:not([hidden]) a");
      await page.click("#autoscalers th:nth-child(4)");
      // 43 x 37 is one less than 8 x 199.
      expect((await names())[0]).toBe("shop/service-43");
      await page.select("[name=show]", "unknown");
      expect(await names()).toEqual(["finance-production/payment-reconciliation-worker"]);
      await page.select("[name=show]", "keep");
      await page.type("[name=find]", "service-19");
      expect([(await names()).length, (await textsOf(page, "section:not([hidden]) h2")).length]).toEqual([10, 10]);
    });

    test.each(KINDS)("%s fits a phone, and shows its answer on the first screen", async (kind) => {
      const page = await open(pages[kind], PHONE);
      const layout = await page.evaluate(() => ({
        width: document.documentElement.scrollWidth,
        answered: (document.querySelector(".headline")?.getBoundingClientRect().bottom ?? Infinity) < innerHeight,
        // A table or a manifest that scrolls sideways hides a part of itself.
        clipped: Array.from(document.querySelectorAll(".scroll:not(.picture), pre"))
          .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth + 1)
          .map(({ textContent }) => textContent?.slice(0, 60)),
      }));
      expect(layout.width).toBeLessThanOrEqual(PHONE.width);
      expect(layout).toMatchObject({ answered: true, clipped: [] });
      if (kind === "run") {
        await page.touchscreen.tap(...(await tick(page, "30m")));
        await shows(page, "#readout").toMatch(/^30m[\s\S]*depth is 20/);
        await page.touchscreen.tap(...(await middleOf(page, "[data-view=in]")));
        await expect
          .poll(() => page.evaluate("location.hash"), { timeout: 60_000 })
          .toMatch(/^#from=9\d\d&to=21\d\d&at=18\d\d/);
      }
      if (kind === "compare") {
        await page.touchscreen.tap(...(await tick(page, "30m")));
        await shows(page, "#readout").toContain("current: 2 · hpa.target=20: 1");
      }
      if (kind === "plan") {
        await page.touchscreen.tap(...(await middleOf(page, ".picture.narrow .mark-rect.role-mark > path")));
        await shows(page, "#tip").toMatch(/^as stated: passes up to [\d.]+x$/);
      }
    });

    test("the what-if's command gives the page's figures", async () => {
      const figures = (out: string): string[] => {
        const { pods, wait, latency, work } = readJson(join(cwd, out, "spike/summary.json"));
        return [
          formatNumber(pods.hours),
          ...[wait.p99, latency.p99].map(formatDuration),
          formatNumber(work.interrupted),
        ];
      };
      const page = await open(pages.spike);
      const rows = await tryOut(page, {
        "hpa.target": "6",
        "hpa.maxReplicas": "20",
        "hpa.behavior.scaleDown.stabilizationWindowSeconds": "1m",
        "pods.gracePeriod": "40s",
        loadScale: "2x",
      });
      const column = (index: number): string[] =>
        ["Pod-hours", "Wait, p99", "Latency, p99", "Jobs interrupted"].map((label) => rows[label][index]);
      const [manifest, command] = await textsOf(page, "#answer pre");
      expect(parse(manifest).spec).toMatchObject({
        maxReplicas: 20,
        behavior: { scaleDown: { stabilizationWindowSeconds: 60 } },
      });
      cli([...argumentsOf(command), "--out", name, "--outputs", "summary", "--jobs", "1"], { cwd });
      expect([column(0), column(1)]).toEqual([figures("test"), figures(name)]);
      expect(column(1)).not.toEqual(column(0));
      expect(column(2)).not.toContain("");
      await shows(page, "#drawings").toContain("what if: desired");

      await page.$eval("#answer [data-seconds]", (link) => (link as HTMLElement).click());
      await shows(page, "#readout").toContain("What if: Scaled down");
      await enter(page, { "hpa.minReplicas": "21" });
      await shows(page, "#status").toContain("out of date");
      await tryOut(page, {});
      await shows(page, "#answer").toContain('"Minimum replicas" is 21, which is above the maximum of 20.');
      await page.$eval("button[type=reset]", (button) => button.click());
      await shows(page, "#drawings").not.toContain("what if");
    });

    once("the cursor follows the pointer until it is pinned, and the address brings the view back", async () => {
      const page = await open(pages.run);
      await page.mouse.move(...(await tick(page, "10m")));
      await shows(page, "#readout").toContain("Scaled up from 2 to 4: depth is 80");
      await page.mouse.down();
      await page.mouse.move(...(await tick(page, "20m")), { steps: 3 });
      await page.mouse.up();
      await shows(page, "#span").toMatch(/^10m\d*s? to 20m\d*s?$/);

      await page.mouse.click(...(await tick(page, "14m")));
      await page.mouse.move(...(await tick(page, "18m")), { steps: 3 });
      await expect.poll(() => page.evaluate("location.hash")).toMatch(/&at=84\d/);
      expect(await textsOf(page, "#readout strong")).toEqual(["14m"]);
      await page.keyboard.press("ArrowRight");
      await shows(page, "#readout strong").toBe("14m15s");
      await page.keyboard.press("Escape");
      await page.mouse.move(...(await tick(page, "16m")));
      await shows(page, "#readout strong").toBe("16m");
      await page.keyboard.press("0");
      await shows(page, "#span").toBe("0s to 40m");

      await page.click("#expectations a");
      await shows(page, "#readout").toMatch(/^10m15s[\s\S]*Scaled up from 4 to 8/);
      await expect.poll(() => page.evaluate("location.hash")).toBe("#from=15&to=1215&at=615");
      await open(pages.run, DESKTOP, "#from=60&to=900&at=600");
      await shows(page, "#span").toBe("1m to 15m");
      await shows(page, "#readout").toContain("Scaled up from 2 to 4");
    });

    once("two months stay under 3 MB, and every sync can be reached", async () => {
      const rows = Array.from(
        { length: 17_280 },
        (_, row) => `${1_700_000_000 + row * 300},${row === 9000 ? 13_000 : (row * 7919) % 97}`,
      );
      const scenario = {
        manifests: [hpa({ maxReplicas: 1024, metrics: [averageValue(40)] })],
        cluster: { phases: "aligned" },
        metrics: { depth: { replay: [{ file: "m.csv" }] } },
      };
      const { path, source } = reportOf(scenario, ["run"], { "m.csv": `timestamp,value\n${rows.join("\n")}` });
      expect(Buffer.byteLength(source)).toBeLessThan(3_000_000);
      // Row 9000 is 31d6h into the run.
      const page = await open(path, DESKTOP, "#from=2699400&to=2700600&at=2700000");
      await shows(page, "#readout").toMatch(/31d6h into the run[\s\S]*depth is 13,000/);
      await page.evaluate("location.hash = '#from=1000000&to=1001200&at=1000605'");
      await shows(page, "#readout").toContain("11d13h56m45s into the run");
      await expect
        .poll(() => page.$eval("#coarse", (note) => (note as HTMLElement).hidden), { timeout: 60_000 })
        .toBe(true);
    });

    once("hostile names stay text", async () => {
      const closing = "</script></style>";
      const { path } = reportOf({
        ...STEPS,
        name: HOSTILE,
        description: closing,
        manifests: [
          {
            ...hpa({ metrics: [averageValue(10, HOSTILE)] }),
            metadata: { name: HOSTILE, annotations: { "hpa-sim/note": closing } },
          },
        ],
        metrics: { [HOSTILE]: STEPS.metrics.depth },
      });
      const page = await open(path, PHONE, "#at=0");
      await tryOut(page, { "hpa.target": "5" });
      expect(await textsOf(page, "h1")).toEqual([HOSTILE]);
      await shows(page, "#readout").toContain(HOSTILE);
      await shows(page, "#answer").toContain(closing);
      await shows(page, "#drawings").toContain("<img src=x");
      const harm = "[window.pwned ?? 0, document.images.length, document.documentElement.scrollWidth > innerWidth]";
      expect(await page.evaluate(harm)).toEqual([0, 0, false]);

      const spec = {
        data: { values: [{ name: HOSTILE }] },
        mark: "rect",
        encoding: { x: { field: "name" } },
        height: 50,
      } as const;
      const section = {
        title: HOSTILE,
        text: [HOSTILE],
        table: [[HOSTILE], [HOSTILE]],
        code: HOSTILE,
        chart: { file: "other", spec },
      };
      const files = await pagePictures(
        {
          command: "plan",
          name: HOSTILE,
          tone: "neutral",
          verdict: [HOSTILE],
          figures: [],
          sections: [section],
          warnings: [],
          inputs: [],
        },
        ["report"],
      );
      const other = join(folderWith(), "report.html");
      writeFileSync(other, String(files["report.html"]));
      await open(other);
      await page.hover(".picture .role-mark > path");
      await shows(page, "#tip").toBe(`name: ${HOSTILE}`);
      expect(await page.evaluate(harm)).toEqual([0, 0, false]);
    });

    // Puppeteer cannot switch Firefox's colour scheme or medium.
    test.runIf(name === "Chromium")("a chart is dark on a dark screen, and light in print", async () => {
      const page = await open(pages.plan);
      await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
      const ground = "getComputedStyle(document.querySelector('.picture svg > rect')).fill";
      expect(await page.evaluate(ground)).toBe("rgb(20, 24, 29)");
      await page.emulateMediaType("print");
      expect(await page.evaluate(ground)).toBe("rgb(255, 255, 255)");
      await page.emulateMediaType();
    });
  });
});
