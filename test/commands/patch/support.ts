import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { cli, folderWith } from "../../support/index.js";

const editOf =
  (apiVersion, kind) =>
  (path, from, to, name = "web") => ({ object: { apiVersion, kind, name, namespace: "shop" }, path, from, to });
export const ofHpa = editOf("autoscaling/v2", "HorizontalPodAutoscaler");
export const ofDeployment = editOf("apps/v1", "Deployment");
export const TARGET = "spec.metrics[0].resource.target.averageUtilization";
export const CPU = "spec.template.spec.containers.app.resources.requests.cpu";
export const GRACE = "spec.template.spec.terminationGracePeriodSeconds";
export const WINDOW = "spec.behavior.scaleDown.stabilizationWindowSeconds";

export const HPA = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 2   # one for each zone
  maxReplicas: 50
  metrics:
  # What the service is short of.
  - type: Resource
    resource:
      name: cpu
      target: { type: Utilization, averageUtilization: 50 }
  - type: Resource
    resource:
      name: memory
      target: { type: Utilization, averageUtilization: 50 }
`;
export const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: proxy
          resources: { requests: { cpu: "1" } }
        - name: app
          env: [{ name: DSN, value: hunter2 }]
          resources:
            requests:
              cpu: "1" # measured in 2024
`;

/** A repository with these files, and results with these edits in its folder `out`. */
export function repository(files, ...recommended) {
  const autoscalers = recommended.map((edits) => ({ name: edits[0].object.name, folder: edits[0].object.name, edits }));
  const cwd = folderWith({ ...files, "out/scan.json": JSON.stringify({ autoscalers }), ".git/HEAD": "" });
  const snapshot = () =>
    Object.fromEntries(
      readdirSync(cwd, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => [
          relative(cwd, join(parentPath, name)),
          readFileSync(join(parentPath, name), "utf8"),
        ]),
    );
  return {
    cwd,
    /** `changed` has the new text of each file that the command changed. */
    patch(...words) {
      const before = snapshot();
      const outcome = cli(["patch", "out", ...words], { cwd });
      const changed = Object.fromEntries(Object.entries(snapshot()).filter(([path, text]) => before[path] !== text));
      return { ...outcome, changed };
    },
  };
}
