// How reading a series grows with the file. Each size runs in a process of its own, so that peak memory is its own.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const YEAR_POINTS = 525_600;
const START = Date.UTC(2025, 0, 1) / 1000;
const SELF = fileURLToPath(import.meta.url);

const iso = (index) => `${new Date((START + index * 60) * 1000).toISOString().slice(0, 19)}Z`;
const value = (index) => (index * 7919) % 3001;
const berlin = new Intl.DateTimeFormat("sv-SE", { timeZone: "Europe/Berlin", dateStyle: "short", timeStyle: "medium" });
const rows = (count, row) => Array.from({ length: count }, (_, index) => row(index));

const CASES = {
  "CSV, ISO times": { write: (count) => `timestamp,value\n${rows(count, (i) => `${iso(i)},${value(i)}`).join("\n")}` },
  "Grafana CSV, local times": {
    options: { timezone: "Europe/Berlin" },
    write: (count) =>
      `"Time","orders"\r\n${rows(count, (i) => `${berlin.format((START + i * 60) * 1000)},${value(i)}`).join("\r\n")}`,
  },
  "CloudWatch JSON": {
    write: (count) => {
      const [Timestamps, Values] = [rows(count, iso).reverse(), rows(count, value).reverse()];
      return JSON.stringify({ MetricDataResults: [{ Id: "m1", Timestamps, Values, StatusCode: "Complete" }] });
    },
  },
  "Prometheus JSON": {
    write: (count) => {
      const values = rows(count, (i) => [START + i * 60, String(value(i))]);
      return JSON.stringify({ status: "success", data: { resultType: "matrix", result: [{ metric: {}, values }] } });
    },
  },
};

export async function benchSeries() {
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
  try {
    for (const [name, { write, options = {} }] of Object.entries(CASES)) {
      const [small, large] = [YEAR_POINTS / 10, YEAR_POINTS].map((count) => {
        const path = join(folder, "series");
        writeFileSync(path, write(count));
        return JSON.parse(execFileSync(process.execPath, [SELF, path, JSON.stringify(options)], { encoding: "utf8" }));
      });
      const ratio = (key) => (large[key] / small[key]).toFixed(1);
      console.log(
        `${name}: a year of minutes in ${large.ms.toFixed(0)} ms and ${large.mib.toFixed(0)} MiB (sum ${large.sum}); ` +
          `10x the points take ${ratio("ms")}x the time and ${ratio("mib")}x the memory`,
      );
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function measure(path, options) {
  const { readTextFile } = await import("../dist/input/files/text.js");
  const { readSeries } = await import("../dist/input/series/index.js");
  const [before, started] = [process.memoryUsage.rss(), performance.now()];
  const { values } = readSeries([readTextFile(path)], options);
  const ms = performance.now() - started;
  const mib = (process.resourceUsage().maxRSS * 1024 - before) / 2 ** 20;
  console.log(JSON.stringify({ ms, mib, sum: values.reduce((sum, each) => sum + each, 0) }));
}

if (process.argv[1] === SELF)
  await (process.argv[2] ? measure(process.argv[2], JSON.parse(process.argv[3])) : benchSeries());
