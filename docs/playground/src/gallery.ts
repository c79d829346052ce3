/** What there is to start from: the user's drafts, and the bundled files with a picture of each. */

import { paint } from "../../../src/output/picture/painter.js";
import welcome from "../welcome.rules";
import { bare } from "./board.ts";
import { byId, element, onClick } from "./dom.ts";
import { type Draft, discard, drafts, unsaved } from "./drafts.ts";
import { attempt, Engine } from "./engine.ts";
import { announce } from "./problems.ts";
import type { Bundled } from "./protocol.ts";
import { jobOf, type State, stateOf } from "./state.ts";

const about = (rules: string): string => /^# *(.*)/m.exec(rules)?.[1] ?? "";

export const WELCOME: Bundled = {
  name: "welcome",
  topic: "Start here",
  about: about(welcome),
  rules: welcome,
};
const BLANK: State = stateOf({
  rules: "read grid of chars\n\ncell empty = '.'\ncell full = '#'\n\nprint count(full)\n",
  input: `${".".repeat(12)}\n`.repeat(8),
  isPainting: true,
});
/** A picture shows a run part of the way through its first so many steps. */
const PICTURED_STEPS = 200;

const dialog = byId("gallery", HTMLDialogElement);
const own = element("div");

/** A bundled file, on its first example. */
export async function stateOfBundled(engine: Engine, { name, rules }: Bundled): Promise<State> {
  const { file } = await engine.ask("analyse", { rules });
  return stateOf({ ...file?.examples[0], title: name, rules, isPainting: file?.readsGrid });
}

async function drawPicture(
  engine: Engine,
  file: Bundled,
  canvas: HTMLCanvasElement,
): Promise<void> {
  await engine.ask("view", { job: jobOf(await stateOfBundled(engine, file)) });
  const { end } = await engine.ask("scout", { steps: PICTURED_STEPS });
  const { figure, frame } = await engine.ask("poster", { time: Math.floor(end * 0.45), title: "" });
  const cells = bare(figure);
  const pixelsPerUnit = 144 / Math.max(cells.width, cells.height);
  paint(canvas, cells, { ...frame, labels: [] }, { pixelsPerUnit });
}

function shelf(heading: string, items: HTMLElement[]): HTMLElement[] {
  return items.length > 0 ? [element("h3", {}, heading), element("ul", {}, ...items)] : [];
}

function card(title: string, text: string, open: () => void, ...picture: Node[]): HTMLElement {
  const onclick = (): void => {
    dialog.close();
    open();
  };
  const parts = [...picture, element("strong", {}, title), element("span", {}, text)];
  return element(
    "button",
    { className: picture.length > 0 ? "card" : "card plain", onclick },
    ...parts,
  );
}

export function offerGallery(engine: Engine, open: (draft: Draft) => void): void {
  const showDrafts = (): void => {
    const items = drafts().map((draft) => {
      const { title } = draft.state;
      const onclick = (): void => {
        if (confirm(`Delete “${title}”?`)) discard(draft);
        showDrafts();
      };
      const when = new Date(draft.savedAt).toLocaleString([], {
        dateStyle: "medium",
        timeStyle: "short",
      });
      const remove = element("button", { className: "quiet", onclick }, "Delete");
      return element(
        "li",
        {},
        card(title || "untitled", when, () => open(draft)),
        remove,
      );
    });
    own.replaceChildren(...shelf("Your work, kept in this browser", items));
  };

  const showBundled = async (): Promise<void> => {
    const all = [WELCOME, ...(await engine.ask("gallery", {}))];
    const files = all.map((file) => ({ file, canvas: element("canvas") }));
    const item = ({ file, canvas }: (typeof files)[number]): HTMLElement => {
      const choose = async (): Promise<void> => open(unsaved(await stateOfBundled(engine, file)));
      return element("li", {}, card(file.name, file.about, choose, canvas));
    };
    const shelves = [...new Set(all.map((file) => file.topic))].flatMap((topic) =>
      shelf(topic, files.filter(({ file }) => file.topic === topic).map(item)),
    );
    byId("shelves", HTMLElement).replaceChildren(own, ...shelves);
    const painter = new Engine();
    for (const { file, canvas } of files)
      await attempt(drawPicture(painter, file, canvas), () => {});
    painter.close();
  };

  let isFilled = false;
  onClick("open-gallery", () => {
    showDrafts();
    dialog.showModal();
    if (!isFilled) void attempt(showBundled(), announce);
    isFilled = true;
  });
  onClick("new-file", () => open(unsaved({ ...BLANK })));
}
