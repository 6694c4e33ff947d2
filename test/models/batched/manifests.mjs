// The manifests of the random scenarios.

export const workload = (name, limit) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name, resources: { requests: { cpu: "1" }, ...(limit && { limits: { cpu: limit } }) } }] },
    },
  },
});

export const autoscaler = (name, maxReplicas, metric, behavior) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name },
  spec: {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
    minReplicas: 2,
    maxReplicas,
    metrics: [metric],
    behavior,
  },
});

export const onCpu = (share) => ({
  type: "Resource",
  resource: { name: "cpu", target: { type: "Utilization", averageUtilization: Math.round(100 * share) } },
});

export const onAverage = (name, value) => ({
  type: "External",
  external: { metric: { name }, target: { type: "AverageValue", averageValue: `${Math.round(1000 * value)}m` } },
});

export const scaledObject = (name, minReplicaCount, maxReplicaCount, trigger) => ({
  apiVersion: "keda.sh/v1alpha1",
  kind: "ScaledObject",
  metadata: { name },
  spec: { scaleTargetRef: { name }, minReplicaCount, maxReplicaCount, cooldownPeriod: 120, triggers: [trigger] },
});

export const sqsTrigger = (length) => ({
  type: "aws-sqs-queue",
  metadata: {
    queueURL: "https://sqs.eu-west-1.amazonaws.com/123456789012/app",
    awsRegion: "eu-west-1",
    queueLength: String(Math.ceil(length)),
  },
});

export const kafkaTrigger = (lag) => ({
  type: "kafka",
  metadata: {
    bootstrapServers: "kafka.example.com:9092",
    consumerGroup: "app",
    topic: "app",
    lagThreshold: String(Math.ceil(lag)),
  },
});
