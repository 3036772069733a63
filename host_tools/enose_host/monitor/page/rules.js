// The form of a node's alert rules. It sends only what was changed, so it undoes nobody else's change.

import { api, field, form, h, hint, numberIn } from "./dom.js";
import { knownLabels } from "./panels.js";
import { hasLimit, isCharted, limitOf, outputsOf, text } from "./words.js";

const CLIMATE_UNITS = ["°C", "%"];
const DURATION = { min: 0, max: 7 * 24 * 60, placeholder: "briefly" }; // in minutes

// All that can have a limit, as {name, title, isUsual}. The usual ones have a row from the start.
function gauges(node) {
  const units = node.status.units ?? {};
  const titled = (title, unit) => (unit ? `${title}, ${text(unit)}` : title);
  const outputs = outputsOf(node)
    .filter(isCharted)
    .map(({ key, lead, title, type, unit }) => ({
      name: key,
      title: titled(title, type === "share" ? "from 0 to 1" : unit),
      isUsual: key === lead,
    }));
  const channels = Object.keys(node.reading?.values ?? units).map((name) => ({
    name,
    title: titled(name, Object.hasOwn(units, name) && units[name]),
    isUsual: CLIMATE_UNITS.includes(units[name]),
  }));
  const odour = hasLimit(node.rules, "odour") ? ["odour"] : [];
  const others = [...Object.keys(node.rules.limits), ...odour].map((name) => ({
    name,
    title: `${name} (not measured now)`,
  }));
  const all = [...channels, ...outputs, ...others];
  return all.filter((one, i) => i === all.findIndex(({ name }) => name.toLowerCase() === one.name.toLowerCase()));
}

function limitRow({ name, title, isUsual }, rules) {
  const limit = limitOf(rules, name);
  const input = (value, what, more) =>
    h("input", { type: "number", step: "any", value, "aria-label": `${title} ${what}`, ...more });
  const inputs = {
    low: input(limit.low, "is below"),
    high: input(limit.high, "is above"),
    duration_s: input(limit.duration_s && limit.duration_s / 60, "for minutes", DURATION),
  };
  const hidden = !isUsual && !hasLimit(rules, name);
  const fields = [field("Below", inputs.low), field("Above", inputs.high), field("For, minutes", inputs.duration_s)];
  const valueOf = (key, value) => (key === "duration_s" && value !== null ? 60 * value : value);
  const changed = () => Object.entries(inputs).filter(([, one]) => one.value !== one.defaultValue);
  const changes = () => Object.fromEntries(changed().map(([key, one]) => [key, valueOf(key, numberIn(one))]));
  return {
    name: limit.name,
    title,
    changes,
    element: h("fieldset.limit", { hidden }, h("legend", null, title), fields),
  };
}

function limitChanges(rows, rules) {
  const changed = rows.filter((row) => Object.keys(row.changes()).length);
  const { odour, ...limits } = Object.fromEntries(changed.map((row) => [row.name, row.changes()]));
  if (!odour) return { limits };
  const { name, ...whole } = { ...limitOf(rules, "odour"), ...odour };
  // The two odour keys hold a plain limit. One with a duration needs an entry of its own, and an entry stays one.
  if (whole.duration_s != null || Object.hasOwn(rules.limits, "odour"))
    return { limits: { ...limits, odour: whole }, odour_low: null, odour_high: null };
  return { limits, odour_low: whole.low, odour_high: whole.high };
}

// The form is built again when this changes.
export const rulesVersion = (node) =>
  JSON.stringify([node.rules, gauges(node), node.status.labels, node.models.map(({ id }) => id)]);

export function rulesForm(entry, saved) {
  const { node, rules, status, models } = entry;
  const tick = (checked) => h("input", { type: "checkbox", checked });
  const ticked = (input, name) => h("label.tick", null, input, name);
  const isChanged = (input) => input.checked !== input.defaultChecked;
  const rows = gauges(entry).map((gauge) => limitRow(gauge, rules));
  const switches = Object.fromEntries(["unknown", "unusual", "stages", "muted"].map((key) => [key, tick(rules[key])]));
  const outputs = outputsOf(entry);
  const judges = models.filter((model) => model.outputs.some((output) => output.type === "verdict"));
  const heard = outputs.flatMap(({ type, value }) => (type === "verdict" && value) || []);
  const smells = new Map(
    [...knownLabels(status, judges), ...rules.smells, ...heard].map((name) => [
      name,
      tick(rules.smells.includes(name)),
    ]),
  );

  async function submit() {
    const latest = (await api("node", { node })).rules;
    const changes = limitChanges(rows, latest);
    for (const [key, input] of Object.entries(switches)) if (isChanged(input)) changes[key] = input.checked;
    const flipped = [...smells].filter(([, input]) => isChanged(input));
    const kept = latest.smells.filter((name) => !flipped.some(([other]) => other === name));
    if (flipped.length) changes.smells = [...kept, ...flipped.flatMap(([name, input]) => (input.checked ? name : []))];
    await api("rules", { node }, "PATCH", changes);
    await saved();
  }
  const more = rows.flatMap((row, value) => (row.element.hidden ? h("option", { value }, row.title) : []));
  function reveal({ target }) {
    rows[target.value].element.hidden = false;
    rows[target.value].element.querySelector("input").focus();
    target.selectedOptions[0].remove();
    target.value = "";
  }
  return form(
    submit,
    rows.map((row) => row.element),
    more.length > 0 &&
      h(
        "select",
        { onchange: reveal, "aria-label": "Add a limit" },
        h("option", { value: "" }, "Add a limit on…"),
        more,
      ),
    (judges.length > 0 || smells.size > 0) &&
      h(
        "fieldset.scrolls",
        null,
        h("legend", null, "It smells"),
        ticked(switches.unknown, "something unknown"),
        [...smells].map(([name, input]) => ticked(input, name)),
      ),
    outputs.some(({ name }) => name === "unusual") && ticked(switches.unusual, "The air is unusual"),
    outputs.some(({ type }) => type === "label") && ticked(switches.stages, "The stage changes"),
    hint("Silence, a stopped model, a failed sensor and a calibration that is due always raise an alert."),
    ticked(switches.muted, "Mute this node, as when the barn is empty"),
    h("div.actions", null, h("button.primary", null, "Save alerts")),
  );
}
