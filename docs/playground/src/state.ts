/**
 * All that a link holds, and that a reload keeps.
 *
 * A link ends in `#v1=` and then the state as JSON, deflated, in URL-safe Base64. Links outlive
 * the page, so a field may be added with a default, and any other change needs a new version.
 */

import type { Job } from "./protocol.ts";

export const VERSION = 1;
/** Of a link's JSON. A short link could otherwise unpack to more than a page can hold. */
const MOST_BYTES = 16 << 20;

export interface State extends Job {
  title: string;
  /** The frame that is shown, or null for the last, whichever that is. */
  time: number | null;
  /** The cell whose story is told. */
  cell: number[] | null;
  isPainting: boolean;
}

/** Takes what is sound from stored data, and gives the rest its default. */
export function stateOf(data: unknown): State {
  const given: Record<string, unknown> = Object(data);
  const text = (key: string, otherwise = ""): string =>
    typeof given[key] === "string" ? given[key] : otherwise;
  const atLeast = (least: number, value: unknown): number | null =>
    Number.isSafeInteger(value) && Number(value) >= least ? Number(value) : null;
  const params = Object.entries(Object(given.params));
  const { cell } = given;
  return {
    title: text("title", "untitled"),
    // The editors end every line so.
    rules: text("rules").replace(/\r*\n|\r/g, "\n"),
    input: text("input").replace(/\r*\n|\r/g, "\n"),
    params: Object.fromEntries(params.map(([name, value]) => [name, String(value)])),
    seed: text("seed", "0"),
    case: atLeast(1, given.case) ?? 1,
    show: text("show"),
    time: atLeast(0, given.time),
    cell: Array.isArray(cell) && cell.every(Number.isSafeInteger) ? cell.slice(0, 3) : null,
    isPainting: given.isPainting === true,
  };
}

/** The state, and the two ways to change it. */
export interface Store {
  readonly state: State;
  /** For the user's work, which is kept among the drafts and run again. */
  edit(change: Partial<State>): void;
  /** For how it is looked at. */
  look(change: Partial<State>): void;
}

export function jobOf({ rules, input, params, seed, show, ...rest }: State): Job {
  return { rules, input, params, seed, show, case: rest.case };
}

/** The part of a link from its `#` on. */
export async function fragmentOf(state: State): Promise<string> {
  const json = new Blob([JSON.stringify(state)]);
  if (json.size > MOST_BYTES) throw new Error("This is too large for a link.");
  const packed = json.stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#v${VERSION}=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Null if the fragment is no link to a state. Throws, in words for the user, if it is a bad one. */
export async function stateInFragment(fragment: string): Promise<State | null> {
  const [, version, base64 = ""] = /^#v(\d+)=(.*)$/.exec(fragment) ?? [];
  if (version === undefined) return null;
  if (Number(version) !== VERSION) {
    throw new Error(`This link has format ${version}, and needs a newer playground.`);
  }
  let size = 0;
  const counted = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller): void {
      size += chunk.length;
      if (size > MOST_BYTES) controller.error();
      else controller.enqueue(chunk);
    },
  });
  try {
    const binary = atob(base64.replaceAll("-", "+").replaceAll("_", "/"));
    const packed = new Blob([Uint8Array.from(binary, (char) => char.charCodeAt(0))]);
    const json = packed.stream().pipeThrough(new DecompressionStream("deflate"));
    return stateOf(await new Response(json.pipeThrough(counted)).json());
  } catch {
    throw new Error(
      size > MOST_BYTES
        ? "This link holds more than a page can open."
        : "This link is damaged. Perhaps it was cut short when it was copied.",
    );
  }
}

/** The name under which something of this state is downloaded. */
export function fileName({ title }: State, extension: string): string {
  return `${title.match(/[\p{L}\p{N}_]+/gu)?.join("-") ?? "gridrule"}.${extension}`;
}
