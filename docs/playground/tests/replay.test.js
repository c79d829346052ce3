// The page that the command's `--record FILE.html` writes.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { command, inChromium, shows } from "./support.js";

const test = inChromium();
const folder = mkdtempSync(`${tmpdir()}/gridrule-`);
after(() => rmSync(folder, { recursive: true }));

test("a replay plays, and a title with </script> and a glyph < stay text", async (page) => {
  const title = "</script><b id=made>x</b><!--";
  writeFileSync(
    `${folder}/fuse.rules`,
    `cell fuse = '<'\ncell fire = '&'\nrule fuse -> fire when any(fire in cross)
example "${title}" {\n  input """\n    &<<<\n  """\n}\n`,
  );
  const ran = command(
    "run",
    `${folder}/fuse.rules`,
    "--example",
    "--record",
    `${folder}/fuse.html`,
  );
  assert.equal(ran.status, 0, ran.stderr);
  await page.goto(pathToFileURL(`${folder}/fuse.html`).href);
  await page.waitForSelector("body[data-ready]");
  assert.equal(await page.title(), `fuse: ${title}`);
  assert.equal(await page.locator("#made").count(), 0);
  for (const [time, act] of [
    [1, () => page.fill("#scrub", "1")],
    [2, () => page.click("#forward")],
    [1, () => page.click("#back")],
    [3, () => page.click("#play")],
  ]) {
    await act();
    await shows(page, "#caption", `time ${time}`);
  }
  const { width, cells } = JSON.parse(await page.textContent("#replay")).figure;
  const scale = (await page.locator("canvas").boundingBox()).width / width;
  const [x, y] = cells.layers[0].map((corner) => (corner + cells.width / 2) * scale);
  await page.hover("canvas", { position: { x, y } });
  await shows(page, "#values", "fire");
});
