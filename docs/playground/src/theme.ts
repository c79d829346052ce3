/** Light or dark: as the system has it, until the user chooses. The manual's pages load this too. */

const KEY = "gridrule:theme";
const system = matchMedia("(prefers-color-scheme: dark)");
let chosen: string | null = null;

export function isDark(): boolean {
  return chosen ? chosen === "dark" : system.matches;
}

function apply(): void {
  document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
  dispatchEvent(new Event("themechange"));
}

function load(): void {
  try {
    chosen = localStorage.getItem(KEY);
  } catch {
    // With storage switched off, a choice lasts until the page is closed.
  }
  apply();
}

export function toggleTheme(): void {
  chosen = isDark() ? "light" : "dark";
  apply();
  try {
    localStorage.setItem(KEY, chosen);
  } catch {
    // As above.
  }
}

system.addEventListener("change", apply);
addEventListener("storage", ({ key }) => key === KEY && load());
load();
