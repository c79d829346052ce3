/**
 * The user's work, in the browser's storage.
 *
 * Whatever is opened becomes a new draft at its first edit, so nothing that is opened overwrites
 * anything. Each tab remembers what it shows, edited or not, for a reload.
 */

import { notice } from "./dom.ts";
import { type State, stateOf, VERSION } from "./state.ts";

const PREFIX = `gridrule:v${VERSION}:`;
const DRAFT = `${PREFIX}draft:`;
const SHOWN = `${PREFIX}shown`;

export interface Draft {
  key: string;
  savedAt: number;
  state: State;
}

/** Storage may be switched off, and what it holds may be damaged. */
function read(storage: () => Storage, key: string): Draft | null {
  try {
    const { key: own, savedAt, state } = JSON.parse(storage().getItem(key) ?? "");
    return { key: String(own), savedAt: Number(savedAt), state: stateOf(state) };
  } catch {
    return null;
  }
}

function stored(key: string): Draft | null {
  return read(() => localStorage, key);
}

/** The latest first. */
export function drafts(): Draft[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(DRAFT));
    return keys.flatMap((key) => stored(key) ?? []).sort((a, b) => b.savedAt - a.savedAt);
  } catch {
    return [];
  }
}

export function discard(draft: Draft): void {
  localStorage.removeItem(draft.key);
}

/** What this tab showed before a reload, or else the latest draft. */
export function lastShown(): Draft | undefined {
  return read(() => sessionStorage, SHOWN) ?? drafts()[0];
}

/** Something that is not kept until it is edited. */
export function unsaved(state: State): Draft {
  return { key: "", savedAt: 0, state };
}

let isAtRisk = false;

addEventListener("beforeunload", (event) => {
  if (isAtRisk) event.preventDefault();
});

/** Asks before an edit that could not be stored is lost. */
export function mayLeave(): boolean {
  isAtRisk &&= !confirm("Your last changes could not be saved in this browser. Drop them?");
  return !isAtRisk;
}

/** Notes what the tab shows. An edit is also kept among the drafts. */
export function save(draft: Draft, isEdit: boolean): void {
  if (isEdit) {
    // If another tab has changed this draft meanwhile, the two go separate ways.
    if (stored(draft.key)?.savedAt !== draft.savedAt) {
      draft.key = DRAFT + crypto.getRandomValues(new Uint32Array(2)).join("-");
    }
    const savedAt = Math.max(Date.now(), draft.savedAt + 1);
    try {
      localStorage.setItem(draft.key, JSON.stringify({ ...draft, savedAt }));
      draft.savedAt = savedAt;
      isAtRisk = false;
    } catch {
      if (!isAtRisk) notice("This browser cannot save your work. Share makes a link to it.", true);
      isAtRisk = true;
    }
  }
  try {
    // Should the second call fail, a reload must not find an older state here.
    sessionStorage.removeItem(SHOWN);
    sessionStorage.setItem(SHOWN, JSON.stringify(draft));
  } catch {
    // A reload then opens the latest draft.
  }
}
