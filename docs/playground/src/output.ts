/** What the file prints for the whole input, as the command would. */

import { byId, element } from "./dom.ts";
import { Engine, inLots, Refusal, TIME_LIMIT_MS } from "./engine.ts";
import type { Job } from "./protocol.ts";

/** A run that ends sooner replaces the last output at one go, with no flicker. */
const QUIET_MS = 150;
/** A browser lays out only the blocks of lines that are in sight. */
const BLOCK = /(?:[^\n]*\n){1,200}/g;

const engine = new Engine();
const text = byId("output-text", HTMLElement);

export interface Listeners {
  /** The last run's output is gone. */
  onClear(): void;
  onCases(count: number): void;
}

export function setStatus(status: string): void {
  byId("output-status", HTMLElement).textContent = status;
}

/** Throws whatever ends the run early. */
export async function print(job: Job, signal: AbortSignal, listeners: Listeners): Promise<void> {
  const started = performance.now();
  let [unshown, where, isCleared] = ["", "", false];
  const show = (status: string): void => {
    if (signal.aborted) return;
    if (!isCleared) {
      text.replaceChildren();
      listeners.onClear();
    }
    text.append(...(unshown.match(BLOCK) ?? []).map((lines) => element("span", {}, lines)));
    [unshown, isCleared] = ["", true];
    setStatus(status);
  };
  const ticker = setInterval(() => show(`Running${where}…`), QUIET_MS);
  try {
    await engine.ask("run", { job }, signal);
    await inLots(async (steps) => {
      const lot = await engine.ask("print", { steps }, signal);
      unshown += lot.text;
      where = `, in step ${lot.time.toLocaleString("en")}`;
      if (lot.cases > 1) where += ` of case ${lot.cases}`;
      const isLate = !lot.isOver && performance.now() - started > TIME_LIMIT_MS;
      if (lot.isOver || isLate) listeners.onCases(lot.cases);
      if (lot.problems.length > 0) throw new Refusal(lot.problems);
      if (isLate) throw Refusal.tooLong(where);
      return lot.isOver;
    });
  } finally {
    clearInterval(ticker);
    show("");
  }
  if (!text.hasChildNodes()) setStatus("The file prints nothing.");
}
