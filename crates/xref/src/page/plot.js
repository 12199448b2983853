
// The live registers along a kernel, with the counts at which the occupancy drops.

const LABELS_WIDTH = 120;

class Plot {
  constructor(canvas, view) {
    Object.assign(this, { canvas, view });
    canvas.onclick = (event) => {
      const { instructions } = view.kernel;
      const index = Math.floor((event.offsetX / (canvas.clientWidth - LABELS_WIDTH)) * instructions.length);
      location.hash = addressOfLine(instructions[Math.min(instructions.length - 1, index)].line);
    };
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  colour(name) {
    this.canvas.style.color = `var(--${name})`;
    return getComputedStyle(this.canvas).color;
  }

  draw() {
    const { canvas, view } = this;
    canvas.hidden = !view.kernel;
    if (!view.kernel) return;
    const { instructions, steps } = view.kernel;
    const [width, height, pen] = [canvas.clientWidth - LABELS_WIDTH, canvas.clientHeight, canvas.getContext("2d")];
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    const series = [
      { name: "VGPRs and AGPRs", colour: "accumulator", count: (it) => (it.accumulators ? it.vectors + it.accumulators : 0) },
      { name: "VGPRs", colour: "vector", count: (it) => it.vectors },
      { name: "SGPRs", colour: "scalar", count: (it) => it.scalars },
    ].map((each) => ({ ...each, peak: instructions.reduce((most, it) => Math.max(most, each.count(it)), 0) }));
    const peak = Math.max(1, ...series.map((each) => each.peak));
    const top = 1.18 * (steps.find(([registers]) => registers >= peak)?.[0] ?? peak);
    const x = (index) => (index / instructions.length) * width;
    const y = (count) => height - (count / top) * height;

    for (const [name, applies] of [["marked", (line) => view.marks.has(line)], ["chosen", (line) => line === view.line]]) {
      pen.fillStyle = this.colour(name);
      instructions.forEach((it, index) => applies(it.line) && pen.fillRect(x(index), 0, Math.max(2, x(1)), height));
    }
    let [labelled, left] = [-Infinity, 6];
    for (const [registers, waves] of steps.filter(([registers]) => registers <= top).reverse()) {
      pen.fillStyle = this.colour("rule");
      pen.fillRect(0, Math.round(y(registers)), width, 1);
      if (y(registers) < labelled + 11) continue;
      labelled = y(registers);
      pen.fillStyle = this.colour("faint");
      pen.fillText(`${waves} ${waves === 1 ? "wave" : "waves"} up to ${registers}`, width + 6, labelled + 4);
    }
    for (const { name, colour, count, peak } of series.filter((each) => each.peak)) {
      pen.strokeStyle = pen.fillStyle = this.colour(colour);
      pen.beginPath();
      instructions.forEach((it, index) => [index, index + 1].forEach((end) => pen.lineTo(x(end), y(count(it)))));
      pen.stroke();
      const label = `live ${name}, at most ${peak}`;
      pen.fillText(label, left, 11);
      left += pen.measureText(label).width + 16;
    }
  }
}
