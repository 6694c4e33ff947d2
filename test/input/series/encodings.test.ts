import { join } from "node:path";
import { zipSync } from "fflate";
import iconv from "iconv-lite";
import { describe, expect, it } from "vitest";
import { readTextFile } from "../../../src/input/files/text.js";
import { readSeries } from "../../../src/input/series/index.js";
import { folderWith } from "../../support/index.js";
import { refusal } from "./support.js";

const saved = (bytes: Buffer) => readTextFile(join(folderWith({ a: bytes }), "a"));
const TEXTS = [
  "t,v\n0,1\n",
  "Zeit;Länge\n1;3\n",
  "time;wait\n1;3 µs\n",
  "time;value\n2026-03-02 09:00:00;1\u00a0234\n2026-03-02 09:01:00;2\u00a0345\n",
  "# This is the scenario that we use for the testing of the service in the café and then the rest\nload: 1\n",
  "BMW orders,time\n1,2\n",
  "\u001b[32mNAME\u001b[0m  TARGETS\n",
  "cost: 5 € – “quoted”\n",
  `${"2026-03-02T09:00:00Z,123\n".repeat(12_000)}# café\n`,
];

describe("a file's encoding", () => {
  it.each([
    ["utf-8", false],
    ["utf-8", true],
    ["utf-16le", false],
    ["utf-16le", true],
    ["utf-16be", false],
    ["utf-16be", true],
    ["windows-1252", false],
  ])("%s, with a BOM: %s", (encoding, addBOM) => {
    for (const text of TEXTS)
      expect(saved(iconv.encode(text, encoding, { addBOM })).text === text, text.slice(0, 40)).toBe(true);
  });

  it("reads the apostrophe of Windows-1252 as a thousands mark", () => {
    const text = "time;value\n2026-03-02 09:00:00;1\x92234\n2026-03-02 09:01:00;2\x92345\n";
    expect(readSeries([saved(Buffer.from(text, "latin1"))], {}).values).toEqual([1234, 2345]);
  });

  it("needs a BOM for UTF-16 that is little but digits and no-break spaces, and says so", () => {
    const text = "t;v\n1;1\u00a0234\n2;2\u00a0345\n";
    for (const encoding of ["utf-8", "windows-1252", "utf-16"])
      expect(saved(iconv.encode(text, encoding)).text).toBe(text);
    expect(refusal(() => saved(iconv.encode(text, "utf-16le"))).hint).toContain("save it as UTF-8");
  });

  it("names a workbook as a binary file", () => {
    const workbook = Buffer.from(zipSync({ "xl/workbook.xml": new Uint8Array(100) }));
    expect(refusal(() => saved(workbook))).toMatchObject({
      code: "unknown-format",
      hint: expect.stringMatching(/as CSV/),
    });
  });
});
