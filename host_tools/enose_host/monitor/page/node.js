// One node: what it says now, its charts, and the panels under them.

import { acknowledger } from "./alerts.js";
import { address, api, asking, button, fill, h, hint, panel, reloader } from "./dom.js";
import { facts, pill, troubleList, valueBox } from "./fleet.js";
import { adder, around, markDialog, markList, present } from "./marks.js";
import { bootList, exportLinks, healthList, removal, verdictList } from "./panels.js";
import { rulesForm, rulesVersion } from "./rules.js";
import { canLearn, steering, teachDialog } from "./steer.js";
import { Timeline } from "./timeline.js";
import { MINUTE, duration, headlines, lost, outputsOf, span, standing } from "./words.js";

export function nodeView(name) {
  let node, now, rulesFor;
  const [head, verdicts, marks, exports, health, boots, place, steer, problem] = Array.from({ length: 9 }, () =>
    h("div"),
  );
  const reload = reloader(refresh, problem);
  const timeline = new Timeline(showSpan, reload);
  const mark = (kind, [from_ms, to_ms]) =>
    markDialog(node, { kind, from_ms, to_ms }, () => (timeline.point(null, null), reload()));
  const lastMinutes = () => [Math.max((node.last_ms ?? now) - 10 * MINUTE, 0), node.last_ms ?? now];
  const add = (kind) => mark(kind, kind === "label" ? (timeline.selection ?? lastMinutes()) : [present(node, now)]);
  const [selected, download] = [h("strong"), h("a.button", { download: true }, "CSV")];
  const selection = h(
    "div.selection",
    { hidden: true, role: "group", "aria-label": "Selected stretch" },
    selected,
    h(
      "div.actions",
      null,
      button("Zoom", () => timeline.zoom(...timeline.selection)),
      button("Label", () => mark("label", timeline.selection)),
      button("Note", () => mark("note", timeline.selection)),
      download,
      button("✕", () => timeline.point(null, null), { "aria-label": "Clear the selection" }),
    ),
  );
  const done = h("p.hint", { role: "status" });
  const rules = h("div", { oninput: () => ((rulesFor = "edited"), (done.textContent = "")) });
  const adders = h(
    "div.actions",
    null,
    ["note", "stage", "cure", "label"].map((kind) => adder(kind, add)),
  );
  const [history, bootPanel, placePanel] = [
    panel("Verdict history", verdicts),
    panel("Boots", boots),
    panel("In the fleet", place),
  ];
  steer.className = "stack";
  const steerPanel = panel("Steer and teach", steer);
  const columns = h(
    "div.columns",
    { hidden: true },
    h("div.stack", null, history, panel("Alert me when", rules, done), steerPanel),
    h(
      "div.stack",
      null,
      panel("Notes and labels", marks, adders),
      panel("Download", exports),
      panel("Health", health),
      bootPanel,
      placePanel,
    ),
  );

  function showSpan() {
    selection.hidden = !timeline.selection;
    if (timeline.selection) {
      const [from, to] = timeline.selection;
      selected.textContent = `${span(from, to)} (${duration(to - from)})`;
      download.href = address("export/readings.csv", { node: name, from, to });
    }
  }

  // A form that is being filled in is left alone.
  function showRules() {
    if (rulesFor === "edited" || rulesFor === rulesVersion(node)) return;
    rulesFor = rulesVersion(node);
    rules.replaceChildren(
      rulesForm(node, () => ((rulesFor = null), reload().then(() => (done.textContent = "Saved")))),
    );
  }

  function show() {
    fill(head, header(node, now, reload));
    fill(
      marks,
      markList(node, node.marks, (one) => timeline.zoom(...around(one)), reload),
    );
    fill(health, healthList(node));
    fill(boots, bootList(node, reload));
    fill(steer, steering(node, reload));
    fill(place, removal(node, reload));
    showRules();
    bootPanel.hidden = !node.boots.length;
    placePanel.hidden = node.state === "removed"; // its undo is at the top, away from a second tap
    columns.hidden = false;
  }

  async function refresh(monitor) {
    now = monitor?.time ?? now;
    fill(problem);
    node = await api("node", { node: name });
    show();
    await timeline.load(node);
    const correct = (said) =>
      teachDialog(node, said, () => reload().then(() => steerPanel.scrollIntoView({ block: "center" })));
    fill(verdicts, verdictList(timeline.series ?? { verdicts: [], outputs: [] }, canLearn(node) && correct));
    history.hidden = !outputsOf(node).some((output) => output.type === "verdict");
    fill(exports, exportLinks(node, timeline));
  }

  const element = h("div.stack", null, head, problem, timeline.element, selection, columns);
  const lose = () => node && fill(head, header(lost(node), now, reload));
  return { title: name, refresh, lose, element, close: () => timeline.close() };
}

function header(node, now, changed) {
  const ask = (path, method) => asking(changed, path, { node: node.node }, method);
  function actions({ kind, alert }) {
    const raised = node.alerts.find(({ id }) => id === alert);
    const mayGiveUp = kind === "unwatched" && node.lost_models.length > 0 && !node.health.safe_mode;
    return [
      raised && acknowledger(raised, changed),
      mayGiveUp && button("Go on without that model", ask("models", "DELETE")),
    ];
  }
  return h(
    "section.hero",
    null,
    h("div", null, h("div.head.titled", null, h("h1", null, node.node), pill(standing(node))), facts(node, now)),
    h("div.values", null, headlines(node).map(valueBox)),
    troubleList(node.troubles, actions),
    node.state === "removed" && [
      hint("Its records are kept, and it comes back by itself if it is heard again."),
      h("div.actions", null, button("Put back in the fleet", ask("node", "PUT"))),
    ],
    node.estimated && hint("Some times are estimates: the node had no clock, so they go by when its records arrived."),
  );
}
