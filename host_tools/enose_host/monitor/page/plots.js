// What to chart for a node: from the monitor's series to each chart's lines, shades and flags.

import { HOUR, PHASES, count, isCharted, isNumber, limitOf, text, verdict } from "./words.js";

const COLOURS = 14;
const MOST_VERDICTS = 200;
const CLIMATE = { temperature: "c3", humidity: "c0", pressure: "c4" };
const FLAGS = ["smoke", "c4", "c0", "c6", "c8"]; // none is the colour of a line on the same chart
const LONGEST_BRIDGE_MS = 6 * HOUR;
const hasNumbers = ({ curve = {} } = {}, key) =>
  Object.hasOwn(curve, key) && curve[key].mean.some((mean) => mean !== null);
const present = (values) => [...values.keys()].filter((i) => values[i] !== null);

// The largest usual distance between readings, in points. A larger one is an outage.
function usualGap({ phases, step_ms }, period_ms) {
  const heard = present(phases);
  const steps = heard
    .slice(1)
    .map((i, n) => i - heard[n])
    .sort((a, b) => a - b);
  return Math.max(2.5 * (steps[steps.length >> 1] ?? 1), (2.5 * (period_ms ?? 0)) / step_ms);
}

function runs(points, joined) {
  const found = [];
  points.forEach((i, n) => (n && joined(points[n - 1], i) ? found.at(-1).push(i) : found.push([i])));
  return found;
}

function line(series, values, joined, more, shift_ms = 0) {
  const points = present(values.mean);
  const time = (i) => series.from_ms + (i + 0.5) * series.step_ms + shift_ms;
  const nearest = (ms) => points.reduce((a, b) => (Math.abs(time(b) - ms) < Math.abs(time(a) - ms) ? b : a), points[0]);
  const found = runs(points, joined);
  return { ...values, ...more, time, nearest, step_ms: series.step_ms, runs: found, bands: found };
}

// How an earlier cure's line looks. Its `hour` says how far into that cure a time of this one is.
function earlierLook({ name, shift_ms, from_ms }) {
  return { name, colour: "c1", dashed: true, band: 0.1, hour: (ms) => Math.round((ms - shift_ms - from_ms) / HOUR) };
}

function limitsOn(node, ...names) {
  const { low, high } = limitOf(node.rules, ...names);
  return [low, high].filter(isNumber);
}

// A model may answer only while sampling. Its answers are joined across the other phases, but not across an outage.
function bridging(series, period_ms) {
  const most = usualGap(series, period_ms),
    heard = present(series.phases);
  const outages = heard.filter((i, n) => n && i - heard[n - 1] > most);
  return (a, b) =>
    b - a <= most || ((b - a) * series.step_ms <= LONGEST_BRIDGE_MS && !outages.some((i) => a < i && i <= b));
}

function outputLine(series, { key, type }, period_ms, more, shift_ms) {
  const scaled = (values) => values.map((value) => value && value * (type === "share" ? 100 : 1));
  const values = Object.fromEntries(Object.entries(series.curve[key]).map(([name, list]) => [name, scaled(list)]));
  const most = usualGap(series, period_ms);
  const bands = runs(present(values.mean), (a, b) => b - a <= most);
  return { ...line(series, values, bridging(series, period_ms), more, shift_ms), bands };
}

function spans(series, points, joined) {
  const time = (i) => series.from_ms + i * series.step_ms;
  return runs(points, joined).map((run) => ({ from: time(run[0]), to: time(run.at(-1) + 1), first: run[0] }));
}

function phaseStrip(series, most) {
  const { phases } = series,
    heard = present(phases);
  const found = spans(series, heard, (a, b) => b - a <= most && phases[a] === phases[b]);
  found.forEach((one, n) => {
    if (found[n + 1]?.from - one.to <= most * series.step_ms) one.to = found[n + 1].from;
    one.colour = phases[one.first];
  });
  const named = found.filter((one) => Object.hasOwn(PHASES, one.colour));
  return found.length > series.points / 4 || named.length < found.length / 3 ? [] : named; // too fine to see
}

// A verdict covers the sampling that led to it.
function verdictBlocks(series, verdicts, known, most) {
  const ordered = [...verdicts].reverse(),
    blocks = [];
  const sampled = present(series.phases).filter((i) => ["sample", "mixed", ""].includes(series.phases[i]));
  const exposures = spans(
    series,
    sampled,
    (a, b) => b - a <= most && series.phases.slice(a + 1, b).every((phase) => phase === null),
  );
  const labels = [...new Set([...known, ...ordered.flatMap((one) => one.label || []).sort()])];
  ordered.forEach((one, n) => {
    const exposure = exposures.findLast(({ from, to }) => from <= one.time && one.time <= to + most * series.step_ms);
    const from = Math.max(exposure?.from ?? one.time, ordered[n - 1]?.time ?? 0),
      last = blocks.at(-1);
    const isLast = exposure && !(ordered[n + 1]?.time <= exposure.to);
    const to = isLast ? exposure.to : one.time;
    const colour = one.label
      ? `c${labels.indexOf(one.label) % COLOURS}`
      : one.status === "unknown" && !one.clean
        ? "ink"
        : "rest";
    if (last?.text === verdict(one) && from <= last.to) last.to = to;
    else blocks.push({ from, to, text: verdict(one), colour });
  });
  return blocks;
}

function groups(node, { channels }) {
  const found = new Map();
  for (const channel of channels) {
    const unit = Object.hasOwn(node.status.units ?? {}, channel.name)
      ? text(node.status.units[channel.name] ?? "")
      : "";
    const kind = channel.role === "smell" ? "Sensors" : channel.role in CLIMATE ? channel.role : channel.name;
    const title = kind.charAt(0).toUpperCase() + kind.slice(1) + (unit ? `, ${unit}` : "");
    found.set(title, [...(found.get(title) ?? []), channel]);
  }
  return [...found].sort(([, a], [, b]) => (b[0].role === "smell") - (a[0].role === "smell"));
}

// The earlier cure's line for each channel of a chart. Among several, each has its channel's name and colour.
function earlierChannels(lines, earlier) {
  const { series, shift_ms } = earlier;
  return lines.flatMap(({ name, colour }) => {
    const values = series.channels.find((one) => one.name === name);
    const look = { ...earlierLook(earlier), ...(lines.length > 1 && { name: `${earlier.name}: ${name}`, colour }) };
    return values ? line(series, values, bridging(series), look, shift_ms) : [];
  });
}

function flagSpans(series, key, most) {
  const high = series.curve[key].high;
  const raised = [...high.keys()].filter((i) => high[i] > 0);
  return spans(series, raised, (a, b) => b - a <= most && !high.slice(a, b).includes(0));
}

// A model's first output gets a tall chart, on which the model's flags are shaded. Its other numbers get small ones.
function numberPlot(output, { node, series, earlier, shared, most }) {
  const { key, title } = output;
  const unit = output.type === "share" ? "%" : output.unit;
  const plot = { title: unit ? `${title}, ${unit}` : title };
  const look = output.lead === key ? { colour: "accent", width: 2.2 } : { colour: "c9" };
  const lines = [
    hasNumbers(series, key) && outputLine(series, output, node.status.period_ms, { name: title, ...look }),
    hasNumbers(earlier?.series, key) &&
      outputLine(earlier.series, output, null, earlierLook(earlier), earlier.shift_ms),
  ].filter(Boolean);
  const limits = limitsOn(node, key, output.name).map((limit) => (output.type === "share" ? 100 * limit : limit));
  if (output.lead !== key) return { ...plot, size: "small", lines, limits, shades: shared.gaps };
  const flags = series.outputs
    .filter((one) => one.type === "flag" && one.lead === key && hasNumbers(series, one.key))
    .map((one, n) => ({ ...one, colour: FLAGS[n % FLAGS.length], found: flagSpans(series, one.key, most) }))
    .filter((one) => one.found.length);
  const shades = flags.flatMap(({ found, colour }) => found.map((one) => ({ ...one, colour, alpha: 0.35 })));
  const legend = [...flags.map((one) => [one.colour, one.title]), ...(limits.length ? [["alert", "Limit"]] : [])];
  const marks = { key: [...legend, ...shared.key], shades: [...shades, ...shared.shades] };
  return { ...shared, ...plot, ...marks, size: "tall", lines, limits };
}

function bandPlot(title, blocks) {
  const key = [...new Map(blocks.map((one) => [one.text, [one.colour, one.text]])).values()];
  return { title, size: "band", lines: [], blocks, key: key.slice(-COLOURS) };
}

// A block for each stretch with one value. `look` gives a value's {text, colour}.
function steadyBlocks(series, values, period_ms, look) {
  const joined = bridging(series, period_ms);
  const found = spans(series, present(values), (a, b) => values[a] === values[b] && joined(a, b));
  return found.map((one) => ({ ...one, ...look(values[one.first]) }));
}

// The chart of one output, or nothing if the stretch has no value of it.
function outputPlot(output, context) {
  const { node, series, earlier, most } = context,
    { key, title, type } = output;
  const model = node.models.find(({ outputs }) => outputs.some((one) => one.key === key));
  const known = model?.labels.length ? model.labels : (node.status.labels ?? []);
  if (type === "verdict") {
    const verdicts = series.verdicts.filter((one) => one.output === key);
    const name = verdicts.length < MOST_VERDICTS ? title : `${title}: the last ${MOST_VERDICTS} verdicts`;
    return verdicts.length > 0 && bandPlot(name, verdictBlocks(series, verdicts, known, most));
  }
  if (type === "label") {
    if (!Object.hasOwn(series.labels, key)) return false;
    const labels = [...new Set([...known, ...series.labels[key]])];
    const look = (label) => ({ text: label, colour: `c${labels.indexOf(label) % COLOURS}` });
    return bandPlot(title, steadyBlocks(series, series.labels[key], node.status.period_ms, look));
  }
  if (type !== "flag")
    return [series, earlier?.series].some((one) => hasNumbers(one, key)) && numberPlot(output, context);
  if (!hasNumbers(series, key)) return false;
  const lead = series.outputs.find((one) => one.key === output.lead);
  if (isCharted(lead) && hasNumbers(series, lead.key)) return false; // it is shaded on that chart
  const look = (high) => (high ? { text: "Yes", colour: "warning" } : { text: "No", colour: "rest" });
  return bandPlot(title, steadyBlocks(series, series.curve[key].high, node.status.period_ms, look));
}

// `earlier` is null, or {name, series, shift_ms, from_ms} of a cure to lay under this one.
export function plots(node, series, earlier, view) {
  const most = usualGap(series, node.status.period_ms),
    strip = phaseStrip(series, most);
  const missing = series.gaps.reduce((sum, gap) => sum + gap.missing, 0);
  const marks = node.marks.filter((mark) => mark.to_ms >= view.from && mark.from_ms <= view.to);
  const gaps = series.gaps.map((gap) => ({ from: gap.from_ms, to: gap.to_ms, colour: "alert", alpha: 0.16 }));
  const labels = marks
    .filter((mark) => mark.kind === "label")
    .map((mark) => ({ from: mark.from_ms, to: mark.to_ms, colour: "select", alpha: 0.12 }));
  const phases = Object.entries(PHASES).filter(([name]) => strip.some((one) => one.colour === name));
  const shared = {
    strip,
    gaps,
    shades: [...gaps, ...labels],
    flags: marks.map((mark) => ({ at: Math.max(mark.from_ms, view.from), text: mark.text })),
    key: [...phases, ...(missing ? [["gap", `${count(missing, "record")} missing`]] : [])],
  };
  const ofModels = series.outputs.flatMap((output) => {
    const plot = outputPlot(output, { node, series, earlier, shared, most });
    return plot ? { ...plot, id: `output ${output.key}` } : [];
  });
  const found = ofModels.filter((plot) => plot.size !== "small");
  for (const [title, channels] of groups(node, series)) {
    const smell = channels[0].role === "smell";
    const lines = channels.map((channel, n) => {
      const colour = (channels.length === 1 && CLIMATE[channel.role]) || `c${n % COLOURS}`;
      return line(series, channel, (a, b) => b - a <= most, { colour, band: channels.length > 3 ? 0.08 : 0.2 });
    });
    if (!smell && earlier) lines.push(...earlierChannels(lines, earlier));
    const look = smell ? { ...shared, size: "tall", log: true } : { size: "small", shades: gaps };
    const limits = channels.flatMap(({ name }) => limitsOn(node, name));
    found.push({ ...look, id: `channels ${title}`, title, lines, limits });
  }
  return [...found, ...ofModels.filter((plot) => plot.size === "small")];
}
