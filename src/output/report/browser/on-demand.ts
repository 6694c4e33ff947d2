// Takes the place of input/on-demand.ts in the page, which cannot load anything later.
import * as cronParser from "cron-parser";
import * as luxon from "luxon";

export const loadLuxon = (): typeof luxon => luxon;
export const loadCronParser = (): typeof cronParser => cronParser;
