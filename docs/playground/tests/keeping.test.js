import assert from "node:assert/strict";
import { settled } from "../tools/browser.js";
import {
  fragment,
  inChromium,
  openExample,
  output,
  shows,
  textOf,
  visit,
  write,
} from "./support.js";

const test = inChromium();

/** A link of format 1. People have such links, so it must open as it is, and never be made anew. */
const FORMAT_1 =
  "#v1=eJw1j0FqwzAQRa8yzCatcY1tCgVDeobuoyyENU4EythIMqGE7HuiXqqX6LeabgR68-fP_zfOPgfhgX--v8iqo2lNwjXHNUgCXmy0F0qjDUJ76oyONkmicV41izMaxTo6Re8OXU2vR5onGs82JgglhOKGvV2z-wc-FlABTF6Co-AzQAsrnPxbeHkvuvoxy_4idD2LIuDnU3HwSmOcU3o2ukSv-ZGwKlqjKOB1WTMK9EarpmmMNtX2YlIqoduNyxI0Xcv3mpOIw-cNkq0kDz3Yeb6CIQfo5s1DhzGa8HBo6_6IQ-nDIoHXEw85rnL_BZ6bbiM";

async function assertIsTheLinkedState(page) {
  assert.equal(await output(page), "30\n20\n");
  const values = ["#title", "#seed", "#params input", "#case", "#subject", "#scrub"].map((id) =>
    page.inputValue(id),
  );
  assert.deepEqual(await Promise.all(values), ["불 and fuse", "7", "10", "2", "lit", "1"]);
  assert.ok(await page.isVisible("#input-canvas"));
  await shows(page, "#why", "0,2");
}

test("a link of format 1 opens whole, is shared whole, and survives a reload", async (page, url) => {
  await page.goto(url + FORMAT_1);
  await assertIsTheLinkedState(page);
  await page.click("#share");
  const link = await page.evaluate(async () => {
    for (let tries = 0; tries < 1200 && !(await navigator.clipboard.readText()); tries++) {
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    return navigator.clipboard.readText();
  });
  assert.ok(link.startsWith(`${url}#v1=`));
  const other = await page.context().newPage();
  await other.goto(link);
  await assertIsTheLinkedState(other);
  await other.reload();
  await assertIsTheLinkedState(other);
});

test("work survives a reload, an example and a link", async (page, url) => {
  const rules = 'fill grid[1, 1]\nprint "mine"';
  await visit(page, url, { rules: "", title: "my file" });
  await write(page, "rules", rules);
  await shows(page, "#output-text", "mine");
  await page.reload();
  assert.equal(await output(page), "mine\n");
  await openExample(page, "life");
  await page.goto(url + fragment({ rules: 'fill grid[1, 1]\nprint "theirs"' }));
  await shows(page, "#output-text", "theirs");
  await page.click("#open-gallery");
  assert.deepEqual(await page.locator(".card.plain strong").allTextContents(), ["my file"]);
  await page.click(".card.plain");
  assert.equal(await textOf(page, "rules"), rules);
});

test("two tabs on one draft do not overwrite each other", async (page, url) => {
  await visit(page, url, { rules: "print 1" });
  await page.fill("#title", "both");
  const other = await page.context().newPage();
  await visit(other, url);
  assert.equal(await other.inputValue("#title"), "both");
  await other.fill("#title", "second");
  await page.waitForFunction(() => Object.values(localStorage).join().includes("second"));
  await page.fill("#title", "first");
  await page.click("#open-gallery");
  await shows(page, ".card.plain", "second");
  assert.deepEqual(await page.locator(".card.plain strong").allTextContents(), ["first", "second"]);
});

test("a link that is damaged, too new or too large says so, and the page opens", async (page, url) => {
  for (const [link, message] of [
    [FORMAT_1.slice(0, -20), "damaged"],
    ["#v2=abc", "needs a newer playground"],
    [fragment({ rules: " ".repeat(17 << 20) }), "more than a page can open"],
  ]) {
    await visit(page, url + link);
    await shows(page, "#notice", message);
    assert.match(await output(page), /trees burnt/);
  }
});

test("text from a link stays text", async (page, url) => {
  const markup = "<b id=made>x</b>";
  const rules = `cell less = '<' # ${markup}\nprint "${markup}"\nrequire count(less) < 2, "${markup}"
example "${markup}" {\n  input """\n    <\n  """\n}`;
  await visit(page, url, { title: markup, rules, input: "<\n", cell: [0, 0], isPainting: true });
  assert.equal(await output(page), `${markup}\n`);
  await shows(page, "#examples", markup);
  await page.hover(".token-enumMember");
  await shows(page, ".hover", markup);
  assert.equal(await page.locator("#made").count(), 0);
  await page.getByRole("tab", { name: "Text" }).click();
  await write(page, "input", "<<\n");
  await shows(page, ".problem", markup);
  await page.click("#open-gallery");
  await shows(page, ".card.plain", markup);
  assert.equal(await page.locator("#made").count(), 0);
});

test("the theme is kept, and the manual follows it", async (page, url) => {
  const scheme = (root) => root.evaluate((html) => getComputedStyle(html).colorScheme);
  await visit(page, url);
  assert.equal(await scheme(page.locator("html")), "light");
  await page.click("#theme");
  await page.reload();
  await settled(page);
  await page.click("#open-manual");
  const manual = page.frameLocator("#manual-page");
  await manual.getByRole("navigation").getByText("Language").click();
  await manual.locator('html[style*="dark"] h1', { hasText: /language/i }).waitFor();
  assert.equal(await scheme(page.locator("html")), "dark");
});
