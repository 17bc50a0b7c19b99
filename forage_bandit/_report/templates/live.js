const PERIOD = 250;  // Milliseconds between two questions to the server.
const PATIENCE = 3000;  // Milliseconds without an answer, after which the page says so.
const SLOWEST = 20_000;  // The same for the report, which takes long on a large floor.
let robots = [];
let edition = Number(one('main').dataset.edition);
let latest = edition;
let answeredAt = performance.now();
let behindSince = null;  // When the report that is shown was first known to be out of date.
let untouchedAt = 0;

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
const ask = (path) => fetch(path, {cache: 'no-store', signal: AbortSignal.timeout(
  path === 'now' ? PATIENCE : 60_000)});

function element(name, text, look = '') {
  return Object.assign(document.createElement(name), {textContent: text, className: look});
}

function showRobots() {
  for (const group of every('.robots')) {
    group.innerHTML = robots.map(({place, goal}, index) => {
      const colour = run.colours[index % run.colours.length];
      if (!place) return '';
      const [[x1, y1], [x2, y2]] = [shares(...place), shares(...goal ?? place)];
      return (goal ? `<line class="heading" x1="${100 * x1}%" y1="${100 * y1}%" x2="${100 * x2}%" `
        + `y2="${100 * y2}%"/>${dot('goal', colour, [x2, y2])}` : '') + dot('robot', colour, [x1, y1]);
    }).join('');
  }
}

function showState() {
  const unheard = (performance.now() - answeredAt) / 1000;
  const lost = unheard > PATIENCE / 1000;
  const warnings = lost ? [`No answer from forage watch for ${clock(unheard)}. All here is old.`]
    : robots.filter((robot) => robot.stale).map((robot) => robot.stale);
  if (!lost && behindSince && performance.now() - behindSince > SLOWEST) {
    warnings.push('The report below could not be brought up to date.');
  }
  const news = Object.entries({
    alarm: robots.map((robot) => robot.alarm), stale: warnings,
    halted: robots.map((robot) => robot.halt),
  }).map(([kind, sentences]) => [kind, sentences.join(' ').trim()]).filter(([, words]) => words);
  const calm = robots.length && robots.every((robot) => robot.ended) ? 'The run is over.' : 'LIVE';
  const bar = news.map(([kind, words]) => `${kind.toUpperCase()}. ${words}`).join(' ') || calm;
  document.body.className = news.map(([kind]) => kind).join(' ');
  // A screen reader would read the bar out again if it were set to the same words.
  if (one('#freshness').textContent !== bar) one('#freshness').textContent = bar;
  document.title = [...news.map(([kind]) => `⚠ ${kind.toUpperCase()}`),
                    one('article')?.dataset.title ?? 'forage watch'].join(' · ');
  one('#states').replaceChildren(...robots.map((robot) => {
    const row = element('li', '');
    row.append(element('b', robot.state), ` ${robot.words}`);
    return row;
  }));
}

async function followRobots() {
  for (;; await sleep(PERIOD)) {
    try {
      ({robots, edition: latest} = await (await ask('now')).json());
      answeredAt = performance.now();
      behindSince = latest === edition ? null : behindSince ?? answeredAt;
    } catch {
      // The state says so once this has gone on for a while.
    }
    showRobots();
    showState();
  }
}

async function followReport() {
  for (;; await sleep(PERIOD)) {
    if (latest === edition) continue;
    try {
      const fresh = new DOMParser().parseFromString(await (await ask('.')).text(), 'text/html');
      const number = Number(fresh.querySelector('main').dataset.edition);
      if (performance.now() < untouchedAt || number === edition) continue;
      const focused = document.activeElement.id;
      const onTheMap = document.activeElement.matches('.floor');
      [edition, behindSince] = [number, null];
      one('main').replaceChildren(...fresh.querySelector('main').childNodes);
      load();
      showRobots();
      showState();
      (onTheMap ? shown()?.querySelector('.floor') : document.getElementById(focused))
        ?.focus({preventScroll: true});
    } catch {
      // It is asked for again.
    }
  }
}

// A map that is replaced under a finger would lose the tap or the drag.
onpointerdown = () => { untouchedAt = performance.now() + PATIENCE; };
onpointerup = () => { untouchedAt = performance.now() + PERIOD; };
followRobots();
followReport();
