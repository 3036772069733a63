// Notes, the starts of stages and cures, and labelled stretches: their list, and the dialog that adds one.

import { api, button, field, form, h, hint, sentence } from "./dom.js";
import { MINUTE, moment, span } from "./words.js";

const KINDS = {
  note: { tag: "Note", title: "Add a note", ask: "What happened, or what you smelled", example: "Opened the vents" },
  stage: { tag: "Stage", title: "Start a stage", ask: "The stage's name, the same in each cure", example: "yellowing" },
  cure: { tag: "Cure", title: "Start a cure", ask: "The cure's name", example: "Upper leaves, second fill" },
  label: { tag: "Label", title: "Label a stretch for training", ask: "The smell that was sampled", example: "coffee" },
};

export function markList(node, visit, reload) {
  async function remove({ id, text }) {
    if (!confirm(`Delete "${text}"? The readings stay.`)) return;
    await api("marks", { node: node.node, id }, "DELETE").then(reload, (error) => alert(sentence(error.message)));
  }
  const row = (mark) => {
    const when = mark.to_ms > mark.from_ms ? span(mark.from_ms, mark.to_ms) : moment(mark.from_ms);
    const what = h("p", null, h("span.pill.muted", null, KINDS[mark.kind].tag), " ", mark.text);
    const go = button(when, () => (visit(mark), scrollTo(0, 0)), { class: "link", title: "Show it on the charts" });
    return h(
      "li",
      null,
      h("div", null, what, go),
      button("Delete", () => remove(mark), { "aria-label": `Delete ${mark.text}` }),
    );
  };
  if (node.marks.length) return h("ul.rows.scrolls", null, [...node.marks].reverse().map(row));
  return hint(
    "None yet. Drag across a chart to pick a stretch. Mark where each cure starts to compare it with another.",
  );
}

// An input for a time. If it is not edited, it returns the exact time, also when summer time ends.
function timeInput() {
  const input = h("input", { type: "datetime-local", step: 1, required: true });
  let exact, shown;
  input.put = (ms) => {
    input.value = new Date(ms - new Date(ms).getTimezoneOffset() * MINUTE).toISOString().slice(0, 19);
    [exact, shown] = [ms, input.value];
  };
  input.take = () => (input.value === shown ? exact : new Date(input.value).getTime());
  return input;
}

export function markDialog(node, saved) {
  let kind;
  const [title, text, from, to] = [
    h("h2", { id: "mark-title" }),
    h("input", { required: true, maxlength: 500 }),
    timeInput(),
    timeInput(),
  ];
  const fields = [field("", text), field("From", from), field("To", to)];
  async function submit() {
    await api("marks", { node }, "POST", {
      kind,
      text: text.value,
      from_ms: from.take(),
      to_ms: to.disabled ? null : to.take(),
    });
    element.close();
    saved();
  }
  const actions = h(
    "div.actions",
    null,
    h("button.primary", null, "Save"),
    button("Cancel", () => element.close()),
  );
  const body = form(submit, fields, actions);
  const element = h("dialog.panel", { "aria-labelledby": "mark-title" }, title, body);

  function open(wanted, [start, end]) {
    kind = wanted;
    const isSpan = kind === "label" || (kind === "note" && end !== undefined);
    from.put(isSpan && end === undefined ? Math.max(start - 10 * MINUTE, 0) : start);
    to.put(end ?? start);
    [title.textContent, fields[0].firstChild.textContent] = [KINDS[kind].title, KINDS[kind].ask];
    [fields[1].firstChild.textContent, fields[2].hidden, to.disabled] = [isSpan ? "From" : "At", !isSpan, !isSpan];
    [text.value, text.placeholder, body.lastChild.textContent] = ["", KINDS[kind].example, ""];
    element.showModal();
  }
  return { element, open };
}
