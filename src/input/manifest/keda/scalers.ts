// The table of KEDA's scalers, and what follows from it for one trigger.
import { nearestName, type Problems } from "../../../messages/problems.js";
import type { Field } from "../../files/field.js";
import { Metadata, type Option } from "./metadata.js";
import { QUERY_SCALERS } from "./query-scalers.js";
import { QUEUE_SCALERS } from "./queue-scalers.js";
import { keys, type NumberKey, type ScalerBehavior, type ScalerRow, text } from "./scaler.js";

const RESOURCE: ScalerRow = { options: { value: text(), type: text(), containerName: text() }, otherKeys: [] };

export const SCALERS = new Map(Object.entries({ ...QUEUE_SCALERS, ...QUERY_SCALERS, cpu: RESOURCE, memory: RESOURCE }));

/** Keys for connecting and signing in, which many scalers share, and which have no bearing on scaling. */
const CONNECTION_KEYS = keys(`authMode authModes username password connection credentials credentialsFromEnvFile tls
  unsafeSsl timeout metricName cloud endpointSuffix identityOwner awsRegion awsEndpoint awsAccessKeyID
  awsSecretAccessKey awsSessionToken awsRoleArn`);

const levelsOf = ({ target, activation }: ScalerBehavior): NumberKey[] => [target ?? [], activation ?? []].flat();

/** Each key of a scaler that bears on scaling, with its type and default. */
function optionsOf(scaler: ScalerRow, behavior: ScalerBehavior = scaler): Record<string, Option> {
  return { ...scaler.options, ...Object.fromEntries(levelsOf(behavior).map((level) => [level.key, level])) };
}

/** The keys of a trigger's metadata whose values are read. */
export function keysReadBy(type: string): string[] {
  const scaler = SCALERS.get(type) ?? {};
  return [...Object.keys(optionsOf(scaler)), ...(scaler.queueKeys ?? []), ...(scaler.textKeys ?? [])];
}

/** Applies a scaler to a trigger's metadata. The target and the activation value are left for the caller to read. */
export function readScaler(
  scaler: ScalerRow,
  field: Field,
  problems: Problems,
): { behavior: ScalerBehavior; metadata: Metadata } {
  const general = new Metadata(field, problems, optionsOf(scaler));
  const behavior = { ...scaler, ...scaler.read?.(general) };
  const levels = levelsOf(behavior).map(({ key }) => key);
  general.checkTypes(Object.keys(scaler.options ?? {}).filter((key) => !levels.includes(key)));
  general.notModelled(...(scaler.notModelled ?? []));
  warnOfUnknownKeys(scaler, general);
  return { behavior, metadata: new Metadata(field, problems, optionsOf(scaler, behavior)) };
}

/** KEDA passes over a key that it does not know, so a misspelled target leaves the default in force. */
function warnOfUnknownKeys(scaler: ScalerRow, metadata: Metadata): void {
  const { required = [], credentials = [], otherKeys } = scaler;
  const options = Object.keys(optionsOf(scaler));
  const own = [...options, ...[...required, ...credentials].flatMap((key) => key.split("|")), ...(otherKeys ?? [])];
  const known = [...own, ...CONNECTION_KEYS];
  for (const key of metadata.field.keys.filter((key) => !known.includes(key.replace(/FromEnv$/, "")))) {
    // Where the list of keys is not known in full, only a near miss of one that bears on scaling is sure to be wrong.
    const nearest = nearestName(key, otherKeys ? own : options);
    if (nearest === undefined ? !otherKeys : !otherKeys && metadata.has(nearest)) continue;
    const hint = nearest ? `Did you mean "${nearest}"?` : `Remove it. The scaler's own keys are ${own.join(", ")}.`;
    metadata.ignored(key, "because the scaler has no such key", hint);
  }
}

/** The keys of one kind that a trigger must have and lacks. Each entry lists the keys of which one would do. */
export function missingKeys(trigger: Field, kind: "required" | "credentials"): string[][] {
  const isSet = (key: string): boolean => (trigger.get("metadata", key).value ?? "") !== "";
  return (SCALERS.get(trigger.get("type").text ?? "")?.[kind] ?? [])
    .map((entry) => entry.split("|"))
    .filter((choices) => !choices.some((key) => isSet(key) || isSet(`${key}FromEnv`)));
}

/** The name of the queue that a trigger reads, or undefined if its metadata does not say. */
export function queueNamedIn({ queueKeys = [] }: ScalerRow, metadata: Field): string | undefined {
  const name = queueKeys.map((key) => metadata.get(key).text).find(Boolean);
  return name?.split("?")[0].split("/").at(-1) || undefined;
}
