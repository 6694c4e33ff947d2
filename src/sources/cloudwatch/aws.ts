// The AWS SDK, with its own settings and credentials. It is slow to load, so that waits until it is used.

import type { CloudWatchClient } from "@aws-sdk/client-cloudwatch";
import { compact, omit, once } from "es-toolkit";
import { inputError } from "../../messages/problems.js";
import type { Server } from "../http.js";

export type Sdk = typeof import("@aws-sdk/client-cloudwatch");

export interface Session {
  sdk: Sdk;
  client: CloudWatchClient;
  region: string;
  /** Of the credentials, where they tell. */
  account?: string;
  secrets: string[];
}

/** With no region, the SDK's own setting counts. */
export async function awsSession(stated: string | undefined, timeoutSeconds = 30): Promise<Session> {
  // A region becomes part of a host's name, and may come from a manifest.
  if (stated !== undefined && !/^[a-z]{2,4}(-[a-z]+)+-\d+$/.test(stated))
    throw inputError(
      "aws-region",
      `${stated} is not an AWS region.`,
      "State the right one, as in --traffic region=eu-west-1.",
    );
  // The build holds a version of the SDK that runs on Node 20, so its warning about later ones does not apply.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const sdk = await import("@aws-sdk/client-cloudwatch");
  const requestHandler = { requestTimeout: 1000 * timeoutSeconds, throwOnRequestTimeout: true };
  const client = new sdk.CloudWatchClient({ region: stated, requestHandler });
  const region = await client.config.region().catch(() => {
    throw inputError("aws-region", "No AWS region is known.", "Set AWS_REGION, or name a profile with AWS_PROFILE.");
  });
  // The SDK's reason may quote what a credential process printed.
  const { accessKeyId, secretAccessKey, sessionToken, accountId } = await client.config.credentials().catch(() => {
    throw inputError(
      "aws-credentials",
      "The AWS SDK found no credentials that work.",
      "Log in as for the aws command, and check with `aws sts get-caller-identity`. AWS_PROFILE picks a profile.",
    );
  });
  return { sdk, client, region, account: accountId, secrets: compact([secretAccessKey, sessionToken, accessKeyId]) };
}

/** Signs requests for a service of AWS. */
export function signerFor(signingService: string, region: string | undefined): Server["sign"] {
  const session = once(() => awsSession(region));
  return async ({ protocol, host, hostname, pathname, searchParams }, body) => {
    const signer = await (await session()).client.config.signer();
    const query = Object.fromEntries(searchParams);
    const request = {
      method: body ? "POST" : "GET",
      protocol,
      hostname,
      path: pathname,
      query,
      body,
      headers: { host },
    };
    return omit((await signer.sign(request, { signingService })).headers, ["host"]);
  };
}
