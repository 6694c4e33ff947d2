// A pod's probes: how they delay its start, and how they judge it afterwards.

import type { Problems } from "../../messages/problems.js";
import type { ProbeSettings } from "../../models/pods/settings.js";
import type { Field } from "../files/field.js";
import { readCount } from "./decode.js";
import { runningContainers, sleepsOf } from "./pod-template.js";

const DEFAULT_PROBE_PERIOD_SECONDS = 10;

export interface Probes {
  /** No pod is ready sooner than this after its containers start. `field` is the longest delay. */
  leastStartup?: { seconds: number; field: Field };
  /** The longest period of a startup or readiness probe, and at least the default. */
  periodSeconds: number;
  /** The probes that start a process in their container, for as long as it runs. */
  exec: { container: string; periodSeconds: number; field: Field }[];
}

export function readProbes(podSpec: Field): Probes {
  const containers = runningContainers(podSpec);
  const periodOf = (probe: Field): number => probe.get("periodSeconds").integer || DEFAULT_PROBE_PERIOD_SECONDS;
  const waits: { seconds: number; field: Field }[] = [];
  const turns: number[] = [];
  // The delays count from the container's start. Native sidecars start first, each after the last one's startup probe.
  let startSeconds = 0;
  for (const { field, nativeSidecar } of containers.toSorted((a, b) => +b.nativeSidecar - +a.nativeSidecar)) {
    const [startup, readiness, hook] = [
      field.get("startupProbe"),
      field.get("readinessProbe"),
      field.get("lifecycle", "postStart"),
    ];
    waits.push({ seconds: startSeconds + sleepsOf(hook).seconds, field: hook });
    for (const probe of [startup, readiness].filter(({ present }) => present)) {
      const delay = probe.get("initialDelaySeconds");
      const repeats = Math.max(0, (probe.get("successThreshold").integer ?? 1) - 1);
      const seconds = startSeconds + (delay.integer ?? 0) + repeats * periodOf(probe);
      waits.push({ seconds, field: delay.present ? delay : probe });
      turns.push(periodOf(probe));
    }
    if (nativeSidecar) startSeconds += Math.max(0, startup.get("initialDelaySeconds").integer ?? 0);
  }
  const exec = containers.flatMap(({ field }) =>
    ["readinessProbe", "livenessProbe"]
      .filter((probe) => field.get(probe, "exec").present)
      .map((probe) => ({
        container: field.get("name").text ?? "",
        periodSeconds: periodOf(field.get(probe)),
        field: field.get(probe, "exec"),
      })),
  );
  const [leastStartup] = waits.filter(({ seconds }) => seconds > 0).sort((a, b) => b.seconds - a.seconds);
  return { leastStartup, periodSeconds: Math.max(DEFAULT_PROBE_PERIOD_SECONDS, ...turns), exec };
}

/** Ports with such names serve something other than the traffic, usually from threads of their own. */
const SIDE_PORT = /metric|manag|mgmt|health|admin|probe|monitor|actuator|debug|prom|status|live|ready/i;

export interface RunningProbe {
  kind: "readiness" | "liveness";
  settings: ProbeSettings;
  /** Whether it is an HTTP or gRPC call to the port that the requests come to. */
  onServingPort: boolean;
}

/** The probes that go on for as long as a container runs. */
export function readRunningProbes(podSpec: Field, container: string, problems: Problems): RunningProbe[] {
  const own = runningContainers(podSpec).find(({ field }) => field.get("name").text === container)?.field;
  return (["readiness", "liveness"] as const).flatMap((kind) => {
    const probe = own?.get(`${kind}Probe`);
    if (!own || !probe?.present) return [];
    // To the API server, 0 means the default.
    const whole = (key: string): number | undefined => readCount(probe.get(key), problems) || undefined;
    const settings = {
      initialDelaySeconds: whole("initialDelaySeconds") ?? 0,
      periodSeconds: whole("periodSeconds") ?? DEFAULT_PROBE_PERIOD_SECONDS,
      timeoutSeconds: whole("timeoutSeconds") ?? 1,
      failureThreshold: whole("failureThreshold") ?? 3,
      successThreshold: whole("successThreshold") ?? 1,
      gracePeriodSeconds: whole("terminationGracePeriodSeconds"),
    };
    const port = probe.get("httpGet", "port").value ?? probe.get("grpc", "port").value;
    return [
      { kind, settings, onServingPort: port !== undefined && isServingPort(String(port), own.get("ports").items) },
    ];
  });
}

/** Of ports with no names, the first is taken to serve. A container that lists none is taken to have only one. */
function isServingPort(port: string, listed: Field[]): boolean {
  const candidates = listed.filter((each) => !SIDE_PORT.test(each.get("name").text ?? ""));
  const serving = candidates.filter((each, index) => index === 0 || each.get("name").present);
  const isIt = (each: Field): boolean =>
    [each.get("name").text, String(each.get("containerPort").value)].includes(port);
  return listed.length === 0 ? !SIDE_PORT.test(port) : serving.some(isIt);
}
