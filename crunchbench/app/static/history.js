// A card's history: zooming, pointing, and opening a task. The address holds all that is on show.

import { fill } from "./parts.js";
import { Plot, clock, isDone, quantile } from "./plot.js";
import { ask, element } from "./server.js";

const NEAR_PX = 24;
const NARROWEST_PX = 100; // a hidden or collapsed chart has no room for an axis
const SHORTEST_DRAG_PX = 8;
const SHORTEST_STRETCH_S = 60;
const UNUSUAL = 1.5; // times the median, or that much below it
const ENDINGS = { error: "failed", invalid: "invalid", aborted: "aborted" };

let current; // the chart on the page

export function draw(section) {
  current = new History(section);
}

document.addEventListener("news", () => current?.load());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => current?.paint());

const inTheAddress = (name) => new URLSearchParams(location.search).get(name);
const when = (at) => new Date(at * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
const json = async (address) => (await ask(address)).json();

async function dotsAt(address) {
  const columns = Object.entries(await json(address));
  return (columns[0]?.[1] ?? []).map((_, place) => Object.fromEntries(columns.map(([name, values]) => [name, values[place]])));
}

class History {
  dots = [];
  marks = [];

  constructor(section) {
    this.section = section;
    this.canvas = section.querySelector("canvas");
    this.tip = section.querySelector(".tip");
    this.plot = new Plot(this.canvas);
    this.#listen();
    this.load();
    if (inTheAddress("task")) this.#showTask();
  }

  get stretch() {
    const [from, to] = ["from", "to"].map((end) => Number(inTheAddress(end)));
    return from < to ? [from, to] : null;
  }

  // The app goes in too, since the card's latest may be another by the next reload.
  #remember(fields) {
    const address = new URL(location);
    for (const [name, value] of Object.entries({ app: this.section.dataset.app, ...fields })) {
      if (value === null) address.searchParams.delete(name);
      else address.searchParams.set(name, value);
    }
    history.replaceState(null, "", address);
  }

  async load() {
    try {
      const marks = json(this.section.dataset.marks);
      this.all = await dotsAt(this.section.dataset.points);
      const [first, last] = [this.all[0]?.at ?? 0, this.all.at(-1)?.at ?? 0];
      const room = Math.max(SHORTEST_STRETCH_S, (last - first) / 60);
      this.whole = [first - room, last + room];
      await this.#showStretch();
      this.marks = (await marks).filter(({ at }) => at > this.whole[0]).sort((a, b) => a.at - b.at);
      this.#listMarks();
      this.paint();
    } catch (error) {
      this.section.querySelector(".legend").replaceChildren(element("span", { className: "problem", role: "alert" }, error.message));
    }
  }

  // What is at hand is drawn at once. Tasks that shared a dot come apart when the server has answered.
  async #showStretch() {
    const { stretch } = this;
    this.dots = this.all.filter(({ at }) => !stretch || (at >= stretch[0] && at <= stretch[1]));
    this.paint();
    if (!stretch || this.all.every((dot) => dot.tasks === 1)) return;
    const dots = await dotsAt(`${this.section.dataset.points}&from=${stretch[0]}&to=${stretch[1]}`);
    if (String(stretch) !== String(this.stretch)) return;
    this.dots = dots;
    this.paint();
  }

  paint() {
    if (!this.whole || this.canvas.clientWidth < NARROWEST_PX) return;
    this.plot.draw(this.dots, this.marks, ...(this.stretch ?? this.whole));
    this.#point(this.dots.find((dot) => dot.name === this.pointed?.name));
    this.#writeLegend();
  }

  #writeLegend() {
    const key = (sign, colour, words) => element("span", {}, element("i", { style: `color: var(${colour})` }, sign), words);
    const tasks = (chosen) => this.dots.filter(chosen).reduce((sum, dot) => sum + dot.tasks, 0);
    const keys = [...new Set(this.dots.filter(isDone).map((dot) => dot.version))].map((version) => {
      const { shape, colour } = this.plot.look(version);
      return key(shape, colour, version || "version not known");
    });
    const assumed = tasks((dot) => dot.assumed);
    if (assumed) keys.push(key("▒", "--faint", `${assumed.toLocaleString()} assumed to be this card's: no file names theirs`));
    for (const [sign, words] of [["▲", "far longer"], ["▼", "far shorter"]]) {
      if (tasks((dot) => isDone(dot) && this.plot.signBeyondScale(dot) === sign)) keys.push(key(sign, "--faint", words));
    }
    for (const [ending, words] of Object.entries(ENDINGS)) {
      const count = tasks((dot) => dot.ending === ending);
      const link = element("a", { href: this.#listOf(ending) }, `${count.toLocaleString()} ${words}`);
      if (count) keys.push(key("✕", ending === "aborted" ? "--faint" : "--red", link));
    }
    const all = tasks(() => true);
    const thinned = all > this.dots.length ? "; those on one spot share a dot" : "";
    keys.push(element("span", { className: "faint" }, `${all.toLocaleString()} ${all === 1 ? "task" : "tasks"}${thinned}`));
    this.section.querySelector(".legend").replaceChildren(...keys);
  }

  // The address of the list of those tasks in view that ended so.
  #listOf(outcome) {
    const address = new URL(this.section.dataset.tasks, location);
    address.searchParams.set("outcome", outcome);
    const [from, to] = this.stretch ?? [];
    const limit = (name, at) => address.searchParams.set(name, new Date(at * 1000).toISOString().replace(".000", ""));
    if (from > this.all[0]?.at) limit("since", from);
    if (to < this.all.at(-1)?.at) limit("until", to + 1);
    return address;
  }

  #listMarks() {
    const items = this.marks.map(({ text, compare }) => element("li", {}, `${text} `, element("a", { href: compare }, "Compare across it")));
    this.section.querySelector(".marks").replaceChildren(...items);
  }

  #zoomTo(from, to) {
    const middle = (from + to) / 2;
    const half = Math.max(SHORTEST_STRETCH_S, to - from) / 2;
    const isAll = 2 * half >= this.whole[1] - this.whole[0];
    this.#remember(isAll ? { from: null, to: null } : { from: Math.floor(middle - half), to: Math.ceil(middle + half) });
    this.#showStretch().catch(() => {}); // the dots at hand stay, and the page says that the app is gone
  }

  #zoom(way) {
    const [from, to] = this.stretch ?? this.whole;
    const half = ((to - from) / 2) * { in: 1 / 3, out: 3, all: Infinity }[way];
    const wanted = (this.pointed ?? this.#opened)?.at ?? (way === "in" && !this.stretch ? to : (from + to) / 2);
    const middle = Math.min(Math.max(wanted, this.whole[0] + half), this.whole[1] - half);
    this.#zoomTo(...(way === "all" ? this.whole : [middle - half, middle + half]));
  }

  get #opened() {
    const name = inTheAddress("task");
    return this.dots.find((dot) => dot.name === name);
  }

  #nearest({ offsetX, offsetY }) {
    let [nearest, least] = [undefined, NEAR_PX];
    for (const dot of this.dots) {
      const distance = Math.hypot(this.plot.x(dot.at) - offsetX, this.plot.y(dot.elapsed_s) - offsetY);
      if (distance < least) [nearest, least] = [dot, distance];
    }
    return nearest;
  }

  #point(dot, band) {
    this.pointed = dot;
    this.plot.highlight([dot, this.#opened], band);
    this.tip.hidden = !dot;
    if (!dot) return;
    const took = dot.elapsed_s === null ? "Time not known" : clock(dot.elapsed_s);
    const others = dot.tasks > 1 && `and ${dot.tasks - 1} more on this spot`;
    const lines = [isDone(dot) ? took : `${took}, ${ENDINGS[dot.ending]}`, when(dot.at), dot.version, dot.assumed && "Its card is assumed", dot.name, others];
    this.tip.textContent = lines.filter(Boolean).join("\n");
    const [x, y] = [this.plot.x(dot.at), this.plot.y(dot.elapsed_s)];
    const left = x > this.plot.width / 2 ? x - this.tip.offsetWidth - 14 : x + 14;
    this.tip.style.left = `${Math.max(0, Math.min(left, this.plot.width - this.tip.offsetWidth))}px`;
    this.tip.style.top = `${y > this.plot.height / 2 ? y - this.tip.offsetHeight - 10 : y + 10}px`;
  }

  async #open(dot) {
    if (!dot) return;
    this.#remember({ task: dot.name, of: dot.project });
    this.#point(dot);
    const place = await this.#showTask();
    place.scrollIntoView({ block: "nearest" });
  }

  async #showTask() {
    const around = document.getElementById("task");
    const which = new URLSearchParams({ task: inTheAddress("task"), of: inTheAddress("of") ?? "" });
    const place = element("div", {}, element("p", { className: "waiting" }, "Reading the task"));
    place.dataset.part = `${around.dataset.source}&${which}`;
    around.replaceChildren(place);
    await fill(place);
    return place;
  }

  #step(way, isWanted = () => true) {
    const inOrder = way > 0 ? this.dots : this.dots.toReversed();
    const next = inOrder.slice(inOrder.indexOf(this.pointed) + 1).find(isWanted);
    this.#point(next ?? this.pointed);
  }

  #stepToUnusual(way) {
    const usual = quantile(this.dots, 0.5);
    this.#step(way, (dot) => !isDone(dot) || dot.elapsed_s > usual * UNUSUAL || dot.elapsed_s < usual / UNUSUAL);
  }

  #listen() {
    const { canvas } = this;
    const on = (kind, act) => canvas.addEventListener(kind, (event) => this.whole && act(event));
    let start = null;
    const band = ({ offsetX }) =>
      start !== null && Math.abs(offsetX - start) >= SHORTEST_DRAG_PX ? [Math.min(start, offsetX), Math.max(start, offsetX)] : null;
    on("pointerdown", (event) => {
      start = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => this.#point(band(event) ? undefined : this.#nearest(event), band(event)));
    on("pointerup", (event) => {
      if (band(event)) this.#zoomTo(...band(event).map((x) => this.plot.at(x)));
      else this.#open(this.#nearest(event));
      start = null;
    });
    on("pointercancel", () => (start = null));
    for (const kind of ["pointerleave", "blur"]) on(kind, () => this.#point(undefined));
    const keys = {
      ArrowRight: () => this.#step(1),
      ArrowLeft: () => this.#step(-1),
      ArrowUp: () => this.#stepToUnusual(1),
      ArrowDown: () => this.#stepToUnusual(-1),
      Home: () => this.#point(this.dots[0]),
      End: () => this.#point(this.dots.at(-1)),
      Enter: () => this.#open(this.pointed),
      "+": () => this.#zoom("in"),
      "-": () => this.#zoom("out"),
      0: () => this.#zoom("all"),
    };
    on("keydown", (event) => {
      if (!keys[event.key] || event.ctrlKey || event.altKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    });
    for (const button of this.section.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.whole && this.#zoom(button.dataset.zoom));
    }
    new ResizeObserver(() => this.paint()).observe(canvas);
  }
}
