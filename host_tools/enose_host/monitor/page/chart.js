// One chart. All of a node's charts share a `view`: {from, to, cursor, selection, point(cursor, selection)}.

import { button, fill, h } from "./dom.js";
import { block, caption, context, curve, dot, rule, timeAxis, valueAxis, valueScale } from "./draw.js";
import { during, instant, moment, number } from "./words.js";

const [LEFT, RIGHT, AXIS, STRIP] = [42, 6, 22, 8];
const DRAG_PX = 8;
const KEY_STEPS = 60;
const HELP = "Arrow keys move along it, and with Shift they select.";

export class Chart {
  constructor(view, size) {
    this.view = view;
    this.alone = null; // the one line that the legend has picked
    this.canvas = h(`canvas.${size}`, { tabindex: 0, role: "application" });
    [this.title, this.when, this.legend, this.key] = [h("h2"), h("span.hint"), h("div.legend"), h("div.legend")];
    const head = h("div.head", null, this.title, this.when);
    this.element = h(
      `section.panel.chart.${size}`,
      null,
      head,
      this.canvas,
      h("div.keys", null, this.legend, this.key),
    );
    this.listen();
  }

  // spec: {title, lines, limits, shades, strip, blocks, flags, key, log}. See plots.js.
  show(spec) {
    this.spec = spec;
    if (!spec.lines.some((line) => line.name === this.alone)) this.alone = null;
    this.title.textContent = spec.title;
    this.canvas.ariaLabel = `${spec.title} chart. ${HELP}`;
    const names = JSON.stringify(spec.lines.map((line) => [line.name, line.colour]));
    if (names !== this.names) this.legend.replaceChildren(...spec.lines.map((line) => this.entry(line)));
    this.names = names;
    fill(
      this.key,
      (spec.key ?? []).map(([name, text]) => h("span.hint", null, swatch(name), text)),
    );
  }

  entry({ name, colour }) {
    const pick = () => ((this.alone = this.alone === name ? null : name), this.draw());
    return button([swatch(colour), name, h("b")], pick, { title: "Show this alone, or all again" });
  }

  draw() {
    const { view, spec } = this,
      { pen, width, height } = context(this.canvas);
    if (!width) return;
    const [left, right, top, bottom] = [LEFT, width - RIGHT, spec.flags?.length ? 18 : 4, height - AXIS];
    const x = (ms) => left + ((ms - view.from) / (view.to - view.from)) * (right - left);
    const frame = { pen, left, right, top, bottom, x };
    const lines = spec.lines.filter((line) => this.alone === null || line.name === this.alone);
    const scale = this.scale(lines, top, bottom - (spec.strip?.length ? STRIP + 2 : 0));
    timeAxis(frame, view.from, view.to);
    if (scale) valueAxis(frame, scale);
    pen.beginPath();
    pen.rect(left, 0, right - left, bottom);
    pen.clip();
    this.drawBehind(frame);
    if (scale) lines.forEach((line) => curve(frame, scale.y, line));
    for (const limit of scale ? (spec.limits ?? []) : [])
      rule(frame, "alert", left, scale.y(limit), right, scale.y(limit));
    this.drawOver(frame);
    const picks = this.picks();
    spec.lines.forEach((line, place) => {
      const isShown = view.cursor !== null && picks[place] !== undefined && lines.includes(line);
      if (isShown) dot(frame, line.colour, x(line.time(picks[place])), scale.y(line.mean[picks[place]]));
    });
    this.readOut(picks);
  }

  scale(lines, top, bottom) {
    let [low, high] = [Infinity, -Infinity];
    for (const line of lines) {
      for (const i of line.runs.flat()) [low, high] = [Math.min(low, line.low[i]), Math.max(high, line.high[i])];
    }
    const limits = this.spec.limits ?? [];
    return low <= high && valueScale(Math.min(low, ...limits), Math.max(high, ...limits), top, bottom, this.spec.log);
  }

  drawBehind(frame) {
    const { top, bottom, x, left } = frame,
      { shades = [], strip = [], blocks = [] } = this.spec;
    shades.forEach((shade) => block(frame, shade, top, bottom - top));
    strip.forEach((phase) => block(frame, phase, bottom - STRIP, STRIP));
    for (const one of blocks) {
      const start = Math.max(x(one.from), left);
      block(frame, { ...one, alpha: 0.25 }, top, bottom - top);
      block(frame, one, bottom - 4, 4);
      caption(frame, one.text, "ink", start + 4, (top + bottom) / 2 - 7, x(one.to) - start - 6);
    }
  }

  drawOver(frame) {
    const { top, bottom, right, x } = frame,
      { flags = [] } = this.spec,
      { selection, cursor } = this.view;
    flags.forEach(({ at, text }, i) => {
      rule(frame, "faint", x(at), 2, x(at), bottom);
      caption(frame, text, "ink", x(at) + 4, 2, Math.min(right, x(flags[i + 1]?.at ?? Infinity)) - x(at) - 8);
    });
    if (selection)
      block(frame, { from: selection[0], to: selection[1], colour: "select", alpha: 0.22 }, top, bottom - top);
    if (cursor !== null) block(frame, { from: cursor, to: cursor, colour: "ink", alpha: 0.5 }, top, bottom - top);
  }

  // Each line's point that is nearest to the cursor. With no cursor, that is the last point of this cure.
  picks() {
    const { lines } = this.spec;
    const own = lines.filter((line) => !line.hour && line.runs.length);
    const last = own.length ? Math.max(...own.map((line) => line.time(line.runs.at(-1).at(-1)))) : this.view.from;
    return lines.map((line) => line.nearest(this.view.cursor ?? last));
  }

  // The legend has the picked values. A value that is from another time than the first one says so.
  readOut(picks) {
    const { cursor } = this.view,
      { lines, blocks } = this.spec;
    const when = (line, at) => during(line.time(at) - line.step_ms / 2, line.step_ms);
    const times = lines.map((line, place) => !line.hour && picks[place] !== undefined && when(line, picks[place]));
    const found = blocks?.find((one) => one.from <= cursor && cursor <= one.to);
    const first = times.find(Boolean) ?? `${found ? `${found.text} · ` : ""}${instant(cursor)}`;
    this.when.textContent = cursor === null ? "" : first;
    lines.forEach((line, place) => {
      const [at, entry] = [picks[place], this.legend.children[place]];
      const hasPeak = cursor !== null && place === 0 && lines.length < 3 && line.high[at] > line.mean[at];
      const other = times[place] && times[place] !== first;
      entry.lastChild.textContent = [
        number(line.mean[at]),
        hasPeak && `, peak ${number(line.high[at])}`,
        line.hour && at !== undefined && ` at hour ${line.hour(line.time(at))}`,
        other && ` at ${moment(line.time(at))}`,
      ]
        .filter(Boolean)
        .join("");
      entry.ariaPressed = this.alone === line.name;
      entry.classList.toggle("off", this.alone !== null && this.alone !== line.name);
    });
  }

  timeAt({ clientX }) {
    const { from, to } = this.view,
      box = this.canvas.getBoundingClientRect();
    const share = (clientX - box.left - LEFT) / (box.width - LEFT - RIGHT);
    return Math.round(from + Math.min(Math.max(share, 0), 1) * (to - from));
  }

  listen() {
    const { canvas, view } = this;
    let start = null;
    canvas.onpointerdown = (event) => {
      start = { x: event.clientX, at: this.timeAt(event) };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      const at = this.timeAt(event);
      if (start && Math.abs(event.clientX - start.x) > DRAG_PX) start.dragged = true;
      view.point(at, start?.dragged ? ordered(start.at, at) : view.selection);
    };
    canvas.onpointerup = (event) => {
      if (start && !start.dragged) view.point(this.timeAt(event), null);
      start = null;
    };
    canvas.onpointercancel = () => (start = null);
    canvas.onpointerleave = (event) => event.pointerType === "mouse" && view.point(null, view.selection);
    canvas.onkeydown = (event) => this.press(event);
  }

  press(event) {
    const { from, to, selection } = this.view,
      step = (to - from) / KEY_STEPS;
    if (event.key === "Escape") return this.view.point(null, null);
    const cursor = this.view.cursor ?? to;
    const wanted = { ArrowLeft: cursor - step, ArrowRight: cursor + step, Home: from, End: to }[event.key];
    if (wanted === undefined || event.altKey) return;
    event.preventDefault();
    const at = Math.round(Math.min(Math.max(wanted, from), to));
    const anchor = selection?.includes(cursor) ? selection[0] + selection[1] - cursor : cursor;
    this.view.point(at, event.shiftKey ? ordered(anchor, at) : null);
  }
}

const ordered = (a, b) => (a === b ? null : [Math.min(a, b), Math.max(a, b)]);

function swatch(colour) {
  const element = h("i.swatch");
  element.style.background = `var(--${colour})`;
  return element;
}
