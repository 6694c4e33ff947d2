/** A line that calls hpa-sim, with its here-document if it has one. */
const COMMAND = /^(?:npx )?hpa-sim (?:.*<<'EOF'.*\n[\s\S]*?^EOF$|.*)/gm;

/** Each `sh` block of a page that calls hpa-sim or shows output. Its output is the `text` block directly below it. */
export function examplesIn(markdown: string): { commands: string[]; shown?: string }[] {
  const blocks = markdown.matchAll(/^```sh\n(.*?)^```\n(?:\n*```text\n(.*?)^```)?/gms);
  return [...blocks]
    .map(([, script, shown]) => ({ commands: script.replaceAll("\\\n", "").match(COMMAND) ?? [], shown }))
    .filter(({ commands, shown }) => commands.length > 0 || shown !== undefined);
}

/**
 * Returns `shown` if it is a true copy of `printed`, and otherwise `printed`, so that a failed test shows the difference.
 * A line of `...` stands for any number of lines, and `...` within a line for any text in that line.
 */
export function abridged(printed: string, shown: string): string {
  const real = printed.replace(/ +$/gm, "").trimEnd();
  const literal = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const lines = shown
    .trimEnd()
    .split("\n")
    .map((line) => (line.trim() === "..." ? "(?:.*\\n)*?" : `${line.split("...").map(literal).join(".*")}\\n`));
  return new RegExp(`^${lines.join("")}$`).test(`${real}\n`) ? shown.trimEnd() : real;
}
