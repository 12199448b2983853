
// Puts the page together.

const NARROWEST_PANE = 120;
const LOWEST_PART = 40;
/** With less room than this for each pane, the selected instructions start out hidden. */
const ROOMY_PANE = 420;

const isShown = (layer) => settings.shown[layer] ?? (layer !== SELECTED || innerWidth >= ROOMY_PANE * panes.size);
const shareOf = (layer) => settings.shares[layer] ?? (layer === ASSEMBLY ? 1.25 : 1);

function layOut() {
  let shown = [...panes.values()].filter((pane) => isShown(pane.layer));
  if (!shown.length) shown = [...panes.values()];
  for (const pane of panes.values()) {
    const wasHidden = pane.element.hidden;
    pane.element.hidden = !shown.includes(pane);
    pane.element.style.flexGrow = 100 * shareOf(pane.layer);
    pane.toggle.ariaPressed = shown.includes(pane);
    pane.before = shown[shown.indexOf(pane) - 1];
    pane.bar.hidden = !pane.before;
    if (wasHidden && !pane.element.hidden) {
      pane.height = pane.scroller.clientHeight;
      pane.draw();
      pane.settle();
    }
  }
  details.style.height = settings.listsHeight ? `${settings.listsHeight}px` : "";
}

function showPane(layer, isWanted = true) {
  if (panes.get(layer).element.hidden !== isWanted) return;
  keepSettings({ shown: { ...settings.shown, [layer]: isWanted } });
  layOut();
}

function grabPanes(left, right) {
  const [width, both] = [left.element.offsetWidth, left.element.offsetWidth + right.element.offsetWidth];
  const shares = shareOf(left.layer) + shareOf(right.layer);
  return (distance) => {
    const share = (shares * Math.max(NARROWEST_PANE, Math.min(both - NARROWEST_PANE, width + distance))) / both;
    Object.assign(settings.shares, { [left.layer]: share, [right.layer]: shares - share });
    layOut();
  };
}

function grabLists() {
  const [height, room] = [details.offsetHeight, details.offsetHeight + byId("panes").offsetHeight];
  return (distance) => {
    settings.listsHeight = Math.max(LOWEST_PART, Math.min(room - LOWEST_PART, height - distance));
    layOut();
  };
}

function onClick(event) {
  const [link, row] = ["a", ".row"].map((selector) => event.target.closest(selector));
  if (event.ctrlKey || event.metaKey || event.shiftKey || !(link || row)) return;
  event.preventDefault();
  const pane = row && [...panes.values()].find((each) => each.column.contains(row));
  // The pointer has drawn a selection. Enter makes a click too, but one that counts no presses.
  if (pane && event.detail && pane.selectedText()) return;
  const here = pane && addressOfLine(pane.file.lines[row.dataset.line - 1]);
  if (here && !step.hash && link && link.hash !== here) {
    // Nothing was chosen yet, so Back may as well return to the line that is left.
    step.hash = here;
    writeAddress();
  }
  choose(link ? link.hash : here);
}

for (const pane of panes.values()) {
  const name = LAYERS[pane.layer];
  pane.bar = splitter(`Left edge of ${name}`, true, () => grabPanes(pane.before, pane));
  pane.toggle = element("button", { type: "button", title: "Show or hide the pane", onclick: () => showPane(pane.layer, pane.element.hidden) }, name);
  pane.choice.onchange = () => choose(addressOfLine(files[pane.choice.value].lines[0]));
  onKeys(pane.scroller, (key) => keyInPane(pane, key));
  byId("panes").append(pane.bar, pane.element);
  byId("layers").append(panes.size > 1 ? pane.toggle : "");
}
details.before(splitter("Top edge of the lists", false, grabLists));
onKeys(plot.area, keyOnPlot);
onKeys(searchBox, keyInLists);
onKeys(details, keyInLists);
onKeys(window, keyAnywhere);
addEventListener("click", onClick);
addEventListener("popstate", followAddress);
addEventListener("copy", (event) => {
  const text = [...panes.values()].map((pane) => pane.selectedText()).find(Boolean);
  if (!text) return;
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
});
plot.area.onclick = (event) => choose(addressOfLine(plot.lineAt(event)));
byId("search").onsubmit = (event) => {
  event.preventDefault();
  choose(view.line ? addressOfLine(view.line, { query: searchBox.value }) : address({ query: searchBox.value }));
};
byId("kernel").append(...kernels.map((kernel) => new Option(kernel.name)));
byId("kernel").hidden = !kernels.length;
byId("kernel").onchange = (event) => choose(addressOfLine(kernels[event.target.selectedIndex].instructions[0].line));

const [root, prefersDark] = [document.documentElement, matchMedia("(prefers-color-scheme: dark)")];
root.className = settings.theme ?? "";
prefersDark.onchange = () => plot.drawAnew();
byId("theme").onclick = () => {
  root.className = root.className === "dark" || (!root.className && prefersDark.matches) ? "light" : "dark";
  keepSettings({ theme: root.className });
  plot.drawAnew();
};

document.title = `${kernels[0]?.name ?? files[0].name} – wavelift`;
history.scrollRestoration = "manual";
byId("pressure").hidden = !kernels.length;
layOut();
showSummary((view.kernel = kernels[0]));
panes.forEach((pane) => (pane.height = pane.scroller.clientHeight));
followAddress();
