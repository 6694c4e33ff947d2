// An expectation with its outcome and cause, as the report and its what-if both show it.

import { formatTime } from "../../messages/format.js";
import type { Study } from "../../trials/study.js";
import type { Clock } from "../chart/panel.js";
import { describeCheck } from "../words/run-verdict.js";
import { type Content, type Html, html } from "./html.js";
import { badge } from "./parts.js";

export interface ShownCheck {
  text: string;
  passed: boolean;
  outcome: string;
  cause?: string;
  /** When it failed, and when the decision behind that was made. They are set only if the timeline shows that seed. */
  seconds?: number;
  decisionSeconds?: number;
  /** Whose panels show it, if there are several targets. */
  target?: string;
  /** The seed on which it failed, if the timeline shows another. */
  otherSeed?: number;
}

export function shownChecks({ scenario, summary, result, checks }: Study): ShownCheck[] {
  return checks.map((check) => {
    const { passed, outcome, cause, seed } = check;
    const whose = scenario.targets.length > 1 && outcome.target ? `${outcome.target}: ` : "";
    const shown = {
      text: outcome.expectation.text,
      passed,
      outcome: whose + describeCheck(check, summary.seeds, scenario),
    };
    if (passed) return shown;
    return seed === result.summary.seed
      ? {
          ...shown,
          cause: cause?.text,
          seconds: outcome.seconds ?? cause?.seconds,
          decisionSeconds: cause?.decisionSeconds,
          target: scenario.targets.length > 1 ? cause?.target : undefined,
        }
      : { ...shown, cause: cause?.text, otherSeed: seed };
  });
}

export function timeLink(clock: Clock, seconds: number, untilSeconds = seconds, target?: string): Html {
  return html`<a href="#timeline" data-seconds="${seconds}" data-until="${untilSeconds}"${target && html` data-target="${target}"`}>${formatTime(clock, seconds)}</a>`;
}

/** `more` follows the cause of a failure. */
export function checkItem(check: ShownCheck, clock: Clock, more?: Content): Html {
  const { text, passed, outcome, cause, seconds, decisionSeconds, otherSeed, target } = check;
  const linkTo = (at: number): Html => timeLink(clock, at, at, target);
  const links =
    decisionSeconds === undefined
      ? seconds !== undefined && html`<p>See it on the timeline at ${linkTo(seconds)}.</p>`
      : html`<p>See the decision at ${linkTo(decisionSeconds)}${seconds !== undefined && seconds !== decisionSeconds && html`, and the failure at ${linkTo(seconds)}`}.</p>`;
  const elsewhere =
    otherSeed !== undefined && html`<p>That was on seed ${otherSeed}. The timeline shows the first seed.</p>`;
  return html`<li>${badge(passed)}<div><code>${text}</code>
<p class="note">${outcome}</p>${!passed && [cause && html`<p>${cause}</p>`, links, elsewhere, more]}</div></li>\n`;
}
