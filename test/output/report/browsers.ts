// Finds the browsers, and drives them as a reader would.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, launch, type Page, type Viewport } from "puppeteer-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

const BROWSERS = {
  Chromium: {
    browser: "chrome",
    variable: "CHROMIUM_PATH",
    programs: ["chromium", "chromium-browser", "google-chrome"],
    // Chromium will not start as root with its sandbox, and CI runs as root.
    args: ["--no-sandbox", "--disable-gpu", "--disable-quic", "--disable-component-update"],
  },
  Firefox: { browser: "firefox", variable: "FIREFOX_PATH", programs: ["firefox-esr", "firefox"], args: [] },
} as const;

export type BrowserName = keyof typeof BROWSERS;

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 390, height: 800, hasTouch: true };

/** Those that are installed. It says which are not, and with REQUIRE_PROGRAMS=1 that is a failure. */
export const INSTALLED = (Object.keys(BROWSERS) as BrowserName[]).filter((name) => {
  if (pathOf(name)) return true;
  const missing = `no ${name} was found on PATH or at ${BROWSERS[name].variable}`;
  if (process.env.REQUIRE_PROGRAMS === "1") throw new Error(`REQUIRE_PROGRAMS is set, but ${missing}.`);
  // Not through the console, which the runner keeps quiet for a file that it skips.
  process.stderr.write(`\nThe report's tests in ${name} are left out: ${missing}.\n`);
  return false;
});

function pathOf(name: BrowserName): string | undefined {
  const { variable, programs } = BROWSERS[name];
  const { [variable]: stated, PATH = "" } = process.env;
  const onPath = PATH.split(delimiter).flatMap((folder) => programs.map((program) => join(folder, program)));
  return (stated ? [stated] : onPath).find((path) => existsSync(path));
}

/** Gives a way to open a file in one tab of this browser. A test fails on a request, or on anything in the console. */
export function useBrowser(name: BrowserName): (path: string, viewport?: Viewport, hash?: string) => Promise<Page> {
  let running: Browser;
  let page: Page;
  let faults: string[] = [];
  let url = "";
  beforeAll(async () => {
    const { browser, args } = BROWSERS[name];
    running = await launch({ browser, executablePath: pathOf(name), args: [...args], timeout: 100_000 });
    page = await running.newPage();
    page.on("request", (request) => {
      if (!request.url().startsWith(url) && !/^(blob|data|about):/.test(request.url())) faults.push(request.url());
    });
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(String(error)));
  });
  afterAll(() => running?.close());
  return async (path, viewport = DESKTOP, hash = "") => {
    onTestFinished(() => {
      const found = faults;
      faults = [];
      expect(found).toEqual([]);
    });
    await page.goto("about:blank");
    await page.setViewport(viewport);
    url = pathToFileURL(path).href;
    await page.goto(url + hash);
    if (await page.$("#drawings")) await page.waitForSelector("#drawings svg", { timeout: 100_000 });
    return page;
  };
}

export function textsOf(page: Page, selector: string): Promise<string[]> {
  return page.$$eval(selector, (all) => all.map((each) => each.textContent));
}

export function shows(page: Page, selector: string) {
  return expect.poll(async () => (await textsOf(page, selector))[0], { timeout: 60_000, interval: 100 });
}

/** The middle of the first element that has this text, once it is on the screen. */
export async function middleOf(page: Page, selector: string, text?: string): Promise<[number, number]> {
  return page.$$eval(
    selector,
    (all, wanted): [number, number] => {
      const [element] = all.filter((each) => wanted === null || each.textContent === wanted);
      element.scrollIntoView({ block: "nearest" });
      const { x, y, width, height } = element.getBoundingClientRect();
      return [Math.round(x + width / 2), Math.round(y + height / 2)];
    },
    text ?? null,
  );
}

/** A place in the first panel, just after a label of its time axis. */
export async function tick(page: Page, label: string): Promise<[number, number]> {
  await page.$eval("#drawings > div", (panel) => panel.scrollIntoView());
  const [x, y] = await middleOf(page, "#drawings .role-axis-label text", label);
  return [x + 1, y - 30];
}

/** Types into the what-if's fields, by their keys. */
export async function enter(page: Page, values: Record<string, string>): Promise<void> {
  for (const [key, value] of Object.entries(values)) {
    const field = (await page.$(`#what-if input[name='${key}']`)) ?? expect.unreachable(`no field ${key}`);
    await field.evaluate((input) => (input as HTMLInputElement).select());
    await field.type(value);
  }
}

/** Simulates, and gives the original, the what-if and the change of each figure. */
export async function tryOut(page: Page, values: Record<string, string>): Promise<Record<string, string[]>> {
  await enter(page, values);
  await page.click("#what-if button[type=submit]");
  await shows(page, "#status").toMatch(/^(Done|Not simulated)/);
  const rows = await page.$$eval("#answer tbody tr", (all) =>
    all.map((row) => Array.from(row.children, (cell) => cell.textContent)),
  );
  return Object.fromEntries(rows.map(([label, ...cells]) => [label, cells]));
}
