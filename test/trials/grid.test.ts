import { describe, expect, test } from "vitest";
import { readAxes } from "../../src/trials/grid.js";

describe("--vary", () => {
  test.each([
    ["hpa.target=1..4", [1, 2, 3, 4]],
    ["hpa.target=1,2,10..30:10,2", [1, 2, 10, 20, 30]],
    ["hpa.target=0.1..0.4:0.1", [0.1, 0.2, 0.3, 0.4]],
    ["hpa.target=1..10:4", [1, 5, 9]],
    ["hpa.target=50%..70%:10%", ["50%", "60%", "70%"]],
    ["hpa.target=500m..2:500m", ["500m", 1, "1500m", 2]],
    ["pods.requests.memory=512Mi..1Gi:256Mi", ["512Mi", "768Mi", "1Gi"]],
    ["pods.startup=30s..2m:30s", ["30s", "1m", "1m30s", "2m"]],
    ["pods.startup=0..2m:1m", ["0m", "1m", "2m"]],
    ["work.ceiling=10/s..20/s:5/s", ["10/s", "15/s", "20/s"]],
    ["hpa.behavior.scaleDown.stabilizationWindowSeconds=30,1m..3m", [30, 60, 120, 180]],
    ["pods.startup={p50: 1s, p99: 9s},5s", [{ p50: "1s", p99: "9s" }, "5s"]],
    ["load[0].file=../a.csv,'b,c.csv'", ["../a.csv", "b,c.csv"]],
    ["hpa.behavior=null,{}", [null, {}]],
  ])("%s", (argument, values) => {
    expect(readAxes([argument])[0].values).toEqual(values);
  });

  test.each([
    [["hpa.target=5..1"], /does not go up/],
    [["hpa.target=1..5:0"], /does not go up/],
    [["pods.startup=30s..5m"], /needs a step/],
    [["hpa.target=1,,2"], /empty value/],
    [["hpa.target=[1,2"], /brackets/],
    [["hpa.target=1..1000000000"], /more than 100,000/],
    [["hpa.target=1..1000", "hpa.minReplicas=1..1000"], /1,000,000 points/],
    [["hpa.target=1", 'hpa["target"]=2'], /twice/],
    [["seed=1,2"], /same seeds/],
  ])("refuses %s", (args, message) => {
    expect(() => readAxes(args)).toThrow(message);
  });
});
