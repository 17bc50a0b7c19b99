const one = (what) => document.querySelector(what);
const every = (what) => [...document.querySelectorAll(what)];
const ARROWS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1]};
const MOST_ZOOM = 32;

// These belong to the report that is in <main> now.
let run = null;
let pixels = null;
let stage = null;
let timer = null;
// These outlast it, when a live page or another column takes its place.
let chosen = null;
let pinned = false;
let zoom = 1;
let middle = [0.5, 0.5];

function clock(seconds) {
  const two = (value) => String(Math.floor(value) % 60).padStart(2, '0');
  return `${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
}

// The shares of a map's width and height, from its top left, at which a place lies.
const shares = (x, y) => [(x - run.corner[0]) / run.size[0], (run.corner[1] - y) / run.size[1]];

function dot(look, colour, [across, down]) {
  return `<circle class="${look}" r="6" color="${colour}" cx="${100 * across}%" cy="${100 * down}%"/>`;
}

function show() {
  const slider = one('#time');
  const time = slider.valueAsNumber >= Number(slider.max) ? Infinity : slider.valueAsNumber;
  const now = run.stages.findLast((each) => each.time <= time) ?? run.stages[0];
  const marks = run.marks.findLast(([at]) => at <= time)?.[1] ?? '';
  for (const name of ['estimate', 'coverage', 'limits'].filter((each) => now[each])) {
    if (now !== stage) one(`#${name} image`).setAttribute('href', now[name]);
    one(`#${name} .walls`).setAttribute('visibility', now.grown ? 'visible' : 'hidden');
    one(`#${name} .marks`).innerHTML = marks;
  }
  stage = now;
  for (const lines of every('#estimate .contours')) {
    lines.setAttribute('visibility', now === run.stages.at(-1) ? 'visible' : 'hidden');
  }
  one('#coverage .robots').innerHTML = run.trails.map((rows, robot) => {
    const past = rows.filter(([at], index) => at <= time || !index);
    every('.trail')[robot].setAttribute(
      'd', past.map(([, x, y, gap]) => (gap ? `M${x} ${y}h0` : `L${x} ${y}`)).join(''));
    return past.slice(-1).map(([, x, y]) => dot('robot', run.colours[robot % run.colours.length],
                                                [x / run.size[0], y / run.size[1]])).join('');
  }).join('');
  const shown = Math.min(time, run.end);
  for (const line of every('.now')) {
    for (const end of ['x1', 'x2']) line.setAttribute(end, `${100 * shown / (run.end || 1)}%`);
  }
  one('#clock').value = run.timed ? clock(Math.round(shown)) : `row ${Math.round(shown) + 1}`;
  if (chosen) choose(...chosen);
}

function onEarth(x, y) {
  const [across, high] = [x, y].map((metres, axis) => (
    (metres - run.origin[axis]) / run.resolution / run.shape[1 - axis]));
  const [east, up] = run.earth.map(([a, b, c, d]) => (
    (a + (b - a) * across) * (1 - high) + (c + (d - c) * across) * high));
  const along = (east + 540) % 360 - 180;
  return ` = ${Math.abs(up).toFixed(6)} ${up < 0 ? 'S' : 'N'}, `
    + `${Math.abs(along).toFixed(6)} ${along < 0 ? 'W' : 'E'}`;
}

function describe(x, y) {
  const [left, bottom, yaw] = run.origin;
  const [dx, dy] = [(x - left) / run.resolution, (y - bottom) / run.resolution];
  const column = Math.floor(dx * Math.cos(yaw) + dy * Math.sin(yaw));
  const row = Math.floor(dy * Math.cos(yaw) - dx * Math.sin(yaw));
  const inside = row >= 0 && row < run.shape[0] && column >= 0 && column < run.shape[1];
  const patch = inside ? pixels[row * run.shape[1] + column] : -1;
  if (patch < 0) return `${run.looks[-1 - patch]}. Nothing is known of the reading here.`;
  const read = run.looks[stage.looks[patch]];
  const last = stage === run.stages.at(-1);
  const decided = last ? run.looks[run.decided[patch]] : read;
  const parts = decided.startsWith(read) ? [decided] : [decided, read];
  if (stage.readings[patch]) {
    parts.push(stage.readings[patch] + (last || !run.timed ? '' : `, as of ${clock(stage.time)}`));
  }
  if (stage.limit?.[patch]) parts.push(`Credible limit: ${stage.limit[patch]}`);
  return `${parts.join('. ')}.`;
}

function choose(x, y) {
  chosen = [x, y];
  for (const cursor of every('.cursor')) {
    const [across, down] = shares(x, y);
    cursor.setAttribute('cx', `${100 * across}%`);
    cursor.setAttribute('cy', `${100 * down}%`);
    cursor.setAttribute('visibility', 'visible');
    cursor.classList.toggle('pinned', pinned);
  }
  one('#unpin').hidden = !pinned;
  one('#readout').value = `(${x.toFixed(1)}, ${y.toFixed(1)})${run.earth ? onEarth(x, y) : ''}: `
    + describe(x, y);
}

function pin(place) {
  pinned = Boolean(place);
  if (place ?? chosen) choose(...place ?? chosen);
}

// All the maps show the same part of the floor.
function view(but = null) {
  one('main').style.setProperty('--zoom', zoom);
  one('main').classList.toggle('zoomed', zoom > 1);
  for (const floor of every('.floor').filter((each) => each !== but)) {
    floor.scrollTo(middle[0] * floor.scrollWidth - floor.clientWidth / 2,
                   middle[1] * floor.scrollHeight - floor.clientHeight / 2);
    floor.placedAt = `${floor.scrollLeft} ${floor.scrollTop}`;
  }
}

function magnify(factor, toward) {
  zoom = Math.min(Math.max(zoom * factor, 1), MOST_ZOOM);
  if (toward) middle = shares(...toward);
  view();
}

function pause() {
  clearInterval(timer);
  timer = null;
  one('#play').textContent = 'Play';
}

function play() {
  const slider = one('#time');
  if (timer) return pause();
  if (slider.valueAsNumber >= Number(slider.max)) slider.value = 0;
  one('#play').textContent = 'Pause';
  timer = setInterval(() => {
    slider.valueAsNumber += Math.max(0.1, run.end / 300);
    show();
    if (slider.valueAsNumber >= Number(slider.max)) pause();
  }, 40);
}

function listenTo(floor) {
  const under = (event) => {
    const box = floor.firstElementChild.getBoundingClientRect();
    return [run.corner[0] + run.size[0] * (event.clientX - box.left) / box.width,
            run.corner[1] - run.size[1] * (event.clientY - box.top) / box.height];
  };
  floor.onpointermove = (event) => pinned || choose(...under(event));
  floor.onclick = (event) => pin(under(event));
  floor.ondblclick = (event) => magnify(2, under(event));
  floor.onscroll = () => {
    if (floor.placedAt === `${floor.scrollLeft} ${floor.scrollTop}`) return;
    floor.placedAt = null;
    middle = [(floor.scrollLeft + floor.clientWidth / 2) / floor.scrollWidth,
              (floor.scrollTop + floor.clientHeight / 2) / floor.scrollHeight];
    view(floor);
  };
  floor.onkeydown = (event) => {
    if (event.key === 'Escape') pin(null);
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [[x, y], [right, up]] = [chosen ?? run.start, chosen ? ARROWS[event.key] : [0, 0]];
    pin([x + right * run.step, y + up * run.step]);
    magnify(1, chosen);
  };
}

function load() {
  run = one('#run') && JSON.parse(one('#run').textContent);
  if (!run) return;
  pixels = new Int32Array(run.shape[0] * run.shape[1]);
  for (let at = 0, filled = 0; at < run.pixels.length; at += 2) {
    pixels.fill(run.pixels[at], filled, filled += run.pixels[at + 1]);
  }
  every('.floor').forEach(listenTo);
  one('#time').oninput = show;
  one('#play').onclick = play;
  one('#unpin').onclick = () => pin(null);
  one('#nearer').onclick = () => magnify(2, pinned ? chosen : zoom === 1 && run.start);
  one('#farther').onclick = () => magnify(0.5);
  show();
  view();
}

// Paper is a record of the end, whatever the slider shows.
let timeOnScreen = null;
onbeforeprint = () => {
  if (!run) return;
  pause();
  timeOnScreen = one('#time').value;
  one('#time').value = one('#time').max;
  show();
};
onafterprint = () => {
  if (!run) return;
  one('#time').value = timeOnScreen;
  show();
  view();
};

load();
