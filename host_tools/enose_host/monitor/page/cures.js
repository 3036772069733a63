// The list of cures, and one cure's own view.

import { address, api, asking, button, fill, h, hint, nodeLink, panel, reloader } from "./dom.js";
import { pill } from "./fleet.js";
import { adder, around, markDialog, markList, present } from "./marks.js";
import { Timeline } from "./timeline.js";
import { count, duration, moment, span } from "./words.js";

const PAGE = 200; // as the monitor lists them
const isRunning = (cure, now) => cure.from_ms <= now && now <= cure.until_ms;
const standing = (cure, now) =>
  pill(isRunning(cure, now) ? ["news", "Running"] : ["muted", cure.from_ms > now ? "Planned" : "Ended"]);

function times(cure, now) {
  if (isRunning(cure, now)) return `Since ${moment(cure.from_ms)}, ${duration(now - cure.from_ms)}`;
  return `${span(cure.from_ms, cure.to_ms)}, ${duration(cure.to_ms - cure.from_ms)}`;
}

export function curesView() {
  const list = h("div");
  let [skip, now] = [0, 0];
  const row = (cure) => {
    const stages = cure.stages.map((stage) => stage.text).join(" → ");
    const about = [cure.node, stages, cure.notes.length && count(cure.notes.length, "note")]
      .filter(Boolean)
      .join(" · ");
    const name = h("p", null, h("a", { href: `#/cure/${cure.id}` }, cure.text), " ", standing(cure, now));
    return h("li", null, h("div", null, name, hint(about)), hint(times(cure, now)));
  };
  async function refresh(monitor) {
    now = monitor?.time ?? now;
    const cures = await api("cures", { skip });
    const turn = (text, step) => button(text, () => ((skip += step), refresh()));
    fill(
      list,
      cures.length
        ? h("ul.rows.cures", null, cures.map(row))
        : hint("A cure is one fill of a barn. Open a node, and choose Start a cure."),
      (skip > 0 || cures.length === PAGE) &&
        h("div.actions", null, skip > 0 && turn("Newer", -PAGE), cures.length === PAGE && turn("Older", PAGE)),
    );
  }
  return {
    title: "Cures",
    refresh,
    element: h("div.stack", null, h("h1", null, "Cures"), h("section.panel", null, list)),
  };
}

export function cureView(id) {
  let cure, node, now;
  const [head, stages, notes, problem] = Array.from({ length: 4 }, () => h("div"));
  const reload = reloader(refresh, problem);
  const timeline = new Timeline(() => {}, reload, Number(id));
  const add = (kind) => markDialog(node, { kind, from_ms: isRunning(cure, now) ? now : cure.to_ms }, reload);

  function header() {
    const own = node.marks.find((mark) => mark.id === cure.id);
    return h(
      "section.stack",
      null,
      h(
        "div",
        null,
        h("div.head.titled", null, h("h1", null, cure.text), standing(cure, now)),
        hint(h("a", { href: nodeLink(cure.node) }, cure.node), " · ", times(cure, now)),
      ),
      h(
        "div.actions",
        null,
        h("a.button.primary", { href: address("export/cure.csv", { id }), download: true }, "Download the cure"),
        button("Edit", () => markDialog(node, own, reload)),
        isRunning(cure, now) &&
          button("End it now", asking(reload, "marks", { node: cure.node, id }, "PATCH", { to_ms: now })),
      ),
    );
  }

  async function refresh(monitor) {
    cure = await api("cures", { id });
    node = await api("node", { node: cure.node });
    now = present(node, monitor?.time ?? now);
    view.title = cure.text;
    fill(problem);
    fill(head, header());
    const list = (kind, none) => {
      const marks = node.marks.filter((mark) => cure[`${kind}s`].some((one) => one.id === mark.id));
      const rows = marks.length ? markList(node, marks, (one) => timeline.zoom(...around(one)), reload) : hint(none);
      return [rows, h("div.actions", null, adder(kind, add))];
    };
    fill(stages, list("stage", "None yet. With stages, the download can train a model that tells the stage."));
    fill(notes, list("note", "None yet."));
    await timeline.load(node);
  }

  const columns = h("div.columns", null, panel("Stages", stages), panel("Notes", notes));
  const view = {
    refresh,
    element: h("div.stack", null, head, problem, timeline.element, columns),
    close: () => timeline.close(),
  };
  return view;
}
