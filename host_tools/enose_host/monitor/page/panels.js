// The panels of a node's page: verdicts, downloads, health and boots.

import { address, asking, button, h, hint } from "./dom.js";
import { bytes, count, duration, instant, isNumber, span, text, verdict, verdictRemark } from "./words.js";

// `correct` is given if a verdict can be corrected.
export function verdictList({ verdicts, outputs }, correct) {
  const areMixed = verdicts.some((one) => one.output !== verdicts[0].output);
  const source = (one) => areMixed && `${outputs.find((output) => output.key === one.output).title}: `;
  const row = (one) => {
    const said = h("p", null, source(one), h("b", null, verdict(one)), " ", h("span.hint", null, verdictRemark(one)));
    const when = h("span.hint", null, instant(one.time));
    return h(
      "li",
      null,
      correct ? [h("div", null, said, when), button("This was really…", () => correct(one))] : [said, when],
    );
  };
  return verdicts.length
    ? h("ul.rows.scrolls", { tabindex: 0 }, verdicts.map(row))
    : hint("None in this stretch. Choose a longer one.");
}

export function exportLinks({ node, marks, results }, { from, to }) {
  const link = (table, name, span) =>
    h("a.button", { href: address(`export/${table}.csv`, { node, ...span }), download: true }, name);
  const labels = marks.filter((mark) => mark.kind === "label").length;
  const shown = [
    from !== undefined && link("readings", "Readings", { from, to }),
    from !== undefined && results > 0 && link("results", "Results", { from, to }),
    marks.length > labels && link("notes", "Notes"),
  ];
  if (!shown.some(Boolean)) return hint("Nothing to download yet.");
  return [
    hint("As CSV. Readings and results cover the stretch that the charts show:"),
    h("div.actions", null, shown),
    hint(
      labels
        ? `${count(labels, "label")}, in one file for enose train or enose calibrate:`
        : "Label a stretch to get recordings for training.",
    ),
    labels > 0 && h("div.actions", null, link("recordings", "Labelled recordings")),
  ];
}

export const knownLabels = (status, models) => [
  ...new Set([...(status.models ? [] : (status.labels ?? [])), ...models.flatMap((model) => model.labels)].map(text)),
];

export function healthList({ status, health, models, faults, readings, results, missing, repeats }) {
  const said = (value, say = text) => (value == null ? null : say(value));
  const measured = (value, say = (n) => n.toLocaleString()) => (isNumber(value) ? say(value) : null);
  const model = health.model === undefined ? status.model : health.model;
  const several = models.map(({ id, kind }) => `${id} (${kind})`).join(", ");
  const labels = knownLabels(status, models);
  const rows = {
    Model: models.length > 1 ? several : model === null ? "none" : said(model),
    Knows: labels.length ? labels.join(", ") : null,
    Board: said(status.board),
    Firmware: said(status.firmware ?? health.firmware),
    "A reading every": measured(status.period_ms, duration),
    "Running for": measured(health.uptime_ms, duration),
    "Last reset": said(health.reset_cause),
    "Free memory": measured(health.free_memory, bytes),
    "Free storage": measured(health.free_disk, bytes),
    Reconnections: measured(health.reconnects),
    "Waiting to be sent": measured(health.backlog),
    "Dropped by the node": measured(health.dropped),
    Stored: `${count(readings, "reading")}, ${count(results, "result")}`,
    "Missing records": measured(missing),
    "Repeats removed": measured(repeats),
  };
  const failed = Object.entries(faults).map(([channel, why]) => [
    h("dt.error", null, channel),
    h("dd.error", null, text(why)),
  ]);
  const known = Object.entries(rows).filter(([, value]) => value !== null);
  return h(
    "dl",
    null,
    failed,
    known.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]),
  );
}

export function bootList({ node, boots }, changed) {
  const remove =
    ({ boot, number }) =>
    () =>
      confirm(`Delete all records of boot ${number}? This cannot be undone.`) &&
      asking(changed, "boots", { node, boot }, "DELETE")();
  const row = (one) =>
    h(
      "li",
      null,
      h("p", null, h("b", null, `Boot ${one.number}`), " ", h("span.hint", null, span(one.start_ms, one.last_ms))),
      button("Delete", remove(one), { "aria-label": `Delete boot ${one.number}` }),
    );
  return [hint("Each start of the node is one boot."), h("ul.rows.scrolls", { tabindex: 0 }, boots.map(row))];
}

export function removal({ node, online }, changed) {
  const caveat = online ? " Stop the node first: its next message brings it back." : "";
  return [
    hint(`Removing a node takes it off the list and ends its alerts. Nothing is deleted.${caveat}`),
    h("div.actions", null, button("Remove from the fleet", asking(changed, "node", { node }, "DELETE"))),
  ];
}
