import type { ServiceSettings } from "../../models/work/service-settings.js";
import type { Context } from "./context.js";
import type { StageEntry } from "./stages.js";

export function serviceOf({ data, owner }: StageEntry, context: Context): ServiceSettings {
  const service = context.section("service", data.service, owner);
  const retries = data.service?.retries && context.section("retries", data.service.retries, owner);
  const connections = data.service?.connections && context.section("connections", data.service.connections, owner);
  const maxAge = connections?.get("maxAge");
  const timeout = service.get("timeout");
  const timeoutSeconds = timeout === "none" ? undefined : timeout;
  const networkSeconds = service.get("networkTime");
  if (networkSeconds > (timeoutSeconds ?? Infinity) - 0.001) {
    const message = "The network alone takes as long as service.timeout, so no request could succeed.";
    const hint = "Lower service.networkTime, or raise the timeout.";
    context.problems.error("invalid-value", message, hint, service.field("networkTime").place);
  }
  return {
    balancing: service.get("balancing"),
    queueLimit: service.get("queueLimit"),
    timeoutSeconds,
    routingLagSeconds: service.get("routingLag"),
    networkSeconds,
    connections: connections && {
      count: connections.get("count"),
      maxAgeSeconds: maxAge === "never" ? undefined : maxAge,
    },
    retries: retries && {
      attempts: retries.get("attempts"),
      backoffSeconds: retries.get("backoff"),
      factor: retries.get("factor"),
      jitter: retries.get("jitter"),
    },
  };
}
