
// The live registers along a kernel, with the counts at which the occupancy drops. The curves are drawn once for each
// kernel, over a second canvas that has the marks.

const LABELS_WIDTH = 120;
const SERIES = [
  { name: "VGPRs and AGPRs", colour: "accumulator", count: (it) => it.vectors + it.accumulators, own: (it) => it.accumulators },
  { name: "VGPRs", colour: "vector", count: (it) => it.vectors },
  { name: "SGPRs", colour: "scalar", count: (it) => it.scalars },
];

/** The series that a kernel uses, each with the first instruction where it is highest. */
function peaksOf(kernel) {
  const highest = ({ count }) => kernel.instructions.reduce((best, it) => (count(it) > count(best) ? it : best));
  const isUsed = ({ count, own = count }) => kernel.instructions.some(own);
  return (kernel.peaks ??= SERIES.filter(isUsed).map((each) => ({ ...each, at: highest(each) })));
}

class Plot {
  constructor(view) {
    Object.assign(this, { view, area: byId("plot"), marks: byId("plot-marks"), curves: byId("plot-curves") });
    this.area.onpointermove = (event) => this.readOut(this.lineAt(event));
    this.area.onpointerleave = () => this.readOut(view.line);
    new ResizeObserver(() => this.drawAnew()).observe(this.area);
  }

  lineAt(event) {
    const { instructions } = this.view.kernel;
    const position = Math.floor(((event.clientX - this.area.offsetLeft) / this.width) * instructions.length);
    return instructions[Math.max(0, Math.min(instructions.length - 1, position))].line;
  }

  /** After a change of size, of theme or of kernel. */
  drawAnew() {
    this.kernel = this.view.kernel;
    byId("pressure").hidden = !this.kernel;
    if (!this.kernel) return;
    [this.width, this.height] = [this.area.clientWidth - LABELS_WIDTH, this.area.clientHeight];
    this.colours = {};
    for (const name of ["marked", "chosen", "rule", "faint", ...SERIES.map((each) => each.colour)]) {
      this.curves.style.color = `var(--${name})`;
      this.colours[name] = getComputedStyle(this.curves).color;
    }
    for (const canvas of [this.marks, this.curves]) {
      [canvas.width, canvas.height] = [this.area.clientWidth * devicePixelRatio, this.height * devicePixelRatio];
      canvas.getContext("2d").scale(devicePixelRatio, devicePixelRatio);
    }
    const link = ({ name, colour, count, at }) => {
      return element("a", { className: colour, href: addressOfLine(at.line) }, `${name} peak at ${count(at)}, line ${at.line.number + 1}`);
    };
    byId("peaks").replaceChildren(...peaksOf(this.kernel).map(link));
    this.area.ariaValueMax = this.kernel.instructions.length - 1;
    this.drawCurves();
    this.draw();
  }

  x(position) {
    return (position / this.kernel.instructions.length) * this.width;
  }

  drawCurves() {
    const { width, height, colours, kernel } = this;
    const [pen, peaks] = [this.curves.getContext("2d"), peaksOf(kernel)];
    const highest = Math.max(1, ...peaks.map(({ count, at }) => count(at)));
    const top = 1.12 * (kernel.steps.find(([registers]) => registers >= highest)?.[0] ?? highest);
    const y = (count) => height - (count / top) * height;
    pen.font = "11px system-ui, sans-serif";
    let labelled = -Infinity;
    for (const [registers, waves] of kernel.steps.filter(([registers]) => registers <= top).reverse()) {
      pen.fillStyle = colours.rule;
      pen.fillRect(0, Math.round(y(registers)), width, 1);
      if (y(registers) < labelled + 11) continue;
      labelled = y(registers);
      pen.fillStyle = colours.faint;
      pen.fillText(`${waves} ${waves === 1 ? "wave" : "waves"} up to ${registers}`, width + 6, labelled + 4);
    }
    for (const { colour, count, at } of peaks) {
      pen.strokeStyle = pen.fillStyle = colours[colour];
      pen.beginPath();
      kernel.instructions.forEach((it, position) => [position, position + 1].forEach((end) => pen.lineTo(this.x(end), y(count(it)))));
      pen.stroke();
      pen.beginPath();
      pen.arc(this.x(at.line.position + 0.5), y(count(at)), 4, 0, 2 * Math.PI);
      pen.fill();
    }
  }

  draw() {
    const { view, kernel } = this;
    if (kernel !== view.kernel) return this.drawAnew();
    if (!kernel) return;
    const pen = this.marks.getContext("2d");
    pen.clearRect(0, 0, this.width + LABELS_WIDTH, this.height);
    for (const [colour, lines] of [["marked", view.marksIn[ASSEMBLY]], ["chosen", [view.line]]]) {
      pen.fillStyle = this.colours[colour];
      const lefts = new Set(lines.filter((line) => line?.kernel === kernel).map((line) => Math.floor(this.x(line.position))));
      lefts.forEach((left) => pen.fillRect(left, 0, Math.max(2, this.x(1)), this.height));
    }
    this.readOut(view.line);
  }

  /** Gives the counts at a line, or else at the first of the marked ones. */
  readOut(wanted) {
    const line = [wanted, this.view.marksIn[ASSEMBLY][0]].find((it) => it?.kernel === this.kernel && it.position >= 0);
    const { vectors, accumulators, scalars } = this.kernel.instructions[line?.position] ?? {};
    const counts = `${vectors} VGPRs, ${accumulators ? `${accumulators} AGPRs, ` : ""}${scalars} SGPRs`;
    byId("live").value = this.area.ariaValueText = line ? `Live before line ${line.number + 1}: ${counts}` : "Live registers";
    this.area.ariaValueNow = line?.position ?? 0;
  }
}
