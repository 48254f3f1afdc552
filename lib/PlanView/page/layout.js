// From a pool of the JSON report to rectangles and a load curve.
/* exported layOut */

/** The parts of a lifetime, each with the bytes [begin, end) that are in use. */
function getParts(buffer) {
  const parts = [];
  let time = buffer.lower;
  const add = (upper, begin, end) => {
    if (time < upper && begin < end) parts.push({ x0: time, x1: upper, begin, end });
    time = Math.max(time, upper);
  };
  for (const gap of [...(buffer.gaps || [])].sort((a, b) => a.lower - b.lower)) {
    add(gap.lower, 0, buffer.size);
    add(gap.upper, gap.begin || 0, gap.end || 0);
  }
  add(buffer.upper, 0, buffer.size);
  return parts;
}

/** Gives each buffer without an address a place above the arena, by first fit. */
function stackAboveArena(buffers, floor) {
  const lowers = buffers.map((buffer) => buffer.lower);
  for (const { inside, lower } of buffers)
    if (inside !== undefined) lowers[inside] = Math.min(lowers[inside], lower);
  const order = [...buffers.keys()].filter((index) => !buffers[index].offsets);
  order.sort((a, b) => lowers[a] - lowers[b] || buffers[b].upper - buffers[a].upper);

  const bases = new Map();
  let alive = []; // By address.
  let nextDeath = Infinity;
  let top = floor;
  let used = 0;
  for (const index of order) {
    const { size, upper } = buffers[index];
    if (nextDeath <= lowers[index]) {
      alive = alive.filter((each) => each.upper > lowers[index]);
      nextDeath = alive.reduce((first, each) => Math.min(first, each.upper), Infinity);
      used = alive.reduce((sum, each) => sum + each.size, 0);
      top = alive.length ? alive[alive.length - 1].base + alive[alive.length - 1].size : floor;
    }
    let position = alive.length;
    let base = top;
    if (top - floor - used >= size) {
      base = floor;
      for (position = 0; position < alive.length && alive[position].base - base < size; position++)
        base = alive[position].base + alive[position].size;
    }
    alive.splice(position, 0, { base, size, upper });
    bases.set(index, base);
    nextDeath = Math.min(nextDeath, upper);
    top = Math.max(top, base + size);
    used += size;
  }
  return bases;
}

/** The steps [time, bytes] of the height that the rectangles cover. */
function measureLoad(rectangles) {
  const edges = Float64Array.from(new Set(rectangles.flatMap((each) => [each.y0, each.y1]))).sort();
  const covers = new Int32Array(4 * edges.length);
  const covered = new Float64Array(4 * edges.length + 2);
  const update = (node, low, high, rectangle, change) => {
    if (rectangle.y1 <= edges[low] || edges[high] <= rectangle.y0) return;
    if (rectangle.y0 <= edges[low] && edges[high] <= rectangle.y1) {
      covers[node] += change;
    } else {
      const middle = (low + high) >> 1;
      update(2 * node, low, middle, rectangle, change);
      update(2 * node + 1, middle, high, rectangle, change);
    }
    if (covers[node]) covered[node] = edges[high] - edges[low];
    else covered[node] = high - low > 1 ? covered[2 * node] + covered[2 * node + 1] : 0;
  };

  const events = rectangles.flatMap((rectangle) => [
    { time: rectangle.x0, rectangle, change: 1 },
    { time: rectangle.x1, rectangle, change: -1 },
  ]);
  events.sort((a, b) => a.time - b.time);
  const steps = [];
  events.forEach(({ time, rectangle, change }, index) => {
    update(1, 0, edges.length - 1, rectangle, change);
    if (index + 1 === events.length || events[index + 1].time > time) steps.push([time, covered[1]]);
  });
  return steps;
}

/** Rectangles come before those inside them. `peak` is undefined without any. */
function layOut(pool) {
  const { buffers } = pool;
  const bases = stackAboveArena(buffers, pool.arena ? pool.arena.size : 0);
  const getBases = (index) => {
    const { offsets, inside } = buffers[index];
    if (!offsets) return [bases.get(index)];
    const start = inside === undefined ? 0 : getBases(inside)[0];
    return offsets.map((offset) => start + offset);
  };
  const getDepth = ({ inside }) => (inside === undefined ? 0 : 1 + getDepth(buffers[inside]));

  const rectangles = [];
  buffers.forEach((buffer, index) => {
    const depth = getDepth(buffer);
    for (const base of getBases(index))
      for (const { x0, x1, begin, end } of getParts(buffer))
        rectangles.push({ x0, x1, y0: base + begin, y1: base + end, buffer, index, depth });
  });
  rectangles.sort((a, b) => a.depth - b.depth);

  const load = measureLoad(rectangles);
  let peak;
  load.forEach(([x0, bytes], index) => {
    if (bytes > (peak ? peak.bytes : 0)) peak = { x0, x1: load[index + 1][0], bytes };
  });
  return { rectangles, load, peak };
}
