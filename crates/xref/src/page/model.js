// The data as objects, and the questions that are asked of it.

const data = JSON.parse(document.getElementById("data").textContent);
const [DEFINITION, DECLARATION, REFERENCE] = [0, 1, 2];
const LAYERS = ["Source", "IR", "Selected", "Assembly"];
const BY_MODEL = "for a wave alone on its SIMD, by a timing model and not measured";
const [SELECTED, ASSEMBLY] = [2, 3];
const [FIRST_VGPR, FIRST_AGPR] = data.banks;

/** Where an instruction's line spells its mnemonic. */
const mnemonicOf = (line) => line.mnemonic && /\b(?:[sv]|ds|lds|t?buffer|global|flat|scratch|image|tensor|cluster)_\w+|\bexp(?:ort)?\b/.exec(line.text);

const byId = (id) => document.getElementById(id);

/** Makes an element. Strings among its children become text, never markup. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The address of a state of the page. Files count from 0 there, and lines from 1. */
function address(state) {
  return "#" + new URLSearchParams(state);
}

const addressOfLine = (line, more) => `#file=${line.file.id}&line=${line.number + 1}${more ? `&${new URLSearchParams(more)}` : ""}`;

const files = data.files.map(([name, layer, texts], id) => {
  const file = { id, name, layer, width: texts.reduce((most, text) => Math.max(most, text.length), 0) };
  file.lines = texts.map((text, number) => {
    return { file, number, text, names: [], notes: [], stalls: [], loops: [], parents: [], children: [], calls: [], inlined: [] };
  });
  return file;
});

const names = data.names.map(([file, line, start, end, name, role, kind, owner, targets, registers, scope], id) => {
  const it = { id, line: files[file].lines[line], start, end, name, role, kind: data.kinds[kind], owner, targets, registers, scope, users: [] };
  it.line.names.push(it);
  return it;
});
for (const it of names) {
  it.owner = names[it.owner];
  it.targets = it.targets.map((id) => names[id]);
  it.targets.forEach((target) => target.users.push(it));
}
for (const [id, derived, overrides] of data.heirs) {
  [names[id].derived, names[id].overrides] = [derived, overrides].map((ids) => ids.map((id) => names[id]));
}
for (const [file, number, isCall, upperFile, upperNumber] of data.ties) {
  const [line, upper] = [files[file].lines[number], files[upperFile].lines[upperNumber]];
  (isCall ? line.calls : line.parents).push(upper);
  (isCall ? upper.inlined : upper.children).push(line);
}

const kernels = data.code.flatMap(([file, instructions, stalls, loops, notes, summaries]) => {
  const { lines } = files[file];
  notes.forEach(([line, text, others]) => lines[line].notes.push({ text, lines: others.map((other) => lines[other]) }));
  files[file].isTimed = instructions.length > 0;
  stalls.forEach(([line, cycles, cause]) => lines[line].stalls.push([cause, cycles]));
  for (const [first, last, cycles, bound, busy, stalls] of loops) {
    const loop = { first: lines[first], last: lines[last], cycles, bound, busy, stalls };
    new Set([loop.first, loop.last]).forEach((line) => line.loops.push(loop));
  }
  const isLabel = (it) => it.kind === "label" && it.role === DEFINITION && !it.owner && !/^[.\d]/.test(it.name);
  const labels = lines.flatMap((line) => line.names.filter(isLabel));
  const described = new Map(summaries.map(([name, summary, steps]) => [name, { summary, steps }]));
  // Where descriptors tell the kernels, their own labels do not cut them up.
  const isFunction = (label) => !described.size || described.has(label.name) || lines[label.line.number - 1]?.text.includes("@function");
  const starts = labels.filter(isFunction).map(({ name, line }) => ({ name, line }));
  const functions = (starts.length ? starts : [{ name: files[file].name, line: lines[0] }]).map((start) => {
    return { summary: [], steps: [], ...described.get(start.name), ...start, instructions: [] };
  });
  let at = 0;
  for (const [number, mnemonic, [scalars, vectors, accumulators]] of instructions.sort(([a], [b]) => a - b)) {
    while (functions[at + 1]?.line.number <= number) at++;
    const [line, kernel] = [lines[number], functions[at]];
    Object.assign(line, { mnemonic, kernel, position: line.position ?? kernel.instructions.length });
    kernel.instructions.push({ line, scalars, vectors, accumulators });
  }
  return functions.filter((kernel) => kernel.instructions.length).map((kernel) => (kernel.line.kernel = kernel));
});

const isUnreferenced = (it) => it.role === DEFINITION && !it.users.some((user) => user.role === REFERENCE);

/** What a name stands for: its definitions, or else itself. */
const symbolsOf = (it) => (it.targets.length ? it.targets : [it]);

/** The lines of the other layers that stand for the same as `line`, and those of its own that were made with it. */
function counterparts(line) {
  const reach = (starts, fields) => {
    const found = new Set(starts);
    found.forEach((each) => fields.forEach((field) => each[field].forEach((next) => found.add(next))));
    return found;
  };
  const below = reach(line.file.layer >= SELECTED && line.parents.length ? line.parents : [line], ["children", "inlined"]);
  // What it was made from comes before the calls, so that a pane shows that first.
  const all = new Set([...reach([line], ["parents"]), ...reach([line], ["parents", "calls"]), ...below]);
  if (line.file.layer < SELECTED || !line.parents.length) all.delete(line);
  return all;
}
