// One node: what it says now, its charts, and the panels under them.

import { address, api, button, fill, h, hint, panel, sentence } from "./dom.js";
import { facts, pill, troubleList, valueBox } from "./fleet.js";
import { markDialog, markList } from "./marks.js";
import { bootList, exportLinks, healthList, removal, rulesForm, verdictList } from "./panels.js";
import { Timeline } from "./timeline.js";
import { duration, headlines, outputsOf, span, troubles } from "./words.js";

export function nodeView(name) {
  let node, now, rulesFor;
  const [head, verdicts, marks, exports, health, rules, boots, place, problem] = Array.from({ length: 9 }, () => h("div"));
  const timeline = new Timeline(showSpan, reload);
  const dialog = markDialog(name, () => (timeline.point(null, null), reload()));
  const mark = (kind) => () =>
    dialog.open(kind, timeline.selection ?? [timeline.cursor ?? (node.online ? node.last_ms : null) ?? now]);
  const [selected, download] = [h("strong"), h("a.button", { download: true }, "CSV")];
  const selection = h(
    "div.selection",
    { hidden: true, role: "group", "aria-label": "Selected stretch" },
    selected,
    h(
      "div.actions",
      null,
      button("Zoom", () => timeline.zoom(...timeline.selection)),
      button("Label", mark("label")),
      button("Note", mark("note")),
      download,
      button("✕", () => timeline.point(null, null), { "aria-label": "Clear the selection" }),
    ),
  );
  const adders = h(
    "div.actions",
    null,
    button("Add a note", mark("note")),
    button("Start a stage", mark("stage")),
    button("Start a cure", mark("cure")),
    button("Label a stretch", mark("label")),
  );
  const history = panel("Verdict history", verdicts);
  const bootPanel = panel("Boots", boots);
  const notes = panel("Notes and labels", marks, adders);
  const left = h("div.stack", null, history, notes, panel("Download", exports), bootPanel);
  const columns = h(
    "div.columns",
    { hidden: true },
    left,
    h("div.stack", null, panel("Health", health), panel("Alert me when", rules), panel("In the fleet", place)),
  );

  function showSpan() {
    selection.hidden = !timeline.selection;
    if (timeline.selection) {
      const [from, to] = timeline.selection;
      selected.textContent = `${span(from, to)} (${duration(to - from)})`;
      download.href = address("export/readings.csv", { node: name, from, to });
    }
  }

  function show() {
    fill(head, header(node, now));
    fill(
      marks,
      markList(node, (one) => timeline.zoom(...around(one)), reload),
    );
    fill(health, healthList(node));
    fill(boots, bootList(node, reload));
    bootPanel.hidden = !node.boots.length;
    fill(place, removal(node, reload));
    const model = JSON.stringify([node.status.labels, node.models.map(({ id, outputs }) => [id, outputs[0]?.key])]);
    if (model !== rulesFor && !rules.contains(document.activeElement)) {
      rules.replaceChildren(rulesForm(node, reload));
      rulesFor = model;
    }
    columns.hidden = false;
  }

  async function refresh(monitor) {
    now = monitor?.time ?? now;
    node = await api("node", { node: name });
    show();
    await timeline.load(node);
    fill(verdicts, verdictList(timeline.series ?? { verdicts: [], outputs: [] }));
    history.hidden = !outputsOf(node).some((output) => output.type === "verdict");
    fill(exports, exportLinks(node, timeline));
    fill(problem);
  }

  function reload() {
    return refresh().catch((error) => fill(problem, h("p.error", { role: "alert" }, sentence(error.message))));
  }

  const element = h("div.stack", null, head, problem, timeline.element, selection, columns, dialog.element);
  return { title: name, refresh, element, close: () => timeline.close() };
}

function around({ from_ms, to_ms }) {
  const margin = (to_ms - from_ms) / 2 || 3_600_000;
  return [from_ms - margin, to_ms + margin];
}

function header(node, now) {
  return h(
    "section.hero",
    null,
    h("div", null, h("div.head", null, h("h1", null, node.node), pill(node.state)), facts(node, now)),
    h("div.values", null, headlines(node).map(valueBox)),
    troubleList(troubles(node)),
    node.estimated && hint("Some times are estimates: the node had no clock, so they go by when its records arrived."),
  );
}
