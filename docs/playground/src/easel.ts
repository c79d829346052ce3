/** The input as a grid to paint. Each stroke is an edit of the input's text, and is undone as one. */

import { undo } from "@codemirror/commands";
import { Board, bare } from "./board.ts";
import { byId, element, onClick, prose, setValue } from "./dom.ts";
import type { Editor } from "./editor.ts";
import { attempt, coalesced, Engine } from "./engine.ts";
import { announce } from "./problems.ts";
import type { Problem, Sketch } from "./protocol.ts";
import { jobOf, type Store } from "./state.ts";

const panel = byId("easel", HTMLElement);
const tools = byId("paint-tools", HTMLElement);
const brushes = byId("brushes", HTMLFieldSetElement);
const note = byId("paint-note", HTMLElement);
const sides = [byId("rows", HTMLInputElement), byId("cols", HTMLInputElement)] as const;

function brush(): string | undefined {
  return brushes.querySelector<HTMLInputElement>(":checked")?.value;
}

export class Easel {
  readonly #store: Store;
  readonly #editor: Editor;
  readonly #engine = new Engine();
  readonly #board = new Board("input-canvas", () => this.refresh());
  #shownBrushes = "";
  /** Where the pointer last was, while it is down. */
  #pointer: [number, number] | null = null;
  /** The stroke has changed the text already. */
  #isBegun = false;
  /** The changes that are still to be made, one after the other. */
  #changes: Promise<void> = Promise.resolve();

  constructor(store: Store, editor: Editor) {
    this.#store = store;
    this.#editor = editor;
    const board = this.#board;
    board.canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      board.canvas.setPointerCapture(event.pointerId);
      board.selected = -1;
      // A problem that comes or goes below must not move the cells under the pointer.
      panel.style.flex = `0 0 ${panel.getBoundingClientRect().height}px`;
      this.#stroke(event);
    };
    board.canvas.onpointermove = (event) => this.#pointer && this.#stroke(event);
    board.canvas.onlostpointercapture = () => {
      this.#pointer = null;
      panel.style.flex = "";
    };
    board.canvas.onkeydown = (event) => {
      const { key, shiftKey, ctrlKey, metaKey } = event;
      if (key === "z" && (ctrlKey || metaKey)) undo(editor.view);
      else if (key === "Enter" || key === " ") this.#paint([board.selected], true);
      else if (!board.steer(event)) return;
      else if (shiftKey) this.#paint([board.selected], false);
      event.preventDefault();
    };
    for (const side of sides) side.onchange = () => this.#resize();
    onClick("undo", () => undo(editor.view));
  }

  readonly refresh = coalesced(async () => {
    const { state } = this.#store;
    if (!state.isPainting) return;
    const sketched = this.#engine.ask("sketch", { job: jobOf(state), room: this.#board.room });
    await attempt(
      sketched.then((sketch) => this.#show(sketch)),
      (problems) => this.#show(null, problems),
    );
  });

  #show(sketch: Sketch | null, [problem]: Problem[] = []): void {
    const board = this.#board;
    const why = problem ? `Nothing to paint: ${problem.message}.` : "";
    note.replaceChildren(...(why ? prose(why) : []));
    if (problem?.isInInput) note.append(element("p", {}, ...prose(problem.help)));
    tools.hidden = !sketch;
    board.canvas.parentElement?.toggleAttribute("hidden", !sketch);
    board.picture = sketch && { figure: bare(sketch.figure), frame: sketch.frame };
    board.draw();
    if (!sketch) return;
    sides.forEach((side, axis) => {
      side.disabled = !sketch.isResizable[axis];
      if (side !== document.activeElement) setValue(side, String(sketch.size[axis + 1]));
    });
    this.#showBrushes(sketch);
  }

  #showBrushes({ brushes: all, figure: { colors, inks } }: Sketch): void {
    const shown = JSON.stringify([all, colors]);
    if (shown === this.#shownBrushes) return;
    this.#shownBrushes = shown;
    const chosen = all.find(({ word }) => word === brush()) ?? all.at(-1);
    const labels = all.map(({ word, kind, shade }) => {
      const checked = word === chosen?.word;
      const radio = element("input", { type: "radio", name: "brush", value: word, checked });
      radio.ariaLabel = `${kind} ${word}`;
      const swatch = element("samp", {}, word);
      Object.assign(swatch.style, { background: colors[shade], color: inks[shade] });
      // The many values of one kind stand close together, without its name.
      const name = all.filter((other) => other.shade === shade).length > 2 ? "" : kind;
      return element("label", { className: name && "named", title: kind }, radio, swatch, name);
    });
    brushes.replaceChildren(...labels);
  }

  /** Paints every cell on the way from the pointer's last place, however fast it has moved. */
  #stroke({ clientX: x, clientY: y }: PointerEvent): void {
    const [lastX, lastY] = this.#pointer ?? [x, y];
    const length = Math.ceil(Math.hypot(x - lastX, y - lastY));
    const cells = Array.from({ length: length + 1 }, (_, nth) => {
      const share = nth / Math.max(length, 1);
      return this.#board.cellAt(lastX + share * (x - lastX), lastY + share * (y - lastY));
    });
    const isNew = !this.#pointer;
    if (isNew || cells.some((cell) => cell !== cells[0])) this.#paint([...new Set(cells)], isNew);
    this.#pointer = [x, y];
  }

  #paint(touched: number[], isNew: boolean): void {
    const [cells, word] = [touched.filter((cell) => cell >= 0), brush()];
    if (cells.length === 0 || word === undefined) return;
    this.#change(isNew, () =>
      this.#engine.ask("paint", { job: jobOf(this.#store.state), cells, word }),
    );
  }

  #resize(): void {
    const [rows = 1, cols = 1] = sides.map((side) =>
      Math.min(Math.max(Math.floor(Number(side.value)), 1), 1e6),
    );
    this.#change(true, () =>
      this.#engine.ask("resize", { job: jobOf(this.#store.state), rows, cols }),
    );
  }

  #change(isNew: boolean, newText: () => Promise<string>): void {
    const { state } = this.#store;
    const change = async (): Promise<void> => {
      const before = state.input;
      if (isNew) this.#isBegun = false;
      const text = await newText();
      // Meanwhile the text may have been edited, or another file opened.
      if (state !== this.#store.state || before !== state.input) return;
      // CodeMirror's history joins this sort of event to the one before, however far apart they are.
      this.#editor.replace(text, this.#isBegun ? "input.type.compose" : "input.paint");
      this.#isBegun ||= text !== before;
    };
    this.#changes = this.#changes.then(() => attempt(change(), announce));
  }
}
