/** The page's entry: what is opened, from a link, the last visit or the gallery, and the header. */

import { byId, download, notice, onClick } from "./dom.ts";
import { type Draft, lastShown, mayLeave, unsaved } from "./drafts.ts";
import { attempt } from "./engine.ts";
import { offerGallery, stateOfBundled, WELCOME } from "./gallery.ts";
import "./splitters.ts";
import { fileName, fragmentOf, stateInFragment } from "./state.ts";
import { toggleTheme } from "./theme.ts";
import { engine, open, player, showPane, store } from "./workbench.ts";

/** A fresh example plays by itself, unless the user wants no motion. */
function begin(draft: Draft): void {
  if (!mayLeave()) return;
  open(draft);
  if (!draft.key && !matchMedia("(prefers-reduced-motion: reduce)").matches) void player.play();
}

/** Says whether the address held a state. It is taken out, since the first edit outdates it. */
async function followLink(): Promise<boolean> {
  try {
    const state = await stateInFragment(location.hash);
    if (!state) return false;
    history.replaceState(null, "", location.pathname + location.search);
    if (mayLeave()) open(unsaved(state));
    return true;
  } catch (error) {
    notice(error instanceof Error ? error.message : String(error), true);
    return false;
  }
}

async function start(): Promise<void> {
  if (await followLink()) return;
  const last = lastShown();
  if (last) open(last);
  else begin(unsaved(await stateOfBundled(engine, WELCOME)));
}

async function share(): Promise<void> {
  const link = fragmentOf(store.state).then((fragment) => new URL(fragment, location.href).href);
  try {
    // Safari lets only the click itself write, so the text is promised and not awaited.
    const blob = link.then((text) => new Blob([text], { type: "text/plain" }));
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    notice("The link is copied. It holds the rules, the input and the view.");
  } catch {
    await link.then(
      (text) => prompt("Copy this link:", text),
      (error: Error) => notice(error.message),
    );
  }
}

for (const button of byId("panes", HTMLElement).querySelectorAll("button")) {
  button.onclick = () => showPane(button.value);
}
onClick("share", share);
onClick("theme", toggleTheme);
onClick("save-rules", () =>
  download(fileName(store.state, "rules"), new Blob([store.state.rules])),
);
addEventListener("hashchange", followLink);
addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    player.toggle();
  },
  { capture: true },
);
offerGallery(engine, begin);
showPane("run");
void attempt(start(), ([first]) => notice(`${first?.message}; ${first?.help}.`, true));
