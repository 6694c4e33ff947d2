import { basename } from "node:path";
import type { Command } from "commander";
import { isEqual } from "es-toolkit";
import type { Scenario } from "../../engine/scenario.js";
import { parseValue, readPath, splitSetting } from "../../input/scenario/overrides.js";
import { type LoadOptions, ScenarioSource } from "../../input/scenario/source.js";
import { inputError, Problems } from "../../messages/problems.js";
import type { Answer } from "../../output/answer.js";
import { checkNamedReport, saveNamedReport } from "../../output/files/named-report.js";
import { outputsOf } from "../../output/files/outputs.js";
import { PageFolder } from "../../output/page-folder.js";
import { type ChangeSummary, changeHeadline, changeLines, commentText, markdown } from "../../output/pull-request.js";
import { costTitle } from "../../output/words/settings.js";
import { type Comparison, comparePolicies } from "../../trials/comparison.js";
import { modelsOf } from "../../trials/recipe.js";
import { studiesOnOneEngine } from "../../trials/studies.js";
import { answering } from "../shared/action.js";
import { COMPARED_SEEDS, editsBetween, figuresAt, seedsToCompare } from "../shared/changes.js";
import { addCommonFlags, type CommonFlags, collect, examples, settingsOf } from "../shared/flags.js";
import { withRunner } from "../shared/with-runner.js";
import { comparisonCsv, comparisonJson } from "./files.js";
import { comparisonPage } from "./page.js";
import { comparisonTable } from "./table.js";

interface Flags extends CommonFlags {
  with?: string[];
  markdown?: string;
}

export function addCompare(program: Command): void {
  const command = program
    .command("compare")
    .description("Run two or more policies on the same traffic, and show the paired differences")
    .argument("<scenario>", "the scenario whose traffic they share")
    .option(
      "--with <key=value>",
      "a policy: the scenario's own with this change; join several changes with ' and '",
      collect,
    )
    .option("--markdown <file>", "write the differences as a pull request's comment");
  addCommonFlags(command, {
    manifest: "a policy; with fewer than two, the scenario's own comes first",
    seeds: `the seeds to run each policy on (default: ${COMPARED_SEEDS} in a closed loop, else 1; at least one for each set of plausible values)`,
  })
    .addHelpText(
      "after",
      examples(
        "hpa-sim compare orders.yaml --manifest today.yaml --manifest proposed.yaml",
        "hpa-sim compare orders.yaml --with hpa.target=20 --with 'hpa.target=20 and hpa.minReplicas=4'",
      ),
    )
    .action(answering(compare));
}

function policiesOf(flags: Flags): [string, LoadOptions][] {
  const { manifest = [], with: changes = [] } = flags;
  const set = settingsOf(flags);
  if (manifest.length + changes.length === 0)
    throw inputError(
      "usage",
      "There is nothing to compare with.",
      "Add --manifest FILE for each policy, or --with KEY=VALUE.",
    );
  const changed = (text: string): LoadOptions => {
    const entries = text
      .split(" and ")
      .map((part) => splitSetting(part, "--with"))
      .map(({ key, text }) => [key, parseValue(text)]);
    return { set: { ...set, ...Object.fromEntries(entries) } };
  };
  const policies: [string, LoadOptions][] = [
    ...(manifest.length < 2 || changes.length > 0 ? [["current", { set }] satisfies [string, LoadOptions]] : []),
    ...manifest.map((path): [string, LoadOptions] => [path, { set, manifests: [path] }]),
    ...changes.map((text): [string, LoadOptions] => [text, changed(text)]),
  ];
  return policies.map(([label, options], index) => [
    policies.findIndex(([other]) => other === label) < index ? `${label} (${index + 1})` : label,
    options,
  ]);
}

async function compare(path: string, flags: Flags): Promise<Answer> {
  if (flags.markdown !== undefined) checkNamedReport(flags.markdown);
  const { document } = ScenarioSource.fromFile(path);
  const problems = new Problems();
  const policies = policiesOf(flags).flatMap(([label, options]) => {
    const models = problems.attempt(() => modelsOf({ document, options }, flags.seeds ?? Infinity));
    return models ? [{ label, options, ...models, scenario: models.loaded.scenario }] : [];
  });
  problems.throwIfErrors();
  const [{ scenario: first }] = policies;
  const trafficOf = ({ stages, durationSeconds, seed, expect }: Scenario): string =>
    JSON.stringify([stages.map(({ load, arrivals }) => [load, arrivals]), durationSeconds, seed, expect.length]);
  const other = policies.find(({ scenario }) => trafficOf(scenario) !== trafficOf(first));
  if (other)
    throw inputError(
      "usage",
      `${other.label} has other traffic or expectations than ${policies[0].label}, so they cannot be paired.`,
      "Use `sweep --vary` to vary the load, or state one `duration`.",
    );

  const folder = new PageFolder("compare", first.name, flags, { chart: "chart" });
  const seeds = flags.seeds ?? seedsToCompare(first, policies[0].plausible.length);
  const requests = policies.map(({ scenario, plausible }) => ({ scenario, plausible, seeds, detail: false }));
  const studies = await withRunner(first.name, flags, (runner) => studiesOnOneEngine(runner, requests));
  const comparison = comparePolicies(studies.map((study, index) => ({ label: policies[index].label, study })));
  const shown = withShortLabels(comparison, flags.manifest);
  if (flags.markdown !== undefined) {
    const inputOf = (side: number, key: string): unknown =>
      studies[side].summary.inputs.find((input) => input.key === key)?.value;
    const changes = policies.slice(1).map(({ loaded, options: { set = {} } }, place): ChangeSummary => {
      const others = Object.entries(set).filter(
        ([key, value]) => readPath(key).path[0] !== "hpa" && !isEqual(value, policies[0].options.set?.[key]),
      );
      return {
        name: policies.length > 2 ? shown.policies[place + 1].label : first.name,
        edits: [
          ...editsBetween(policies[0].loaded, loaded),
          ...others.map(([path, to]) => ({ path, from: inputOf(0, path), to })),
        ],
        figures: figuresAt(comparison, place + 1),
        notes: studies[place + 1].checks.flatMap((check) =>
          check.passed ? [] : `It fails ${check.outcome.expectation.text}.`,
        ),
      };
    });
    const headline =
      changes.length > 1 ? `${changes.length} policies for ${markdown(first.name)}` : changeHeadline(changes, "policy");
    await saveNamedReport(flags.markdown, commentText(headline, changeLines(changes, changes.length > 1)));
  }
  return folder.answer({
    page: await comparisonPage(
      shown,
      policies.map(({ loaded }) => loaded.autoscalers),
    ),
    json: comparisonJson(comparison),
    files: outputsOf(flags).includes("summary") ? { "compare.csv": comparisonCsv(comparison) } : undefined,
    table: comparisonTable(shown, (key) =>
      key === "cost" ? costTitle({ ...shown.policies[0].study.summary, costKey: key }) : key,
    ),
  });
}

/** For people, a manifest goes by its file's name, if no other has the same. The data files keep the whole path. */
function withShortLabels(comparison: Comparison, manifests: string[] = []): Comparison {
  const names = manifests.map((path) => basename(path));
  if (new Set(names).size < names.length) return comparison;
  const policies = comparison.policies.map((each) => ({
    ...each,
    label: names[manifests.indexOf(each.label)] ?? each.label,
  }));
  return { ...comparison, policies };
}
