import type { RabbitMqMode } from "../../../models/keda/spec.js";
import type { Metadata } from "./metadata.js";
import { decimal, decimalTarget, flag, keys, oneOf, type ScalerBehavior, type ScalerRow } from "./scaler.js";

const RATE_MODES: RabbitMqMode[] = [
  "MessageRate",
  "DeliverGetRate",
  "PublishedToDeliveredRatio",
  "ExpectedQueueConsumptionTime",
];
const LEVELS = decimalTarget("value", 20);
const USE_HTTP = "Set protocol: http, with the address of the management API as host.";

export const RABBITMQ: ScalerRow = {
  ...LEVELS,
  broker: "rabbitmq",
  measure: "visible",
  options: {
    mode: oneOf("QueueLength", ...RATE_MODES),
    protocol: oneOf("auto", "amqp", "http"),
    queueLength: decimal(),
    excludeUnacknowledged: flag(),
    useRegex: flag(),
    operation: oneOf("sum", "avg", "max"),
  },
  // There is one queue, which stands for the sum of those that a pattern matches.
  notModelled: ["operation"],
  required: ["queueName"],
  credentials: ["host"],
  otherKeys: keys("vhostName pageSize"),
  queueKeys: ["queueName"],
  read: (metadata) => ({
    ...read(metadata),
    ...(!metadata.has("mode") && !metadata.has("queueLength") && { targetNeeds: { mode: "QueueLength" } }),
  }),
};

function read(metadata: Metadata): ScalerBehavior {
  const mode = RATE_MODES.find((candidate) => candidate === metadata.text("mode"));
  const excludes = metadata.flag("excludeUnacknowledged");
  const httpOnly = [
    ...(mode ? ["mode"] : []),
    ...["excludeUnacknowledged", "useRegex"].filter((k) => metadata.flag(k)),
  ];
  const stated = protocolOf(metadata);
  if (stated === "amqp")
    for (const key of httpOnly) metadata.refused(key, `cannot be ${metadata.text(key)} over AMQP`, USE_HTTP);
  // A setting that needs HTTP tells which protocol a hidden address has.
  const protocol = stated ?? (httpOnly.length > 0 ? "http" : "amqp");
  if (!stated && protocol === "amqp") metadata.assume("protocol", "amqp, which does not count messages in flight");
  checkTarget(metadata);

  const messages = protocol === "http" && !excludes ? "backlog" : "visible";
  const target = {
    ...LEVELS.target,
    key: metadata.has("queueLength") && !metadata.has("value") ? "queueLength" : "value",
  };
  if (mode) return { target, measure: "arrivalRate", rule: { kind: mode, messages } };
  if (excludes) {
    const hint = "Remove excludeUnacknowledged.";
    return { target, skipsInFlight: { key: "excludeUnacknowledged", hint, chosen: true } };
  }
  const hint = `AMQP does not report unacknowledged messages. ${USE_HTTP}`;
  return {
    target,
    measure: messages,
    ...(stated === "amqp" && { skipsInFlight: { key: "protocol", hint, chosen: false } }),
  };
}

/** Undefined if it depends on an address that the manifest does not hold. */
function protocolOf(metadata: Metadata): string | undefined {
  const protocol = metadata.text("protocol");
  return protocol === "auto" ? /^(http|amqp)/.exec(metadata.text("host") ?? "")?.[1] : protocol;
}

/** The target is `mode` with `value`, or the older `queueLength` alone. */
function checkTarget(metadata: Metadata): void {
  const [mode, value] = [metadata.has("mode"), metadata.has("value")];
  if (metadata.has("queueLength") && (mode || value))
    metadata.refused(
      "queueLength",
      "is set together with mode or value",
      "Keep mode and value, and remove queueLength.",
    );
  else if (value && !mode) metadata.refused("value", "is set with no mode", "Add mode: QueueLength.");
  else if (mode && !value) metadata.refused("mode", "is set with no value", 'Add the target, such as value: "20".');
}
