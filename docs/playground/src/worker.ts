/** One instance of the library. Its first message is the compiled module, and the rest are requests. */

import type { Reply } from "./protocol.ts";

/** See `src/playground/exports.rs`. */
interface Library {
  memory: WebAssembly.Memory;
  gridrule_buffer(length: number): number;
  gridrule_respond(): number;
}

let library: Library;

function buffer(length: number): Uint8Array {
  // The call comes first, since it may grow the memory. Addresses are unsigned.
  const address = library.gridrule_buffer(length) >>> 0;
  return new Uint8Array(library.memory.buffer, address, length);
}

function respond(request: string): Reply {
  const bytes = new TextEncoder().encode(request);
  buffer(bytes.length).set(bytes);
  return JSON.parse(new TextDecoder().decode(buffer(library.gridrule_respond())));
}

self.onmessage = ({ data }: MessageEvent<WebAssembly.Module | string>): void => {
  if (typeof data !== "string") {
    library = new WebAssembly.Instance(data).exports as unknown as Library;
    return;
  }
  try {
    postMessage(respond(data));
  } catch (error) {
    postMessage({ crash: String(error) } satisfies Reply);
  }
};
