// Datadog as a source: the pods, SQS queues and traced requests.

import type { KubeObject } from "../../input/manifest/objects.js";
import type { Span } from "../../sim/span.js";
import type { Server } from "../http.js";
import type { Inquiry, Records, Source } from "../source.js";
import { sqsQueueOf } from "../sqs.js";
import { Datadog } from "./client.js";
import { podsIn } from "./pods.js";
import { DatadogReader } from "./reader.js";
import { sqsReadings } from "./sqs.js";
import { traceReadings } from "./traces.js";

export class DatadogSource implements Source {
  readonly name = "Datadog";
  readonly identity: string;
  private readonly reader: DatadogReader;
  private crowded = new Set<string | undefined>();

  constructor(server: Server) {
    this.identity = server.url;
    this.reader = new DatadogReader(new Datadog(server));
  }

  async prepare({ toSeconds }: Span, autoscalers: KubeObject[]): Promise<void> {
    const namespaces = autoscalers.map(({ namespace }) => namespace);
    this.crowded = new Set(namespaces.filter((namespace, index) => namespace && namespaces.indexOf(namespace) < index));
    await this.reader.datadog.query("max:kubernetes_state.hpa.desired_replicas{*}", {
      fromSeconds: toSeconds - 300,
      toSeconds,
    });
  }

  recordsOf(first: Inquiry): Records {
    return {
      pods: () => podsIn(this.reader, first, (namespace) => this.crowded.has(namespace)),
      readings: async (pods, inquiry) => {
        const queue = sqsQueueOf(inquiry, this.name);
        if (queue) return sqsReadings(this.reader, queue, inquiry, pods);
        const { pulls, certain } = inquiry.setup.kind;
        return pods && !(pulls && certain) ? traceReadings(this.reader, inquiry, pods) : [];
      },
    };
  }
}
