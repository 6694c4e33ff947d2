import type { InputRecord } from "../../engine/scenario.js";
import type { Problems } from "../../messages/problems.js";
import { type Distribution, meanSeconds } from "../../sim/distribution.js";
import { type Field, formatPath, type Path } from "../files/field.js";
import { essenceOf, withObjects } from "../manifest/essence.js";
import { formatAmount, type ResolvedParameter } from "./amounts.js";
import type { Files, ScenarioDocument } from "./document.js";
import { PARAMETERS, type Parameter, type RowsOf, type SectionName, type ValueOf } from "./parameters.js";

const LONGEST_SHOWN = 300;

/** What the steps that resolve a scenario share. */
export class Context {
  readonly inputs: InputRecord[] = [];
  readonly parameters: ResolvedParameter[] = [];
  readonly files: Files;
  /** Whether it simulates the work, and does not only replay a metric. */
  readonly closedLoop: boolean;

  constructor(
    readonly root: Field,
    readonly problems: Problems,
    private readonly document: ScenarioDocument,
  ) {
    this.files = document.files;
    this.closedLoop = root.get("load").present || root.get("stages").present;
  }

  /** A path is relative to the scenario file that holds it. One given with `--set` is relative to where the user stands. */
  pathOf(path: string, field: Field): string {
    const { file } = field.place;
    return this.document.paths.includes(file) ? this.files.pathFrom(file, path) : path;
  }

  record(key: string, value: string, origin: InputRecord["origin"], guess = false): void {
    if (!this.inputs.some((input) => input.key === key))
      this.inputs.push({ key, value, origin, ...(guess && { guess }) });
  }

  /** Lists a value that the scenario, or a flag, states. */
  recordStated(field: Field, key = formatPath(field.path)): void {
    const text =
      typeof field.value === "object" ? JSON.stringify(withObjects(field.value, essenceOf)) : String(field.value);
    const shown = text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}...` : text;
    this.record(key, shown, originOf(field), isMarkedGuess(field));
  }

  /** `owner` is the mapping that holds the section: the root, a stage, a target or a metric. */
  section<S extends SectionName>(
    name: S,
    stated: Stated<S> | undefined,
    owner: Owner = this.ownerAt(this.root),
  ): ParameterSection<S> {
    return new ParameterSection<S>(name, stated ?? {}, owner, this);
  }

  inputKey({ inputPath }: Owner, ...path: Path): string {
    return formatPath([...inputPath, ...path]);
  }

  ownerAt(field: Field, inputPath = field.path): Owner {
    return { layers: [field], home: field, inputPath };
  }
}

/** Whose settings they are. */
export interface Owner {
  /** Where a key may be stated, the first that has it winning: a target's entry, its stage, the root. */
  layers: Field[];
  /** Where a key that none of them states would go. */
  home: Field;
  /** What its keys start with in the list of inputs. */
  inputPath: Path;
}

function fieldOf({ layers, home }: Owner, path: Path): Field {
  return layers.map((layer) => layer.get(...path)).find(({ present }) => present) ?? home.get(...path);
}

type Stated<S extends SectionName> = { [K in keyof RowsOf<S>]?: ValueOf<RowsOf<S>[K]> };
type Resolved<Row> = Row extends { default: unknown } | { required: true } ? ValueOf<Row> : ValueOf<Row> | undefined;

interface Sources<T> {
  /** What the manifests say. It comes after the scenario, and before any default. */
  manifest?: T;
  /** What a recording shows. It comes next. */
  recording?: T;
  /** In place of the row's own, for a default that depends on other settings. */
  default?: T;
  /** In place of the row's own. */
  guess?: boolean;
  /** With false, it is left out of the list of inputs unless the scenario states it. */
  listed?: boolean;
}

/** The keys of one section of the table of parameters, as one owner has them. */
export class ParameterSection<S extends SectionName> {
  constructor(
    private readonly name: S,
    private readonly stated: Stated<S>,
    private readonly owner: Owner,
    private readonly context: Context,
  ) {}

  field(key: keyof RowsOf<S> & string, ...below: Path): Field {
    return fieldOf(this.owner, [...PARAMETERS[this.name].path, key, ...below]);
  }

  inputKey(key: keyof RowsOf<S> & string, ...below: Path): string {
    return this.context.inputKey(this.owner, ...PARAMETERS[this.name].path, key, ...below);
  }

  /** The scenario's value, else the manifest's, else the default; and a line in the list of inputs either way. */
  get<K extends keyof RowsOf<S> & string>(
    key: K,
    sources: Sources<ValueOf<RowsOf<S>[K]>> & { default: NonNullable<ValueOf<RowsOf<S>[K]>> },
  ): ValueOf<RowsOf<S>[K]>;
  get<K extends keyof RowsOf<S> & string>(key: K, sources?: Sources<ValueOf<RowsOf<S>[K]>>): Resolved<RowsOf<S>[K]>;
  get(key: keyof RowsOf<S> & string, sources: Sources<unknown> = {}): unknown {
    const { context } = this;
    const row = this.rowOf(key);
    const [field, input, stated] = [this.field(key), this.inputKey(key), this.stated[key]];
    const fallback = sources.default ?? row.default;
    const value = stated ?? sources.manifest ?? sources.recording ?? fallback;
    const found = (["manifest", "recording"] as const).find((source) => sources[source] !== undefined);
    const origin = stated === undefined ? (found ?? "default") : originOf(field);
    const guess = stated === undefined ? (sources.guess ?? (!found && row.guess)) === true : isMarkedGuess(field);
    if (stated !== undefined) context.recordStated(field, input);
    else if (sources.listed !== false) context.record(input, formatAmount(row.unit, value), origin, guess);
    this.note(key, typeof value === "number" ? value : undefined, origin, guess);
    return value;
  }

  /** Makes an amount known to the commands that try other values, without a line in the list of inputs. */
  note(
    key: keyof RowsOf<S> & string,
    amount: number | Distribution | undefined,
    origin: InputRecord["origin"],
    guess: boolean,
  ): void {
    const { unit, range } = this.rowOf(key);
    if (!unit) return;
    const { parameters } = this.context;
    const { path, value: written } = this.field(key);
    const input = this.inputKey(key);
    const value = typeof amount === "object" ? { value: meanSeconds(amount), distribution: amount } : { value: amount };
    const name = [...PARAMETERS[this.name].path, key].join(".");
    const known = parameters.findIndex((each) => each.input === input);
    parameters[known < 0 ? parameters.length : known] = {
      name,
      path,
      input,
      unit,
      range,
      written,
      origin,
      guess,
      ...value,
    };
  }

  /** Adds its distribution to an amount that `get` has given. */
  noteDistribution(key: keyof RowsOf<S> & string, distribution: Distribution): void {
    const known = this.context.parameters.find(({ input }) => input === this.inputKey(key));
    if (known) this.note(key, distribution, known.origin, known.guess);
  }

  private rowOf(key: string): Parameter {
    return Reflect.get(PARAMETERS[this.name].rows, key);
  }
}

/** Whether a stated value came from the scenario or from a flag. */
export function originOf(...fields: Field[]): "flag" | "scenario" {
  return fields.some(({ present, place }) => present && place.file.startsWith("--")) ? "flag" : "scenario";
}

/** Whether the comment on the key's own line starts with the word "guess". */
export function isMarkedGuess(field: Field): boolean {
  return field.present && /^\s*guess/i.test(field.origin.commentAt?.(field.path) ?? "");
}
