
// One layer's text. Only the rows in view exist, and those where a selection ends, so the length of a file costs nothing.

const ROW_HEIGHT = 18;
/** Made beyond each edge while the reader scrolls, which the browser shows before it tells the page. */
const SPARE_ROWS = 6;
/** Pixels that stay free beside a name that is brought into view. */
const SIDE_MARGIN = 24;

class Pane {
  constructor(layer, view) {
    const own = files.filter((file) => file.layer === layer);
    Object.assign(this, { layer, view, rows: new Map(), top: 0, height: 0 });
    // A narrow list cuts off the end, so the folder goes there.
    const option = (file) => new Option(file.name.replace(/^(.*\/)(.+)$/, "$2 in $1"), file.id);
    this.choice = element("select", { ariaLabel: `${LAYERS[layer]} file` }, ...own.map(option));
    this.count = element("output");
    this.column = element("div", { className: "rows" });
    this.sheet = element("div", { className: "sheet" }, this.column);
    this.scroller = element("div", { className: "lines", tabIndex: 0, ariaLabel: LAYERS[layer] }, this.sheet);
    const title = element("div", { className: "title" }, element("strong", {}, LAYERS[layer]), this.choice, this.count);
    this.element = element("section", { className: "pane", id: LAYERS[layer].toLowerCase() }, title, this.scroller);
    this.open(own[0]);
    // Both are kept here, since to ask the scroller would have the browser lay the page out in the midst of a change.
    this.scroller.onscroll = () => this.element.hidden || this.follow();
    new ResizeObserver(this.scroller.onscroll).observe(this.scroller);
  }

  /** After `settle` there is nothing to do. */
  follow() {
    const { scrollTop: top, clientHeight: height } = this.scroller;
    if (Math.abs(top - this.top) < 1 && height === this.height) return;
    Object.assign(this, { top, height });
    this.fill(SPARE_ROWS);
  }

  open(file) {
    if (file === this.file) return;
    this.file = file;
    this.choice.value = file.id;
    this.rows.clear();
    this.column.replaceChildren();
    this.sheet.style.cssText = `height: ${file.lines.length * ROW_HEIGHT}px; --width: ${file.width}ch; --digits: ${String(file.lines.length).length + 1}ch`;
  }

  /** Brings the start of a line into view, to the upper third if it has to move far. */
  reveal(line) {
    const top = line.number * ROW_HEIGHT;
    const distance = Math.max(this.top - top, top + ROW_HEIGHT - this.top - this.height);
    const isNear = line.file === this.file && distance <= ROW_HEIGHT;
    const nearby = this.top + Math.max(0, distance) * (top < this.top ? -1 : 1);
    this.open(line.file);
    this.top = Math.max(0, Math.min(isNear ? nearby : top - this.height / 3, line.file.lines.length * ROW_HEIGHT - this.height));
  }

  /** Shows the reader's choice. The scroller follows only in `settle`. */
  draw() {
    if (this.element.hidden) return;
    this.rows.forEach((row) => row.show(this.view));
    this.fill(0);
  }

  /** Scrolls to where `reveal` has put it, and sideways to `left`, or else to the current name. */
  settle(left) {
    if (this.element.hidden) return;
    const name = left === undefined && this.column.querySelector(".current");
    if (name) {
      const [gutter, { scrollLeft, clientWidth }] = [name.closest(".row").firstChild.offsetWidth, this.scroller];
      const [least, most] = [name.offsetLeft + name.offsetWidth + SIDE_MARGIN - clientWidth, name.offsetLeft - gutter];
      left = least <= 0 ? 0 : Math.min(most, Math.max(least, scrollLeft));
    }
    this.scroller.scrollTo(left ?? 0, this.top);
  }

  /** Makes the rows that have come into view, and drops those that have left it. */
  fill(spareRows) {
    const first = Math.max(0, Math.floor(this.top / ROW_HEIGHT) - spareRows);
    const end = Math.min(this.file.lines.length, Math.ceil((this.top + this.height) / ROW_HEIGHT) + spareRows);
    const wanted = new Set(this.selectedEnds().map(({ row }) => row.line.number));
    for (let number = first; number < end; number++) wanted.add(number);
    for (const [number, row] of this.rows) {
      if (!wanted.has(number) && this.rows.delete(number)) row.element.remove();
    }
    let previous;
    for (const number of [...wanted].sort((a, b) => a - b)) {
      let row = this.rows.get(number);
      if (!row) {
        this.rows.set(number, (row = new Row(this.file.lines[number])));
        row.show(this.view);
        previous ? previous.element.after(row.element) : this.column.prepend(row.element);
      }
      const gap = number - (previous?.line.number ?? -1) - 1;
      if (gap !== (row.gap ?? 0)) row.element.style.marginTop = `${(row.gap = gap) * ROW_HEIGHT}px`;
      previous = row;
    }
  }

  /** The ends of the selection that lie in this pane. */
  selectedEnds() {
    const end = (node, offset) => {
      const holder = this.column.contains(node) && (node.closest ? node : node.parentElement).closest(".row");
      return holder ? [{ row: this.rows.get(holder.dataset.line - 1), node, offset }] : [];
    };
    const range = Pane.selection;
    return range ? [...end(range.startContainer, range.startOffset), ...end(range.endContainer, range.endOffset)] : [];
  }

  /** The text between the ends of the selection, with the lines that have no row at present. */
  selectedText() {
    const ends = this.selectedEnds().map(({ row, node, offset }) => [row.line.number, row.columnAt(node, offset)]);
    if (ends.length < 2) return undefined;
    const [[first, start], [last, end]] = ends;
    const texts = this.file.lines.slice(first, last + 1).map((line) => (line.number === last ? line.text.slice(0, end) : line.text));
    return texts.join("\n").slice(start);
  }
}

document.addEventListener("selectionchange", () => (Pane.selection = getSelection().rangeCount ? getSelection().getRangeAt(0) : undefined));
