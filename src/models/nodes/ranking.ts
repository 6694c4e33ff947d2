/** A binary heap whose members can move or leave, so that the first is found without a search. */
export class Ranking<T> {
  private readonly members: T[] = [];
  private readonly places = new Map<T, number>();

  constructor(private readonly before: (a: T, b: T) => boolean) {}

  get first(): T | undefined {
    return this.members[0];
  }

  /** Adds a member, or moves one whose rank has changed. */
  set(member: T): void {
    this.settle(member, this.places.get(member) ?? this.members.push(member) - 1);
  }

  delete(member: T): void {
    const place = this.places.get(member);
    if (place === undefined) return;
    this.places.delete(member);
    const last = this.members.pop() as T;
    if (last !== member) this.settle(last, place);
  }

  private settle(member: T, start: number): void {
    const { members, before } = this;
    let place = start;
    const swapWith = (other: number): void => {
      this.put(members[other], place);
      place = other;
    };
    while (place > 0 && before(member, members[(place - 1) >> 1])) swapWith((place - 1) >> 1);
    for (let child = 2 * place + 1; child < members.length; child = 2 * place + 1) {
      if (child + 1 < members.length && before(members[child + 1], members[child])) child++;
      if (!before(members[child], member)) break;
      swapWith(child);
    }
    this.put(member, place);
  }

  private put(member: T, place: number): void {
    this.members[place] = member;
    this.places.set(member, place);
  }
}
