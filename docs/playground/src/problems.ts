/** Errors and warnings as a list, with buttons that lead to their places, fixes and pages. */

import { element, notice, prose } from "./dom.ts";
import { openError } from "./manual.ts";
import type { Place, Problem } from "./protocol.ts";

export interface Remedies {
  reveal(place: Place): void;
  mend(fix: NonNullable<Problem["fix"]>): void;
}

function link(onclick: () => void, ...text: (Node | string)[]): HTMLElement {
  return element("button", { className: "link", onclick }, ...text);
}

export function listed(problems: Problem[], remedies?: Remedies): HTMLElement[] {
  return problems.map(({ severity, code, message, help, places, fix }) => {
    const buttons: HTMLElement[] = [];
    if (remedies) {
      if (fix)
        buttons.push(element("button", { onclick: () => remedies.mend(fix) }, ...prose(fix.title)));
      for (const place of places) {
        const label = `${place.pane}, line ${place.start[0]}${place.label && `: ${place.label}`}`;
        buttons.push(link(() => remedies.reveal(place), ...prose(label)));
      }
      if (code) buttons.push(link(() => openError(code), `about ${code}`));
    }
    return element(
      "div",
      { className: `problem ${severity}` },
      element("p", {}, element("strong", {}, `${severity}: `), ...prose(message)),
      element("p", { className: "help" }, ...prose(help)),
      element("p", { className: "remedies" }, ...buttons),
    );
  });
}

/** For a failure that belongs to no pane. */
export function announce([first]: Problem[]): void {
  if (first) notice(`${first.message}; ${first.help}`.replaceAll("`", ""));
}
