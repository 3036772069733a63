// The list of alerts, and where their notices go.

import { api, asking, button, fill, h, hint, nodeLink, panel, sentence } from "./dom.js";
import { ago, duration, moment, tone } from "./words.js";

export const acknowledger = ({ id, acknowledged_ms }, done) =>
  acknowledged_ms === null ? button("Acknowledge", asking(done, "acknowledge", { id }, "POST")) : hint("Acknowledged");

export function alertsView() {
  const [current, earlier, delivery, outcome] = [h("div"), h("div"), h("div"), h("div", { role: "status" })];
  let monitor;
  async function refresh(latest) {
    monitor = latest ?? monitor;
    const alerts = await api("alerts");
    const [open, past] = [true, false].map((wanted) =>
      alerts.filter((alert) => (alert.cleared_ms === null) === wanted),
    );
    const rows = (some) =>
      some.length > 0 &&
      h(
        "ul.rows.alerts",
        null,
        some.map((one) => row(one, monitor.time, () => refresh())),
      );
    fill(current, panel("Now", rows(open) || hint("None. Set limits and smells on a node's page.")));
    fill(earlier, past.length > 0 && panel("Earlier", rows(past)));
    fill(delivery, deliveryText(monitor.notices, test));
  }
  async function test() {
    fill(outcome, hint("Sending…"));
    const said = ({ to, error }) =>
      h(error ? "p.error" : "p", null, sentence(error ? `${to} failed: ${error}` : `${to} took the test`));
    const results = await api("test-notice", {}, "POST").catch((error) => [{ to: "The test", error: error.message }]);
    fill(outcome, results.map(said));
  }
  const element = h(
    "div.stack",
    null,
    h("h1", null, "Alerts"),
    current,
    panel("On your phone", h("div.stack", null, delivery, outcome)),
    earlier,
  );
  return { title: "Alerts", refresh, element };
}

function deliveryText(notices, test) {
  if (!notices.length)
    return hint("Alerts show only on this page. To get them on a phone, start the monitor with --notify.");
  return [hint(`Alerts go to: ${notices.join(", ")}.`), h("div.actions", null, button("Send a test", test))];
}

function row(alert, now, changed) {
  const { node, text, raised_ms, cleared_ms, ending } = alert;
  const isOpen = cleared_ms === null;
  const length = isOpen ? ago(raised_ms, now) : `for ${duration(Math.max(cleared_ms - raised_ms, 0))}, then ${ending}`;
  const what = h(
    "div",
    null,
    node === null ? h("b", null, "The monitor") : h("a", { href: nodeLink(node) }, node),
    h(isOpen ? `p.toned.${tone(alert)}` : "p", null, text),
    hint(`${moment(raised_ms)}, ${length}`),
  );
  return h("li", null, what, isOpen ? acknowledger(alert, changed) : h("span"));
}
