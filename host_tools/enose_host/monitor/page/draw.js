// Drawing on a canvas: axes, lines with their range, and spans of time.

import { DAY, HOUR, MINUTE, clock, day, month, number, seconds } from "./words.js";

const TIME_STEPS = [
  ...[1, 5, 15, 30].map((n) => n * 1000),
  ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 4, 7, 14, 30, 61, 183, 365].map((n) => n * DAY),
];
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// A cleared context whose units are CSS pixels.
export function context(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `11px ${getComputedStyle(canvas).fontFamily}`, lineJoin: "round", lineCap: "round" });
  return { pen, width, height };
}

// The scale is logarithmic if sensors differ so much that the small ones would look flat.
export function valueScale(low, high, top, bottom, mayBeLog) {
  const log = mayBeLog && low > 0 && high / low > 20;
  const warp = log ? Math.log10 : (value) => value;
  const pad = (warp(high) - warp(low)) * 0.06 || Math.abs(high) * 0.05 || 1;
  const [least, most] = [warp(low) - pad, warp(high) + pad];
  const y = (value) => bottom - ((warp(value) - least) / (most - least)) * (bottom - top);
  const wanted = Math.max((bottom - top) / 36, 4);
  return { y, ticks: log ? logTicks(least, most, wanted) : evenTicks(least, most, wanted) };
}

function evenTicks(least, most, wanted) {
  const rough = (most - least) / wanted,
    power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
  const first = Math.ceil(least / step);
  return Array.from({ length: Math.floor(most / step) - first + 1 }, (_, i) =>
    Number(((first + i) * step).toPrecision(12)),
  );
}

function logTicks(least, most, wanted) {
  const factors = 3 * (most - least) <= wanted + 2 ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(least); power <= most; power += Math.ceil((most - least) / wanted)) {
    ticks.push(...factors.map((factor) => factor * 10 ** power));
  }
  return ticks.filter((tick) => Math.log10(tick) >= least && Math.log10(tick) <= most);
}

export function valueAxis({ pen, left, right }, { y, ticks }) {
  const short = new Set(ticks.map(number)).size === ticks.length;
  Object.assign(pen, { textAlign: "right", textBaseline: "middle" });
  for (const tick of ticks) {
    pen.fillStyle = colour("line");
    pen.fillRect(left, Math.round(y(tick)), right - left, 1);
    pen.fillStyle = colour("faint");
    pen.fillText(short ? number(tick) : String(tick), left - 6, y(tick), left - 6);
  }
}

export function timeAxis({ pen, left, right, bottom, x }, from, to) {
  const rough = ((to - from) * 64) / (right - left);
  const step = TIME_STEPS.find((one) => one >= rough) ?? rough;
  const shift = (ms) => new Date(ms).getTimezoneOffset() * MINUTE;
  Object.assign(pen, { textAlign: "center", textBaseline: "top", fillStyle: colour("faint") });
  for (let local = Math.ceil((from - shift(from)) / step) * step; local + shift(local) <= to; local += step) {
    const ms = local + shift(local + shift(local));
    const say = step > 31 * DAY ? month : local % DAY === 0 ? day : step < MINUTE ? seconds : clock;
    pen.fillRect(Math.round(x(ms)), bottom, 1, 4);
    if (x(ms) < right - 12) pen.fillText(say(ms), x(ms), bottom + 7);
  }
}

// `runs` and `bands` are lists of points to join. The band from low to high keeps the peaks that a mean hides.
export function curve({ pen, x }, y, line) {
  const trace = (points, values) => points.forEach((i) => pen.lineTo(x(line.time(i)), y(values[i])));
  pen.fillStyle = pen.strokeStyle = colour(line.colour);
  for (const run of line.bands ?? []) {
    pen.beginPath();
    trace(run, line.high);
    trace([...run].reverse(), line.low);
    Object.assign(pen, { globalAlpha: line.band ?? 0.22, lineWidth: 1 });
    pen.fill();
    pen.globalAlpha *= 2; // a spike has no area, so its outline must show it
    pen.stroke();
  }
  Object.assign(pen, { globalAlpha: 1, lineWidth: line.width ?? 1.5 });
  pen.setLineDash(line.dashed ? [5, 5] : []);
  for (const run of line.runs) {
    pen.beginPath();
    if (run.length === 1) pen.arc(x(line.time(run[0])), y(line.mean[run[0]]), 1, 0, 7);
    trace(run, line.mean);
    pen.stroke();
  }
  pen.setLineDash([]);
}

export function block({ pen, x }, { from, to, colour: name, alpha = 1 }, top, height) {
  Object.assign(pen, { fillStyle: colour(name), globalAlpha: alpha });
  pen.fillRect(x(from), top, Math.max(x(to) - x(from), 1.5), height);
  pen.globalAlpha = 1;
}

export function dot({ pen }, name, x, y) {
  pen.fillStyle = colour(name);
  pen.beginPath();
  pen.arc(x, y, 3.5, 0, 7);
  pen.fill();
}

export function rule({ pen }, name, ...[x1, y1, x2, y2]) {
  Object.assign(pen, { strokeStyle: colour(name), lineWidth: 1 });
  pen.setLineDash([3, 4]);
  pen.beginPath();
  pen.moveTo(x1, y1);
  pen.lineTo(x2, y2);
  pen.stroke();
  pen.setLineDash([]);
}

// Text cut to fit a width, or nothing where too little of it would show.
export function caption({ pen }, text, name, left, top, width) {
  let fitted = text.slice(0, 40);
  while (fitted && pen.measureText(fitted + (fitted === text ? "" : "…")).width > width) fitted = fitted.slice(0, -1);
  if (fitted !== text && fitted.length < 3) return;
  Object.assign(pen, { textAlign: "left", textBaseline: "top", fillStyle: colour(name) });
  pen.fillText(fitted === text ? text : `${fitted}…`, left, top);
}

export function sparkline(canvas, values) {
  const { pen, width, height } = context(canvas);
  const run = [...values.keys()].filter((i) => values[i] !== null);
  if (run.length < 2) return;
  const known = run.map((i) => values[i]);
  const { y } = valueScale(Math.min(...known), Math.max(...known), 2, height - 2);
  const x = (i) => 2 + ((i - run[0]) / (run.at(-1) - run[0])) * (width - 4);
  curve({ pen, x }, y, { runs: [run], time: (i) => i, mean: values, colour: "spark", width: 2 });
}
