import { draftScenarios } from "../../../src/commands/init/init.js";
import { writtenFrom } from "../../../src/commands/init/text.js";
import { chooseAutoscalers } from "../../../src/draft/choose.js";
import { Problems } from "../../../src/messages/problems.js";
import { objectsOf } from "../../lint/support.js";

const NOW_SECONDS = Date.parse("2026-03-03T10:00:00Z") / 1000;

/** What `init` would write for these manifests. */
export function drafts(documents, { out = undefined, schemaPath = "/opt/hpa-sim/dist/scenario.schema.json" } = {}) {
  const [objects, problems] = [objectsOf(...documents), new Problems()];
  const to = out ? { file: out } : { folder: "." };
  const all = draftScenarios(chooseAutoscalers(objects, []), objects, to, problems);
  problems.throwIfErrors();
  return all.map((draft) => ({ ...writtenFrom(draft, schemaPath, NOW_SECONDS), diagnostics: problems.all }));
}
