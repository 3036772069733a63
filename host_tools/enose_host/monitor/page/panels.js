// The panels of a node's page: verdicts, downloads, health and alert rules.

import { address, api, button, field, form, h, hint, sentence } from "./dom.js";
import { bytes, count, duration, instant, isNumber, outputsOf, span, text, verdict, verdictRemark } from "./words.js";

export function verdictList({ verdicts, outputs }) {
  const areMixed = verdicts.some((one) => one.output !== verdicts[0].output);
  const source = (one) => areMixed && `${outputs.find((output) => output.key === one.output).title}: `;
  const row = (one) => {
    return h(
      "li",
      null,
      h("p", null, source(one), h("b", null, verdict(one)), " ", h("span.hint", null, verdictRemark(one))),
      h("span.hint", null, instant(one.time)),
    );
  };
  return verdicts.length
    ? h("ul.rows.scrolls", { tabindex: 0 }, verdicts.map(row))
    : hint("None in this stretch. Choose a longer one.");
}

export function exportLinks({ node, marks, results }, { from, to }) {
  if (from === undefined) return hint("Nothing to download yet.");
  const link = (table, name, span) =>
    h("a.button", { href: address(`export/${table}.csv`, { node, ...span }), download: true }, name);
  const labels = marks.filter((mark) => mark.kind === "label").length;
  const shown = [
    link("readings", "Readings", { from, to }),
    results > 0 && link("results", "Results", { from, to }),
    marks.length > labels && link("notes", "Notes", { from, to }),
  ];
  return [
    hint("The stretch that the charts show, as CSV:"),
    h("div.actions", null, shown),
    hint(
      labels
        ? `${count(labels, "label")}, in one file for enose train or enose calibrate:`
        : "Label a stretch to get recordings for training.",
    ),
    labels > 0 && h("div.actions", null, link("recordings", "Labelled recordings")),
  ];
}

const knownLabels = (status, models) => [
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
  const remove = ({ boot, number }) => () =>
    confirm(`Delete all records of boot ${number}? This cannot be undone.`) &&
    api("boots", { node, boot }, "DELETE").then(changed, (error) => alert(sentence(error.message)));
  const row = (one) =>
    h(
      "li",
      null,
      h("p", null, h("b", null, `Boot ${one.number}`), " ", h("span.hint", null, span(one.start_ms, one.last_ms))),
      button("Delete", remove(one), { "aria-label": `Delete boot ${one.number}` }),
    );
  return [hint("Each start of the node is one boot."), h("ul.rows.scrolls", { tabindex: 0 }, boots.map(row))];
}

export function removal({ node, state, online }, changed) {
  const ask = (method) => () => api("node", { node }, method).then(changed, (error) => alert(sentence(error.message)));
  if (state === "removed")
    return [
      hint("Removed. Its records are kept, and it comes back by itself if it is heard again."),
      h("div.actions", null, button("Put back in the fleet", ask("PUT"))),
    ];
  const caveat = online ? " Stop the node first: its next message brings it back." : "";
  return [
    hint(`Removing a node takes it off the list and ends its alerts. Nothing is deleted.${caveat}`),
    h("div.actions", null, button("Remove from the fleet", ask("DELETE"))),
  ];
}

export function rulesForm(entry, saved) {
  const { node, rules, status, models } = entry;
  const limit = (value) => h("input", { type: "number", step: "any", value, placeholder: "no limit" });
  const tick = (checked) => h("input", { type: "checkbox", checked });
  const ticked = (input, name) => h("label.tick", null, input, name);
  const [low, high, unknown, muted] = [
    limit(rules.odour_low),
    limit(rules.odour_high),
    tick(rules.unknown),
    tick(rules.muted),
  ];
  const judges = models.filter((model) => model.outputs.some((output) => output.type === "verdict"));
  const heard = outputsOf(entry).flatMap(({ type, value }) => (type === "verdict" && value) || []);
  const names = [...new Set([...knownLabels(status, judges), ...rules.smells, ...heard])];
  const smells = names.map((name) => tick(rules.smells.includes(name)));
  // Until a node runs a model, any rule may come to apply.
  const hasOdour = models.length ? outputsOf(entry).some((output) => output.name === "odour") : !names.length;
  const done = h("span.hint", { role: "status" });
  async function submit() {
    const [odour_low, odour_high] = [low, high].map((input) => (input.value === "" ? null : Number(input.value)));
    const chosen = names.filter((_, i) => smells[i].checked);
    await api("rules", { node }, "PUT", {
      odour_low,
      odour_high,
      smells: chosen,
      unknown: unknown.checked,
      muted: muted.checked,
    });
    done.textContent = "Saved";
    saved();
  }
  const element = form(
    submit,
    hasOdour && h("div.pair", null, field("Odour is below", low), field("Odour is above", high)),
    (judges.length > 0 || !models.length) &&
      h(
        "fieldset.scrolls",
        null,
        h("legend", null, "It smells"),
        ticked(unknown, "something unknown"),
        names.map((name, i) => ticked(smells[i], name)),
      ),
    hint("Silence, a failed sensor and a calibration that is due always raise an alert."),
    ticked(muted, "Mute this node, as when the barn is empty"),
    h("div.actions", null, h("button.primary", null, "Save alerts"), done),
  );
  element.oninput = () => (done.textContent = "");
  return element;
}
