// Each column's report waits in a template while another is shown.
let column = Number(one('#columns :checked').value);
one('#columns').onchange = (event) => {
  const templates = every('template');
  templates[column].content.replaceChildren(...one('main').childNodes);
  column = Number(event.target.value);
  one('main').replaceChildren(templates[column].content);
  load();
};
