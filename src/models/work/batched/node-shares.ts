import type { Pod } from "../../pods/pod.js";
import { type Claim, LEAST_WEIGHT, type NodeCpu } from "../exact/node-cpu.js";
import { podCpuOf, usefulSlots, type WorkerSettings } from "../settings.js";
import type { Member } from "./lane.js";

/** Limits come in steps of these ratios, so that pods share lanes and pilot runs. A node that is short needs fine ones. */
const STEP = { short: 1.04, spare: 1.25 };
/** A limit this many standard deviations above a pod's use is as good as none. */
const FAR = 4;
const FEWEST_SLOTS = 0.01;

interface Tenant extends Claim {
  node: NodeCpu;
  /** As its target has them. */
  settings: WorkerSettings;
}

/** What the pods of all stages want of their nodes on average, and what each can then count on. */
export class NodeShares {
  /** It grows whenever a pod comes or goes, or wants another amount. */
  changes = 0;
  private readonly tenants = new Map<Member, Tenant>();
  private readonly narrowed = new Map<WorkerSettings, Map<number, WorkerSettings>>();

  constructor(private readonly nodeCpuOf: (pod: Pod) => NodeCpu) {}

  add(member: Member): void {
    const { pod, settings } = member;
    const node = this.nodeCpuOf(pod);
    const weight = Math.max(LEAST_WEIGHT, settings.cpuRequestMillicores);
    const tenant = { node, settings, weight, wantedMillicores: 0, grantedMillicores: Infinity, onGrant: () => {} };
    node.add(tenant);
    this.tenants.set(member, tenant);
    this.changes++;
  }

  remove(member: Member): void {
    const tenant = this.tenants.get(member);
    tenant?.node.remove(tenant);
    this.tenants.delete(member);
    this.changes++;
  }

  want(member: Member, slots: number): void {
    const tenant = this.tenants.get(member) as Tenant;
    const { steadyMillicores, perSlotMillicores } = podCpuOf(tenant.settings);
    const millicores = steadyMillicores + Math.min(slots, usefulSlots(tenant.settings)) * perSlotMillicores;
    if (millicores !== tenant.wantedMillicores) this.changes++;
    tenant.node.want(tenant, millicores);
  }

  /** The member's settings, with the limit that its node now sets. */
  settingsFor(member: Member): WorkerSettings {
    const { node, settings, weight, wantedMillicores, grantedMillicores } = this.tenants.get(member) as Tenant;
    const { steadyMillicores, perSlotMillicores } = podCpuOf(settings);
    const slotsIn = (millicores: number): number => (millicores - steadyMillicores) / perSlotMillicores;
    const sure = (node.millicores * weight) / node.weight;
    // The other pods have peaks too, so one cannot count on all that is spare. This share of it slows a pod about as
    // much as sharing one pool does, by Erlang's formula.
    const spare = Math.max(0, node.millicores - node.wantedMillicores) / Math.sqrt(Math.sqrt(node.claims.length));
    const most = Math.max(sure, Math.min(grantedMillicores, wantedMillicores + spare));
    const wanted = slotsIn(wantedMillicores);
    const mattersBelow = Math.min(usefulSlots(settings), wanted + FAR * Math.sqrt(wanted) + 1);
    if (settings.perSlot.cpuMillicores === 0 || !(slotsIn(most) < mattersBelow)) return settings;
    const step = spare > 0 ? STEP.spare : STEP.short;
    const slots = Math.max(FEWEST_SLOTS, slotsIn(sure * step ** Math.round(Math.log(most / sure) / Math.log(step))));
    return slots < mattersBelow ? this.narrow(settings, slots) : settings;
  }

  private narrow(settings: WorkerSettings, slots: number): WorkerSettings {
    const maxCpuMillicores = Math.ceil(settings.idle.cpuMillicores + slots * settings.perSlot.cpuMillicores - 1e-6);
    const known = this.narrowed.get(settings) ?? new Map<number, WorkerSettings>();
    const narrowed = known.get(maxCpuMillicores) ?? { ...settings, maxCpuMillicores };
    this.narrowed.set(settings, known.set(maxCpuMillicores, narrowed));
    return narrowed;
  }
}
