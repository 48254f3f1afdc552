// Fills the page from the JSON report. Strings from the plan only ever become text nodes.
/* global Chart, getExact, layOut, parsePlan */

const MAX_ROWS = 12;
const MAX_UNPLANNED = 200;
const COLOR_OF_KIND = new Map([
  [undefined, "temporary"],
  ["temporary", "temporary"],
  ["weight", "weight"],
  ["result", "result"],
  ["workspace", "workspace"],
  ["scratch of a parallel loop", "workspace"],
  ["shared between streams", "shared"],
  ["callee", "callee"],
  ["callee's frame", "callee"],
  ["unplanned", "unplanned"],
]);

const select = (selector) => document.querySelector(selector);
const plan = parsePlan(select("#plan").textContent);
/** The function and pool on show, with the pool's layout. */
let shown;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function makeSwatch(color, className = "") {
  const swatch = make("span", `swatch ${className}`);
  swatch.style.background = `var(--${color})`;
  return swatch;
}

/** A cell that cuts long text, and shows it all on hover. */
function makeTextCell(text = "", short = text) {
  return Object.assign(make("td", "text", short), { title: text });
}

/** Cuts at the start, since the line number matters most. */
function makePlaceCell(location = "") {
  const cell = makeTextCell(location, make("bdi", "", location.slice(location.lastIndexOf("/") + 1)));
  cell.classList.add("place");
  return cell;
}

const numbers = new Intl.NumberFormat("en-US");
const formatCount = (count, noun) => `${numbers.format(count)} ${noun}${count === 1 ? "" : "s"}`;
const round = (value, digits) => Number(value.toPrecision(digits));
const getKindColor = (buffer) => COLOR_OF_KIND.get(buffer.kind) || "other";
const getOps = (buffer) => (buffer.written_by ? buffer.written_by.join(", ") : buffer.op);

/** The last writer tells most: the first is often a fill. */
function getTitle({ name, written_by: writers = [], op = "" }) {
  return name || writers[writers.length - 1] || op;
}

function formatBytes(bytes, digits = 4) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 6);
  return `${round(bytes / 1024 ** power, digits)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power]}`;
}

function formatSeconds(seconds, digits = 3) {
  if (seconds === null) return "no bound";
  if (!seconds) return "0";
  const power = Math.min(Math.max(Math.ceil(-Math.log10(seconds) / 3), 0), 3);
  return `${round(seconds * 1000 ** power, digits)} ${["s", "ms", "µs", "ns"][power]}`;
}

function formatSize(bytes) {
  return formatCount(bytes, "byte") + (bytes < 1024 ? "" : ` (${formatBytes(Number(bytes))})`);
}

function describeBuffer(buffer) {
  const holder = shown.pool.buffers[buffer.inside];
  const exact = getExact(buffer);
  const offsets = exact.offsets ? exact.offsets.map(numbers.format).join(" or ") : "outside the arena";
  return [
    ["Name", buffer.name],
    ["Op", getOps(buffer)],
    ["Type", buffer.type],
    ["Kind", buffer.recomputed ? `${buffer.kind}, recomputed` : buffer.kind],
    ["Size", formatSize(exact.size)],
    ["Offset", offsets + (holder ? `, inside a ${holder.kind}` : "")],
    ["Alive", `[${exact.lower}, ${exact.upper})`],
    ["Location", buffer.location],
  ];
}

function describeCopy(copy, buffer = {}) {
  return [
    ["Name", buffer.name],
    ["Op", copy.direction === "to_host" ? "stow.swap_out" : "stow.swap_in"],
    ["Type", copy.type],
    ["Size", formatSize(copy.size)],
    ["On the link", `${formatSeconds(copy.start, 4)} to ${formatSeconds(copy.end, 4)}`],
    ["Stall", copy.stall ? formatSeconds(copy.stall) : "none"],
    ["Location", copy.location],
  ];
}

/** Outlines all rectangles of a buffer and of its copies, or of a copy and its buffer. */
function mark({ buffer, copy } = {}) {
  const isMarked = (each) =>
    copy && each.copy ? each.copy === copy : buffer !== undefined && each.buffer === buffer;
  memoryChart.mark(memoryChart.scene.rectangles.filter(isMarked));
  if (shown.function.swaps) swapChart.mark(swapChart.scene.rectangles.filter(isMarked));
}

function hover(rectangle = {}, event) {
  const { buffer, copy } = rectangle;
  const tooltip = select("#tooltip");
  mark(rectangle);
  tooltip.hidden = !buffer && !copy;
  if (tooltip.hidden) return;
  const facts = (copy ? describeCopy(copy, buffer) : describeBuffer(buffer)).filter(([, value]) => value);
  tooltip.replaceChildren(...facts.flatMap(([key, value]) => [make("dt", "", key), make("dd", "", value)]));
  const place = (pointer, size, room) =>
    `${Math.max(pointer + 16 + size < room ? pointer + 16 : pointer - 16 - size, 0)}px`;
  tooltip.style.left = place(event.clientX, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = place(event.clientY, tooltip.offsetHeight, innerHeight);
}

const memoryChart = new Chart(select("#memory .chart"), hover);
const swapChart = new Chart(select("#swaps .chart"), hover);

function showFigures() {
  const { pool, peak } = shown;
  const { arena, total, capacity } = pool;
  const { swaps } = shown.function;
  const figures = [];
  const add = (title, value, remark, className) =>
    figures.push(make("div", "", make("dt", "", title),
      make("dd", className, make("b", "", value), make("small", "", remark))));

  if (total === undefined) add("Total", "no bound", "see what is unplanned", "alarm");
  else add("Total", formatBytes(total), formatCount(getExact(pool).total, "byte"));
  if (capacity !== undefined) {
    const spare = capacity - total;
    if (spare >= 0) add("Budget", formatBytes(capacity), `fits, ${formatBytes(spare)} to spare`);
    else add("Budget", formatBytes(capacity), spare < 0 ? `over by ${formatBytes(-spare)}` : "not met", "alarm");
  }
  const { aliases = [], suggested_aliases: suggested = [] } = shown.function;
  const sumSizes = (list) => formatBytes(list.reduce((sum, { size }) => sum + size, 0));
  const copied = aliases.filter((alias) => alias.copied);
  if (aliases.length)
    add("State", sumSizes(aliases), copied.length ? `${sumSizes(copied)} of it copied` : "updated in place");
  if (suggested.length)
    add("Could be aliased", sumSizes(suggested), `in ${formatCount(suggested.length, "donated argument")}`);
  const { refusal } = plan;
  const isRefused = refusal && refusal.function === shown.function.name && refusal.pool === pool.name;
  if (isRefused && refusal.least_budget !== undefined) {
    add("Least budget", formatBytes(refusal.least_budget), refusal.cause);
    const other = refusal.without_swaps;
    if (other)
      add("Least without swaps", formatBytes(other.least_budget),
        `${formatSeconds(other.seconds)}, against ${formatSeconds(refusal.seconds)} with them`);
  }
  if (arena) {
    const least = getExact(arena).lower_bound;
    const bound = least === undefined ? "" : `lower bound ${formatCount(least, "byte")}`;
    add("Arena", formatBytes(arena.size), arena.optimal ? "proved optimal" : bound);
  }
  add("Peak load", formatBytes(peak ? peak.bytes : 0), `${formatCount(pool.buffers.length, "buffer")} in all`);
  if (swaps)
    add("Predicted time", formatSeconds(swaps.seconds), `${formatSeconds(swaps.seconds_without_swaps)} without swaps`);
  select("#figures").replaceChildren(...figures);
}

function getCopies() {
  const { swaps, pools } = shown.function;
  return (swaps ? swaps.copies : []).map((copy) => ({
    copy,
    buffer: copy.pool === undefined ? undefined : pools[copy.pool].buffers[copy.buffer],
    color: copy.direction.replace("_", "-"),
  }));
}

function showMemory() {
  const { pool, rectangles, load, peak } = shown;
  const copiesOfBuffer = new Map(getCopies().map(({ buffer }) => [buffer, []]));
  for (const each of getCopies()) copiesOfBuffer.get(each.buffer).push(each);

  const bounds = { x0: load.length ? load[0][0] : 0, x1: load.length ? load[load.length - 1][0] : 1, y0: 0 };
  let top = Math.max(pool.arena ? pool.arena.size : 0, 1);
  const copies = [];
  const label = ({ buffer }) => buffer.name || formatBytes(buffer.size, 3);
  for (const each of rectangles) {
    each.color = getKindColor(each.buffer);
    // Neighbours that are too thin for a border differ in shade.
    each.opacity = 1 - 0.4 * ((each.index * 0.618) % 1);
    each.label = label;
    top = Math.max(top, each.y1);
    for (const { copy, buffer, color } of copiesOfBuffer.get(each.buffer) || []) {
      const [x0, x1] = [Math.max(copy.lower, each.x0), Math.min(copy.upper, each.x1)];
      if (x0 < x1) copies.push({ x0, x1, y0: each.y0, y1: each.y1, copy, buffer, color });
      each.label = undefined;
    }
  }
  // A budget far above the plan would squeeze it flat.
  bounds.y1 = 1.03 * (pool.capacity <= 4 * top ? Math.max(top, pool.capacity) : top);
  const reserved = (pool.reserved || []).map(({ begin, end }) =>
    ({ ...bounds, y0: begin, y1: end, color: "grid", label: () => "reserved" }));

  memoryChart.show({
    bounds,
    least: { x: 4, y: 8 },
    rectangles: [...reserved, ...rectangles, ...copies],
    formatX: (x) => numbers.format(shown.function.getTime(x)),
    getRows: ({ y0, y1 }, getTicks) =>
      getTicks(y0, y1, 2 ** Math.max(Math.ceil(Math.log2((y1 - y0) / 8)), 0))
        .map((y) => [y, formatBytes(y, 4 + Math.floor(Math.log10(y1 / (y1 - y0))))]),
    decorate(chart) {
      if (pool.arena && pool.arena.size < top)
        chart.drawLevel(pool.arena.size, `arena ${formatBytes(pool.arena.size)}`, "muted", 1);
      chart.drawSteps(load, "ink");
      if (pool.capacity !== undefined)
        chart.drawLevel(pool.capacity, `budget ${formatBytes(pool.capacity)}`, "alarm", 0);
      if (peak) chart.drawMoment((peak.x0 + peak.x1) / 2, `peak ${formatBytes(peak.bytes)}`, "ink");
    },
  });

  const keys = new Map(pool.buffers.map((buffer) => [buffer.kind || "buffer", getKindColor(buffer)]));
  for (const { color } of copies) keys.set(`copy ${color.replace("-", " ")}`, color);
  select("#legend").replaceChildren(
    ...[...keys].map(([text, color]) => make("li", "", makeSwatch(color), text)),
    make("li", "", makeSwatch("ink", "line"), "load"));
}

function showSwaps() {
  const { swaps } = shown.function;
  select("#swaps").hidden = !swaps;
  if (!swaps) return;
  const lane = (row, x0, x1) => ({ x0, x1, y0: row + 0.1, y1: row + 0.9 });
  const rectangles = [{ ...lane(2, 0, swaps.seconds), color: "other" }];
  for (const each of getCopies()) {
    const { direction, start, end, stall } = each.copy;
    rectangles.push({ ...each, ...lane(direction === "to_host" ? 1 : 0, start, end) });
    if (stall) rectangles.push({ ...each, ...lane(2, end - stall, end), color: "stall", label: () => "stall" });
  }
  const seconds = swaps.seconds || 1;
  swapChart.show({
    bounds: { x0: 0, x1: seconds, y0: 0, y1: 3 },
    least: { x: seconds * 1e-6, y: 3 },
    rectangles,
    formatX: (x) => formatSeconds(x, 8),
    getRows: () => [[2.5, "compute"], [1.5, "to host"], [0.5, "from host"]],
  });
  select("#swap-key").replaceChildren(makeSwatch("stall"), "stall");
  const bound = swaps.seconds_lower_bound;
  select("#swap-summary").textContent =
    `${formatBytes(swaps.bytes_to_host)} to the host, ${formatBytes(swaps.bytes_from_host)} from it` +
    (bound === undefined ? "" : `; no schedule takes less than ${formatSeconds(bound)}`);
}

function zoomTo(buffer) {
  const own = shown.rectangles.find((each) => each.buffer === buffer);
  if (!own) return;
  const [wide, high] = [2 * (buffer.upper - buffer.lower), 4 * buffer.size];
  memoryChart.setView({ x0: buffer.lower - wide, x1: buffer.upper + wide, y0: own.y0 - high, y1: own.y1 + high });
  mark({ buffer });
  select("#memory").scrollIntoView({ block: "nearest" });
}

function showList(title, buffers) {
  buffers.sort((a, b) => b.size - a.size);
  shown.listed = buffers;
  select("#list h2").textContent = `${title}: ${formatCount(buffers.length, "buffer")}` +
    (buffers.length > MAX_ROWS ? `, the largest ${MAX_ROWS}` : "");
  select("#list table").replaceChildren(...buffers.slice(0, MAX_ROWS).map((buffer) => {
    const row = make("tr", "",
      make("td", "number", formatBytes(buffer.size)),
      make("td", "", makeSwatch(getKindColor(buffer)), buffer.kind || ""),
      makeTextCell(getOps(buffer), getTitle(buffer)),
      makeTextCell(buffer.type),
      makePlaceCell(buffer.location));
    row.tabIndex = 0;
    row.onpointerenter = () => mark({ buffer });
    row.onclick = () => zoomTo(buffer);
    row.onkeydown = (event) => event.key === "Enter" ? zoomTo(buffer) : undefined;
    return row;
  }));
}

/** Dims the buffers that lack one of the words, and lists the others. */
function search() {
  const { pool, rectangles, peak } = shown;
  const words = select("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length && !shown.texts)
    shown.texts = pool.buffers.map((buffer) =>
      [buffer.name, getOps(buffer), buffer.type, buffer.kind, buffer.location].join(" ").toLowerCase());
  const found = new Set(pool.buffers.filter((_, index) => words.every((word) => shown.texts[index].includes(word))));
  for (const each of memoryChart.scene.rectangles) each.isDim = words.length > 0 && !found.has(each.buffer);
  memoryChart.redraw();

  select("#found").textContent = words.length ? `${numbers.format(found.size)} found` : "";
  if (words.length) return showList("Found", [...found]);
  const alive = rectangles.filter((each) => peak && each.x0 <= peak.x0 && peak.x0 < each.x1);
  return showList("Alive at the peak", [...new Set(alive.map((each) => each.buffer))]);
}

function showStages() {
  const stages = shown.pool.stages || [];
  const most = Math.max(...stages.map(({ total }) => total || 0), 1);
  select("#stages").hidden = !stages.length;
  select("#stages table").replaceChildren(...stages.map(({ name, total }, index) => {
    const bar = make("div");
    bar.style.width = `${(100 * (total || 0)) / most}%`;
    const saved = index ? stages[index - 1].total - total : 0;
    return make("tr", "",
      make("td", "", name),
      make("td", "bar", bar),
      make("td", "number", total === undefined ? "no bound" : formatBytes(total)),
      make("td", "number", make("small", "", saved ? (saved > 0 ? "−" : "+") + formatBytes(Math.abs(saved)) : "")));
  }));
}

function showTable(section, entries, makeCells) {
  select(section).hidden = !entries.length;
  select(`${section} table`).replaceChildren(
    ...entries.slice(0, MAX_ROWS).map((entry) => make("tr", "", ...makeCells(entry), makePlaceCell(entry.location))));
}

function showCauses() {
  const { swaps: { tensors = [], nests = [] } = {}, unsplit = [] } = shown.function;
  const number = (text) => make("td", "number", text);
  showTable("#traffic", tensors, (each) => [
    makeTextCell(each.name, each.type), number(formatBytes(each.bytes_from_host)),
    number(formatBytes(each.bytes_to_host)), number(formatSeconds(each.stall))]);
  showTable("#nests", [...nests].sort((a, b) => b.seconds - a.seconds), (each) => [
    number(formatSeconds(each.seconds)), number(formatSeconds(each.stall)),
    makeTextCell(each.waits_for === "link" ? "waits for the link" : "waits for compute")]);
  showTable("#unsplit", unsplit, (each) => [makeTextCell(each.op), makeTextCell(each.reason)]);
}

function showLeftOut() {
  const { unplanned = [], not_counted: bytes } = shown.function;
  select("#unplanned").hidden = !unplanned.length;
  select("#unplanned h2").textContent = `Unplanned: ${formatCount(unplanned.length, "buffer")}` +
    (unplanned.length > MAX_UNPLANNED ? `, the first ${MAX_UNPLANNED}` : "");
  select("#unplanned table").replaceChildren(...unplanned.slice(0, MAX_UNPLANNED).map(({ type, location, reason }) =>
    make("tr", "", makeTextCell(type), makePlaceCell(location), makeTextCell(reason))));
  select("#not-counted").textContent = bytes
    ? `Not counted: ${Object.entries(bytes).map(([what, size]) => `${what} ${formatBytes(size)}`).join(", ")}.`
    : "";
}

function showPool() {
  const chosen = plan.functions[select("#function").value];
  const pool = chosen.pools[select("#pool").value];
  shown = { function: chosen, pool, ...layOut(pool) };
  document.title = `${chosen.name} - Stowage plan`;
  showFigures();
  showMemory();
  showSwaps();
  showCauses();
  showStages();
  showLeftOut();
  search();
}

const isOverBudget = ({ total, capacity }) => capacity !== undefined && !(total <= capacity);

function showFunction() {
  const { pools } = plan.functions[select("#function").value];
  select("#pool").replaceChildren(...pools.map(({ name }, index) => new Option(name, index)));
  const first = [isOverBudget, (pool) => pool.buffers.length].map((test) => pools.findIndex(test));
  select("#pool").value = first.find((index) => index >= 0) || 0;
  showPool();
}

function start() {
  select("#empty").hidden = plan.functions.length > 0;
  select("main").hidden = !plan.functions.length;
  if (!plan.functions.length) return;
  // The page opens on a function that does not fit, or else on the largest.
  const rank = ({ entry, pools }) => (pools.some(isOverBudget) ? Infinity : entry ? pools[0].total || 0 : -1);
  let best = 0;
  plan.functions.forEach((each, index) => {
    select("#function").append(new Option(each.name, index));
    if (rank(each) > rank(plan.functions[best])) best = index;
  });
  select("#function").value = best;
  select("#function").onchange = showFunction;
  select("#pool").onchange = showPool;
  select("#search").oninput = search;
  select("#search").onkeydown = (event) => event.key === "Enter" ? zoomTo(shown.listed[0]) : undefined;
  for (const button of document.querySelectorAll(".zoom button"))
    button.onclick = () => memoryChart.press(button.dataset.key);
  showFunction();
}

start();
