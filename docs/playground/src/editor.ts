/** A CodeMirror editor that shows problems at their places. */

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { type Diagnostic, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import type { Position, TextEdit } from "vscode-languageserver-types";
import { byId, element, prose } from "./dom.ts";
import type { Place, Problem } from "./protocol.ts";

/** From a position of the Language Server Protocol. */
export function offsetOf(text: Text, { line, character }: Position): number {
  if (line >= text.lines) return text.length;
  const { from, to } = text.line(line + 1);
  return Math.min(from + character, to);
}

export function positionOf(text: Text, offset: number): Position {
  const line = text.lineAt(offset);
  return { line: line.number - 1, character: offset - line.from };
}

function rangeOf(text: Text, place: Place): { from: number; to: number } {
  const offset = ([number, column]: Place["start"]): number => {
    if (number > text.lines) return text.length;
    const line = text.line(number);
    return line.from + [...line.text].slice(0, column - 1).join("").length;
  };
  return { from: offset(place.start), to: offset(place.end) };
}

export class Editor {
  readonly view: EditorView;
  readonly #pane: Place["pane"];
  readonly #extensions: Extension;

  constructor(pane: Place["pane"], extensions: Extension, onEdit: (text: string) => void) {
    this.#pane = pane;
    this.#extensions = [
      extensions,
      lineNumbers(),
      highlightSpecialChars(),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap, ...lintKeymap]),
      EditorView.contentAttributes.of({ "aria-labelledby": `${pane}-heading` }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) onEdit(update.state.doc.toString());
      }),
    ];
    this.view = new EditorView({ parent: byId(`${pane}-editor`, HTMLElement) });
    // A list of problems that opens below must not cover the line that is being typed.
    new ResizeObserver(() => {
      if (this.view.hasFocus) this.view.dispatch({ scrollIntoView: true });
    }).observe(this.view.dom);
  }

  /** Begins another text, with nothing to undo. That is no edit. */
  open(doc: string): void {
    this.view.setState(EditorState.create({ doc, extensions: this.#extensions }));
    this.view.scrollDOM.scrollTo(0, 0);
  }

  /** Changes only the stretch that differs, so that the cursor and the scroll position stay. */
  replace(text: string, userEvent = "input.replace"): void {
    const old = this.view.state.doc.toString();
    if (old === text) return;
    const shorter = Math.min(old.length, text.length);
    let [from, kept] = [0, 0];
    while (from < shorter && old[from] === text[from]) from++;
    while (from + kept < shorter && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
    const insert = text.slice(from, text.length - kept);
    this.view.dispatch({ changes: { from, to: old.length - kept, insert }, userEvent });
  }

  apply({ range, newText }: TextEdit): void {
    const { doc } = this.view.state;
    const [before, after] = [offsetOf(doc, range.start), offsetOf(doc, range.end)];
    this.replace(doc.sliceString(0, before) + newText + doc.sliceString(after));
  }

  /** Underlines each problem whose first place is in this editor. */
  mark(problems: Problem[]): void {
    const { state } = this.view;
    const marks = problems.flatMap(({ places: [place], fix, ...problem }): Diagnostic[] => {
      if (place?.pane !== this.#pane) return [];
      const lines = [problem.message, problem.help].filter(Boolean);
      const paragraphs = (): Node[] => lines.map((line) => element("p", {}, ...prose(line)));
      const mend = (): void => {
        const isCurrent = fix && this.view.state.doc === state.doc;
        if (isCurrent) this.apply({ range: fix.range, newText: fix.text });
      };
      const mark: Diagnostic = {
        ...rangeOf(state.doc, place),
        severity: problem.severity,
        message: problem.message,
        renderMessage: () => element("div", {}, ...paragraphs()),
        actions: fix ? [{ name: fix.title.replaceAll("`", ""), apply: mend }] : [],
      };
      return [mark];
    });
    this.view.dispatch(setDiagnostics(state, marks));
  }

  reveal(place: Place): void {
    const { from, to } = rangeOf(this.view.state.doc, place);
    this.view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.view.focus();
  }
}
