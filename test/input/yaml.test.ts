// Each value is the one that `kubectl label --local -o json` gives for the same text.
import { expect, test } from "vitest";
import { readYaml } from "../../src/input/files/yaml.js";

const read = (text) => readYaml({ name: "a.yaml", text });
const HEAD = "apiVersion: v1\nkind: ConfigMap\n";

test.each([
  ["a closing quote in the key's column", "data:\n  list: '[\n    \"a\"\n  ]'\n", { list: '[ "a" ]' }],
  ["quoted lines with no indent", 'data:\n  list: "a\nb"\n  c: d\n', { list: "a b", c: "d" }],
  [
    "several such values, nested",
    'data:\n  a: [1, # one\n{x: "y\nz"},\n[2]]\n  b: \'c\nd\'\n  e: |\n    "[\n',
    { a: [1, { x: "y z" }, [2]], b: "c d", e: '"[\n' },
  ],
  ["a line that ends in an escaped quote", 'data:\n  b: "say \\"hi\\"\nthere"\n', { b: 'say "hi" there' }],
  ["brackets with no indent", "data:\n  a: [\nb,\n]\n  c: d\n", { a: ["b"], c: "d" }],
  ["tabs inside braces", 'data: {\n\t"a": 1\n}\n', { a: 1 }],
  ["a comment with no space before it", 'data: "a"#b\n', "a"],
  ["a repeated key", "data: a\ndata: b\n", "b"],
  ["YAML 1.1's values", "data: [yes, off, 010, 1_000, 'no']\n", [true, false, 8, 1000, "no"]],
])("%s reads as it does for kubectl", (_, text, data) => {
  expect(read(HEAD + text)[0].value.data).toEqual(data);
});

test.each([
  ["JSON objects in a row", '{"kind": "A", "a": {}}\n{\n\t"kind": "B"\n}{"kind": "C"}'],
  ["files that were joined with their byte order marks", "kind: A\n---\n\ufeffkind: B\n---\nkind: C\n"],
])("%s are documents", (_, text) => {
  expect(read(text).map((field) => field.get("kind").text)).toEqual(["A", "B", "C"]);
});

test("a missing quote is reported where it is missing, and a missing --- is named", () => {
  expect(() => read(`${HEAD}a: "b\nc: d\ne: "f"\n`)).toThrow("a.yaml:3:");
  expect(() => read(HEAD + HEAD)).toThrow("--- may be missing");
});

test("a document that only kubectl accepts can still be edited", () => {
  const edited = read(`${HEAD}a: "b\nc"\nd: 1\n`)[0].origin.rewrite([{ path: ["d"], value: 2 }]);
  expect(read(edited)[0].value).toMatchObject({ a: "b c", d: 2 });
});

test("dense YAML under the limit on bytes is refused before it is parsed", () => {
  expect(() => read("- {a: 1, b: 2, c: 3333}\n".repeat(640_000))).toThrow("too many small values");
});
