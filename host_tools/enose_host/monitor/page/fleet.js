// The cards of all nodes.

import { sparkline } from "./draw.js";
import { api, button, fill, h, hint, nodeLink, recalled, remember } from "./dom.js";
import {
  DAY,
  PHASES,
  climate,
  count,
  hasRules,
  headlines,
  isCharted,
  isUnheard,
  lost,
  presence,
  standing,
  tone,
} from "./words.js";

const PAGE = 48;
const LEAST_BACKLOG = 10; // a few records are always on their way
const SPARK_EVERY_MS = 10_000;
const MOST_TROUBLES = 3;

export const pill = ([tone, words]) => h(`span.pill.${tone}`, null, words);
// `action` may give a button for a trouble.
export const troubleList = (troubles, action) =>
  troubles.length > 0 &&
  h(
    "ul.troubles",
    null,
    troubles.map((one) => h(`li.${tone(one)}`, null, h("span", null, one.text), action?.(one))),
  );

export function facts(node, now) {
  const phase = node.health.paused ? "Paused" : Object.hasOwn(PHASES, node.phase) ? PHASES[node.phase] : node.phase;
  const isLive = node.online && !isUnheard(node);
  const air = climate(node).map(({ words }) => words);
  return h(
    "p.facts",
    null,
    h(`span.presence.${isLive ? "on" : "off"}`, null, presence(node, now)),
    node.origin !== "sensors" && h("span", null, node.origin === "replayed" ? "Replayed" : "Simulated"),
    isLive && phase && h("span", null, phase),
    isLive && node.backlog >= LEAST_BACKLOG && h("span", null, `${node.backlog.toLocaleString()} waiting to be sent`),
    isLive && air.length > 0 && h("span", null, air.join(", ")),
  );
}

export const valueBox = ([value, caption]) => h("div.value", null, h("strong", null, value), h("span", null, caption));

// One model on a card: its newest value and, for a number, a small chart of the last two days.
class ModelRow {
  constructor() {
    [this.value, this.spark] = [h("div"), h("canvas.spark")];
    this.element = h("div.middle", null, this.value, this.spark);
    this.drawn = { at: -Infinity };
  }

  show(headline, model) {
    fill(this.value, valueBox(headline));
    this.model = model;
    this.spark.hidden = !(model?.result && isCharted(model.outputs[0]));
  }

  async draw(node) {
    if (this.spark.hidden) return;
    const [{ time }, { key }] = [this.model.result, this.model.outputs[0]];
    const isFresh = time === this.drawn.time || performance.now() - this.drawn.at < SPARK_EVERY_MS;
    if (key === this.drawn.key && isFresh) return;
    this.drawn = { at: performance.now(), time, key };
    const query = { node, from: Math.max(time - 2 * DAY, 0), to: time + 1, points: 96, only: "curve" };
    sparkline(this.spark, (await api("series", query)).curve[key]?.mean ?? []);
  }
}

class Card {
  constructor(name) {
    [this.head, this.middle, this.foot, this.rows] = [h("div.head"), h("div.models"), h("div"), []];
    this.element = h("a.card", { href: nodeLink(name) }, this.head, this.middle, this.foot);
  }

  show(node, now) {
    this.element.className = `card ${standing(node)[0]}`;
    this.element.dataset.kind = node.troubles[0]?.kind ?? node.state;
    fill(this.head, h("h2", null, node.node), pill(standing(node)));
    this.rows = headlines(node).map((headline, i) => {
      const row = this.rows[i] ?? new ModelRow();
      row.show(headline, node.models[i]);
      return row;
    });
    arrange(
      this.middle,
      this.rows.map((row) => row.element),
    );
    fill(this.foot, troubleList(node.troubles.slice(0, MOST_TROUBLES)), facts(node, now));
  }
}

export function fleetView(removed = false) {
  const cards = new Map();
  let [nodes, monitor, shown] = [[], null, PAGE];
  const [summary, grid, more] = [h("div.summary"), h("div.cards"), h("div.more")];
  const search = h("input", {
    type: "search",
    placeholder: "Find a node",
    "aria-label": "Find a node",
    hidden: true,
    value: recalled().find,
    oninput: () => (remember({ find: search.value }), render()),
  });

  function render() {
    const found = nodes.filter((node) => node.node.toLowerCase().includes(search.value.trim().toLowerCase()));
    const visible = found.slice(0, shown);
    fill(summary, removed ? retired(nodes) : nodes.length ? overview(nodes, monitor) : welcome(monitor));
    search.hidden = nodes.length < 9 && !search.value;
    arrange(
      grid,
      visible.map((node) => {
        if (!cards.has(node.node)) cards.set(node.node, new Card(node.node));
        cards.get(node.node).show(node, monitor.time);
        return cards.get(node.node).element;
      }),
    );
    const showMore = () => ((shown += PAGE), render());
    fill(
      more,
      found.length > shown && button(`Show more of ${found.length}`, showMore),
      nodes.length > 0 && !found.length && hint("No node has that in its name."),
      !removed && monitor.removed > 0 && hint(h("a", { href: "#/removed" }, count(monitor.removed, "removed node"))),
    );
    return visible;
  }

  async function refresh(latest) {
    [nodes, monitor] = [await api("nodes", removed ? { removed: 1 } : {}), latest];
    for (const { node } of render()) for (const row of cards.get(node).rows) await row.draw(node);
  }
  function lose() {
    if (!monitor) return;
    [nodes, monitor] = [nodes.map(lost), { ...monitor, isLost: true }];
    render();
  }
  return { title: "Nodes", refresh, lose, element: h("div", null, h("div.bar", null, summary, search), grid, more) };
}

function arrange(parent, elements) {
  if (elements.length === parent.children.length && elements.every((one, i) => parent.children[i] === one)) return;
  const focused = document.activeElement;
  parent.replaceChildren(...elements);
  if (elements.includes(focused)) focused.focus({ preventScroll: true });
}

function overview(nodes, { isLost, watching }) {
  if (isLost) return [h("h1", null, "The monitor does not answer"), hint("The barns may not be watched.")];
  if (!watching) return [h("h1", null, "Nothing is watched"), hint("The monitor cannot hear the nodes.")];
  const having = (test) => nodes.filter(test).length;
  const [worried, muted] = [having((node) => node.troubles.length), having((node) => node.state === "muted")];
  const unruled = having((node) => node.state === "ok" && !hasRules(node));
  const calm = muted === nodes.length ? "Nothing is watched" : muted || unruled ? "No alerts" : "All is well";
  const figures = [
    `${having((node) => node.online).toLocaleString()} of ${count(nodes.length, "node")} online`,
    muted && `${muted} muted`,
    unruled && `${unruled} with no limits`,
  ];
  return [
    h("h1", null, worried ? `${count(worried, "node")} need${worried === 1 ? "s" : ""} attention` : calm),
    hint(figures.filter(Boolean).join(" · ")),
  ];
}

function retired(nodes) {
  const about = "Their records are kept. Open one to see or download them, or to put it back.";
  return [h("h1", null, "Removed nodes"), hint(nodes.length ? about : "None.")];
}

function welcome(monitor) {
  const command = ["enose run ims-serial", "--simulate", `--broker ${monitor.broker}`];
  return [
    h("h1", null, monitor.removed ? "No node is in the fleet" : "No node has been heard yet"),
    hint("A node appears here as soon as it reports to this broker. To try a simulated one, run:"),
    h(
      "pre",
      null,
      command.map((part, i) => [i > 0 && " ", h("span", null, part)]),
    ),
  ];
}
