// Commands to a node, and teaching its classifier.

import { api, asking, button, dialog, field, h, hint, sentence, suggesting } from "./dom.js";
import { knownLabels } from "./panels.js";
import { instant, verdict } from "./words.js";

export const canLearn = (node) => node.job && node.models.some((model) => model.kind === "classifier");

// Teaches from the exposure of a verdict, or without one, from a new sniff.
export function teachDialog({ node, status, models }, said, started) {
  const [label, words] = suggesting(knownLabels(status, models), { required: true, maxlength: 60 });
  const trust = h("input", { type: "checkbox" });
  const order = () => ({
    do: "teach",
    label: label.value,
    time_ms: said?.time,
    model: said?.model,
    trust_label: trust.checked,
  });
  dialog(
    said ? "This was really…" : "Teach a smell",
    "Teach",
    () => api("commands", { node }, "POST", order()).then(started),
    hint(
      said
        ? `On ${instant(said.time)}, the node said: ${verdict(said)}`
        : "The node sniffs, and this page says when to present the smell.",
    ),
    field("The smell. A new name adds a class", label, words),
    h("label.tick", null, trust, "Accept it even if it smells like another class"),
  );
}

export function steering(entry, changed) {
  const { node, job, health } = entry;
  if (!job) return hint("To steer and teach this node from here, give the monitor its command key.");
  const ask = (action) => asking(changed, "commands", { node }, "POST", { do: action });
  const order = (text, action, more) => button(text, ask(action), { disabled: job.busy, ...more });
  const rollBack = () => confirm("Go back to the model that the node ran before the last update?") && ask("rollback")();
  return [
    h(
      "div.actions",
      null,
      order("Sniff", "sniff"),
      health.paused ? order("Resume", "resume") : order("Pause", "pause"),
      canLearn(entry) && button("Teach a smell", () => teachDialog(entry, null, changed), { disabled: job.busy }),
      button("Roll back", rollBack, { disabled: job.busy }),
    ),
    h(job.error ? "p.error" : "p", { role: "status" }, (job.error || job.text) && sentence(job.error || job.text)),
    job.lessons.length > 0 && [
      h("ul.rows", null, job.lessons.map(lesson)),
      hint("“After” is about the exposure that was just learned, so it is no test. Send the model, and sniff again to test it."),
    ],
    (job.lessons.length > 0 || job.busy) &&
      h(
        "div.actions",
        null,
        job.lessons.length > 0 && order("Send to the node", "send", { class: "primary" }),
        button(job.lessons.length ? "Discard" : "Cancel", ask("discard")),
      ),
  ];
}

function lesson({ label, before, after, remarks }) {
  const said = [
    h("p", null, h("b", null, label)),
    h("p", null, `Before: ${verdict(before)}. After: ${verdict(after)}.`),
  ];
  return h(
    "li",
    null,
    h(
      "div",
      null,
      said,
      remarks.map((remark) => hint(sentence(remark))),
    ),
    h("span"),
  );
}
