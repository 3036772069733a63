// Chooses the view, and keeps it fresh. A view is {element, title, refresh(monitor)}.
// It may also have close(), and lose() for when the monitor does not answer.

import { alertsView } from "./alerts.js";
import { cureView, curesView } from "./cures.js";
import { api, button, field, fill, form, h, hint, panel, sentence } from "./dom.js";
import { fleetView } from "./fleet.js";
import { nodeView } from "./node.js";
import { bytes, count, duration } from "./words.js";

const REFRESH_MS = 2000;
const STALE_MS = 30_000;
const [main, banner, footer, badge] = ["main", "#banner", "footer", "#alert-count"].map((s) =>
  document.querySelector(s),
);
let view, timer, answered;

function route() {
  const [, kind, name] = location.hash.split("?")[0].split("/");
  const section = kind === "alerts" ? "#/alerts" : kind?.startsWith("cure") ? "#/cures" : "#/";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === section ? "page" : null;
  if (kind === "node" && name) show(nodeView(decode(name)));
  else if (section === "#/cures") show(name ? cureView(name) : curesView());
  else show(kind === "alerts" ? alertsView() : fleetView(kind === "removed"));
  refresh();
}

function decode(name) {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

function show(next) {
  const first = !view;
  view?.close?.();
  view = next;
  main.replaceChildren(view.element);
  scrollTo(0, 0);
  if (!first) (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

async function refresh() {
  const [asked, began] = [view, performance.now()];
  clearTimeout(timer);
  if (!asked.refresh) return;
  if (Date.now() - answered > STALE_MS) asked.lose?.(); // the phone has slept, so what it shows is old
  try {
    const monitor = await api("monitor");
    await asked.refresh(monitor);
    if (asked === view) frame(monitor);
  } catch (error) {
    if (asked === view) fail(error);
  }
  // A large fleet or a slow link is asked less often.
  const wait = Math.min(Math.max(REFRESH_MS, 5 * (performance.now() - began)), 20_000);
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, wait);
}

function frame(monitor) {
  main.classList.remove("stale");
  answered = Date.now();
  fill(
    banner,
    monitor.problems.map((problem) => h("p", null, sentence(problem))),
  );
  [badge.textContent, badge.hidden] = [monitor.alerts, !monitor.alerts];
  document.title = `${monitor.alerts ? `(${monitor.alerts}) ` : ""}${view.title} · enose`;
  const kept = monitor.keep_ms ? `kept for ${duration(monitor.keep_ms)}` : "nothing is deleted";
  fill(
    footer,
    h("p", null, `${monitor.broker} · ${bytes(monitor.database_bytes)} stored, ${kept}`),
    monitor.skipped > 0 &&
      h("p", null, `${count(monitor.skipped, "message")} skipped. The last: ${monitor.last_skipped}`),
    monitor.login && button("Log out", () => api("login", {}, "DELETE").then(refresh, fail)),
  );
}

function fail(error) {
  if (error.status === 401 || error.status === 404) {
    [banner, footer].forEach((part) => fill(part));
    badge.hidden = true;
    main.classList.remove("stale");
    return show(error.status === 401 ? loginView() : missingView(error));
  }
  main.classList.add("stale");
  view.lose?.();
  fill(banner, h("p", null, `${sentence(error.message)} What is shown may be out of date.`));
}

function loginView() {
  const password = h("input", { type: "password", autocomplete: "current-password", required: true, autofocus: true });
  const submit = () => api("login", {}, "POST", { password: password.value }).then(route);
  const fields = [field("Password", password), h("button.primary", null, "Log in")];
  const help = hint("It is the ENOSE_MONITOR_PASSWORD that the monitor was started with.");
  return { element: h("div.narrow", null, panel("Log in", form(submit, fields), help)) };
}

function missingView(error) {
  const back = h("a", { href: "#/" }, "See all nodes");
  return { element: h("div.narrow", null, panel("Not found", hint(sentence(error.message), " ", back))) };
}

addEventListener("hashchange", route);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
route();
