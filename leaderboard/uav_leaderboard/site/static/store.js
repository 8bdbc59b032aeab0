// Loading data. A page opened from disk may not fetch, so each data file is a script that calls receive().
"use strict";

const requests = new Map();
const received = new Map();

function receive(name, packed) {
  received.set(name, packed);
}

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** A request that fails is forgotten, so that it can be tried again. */
function load(name) {
  if (!requests.has(name)) {
    const script = html("script", { src: `data/${name}.js` });
    const arrived = new Promise((onload, onerror) => Object.assign(script, { onload, onerror }));
    const failed = () => {
      requests.delete(name);
      throw new Error(`Could not load data/${name}.js. Check the connection, and that the site's folder is whole.`);
    };
    requests.set(name, arrived.then(() => unpack(received.get(name))).catch(failed).finally(() => script.remove()));
    document.head.append(script);
  }
  return requests.get(name);
}

async function loadMission(board, index, number, runs) {
  const task = index.tasks[number];
  const [map, page] = await Promise.all([load(`${board}/map-${task.map}`), load(`${board}/page-${Math.floor(number / index.pageSize)}`)]);
  const [gold, ...answers] = page[number % index.pageSize];
  const answerOf = (run) => ({ ...answers[index.runs.indexOf(run)], title: run.title, decision: run.decisions[number], failure: run.failures[number] });
  return { task, map, gold, answers: runs.map(answerOf) };
}
