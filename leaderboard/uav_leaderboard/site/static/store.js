// Loading data. A page opened from disk may not fetch, so each data file is a script that calls receive().
"use strict";

const requests = new Map();
const received = new Map();

function receive(name, json) {
  received.set(name, JSON.parse(json));
}

function load(name) {
  if (!requests.has(name)) {
    const script = document.createElement("script");
    script.src = `data/${name}.js`;
    const loaded = new Promise((resolve, reject) => {
      script.onload = () => resolve(received.get(name));
      script.onerror = () => {
        requests.delete(name);
        reject(new Error(`Could not load data/${name}.js. Keep the whole folder together.`));
      };
    });
    requests.set(name, loaded.finally(() => script.remove()));
    document.head.append(script);
  }
  return requests.get(name);
}

async function loadMission(board, index, taskNumber, runNumbers) {
  const [page, place] = [Math.floor(taskNumber / index.pageSize), taskNumber % index.pageSize];
  const task = index.tasks[taskNumber];
  const [map, gold, ...runs] = await Promise.all([
    load(`${board}/map-${task.map}`),
    load(`${board}/gold-${page}`),
    ...runNumbers.map((run) => load(`${board}/run-${run}-${page}`)),
  ]);
  const answers = runs.map((answersOnPage, at) => ({ ...answersOnPage[place], title: index.runs[runNumbers[at]].title }));
  return { task, map, gold: gold[place], answers };
}
