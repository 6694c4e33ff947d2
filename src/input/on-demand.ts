// Libraries that are slow to load and that few scenarios need. A report's page has its own version of this file.
import { createRequire } from "node:module";

export function loadLuxon(): typeof import("luxon") {
  return createRequire(import.meta.url)("luxon");
}

export function loadCronParser(): typeof import("cron-parser") {
  return createRequire(import.meta.url)("cron-parser");
}
