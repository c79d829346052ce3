/** A figure on a canvas that fills its pane, with a cell that the pointer or the keys have chosen. */

import { cellAt, DARK, type Figure, LIGHT, paint } from "../../../src/output/picture/painter.js";
import { byId } from "./dom.ts";
import type { Picture, Room } from "./protocol.ts";
import { isDark } from "./theme.ts";

/** A figure with little in it is enlarged no more than this. */
const MOST_ZOOM = 1.25;

/** Only the cells, without the caption, the numbers and the legend around them. */
export function bare(figure: Figure): Figure {
  const { cells } = figure;
  const [left = 0, top = 0] = cells.layers[0] ?? [];
  const layers = cells.layers.map(([x, y]): [number, number] => [x - left + 1, y - top + 1]);
  const reach = (axis: 0 | 1): number => Math.max(...layers.map((corner) => corner[axis])) + 2;
  const shift = cells.isFirstRowShifted === null ? 0 : 0.5;
  return {
    ...figure,
    width: Math.ceil(reach(0) + (cells.cols + shift) * cells.width),
    height: Math.ceil(reach(1) + (cells.rows - 1) * cells.pitch + cells.height),
    cells: { ...cells, layers },
    boxes: [],
    texts: [],
    caption: null,
  };
}

export class Board {
  readonly canvas: HTMLCanvasElement;
  picture: Picture | null = null;
  /** A cell's place in reading order, or -1. */
  selected = -1;
  readonly #pane: HTMLElement;

  constructor(id: string, onResize: () => void) {
    this.canvas = byId(id, HTMLCanvasElement);
    this.#pane = this.canvas.parentElement ?? this.canvas;
    new ResizeObserver(() => {
      this.draw();
      if (this.#pane.clientWidth > 0) onResize();
    }).observe(this.#pane);
    addEventListener("themechange", () => this.draw());
  }

  get room(): Room {
    return [this.#pane.clientWidth, this.#pane.clientHeight];
  }

  draw(): void {
    const [{ canvas, picture, selected }, [width, height]] = [this, this.room];
    canvas.hidden = !picture;
    if (!picture || width === 0) return;
    const { figure, frame } = picture;
    const fit = Math.min(width / figure.width, height / figure.height, MOST_ZOOM);
    // A figure that nearly fills the pane is sharper at its own size.
    const zoom = fit > 1 && fit < MOST_ZOOM ? 1 : fit;
    const theme = isDark() ? DARK : LIGHT;
    paint(canvas, figure, frame, { theme, selected, pixelsPerUnit: zoom * devicePixelRatio });
    canvas.style.width = `${figure.width * zoom}px`;
    canvas.style.height = `${figure.height * zoom}px`;
  }

  /** The cell at a point of the window, or -1. */
  cellAt(x: number, y: number): number {
    if (!this.picture) return -1;
    const { left, top, width } = this.canvas.getBoundingClientRect();
    const units = this.picture.figure.width / width;
    return cellAt(this.picture.figure, (x - left) * units, (y - top) * units);
  }

  /** Moves the chosen cell if this is an arrow or a page key, and says whether it is one. */
  steer({ key }: KeyboardEvent): boolean {
    if (!this.picture) return false;
    const { rows, cols, layers } = this.picture.figure.cells;
    const col = this.selected % cols;
    const way = {
      ArrowLeft: col > 0 ? -1 : 0,
      ArrowRight: col < cols - 1 ? 1 : 0,
      ArrowUp: -cols,
      ArrowDown: cols,
      PageUp: -rows * cols,
      PageDown: rows * cols,
    }[key];
    if (way === undefined) return false;
    const next = this.selected < 0 ? 0 : this.selected + way;
    if (next >= 0 && next < layers.length * rows * cols) this.selected = next;
    this.draw();
    return true;
  }
}
