import assert from "node:assert/strict";
import { settled } from "../tools/browser.js";
import {
  command,
  inChromium,
  openExample,
  output,
  shows,
  textOf,
  visit,
  write,
} from "./support.js";

const test = inChromium();
const RULES =
  "cell open = '.' color \"#ffffff\"\ncell wall = '#' color \"#000000\"\nprint count(wall)\n";

test("every bundled example prints what the command prints", async (page, url) => {
  const names = command("list").stdout.match(/^\S+/gm);
  assert.ok(names.length > 30);
  await visit(page, url);
  for (const name of names) {
    await openExample(page, name);
    const count = command("show", name).stdout.match(/^example /gm).length;
    for (let nth = 1; nth <= count; nth++) {
      if (nth > 1) await page.selectOption("#examples", { index: nth });
      assert.equal(await output(page), command("run", name, "--example", String(nth)).stdout, name);
      assert.deepEqual(await page.locator(".problem").allTextContents(), [], name);
      assert.ok(await page.isVisible("#run-canvas"), name);
    }
  }
});

test("an edit of the rules or the input changes the output", async (page, url) => {
  await visit(page, url, { rules: RULES, input: ".#\n" });
  assert.equal(await output(page), "1\n");
  await write(page, "input", "###\n");
  await shows(page, "#output-text", "3");
  await write(page, "rules", `${RULES}print "done"`);
  await shows(page, "#output-text", "done");
  assert.deepEqual(await page.locator(".token-keyword").allTextContents(), [
    "cell",
    "color",
    "cell",
    "color",
    "print",
    "print",
  ]);
  assert.deepEqual(await page.locator(".token-enumMember").allTextContents(), [
    "open",
    "wall",
    "wall",
  ]);
});

test("a mistake is underlined, explained and fixed", async (page, url) => {
  await visit(page, url, { rules: `${RULES}print "😀", count(wsll)`, input: "#\n" });
  assert.equal(await page.textContent(".cm-lintRange-error"), "wsll");
  await page.getByRole("button", { name: "about unknown-name" }).click();
  await page.frameLocator("#manual-page").locator("h2#unknown-name:target").waitFor();
  await page.getByRole("button", { name: "Change wsll to wall" }).click();
  await shows(page, "#output-text", "😀 1");
  assert.equal(await page.locator(".problem").count(), 0);
});

test("hover, completion and formatting come from the language server", async (page, url) => {
  await visit(page, url, { rules: `${RULES}print   1+2`, input: "#\n" });
  await page.hover(".token-function");
  await shows(page, ".hover", "count(");
  await page.click("#format");
  await shows(page, "#rules-editor", /print 1 \+ 2/);
  await page.locator("#rules-editor .cm-content").press("ControlOrMeta+End");
  await page.keyboard.insertText("rule open -> wa");
  await page.getByRole("option", { name: /^wall/ }).click();
  assert.match(await textOf(page, "rules"), /rule open -> wall$/);
});

test("a mistake in the input is shown in it", async (page, url) => {
  await visit(page, url, { rules: RULES, input: "..\n.x\n" });
  await shows(page, "#input-problems", "no cell matches 'x'");
  assert.equal(await page.textContent("#input-editor .cm-lintRange-error"), "x");
});

test("params and the seed give the command's run, and the plan is shown", async (page, url) => {
  await visit(page, url);
  await openExample(page, "forest-fire");
  await page.getByLabel("growth").fill("0.5");
  await page.getByLabel("seed").fill("18446744073709551615");
  const flags = ["--set", "growth=0.5", "--seed", "18446744073709551615"];
  assert.equal(await output(page), command("run", "forest-fire", "--example", ...flags).stdout);
  await page.getByRole("tab", { name: "Plan" }).click();
  assert.equal(await page.textContent("#plan"), command("plan", "forest-fire").stdout);
  await page.getByLabel("growth").fill("much");
  await shows(page, "#input-problems", "growth is a float, and cannot be much");
});

test("the grid is painted with the pointer and the keys, resized and undone", async (page, url) => {
  await visit(page, url, { rules: RULES, input: "....\n....\n", isPainting: true });
  const { x, y, width, height } = await page.locator("#input-canvas").boundingBox();
  await page.mouse.move(x + width / 8, y + height / 4);
  await page.mouse.down();
  await page.mouse.move(x + (width * 5) / 8, y + height / 4);
  await page.mouse.up();
  await shows(page, "#output-text", "3");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.press("#input-canvas", key);
  await shows(page, "#output-text", "4");
  await page.getByLabel("columns").fill("5");
  await page.keyboard.press("Enter");
  await page.getByRole("tab", { name: "Text" }).click();
  await shows(page, "#input-editor", "###..#....");
  await page.getByRole("tab", { name: "Paint" }).click();
  for (let n = 0; n < 3; n++) await page.click("#undo");
  assert.equal(await output(page), "0\n");
});

test("a run that is too long or too large is stopped, and the page lives on", async (page, url) => {
  await visit(page, url, { rules: RULES, input: "#\n" });
  for (const [rules, message] of [
    ["fill grid[60000, 60000]\nprint rows", "MiB of memory"],
    ['fill grid[1, 1]\nevery 1 steps { print "many", time }\nstop after 10 ^ 9', "over 1 MiB"],
    // The first is stopped between two steps, and the second inside one.
    [
      "fill grid[9, 9]\nfield x = 0.0\nrule true -> x = random()\nstop after 10 ^ 15",
      "seconds, in step",
    ],
    [
      "fill grid[1, 1]\nprint sum(sum((a * b) % 7 for a in 1..10 ^ 6) for b in 1..10 ^ 6)",
      /stopped after 10 seconds(?!,)/,
    ],
  ]) {
    await write(page, "input", " ");
    await write(page, "rules", rules);
    await shows(page, "#output-problems", message);
  }
  await write(page, "rules", 'fill grid[2, 2]\nprint "alive"');
  await shows(page, "#output-text", "alive");
  await settled(page);
  assert.equal(await page.locator(".problem").count(), 0);
});

test(
  "a phone shows one pane at a time, and none is wider than the screen",
  async (page, url) => {
    await visit(page, url);
    for (const pane of ["Rules", "Input", "Run"]) {
      await page.locator("#panes").getByText(pane).tap();
      assert.deepEqual(await page.locator("section:visible h2").allTextContents(), [pane]);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    }
  },
  { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true },
);
