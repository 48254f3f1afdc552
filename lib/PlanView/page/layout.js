// From a pool of the JSON report to rectangles and a load curve.
/* exported layOut */

/** The parts of a lifetime, each with the bytes [begin, end) that are in use. */
function getParts(buffer) {
  if (!buffer.gaps && buffer.lower < buffer.upper && buffer.size)
    return [{ x0: buffer.lower, x1: buffer.upper, begin: 0, end: buffer.size }];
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
  const heights = new Set();
  for (const { y0, y1 } of rectangles) heights.add(y0).add(y1);
  const edges = Float64Array.from(heights).sort();
  const leafOfEdge = new Map();
  const numLeaves = 2 ** Math.ceil(Math.log2(edges.length + 1));
  edges.forEach((edge, index) => leafOfEdge.set(edge, numLeaves + index));

  // A segment tree over the bands between edges. A node knows its height, how many
  // rectangles cover it whole, and how much of it is covered.
  const height = new Float64Array(2 * numLeaves);
  const covers = new Int32Array(2 * numLeaves);
  const covered = new Float64Array(2 * numLeaves);
  for (let index = 1; index < edges.length; index++) height[numLeaves + index - 1] = edges[index] - edges[index - 1];
  for (let node = numLeaves - 1; node > 0; node--) height[node] = height[2 * node] + height[2 * node + 1];
  const update = (node, change) => {
    covers[node] += change;
    if (covers[node]) covered[node] = height[node];
    else covered[node] = node < numLeaves ? covered[2 * node] + covered[2 * node + 1] : 0;
  };
  const cover = ({ y0, y1 }, change) => {
    const [first, end] = [leafOfEdge.get(y0), leafOfEdge.get(y1)];
    for (let low = first, high = end; low < high; low >>= 1, high >>= 1) {
      if (low & 1) update(low++, change);
      if (high & 1) update(--high, change);
    }
    for (let low = first >> 1, high = end >> 1; low > 0; low >>= 1, high >>= 1) {
      update(low, 0);
      update(high, 0);
    }
  };

  const starts = [...rectangles].sort((a, b) => a.x0 - b.x0);
  const ends = [...rectangles].sort((a, b) => a.x1 - b.x1);
  const steps = [];
  for (let started = 0, ended = 0; ended < ends.length;) {
    const time = Math.min(started < starts.length ? starts[started].x0 : Infinity, ends[ended].x1);
    while (started < starts.length && starts[started].x0 === time) cover(starts[started++], 1);
    while (ended < ends.length && ends[ended].x1 === time) cover(ends[ended++], -1);
    steps.push([time, covered[1]]);
  }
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
        rectangles.push({ x0, x1, y0: base + begin, y1: base + end, buffer, index, depth, isDim: false });
  });
  rectangles.sort((a, b) => a.depth - b.depth);

  const load = measureLoad(rectangles);
  let peak;
  load.forEach(([x0, bytes], index) => {
    if (bytes > (peak ? peak.bytes : 0)) peak = { x0, x1: load[index + 1][0], bytes };
  });
  return { rectangles, load, peak };
}
