import type { JobWorker } from "../../../models/work/settings.js";
import { distributionOf } from "../signals.js";
import type { TargetSetup } from "./setup.js";

/** How the process in a Job's pod ends. Undefined for a target that is not a ScaledJob. */
export function jobWorkerOf({ selected, work, context }: TargetSetup): JobWorker | undefined {
  const { name, autoscaler, stage } = selected;
  const { problems } = context;
  const job = autoscaler?.policy.job;
  if (!job) return undefined;
  const { service, work: { time } = {} } = stage.data;
  if (service) {
    const message = `${name} is a ScaledJob, whose pods take their work from a queue, so it cannot be a service.`;
    problems.error("scaled-job", message, "Write `queue` in place of `service`.", stage.field.get("service").place);
  }
  if (context.closedLoop) {
    // A minimum makes sense only for workers that wait for work, so that is the likelier kind.
    const wait = work.get("jobWait", job.minReplicaCount > 0 ? { default: "forever" } : { default: 0, guess: false });
    return { takes: work.get("jobTakes"), waitSeconds: wait === "forever" ? undefined : wait };
  }
  const field = stage.field.get("work", "time");
  if (time === undefined || (typeof time === "object" && "column" in time)) {
    const message = `${name} is a ScaledJob, so a replay must say how long one Job runs.`;
    problems.error(
      "scaled-job",
      message,
      "State work.time, such as 5m. Or add `load` too, to make a closed loop.",
      field.place,
    );
    return undefined;
  }
  context.recordStated(field);
  return { takes: "once", replayTime: distributionOf(time, field, context) };
}
