const slider = document.getElementById('time');
const play = document.getElementById('play');
const pixels = new Int32Array(run.shape[0] * run.shape[1]);
for (let at = 0, filled = 0; at < run.pixels.length; at += 2) {
  pixels.fill(run.pixels[at], filled, filled += run.pixels[at + 1]);
}
let timer = null;
let stage = null;
let chosen = null;

function clock(seconds) {
  const two = (value) => String(Math.floor(value) % 60).padStart(2, '0');
  return `${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
}

function show() {
  const time = slider.valueAsNumber >= Number(slider.max) ? Infinity : slider.valueAsNumber;
  const now = run.stages.findLast((each) => each.time <= time) ?? run.stages[0];
  if (now !== stage) {
    stage = now;
    for (const name of ['estimate', 'coverage']) {
      document.querySelector(`#${name} image`).setAttribute('href', stage[name]);
      document.querySelector(`#${name} .marks`).innerHTML = stage.marks;
    }
  }
  run.trails.forEach((rows, robot) => {
    const past = rows.filter(([at], index) => at <= time || !index);
    const [, x, y] = past.at(-1);
    document.querySelectorAll('.trail')[robot].setAttribute(
      'd', past.map(([, x, y, gap]) => (gap ? `M${x} ${-y}h0` : `L${x} ${-y}`)).join(''));
    moveTo(document.querySelectorAll('.robot')[robot], x, y);
  });
  const shown = Math.min(time, run.end);
  for (const line of document.querySelectorAll('.now')) {
    line.setAttribute('transform', `translate(${shown * run.pixelsASecond})`);
  }
  document.getElementById('clock').value = run.timed ? clock(Math.round(shown))
    : `row ${Math.round(shown) + 1}`;
  if (chosen) choose(...chosen);
}

function moveTo(circle, x, y) {
  circle.setAttribute('cx', x);
  circle.setAttribute('cy', -y);
}

function describe(x, y) {
  const [left, bottom, yaw] = run.origin;
  const [dx, dy] = [(x - left) / run.resolution, (y - bottom) / run.resolution];
  const column = Math.floor(dx * Math.cos(yaw) + dy * Math.sin(yaw));
  const row = Math.floor(dy * Math.cos(yaw) - dx * Math.sin(yaw));
  const inside = row >= 0 && row < run.shape[0] && column >= 0 && column < run.shape[1];
  const patch = inside ? pixels[row * run.shape[1] + column] : -1;
  if (patch < 0) return `${run.looks[-1 - patch]}. Nothing is known of the reading here.`;
  const parts = [run.looks[stage.kinds[patch]]];
  if (run.decisions && stage === run.stages.at(-1)) parts.unshift(run.looks[run.decisions[patch]]);
  if (stage.means[patch]) {
    parts.push(`${stage.means[patch]} ± ${stage.deviations[patch]} ${run.unit}`.trim());
  }
  return `${[...new Set(parts)].join('. ')}.`;
}

function choose(x, y) {
  chosen = [x, y];
  for (const cursor of document.querySelectorAll('.cursor')) {
    moveTo(cursor, x, y);
    cursor.setAttribute('visibility', 'visible');
  }
  document.getElementById('readout').value = `(${x.toFixed(1)}, ${y.toFixed(1)}): ${describe(x, y)}`;
}

function pause() {
  clearInterval(timer);
  timer = null;
  play.textContent = 'Play';
}

play.onclick = () => {
  if (timer) return pause();
  if (slider.valueAsNumber >= Number(slider.max)) slider.value = 0;
  play.textContent = 'Pause';
  timer = setInterval(() => {
    slider.valueAsNumber += Math.max(0.1, run.end / 300);
    show();
    if (slider.valueAsNumber >= Number(slider.max)) pause();
  }, 40);
};

const ARROWS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1]};
for (const floor of document.querySelectorAll('.floor')) {
  floor.onpointermove = floor.onpointerdown = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY)
      .matrixTransform(floor.getScreenCTM().inverse());
    choose(at.x, -at.y);
  };
  floor.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [[x, y], [right, up]] = [chosen ?? run.start, chosen ? ARROWS[event.key] : [0, 0]];
    choose(x + right * run.step, y + up * run.step);
  };
}

slider.oninput = show;
show();
