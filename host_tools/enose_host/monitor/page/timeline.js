// A node's charts, with the span of time that they share and the controls that move it.

import { Chart } from "./chart.js";
import { api, button, field, fill, h, hint, recalled, remember } from "./dom.js";
import { plots } from "./plots.js";
import { DAY, HOUR, MINUTE, day, outputsOf, span } from "./words.js";

const RANGES = { Hour: HOUR, "6 h": 6 * HOUR, Day: DAY, Week: 7 * DAY, Cure: null, All: Infinity };
const SHORTEST_MS = 10_000;

export class Timeline {
  // `changed` is called when the span or the selection has, and `reload` to have new data fetched.
  // With a `cureId`, the range "Cure" is that cure's. Otherwise it is the node's newest.
  constructor(changed, reload, cureId) {
    const { range, from, to, compare = "" } = recalled();
    Object.assign(this, { changed, reload, cureId, compared: compare, cursor: null, selection: null });
    this.range = Object.hasOwn(RANGES, range) ? range : cureId && "Cure";
    this.fixed = /^\d{1,14}-\d{1,14}$/.test(`${from}-${to}`) && +from < +to ? [+from, +to] : null;
    this.charts = new Map();
    this.ranges = Object.keys(RANGES).map((name) => button(name, () => this.choose(name)));
    this.compare = h("select", { onchange: () => ((this.compared = this.compare.value), this.choose("Cure")) });
    this.comparing = field("Compare with", this.compare);
    [this.caption, this.grid, this.empty] = [h("span.hint"), h("div.charts"), h("div")];
    const moves = [
      ["‹", "Earlier", -0.5, -0.5],
      ["−", "Zoom out", -0.5, 0.5],
      ["+", "Zoom in", 0.25, -0.25],
      ["›", "Later", 0.5, 0.5],
    ];
    const mover = ([sign, name, ...shares]) =>
      button(sign, () => this.move(...shares), { "aria-label": name, title: name });
    const controls = [
      h("div.segments", { role: "group", "aria-label": "Range" }, this.ranges),
      h("div.segments.moves", null, moves.map(mover)),
    ];
    this.controls = h("div.controls", null, controls, this.caption, this.comparing);
    this.element = h("div.stack", null, this.controls, this.empty, this.grid);
    this.redraw = () => this.charts.forEach((chart) => chart.draw());
    this.scheme = matchMedia("(prefers-color-scheme: dark)");
    this.scheme.onchange = this.redraw;
    this.resizing = new ResizeObserver(this.redraw);
    this.resizing.observe(this.grid);
  }

  close() {
    this.scheme.onchange = null;
    this.resizing.disconnect();
  }

  choose(range) {
    Object.assign(this, { range, fixed: null, cursor: null, selection: null });
    this.moved();
  }

  moved() {
    remember({ range: this.range, from: this.fixed?.[0], to: this.fixed?.[1], compare: this.compared });
    this.reload();
  }

  move(fromShare, toShare) {
    const [from, to] = this.fixed ?? [this.from, this.to];
    this.zoom(from + fromShare * (to - from), to + toShare * (to - from));
  }

  zoom(from, to) {
    from = Math.max(Math.round(from), 0);
    Object.assign(this, { fixed: [from, Math.max(Math.round(to), from + SHORTEST_MS)], cursor: null, selection: null });
    this.moved();
  }

  point(cursor, selection) {
    Object.assign(this, { cursor, selection });
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(this.redraw);
    this.changed();
  }

  // A live span ends at the node's newest record, so a silent node still shows its last hours.
  wanted(node, cure, earlier) {
    if (this.fixed) return this.fixed;
    const to = node.last_ms + 1;
    if (this.range === "Cure" && cure) {
      const earlierMs = earlier ? earlier.to_ms - earlier.from_ms : 0;
      return [cure.from_ms, Math.max(cure.to_ms + 1, cure.from_ms + Math.max(earlierMs, HOUR))];
    }
    const length = this.range === "All" ? Math.max(to - node.first_ms, MINUTE) : (RANGES[this.range] ?? DAY);
    return [Math.max(to - length, 0), to];
  }

  async load(node) {
    this.controls.hidden = node.last_ms === null;
    if (node.last_ms === null)
      return fill(
        this.empty,
        h("section.panel", null, hint("No readings yet. They appear here as the node sends them.")),
      );
    const cure = node.cures.find((one) => (this.cureId ? one.id === this.cureId : one.node === node.node));
    const earlier = this.offerCures(node, cure);
    this.range ??= firstRange(node, cure);
    const [from, to] = this.wanted(node, cure, earlier);
    const query = {
      node: node.node,
      from,
      to,
      points: Math.round(Math.min(Math.max(this.grid.clientWidth * 0.7, 250), 800)),
    };
    const asked = JSON.stringify([query, earlier, node.readings, node.results, node.first_ms]);
    if (asked !== this.loaded) {
      const turn = (this.turn = {});
      const data = await Promise.all([api("series", query), earlier && earlierCure(query, cure, earlier)]);
      if (turn !== this.turn) return;
      [this.loaded, this.series, this.earlier, this.from, this.to] = [asked, ...data, from, to];
    }
    this.render(node, cure);
  }

  offerCures(node, cure) {
    const others = cure ? node.cures.filter((one) => one !== cure) : [];
    const chosen = others.find((one) => String(one.id) === this.compared);
    const option = (one) => h("option", { value: one.id }, `${one.text} (${one.node}, ${day(one.from_ms)})`);
    fill(this.compare, h("option", { value: "" }, "No other cure"), others.map(option));
    this.compare.value = chosen?.id ?? "";
    this.comparing.hidden = !others.length;
    return chosen ?? null;
  }

  render(node, cure) {
    const specs = plots(node, this.series, this.earlier, this);
    const charts = new Map(specs.map((spec) => [spec.id, this.charts.get(spec.id) ?? new Chart(this, spec.size)]));
    if (String([...charts.keys()]) !== String([...this.charts.keys()])) {
      this.grid.replaceChildren(...[...charts.values()].map((chart) => chart.element));
    }
    this.charts = charts;
    specs.forEach((spec) => charts.get(spec.id).show(spec));
    this.redraw();
    for (const one of this.ranges) {
      one.ariaPressed = !this.fixed && one.textContent === this.range;
      one.hidden = one.textContent === "Cure" && !cure;
    }
    this.caption.textContent = span(this.from, this.to);
    fill(
      this.empty,
      !specs.length &&
        h("section.panel", null, hint("Nothing to chart in this stretch. Choose All to see what there is.")),
    );
    this.changed();
  }
}

function firstRange(node, cure) {
  if (cure && cure.to_ms - cure.from_ms > HOUR && cure.to_ms >= node.last_ms) return "Cure";
  const followsSlowly = outputsOf(node).some((output) => output.type !== "verdict");
  const range = followsSlowly ? "Week" : node.status.period_ms >= 10_000 ? "6 h" : "Hour";
  return node.last_ms - node.first_ms < RANGES[range] ? "All" : range;
}

// The part of an earlier cure that matches the span, counting from each cure's start.
async function earlierCure(query, cure, earlier) {
  const shift_ms = cure.from_ms - earlier.from_ms;
  const [from, to] = [Math.max(query.from - shift_ms, earlier.from_ms), Math.min(query.to - shift_ms, earlier.to_ms)];
  if (from >= to) return null;
  const points = Math.ceil((query.points * (to - from)) / (query.to - query.from));
  return {
    name: earlier.text,
    shift_ms,
    from_ms: earlier.from_ms,
    series: await api("series", { node: earlier.node, from, to, points }),
  };
}
