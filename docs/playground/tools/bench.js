/** Measures the built site: what a first visit downloads, and how long an edit takes to show. */

import { readFileSync } from "node:fs";
import { launch, settled } from "./browser.js";
import { compressedSize, SITE, serveSite } from "./site.js";

const EDITS = 50;

const [site, browser] = await Promise.all([serveSite(0), launch()]);
const page = await browser.newPage({
  viewport: { width: 1440, height: 900 },
  reducedMotion: "reduce",
});
await page.goto(site.url);
await settled(page);

// Each key changes the last digit of the first file's param, and so its whole run.
const rules = readFileSync(`${SITE}/../welcome.rules`, "utf8");
await page.locator("#rules-editor .cm-content").press("ControlOrMeta+Home");
for (let n = rules.indexOf("0.7") + 3; n > 0; n--) await page.keyboard.press("ArrowRight");
await page.keyboard.type("0");
/** @type {number[]} */
const times = [];
for (let nth = 1; nth <= EDITS; nth++) {
  await settled(page);
  await page.keyboard.press("Shift+ArrowLeft");
  const timer = await page.evaluateHandle(() => ({
    /** @type {Promise<number>} From the key's event to the frame after the last result. */
    time: new Promise((resolve) => {
      const onKey = (/** @type {Event} */ key) => {
        const observer = new MutationObserver(() => {
          if (document.body.ariaBusy !== "false") return;
          observer.disconnect();
          requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - key.timeStamp)));
        });
        observer.observe(document.body, { attributeFilter: ["aria-busy"] });
      };
      addEventListener("keydown", onKey, { once: true, capture: true });
    }),
  }));
  await page.keyboard.press(String(nth % 10));
  times.push(await timer.evaluate(({ time }) => time));
}
await Promise.all([site.close(), browser.close()]);

times.sort((a, b) => a - b);
const [median, slow] = [0.5, 0.95].map((share) => times[Math.floor(share * EDITS)]?.toFixed(0));
console.log(`download: ${(compressedSize() / 1e6).toFixed(2)} MB with gzip`);
console.log(`edit: median ${median} ms, 95th percentile ${slow} ms, of ${EDITS}`);
