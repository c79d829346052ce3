/** The library in a worker, which is thrown away and replaced when it takes too long or traps. */

import type { Problem, Reply, Requests } from "./protocol.ts";

/** How long one request may take, and the whole of a file's output. */
export const TIME_LIMIT_MS = 10_000;
/** How long a request that is no longer wanted may go on, since a new worker takes a while too. */
const GRACE_MS = 100;
/** Steps are made in lots, between which other requests are heard. A quick lot takes less. */
const LOT_MS = 20;

/** A request has failed for reasons that the user should see. */
export class Refusal extends Error {
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    super(problems[0]?.message);
    this.problems = problems;
  }

  static of(message: string, help: string): Refusal {
    return new Refusal([{ severity: "error", message, help, places: [] }]);
  }

  static tooLong(where = ""): Refusal {
    return Refusal.of(
      `the run was stopped after ${TIME_LIMIT_MS / 1000} seconds${where}`,
      "check that a `stop` can ever hold; the command has no such limit",
    );
  }
}

/** Waits for some work, and shows its problems. Work that has been called off has none. */
export async function attempt(
  work: Promise<unknown>,
  show: (problems: Problem[]) => void,
): Promise<void> {
  try {
    await work;
  } catch (error) {
    if (error instanceof Refusal) show(error.problems);
    else if (!(error instanceof DOMException && error.name === "AbortError")) throw error;
  }
}

/** Of several goes at one thing, only the latest is wanted. */
export class Latest {
  #controller = new AbortController();

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Calls off the last go, and gives the signal of the next. */
  renew(): AbortSignal {
    this.#controller.abort();
    this.#controller = new AbortController();
    return this.signal;
  }
}

/**
 * Calls `lot` with ever more steps, until it says that it is done. Slow lots grow too, since a run
 * that could leap over a cycle is slow only while its lots are short.
 */
export async function inLots(lot: (steps: number) => Promise<boolean>): Promise<void> {
  for (let steps = 4; ; ) {
    const started = performance.now();
    if (await lot(steps)) return;
    const growth = performance.now() - started < LOT_MS ? 2 : 1.1;
    steps = Math.min(Math.ceil(steps * growth), 2 ** 60);
  }
}

async function compile(): Promise<WebAssembly.Module> {
  try {
    // Unlike `compileStreaming`, this works whatever type a server gives the file.
    return await WebAssembly.compile(await (await fetch("gridrule.wasm")).arrayBuffer());
  } catch (error) {
    throw Refusal.of(`the interpreter cannot be loaded: ${error}`, "reload the page");
  }
}

/** Half of a surrogate pair, as an editor may hold for a moment, is no text to Rust. */
function wellFormed(_: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

function crashed(error: string): Refusal {
  if (/stack|recursion/i.test(error)) {
    return Refusal.of("an expression is too deep for a browser", "shorten it, or use the command");
  }
  return Refusal.of(
    `the interpreter stopped, most likely for lack of memory (${error})`,
    "make the run smaller, or install the command, which may use more",
  );
}

const compiled: Promise<WebAssembly.Module> = compile();

export class Engine {
  #worker: Worker | null = null;
  #queue: Promise<unknown> = Promise.resolve();
  /** The `view` request that the worker has open, and the last that was asked for. */
  #open: string | null = null;
  #wanted: string | null = null;

  /** Requests are answered in order. Throws a `Refusal`, or the signal's reason. */
  ask<Name extends keyof Requests>(
    name: Name,
    request: Requests[Name][0],
    signal: AbortSignal = new AbortController().signal,
  ): Promise<Requests[Name][1]> {
    const text = JSON.stringify({ [name]: request }, wellFormed);
    const turn = this.#queue.then(async () => {
      const module = await compiled;
      signal.throwIfAborted();
      if (name === "view") this.#wanted = text;
      // A worker that replaces a lost one is first shown the same run.
      else if (this.#wanted && !this.#open) await this.#send(module, this.#wanted, signal);
      this.#open = this.#wanted;
      const reply = await this.#send(module, text, signal).finally(() => signal.throwIfAborted());
      return reply as Requests[Name][1];
    });
    this.#queue = turn.catch(() => {});
    return turn;
  }

  close(): void {
    this.#worker?.terminate();
    this.#worker = this.#open = null;
  }

  async #send(module: WebAssembly.Module, text: string, signal: AbortSignal): Promise<unknown> {
    signal.throwIfAborted();
    if (!this.#worker) {
      this.#worker = new Worker("worker.js");
      this.#worker.postMessage(module);
    }
    const worker = this.#worker;
    const timers: number[] = [];
    const listening = new AbortController();
    try {
      return await new Promise((resolve, reject) => {
        const giveUp = (why: unknown): void => {
          this.close();
          reject(why);
        };
        const giveUpAfter = (delay: number): void => {
          timers.push(window.setTimeout(() => giveUp(Refusal.tooLong()), delay));
        };
        giveUpAfter(TIME_LIMIT_MS);
        signal.addEventListener("abort", () => giveUpAfter(GRACE_MS), { signal: listening.signal });
        worker.onerror = (event) => {
          giveUp(Refusal.of(`the interpreter cannot start: ${event.message}`, "reload the page"));
        };
        worker.onmessage = ({ data }: MessageEvent<Reply>) => {
          if ("ok" in data) resolve(data.ok);
          else if ("problems" in data) reject(new Refusal(data.problems));
          else giveUp(crashed(data.crash));
        };
        worker.postMessage(text);
      });
    } finally {
      timers.forEach(clearTimeout);
      listening.abort();
    }
  }
}

/** Makes work that is asked for while it is under way happen once more, and not once for each asking. */
export function coalesced(work: () => Promise<void>): () => Promise<void> {
  let current: Promise<void> = Promise.resolve();
  let next: Promise<void> | null = null;
  const begin = (): Promise<void> => {
    next = null;
    current = work();
    return current;
  };
  return () => {
    next ??= current.then(begin, begin);
    return next;
  };
}
