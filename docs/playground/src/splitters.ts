/** The gaps between the panes, which are dragged, or moved with the arrow keys, to share the room. */

for (const splitter of document.querySelectorAll("hr")) {
  const [parent, isUpright] = [splitter.parentElement, splitter.ariaOrientation === "vertical"];
  if (!parent) continue;
  const place = (percent: number): void => {
    const share = Math.min(Math.max(percent, 15), 85);
    splitter.ariaValueNow = String(Math.round(share));
    parent.style.setProperty("--share", `${share}%`);
  };
  place(Number(splitter.ariaValueNow));
  splitter.onpointerdown = (event) => {
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  };
  splitter.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (!splitter.hasPointerCapture(pointerId)) return;
    const { left, top, width, height } = parent.getBoundingClientRect();
    place(100 * (isUpright ? (clientX - left) / width : (clientY - top) / height));
  };
  splitter.onkeydown = ({ key }) => {
    const way = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key] ?? 0;
    place(Number(splitter.ariaValueNow) + 5 * way);
  };
}
