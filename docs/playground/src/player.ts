/** The run on a canvas: what is shown, at which time, and which cell is chosen. */

import { indexOf, paint, positionOf } from "../../../src/output/picture/painter.js";
import { Board } from "./board.ts";
import { byId, download, notice, onClick } from "./dom.ts";
import { attempt, coalesced, Engine, inLots } from "./engine.ts";
import { announce } from "./problems.ts";
import type { Extent, Problem, Viewed } from "./protocol.ts";
import { fileName, jobOf, type Store } from "./state.ts";

/** How long the end of a run is looked for. A longer run can still be played on from there. */
const SCOUTING_MS = 3000;
/** A run that takes longer than this to scout is shown while that goes on. */
const QUIET_MS = 200;

const play = byId("play", HTMLButtonElement);
const scrub = byId("scrub", HTMLInputElement);
const speed = byId("speed", HTMLSelectElement);
const downloads = byId("download", HTMLSelectElement);

export interface Listeners {
  onProblems(problems: Problem[]): void;
  /** The run is at rest, at this time, or at its very end for null. */
  onRest(time: number | null): void;
  onChoose(): void;
}

export class Player {
  readonly #store: Store;
  readonly #listeners: Listeners;
  readonly #engine = new Engine();
  readonly #board = new Board("run-canvas", () => this.#draw());
  /** Null while no run is open. */
  #signal: AbortSignal | null = null;
  #extent: Extent = { end: 0, isOver: false };
  /** Each spell of playing has a token of its own. */
  #playing: object | null = null;

  constructor(store: Store, listeners: Listeners) {
    this.#store = store;
    this.#listeners = listeners;
    const { canvas } = this.#board;
    play.onclick = () => this.toggle();
    onClick("back", () => this.#seek(this.#time - 1));
    onClick("forward", () => this.#seek(this.#time + 1));
    scrub.oninput = () => this.#seek(scrub.valueAsNumber);
    downloads.onchange = () => {
      void attempt(this.#download(downloads.value), announce);
      downloads.value = "";
    };
    canvas.onclick = ({ clientX, clientY }) => this.#choose(this.#board.cellAt(clientX, clientY));
    canvas.onkeydown = (event) => {
      const action = {
        " ": () => this.toggle(),
        ",": () => this.#seek(this.#time - 1),
        ".": () => this.#seek(this.#time + 1),
        Home: () => this.#seek(0),
        End: () => this.#seek(this.#extent.end),
        Escape: () => this.#choose(-1),
      }[event.key];
      if (action) action();
      else if (this.#board.steer(event)) this.#choose(this.#board.selected);
      else return;
      event.preventDefault();
    };
  }

  /** Shows the store's run, at the store's time. */
  async open(signal: AbortSignal, onOpen: (viewed: Viewed) => void): Promise<void> {
    this.#signal = null;
    onOpen(await this.#engine.ask("view", { job: jobOf(this.#store.state) }, signal));
    const started = performance.now();
    let drawnAt = started;
    await inLots(async (steps) => {
      const extent = await this.#engine.ask("scout", { steps }, signal);
      const isDone = extent.isOver || performance.now() - started > SCOUTING_MS;
      if (isDone || performance.now() - drawnAt > QUIET_MS) {
        [this.#signal, this.#extent] = [signal, extent];
        await this.#draw();
        drawnAt = performance.now();
      }
      return isDone;
    });
  }

  /** Forgets the last picture, which was of another file. */
  clear(): void {
    this.#setPlaying(null);
    this.#signal = this.#board.picture = null;
    this.#extent = { end: 0, isOver: false };
    this.#board.draw();
  }

  toggle(): void {
    if (this.#playing) this.#seek(this.#time);
    else void this.play();
  }

  /** From the start, if it stands at the end. */
  async play(): Promise<void> {
    const spell = {};
    let time = this.#store.state.time ?? 0;
    this.#setPlaying(spell);
    for (let last = performance.now(); this.#playing === spell; ) {
      const { end, isOver } = this.#extent;
      if (isOver && time >= end) return this.#seek(end);
      if (Math.floor(time) !== this.#store.state.time) {
        this.#store.look({ time: Math.floor(time) });
        await this.#draw();
      }
      await new Promise(requestAnimationFrame);
      // A short run takes some seconds, and a slow one skips no frames to catch up.
      const stepsASecond = Math.min(Math.max(end / 6, 3), 30) * Number(speed.value);
      const seconds = Math.min((performance.now() - last) / 1000, 1 / 30);
      if (this.#signal?.aborted === false) time += seconds * stepsASecond;
      last = performance.now();
    }
  }

  get #time(): number {
    return this.#store.state.time ?? this.#extent.end;
  }

  #setPlaying(spell: object | null): void {
    this.#playing = spell;
    play.title = play.ariaLabel = spell ? "Pause" : "Play";
  }

  /** At the end it stays at the end, also when an edit moves that. */
  #seek(time: number): void {
    const { end, isOver } = this.#extent;
    this.#setPlaying(null);
    this.#store.look({ time: isOver && time >= end ? null : Math.max(time, 0) });
    void this.#draw();
  }

  #choose(index: number): void {
    const figure = this.#board.picture?.figure;
    this.#store.look({ cell: figure && index >= 0 ? positionOf(figure, index) : null });
    if (index >= 0) this.#listeners.onChoose();
    this.#seek(this.#time);
  }

  readonly #draw = coalesced(() =>
    attempt(this.#drawNow(), (problems) => {
      this.#setPlaying(null);
      this.#signal = null;
      this.#listeners.onProblems(problems);
    }),
  );

  async #drawNow(): Promise<void> {
    if (!this.#signal) return;
    const [board, wanted] = [this.#board, this.#time];
    const request = { time: wanted, room: board.room };
    const { time, end, isOver, ...picture } = await this.#engine.ask(
      "picture",
      request,
      this.#signal,
    );
    const { cell } = this.#store.state;
    this.#extent = { end, isOver };
    board.picture = picture;
    board.selected = cell ? indexOf(picture.figure, cell) : -1;
    board.draw();
    byId("time", HTMLElement).textContent = `${time} / ${end}${isOver ? "" : "+"}`;
    scrub.max = String(end);
    scrub.ariaValueText = picture.frame.caption;
    // Otherwise the user has moved on, and another picture is coming.
    if (wanted !== this.#time) return;
    if (time < wanted && !this.#playing) this.#store.look({ time: null });
    scrub.value = String(time);
    if (!this.#playing) this.#listeners.onRest(isOver && time === end ? null : time);
  }

  async #download(format: string): Promise<void> {
    const [engine, signal, { state }] = [this.#engine, this.#signal, this.#store];
    if (!signal || signal.aborted) return notice("There is no run to download.");
    const [name, request] = [fileName(state, format), { time: this.#time, title: state.title }];
    if (format === "png") {
      const { figure, frame } = await engine.ask("poster", request, signal);
      const canvas = document.createElement("canvas");
      paint(canvas, figure, frame, { pixelsPerUnit: Math.ceil(2 / figure.zoom) });
      const pen = canvas.getContext("2d");
      // The painter leaves the ground clear, and a file may be viewed on any.
      Object.assign(pen ?? {}, {
        globalCompositeOperation: "destination-over",
        fillStyle: "white",
      });
      pen?.fillRect(0, 0, figure.width, figure.height);
      canvas.toBlob((blob) => (blob ? download(name, blob) : notice("The picture is too large.")));
    } else {
      download(
        name,
        new Blob([await engine.ask("svg", request, signal)], { type: "image/svg+xml" }),
      );
    }
  }
}
