
// Queries, as the command line answers them.

const MOST_SUGGESTIONS = 5;
const FILTERS = "A name may be followed by in:FUNCTION, path:PATH and unreferenced.";

const wildcard = (text) => new RegExp(`^${text.replace(/[$()+.[\\\]^{|}]/g, "\\$&").replace(/\*+/g, ".*").replaceAll("?", ".")}$`);

/** The first and one past the last of the registers that a text such as `v3` or `s[4:7]` names. */
function parseRegisters(text) {
  const [, file, single, first, last] = /^([sva])(?:(\d+)|\[(\d+)(?::(\d+))?\])$/.exec(text) ?? [];
  const base = { s: 0, v: FIRST_VGPR, a: FIRST_AGPR }[file];
  const special = { vcc: [106, 108], vcc_lo: [106, 107], vcc_hi: [107, 108], exec: [126, 128], exec_lo: [126, 127], exec_hi: [127, 128] };
  return file ? [base + Number(single ?? first), base + Number(single ?? last ?? first) + 1] : Object.hasOwn(special, text) && special[text];
}

/** How many letters must be added, dropped, changed or swapped to make one word of the other. */
function editDistance(from, to) {
  const rows = [[...Array(to.length + 1).keys()]];
  for (let down = 1; down <= from.length; down++) {
    const row = (rows[down] = [down]);
    for (let across = 1; across <= to.length; across++) {
      const isSwap = down > 1 && across > 1 && from[down - 1] === to[across - 2] && from[down - 2] === to[across - 1];
      const changed = isSwap ? rows[down - 2][across - 2] + 1 : rows[down - 1][across - 1] + (from[down - 1] !== to[across - 1]);
      row[across] = Math.min(changed, rows[down - 1][across] + 1, row[across - 1] + 1);
    }
  }
  return rows[from.length][to.length];
}

/** Those of `words` that may have been meant, the likeliest first. */
function alike(wanted, words) {
  const most = Math.max(1, Math.floor(wanted.length / 3));
  const distance = (word) => {
    const [own, other] = [wanted.toLowerCase(), word.toLowerCase()];
    const edits = Math.abs(own.length - other.length) <= most ? editDistance(own, other) : Infinity;
    return edits > most && own.length > 2 && other.includes(own) ? most + 1 : edits <= most ? edits : Infinity;
  };
  const scored = [...new Set(words)].map((word) => [distance(word), word]).filter(([score, word]) => score < Infinity && word !== wanted);
  return scored.sort(([a], [b]) => a - b).slice(0, MOST_SUGGESTIONS).map(([, word]) => word);
}

/** Each step of a query keeps some names. If it keeps none, `why` says so, and `mend` gives queries that may do better. */
function parseQuery(query) {
  const [first, ...filters] = query.trim().split(/\s+/);
  const [, verb, scope, name] = /^(?:(\w+):(?!:))?(?:(?:.*::)?(\w*)(?:<.*>)?::)?[%@]?(.*)$/.exec(first);
  const step = (keeps, why, mend = () => []) => ({ keeps, why, mend });
  const respelled = (word, old, others) => others.map((other) => query.replace(word, () => word.replace(old, () => other)));
  if (verb && verb !== "defs" && verb !== "refs") {
    const verbs = verb.startsWith("d") ? ["defs:", "refs:"] : ["refs:", "defs:"];
    return [step(() => false, `A query starts with defs: or refs:, not with ${verb}:`, () => respelled(first, `${verb}:`, verbs))];
  }
  if (verb && !name && filters.some((word) => !/^(in:|path:|unreferenced$)/.test(word))) {
    return [step(() => false, `No blank may follow ${verb}:`, () => [query.replace(/:\s+/, ":")])];
  }
  const [pattern, registers] = [wildcard(name || "*"), parseRegisters(name)];
  const overlaps = (it) => registers && it.registers && it.registers[0] < registers[1] && registers[0] < it.registers[1];
  const scopesOf = (it) => symbolsOf(it).map((symbol) => symbol.scope ?? "");
  const filter = (word) => {
    const [, key, value] = /^(\w*):?(.*)$/.exec(word);
    const wanted = wildcard(key === "path" ? `*${value}*` : value);
    const functions = (left) => respelled(word, /(?<=:).*/, alike(value, left.flatMap((it) => it.owner?.name ?? [])));
    if (key === "in") return step((it) => it.owner && wanted.test(it.owner.name), `It stands in no function called ${value}.`, functions);
    if (key === "path") return step((it) => wanted.test(it.line.file.name), `It stands in no file whose path has ${value}.`);
    if (word === "unreferenced") return step(isUnreferenced, "Each of its definitions is referred to.");
    return step(() => false, `${word} is no filter. ${FILTERS}`, () => respelled(word, key, alike(key, ["in", "path", "unreferenced"])));
  };
  const absence = registers ? `No instruction uses ${name}.` : `Nothing is called ${name}. A name may have * and ? in it.`;
  const others = (left) => alike(name, left.filter((it) => !it.registers).map((it) => it.name));
  return [
    step((it) => pattern.test(it.name) || overlaps(it), absence, (left) => {
      return registers ? [] : others(left).map((other) => query.replace(first, () => first.slice(0, -name.length) + other));
    }),
    step((it) => scope === undefined || scopesOf(it).includes(scope), `No ${name} belongs to ${scope || "the outermost scope"}.`, (left) => {
      return respelled(first, `${scope}::`, [...new Set(left.flatMap(scopesOf))].map((other) => `${other}::`));
    }),
    step((it) => verb !== "defs" || it.role !== REFERENCE, `${name} is used, but not defined in these files.`, () => respelled(first, "defs", ["refs"])),
    ...filters.map(filter),
  ];
}

/** The browser's own search sees only the rows in view, so a bare word may also be a mnemonic, with or without its form. */
function instructionsCalled(word) {
  const pattern = wildcard(word);
  const isCalled = (spelled) => spelled && [spelled[0], spelled[0].replace(/(_e32|_e64|_dpp|_sdwa)+$/, "")].some((it) => pattern.test(it));
  return files.flatMap((file) => file.lines.filter((line) => isCalled(mnemonicOf(line))));
}

/** Gives the names or lines that are `found`, or else the `problem` and some `suggestions`. */
function search(query) {
  let left = names;
  for (const { keeps, why, mend } of parseQuery(query)) {
    const kept = left.filter(keeps);
    if (!kept.length) return { found: instructionsCalled(query.trim()), problem: why, suggestions: mend(left).slice(0, MOST_SUGGESTIONS) };
    left = kept;
  }
  return { found: left };
}
