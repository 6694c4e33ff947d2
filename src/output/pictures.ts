// The outputs that need Vega. It is slow to load, so this file is imported only when one of them is wanted.
import type { Contents } from "./folder.js";
import type { Page } from "./report/page.js";
import type { Output, RunRecord } from "./run-files.js";

/** The charts and report of one run, by file name. */
export async function runPictures(_record: RunRecord, _outputs: Output[]): Promise<Record<string, Contents>> {
  return {};
}

/** The charts and report of a page, by file name. */
export async function pagePictures(_page: Page, _outputs: Output[]): Promise<Record<string, Contents>> {
  return {};
}
