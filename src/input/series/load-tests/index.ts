import type { Table } from "../table/layout.js";
import { jmeter } from "./jmeter.js";
import { k6 } from "./k6.js";
import type { LoadTest } from "./load-test.js";
import { locust } from "./locust.js";

/** Undefined unless the table has the columns of one of the tools. */
export function loadTestOf(table: Table): LoadTest | undefined {
  return jmeter(table) ?? k6(table) ?? locust(table);
}
