
// One line as elements. What depends on the reader's choice is only classes, so that a row is made once.

const MOST_NOTED_LINES = 3;

/** Several names may share a place, as a register that is read and written does. */
function namesByPlace(line) {
  const key = (it) => (it.start === it.end ? it.name : it.start);
  const groups = [...Map.groupBy(line.names, key).values()];
  return groups.sort(([a], [b]) => (a.start === a.end) - (b.start === b.end) || a.start - b.start);
}

/** Every vector instruction reads EXEC, so that is shown only while EXEC is being followed. */
const isQuiet = (group) => group.every((it) => it.start === it.end && it.role !== DEFINITION && it.name.startsWith("exec"));

/** The register file of a physical or a virtual register. */
function bank(it) {
  if (it.registers) return it.registers[0] < FIRST_VGPR ? "scalar" : it.registers[0] < FIRST_AGPR ? "vector" : "accumulator";
  return it.line.file.layer === SELECTED && it.kind === "value" ? { s: "scalar", v: "vector", a: "accumulator" }[it.name[0]] : "";
}

const rowLink = (className, href, text) => element("a", { className, href, tabIndex: -1, draggable: false }, text);

/** A link by the legend: straight to the one definition, or else to this place with its lists. */
function nameLink(group, text) {
  const [it] = group;
  const targets = new Set(group.flatMap((each) => each.targets));
  const defines = group.some((each) => each.role === DEFINITION);
  const [only] = targets.size === 1 && !defines ? targets : [it];
  const classes = {
    definition: defines,
    declaration: it.role === DECLARATION,
    several: targets.size > 1,
    undefined: !defines && !targets.size && it.role === REFERENCE && !it.registers,
    unreferenced: defines && group.every((each) => each.role !== DEFINITION || isUnreferenced(each)),
    implicit: it.start === it.end,
    quiet: isQuiet(group),
  };
  const className = ["name", bank(it) ?? "", ...Object.keys(classes).filter((name) => classes[name])].join(" ");
  return Object.assign(rowLink(className, addressOfLine(only.line, { name: only.id }), text), { title: `${it.kind} ${it.name}` });
}

/** The cycles that a wave loses at a line, over a bar that grows with their logarithm. */
function stallCell(line) {
  const cycles = line.stalls.reduce((sum, [, cycles]) => sum + cycles, 0);
  const cell = rowLink("stall", addressOfLine(line), "");
  if (cycles) {
    cell.dataset.cycles = cycles;
    cell.title = `${line.stalls.map(([cause, cycles]) => `${cycles} cycles of ${cause}`).join(", ")}, ${BY_MODEL}`;
    cell.style.setProperty("--share", `${10 * Math.log2(1 + cycles)}%`);
  }
  return cell;
}

function remarks(line) {
  const note = ({ text, lines }) => {
    const numbers = lines.slice(0, MOST_NOTED_LINES).map((other) => other.number + 1).join(", ");
    const rest = lines.length > MOST_NOTED_LINES ? ` and ${lines.length - MOST_NOTED_LINES} more` : "";
    return rowLink("note", addressOfLine(lines.length === 1 ? lines[0] : line), `${text} ${numbers}${rest}`);
  };
  const loop = ({ cycles, bound }) => rowLink("loop", addressOfLine(line), `loop of ${cycles} modelled cycles: ${bound}`);
  return [...line.notes.map(note), ...line.loops.filter((each) => each.first === line).map(loop)];
}

class Row {
  constructor(line) {
    this.line = line;
    this.links = namesByPlace(line).map((group) => {
      const [{ start, end, name }] = group;
      return { group, start, end, link: nameLink(group, start < end ? line.text.slice(start, end) : name) };
    });
    const gutter = element("span", { className: "gutter" }, rowLink("number", addressOfLine(line), String(line.number + 1)));
    gutter.append(line.file.isTimed ? stallCell(line) : "");
    this.text = this.linkedText();
    const implicit = this.links.filter(({ start, end }) => start === end).map(({ link }) => link);
    this.element = element("div", { className: "row" }, gutter, this.text, ...remarks(line), ...implicit);
    this.element.dataset.line = line.number + 1;
  }

  linkedText() {
    const { line } = this;
    const [made, links] = [element("span"), this.links.filter(({ start, end }) => start < end)];
    const mnemonic = mnemonicOf(line);
    if (mnemonic) {
      const link = rowLink("mnemonic", addressOfLine(line, { forms: line.mnemonic }), mnemonic[0]);
      links.push({ start: mnemonic.index, end: mnemonic.index + mnemonic[0].length, link });
    }
    let done = 0;
    for (const { start, end, link } of links.sort((a, b) => a.start - b.start)) {
      if (start < done) continue;
      made.append(line.text.slice(done, start), link);
      done = end;
    }
    made.append(line.text.slice(done));
    return made;
  }

  show(view) {
    this.element.classList.toggle("chosen", this.line === view.line);
    this.element.classList.toggle("marked", view.marks.has(this.line));
    for (const { group, link } of this.links) {
      link.classList.toggle("kin", group.some((it) => view.kin.has(it)));
      link.classList.toggle("current", group.includes(view.name));
    }
  }

  /** How many characters of the line stand before a boundary of a selection. */
  columnAt(node, offset) {
    const range = new Range();
    range.setStart(this.text, 0);
    range.setEnd(node, offset);
    return Math.min(range.toString().length, this.line.text.length);
  }
}
