// Turning numbers, times and nodes' states into text.

export const MINUTE = 60_000,
  HOUR = 60 * MINUTE,
  DAY = 24 * HOUR;
export const PHASES = {
  warmup: "Warming up",
  baseline: "Baseline",
  sample: "Sampling",
  purge: "Purging",
  rest: "Resting",
};

const plain = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 4 });
const scientific = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3, notation: "scientific" });
export const isNumber = (value) => typeof value === "number";
export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share) => (isNumber(share) ? `${Math.round(share * 100)}%` : "");
export const text = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));

export function number(value) {
  if (!isNumber(value)) return "–";
  const size = Math.abs(value);
  return (size && (size < 1e-4 || size >= 1e7) ? scientific : plain).format(value);
}

export function bytes(size) {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(size) / 3)));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
}

export function duration(ms) {
  const [size, unit] =
    ms >= 2 * DAY ? [DAY, "days"] : ms >= 2 * HOUR ? [HOUR, "h"] : ms >= MINUTE ? [MINUTE, "min"] : [1000, "s"];
  return `${ms < 1000 ? number(ms / 1000) : Math.round(ms / size)} ${unit}`;
}

export const ago = (ms, now) => (now - ms < MINUTE ? "just now" : `${duration(now - ms)} ago`);

const formatter = (options) => new Intl.DateTimeFormat(undefined, options).format;
const [DATE, CLOCK] = [
  { month: "short", day: "numeric" },
  { hour: "2-digit", minute: "2-digit", hourCycle: "h23" },
];
export const day = formatter(DATE);
export const month = formatter({ month: "short", year: "numeric" });
export const clock = formatter(CLOCK);
export const seconds = formatter({ ...CLOCK, second: "2-digit" });
export const moment = formatter({ ...DATE, ...CLOCK });
export const instant = formatter({ ...DATE, ...CLOCK, second: "2-digit" });
export const span = (from, to) =>
  `${moment(from)} – ${(day(from) === day(to) && to - from < DAY ? clock : moment)(to)}`;

// The time of one point of a chart, which covers `step` milliseconds.
export const during = (from, step) =>
  step <= 2000
    ? instant(from + step / 2)
    : step < MINUTE
      ? `${instant(from)} – ${seconds(from + step)}`
      : span(from, from + step);

const MOST_CANDIDATES = 4;

// Such as "gin, rum or vodka". It is empty if the result has no shortlist.
function shortlist({ candidates }) {
  const names = Array.isArray(candidates) ? candidates.map(String) : [];
  const shown = names.length > MOST_CANDIDATES ? [...names.slice(0, MOST_CANDIDATES - 1), "others"] : names;
  return shown.length > 1
    ? `${shown.slice(0, -1).join(", ")} or ${shown.at(-1)}`
    : shown.map((name) => `${name}?`).join("");
}

export function verdict(result) {
  if (result.clean === true) return "Clean air";
  if (result.status === "unknown") return "Unknown smell";
  return result.label ?? (result.status === "decided" ? result.best : null) ?? (shortlist(result) || "Undecided");
}

// What goes beside a verdict: how sure a name is, or why there is none.
export function verdictRemark(result) {
  if (result.status === "decided") return isNumber(result.confidence) && `${percent(result.confidence)} sure`;
  if (result.clean === true) return null;
  return typeof result.reason === "string" ? result.reason : result.best && `nearest: ${result.best}`;
}

export function presence(node, now) {
  if (node.online && !isUnheard(node)) return "Online";
  return node.last_seen == null ? "Not heard yet" : `Last seen ${ago(node.last_seen, now)}`;
}

export const isCharted = (output) => output?.type === "number" || output?.type === "share";
export const outputsOf = (node) => node.models.flatMap((model) => model.outputs);
// A title in the middle of a phrase. Names such as "TVC" keep their capitals.
const lower = (title) => title.replace(/^\p{Lu}(?=\p{Ll})/u, (letter) => letter.toLowerCase());

// The temperature and the humidity, as {name, words}. A channel with a limit goes before the node's own air.
export function climate({ reading, status, rules }) {
  const values = reading?.values ?? {};
  const units = Object.entries(status.units ?? {}).filter(([name]) => isNumber(values[name]));
  return ["°C", "%"].flatMap((wanted) => {
    const names = units.flatMap(([name, unit]) => (unit === wanted ? name : []));
    const name = names.find((one) => hasLimit(rules, one)) ?? names[0];
    return name ? { name, words: number(Math.round(values[name])) + (wanted === "%" ? "% RH" : " °C") } : [];
  });
}

// One [value, caption] for each model that the node runs. With no model, the value is the temperature.
export function headlines(node) {
  const { models, readings, reading, status } = node;
  const isOld = ({ result }) =>
    result?.boot != null && ![status.boot ?? result.boot, reading?.boot].includes(result.boot);
  if (models.length)
    return models.map((one) => headline(isOld(one) ? { ...one, result: null } : one, models.length > 1));
  const hasNone = status.model === null || Array.isArray(status.models);
  const [shown] = climate(node);
  const why = !readings ? "no readings yet" : hasNone ? "no model" : "no result yet";
  return [shown ? [shown.words, `${shown.name} · ${why}`] : ["–", why]];
}

// The value is the model's first output. The caption names it, then the true flags, then the other outputs.
function headline({ outputs: [first, ...others], result }, isOneOfSeveral) {
  if (!first) return ["–", "no outputs"];
  if (!result) return ["–", `${lower(first.title)} · no result yet`];
  const [value, remark] = first.type === "verdict" ? verdictHeadline(first, result) : [outputText(first, result)];
  const aside = (output) => `${lower(output.title)} ${outputText(output, result)}`;
  const parts = [
    (first.type !== "verdict" || isOneOfSeveral) && lower(first.title),
    remark,
    intervalText(first, result),
    result.quality !== "good" && result.quality,
    ...others.filter((one) => one.type === "flag" && one.value).map((one) => lower(one.title)),
    ...others.filter((one) => one.type !== "flag" && one.value !== null).map(aside),
  ];
  return [value, parts.filter(Boolean).join(" · ")];
}

function intervalText({ interval, path }, result) {
  const { low, high } = (interval && path.slice(0, -1).reduce((part, key) => part?.[key], result)) || {};
  return isNumber(low) && isNumber(high) && `${number(low)} to ${number(high)}`;
}

function verdictHeadline(output, result) {
  if (result.final === false && !output.value) return ["Sniffing…", result.best && `so far: ${result.best}`];
  return [outputText(output, result), verdictRemark(result)];
}

function outputText({ type, value, unit }, result) {
  if (type === "verdict") return verdict({ ...result, label: value });
  if (value === null) return "–";
  if (type === "flag") return value ? "Yes" : "No";
  if (type === "share") return percent(value);
  if (type === "label") return value;
  const size = Math.abs(value);
  return `${size >= 0.1 && size < 100 ? value.toFixed(2) : number(value)} ${unit}`.trim();
}

// The node as it must be shown while the monitor does not answer.
export function lost(node) {
  const trouble = {
    kind: "monitor",
    level: "urgent",
    title: "Not known",
    text: "This is from the monitor's last answer",
  };
  const isJudged = node.troubles[0]?.kind !== "monitor" && !["muted", "removed"].includes(node.state);
  return isJudged ? { ...node, troubles: [trouble, ...node.troubles] } : node;
}

export const isUnheard = (node) => node.troubles[0]?.kind === "monitor";
export const tone = ({ level }) => (level === "urgent" ? "alert" : level);

// Whether any rule looks at what the node measures. Without one, "Fine" would promise too much.
export function hasRules(node) {
  const { limits, odour_low, odour_high, smells, unknown, unusual } = node.rules;
  const isJudged = ({ type, name }) => (type === "verdict" ? unknown || smells.length : name === "unusual" && unusual);
  return Object.keys(limits).length > 0 || odour_low !== null || odour_high !== null || outputsOf(node).some(isJudged);
}

// The limit on a channel or an output, as the monitor applies it.
export function limitOf({ limits, odour_low, odour_high }, ...names) {
  const named = (name) => Object.entries(limits).find(([own]) => own.trim().toLowerCase() === name.toLowerCase());
  const [name, limit] = names.map(named).find(Boolean) ?? [names.at(-1), {}];
  return { name, ...(name.toLowerCase() === "odour" && { low: odour_low, high: odour_high }), ...limit };
}

export function hasLimit(rules, name) {
  const { low, high } = limitOf(rules, name);
  return isNumber(low) || isNumber(high);
}

// [tone, words] for a node's pill.
export function standing(node) {
  if (node.state === "removed" || node.state === "muted")
    return ["muted", node.state === "muted" ? "Muted" : "Removed"];
  if (node.troubles.length) return [tone(node.troubles[0]), node.troubles[0].title];
  return hasRules(node) ? ["ok", "Fine"] : ["muted", "No limits set"];
}
