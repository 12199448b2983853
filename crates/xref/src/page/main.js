
// The address holds the whole state, so links, bookmarks and the back button all go through `show`.

const byId = (id) => document.getElementById(id);
const view = { line: undefined, name: undefined, marks: new Set(), kin: new Set(), kernel: undefined };
const panes = new Map([...new Set(files.map((file) => file.layer))].sort().map((layer) => [layer, new Pane(layer, view)]));
const plot = new Plot(byId("plot"), view);
const searchBox = byId("search").elements.query;
const marksIn = (layer) => [...view.marks].filter((it) => it.file.layer === layer).sort((a, b) => a.file.id - b.file.id || a.number - b.number);

function show() {
  const state = new URLSearchParams(location.hash.slice(1));
  const line = files[state.get("file")]?.lines?.[state.get("line") - 1];
  const group = line && namesByPlace(line).find((group) => group.includes(names[state.get("name")]));
  [view.line, view.name, view.marks] = [line, group?.[0], line ? counterparts(line) : new Set()];
  const definitions = group?.flatMap((it) => (it.targets.length ? it.targets : [it])) ?? [];
  view.kin = new Set(state.has("query") ? search(state.get("query")) : definitions.flatMap((it) => [it, ...it.users]));
  view.kernel = line?.kernel ?? marksIn(ASSEMBLY)[0]?.kernel ?? view.kernel ?? kernels[0];

  for (const [layer, pane] of panes) {
    const marks = marksIn(layer);
    const shown = layer === line?.file.layer ? line : marks[0];
    if (shown) pane.reveal(shown);
    pane.count.value = marks.length ? `${marks.length} marked` : "";
    pane.draw();
  }
  let details = line ? describeLine(line, view.marks) : [];
  if (group) details = describeName(group);
  if (state.has("forms")) details = describeForms(state.get("forms"));
  if (state.has("query")) details = describeSearch((searchBox.value = state.get("query")));
  byId("details").replaceChildren(...details);
  byId("details").scrollTop = 0;
  byId("kernel").selectedIndex = kernels.indexOf(view.kernel);
  const summary = (view.kernel?.summary ?? []).flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
  byId("summary").replaceChildren(...summary);
  plot.draw();
  if (line && document.activeElement !== searchBox) panes.get(line.file.layer).scroller.focus({ preventScroll: true });
}

/** Moves without adding to the history. */
function move(line, more) {
  history.replaceState(null, "", addressOfLine(line, more));
  show();
}

function onKey(event, pane) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const { lines } = pane.file;
  const marks = marksIn(pane.file.layer);
  const line = view.line?.file === pane.file ? view.line : (marks[0] ?? lines[Math.ceil(pane.scroller.scrollTop / ROW_HEIGHT)] ?? lines[0]);
  const page = Math.floor(pane.scroller.clientHeight / ROW_HEIGHT);
  const down = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
  const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (down) {
    move(line === view.line ? lines[Math.max(0, Math.min(lines.length - 1, line.number + down))] : line);
  } else if (across) {
    const all = namesByPlace(line).map(([it]) => it);
    const next = all.at((Math.max(all.indexOf(view.name), across < 0 ? 0 : -1) + across) % all.length);
    move(line, next && { name: next.id });
  } else if (event.key === "Enter") {
    (pane.rows.querySelector(".current") ?? pane.rows.querySelector(".chosen .note") ?? pane.rows.querySelector(".chosen .mnemonic"))?.click();
  } else if (event.key === "n" && marks.length) {
    pane.mark = marks[(marks.indexOf(pane.mark) + 1) % marks.length];
    pane.reveal(pane.mark);
    pane.draw();
  } else {
    return;
  }
  event.preventDefault();
}

for (const pane of panes.values()) {
  byId("panes").append(pane.element);
  pane.scroller.onkeydown = (event) => onKey(event, pane);
  pane.rows.onclick = (event) => {
    const line = pane.file.lines[event.target.closest(".row")?.dataset.line - 1];
    if (!line || !getSelection().isCollapsed) return;
    // The back button then returns to the line that was left.
    if (event.target.closest("a")) history.replaceState(null, "", line === view.line ? location.hash : addressOfLine(line));
    if (event.target.closest("a")?.hash === location.hash) show();
    if (!event.target.closest("a")) location.hash = addressOfLine(line);
  };
}
addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== searchBox) {
    event.preventDefault();
    searchBox.select();
  } else if (event.key === "Escape") {
    (panes.get(view.line?.file.layer) ?? [...panes.values()][0]).scroller.focus();
  }
});
byId("search").onsubmit = (event) => {
  event.preventDefault();
  location.hash = view.line ? addressOfLine(view.line, { query: searchBox.value }) : address({ query: searchBox.value });
};
byId("kernel").append(...kernels.map((kernel) => new Option(kernel.name)));
byId("kernel").hidden = !kernels.length;
byId("kernel").onchange = (event) => (location.hash = addressOfLine(kernels[event.target.selectedIndex].instructions[0].line));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => plot.draw();
byId("theme").onclick = () => {
  const root = document.documentElement;
  root.className = root.className === "dark" || (!root.className && prefersDark.matches) ? "light" : "dark";
  plot.draw();
};
document.title = `${kernels[0]?.name ?? files[0].name} – wavelift`;
show();
