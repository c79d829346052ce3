/** The requests that the library answers in `src/playground`, and its replies. */

import type { CompletionItem, Position, Range, TextEdit } from "vscode-languageserver-types";
import type { Figure, Frame } from "../../../src/output/picture/painter.js";

export interface Job {
  rules: string;
  input: string;
  params: Record<string, string>;
  seed: string;
  /** Counted from 1. */
  case: number;
  /** A name or an expression, or empty for what the file shows by itself. */
  show: string;
}

/** Lines and columns are counted from 1, in characters. */
export interface Place {
  pane: "rules" | "input";
  start: [line: number, column: number];
  end: [line: number, column: number];
  label: string;
}

export interface Problem {
  severity: "error" | "warning";
  /** Its section in the manual, unless the page itself has found it. */
  code?: string;
  message: string;
  help: string;
  places: Place[];
  /** It is mended under Input: in the text, a param or the seed. */
  isInInput?: boolean;
  fix?: { title: string; range: Range; text: string } | null;
}

export interface Example {
  name: string;
  input: string;
  seed: string;
  params: Record<string, string>;
}

export interface RuleFile {
  params: { name: string; type: string; value: string }[];
  examples: Example[];
  readsGrid: boolean;
  plan: string;
}

export interface Analysis {
  /** Semantic tokens, as the Language Server Protocol packs them. */
  tokens: number[];
  tokenTypes: string[];
  problems: Problem[];
  /** Null if the rules have an error. */
  file: RuleFile | null;
}

export interface Bundled {
  name: string;
  topic: string;
  about: string;
  rules: string;
}

export interface Picture {
  figure: Figure;
  frame: Frame;
}

export interface Sketch extends Picture {
  size: [layers: number, rows: number, cols: number];
  isResizable: [rows: boolean, cols: boolean];
  brushes: { word: string; kind: string; shade: number }[];
}

export interface Printed {
  /** What is new since the last reply. */
  text: string;
  cases: number;
  time: number;
  isOver: boolean;
  problems: Problem[];
}

export interface Viewed {
  /** What the file shows by itself, and then all else that can be shown by name. */
  subjects: string[];
  choices: string[];
}

/** How far a run is known. The times of a search's wave are its costs, in order. */
export interface Extent {
  end: number;
  isOver: boolean;
}

/** A width and a height, in CSS pixels. */
export type Room = [number, number];

type At = { rules: string; at: Position };

/** For each request, what it takes and what it gives. */
export interface Requests {
  gallery: [Record<string, never>, Bundled[]];
  analyse: [{ rules: string }, Analysis];
  hover: [At, { contents: { value: string }; range: Range } | null];
  complete: [At, CompletionItem[]];
  format: [{ rules: string }, TextEdit[] | null];
  sketch: [{ job: Job; room: Room }, Sketch];
  paint: [{ job: Job; cells: number[]; word: string }, string];
  resize: [{ job: Job; rows: number; cols: number }, string];
  run: [{ job: Job }, null];
  print: [{ steps: number }, Printed];
  view: [{ job: Job }, Viewed];
  scout: [{ steps: number }, Extent];
  picture: [{ time: number; room: Room }, Picture & Extent & { time: number }];
  /** These two give what is downloaded: with a title, and at the size that suits the grid. */
  poster: [{ time: number; title: string }, Picture];
  svg: [{ time: number; title: string }, string];
  why: [{ job: Job; asked: { cell: number[]; time: number | null; all: boolean } }, string];
}

/** `crash` comes from the worker, when the library has trapped. */
export type Reply = { ok: unknown } | { problems: Problem[] } | { crash: string };
