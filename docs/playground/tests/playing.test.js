import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { command, inChromium, openExample, shows, visit, write } from "./support.js";

const test = inChromium();
const FUSE = {
  rules: `cell fuse = '.' color "#0000ff"
cell fire = '*' color "#ff0000"
field lit = 0
rule fuse -> fire, lit = time when any(fire in cross)
print time`,
  input: "*.....\n",
};

/** How many of the fuse's six cells are red on the canvas. */
function burning(page) {
  return page.$eval("#run-canvas", (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const count = (color) => new Uint32Array(data.buffer).filter((pixel) => pixel === color).length;
    const [red, blue] = [count(0xff0000ff), count(0xffff0000)];
    return Math.round((6 * red) / (red + blue));
  });
}

async function downloaded(page, choose) {
  const [download] = await Promise.all([page.waitForEvent("download"), choose()]);
  return [download.suggestedFilename(), readFileSync(await download.path())];
}

test("the run is played, stepped, taken back and scrubbed", async (page, url) => {
  await visit(page, url, FUSE);
  for (const [time, act] of [
    [4, () => page.click("#back")],
    [1, () => page.fill("#scrub", "1")],
    [2, () => page.click("#forward")],
    [0, () => page.press("#run-canvas", "Home")],
    [1, () => page.press("#run-canvas", ".")],
    [5, () => page.click("#play")],
  ]) {
    await act();
    await shows(page, "#time", `${time} / 5`);
    assert.equal(await burning(page), time + 1);
  }
  await page.getByRole("button", { name: "Play" }).waitFor();
  await write(page, "input", "*.......\n");
  await shows(page, "#time", "7 / 7");
});

test("a click on a cell tells why it changed, as the command does", async (page, url) => {
  await visit(page, url);
  await openExample(page, "earthquake");
  await page.click("#run-canvas");
  await shows(page, "#why pre", "Cell ");
  const story = await page.textContent("#why");
  const cell = /Cell (\S+)/.exec(story)[1];
  assert.equal(story, command("why", "earthquake", "--example", "--cell", cell).stdout);
  for (const key of ["Escape", "ArrowRight", "ArrowRight"]) await page.press("#run-canvas", key);
  await shows(page, "#why", "Cell 0,1 ");
});

test("a field, an expression or another case is shown", async (page, url) => {
  await visit(page, url, {
    ...FUSE,
    rules: `cases counted\nread grid[1, 6] of chars\n${FUSE.rules}`,
    input: "2\n*.....\n..*...\n",
    cell: [0, 4],
  });
  await page.getByLabel("case", { exact: true }).fill("2");
  await shows(page, "#time", "3 / 3");
  await page.selectOption("#subject", "lit");
  await shows(page, "#why", /lit.* is 2/);
  await page.selectOption("#subject", { label: "an expression…" });
  await page.fill("#expression", "lit * 50");
  await shows(page, "#why", /lit \* 50.* is 100/);
  await page.fill("#expression", "nothing");
  await shows(page, "#run-problems", "unknown name");
});

test("a distance plays as its wave", async (page, url) => {
  await visit(page, url);
  await openExample(page, "maze");
  assert.equal(await page.getAttribute("#scrub", "aria-valuetext"), "path of cost 16");
  await page.fill("#scrub", "3");
  await page.locator('#scrub[aria-valuetext="cost 3"]').waitFor();
});

test("a figure and the rules are downloaded", async (page, url) => {
  await visit(page, url, { ...FUSE, title: "a </svg> fuse", time: 2 });
  const [name, svg] = await downloaded(page, () => page.selectOption("#download", "svg"));
  assert.equal(name, "a-svg-fuse.svg");
  const texts = await page.evaluate((svg) => {
    const figure = new DOMParser().parseFromString(svg, "image/svg+xml");
    return [...figure.querySelectorAll("text")].map((text) => text.textContent);
  }, String(svg));
  for (const text of ["a </svg> fuse", "time 2", "fire"]) assert.ok(texts.includes(text), text);
  const [, png] = await downloaded(page, () => page.selectOption("#download", "png"));
  assert.equal(png.toString("latin1", 1, 4), "PNG");
  const [, rules] = await downloaded(page, () => page.click("#save-rules"));
  assert.equal(String(rules), FUSE.rules);
});

test(
  "the first visit plays by itself, and every pane is reached with Tab",
  async (page, url) => {
    await page.addInitScript(() => {
      window.times = new Set();
      const note = () => window.times.add(document.querySelector("#time")?.textContent);
      new MutationObserver(note).observe(document, { childList: true, subtree: true });
    });
    await visit(page, url);
    await shows(page, "#time", /^([1-9]\d*) \/ \1$/);
    assert.ok((await page.evaluate(() => window.times.size)) > 10);
    const reached = new Set();
    for (let n = 0; n < 40; n++) {
      await page.keyboard.press("Tab");
      reached.add(await page.evaluate(() => document.activeElement.closest("[id]")?.id));
    }
    for (const id of [
      "rules-editor",
      "input-canvas",
      "seed",
      "run-canvas",
      "play",
      "result-tabs",
    ]) {
      assert.ok(reached.has(id), id);
    }
  },
  { reducedMotion: "no-preference" },
);
