import { ScenarioSource } from "../../src/input/scenario/source.js";
import { Pool } from "../../src/trials/pool.js";
import { Runner } from "../../src/trials/runner.js";
import { Variants } from "../../src/trials/variants.js";
import { averageValue, hpa } from "./index.js";

/** Two pods' worth of even work on even syncs, so that every figure can be worked out by hand. */
export function steady(spec = {}, more = {}) {
  return {
    name: "app",
    manifests: [hpa({ metrics: [averageValue(1)], ...spec })],
    duration: "20m",
    arrivals: "even",
    cluster: { phases: "aligned" },
    load: 0.2,
    work: { time: "10s" },
    queue: { visibilityTimeout: "none" },
    metrics: { depth: { measure: "backlog", via: "direct" } },
    expect: ["wait.max <= 60s"],
    ...more,
  };
}

export const variantsOf = (scenario, set = {}) => new Variants(ScenarioSource.fromData(scenario, "scenario"), { set });
export const inline = () => new Runner(new Pool(1));
