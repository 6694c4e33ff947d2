// How much each part of the search may simulate.

export interface Effort {
  /** The points of the first look, for each axis. */
  surveyPerAxis: number;
  /** The most whole runs that the search spends on first looks. */
  mostRuns: number;
  /** Whether the guards' runs count against that. */
  countsGuards: boolean;
  /** The points that are tried together. */
  round: number;
  /** After a search on the most telling days: how many near misses go on to the whole scenario, and the runs to look further there. */
  nearMisses: number;
  wholeRuns: number;
  /** Whether the guards then run on the whole scenario too. */
  guardsOnWhole: boolean;
  finalists: number;
  leastFreshSeeds: number;
  /** Whether a finalist meets each guard's conditions on more than the first seed. */
  guardsOnAllSeeds: boolean;
  /** How many steps each way the safe range looks, and how often the winner may move to a neighbour found there. */
  reach: number;
  moves: number;
  /** Whether the safe range takes the fresh seeds too, once they have rejected a finalist. */
  widensRange: boolean;
}

export const FULL: Effort = {
  ...{
    surveyPerAxis: 4,
    mostRuns: 400,
    countsGuards: false,
    round: 8,
    nearMisses: 0,
    wholeRuns: 0,
    guardsOnWhole: true,
  },
  ...{ finalists: 4, leastFreshSeeds: 5, guardsOnAllSeeds: true, reach: 2, moves: 3, widensRange: true },
};

/** For many days. Chance plays a smaller part in so long a run, and each run is slow. */
export const LONG: Effort = {
  ...FULL,
  ...{ mostRuns: 300, countsGuards: true, round: 4, nearMisses: 3, wholeRuns: 16 },
  ...{ finalists: 2, guardsOnAllSeeds: false, reach: 1, moves: 1, widensRange: false },
};

/** For `scan`, which has many autoscalers to get through, and gives no safe range. This is for one that runs quickly. */
export const BRIEF: Effort = { ...FULL, surveyPerAxis: 3, mostRuns: 120, finalists: 2, reach: 0, moves: 1 };

/** The same, for one that does not. */
export const QUICK: Effort = {
  ...LONG,
  ...{
    surveyPerAxis: 2,
    mostRuns: 60,
    nearMisses: 0,
    wholeRuns: 0,
    guardsOnWhole: false,
    finalists: 1,
    leastFreshSeeds: 2,
    reach: 0,
  },
};
