// The report that is shown always stands first, so it is the one in which these look.
const one = (what) => document.querySelector(what);
const every = (what) => [...one('article')?.querySelectorAll(what) ?? []];
const ARROWS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1]};
const MOST_ZOOM = 32;
const SLIDER_STEPS = 50;  // So many presses of an arrow key move the slider from end to end.
const NEAR = 10;  // Within so many pixels of a mark, the pointer is on it.

// These belong to the report that is shown now.
let run = null;
let parts = null;
let stage = null;
let timer = null;
// These outlast it, when a live page or another column takes its place.
let layer = null;
let channel = '';
let chosen = null;
let pinned = false;
let zoom = 1;
let middle = [0.5, 0.5];

function clock(seconds) {
  const two = (value) => String(Math.floor(value) % 60).padStart(2, '0');
  return `${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
}

const shown = () => one('.layer:not([hidden])');

// The shares of the map's width and height, from its top left, at which a place lies.
const shares = (x, y) => [(x - run.corner[0]) / run.size[0], (run.corner[1] - y) / run.size[1]];

function dot(look, colour, [across, down]) {
  return `<circle class="${look}" r="6" color="${colour}" cx="${100 * across}%" cy="${100 * down}%"/>`;
}

function showLayer() {
  const figures = every('.layer');
  const named = figures.filter((each) => each.dataset.layer === layer);
  const figure = named.find((each) => each.dataset.channel === channel) ?? named[0] ?? figures[0];
  for (const each of figures) each.hidden = each !== figure;
  for (const button of every('.layers button')) {
    button.setAttribute('aria-pressed', button.value === figure.dataset.layer);
  }
  for (const choice of every('.channel')) choice.value = figure.dataset.channel ?? '';
  show();
  view();
}

// Bring a layer to the slider's time. What the page first held is that of the end.
function show(figure = shown()) {
  const slider = one('.time');
  const ended = slider.valueAsNumber >= run.end - 1e-6;
  const time = ended ? Infinity : slider.valueAsNumber;
  const [image, marks] = ['image', '.marks'].map((what) => figure.querySelector(what));
  figure.atTheEnd ??= {picture: image.getAttribute('href'), marks: marks.innerHTML};
  stage = run.stages.findLast((each) => each.time <= time) ?? run.stages[0];
  const earlier = !figure.dataset.channel && stage.pictures[figure.dataset.layer];
  const picture = earlier || figure.atTheEnd.picture;
  if (picture !== image.getAttribute('href')) image.setAttribute('href', picture);
  marks.innerHTML = ended || figure.dataset.channel ? figure.atTheEnd.marks
    : run.marks.findLast(([at]) => at <= time)?.[1] ?? '';
  figure.querySelector('.walls').style.visibility = earlier && !stage.grown ? 'hidden' : '';
  figure.querySelector('.own').style.visibility = earlier ? 'hidden' : '';
  showTrails(figure, time);
  for (const line of every('.now')) {
    for (const end of ['x1', 'x2']) line.setAttribute(end, `${100 * slider.value / (run.end || 1)}%`);
  }
  one('.clock').value = run.timed ? clock(Math.round(slider.value)) : `row ${Math.round(slider.value) + 1}`;
  slider.setAttribute('aria-valuetext', one('.clock').value);
  if (chosen) choose(...chosen);
}

// During a replay, the trails so far lie over any layer.
function showTrails(figure, time) {
  const whole = every('.own .trail');
  const pasts = time === Infinity ? []
    : run.trails.map((rows) => rows.filter(([at], index) => at <= time || !index));
  figure.querySelector('.trails').replaceChildren(...pasts.map((past, robot) => {
    const trail = whole[robot].cloneNode();
    trail.setAttribute('d', past.map(([, x, y, gap]) => (gap ? `M${x} ${y}h0` : `L${x} ${y}`)).join(''));
    return trail;
  }));
  figure.querySelector('.robots').innerHTML = pasts.flatMap((past, robot) => past.slice(-1).map(
    ([, x, y]) => dot('robot', whole[robot].getAttribute('stroke'),
                      [x / run.shape[1], y / run.shape[0]]))).join('');
}

function position(x, y) {
  if (!run.earth) return `(${x.toFixed(1)}, ${y.toFixed(1)})`;
  const [across, down] = shares(x, y);
  const [east, up] = run.earth.map(([a, b, c, d]) => (
    (a + (b - a) * across) * (1 - down) + (c + (d - c) * across) * down));
  const along = (east + 540) % 360 - 180;
  return `(${Math.abs(up).toFixed(6)} ${up < 0 ? 'S' : 'N'}, `
    + `${Math.abs(along).toFixed(6)} ${along < 0 ? 'W' : 'E'})`;
}

// A place that is listed has the list's level under the pointer, and no other.
function listedAt(x, y, part, of) {
  const reach = NEAR * run.size[0] / shown().querySelector('.sheet').clientWidth;
  const metres = ({point}) => Math.hypot(point[0] - x, point[1] - y);
  return run.places.filter((place) => (!of || place.channel === of)
                           && (place.patch === part || metres(place) <= reach))
    .sort((a, b) => metres(a) - metres(b))[0];
}

function describe(x, y) {
  const [column, row] = shares(x, y).map((share, axis) => Math.floor(share * run.shape[1 - axis]));
  const part = parts[row * run.shape[1] + column];
  const last = stage === run.stages.at(-1);
  const of = shown().dataset.channel ?? '';
  const place = (last || of) && listedAt(x, y, part, of);
  if (place) return place.words;
  if (part >= run.patches) return `${run.looks[part - run.patches]}. Nothing is known of the reading here`;
  if (of) return run.channels[of]?.[part] || 'The colour gives the reading';
  const [decided, read] = [stage.decided, stage.read].map((looks) => run.looks[looks[part]]);
  const clauses = decided.startsWith(read) ? [decided] : [decided, read];
  if (stage.readings[part]) {
    clauses.push(stage.readings[part] + (last || !run.timed ? '' : `, as of ${clock(stage.time)}`));
  }
  if (layer === 'limits' && stage.limits?.[part]) clauses.push(`Credible limit: ${stage.limits[part]}`);
  return clauses.join('. ');
}

function choose(x, y) {
  const within = (value, low, length) => Math.min(Math.max(value, low + length / 100), low + 0.99 * length);
  chosen = [within(x, run.corner[0], run.size[0]), within(y, run.corner[1] - run.size[1], run.size[1])];
  const cursor = shown().querySelector('.cursor');
  const [across, down] = shares(...chosen);
  cursor.setAttribute('cx', `${100 * across}%`);
  cursor.setAttribute('cy', `${100 * down}%`);
  cursor.setAttribute('visibility', 'visible');
  cursor.classList.toggle('pinned', pinned);
  one('.unpin').hidden = !pinned;
  one('.readout').value = `${position(...chosen)}: ${describe(...chosen)}.`;
}

function pin(place) {
  pinned = Boolean(place);
  if (place ?? chosen) choose(...place ?? chosen);
}

function view(times = zoom) {
  const floor = shown().querySelector('.floor');
  one('main').style.setProperty('--zoom', times);
  one('main').classList.toggle('zoomed', times > 1);
  for (const bar of every('.metres')) {
    bar.textContent = `${Number((bar.dataset.metres / times).toPrecision(3))} m`;
  }
  // A scroll bar takes some of the map's width, which the scale bar must not count.
  floor.nextElementSibling.style.paddingRight = `${floor.offsetWidth - floor.clientWidth}px`;
  floor.scrollTo(middle[0] * floor.scrollWidth - floor.clientWidth / 2,
                 middle[1] * floor.scrollHeight - floor.clientHeight / 2);
  floor.placedAt = `${floor.scrollLeft} ${floor.scrollTop}`;
}

function magnify(factor, toward) {
  zoom = Math.min(Math.max(zoom * factor, 1), MOST_ZOOM);
  if (toward) middle = shares(...toward);
  view();
}

function pause() {
  clearInterval(timer);
  timer = null;
  one('.play').textContent = 'Play';
}

function advance(share) {
  one('.time').valueAsNumber += share * run.end;
  show();
}

function play() {
  const slider = one('.time');
  if (timer) return pause();
  if (stage === run.stages.at(-1)) slider.value = 0;
  one('.play').textContent = 'Pause';
  timer = setInterval(() => {
    advance(1 / 300);
    if (stage === run.stages.at(-1)) pause();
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
    if (!floor.scrollWidth || floor.placedAt === `${floor.scrollLeft} ${floor.scrollTop}`) return;
    floor.placedAt = null;
    middle = [(floor.scrollLeft + floor.clientWidth / 2) / floor.scrollWidth,
              (floor.scrollTop + floor.clientHeight / 2) / floor.scrollHeight];
  };
  floor.onkeydown = (event) => {
    if (event.key === 'Escape') pin(null);
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [[x, y], [right, up]] = [chosen ?? run.start, chosen ? ARROWS[event.key] : [0, 0]];
    const step = Math.max(run.step, run.size[0] / zoom / 100);
    pin([x + right * step, y + up * step]);
    magnify(1, chosen);
  };
}

function load() {
  run = one('.run') && JSON.parse(one('.run').textContent);
  if (!run) return;
  document.title = one('article').dataset.title;
  parts = new Int32Array(run.shape[0] * run.shape[1]);
  for (let at = 0, filled = 0; at < run.parts.length; at += 2) {
    parts.fill(run.parts[at], filled, filled += run.parts[at + 1]);
  }
  every('.floor').forEach(listenTo);
  for (const button of every('.layers button')) {
    button.onclick = () => {
      layer = button.value;
      showLayer();
    };
  }
  for (const choice of every('.channel')) {
    choice.onchange = () => {
      channel = choice.value;
      if (layer !== 'uncertainty') layer = 'estimate';
      showLayer();
    };
  }
  one('.time').oninput = () => show();
  one('.time').onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    advance((ARROWS[event.key][0] + ARROWS[event.key][1]) / SLIDER_STEPS);
  };
  one('.play').onclick = play;
  one('.unpin').onclick = () => pin(null);
  one('.nearer').onclick = () => magnify(2, pinned ? chosen : zoom === 1 && run.start);
  one('.farther').onclick = () => magnify(0.5);
  showLayer();
}

one('#columns')?.addEventListener('change', (event) => {
  view(1);
  one('main').prepend(one(`article[data-number="${event.target.value}"]`));
  load();
});

// Paper is a record of the end, whatever the slider and the zoom show.
let timeOnScreen = null;
onbeforeprint = () => {
  if (!run) return;
  pause();
  timeOnScreen = one('.time').value;
  one('.time').value = run.end;
  every('.layer').forEach((figure) => show(figure));
  view(1);
};
onafterprint = () => {
  if (!run) return;
  one('.time').value = timeOnScreen;
  showLayer();
};

load();
