import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { after, before, test } from "node:test";
import { deflateSync } from "node:zlib";
import { launch, settled } from "../tools/browser.js";
import { REPOSITORY, serveSite } from "../tools/site.js";

/** Runs the command: the one in GRIDRULE, or else Cargo's debug build. */
export function command(...args) {
  const program = process.env.GRIDRULE ?? `${REPOSITORY}/target/debug/gridrule`;
  const ran = spawnSync(program, args, { cwd: REPOSITORY, encoding: "utf8", input: "" });
  assert.ifError(ran.error);
  return ran;
}

export function fragment(state) {
  return `#v1=${deflateSync(JSON.stringify(state)).toString("base64url")}`;
}

/**
 * Gives a `test` whose body gets a new page with empty storage, and the site's address. The test
 * fails on any error in a page, and on any request to another site.
 */
export function inChromium() {
  let [site, browser] = [];
  before(async () => {
    [site, browser] = [await serveSite(0), await launch()];
  });
  after(() => Promise.all([site?.close(), browser?.close()]));
  return (name, body, options = {}) =>
    test(name, async () => {
      const context = await browser.newContext({
        viewport: { width: 1280, height: 800 },
        reducedMotion: "reduce",
        permissions: ["clipboard-read", "clipboard-write"],
        ...options,
      });
      // Nothing here is timed, and the machine may be busy.
      context.setDefaultTimeout(120_000);
      const faults = [];
      context.on("weberror", (event) => faults.push(event.error().stack));
      context.on("console", (line) => line.type() === "error" && faults.push(line.text()));
      context.on("request", (request) => {
        const url = request.url();
        if (!url.startsWith(site.url) && !/^(blob|data|file):/.test(url)) faults.push(url);
      });
      try {
        await body(await context.newPage(), site.url);
      } finally {
        await context.close();
        assert.deepEqual(faults, []);
      }
    });
}

export async function visit(page, url, state) {
  await page.goto("about:blank");
  await page.goto(url + (state ? fragment(state) : ""));
  await settled(page);
}

export async function output(page) {
  await settled(page);
  return page.textContent("#output-text");
}

export async function textOf(page, pane) {
  return (await page.locator(`#${pane}-editor .cm-line`).allTextContents()).join("\n");
}

export async function write(page, pane, text) {
  await page.locator(`#${pane}-editor .cm-content`).press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

/** Waits until an element holds a text. */
export function shows(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor();
}

export async function openExample(page, name) {
  await page.click("#open-gallery");
  await page.locator(".card:not(.plain)", { has: page.getByText(name, { exact: true }) }).click();
  await page.waitForFunction((name) => document.querySelector("#title").value === name, name);
  await settled(page);
}
