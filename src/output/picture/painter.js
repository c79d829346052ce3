// @ts-check
// Draws a figure on a canvas. json.rs writes the figures and the frames, and has made every choice.

/**
 * @typedef {[number, number]} Point
 *
 * @typedef {object} Text
 * @property {Point} at A point of the baseline.
 * @property {"start" | "middle" | "end"} anchor
 * @property {number} size
 * @property {string} ink "strong", "faint" or a colour.
 * @property {string} text
 *
 * @typedef {object} Cells
 * @property {Point[]} layers The top left corner of each layer.
 * @property {number} rows
 * @property {number} cols
 * @property {number} width
 * @property {number} height
 * @property {number} pitch From one row to the next.
 * @property {Point[]} outline The corners of a cell, from its middle.
 * @property {boolean | null} isFirstRowShifted Null unless the cells are hexagons.
 * @property {boolean} hasBorders
 * @property {{ size: number, drop: number } | null} label `drop` leads from a middle to the baseline.
 * @property {number[]} first The position of the first cell, as the rule file counts.
 * @property {number} stride Only every so many rows and columns are drawn.
 *
 * @typedef {object} Figure
 * @property {string} title
 * @property {number} width
 * @property {number} height
 * @property {number} zoom The units to a CSS pixel, at which the text has its usual size.
 * @property {string[]} colors The colour of each shade, as "#rrggbb".
 * @property {string[]} inks The colour of a label on each shade.
 * @property {{ color: string, opacity: number, width: number }} border
 * @property {Cells} cells
 * @property {{ at: Point, size: Point, colors: string[] }[]} boxes Colours blend downwards.
 * @property {Text[]} texts
 * @property {Text | null} caption Where a frame's caption goes.
 *
 * @typedef {object} Frame
 * @property {string} caption
 * @property {ArrayLike<number>} shades In reading order. A shade with no colour is not drawn.
 * @property {ArrayLike<string>} labels Empty if they do not fit.
 *
 * @typedef {{ strong: string, faint: string }} Theme The colours of the text around the cells.
 */

/** @type {Theme} */
export const LIGHT = { strong: "#1f2328", faint: "#656d76" };
/** @type {Theme} */
export const DARK = { strong: "#e6edf3", faint: "#9198a1" };

/** Browsers refuse a larger canvas, some of them on a phone already. */
const MOST_PIXELS = 16_000_000;
const LONGEST_SIDE = 16_000;

/**
 * Sizes the canvas's bitmap, and draws a frame on a transparent ground.
 * @param {HTMLCanvasElement} canvas
 * @param {Figure} figure
 * @param {Frame} frame
 * @param {{ theme?: Theme, pixelsPerUnit?: number, selected?: number }} [options]
 */
export function paint(canvas, figure, frame, options = {}) {
  const { theme = LIGHT, pixelsPerUnit = 1, selected = -1 } = options;
  const { width, height, cells } = figure;
  const most = Math.min(
    Math.sqrt(MOST_PIXELS / (width * height)),
    LONGEST_SIDE / Math.max(width, height),
  );
  const scale = Math.min(pixelsPerUnit, most);
  canvas.width = Math.max(1, Math.round(width * scale));
  canvas.height = Math.max(1, Math.round(height * scale));
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(canvas.width / width, canvas.height / height);

  if (cells.isFirstRowShifted !== null && cells.hasBorders) fillShapes(pen, figure, frame);
  else fillRows(pen, figure, frame, scale);
  const borders = cells.hasBorders ? bordersOf(cells) : new Path2D();
  for (const { at, size, colors } of figure.boxes) {
    const blend = pen.createLinearGradient(0, at[1], 0, at[1] + size[1]);
    colors.forEach((color, nth) => {
      blend.addColorStop(nth / Math.max(1, colors.length - 1), color);
    });
    pen.fillStyle = blend;
    pen.fillRect(...at, ...size);
    borders.rect(...at, ...size);
  }
  pen.strokeStyle = figure.border.color;
  pen.lineWidth = figure.border.width;
  pen.globalAlpha = figure.border.opacity;
  pen.stroke(borders);
  pen.globalAlpha = 1;

  writeLabels(pen, figure, frame);
  const caption = figure.caption ? [{ ...figure.caption, text: frame.caption }] : [];
  for (const { at, anchor, size, ink, text } of [...figure.texts, ...caption]) {
    pen.font = `${size}px sans-serif`;
    pen.textAlign = anchor === "middle" ? "center" : anchor;
    pen.fillStyle = ink === "strong" || ink === "faint" ? theme[ink] : ink;
    pen.fillText(text, ...at);
  }
  if (selected >= 0) mark(pen, figure, selected);
}

/**
 * The index of the cell at a point, or -1.
 * @param {Figure} figure
 * @param {number} x
 * @param {number} y
 */
export function cellAt({ cells }, x, y) {
  const { rows, cols, width, height, pitch } = cells;
  for (const [layer, [left, top]] of cells.layers.entries()) {
    // The rows of hexagons overlap, so the point may lie in the one before.
    const last = Math.floor((y - top) / pitch);
    for (const row of [last, last - 1]) {
      const col = Math.floor((x - left - shiftOf(cells, row)) / width);
      if (row < 0 || row >= rows || col < 0 || col >= cols) continue;
      const index = (layer * rows + row) * cols + col;
      const [middleX, middleY] = middleOf(cells, index);
      const slope = cells.isFirstRowShifted === null ? 0 : height / width / 2;
      if (Math.abs(y - middleY) + slope * Math.abs(x - middleX) <= height / 2) return index;
    }
  }
  return -1;
}

/**
 * A cell's row and column as the rule file counts them, after its layer if the grid has layers.
 * @param {Figure} figure
 * @param {number} index
 */
export function positionOf({ cells }, index) {
  const { rows, cols, first, stride } = cells;
  const line = Math.floor(index / cols);
  const offsets = [Math.floor(line / rows), (line % rows) * stride, (index % cols) * stride];
  return offsets.slice(-first.length).map((offset, axis) => offset + (first[axis] ?? 0));
}

/**
 * The index of the drawn cell that stands for a position, or -1.
 * @param {Figure} figure
 * @param {number[]} position
 */
export function indexOf({ cells }, position) {
  const { layers, rows, cols, first, stride } = cells;
  const offsets = position.map((number, axis) => number - (first[axis] ?? 0));
  const [layer = 0, down = 0, across = 0] = [0, ...offsets].slice(-3);
  const [row, col] = [Math.floor(down / stride), Math.floor(across / stride)];
  const isInside = Math.min(layer, row, col) >= 0 && layer < layers.length && row < rows;
  return isInside && col < cols ? (layer * rows + row) * cols + col : -1;
}

/**
 * @param {Cells} cells
 * @param {number} index
 * @returns {Point}
 */
export function middleOf(cells, index) {
  const line = Math.floor(index / cells.cols);
  const [left, top] = cells.layers[Math.floor(line / cells.rows)] ?? [0, 0];
  const row = line % cells.rows;
  const x = left + shiftOf(cells, row) + ((index % cells.cols) + 0.5) * cells.width;
  return [x, top + cells.height / 2 + row * cells.pitch];
}

/**
 * @param {Cells} cells
 * @param {number} row
 */
function shiftOf(cells, row) {
  return cells.isFirstRowShifted === (row % 2 === 0) ? cells.width / 2 : 0;
}

/**
 * @param {Path2D} path
 * @param {Cells} cells
 * @param {number} index
 * @param {number} [enlarged]
 */
function addOutline(path, cells, index, enlarged = 1) {
  const [x, y] = middleOf(cells, index);
  // `closePath` takes longer the longer the path is, so the first corner is repeated instead.
  [...cells.outline, ...cells.outline.slice(0, 2)].forEach(([across, down], nth) => {
    path[nth === 0 ? "moveTo" : "lineTo"](x + across * enlarged, y + down * enlarged);
  });
}

/** @param {Cells} cells */
function bordersOf(cells) {
  const { layers, rows, cols, width } = cells;
  const path = new Path2D();
  if (cells.isFirstRowShifted !== null) {
    for (let index = 0; index < layers.length * rows * cols; index++) {
      addOutline(path, cells, index);
    }
    return path;
  }
  for (const [left, top] of layers) {
    for (let row = 0; row <= rows; row++) {
      path.moveTo(left, top + row * width);
      path.lineTo(left + cols * width, top + row * width);
    }
    for (let col = 0; col <= cols; col++) {
      path.moveTo(left + col * width, top);
      path.lineTo(left + col * width, top + rows * width);
    }
  }
  return path;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Figure} figure
 * @param {Frame} frame
 */
function fillShapes(pen, { cells, colors }, { shades }) {
  for (let index = 0; index < shades.length; index++) {
    const path = new Path2D();
    addOutline(path, cells, index);
    pen.fillStyle = colors[shades[index] ?? -1] ?? "transparent";
    pen.fill(path);
  }
}

/**
 * Draws a pixel for each cell, and enlarges those. Hexagons too small to see are drawn as bricks.
 * @param {CanvasRenderingContext2D} pen
 * @param {Figure} figure
 * @param {Frame} frame
 * @param {number} scale
 */
function fillRows(pen, { cells, colors }, { shades }, scale) {
  const { rows, cols, width, height, pitch } = cells;
  const channels = (/** @type {string} */ color) =>
    [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16));
  const bytes = Uint8Array.from(colors.flatMap((color) => [...channels(color), 255]));
  const [palette, image] = [new Uint32Array(bytes.buffer), new ImageData(cols, rows)];
  const [pixels, small] = [new Uint32Array(image.data.buffer), new OffscreenCanvas(cols, rows)];
  pen.imageSmoothingEnabled = width * scale < 1;
  cells.layers.forEach(([left, top], layer) => {
    for (let at = 0; at < pixels.length; at++) {
      pixels[at] = palette[shades[layer * pixels.length + at] ?? -1] ?? 0;
    }
    small.getContext("2d")?.putImageData(image, 0, 0);
    if (cells.isFirstRowShifted === null) {
      pen.drawImage(small, left, top, cols * width, rows * width);
      return;
    }
    for (let row = 0; row < rows; row++) {
      const [x, y] = [left + shiftOf(cells, row), top + row * pitch];
      pen.drawImage(small, 0, row, cols, 1, x, y, cols * width, height);
    }
  });
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Figure} figure
 * @param {Frame} frame
 */
function writeLabels(pen, { cells, inks }, { shades, labels }) {
  if (!cells.label) return;
  pen.font = `${cells.label.size}px sans-serif`;
  pen.textAlign = "center";
  for (let index = 0; index < labels.length; index++) {
    const [x, y] = middleOf(cells, index);
    pen.fillStyle = inks[shades[index] ?? -1] ?? "transparent";
    pen.fillText(labels[index] ?? "", x, y + cells.label.drop);
  }
}

/**
 * Rings a cell in black and white, which shows on any colour. A tiny cell gets a larger ring.
 * @param {CanvasRenderingContext2D} pen
 * @param {Figure} figure
 * @param {number} index
 */
function mark(pen, { cells, zoom }, index) {
  const path = new Path2D();
  addOutline(path, cells, index, Math.max(1, (8 * zoom) / cells.width));
  for (const [nth, color] of ["#000", "#fff"].entries()) {
    pen.strokeStyle = color;
    pen.lineWidth = (4 - 2 * nth) * zoom;
    pen.stroke(path);
  }
}
