// The scalers that read whatever their query gives, so that a scenario must say what that is.
import { parseDuration } from "../../units.js";
import { CLOUDWATCH } from "./cloudwatch.js";
import type { Metadata } from "./metadata.js";
import {
  decimal,
  decimalTarget,
  flag,
  keys,
  type ScalerBehavior,
  type ScalerRow,
  text,
  whole,
  wholeTarget,
} from "./scaler.js";

const row = (levels: ScalerBehavior, required: string, more: ScalerRow = {}): ScalerRow => ({
  ...levels,
  required: keys(required),
  ...more,
});

/** For a scaler that reads an empty result as 0 if `ignoreNullValues` is true. */
const ignoresNull = (byDefault: boolean): ScalerRow => ({
  options: { ignoreNullValues: flag(byDefault) },
  read: (metadata) => ({ pipeline: { missing: missingOf(metadata) } }),
});
const missingOf = (metadata: Metadata): 0 | "error" => (metadata.flag("ignoreNullValues") ? 0 : "error");

const DATADOG: ScalerRow = {
  ...decimalTarget("queryValue"),
  options: {
    targetValue: decimal(),
    activationTargetValue: decimal(),
    age: whole(90),
    timeWindowOffset: whole(0),
    lastAvailablePointOffset: whole(0),
    metricUnavailableValue: decimal(),
    useClusterAgentProxy: flag(),
    queryAggregator: { type: "text", choices: ["average", "max"] },
    type: text(),
  },
  notModelled: keys("lastAvailablePointOffset useClusterAgentProxy"),
  required: ["query|datadogMetricName"],
  otherKeys: keys("datadogMetricNamespace hpaMetricName"),
  textKeys: ["query"],
  read: (metadata) => {
    if (/^global$/i.test(metadata.text("type") ?? "")) metadata.notModelled("type");
    const proxied = metadata.flag("useClusterAgentProxy");
    const [used, unused] = proxied
      ? ["activationTargetValue", "activationQueryValue"]
      : ["activationQueryValue", "activationTargetValue"];
    if (metadata.has(unused))
      metadata.ignored(unused, `${proxied ? "with" : "without"} useClusterAgentProxy`, `Rename it to ${used}.`);
    const delaySeconds = metadata.number("timeWindowOffset") ?? 0;
    const key = metadata.has("targetValue") && !metadata.has("queryValue") ? "targetValue" : "queryValue";
    return {
      ...decimalTarget(key, undefined, used),
      pipeline: {
        delaySeconds,
        maxAgeSeconds: delaySeconds + (metadata.number("age") ?? 0),
        missing: metadata.number("metricUnavailableValue") ?? "error",
      },
    };
  },
};

const CRON: ScalerRow = {
  options: { start: text(), end: text(), timezone: text(), desiredReplicas: whole() },
  otherKeys: [],
  read: (metadata) => {
    const [start, end, timezone] = keys("start end timezone desiredReplicas").map((key) => metadata.required(key));
    for (const key of ["start", "end"]) {
      const fields = (metadata.text(key) ?? "").trim().split(/\s+/);
      if (fields[0].startsWith("@"))
        metadata.refused(key, `is the shorthand ${fields[0]}`, 'Write all five fields: "0 0 * * *" is daily.');
      else if (/(^|[,-])0*7\b/.test(fields[4] ?? ""))
        metadata.refused(key, "has the weekday 7", "Weekdays run from 0 to 6. Write Sunday as 0 or SUN.");
    }
    const desiredReplicas = metadata.number("desiredReplicas");
    if (desiredReplicas === 0) {
      const hint =
        "A cron trigger sets a minimum number of pods. Give the hours in which pods should run, and set minReplicaCount: 0.";
      metadata.refused("desiredReplicas", "is 0", hint);
    }
    return { cron: { start, end, timezone, desiredReplicas: desiredReplicas ?? 0 } };
  },
};

export const QUERY_SCALERS: Record<string, ScalerRow> = {
  arangodb: row(decimalTarget("queryValue"), "collection query"),
  "aws-cloudwatch": CLOUDWATCH,
  "aws-dynamodb": row(
    wholeTarget("targetValue"),
    "tableName keyConditionExpression expressionAttributeNames expressionAttributeValues",
    { credentials: ["awsRegion"] },
  ),
  "aws-dynamodb-streams": row(wholeTarget("shardCount", 2), "tableName", { credentials: ["awsRegion"] }),
  "aws-kinesis-stream": row(wholeTarget("shardCount", 2), "streamName", { credentials: ["awsRegion"] }),
  "azure-app-insights": row(
    decimalTarget("targetValue"),
    "metricId metricAggregationTimespan metricAggregationType",
    ignoresNull(false),
  ),
  "azure-blob": row(wholeTarget("blobCount", 5), "blobContainerName"),
  "azure-data-explorer": row(decimalTarget("threshold"), "databaseName endpoint query"),
  "azure-log-analytics": row(decimalTarget("threshold"), "query", { credentials: ["workspaceId"] }),
  "azure-monitor": row(
    decimalTarget("targetValue"),
    "resourceURI tenantId subscriptionId resourceGroupName metricName metricAggregationType",
  ),
  cassandra: row(decimalTarget("targetQueryValue"), "clusterIPAddress keyspace query"),
  couchdb: decimalTarget("queryValue"),
  cron: CRON,
  datadog: DATADOG,
  dynatrace: row(decimalTarget("threshold"), "metricSelector|query", { credentials: ["host"] }),
  "elastic-forecast": row(decimalTarget("targetValue"), "jobID"),
  elasticsearch: { ...decimalTarget("targetValue"), ...ignoresNull(false), credentials: keys("index valueLocation") },
  etcd: row(decimalTarget("value"), "endpoints watchKey"),
  external: { required: ["scalerAddress"] },
  "external-push": { required: ["scalerAddress"] },
  "forgejo-runner": { required: keys("address labels") },
  "gcp-stackdriver": row(decimalTarget("targetValue", 5), "projectId filter", {
    options: { valueIfNull: decimal() },
    read: (metadata) => (metadata.has("valueIfNull") ? { pipeline: { missing: metadata.number("valueIfNull") } } : {}),
  }),
  "gcp-storage": row(wholeTarget("targetObjectCount", 100), "bucketName"),
  graphite: row(decimalTarget("threshold", 100), "serverAddress query queryTime"),
  "huawei-cloudeye": row(decimalTarget("targetMetricValue"), "namespace metricName dimensionName dimensionValue"),
  influxdb: row(decimalTarget("thresholdValue"), "query", { credentials: ["serverURL"] }),
  "kubernetes-resource": row(decimalTarget("targetValue"), "resourceKind resourceName key"),
  "kubernetes-workload": row(decimalTarget("value"), "podSelector"),
  liiklus: row(wholeTarget("lagThreshold", 10), "address topic group"),
  loki: row(decimalTarget("threshold"), "serverAddress query", ignoresNull(true)),
  "metrics-api": row(decimalTarget("targetValue"), "url valueLocation"),
  mongodb: row(decimalTarget("queryValue"), "collection query", { credentials: ["dbName"] }),
  mssql: row(decimalTarget("targetValue"), "query"),
  mysql: row(decimalTarget("queryValue"), "query"),
  "new-relic": row(decimalTarget("threshold"), "nrql", {
    credentials: keys("account queryKey"),
    options: { noDataError: flag() },
    read: (metadata) => ({ pipeline: { missing: metadata.flag("noDataError") ? "error" : 0 } }),
  }),
  opensearch: { ...decimalTarget("targetValue"), ...ignoresNull(false), credentials: keys("index valueLocation") },
  "openstack-metric": row(decimalTarget("threshold"), "metricsURL metricID aggregationMethod granularity"),
  "openstack-swift": row(wholeTarget("objectCount", 2), "containerName"),
  postgresql: row(decimalTarget("targetQueryValue"), "query"),
  predictkube: row(decimalTarget("threshold"), "prometheusAddress query predictHorizon queryStep historyTimeWindow"),
  prometheus: row(decimalTarget("threshold"), "serverAddress query", {
    ...ignoresNull(true),
    otherKeys: keys("queryParameters namespace customHeaders cortexOrgID azureManagedPrometheusResourceURL"),
    textKeys: ["query"],
    read: (metadata) => {
      const windowSeconds = parseDuration(/\brate\(.*?\[(\w+)\]/s.exec(metadata.text("query") ?? "")?.[1]);
      return { pipeline: { missing: missingOf(metadata), windowSeconds } };
    },
  }),
  "selenium-grid": { activation: decimalTarget("threshold").activation, credentials: ["url"] },
  "solace-direct-messaging": { required: keys("solaceSempBaseURL messageVpn clientNamePattern") },
  solarwinds: row(decimalTarget("targetValue", undefined, "activationValue"), "host metricName aggregation intervalS"),
  solr: row(decimalTarget("targetQueryValue"), "host collection"),
  splunk: row(decimalTarget("targetValue", undefined, "activationValue"), "host savedSearchName valueField"),
  "splunk-observability": row(decimalTarget("targetValue"), "query duration queryAggregator"),
  stan: row(wholeTarget("lagThreshold", 10), "queueGroup durableName subject"),
  sumologic: row(decimalTarget("threshold"), "host queryType timerange"),
  "azure-cosmosdb": {},
  clickhouse: row(decimalTarget("targetQueryValue"), "query"),
  "gcp-spanner": row(decimalTarget("targetValue", 5, "activationValue"), "projectId instanceId databaseId query"),
};
