/** The language server's answers, as CodeMirror extensions. The page has no grammar of its own. */

import { autocompletion, type CompletionResult } from "@codemirror/autocomplete";
import {
  EditorState,
  type Extension,
  type Range,
  StateEffect,
  StateField,
} from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  hoverTooltip,
  type Tooltip,
} from "@codemirror/view";
import { element, markdown, prose } from "./dom.ts";
import { offsetOf, positionOf } from "./editor.ts";
import type { Engine } from "./engine.ts";
import type { Analysis } from "./protocol.ts";

const NAME = /[\p{L}\p{N}_]*$/u;

const setColors = StateEffect.define<DecorationSet>();

/** Until the next analysis, the colours of the last move with the text. */
const colors = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, { effects, changes }) =>
    effects.find((effect) => effect.is(setColors))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

export function highlight(view: EditorView, { tokens, tokenTypes }: Analysis): void {
  const marks = tokenTypes.map((type) => Decoration.mark({ class: `token-${type}` }));
  const ranges: Range<Decoration>[] = [];
  for (let [at, line, character] = [0, 0, 0]; at < tokens.length; at += 5) {
    const [down = 0, right = 0, length = 0, type = 0] = tokens.slice(at, at + 4);
    line += down;
    character = down > 0 ? right : character + right;
    const from = offsetOf(view.state.doc, { line, character });
    const range = marks[type]?.range(from, from + length);
    if (range) ranges.push(range);
  }
  view.dispatch({ effects: setColors.of(Decoration.set(ranges)) });
}

/** If the server fails on a text, the check of that text says so, and these stay silent. */
export function language(engine: Engine): Extension {
  const at = ({ doc }: EditorState, offset: number) => ({
    rules: doc.toString(),
    at: positionOf(doc, offset),
  });
  const hover = hoverTooltip(async ({ state }, offset): Promise<Tooltip | null> => {
    const found = await engine.ask("hover", at(state, offset)).catch(() => null);
    if (!found) return null;
    const dom = element("div", { className: "hover" }, ...markdown(found.contents.value));
    const { start, end } = found.range;
    return {
      pos: offsetOf(state.doc, start),
      end: offsetOf(state.doc, end),
      create: () => ({ dom }),
    };
  });
  const completion = autocompletion({
    icons: false,
    override: [
      async (context): Promise<CompletionResult | null> => {
        const typed = context.matchBefore(NAME)?.text ?? "";
        if (!context.explicit && !/^\D/.test(typed)) return null;
        const items = await engine.ask("complete", at(context.state, context.pos)).catch(() => []);
        const options = items.map(({ label, detail, documentation: about }) => ({
          label,
          detail,
          info: () => (about ? element("div", {}, ...prose(String(about))) : null),
        }));
        // After a whole word, Enter is meant to end the line.
        const isWhole = !context.explicit && items.some((item) => item.label === typed);
        return isWhole ? null : { from: context.pos - typed.length, options };
      },
    ],
  });
  const comments = EditorState.languageData.of(() => [{ commentTokens: { line: "#" } }]);
  return [colors, hover, completion, comments];
}
