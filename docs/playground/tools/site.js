/** Builds the site into `dist`, and serves it. */

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build, context } from "esbuild";
import { buildManual } from "./manual.js";

const HERE = fileURLToPath(new URL("..", import.meta.url));
export const REPOSITORY = `${HERE}../..`;
export const SITE = `${HERE}dist`;

/** @returns {string} The path of the library, compiled to WebAssembly. */
function buildLibrary() {
  const command = `rustc --locked --lib --crate-type cdylib --no-default-features --features playground
    --target wasm32-unknown-unknown --profile playground --message-format json-render-diagnostics`;
  // A page that asks for more memory than this is stopped, before the browser stops the tab.
  const limit = `-Clink-arg=--max-memory=${2 ** 30}`;
  // The linker otherwise pads every index to five bytes.
  const flags = [limit, "-Clink-arg=--compress-relocations"];
  const messages = execFileSync("cargo", [...command.split(/\s+/), "--", ...flags], {
    cwd: REPOSITORY,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  /** @type {string[]} */
  const files = messages
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).filenames ?? []);
  const library = files.find((file) => file.endsWith(".wasm"));
  if (!library) throw new Error("cargo has built no .wasm file");
  return library;
}

/** @param {string} library */
export async function buildSite(library = buildLibrary()) {
  rmSync(SITE, { recursive: true, force: true });
  cpSync(library, `${SITE}/gridrule.wasm`);
  for (const file of ["index.html", "icon.svg"]) cpSync(HERE + file, `${SITE}/${file}`);
  await build({
    absWorkingDir: HERE,
    entryPoints: ["main.ts", "worker.ts", "theme.ts", "page.css", "manual.css"].map(
      (name) => `src/${name}`,
    ),
    outdir: SITE,
    bundle: true,
    minify: true,
    target: "es2022",
    loader: { ".rules": "text" },
    define: { ERROR_PAGES: JSON.stringify(buildManual(REPOSITORY, SITE)) },
  });
}

/**
 * Serves to this machine alone. With no port it takes the first free one from 8000.
 * @param {number} [port]
 * @returns {Promise<{ url: string, close: () => Promise<void> }>}
 */
export async function serveSite(port) {
  const server = await context({ logLevel: "silent" });
  const served = await server.serve({ servedir: SITE, host: "127.0.0.1", port });
  return { url: `http://127.0.0.1:${served.port}/`, close: () => server.dispose() };
}

/** @returns {number} The bytes of all but the manual's pages, each file as a server's gzip sends it. */
export function compressedSize() {
  const files = readdirSync(SITE).filter((name) => name !== "manual");
  return files.reduce((sum, name) => sum + gzipSync(readFileSync(`${SITE}/${name}`)).length, 0);
}
