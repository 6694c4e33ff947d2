import { stringify } from "yaml";
import { readYaml } from "../../src/input/files/yaml.js";
import { objectsIn } from "../../src/input/manifest/objects.js";
import { lintManifests } from "../../src/lint/lint.js";
import { Problems } from "../../src/messages/problems.js";

/** The objects in a file that holds these documents. A pair of a name and a document is a file of its own. */
export function objectsOf(...documents) {
  const textOf = (document) => (typeof document === "string" ? document : stringify(document));
  const text = documents
    .filter((document) => !Array.isArray(document))
    .map(textOf)
    .join("---\n");
  const files = [["app.yaml", text], ...documents.filter(Array.isArray)];
  return objectsIn(
    files.flatMap(([name, contents]) => readYaml({ name, text: textOf(contents) })),
    new Problems(),
  );
}

export function lint(documents, minor = undefined, ignore = []) {
  return lintManifests(objectsOf(...documents), { minor, featureGates: {} }, ignore);
}

export const sqs = (metadata = {}) => ({
  type: "aws-sqs-queue",
  metadata: { queueURL: "https://sqs.eu-west-1.amazonaws.com/1/orders", awsRegion: "eu-west-1", ...metadata },
});

export const cron = (metadata = {}) => ({
  type: "cron",
  metadata: { start: "0 9 * * *", end: "0 17 * * *", timezone: "Europe/Berlin", desiredReplicas: "5", ...metadata },
});

export function scaledObject(spec = {}, name = "app") {
  return {
    apiVersion: "keda.sh/v1alpha1",
    kind: "ScaledObject",
    metadata: { name },
    spec: { scaleTargetRef: { name }, maxReplicaCount: 20, triggers: [sqs()], ...spec },
  };
}

export const withMetadata = (object, metadata) => ({ ...object, metadata: { ...object.metadata, ...metadata } });

/** The CloudWatch adapter's object for the metric `depth`. */
export function externalMetric(metricName, stat = "Average", period = 60) {
  const metric = { namespace: "AWS/SQS", metricName, dimensions: [{ name: "QueueName", value: "orders" }] };
  return {
    apiVersion: "metrics.aws/v1alpha1",
    kind: "ExternalMetric",
    metadata: { name: "depth" },
    spec: { name: "depth", queries: [{ id: "a", metricStat: { metric, period, stat } }] },
  };
}
