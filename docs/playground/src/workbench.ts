/** Keeps the four panes in step with the state: an edit is checked, then run and shown. */

import { EditorView, keymap, placeholder } from "@codemirror/view";
import { byId, notice, onClick, setValue, tabs } from "./dom.ts";
import { type Draft, save, unsaved } from "./drafts.ts";
import { Easel } from "./easel.ts";
import { Editor } from "./editor.ts";
import { attempt, Engine, Latest } from "./engine.ts";
import { highlight, language } from "./language.ts";
import { print, setStatus } from "./output.ts";
import { Params } from "./params.ts";
import { Player } from "./player.ts";
import { announce, listed, type Remedies } from "./problems.ts";
import type { Problem, RuleFile } from "./protocol.ts";
import { jobOf, type State, type Store, stateOf } from "./state.ts";
import { listenToSubject, showCases, showSubject } from "./subject.ts";
import { tellWhy } from "./why.ts";

/** For the language's answers, which a long run must not hold up. */
export const engine = new Engine();

let draft: Draft = unsaved(stateOf({}));
/** Null while the rules have an error. */
let file: RuleFile | null = null;
/** By what has found them: the check of the rules, the output's run, and the run that is shown. */
const found: Record<"check" | "output" | "view", Problem[]> = { check: [], output: [], view: [] };
const latest = { check: new Latest(), output: new Latest(), view: new Latest() };

export const store: Store = {
  get state(): State {
    return draft.state;
  },
  edit(change): void {
    Object.assign(draft.state, change);
    save(draft, true);
    if (change.title === undefined) void refresh(change.rules !== undefined);
  },
  look(change): void {
    Object.assign(draft.state, change);
  },
};

const formatKey = keymap.of([{ key: "Shift-Alt-f", run: () => Boolean(format()) }]);
const editors = {
  rules: new Editor("rules", [language(engine), formatKey, EditorView.lineWrapping], (rules) =>
    store.edit({ rules }),
  ),
  input: new Editor("input", placeholder("The input, as the command would read it"), (input) =>
    store.edit({ input }),
  ),
};
const params = new Params(store.edit);
const easel = new Easel(store, editors.input);
const examples = byId("examples", HTMLSelectElement);
const title = byId("title", HTMLInputElement);
const showResult = tabs("result-tabs", () => {});
const showInput = tabs("input-tabs", (panel) => {
  store.look({ isPainting: panel === "easel" });
  void easel.refresh();
});
export const player = new Player(store, {
  onProblems: (problems) => report("view", problems),
  onRest: (time) => tellWhy(store.state, time),
  onChoose: () => showResult("why"),
});

/** On a phone, only one is on the screen. */
export function showPane(pane: string): void {
  document.body.dataset.pane = pane;
  for (const button of byId("panes", HTMLElement).querySelectorAll("button")) {
    button.ariaCurrent = String(button.value === pane);
  }
}

const remedies: Remedies = {
  reveal(place): void {
    showPane(place.pane);
    if (place.pane === "input") {
      store.look({ isPainting: false });
      showInput("input-editor");
    }
    editors[place.pane].reveal(place);
  },
  mend({ range, text }): void {
    // Until the check is done, the list is about an earlier text.
    if (latest.check.signal !== checked) return;
    editors.rules.apply({ range, newText: text });
    editors.rules.view.focus();
  },
};

/** Each problem is listed once, under the pane in which it is mended. */
function report(finder: keyof typeof found, problems: Problem[]): void {
  if (problems.length + found[finder].length === 0) return;
  found[finder] = problems;
  const { check, output, view } = found;
  const lists = {
    "rules-problems": check,
    "input-problems": output.filter((problem) => problem.isInInput),
    "output-problems": output.filter((problem) => !problem.isInInput),
    "run-problems": output.length > 0 ? [] : view,
  };
  for (const [id, list] of Object.entries(lists)) {
    byId(id, HTMLElement).replaceChildren(...listed(list, remedies));
  }
  editors.rules.mark([...check, ...output]);
  editors.input.mark(output);
}

/** Dims a pane that shows an earlier run. */
function setStale(pane: "run" | "results", isStale: boolean): void {
  byId(pane, HTMLElement).classList.toggle("stale", isStale);
}

/** The signal of the last check that was completed. */
let checked: AbortSignal | null = null;

async function check(signal: AbortSignal): Promise<void> {
  file = null;
  const analysis = await engine.ask("analyse", { rules: store.state.rules }, signal);
  [file, checked] = [analysis.file, signal];
  highlight(editors.rules.view, analysis);
  report("check", analysis.problems);
  if (!file) return;
  byId("plan", HTMLElement).textContent = file.plan;
  const heading = Object.assign(new Option("Use an example", ""), { hidden: true });
  examples.replaceChildren(
    heading,
    ...file.examples.map(({ name }, nth) => new Option(name || `example ${nth + 1}`)),
  );
  examples.hidden = file.examples.length === 0;
}

async function run(signal: AbortSignal): Promise<void> {
  const printing = print(jobOf(store.state), signal, {
    onClear: () => report("output", []),
    onCases: (count) => showCases(store.state, count),
  });
  await attempt(printing, (problems) => {
    report("output", problems);
    const isInInput = problems.some((problem) => problem.isInInput);
    setStatus(isInInput ? "The input has an error." : "The run has not finished.");
    // Whoever follows a cell may well be looking into this very error.
    if (!isInInput && !store.state.cell) showResult("output");
  });
}

async function view(signal: AbortSignal): Promise<void> {
  const opening = player.open(signal, (viewed) => {
    showSubject(store.state, viewed);
    report("view", []);
    setStale("run", false);
  });
  await attempt(opening, (problems) => {
    showSubject(store.state);
    report("view", problems);
    setStale("run", true);
  });
}

/** `aria-busy` lasts until all that an edit has set off is on the screen. */
async function refresh(hasNewRules: boolean): Promise<void> {
  const [output, shown] = [latest.output.renew(), latest.view.renew()];
  document.body.ariaBusy = "true";
  if (hasNewRules || latest.check.signal !== checked) {
    await attempt(check(latest.check.renew()), (problems) => report("check", problems));
  }
  if (output.aborted) return;
  setStale("results", !file);
  if (file) {
    params.show(file.params, store.state);
    examples.selectedIndex =
      1 + file.examples.findIndex(({ input }) => input === store.state.input);
    await Promise.all([run(output), shown.aborted || view(shown), easel.refresh()]);
  } else {
    report("output", []);
    report("view", []);
    setStale("run", true);
    setStatus("The rules have an error.");
  }
  if (!output.aborted) document.body.ariaBusy = "false";
}

async function format(): Promise<void> {
  const formatted = engine.ask("format", { rules: store.state.rules }, latest.check.signal);
  const apply = (edits: Awaited<typeof formatted>): void => {
    if (!edits) notice("Mend the errors first.");
    else if (edits[0]) editors.rules.apply(edits[0]);
  };
  await attempt(formatted.then(apply), announce);
}

export function open(next: Draft): void {
  draft = next;
  const { state } = draft;
  save(draft, false);
  setValue(title, state.title);
  editors.rules.open(state.rules);
  editors.input.open(state.input);
  for (const id of ["output-text", "plan"]) byId(id, HTMLElement).replaceChildren();
  examples.hidden = true;
  params.show([], state);
  showCases(state, 1);
  showInput(state.isPainting ? "easel" : "input-editor");
  showResult(state.cell ? "why" : "output");
  tellWhy({ ...state, cell: null }, null);
  player.clear();
  void easel.refresh();
  void refresh(true);
}

examples.onchange = () => {
  const example = file?.examples[examples.selectedIndex - 1];
  if (!example) return;
  if (draft.key && file?.examples.every(({ input }) => input !== store.state.input)) {
    draft = unsaved({ ...store.state });
    notice("The version with your own input is kept under Examples.");
  }
  editors.input.replace(example.input);
  store.edit({ params: example.params, seed: example.seed, case: 1, time: null, cell: null });
};
title.oninput = () => store.edit({ title: title.value });
onClick("format", format);
listenToSubject((change) => {
  store.look(change);
  if (file) void view(latest.view.renew());
  void easel.refresh();
});
// How a run is looked at changes with every frame, so it is noted only as the page goes.
document.addEventListener("visibilitychange", () => draft.state.rules && save(draft, false));
