/** The story of the chosen cell. It has a worker of its own, since a long run is slow to follow. */

import { byId, element } from "./dom.ts";
import { attempt, Engine, Latest } from "./engine.ts";
import { listed } from "./problems.ts";
import { jobOf, type State } from "./state.ts";

/** How the library ends a line that stands for several. */
const FOLDED = "; `--all` tells each";

const engine = new Engine();
const latest = new Latest();
const panel = byId("why", HTMLElement);

export function tellWhy(state: State, time: number | null, all = false): void {
  const signal = latest.renew();
  if (!state.cell) {
    const hint = "Click a cell of the run to learn why it changed, or why it did not.";
    panel.replaceChildren(element("p", { className: "note" }, hint));
    return;
  }
  const show = (story: string): void => {
    const onclick = (): void => tellWhy(state, time, true);
    const unfold = (): Node => element("button", { className: "link", onclick }, "show all");
    const parts = story.split(FOLDED).flatMap((part, nth) => (nth ? [": ", unfold(), part] : part));
    panel.replaceChildren(element("pre", {}, ...parts));
  };
  const told = engine.ask(
    "why",
    { job: jobOf(state), asked: { cell: state.cell, time, all } },
    signal,
  );
  void attempt(told.then(show), (problems) => panel.replaceChildren(...listed(problems)));
}
