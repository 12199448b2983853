
// The address holds the reader's choice, and each choice is one step of the history. A step that is left keeps how its
// panes were scrolled, and its lists as they stand.

/** Browsers refuse addresses that come as fast as a key repeats. */
const ADDRESS_DELAY = 150;
const KEPT_STEPS = 100;

const view = { line: undefined, name: undefined, marks: new Set(), marksIn: LAYERS.map(() => []), kin: new Set(), kernel: undefined };
const panes = new Map([...new Set(files.map((file) => file.layer))].sort().map((layer) => [layer, new Pane(layer, view)]));
const plot = new Plot(view);
const [searchBox, details] = [byId("search").elements.query, byId("details")];
const leftSteps = new Map();
let [step, addressTimer] = [undefined, undefined];

/** Sets the view, and gives what makes the lists. */
function readChoice(hash) {
  const state = new URLSearchParams(hash.slice(1));
  const lineAt = (file, number) => files[file]?.lines?.[number - 1];
  const line = lineAt(state.get("file"), state.get("line"));
  const group = line && state.has("name") ? namesByPlace(line).find((group) => group.includes(names[state.get("name")])) : undefined;
  // While the reader goes through the marks of another line, they stay.
  const marker = lineAt(...(state.get("marks") ?? "").split(":")) ?? line;
  const marks = marker === view.marker ? view.marks : marker ? counterparts(marker) : new Set();
  if (marks !== view.marks) {
    const byLayer = Map.groupBy(marks, (it) => it.file.layer);
    view.marksIn = LAYERS.map((_, layer) => byLayer.get(layer) ?? []);
    view.marksIn.slice(marker?.file.layer).forEach((all) => all.sort((a, b) => a.file.id - b.file.id || a.number - b.number));
  }
  const answer = state.has("query") && search(state.get("query"));
  const kin = new Set(answer ? answer.found : group?.flatMap(symbolsOf).flatMap((it) => [it, ...it.users]));
  const kernel = line?.kernel ?? view.marksIn[ASSEMBLY][0]?.kernel ?? view.kernel ?? kernels[0];
  Object.assign(view, { line, name: group?.[0], marker, marks, kin, kernel });

  if (answer) searchBox.value = state.get("query");
  if (answer) return () => describeSearch(state.get("query"), answer, line);
  if (state.has("forms")) return () => describeForms(state.get("forms"));
  return () => (group ? describeName(group) : line ? describeLine(line, view.marksIn) : []);
}

function show() {
  const [earlierKernel, describe, left] = [view.kernel, readChoice(step.hash), leftSteps.get(step.id)];
  if (view.line) showPane(view.line.file.layer);
  const moved = [];
  for (const [layer, pane] of panes) {
    const [marks, place] = [view.marksIn[layer], left?.places.get(layer)];
    const shown = layer === view.line?.file.layer ? view.line : marks[0];
    if (place) {
      pane.open(place.file);
      pane.top = place.top;
    } else if (shown) {
      pane.reveal(shown);
    }
    if (place || shown) moved.push([pane, place?.left]);
    pane.count.value = marks.length ? `${marks.length} marked` : "";
    pane.draw();
  }
  const hadFocus = details.contains(document.activeElement);
  details.replaceChildren(...(left?.lists ?? describe()));
  if (view.kernel !== earlierKernel) showSummary(view.kernel);
  plot.draw();

  moved.forEach(([pane, sideways]) => pane.settle(sideways));
  details.scrollTop = left?.listsTop ?? 0;
  const isInText = hadFocus || !document.activeElement.matches("input, select, #plot");
  if (left?.focus && details.contains(left.focus)) left.focus.focus({ preventScroll: true });
  else if (view.line && isInText) panes.get(view.line.file.layer).scroller.focus({ preventScroll: true });
}

function showSummary(kernel) {
  byId("kernel").selectedIndex = kernels.indexOf(kernel);
  const fact = ([term, value]) => element("div", {}, element("dt", {}, term), element("dd", {}, value));
  byId("summary").replaceChildren(...(kernel?.summary ?? []).map(fact));
}

function writeAddress(method = "replaceState") {
  clearTimeout(addressTimer);
  addressTimer = undefined;
  history[method](step.id, "", step.hash || location.pathname);
}

function leaveStep() {
  const place = ([layer, { file, top, scroller }]) => [layer, { file, top, left: scroller.scrollLeft }];
  const [lists, listsTop] = [[...details.children], details.scrollTop];
  leftSteps.set(step.id, { places: new Map([...panes].map(place)), lists, listsTop, focus: document.activeElement });
  if (leftSteps.size > KEPT_STEPS) leftSteps.delete(leftSteps.keys().next().value);
}

const newStep = (hash, more) => ({ id: `${Date.now()} ${Math.random()}`, hash, ...more });

/** Makes a new step, unless the choice is the same. */
function choose(hash, more) {
  if (addressTimer) writeAddress();
  const isNew = hash !== step.hash;
  isNew ? leaveStep() : leftSteps.delete(step.id);
  step = isNew ? newStep(hash, more) : step;
  writeAddress(isNew ? "pushState" : "replaceState");
  show();
}

/** A run of moves by key is one step. */
function move(line, more) {
  if (!step.isMove) return choose(addressOfLine(line, more), { isMove: true });
  step.hash = addressOfLine(line, more);
  addressTimer ??= setTimeout(writeAddress, ADDRESS_DELAY);
  show();
}

/** At the start, after Back and Forward, and when the reader edits the address. */
function followAddress() {
  if (step) leaveStep();
  step = newStep(location.hash, history.state && { id: history.state });
  writeAddress();
  show();
}
