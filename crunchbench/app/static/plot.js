// Drawing tasks on a canvas: run time against date.

const EDGE = { left: 62, right: 12, top: 22, bottom: 26 };
const COLOURS = ["--blue", "--green", "--purple", "--amber"]; // red is for what went wrong
const SHAPES = ["●", "■", "◆"];
const SECONDS = [0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const DAY = 86400;
const DAYS = [1, 2, 7, 14, 30, 61, 91, 182, 365, 730, 1825];
const LONGEST_AGAINST_MEDIAN = 2; // of a version's usual tasks
const NARROWEST_SCALE = 0.1; // of the run time, or mere noise would look like a change

export function clock(seconds) {
  const whole = Math.round(seconds);
  const two = (number) => String(number).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}`;
}

const roundStep = (least) => [...SECONDS, ...DAYS.map((days) => days * DAY)].find((step) => step >= least) ?? least;

// The run time that this share of the tasks stay under. A dot may stand for many tasks.
export function quantile(dots, share) {
  const timed = dots.filter((dot) => dot.elapsed_s !== null).sort((a, b) => a.elapsed_s - b.elapsed_s);
  let left = share * timed.reduce((sum, dot) => sum + dot.tasks, 0);
  return timed.find((dot) => (left -= dot.tasks) <= 0)?.elapsed_s ?? 1;
}

// The scale's ends. It spans each version's usual run times, so that a change fills the chart,
// and has room for others near them. One hung task must not flatten all the rest.
export function scaleFor(dots) {
  const done = dots.filter((dot) => isDone(dot) && dot.elapsed_s !== null);
  const timed = done.length ? done : dots;
  const usual = [...Map.groupBy(timed, (dot) => dot.version).values()].flatMap((some) => [
    quantile(some, 0.05),
    Math.min(quantile(some, 0.95), LONGEST_AGAINST_MEDIAN * quantile(some, 0.5)),
  ]);
  if (!usual.length) return [0, 1];
  const [low, high] = [Math.min(...usual), Math.max(...usual, quantile(timed, timed.length < 40 ? 0 : 0.97))];
  const span = Math.max(high - low, NARROWEST_SCALE * high, 1);
  const near = timed.map((dot) => dot.elapsed_s).filter((seconds) => seconds > low - span && seconds < high + span);
  const [least, most] = [near.reduce((a, b) => Math.min(a, b), low), near.reduce((a, b) => Math.max(a, b), high)];
  const room = Math.max(0.06 * (most - least), (span - (most - least)) / 2);
  return [Math.max(0, least - room), most + room];
}

export class Plot {
  versions = []; // in the order in which they were first seen, so that zooming keeps their colours

  constructor(canvas) {
    this.canvas = canvas;
  }

  // A style's colour is resolved for light or dark only on an element.
  colour(name) {
    this.canvas.style.color = `var(${name})`;
    return getComputedStyle(this.canvas).color;
  }

  look(version) {
    const place = this.versions.indexOf(version);
    return { colour: COLOURS[place % COLOURS.length], shape: SHAPES[place % SHAPES.length] };
  }

  x(at) {
    return EDGE.left + ((at - this.from) / (this.to - this.from)) * (this.width - EDGE.left - EDGE.right);
  }

  at(x) {
    return this.from + ((x - EDGE.left) / (this.width - EDGE.left - EDGE.right)) * (this.to - this.from);
  }

  y(seconds) {
    const share = Math.max(0, Math.min(1, ((seconds ?? 0) - this.lowest) / (this.tallest - this.lowest)));
    return this.height - EDGE.bottom - share * (this.height - EDGE.top - EDGE.bottom);
  }

  // A task beyond the scale is drawn on its edge, with this sign.
  signBeyondScale({ elapsed_s }) {
    return elapsed_s > this.tallest ? "▲" : elapsed_s < this.lowest ? "▼" : undefined;
  }

  draw(dots, marks, from, to) {
    const { canvas } = this;
    Object.assign(this, { from, to, width: canvas.clientWidth, height: canvas.clientHeight });
    [this.lowest, this.tallest] = scaleFor(dots);
    this.versions = [...new Set([...this.versions, ...dots.filter(isDone).map((dot) => dot.version)])];
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    const pen = (this.pen = canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    this.#shadeAssumed(dots);
    this.#drawAxes();
    this.#drawMarks(marks);
    this.#drawDots(dots.filter((dot) => dot.at >= from && dot.at <= to));
    this.picture = pen.getImageData(0, 0, canvas.width || 1, canvas.height || 1);
  }

  // Pointing and dragging are drawn over the kept picture, so they are smooth however many dots there are.
  highlight(dots, band) {
    const { pen } = this;
    pen.putImageData(this.picture, 0, 0);
    pen.strokeStyle = pen.fillStyle = this.colour("--ink");
    pen.lineWidth = 2;
    pen.globalAlpha = 1;
    for (const dot of dots.filter(Boolean)) {
      pen.beginPath();
      pen.arc(this.x(dot.at), this.y(dot.elapsed_s), 8, 0, 2 * Math.PI);
      pen.stroke();
    }
    pen.globalAlpha = 0.15;
    if (band) pen.fillRect(band[0], EDGE.top, band[1] - band[0], this.height - EDGE.top - EDGE.bottom);
  }

  #line(...ends) {
    this.pen.beginPath();
    this.pen.moveTo(ends[0], ends[1]);
    this.pen.lineTo(ends[2], ends[3]);
    this.pen.stroke();
  }

  // Each run of tasks whose card is assumed.
  #shadeAssumed(dots) {
    const { pen } = this;
    pen.fillStyle = this.colour("--shade");
    let start;
    dots.forEach((dot, place) => {
      if (!dot.assumed) return;
      start ??= this.x(dot.at) - 2;
      if (dots[place + 1]?.assumed) return;
      pen.fillRect(start, EDGE.top, this.x(dot.at) + 2 - start, this.height - EDGE.top - EDGE.bottom);
      start = undefined;
    });
  }

  #drawAxes() {
    const { pen } = this;
    pen.strokeStyle = this.colour("--rule");
    pen.fillStyle = this.colour("--faint");
    pen.textAlign = "right";
    const rise = Math.max(1, roundStep((this.tallest - this.lowest) / 7));
    for (let seconds = Math.ceil(this.lowest / rise) * rise; seconds <= this.tallest; seconds += rise) {
      this.#line(EDGE.left, this.y(seconds), this.width - EDGE.right, this.y(seconds));
      pen.fillText(clock(seconds), EDGE.left - 8, this.y(seconds) + 4);
    }
    const step = Math.max(60, roundStep(((this.to - this.from) * 110) / (this.width - EDGE.left)));
    const day = { day: "numeric", month: "short" };
    const parts = step < DAY ? { ...day, hour: "2-digit", minute: "2-digit" } : { ...day, year: "numeric" };
    const zone = new Date(this.from * 1000).getTimezoneOffset() * 60;
    pen.textAlign = "center";
    for (let at = Math.ceil((this.from - zone) / step) * step + zone; at < this.to; at += step) {
      const noonIfADay = step < DAY ? at : at + DAY / 2; // or summer time could make it the day before
      const words = new Date(noonIfADay * 1000).toLocaleString(undefined, parts);
      this.#line(this.x(at), EDGE.top, this.x(at), this.height - EDGE.bottom + 4);
      if (this.x(at) + pen.measureText(words).width / 2 < this.width) pen.fillText(words, this.x(at), this.height - 6);
    }
  }

  #drawMarks(marks) {
    const { pen } = this;
    pen.strokeStyle = pen.fillStyle = this.colour("--ink");
    marks.forEach((mark, place) => {
      if (mark.at < this.from || mark.at > this.to) return;
      pen.setLineDash(mark.kind === "note" ? [2, 3] : [6, 4]);
      this.#line(this.x(mark.at), EDGE.top - 4, this.x(mark.at), this.height - EDGE.bottom);
      pen.fillText(place + 1, this.x(mark.at), EDGE.top - 8);
    });
    pen.setLineDash([]);
  }

  #drawDots(dots) {
    const { pen } = this;
    const size = dots.length > 2000 ? 1.6 : dots.length > 200 ? 2.6 : 3.6;
    pen.globalAlpha = 0.75;
    for (const [version, some] of Map.groupBy(dots.filter(isDone), (dot) => dot.version)) {
      const { colour, shape } = this.look(version);
      pen.fillStyle = this.colour(colour);
      for (const dot of some) {
        const sign = this.signBeyondScale(dot);
        this.#fill(sign ?? shape, this.x(dot.at), this.y(dot.elapsed_s), sign ? 5 : size);
      }
    }
    pen.globalAlpha = 1;
    pen.lineWidth = 2;
    const [red, grey] = [this.colour("--red"), this.colour("--faint")];
    for (const dot of dots.filter((each) => !isDone(each))) {
      const [x, y] = [this.x(dot.at), this.y(dot.elapsed_s)];
      pen.strokeStyle = dot.ending === "aborted" ? grey : red;
      this.#line(x - 4, y - 4, x + 4, y + 4);
      this.#line(x - 4, y + 4, x + 4, y - 4);
    }
  }

  #fill(shape, x, y, size) {
    const { pen } = this;
    const corners = {
      "◆": [[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0]],
      "■": [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
      "▲": [[0, -1], [1, 1], [-1, 1]],
      "▼": [[0, 1], [1, -1], [-1, -1]],
    }[shape];
    pen.beginPath();
    if (corners) for (const [right, down] of corners) pen.lineTo(x + right * size, y + down * size);
    else pen.arc(x, y, size, 0, 2 * Math.PI);
    pen.fill();
  }
}

export const isDone = (dot) => dot.ending === "done";
