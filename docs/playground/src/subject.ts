/** The controls that choose what the run shows, and of which case. */

import { byId, setValue } from "./dom.ts";
import type { Viewed } from "./protocol.ts";
import type { State } from "./state.ts";

/** The value of the option that asks for an expression. No name looks like it. */
const OTHER = "…";

const list = byId("subject", HTMLSelectElement);
const expression = byId("expression", HTMLInputElement);
const caseField = byId("case", HTMLInputElement);

export function listenToSubject(choose: (change: Partial<State>) => void): void {
  list.onchange = () => {
    expression.hidden = list.value !== OTHER;
    if (!expression.hidden) expression.focus();
    choose({ show: expression.hidden ? list.value : expression.value.trim() });
  };
  expression.oninput = () => choose({ show: expression.value.trim() });
  caseField.oninput = () => {
    if (caseField.validity.valid && caseField.value) choose({ case: caseField.valueAsNumber });
  };
}

/** Without `viewed`, the run could not be opened, and the list stays as it was. */
export function showSubject({ show }: State, viewed?: Viewed): void {
  if (viewed || list.length === 0) {
    const names = viewed?.subjects ?? ["kind"];
    const options = names.map((name, nth) => new Option(name, nth === 0 ? "" : name));
    list.replaceChildren(...options, new Option("an expression…", OTHER));
  }
  const isListed = [...list.options].some((option) => option.value === show);
  expression.hidden = isListed && document.activeElement !== expression;
  list.value = expression.hidden ? show : OTHER;
  if (!expression.hidden && expression.value.trim() !== show) expression.value = show;
  const choices = viewed?.choices.join("; ");
  byId("choices", HTMLElement).textContent = choices ? `This is the run with ${choices}.` : "";
}

export function showCases(state: State, count: number): void {
  byId("case-label", HTMLElement).hidden = count < 2 && state.case === 1;
  caseField.max = String(Math.max(count, 1));
  setValue(caseField, String(state.case));
}
