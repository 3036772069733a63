// Notes, the starts of stages, cures, and labelled stretches: their list, and the dialog that adds or edits one.

import { api, asking, button, dialog, field, h, hint, numberIn, suggesting } from "./dom.js";
import { MINUTE, moment, span } from "./words.js";

const KINDS = {
  note: { tag: "Note", title: "Add a note", ask: "What happened, or what you smelled", example: "Opened the vents" },
  stage: { tag: "Stage", title: "Start a stage", ask: "The stage's name, the same in each cure", example: "yellowing" },
  cure: { tag: "Cure", title: "Start a cure", ask: "The cure's name", example: "Upper leaves, second fill" },
  label: { tag: "Label", title: "Label a stretch for training", ask: "The smell that was sampled", example: "coffee" },
};
const TIME_INPUT = { type: "datetime-local", step: 1, min: "1970-01-02T00:00", max: "9998-12-31T00:00" };

export const adder = (kind, open) => button(kind === "label" ? "Label a stretch" : KINDS[kind].title, () => open(kind));

export function markList(node, marks, visit, changed) {
  const row = (mark) => {
    const { id, kind, text, strength } = mark;
    const when = mark.to_ms > mark.from_ms ? span(mark.from_ms, mark.to_ms) : moment(mark.from_ms);
    const name = kind === "cure" ? h("a", { href: `#/cure/${id}` }, text) : text;
    const what = h(
      "p",
      null,
      h("span.pill.muted", null, KINDS[kind].tag),
      " ",
      name,
      strength !== null && ` (strength ${strength})`,
    );
    const go = button(when, () => (visit(mark), scrollTo(0, 0)), { class: "link", title: "Show it on the charts" });
    const remove = () =>
      confirm(`Delete "${text}"? The readings stay.`) && asking(changed, "marks", { node: node.node, id }, "DELETE")();
    const actions = [
      button("Edit", () => markDialog(node, mark, changed), { "aria-label": `Edit ${text}` }),
      button("Delete", remove, { "aria-label": `Delete ${text}` }),
    ];
    return h("li", null, h("div", null, what, go), h("div.pair", null, actions));
  };
  if (marks.length) return h("ul.rows.scrolls", null, [...marks].reverse().map(row));
  return hint(
    "None yet. Drag across a chart to pick a stretch. Mark where each cure starts to compare it with another.",
  );
}

// An input for a time. If it is not edited, it returns the exact time, also when summer time ends.
function timeInput(ms, required) {
  const local = () => new Date(ms - new Date(ms).getTimezoneOffset() * MINUTE).toISOString().slice(0, 19);
  const input = h("input", { ...TIME_INPUT, required, value: ms == null ? null : local() });
  const shown = input.value;
  input.take = () => (!input.value ? null : input.value === shown ? ms : new Date(input.value).getTime());
  return input;
}

// `mark` has a `kind` and times. If it also has an `id`, it is edited.
export function markDialog({ node, marks }, mark, saved) {
  const { id, kind, from_ms } = mark,
    { tag, title, ask, example } = KINDS[kind];
  const used = (wanted) => [...new Set(marks.filter((one) => one.kind === wanted).map((one) => one.text))];
  const isNamed = kind === "stage" || kind === "label";
  const [text, words] = suggesting(isNamed ? used(kind) : [], {
    value: mark.text,
    placeholder: example,
    maxlength: 500,
  });
  const [stage, stages] = suggesting(used("stage"), { maxlength: 60 });
  const strength = h("input", { type: "number", step: "any", value: mark.strength });
  const isSpan = kind === "label" || kind === "cure" || mark.to_ms > from_ms;
  const [from, to] = [
    timeInput(from_ms, true),
    timeInput(mark.to_ms > from_ms || kind === "label" ? mark.to_ms : null, kind === "label"),
  ];

  async function submit() {
    const body = { kind, text: text.value, from_ms: from.take(), to_ms: to.take(), strength: numberIn(strength) };
    const isStageOnly = stage.value.trim() && !text.value.trim();
    if (stage.value.trim()) {
      const begun = {
        kind: "stage",
        text: stage.value,
        from_ms: body.from_ms,
        strength: isStageOnly ? body.strength : null,
      };
      await api("marks", { node }, "POST", begun);
      stage.value = ""; // it is saved, even if the note is then refused
    }
    if (!isStageOnly) await api("marks", id ? { node, id } : { node }, id ? "PATCH" : "POST", body);
    saved();
  }
  dialog(
    id ? `Edit the ${tag.toLowerCase()}` : title,
    "Save",
    submit,
    field(ask, text, words),
    kind === "note" && !id && field("A stage that begins now, if any", stage, stages),
    (kind === "note" || kind === "stage") &&
      field("The smell's strength, if you like: 1 is faint, 5 is strong", strength),
    field(isSpan ? "From" : "At", from),
    isSpan && field("To", to),
    kind === "cure" && hint("With no end, it ends at the next cure, or after 14 days."),
  );
}

// The span to show around a mark.
export function around({ from_ms, to_ms }) {
  const margin = (to_ms - from_ms) / 2 || 60 * MINUTE;
  return [from_ms - margin, to_ms + margin];
}

// The monitor's time, unless the node's clock is ahead of that, as a simulated one is.
export const present = (node, now) => Math.max(now, (node.online && node.last_ms) || 0);
