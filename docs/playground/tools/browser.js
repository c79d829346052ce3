/** Chromium on the built site, for the tests and the benchmark. */

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** @returns {Promise<import("playwright-core").Browser>} */
export function launch() {
  const places = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? places.find((path) => existsSync(path));
  if (!executablePath) throw new Error("put `chromium` on PATH, or name a browser in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Waits until all that the last edit has set off is on the screen.
 * @param {import("playwright-core").Page} page
 */
export async function settled(page) {
  await page.waitForSelector('body[aria-busy="false"]');
}
