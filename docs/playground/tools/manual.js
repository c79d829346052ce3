/** Turns the manual's Markdown into pages of the site. */

import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import { Marked } from "marked";
import { gfmHeadingId } from "marked-gfm-heading-id";

const FOLDERS = ["docs", "docs/language", "docs/errors"];
const CONTENTS = {
  Tutorial: "docs/tutorial.html",
  Language: "docs/language.html",
  Input: "docs/input.html",
  Debugging: "docs/debugging.html",
  "All pages": "README.html#manual",
};

/**
 * @param {string} repository
 * @param {string} site
 * @returns {Record<string, string>} The page of each error code.
 */
export function buildManual(repository, site) {
  const pages = FOLDERS.flatMap((folder) =>
    readdirSync(`${repository}/${folder}`).map((name) => `${folder}/${name}`),
  )
    .filter((path) => path.endsWith(".md"))
    .concat("README.md", "docs/playground/README.md");
  /** @type {Record<string, string>} */
  const errorPages = {};
  for (const page of pages) {
    const source = readFileSync(`${repository}/${page}`, "utf8");
    const [folder, built] = [posix.dirname(page), page.replace(/md$/, "html")];
    /** @param {string} href */
    const target = (href) => posix.join(folder, href.split("#")[0] || posix.basename(page));
    const marked = new Marked(gfmHeadingId(), {
      walkTokens(token) {
        if (token.type !== "image") return;
        cpSync(`${repository}/${target(token.href)}`, `${site}/manual/${target(token.href)}`);
      },
      renderer: {
        // What is not in the site, such as a source file, is named and not linked.
        link({ href, tokens }) {
          const text = this.parser.parseInline(tokens);
          if (!pages.includes(target(href))) return text;
          return `<a href="${href.replace(/\.md(?=#|$)/, ".html")}">${text}</a>`;
        },
      },
    });
    mkdirSync(`${site}/manual/${folder}`, { recursive: true });
    writeFileSync(`${site}/manual/${built}`, framed(built, marked.parse(source, { async: false })));
    if (folder === "docs/errors") {
      for (const [, code = ""] of source.matchAll(/^## (\S+)/gm)) errorPages[code] = built;
    }
  }
  return errorPages;
}

/**
 * @param {string} path
 * @param {string} body
 * @returns {string}
 */
function framed(path, body) {
  const top = "../".repeat(path.split("/").length);
  const links = Object.entries(CONTENTS).map(
    ([name, page]) => `<a href="${top}manual/${page}">${name}</a>`,
  );
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>gridrule manual</title>
<link rel="icon" href="${top}icon.svg">
<link rel="stylesheet" href="${top}manual.css">
<script type="module" src="${top}theme.js"></script>
<nav>${links.join("")}</nav>
<main>${body}</main>
</html>
`;
}
