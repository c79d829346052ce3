// @ts-check
// Plays the frames of a page that page.rs has written. It is joined with painter.js into one script.

import { cellAt, DARK, LIGHT, paint, positionOf } from "./painter.js";

/**
 * @typedef {object} Replay
 * @property {import("./painter.js").Figure} figure
 * @property {{ name: string, words: string[] | null }[]} readings `words` name the numbers of kinds.
 * @property {boolean} isSized The figure is to be shown pixel for pixel.
 * @property {number} framesASecond
 * @property {string} frames Lines of JSON, each a `Change`, compressed and in base64.
 *
 * @typedef {number | string | null} Entry
 *
 * @typedef {object} Change
 * @property {string} caption
 * @property {[skips: number[], values: Entry[]][]} columns The shades, the labels, and each reading.
 */

/** The run at one of its frames. */
class Reel {
  /** @param {Change[]} changes */
  constructor(changes) {
    this.changes = changes;
    this.at = 0;
    /** The first frame has changed every cell. */
    this.columns = (changes[0]?.columns ?? []).map(([, values]) => values);
  }

  get last() {
    return this.changes.length - 1;
  }

  get frame() {
    const [shades, labels] = /** @type {[number[], string[]]} */ (this.columns);
    return { caption: this.changes[this.at]?.caption ?? "", shades, labels };
  }

  /** @param {number} wanted */
  goTo(wanted) {
    while (this.at < Math.min(wanted, this.last)) this.swap(++this.at);
    while (this.at > Math.max(wanted, 0)) this.swap(this.at--);
  }

  /**
   * Swaps a change's values with the cells' own, so that doing it again takes it back.
   * @param {number} nth
   */
  swap(nth) {
    this.changes[nth]?.columns.forEach(([skips, values], number) => {
      const column = this.columns[number] ?? [];
      let cell = -1;
      skips.forEach((skip, at) => {
        cell += skip + 1;
        const old = column[cell] ?? null;
        column[cell] = values[at] ?? null;
        values[at] = old;
      });
    });
  }
}

/**
 * @param {string} packed
 * @returns {Promise<Change[]>}
 */
async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const lines = (await new Response(stream).text()).trimEnd().split("\n");
  return lines.map((line) => JSON.parse(line));
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

const canvas = element("figure", HTMLCanvasElement);
const playButton = element("play", HTMLButtonElement);
const scrub = element("scrub", HTMLInputElement);
/** @type {Replay} */
const { figure, readings, isSized, framesASecond, frames } = JSON.parse(
  element("replay", HTMLScriptElement).text,
);
const reel = new Reel(await unpack(frames));
const isDark = matchMedia("(prefers-color-scheme: dark)");
let selected = -1;
/** @type {number | undefined} */
let timer;

function values() {
  if (selected < 0) return "Point at a cell to see its values.";
  const told = readings.map(({ name, words }, nth) => {
    const value = reel.columns[2 + nth]?.[selected] ?? null;
    return value === null ? `${name} is missing` : (words?.[Number(value)] ?? `${name} = ${value}`);
  });
  return [`Cell ${positionOf(figure, selected).join(",")}`, ...told].join(" · ");
}

function show() {
  const pixelsPerUnit = (canvas.clientWidth * devicePixelRatio) / figure.width;
  const theme = isDark.matches ? DARK : LIGHT;
  const { frame } = reel;
  paint(canvas, figure, frame, { theme, pixelsPerUnit, selected });
  canvas.ariaLabel = `${figure.title}, ${frame.caption}`;
  scrub.value = String(reel.at);
  scrub.ariaValueText = frame.caption;
  element("caption", HTMLElement).textContent = frame.caption;
  element("values", HTMLElement).textContent = values();
}

function pause() {
  clearInterval(timer);
  timer = undefined;
  playButton.textContent = "Play";
}

/** @param {number} frame */
function pauseAt(frame) {
  pause();
  reel.goTo(frame);
  show();
}

function playOrPause() {
  if (timer !== undefined) return pause();
  if (reel.at === reel.last) pauseAt(0);
  playButton.textContent = "Pause";
  timer = window.setInterval(() => {
    reel.goTo(reel.at + 1);
    if (reel.at === reel.last) pause();
    show();
  }, 1000 / framesASecond);
}

/** @param {number} cell */
function select(cell) {
  if (cell === selected) return;
  selected = cell;
  show();
}

/** @param {PointerEvent} event */
function point({ offsetX, offsetY }) {
  const units = figure.width / canvas.clientWidth;
  select(cellAt(figure, offsetX * units, offsetY * units));
}

/** @param {KeyboardEvent} event */
function press(event) {
  const { cols, rows, layers } = figure.cells;
  /** @type {Record<string, number>} */
  const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -cols, ArrowDown: cols };
  /** @type {Record<string, number>} */
  const jumps = { ArrowLeft: reel.at - 1, ArrowRight: reel.at + 1, Home: 0, End: reel.last };
  const [move, jump] = [moves[event.key], jumps[event.key]];
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.shiftKey && move !== undefined) {
    const cell = selected < 0 ? 0 : selected + move;
    if (cell >= 0 && cell < layers.length * rows * cols) select(cell);
  } else if (jump !== undefined) pauseAt(jump);
  else if (event.key === " " && !(event.target instanceof HTMLButtonElement)) playOrPause();
  else return;
  event.preventDefault();
}

// The figure fills the window, but for the controls, and a small one is enlarged only a little.
const shape = figure.width / figure.height;
const widest = (1.5 * figure.width) / figure.zoom;
canvas.style.aspectRatio = String(shape);
const fitting = `min(100%, ${widest}px, max(20rem, (100vh - 9rem) * ${shape}))`;
canvas.style.width = isSized ? `${figure.width}px` : fitting;
scrub.max = String(reel.last);
playButton.addEventListener("click", playOrPause);
element("back", HTMLButtonElement).addEventListener("click", () => pauseAt(reel.at - 1));
element("forward", HTMLButtonElement).addEventListener("click", () => pauseAt(reel.at + 1));
scrub.addEventListener("input", () => pauseAt(scrub.valueAsNumber));
canvas.addEventListener("pointermove", point);
canvas.addEventListener("pointerdown", point);
canvas.addEventListener("mouseleave", () => select(-1));
document.addEventListener("keydown", press);
window.addEventListener("resize", show);
isDark.addEventListener("change", show);
show();
document.body.toggleAttribute("data-ready");
