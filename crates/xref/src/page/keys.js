
// The keyboard: in a pane, on the plot, and in the lists.

/** Has `handle` see the plain keys. It tells whether it has used one. */
function onKeys(target, handle) {
  target.addEventListener("keydown", (event) => {
    if (!event.altKey && !event.ctrlKey && !event.metaKey && handle(event.key, event) !== false) event.preventDefault();
  });
}

const clamped = (all, index) => all[Math.max(0, Math.min(all.length - 1, index))];

function keyInPane(pane, key) {
  const [{ lines }, marks] = [pane.file, view.marksIn[pane.layer]];
  const inView = () => marks.find((it) => it.file === pane.file) ?? clamped(lines, Math.ceil(pane.top / ROW_HEIGHT));
  const line = view.line?.file === pane.file ? view.line : inView();
  const page = Math.floor(pane.height / ROW_HEIGHT);
  const down = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[key];
  const [across, onwards] = [{ ArrowLeft: -1, ArrowRight: 1 }[key], { N: -1, n: 1 }[key]];
  const cycled = (all, own, by) => all.at((Math.max(all.indexOf(own), by < 0 ? 0 : -1) + by) % all.length);
  if (down) {
    move(line === view.line || !Number.isFinite(down) ? clamped(lines, line.number + down) : line);
  } else if (across) {
    const shown = namesByPlace(line).filter((group) => !isQuiet(group) || group.some((it) => view.kin.has(it)));
    const next = cycled(shown.map(([it]) => it), view.name, across);
    move(line, next && { name: next.id });
  } else if (onwards && marks.length) {
    move(cycled(marks, view.line, onwards), { marks: `${view.marker.file.id}:${view.marker.number + 1}` });
  } else if (key === "Enter") {
    [".current", ".chosen .note", ".chosen .mnemonic"].map((it) => pane.column.querySelector(it)).find(Boolean)?.click();
  } else {
    return false;
  }
}

function keyOnPlot(key) {
  const { instructions } = view.kernel;
  const page = Math.ceil(instructions.length / 20);
  const onwards = { ArrowLeft: -1, ArrowRight: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[key];
  if (onwards) move(clamped(instructions, Number(plot.area.ariaValueNow) + onwards).line);
  else if (key === "Enter") panes.get(ASSEMBLY).scroller.focus();
  else return false;
}

/** The search box is the entry before the first. */
function keyInLists(key, { target }) {
  const entries = [searchBox, ...details.querySelectorAll("a, .more:not([hidden])")];
  const down = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (!down || !entries.includes(target)) return false;
  const next = clamped(entries, entries.indexOf(target) + down);
  next.matches(".more") && down > 0 && target !== searchBox ? next.click() : next.focus();
}

function keyAnywhere(key, { target }) {
  if (key === "/" && target !== searchBox) {
    searchBox.select();
  } else if (key === "?" && target !== searchBox) {
    byId("legend").togglePopover();
  } else if (key === "Escape" && !byId("legend").matches(":popover-open")) {
    const shown = [...panes.values()].filter((pane) => !pane.element.hidden);
    (shown.find((pane) => pane.layer === view.line?.file.layer) ?? shown[0]).scroller.focus();
  } else {
    return false;
  }
}
