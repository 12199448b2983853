
// The lists below the panes.

/** A long list starts with a few entries, so that it costs no time until it is read. */
const FIRST_ENTRIES = 12;
const MORE_ENTRIES = 100;

function entry([line, [it]]) {
  const indent = Math.max(0, line.text.search(/\S/));
  const [start, end] = [it.start ?? indent, it.end ?? indent];
  const text = [line.text.slice(0, start).trimStart(), element("mark", {}, line.text.slice(start, end)), line.text.slice(end)];
  const place = element("small", {}, `${line.file.name.split("/").pop()}:${line.number + 1}  `);
  const context = it.kind ? `${it.owner ? `in ${it.owner.name}() ` : ""}${it.kind}` : (line.parents[0]?.text.trim() ?? "");
  return element("a", { href: addressOfLine(line, it.kind ? { name: it.id } : {}) }, place, ...text, element("small", {}, `   ${context}`));
}

/** A heading and a link to each line. An entry is a name or a whole line. */
function list(heading, entries) {
  const byLine = [...Map.groupBy(entries, (each) => each.line ?? each)];
  if (!byLine.length) return [];
  const [made, more] = [element("div", { className: "list" }), element("button", { type: "button", className: "more" })];
  let shown = 0;
  const extend = (count) => {
    const added = byLine.slice(shown, (shown += count)).map(entry);
    more.before(...added);
    more.textContent = `Show more (${byLine.length - shown} left)`;
    more.hidden = shown >= byLine.length;
    return added;
  };
  more.onclick = () => extend(MORE_ENTRIES)[0].focus();
  made.append(element("h2", {}, `${heading} (${byLine.length})`), more);
  extend(byLine.length <= 3 * FIRST_ENTRIES ? byLine.length : FIRST_ENTRIES);
  return [made];
}

function absenceOf(it) {
  if (it.role === DEFINITION) return "Nothing refers to it.";
  if (it.registers) return "It is set before this code starts.";
  if (it.kind === "argument" && it.owner?.targets.length) return "The function's definition gives it no name.";
  return it.kind === "argument" && !it.owner ? "It only names a part of this type." : "Its definition is not among these files.";
}

function describeName(group) {
  const [it] = group;
  const all = (field) => group.flatMap((each) => each[field] ?? []);
  const users = (role) => all("users").filter((user) => user.role === role);
  const lists = [
    ...list("Definitions", all("targets")),
    ...list("References", users(REFERENCE)),
    ...list("Declarations", users(DECLARATION)),
    ...list("Derived classes", all("derived")),
    ...list("Overrides", all("overrides")),
  ];
  return [element("h2", {}, `${it.kind} ${it.name}`), ...(lists.length ? lists : [element("p", {}, absenceOf(it))])];
}

function describeForms(mnemonic) {
  const cells = (tag) => (texts) => element("tr", {}, ...texts.map((text) => element(tag, {}, text)));
  const heading = cells("th")(["Processors", "Mnemonic", "Encoding", "Opcode", "Operands", "Modifiers"]);
  const forms = Object.hasOwn(data.forms, mnemonic) ? data.forms[mnemonic] : [];
  return [element("h2", {}, `Forms of ${mnemonic}`), element("table", {}, heading, ...forms.map(cells("td")))];
}

function describeSearch(query, { found, problem, suggestions }, line) {
  if (found.length) return list(query, found);
  const link = (other) => element("a", { href: line ? addressOfLine(line, { query: other }) : address({ query: other }) }, other);
  const advice = suggestions.length ? [element("div", { className: "list" }, element("h2", {}, "Did you mean"), ...suggestions.map(link))] : [];
  return [element("h2", {}, query), element("p", {}, problem), ...advice];
}

function describeTiming(line) {
  const causes = (all) => all.map(([cause, cycles]) => `${cause} ${cycles}`).join(", ") || "none";
  const section = (heading, ...texts) => element("div", { className: "timing" }, element("h2", {}, heading), ...texts.map((text) => element("div", {}, text)));
  const loop = ({ first, last, cycles, bound, busy, stalls }) => {
    const heading = `Loop from line ${first.number + 1} to ${last.number + 1}: ${cycles} cycles a trip, bound by ${bound}`;
    return section(heading, `Busy: ${causes(busy)}. Stalls: ${causes(stalls)}.`, `These are cycles ${BY_MODEL}.`);
  };
  return [...(line.stalls.length ? [section(`Stall: ${causes(line.stalls)}`, `These are cycles ${BY_MODEL}.`)] : []), ...line.loops.map(loop)];
}

/** `marks` has those of each layer. */
function describeLine(line, marks) {
  const notes = line.notes.flatMap(({ text, lines }) => list(text[0].toUpperCase() + text.slice(1), lines));
  const layers = LAYERS.flatMap((heading, layer) => (layer === line.file.layer ? [] : list(heading, marks[layer])));
  return [...describeTiming(line), ...notes, ...layers];
}
