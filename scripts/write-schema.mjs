import { writeFileSync } from "node:fs";
import { scenarioJsonSchema } from "../dist/input/scenario/schema.js";

writeFileSync(
  new URL("../dist/scenario.schema.json", import.meta.url),
  `${JSON.stringify(scenarioJsonSchema(), null, 2)}\n`,
);
