/** The least whole number above `fails`, up to `holds`, that holds. Neither end is tried. */
export async function leastThatHolds(
  fails: number,
  holds: number,
  test: (value: number) => Promise<boolean>,
): Promise<number> {
  let [low, high] = [fails, holds];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (await test(middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** The same with no known upper end: it doubles from `first` up to `most`. Undefined if none holds. */
export async function leastFrom(
  first: number,
  most: number,
  test: (value: number) => Promise<boolean>,
): Promise<number | undefined> {
  for (let [fails, value] = [0, Math.min(most, Math.max(1, first))]; fails < most; ) {
    if (await test(value)) return leastThatHolds(fails, value, test);
    [fails, value] = [value, Math.min(most, value * 2)];
  }
  return undefined;
}
