// Building elements and asking the monitor. Text always becomes a text node, and never markup.

export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element[key] = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// Changes only what differs, so that a refresh does not disturb the focus, the scrolling or a tap.
export function fill(parent, ...children) {
  patch(parent, h("div", null, children));
}

function patch(parent, draft) {
  const [old, wanted] = [[...parent.childNodes], [...draft.childNodes]];
  old.slice(wanted.length).forEach((node) => node.remove());
  wanted.forEach((node, i) => {
    if (!old[i]) parent.append(node);
    else if (old[i].nodeName !== node.nodeName) old[i].replaceWith(node);
    else if (node instanceof Element) update(old[i], node);
    else if (old[i].data !== node.data) old[i].data = node.data;
  });
}

function update(element, wanted) {
  for (const name of new Set([...element.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (value === null) element.removeAttribute(name);
    else if (name === "style")
      element.style.cssText = value; // the page's policy forbids the attribute
    else if (value !== element.getAttribute(name)) element.setAttribute(name, value);
  }
  element.onclick = wanted.onclick;
  patch(element, wanted);
}

export const button = (text, onclick, more) => h("button", { type: "button", onclick, ...more }, text);
export const field = (text, ...input) => h("label.field", null, h("span", null, text), input);
export const numberIn = (input) => (input.value === "" ? null : Number(input.value));
export const panel = (title, ...children) => h("section.panel", null, h("h2", null, title), children);
export const hint = (...text) => h("p.hint", null, text);
export const nodeLink = (name) => `#/node/${encodeURIComponent(name)}`;
export const address = (path, query) => `api/${path}?${new URLSearchParams(query)}`;

// What a view keeps in its address, so that Back and a reload bring it again.
export const recalled = () => Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));
export function remember(state) {
  const query = String(new URLSearchParams(Object.entries(state).filter(([, value]) => value || value === 0)));
  history.replaceState(null, "", `${location.hash.split("?")[0] || "#/"}${query && "?"}${query}`);
}

export async function api(path, query = {}, method = "GET", body = undefined) {
  const headers = { "Content-Type": "application/json" };
  const options = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(30_000) };
  const response = await fetch(address(path, query), options).catch(() => {
    throw new Error("the monitor does not answer. Check that it is running, and this device's connection");
  });
  const answer = await response.json().catch(() => ({ error: `the monitor answered ${response.status}` }));
  if (!response.ok || answer?.error) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");

// A click's handler that asks the monitor, and then calls `done` or says why it failed.
export const asking =
  (done, ...request) =>
  () =>
    api(...request).then(done, (error) => alert(sentence(error.message)));

// Refreshes a view after a change, and shows in `problem` why that failed.
export const reloader = (refresh, problem) => () =>
  refresh().catch((error) => fill(problem, h("p.error", { role: "alert" }, sentence(error.message))));

export function dialog(title, verb, submit, ...fields) {
  const heading = h("h2", null, title);
  const actions = h(
    "div.actions",
    null,
    h("button.primary", null, verb),
    button("Cancel", () => element.close()),
  );
  const body = form(() => submit().then(() => element.close()), fields, actions);
  const element = h("dialog.panel", { "aria-label": title, onclose: () => element.remove() }, heading, body);
  document.querySelector("main").append(element);
  element.showModal();
}

// A text input that suggests some words.
export function suggesting(words, attributes) {
  const id = `words-${Math.random()}`.replace(".", "");
  const list = h(
    "datalist",
    { id },
    words.map((value) => h("option", { value })),
  );
  return [h("input", { list: id, autocomplete: "off", ...attributes }), list];
}

// A form that shows why `submit` failed.
export function form(submit, ...children) {
  const error = h("p.error", { role: "alert" });
  let busy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    [busy, error.textContent] = [true, ""];
    await submit().catch((failure) => (error.textContent = sentence(failure.message)));
    busy = false;
  }
  return h("form", { onsubmit }, children, error);
}
