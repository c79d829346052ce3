/** The manual, in a drawer beside the editor. Its pages are fetched only when they are read. */

import { byId, onClick } from "./dom.ts";

/** The page that explains each error code. The build finds them. */
declare const ERROR_PAGES: Record<string, string>;

const drawer = byId("manual", HTMLDialogElement);
const frame = byId("manual-page", HTMLIFrameElement);

function open(page?: string): void {
  if (page || !frame.src) frame.src = `manual/${page ?? "docs/tutorial.html"}`;
  drawer.show();
}

export function openError(code: string): void {
  open(`${ERROR_PAGES[code]}#${code}`);
}

function closeOnEscape({ key }: KeyboardEvent): void {
  if (key === "Escape") drawer.close();
}

onClick("open-manual", () => (drawer.open ? drawer.close() : open()));
drawer.addEventListener("keydown", closeOnEscape);
frame.addEventListener("load", () => {
  frame.contentDocument?.addEventListener("keydown", closeOnEscape);
});
