// The test runner already keeps every core busy, and a second thread would only compile the same code again.
// Tests of several threads ask for them with --jobs.
require("node:os").availableParallelism = () => 1;
