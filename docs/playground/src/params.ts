/** A field for each param, and one for the seed. An empty field leaves the file's own value. */

import { byId, element, onClick, setValue } from "./dom.ts";
import type { RuleFile } from "./protocol.ts";
import type { State } from "./state.ts";

const list = byId("params", HTMLElement);
const seed = byId("seed", HTMLInputElement);

export class Params {
  readonly #edit: (change: Partial<State>) => void;
  #declared = "";
  #fields = new Map<string, HTMLInputElement>();

  constructor(edit: (change: Partial<State>) => void) {
    this.#edit = edit;
    seed.oninput = () => edit({ seed: seed.value || "0" });
    onClick("reseed", () => {
      seed.value = String(Math.floor(Math.random() * 100_000));
      edit({ seed: seed.value });
    });
  }

  show(params: RuleFile["params"], state: State): void {
    if (this.#declared !== JSON.stringify(params)) {
      this.#declared = JSON.stringify(params);
      this.#fields.clear();
      list.replaceChildren(...params.map((param) => this.#labelled(param)));
    }
    const given = new Map(Object.entries(state.params));
    for (const [name, field] of this.#fields) setValue(field, given.get(name) ?? "");
    if ((seed.value || "0") !== state.seed) seed.value = state.seed;
  }

  #labelled({ name, type, value }: RuleFile["params"][number]): HTMLElement {
    const field = element("input", { placeholder: value, title: type, spellcheck: false });
    field.autocapitalize = "off";
    field.oninput = () => {
      const given = [...this.#fields].filter(([, each]) => each.value !== "");
      this.#edit({ params: Object.fromEntries(given.map(([key, each]) => [key, each.value])) });
    };
    this.#fields.set(name, field);
    return element("label", {}, name, field);
  }
}
