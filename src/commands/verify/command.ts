import { join } from "node:path";
import type { Command } from "commander";
import { sortBy, sumBy } from "es-toolkit";
import pMap from "p-map";
import { VERSION } from "../../engine/version.js";
import { Problems } from "../../messages/problems.js";
import { jsonText, safeText, shellQuote } from "../../messages/text.js";
import type { Answer } from "../../output/answer.js";
import { checkFiles } from "../../output/files/folder.js";
import { tableLines } from "../../output/table.js";
import { labelledLines, paint, printDiagnostics } from "../../output/terminal.js";
import { addPullFlags, type PullFlags, pullOptionsOf } from "../pull/flags.js";
import { kubectlFor, withSources } from "../pull/inputs.js";
import { answering } from "../shared/action.js";
import { collect, examples, wholeNumber } from "../shared/flags.js";
import { withRunner } from "../shared/with-runner.js";
import { casesAt } from "./cases.js";
import { verifyPage } from "./page.js";
import type { Verdict } from "./verdict.js";
import { verify } from "./verify.js";
import { backText, verifyHeadline, verifyTable } from "./words.js";

interface Flags extends PullFlags {
  manifest?: string[];
  jobs?: number;
}

const [DATA_FILE, PAGE_FILE] = ["verify.json", "verify.html"];
const ORDER: Verdict["outcome"][] = ["worse", "unknown", "notShipped", "held"];

export function addVerify(program: Command): void {
  const command = program
    .command("verify")
    .description("Check a shipped change against what really happened; exit 1 if it made things worse")
    .argument("<scenario...>", "the calibrated scenarios from before the change, or a scan's folder")
    .option(
      "--manifest <file>",
      "the manifests that were shipped (default: the scenario's own, with the recommended edits)",
      collect,
    );
  addPullFlags(command, "since the scenario's recording ended, and at most 14d")
    .option("--jobs <n>", "how many cores to use (default: all)", wholeNumber(1, 1024))
    .addHelpText(
      "after",
      examples(
        "hpa-sim verify out/",
        "hpa-sim verify out/orders/calibrated.yaml --manifest k8s/ --prometheus http://localhost:9090",
        "hpa-sim verify out/ --cloudwatch --from 2026-03-09T14:00:00Z",
      ),
    )
    .action(answering(run));
}

async function run(paths: string[], flags: Flags): Promise<Answer> {
  const { out } = flags;
  const named = pullOptionsOf(flags);
  const problems = new Problems();
  const cases = casesAt(paths, flags, problems);
  printDiagnostics(problems.all);
  checkFiles(out, [DATA_FILE, PAGE_FILE]);
  const isStartStated = (flags.from ?? flags.last) !== undefined;
  const found = await withSources(
    named,
    cases.map(({ shipped }) => shipped.autoscalers[0]),
    flags,
    kubectlFor(flags),
    (sources) =>
      withRunner("verify", flags, (runner) => {
        runner.expected = 6 * sumBy(cases, ({ old }) => old.scenario.durationSeconds);
        return pMap(cases, (each) => verify(each, { ...named, sources, isStartStated, out }, runner), {
          concurrency: 1,
        });
      }),
  );
  const all = sortBy(found, [({ verdict }) => ORDER.indexOf(verdict.outcome)]);
  const verdicts = all.map(({ verdict }) => verdict);
  const patchCommand = `hpa-sim patch ${shellQuote(join(out, DATA_FILE))} PATH --write`;
  const page = verifyPage(all, patchCommand);
  const { "report.html": html } = await (await import("../../output/pictures.js")).pagePictures(page, ["report"]);
  const json = { versions: { hpaSim: VERSION }, autoscalers: verdicts };
  const isWorse = verdicts.some(({ outcome }) => outcome === "worse");
  const isUnread = verdicts.every(({ diagnostics }) => diagnostics.some(({ severity }) => severity === "error"));
  return {
    json,
    lines: [
      paint("bold", verifyHeadline(verdicts)),
      "",
      ...tableLines(verifyTable(verdicts)),
      "",
      ...verdicts.map((each) => safeText([`${each.folder}: ${each.reason}`, ...backText(each)].join(" "))),
      "",
      ...labelledLines(isWorse ? [["go back", patchCommand]] : []),
    ],
    diagnostics: page.warnings.filter(({ severity }) => severity === "warning"),
    files: { folder: out, contents: { [DATA_FILE]: jsonText(json), [PAGE_FILE]: html } },
    exitCode: isWorse ? 1 : isUnread ? 2 : 0,
  };
}
