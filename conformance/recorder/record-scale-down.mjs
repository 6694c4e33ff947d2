// Records which pods the real ReplicaSet controller deletes when the count drops.
// node record-scale-down.mjs --out FILE.jsonl [--seed S] [--cases N]
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startController, stubAt, version } from "./control-plane.mjs";
import { random } from "./random.mjs";
import { Collection, serve } from "./stub-api.mjs";

const { values: args } = parseArgs({
  options: {
    out: { type: "string" },
    seed: { type: "string", default: "1" },
    cases: { type: "string", default: "120" },
  },
});
const pods = new Collection("/api/v1/pods", "v1", "Pod");
const sets = new Collection("/apis/apps/v1/replicasets", "apps/v1", "ReplicaSet");

// Ages are ranked by whole log2 of nanoseconds; these stay clear of a rank's edge while the controller reads them.
const rank = (seconds) => Math.floor(Math.log2(seconds * 1e9));
const AGES = Array.from({ length: 1500 }, (_, i) => i + 20).filter((age) => rank(age) === rank(age + 6));

function draw(seed) {
  const r = random(seed);
  const [nodes, costs, troubled] = [r.pick([1, 1, 3, 100]), r.chance(0.3), r.chance(0.5)];
  const taken = new Set();
  const age = (least) => {
    const drawn = AGES[Math.floor(r.next() ** 3 * AGES.length)] + least;
    if (!AGES.includes(drawn) || taken.has(drawn)) return age(least > 1000 ? 0 : least);
    taken.add(drawn);
    return drawn;
  };
  const drawn = Array.from({ length: r.int(3, 10) }, (_, i) => {
    const state = troubled ? r.pick(["unscheduled", "pending", "unready", "ready", "ready", "ready"]) : "ready";
    const [younger, older] = [age(0), age(0)].sort((a, b) => a - b);
    return {
      name: `p${i}`,
      uid: r.int(0x10000000, 0xffffffff).toString(16),
      ageSeconds: older,
      ...(state !== "unscheduled" && { node: `n${r.int(1, nodes)}` }),
      phase: state === "unscheduled" || state === "pending" ? "Pending" : "Running",
      ...(state === "ready" && { readyForSeconds: younger }),
      ...(costs && r.chance(0.6) && { deletionCost: r.pick([-10, 0, 1, 5]) }),
      restarts: state === "unready" ? r.pick([0, 0, 1, 4]) : 0,
    };
  });
  return { pods: drawn, scaleTo: r.int(1, drawn.length - 1), deleted: [] };
}

const cases = new Map(Array.from({ length: Number(args.cases) }, (_, i) => [`case-${i}`, draw(`${args.seed}/${i}`)]));
const objects = new Map();
const port = await serve(
  [pods, sets],
  [
    [
      "DELETE",
      /^\/api\/v1\/namespaces\/(.+)\/pods\/(.+)$/,
      ([namespace, name]) => {
        cases.get(namespace).deleted.push(name);
        return objects.get(`${namespace}/${name}`);
      },
    ],
    ["PUT", /\/replicasets\/app\/status$/, (_, body) => body],
  ],
);
startController("replicaset", stubAt(port));
while (!pods.watched || !sets.watched) await sleep(200);

const ago = (seconds) => new Date((Math.floor(Date.now() / 1000) - seconds) * 1000).toISOString().replace(".000", "");
const labels = { app: "app" };
const owner = (kind, uid) => [{ apiVersion: "apps/v1", kind, name: "app", uid, controller: true }];
for (const [namespace, { pods: drawn }] of cases)
  for (const pod of drawn)
    objects.set(
      `${namespace}/${pod.name}`,
      pods.put({
        apiVersion: "v1",
        kind: "Pod",
        spec: { nodeName: pod.node, containers: [{ name: "app" }] },
        metadata: {
          name: pod.name,
          namespace,
          uid: pod.uid,
          labels,
          creationTimestamp: ago(pod.ageSeconds),
          ownerReferences: owner("ReplicaSet", namespace),
          annotations:
            pod.deletionCost === undefined
              ? {}
              : { "controller.kubernetes.io/pod-deletion-cost": String(pod.deletionCost) },
        },
        status: {
          phase: pod.phase,
          containerStatuses: [{ name: "app", restartCount: pod.restarts }],
          conditions: pod.readyForSeconds
            ? [{ type: "Ready", status: "True", lastTransitionTime: ago(pod.readyForSeconds) }]
            : [],
        },
      }),
    );
await sleep(1000);
for (const [namespace, { scaleTo }] of cases)
  sets.put({
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: { name: "app", namespace, uid: namespace, ownerReferences: owner("Deployment", `d-${namespace}`) },
    spec: {
      replicas: scaleTo,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: "app" }] } },
    },
  });
await sleep(3500);

const kubernetes = version();
const lines = [...cases].map(([name, c]) => {
  if (c.deleted.length !== c.pods.length - c.scaleTo) throw new Error(`${name}: ${c.deleted.length} deletions`);
  return JSON.stringify({ name, kubernetes, ...c, deleted: c.deleted.sort() });
});
writeFileSync(args.out, `${lines.join("\n")}\n`);
process.exit(0);
