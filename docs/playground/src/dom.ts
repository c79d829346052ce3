/** Makes and finds elements. Text is only ever put in as text, never as HTML. */

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function onClick(id: string, listener: () => void): void {
  byId(id, HTMLElement).addEventListener("click", listener);
}

/** A sentence in which backticks mark code. With `hasEscapes`, a backslash quotes a character. */
export function prose(text: string, hasEscapes = false): (Node | string)[] {
  return text.split(hasEscapes ? /(\\.|`[^`]+`)/ : /(`[^`]+`)/).map((part, nth) => {
    if (nth % 2 === 0) return part;
    return part.startsWith("\\") ? part.slice(1) : element("code", {}, part.slice(1, -1));
  });
}

/** The Markdown of the language server, which has only paragraphs, code and fences. */
export function markdown(text: string): HTMLElement[] {
  return text.split(/^```\w*\n([\s\S]*?)^```$/m).flatMap((part, nth): HTMLElement[] => {
    if (nth % 2 === 1) return [element("pre", {}, part.trimEnd())];
    const paragraphs = part.split("\n\n").filter((paragraph) => paragraph.trim());
    return paragraphs.map((paragraph) => element("p", {}, ...prose(paragraph, true)));
  });
}

/** Makes the buttons of a `tablist` show their panels. Gives the function that chooses one. */
export function tabs(id: string, onChoose: (panel: string) => void): (panel: string) => void {
  const buttons = [...byId(id, HTMLElement).querySelectorAll("button")];
  const panelOf = (button: HTMLElement): string => button.getAttribute("aria-controls") ?? "";
  const choose = (panel: string): void => {
    for (const button of buttons) {
      const isChosen = panelOf(button) === panel;
      button.ariaSelected = String(isChosen);
      button.tabIndex = isChosen ? 0 : -1;
      byId(panelOf(button), HTMLElement).hidden = !isChosen;
    }
  };
  buttons.forEach((button, nth) => {
    button.onclick = () => {
      choose(panelOf(button));
      onChoose(panelOf(button));
    };
    button.onkeydown = ({ key }) => {
      const way = { ArrowLeft: -1, ArrowRight: 1 }[key];
      const next = way && buttons.at((nth + way) % buttons.length);
      if (!next) return;
      next.focus();
      next.click();
    };
  });
  return choose;
}

/** Lets a field be set from outside without losing the caret of someone who is typing in it. */
export function setValue(field: HTMLInputElement, value: string): void {
  if (field.value !== value) field.value = value;
}

export function download(name: string, blob: Blob): void {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

let noticeTimer = 0;

/** Says something for a few seconds, or until the next notice if it must not be missed. */
export function notice(text: string, stays = false): void {
  const toast = byId("notice", HTMLElement);
  const close = element("button", { onclick: () => toast.replaceChildren() }, "Close");
  toast.replaceChildren(element("span", {}, text), ...(stays ? [close] : []));
  clearTimeout(noticeTimer);
  if (!stays) noticeTimer = window.setTimeout(() => toast.replaceChildren(), 4000);
}
