const slider = document.getElementById('time');
const play = document.getElementById('play');
let timer = null;

function clock(seconds) {
  const two = (value) => String(Math.floor(value) % 60).padStart(2, '0');
  return `${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
}

function show() {
  const at = slider.valueAsNumber;
  const trail = run.trail.slice(0, at + 1).join(' ');
  for (const floor of document.querySelectorAll('.floor')) {
    floor.querySelector('.trail').setAttribute('points', trail);
    floor.querySelector('.robot').setAttribute('cx', run.trail[at][0]);
    floor.querySelector('.robot').setAttribute('cy', run.trail[at][1]);
  }
  for (const chart of document.querySelectorAll('.chart')) {
    const x = chart.querySelector('polyline').points.getItem(at).x;
    chart.querySelector('.now').setAttribute('transform', `translate(${x})`);
  }
  document.getElementById('clock').value = clock(Math.round(run.times[at]));
}

function pause() {
  clearInterval(timer);
  timer = null;
  play.textContent = 'Play';
}

play.onclick = () => {
  if (timer) return pause();
  if (slider.value === slider.max) slider.value = 0;
  play.textContent = 'Pause';
  timer = setInterval(() => {
    slider.valueAsNumber += Math.ceil(run.times.length / 300);
    show();
    if (slider.value === slider.max) pause();
  }, 40);
};

for (const floor of document.querySelectorAll('.floor')) {
  floor.onpointermove = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY)
      .matrixTransform(floor.getScreenCTM().inverse());
    const gaps = run.patches.map(([x, y]) => Math.hypot(x - at.x, y - at.y));
    const nearest = gaps.reduce((best, gap, patch) => (gap < gaps[best] ? patch : best), 0);
    document.getElementById('patch').textContent = `Estimate at ${run.labels[nearest]}`;
  };
}

slider.oninput = show;
show();
