import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Command } from "commander";
import { isFolder } from "../../input/files/folders.js";
import { isKustomization } from "../../input/manifest/folder/kustomize.js";
import { sameNamespace } from "../../input/manifest/objects.js";
import { didYouMean, inputError, Problems } from "../../messages/problems.js";
import type { Answer } from "../../output/answer.js";
import { checkNamedReport, saveNamedReport } from "../../output/files/named-report.js";
import { answering } from "../shared/action.js";
import { collect, examples } from "../shared/flags.js";
import { type Recommendation, recommendationsAt } from "../shared/recommendations.js";
import { writeTexts } from "./files.js";
import { Chart, type HelmOptions } from "./helm/chart.js";
import { helmRepository } from "./helm/helm.js";
import { kustomizationIn, kustomizeRepository } from "./kustomize.js";
import { NOTHING, patch } from "./patch.js";
import { plainRepository } from "./plain.js";
import { Scratch } from "./scratch.js";
import { patchJson, patchLines, pullRequestText } from "./text.js";

interface Flags extends HelmOptions {
  target?: string[];
  write?: boolean;
  partial?: boolean;
  markdown?: string;
  json?: boolean;
}

export function addPatch(program: Command): void {
  program
    .command("patch")
    .description("Put a recommendation into your manifests, your Kustomize overlay or your Helm values")
    .argument("<results>", "the output folder of tune, scan or plan")
    .argument("<path>", "a file or folder of manifests, a Kustomize overlay, or a Helm chart")
    .option("--write", "change the files (default: only print the diff)")
    .option(
      "--values <file>",
      "the chart's values files, in order; the last gets the changes (default: its own values.yaml)",
      collect,
    )
    .option("--release <name>", "the chart's release (default: worked out from the objects' names)")
    .option("--namespace <name>", "only the recommendations for this namespace")
    .option("--target <name>", "only this autoscaler's recommendation", collect)
    .option("--partial", "where a field cannot be set, make the other edits if they are safe without it")
    .option("--markdown <file>", "write the pull request's text")
    .option("--json", "print only JSON")
    .addHelpText(
      "after",
      examples(
        "hpa-sim patch out/ k8s/",
        "hpa-sim patch out/ overlays/production --write --markdown pull-request.md",
        "hpa-sim patch out/ charts/orders --values values.yaml --values production.yaml --write",
      ),
    )
    .action(answering(run));
}

function chosenAmong(all: Recommendation[], { target = [], namespace }: Flags): Recommendation[] {
  const namesOf = ({ name, folder, edits }: Recommendation): string[] => [
    name,
    basename(folder),
    ...edits.map(({ object }) => `${object.namespace}/${name}`),
  ];
  const unknown = target.find((name) => !all.some((each) => namesOf(each).includes(name)));
  if (unknown !== undefined)
    throw inputError(
      "unknown-target",
      `The results have no autoscaler named ${unknown}.`,
      didYouMean(
        unknown,
        all.map(({ name }) => name),
      ),
    );
  return all.filter(
    (each) =>
      each.edits.some(({ object }) => sameNamespace(object, { namespace })) &&
      (target.length === 0 || namesOf(each).some((name) => target.includes(name))),
  );
}

async function run(results: string, given: string, flags: Flags): Promise<Answer> {
  if (flags.markdown !== undefined) checkNamedReport(flags.markdown);
  const recommendations = chosenAmong(recommendationsAt(results), flags);
  const path = isKustomization(given) || basename(given) === "Chart.yaml" ? dirname(given) : given;
  const isChart = existsSync(join(path, "Chart.yaml"));
  if (!isChart && (flags.values || flags.release))
    throw inputError(
      "usage",
      `--values and --release are for a Helm chart, and ${path} has no Chart.yaml.`,
      "Give the chart's folder. `helm pull --untar` fetches one.",
    );
  const kustomization = !isChart && isFolder(path) ? kustomizationIn(path) : undefined;
  const problems = new Problems();
  const scratch = recommendations.length > 0 && (isChart || kustomization) ? new Scratch(path) : undefined;
  try {
    const repository = !scratch
      ? undefined
      : kustomization
        ? kustomizeRepository(kustomization, scratch)
        : helmRepository(new Chart(path, scratch, flags, recommendations), recommendations);
    const patched =
      recommendations.length > 0
        ? patch(recommendations, repository ?? plainRepository(path, problems), flags.partial ?? false)
        : NOTHING;
    const isWritten = Boolean(flags.write) && patched.isWhole && patched.texts.size > 0;
    if (flags.markdown !== undefined) await saveNamedReport(flags.markdown, pullRequestText(patched));
    if (isWritten) writeTexts(patched.texts, patched.originals);
    return {
      json: patchJson(patched, isWritten),
      lines: patchLines(patched, isWritten),
      diagnostics: problems.all.filter(({ severity }) => severity !== "note"),
      exitCode: patched.isWhole ? 0 : 1,
    };
  } finally {
    scratch?.remove();
  }
}
