// Reads the JSON report. Its integers have 64 bits, and a double holds 53.
/* exported getExact, parsePlan */

/** The longest time axis on which the chart can still zoom to single steps. */
const MAX_SPAN = 1e12;

/** An object's fields, with BigInts where the fields themselves are rounded. */
const getExact = (object) => ({ ...object, ...object.exact });

function getTimed({ pools, swaps }) {
  const buffers = pools.flatMap((pool) => pool.buffers);
  return [...buffers, ...buffers.flatMap((buffer) => buffer.gaps || []), ...(swaps ? swaps.copies : [])];
}

/**
 * Replaces a function's times by places on an axis that doubles can draw, and gives it `getTime` for the way back.
 * The axis starts at the first time. If it is still too long, the times that occur stand at equal distances.
 */
function placeTimes(fn) {
  const timed = getTimed(fn);
  fn.getTime = (x) => x;
  if (timed.every(({ lower, upper }) => -MAX_SPAN / 2 <= lower && upper <= MAX_SPAN / 2)) return;
  const ends = timed.map(getExact).map(({ lower, upper }) => [BigInt(lower), BigInt(upper)]);
  const times = [...new Set(ends.flat())].sort((a, b) => (a < b ? -1 : 1));
  const isToScale = times[times.length - 1] - times[0] <= MAX_SPAN;
  const places = new Map(times.map((time, index) => [time, isToScale ? Number(time - times[0]) : index]));
  timed.forEach((each, index) => {
    const [lower, upper] = ends[index];
    Object.assign(each, { lower: places.get(lower), upper: places.get(upper), exact: { ...each.exact, lower, upper } });
  });
  fn.getTime = (x) => (isToScale ? times[0] + BigInt(Math.round(x)) : times[Math.round(x)]);
}

/** Rounds the long integers of an object, and keeps them whole under `exact`. */
function reviveLongIntegers(_, value) {
  const isLong = (each) => each && each.digits !== undefined;
  if (!value || typeof value !== "object" || Array.isArray(value)) return value;
  for (const [key, field] of Object.entries(value)) {
    if (Array.isArray(field) ? !field.some(isLong) : !isLong(field)) continue;
    const read = (type) => {
      const readOne = (each) => type(isLong(each) ? each.digits : each);
      return Array.isArray(field) ? field.map(readOne) : readOne(field);
    };
    value[key] = read(Number);
    value.exact = { ...value.exact, [key]: read(BigInt) };
  }
  return value;
}

function parsePlan(text) {
  // Strings and other numbers are matched too, so that digits inside them stay as they are.
  const mark = (token) => (/^-?\d{16,}$/.test(token) ? `{"digits":"${token}"}` : token);
  const plan = /\d{16}/.test(text)
    ? JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\deE]+/g, mark), reviveLongIntegers)
    : JSON.parse(text);
  plan.functions.forEach(placeTimes);
  return plan;
}
