// Joins the lesson, the viewer and the panels, and keeps the matches up to date.
import { ask } from "/shared/server.js";
import { Lesson } from "./lesson.js";
import { $, download, showLabels, showQuestions, showRun, showSettings } from "./panels.js";
import { Viewer } from "./viewer.js";

const LARGE_IMAGE = 4e6; // pixels, above which the part in view is searched first
const PREVIEW_SIDE = 1400;
const POLL = 2000; // milliseconds between looks for other tabs' edits

let folder = await ask("/images");
let place = 0; // of the open image
let label = null; // that a drag draws
let found = { matches: [], thresholds: new Map() }; // and, once the whole image is searched, its place and revision
let searching = false;
let pending = []; // marks that are drawn before the server has acknowledged them
let questions = [];
let run = null;
let trouble = null;
const sliding = new Map(); // thresholds under the pointer

const lesson = new Lesson(() => {
  showSettings(lesson.state, choose);
  render();
  search();
});
const viewer = new Viewer($("main canvas"), folder.tile, {
  draw: (box) => put(null, { image: place, box, label, rejected: false }),
  adjust: (shape, box) => put(shape, { ...markOf(shape), box, rejected: false }),
  select,
  paint: placeActions,
});

// Runs what the user asked for, and shows its error until the next thing.
async function attempt(action) {
  trouble = null;
  try {
    await action();
  } catch (error) {
    trouble = error.status ? error.message : `${error.message}. Is shapeext teach still running? That was not saved.`;
  }
  render();
}

// ---- Showing

const thresholdOf = (name) => sliding.get(name) ?? lesson.threshold(name) ?? found.thresholds.get(name);
const markOf = ({ image = place, box, label, rejected = false }) => ({ image, box, label, rejected });
const captionOf = ({ label, score, rejected }) => (score === undefined ? `${rejected ? "not " : ""}${label}` : `${label}? ${score.toFixed(2)}`);
const sameBox = (a, b) => `${a.box}` === `${b.box}`;
const isFresh = () => found.place === place && found.revision === lesson.state.revision;

function render() {
  if (!lesson.labels.length) lesson.unused = ["object"];
  if (!lesson.labels.includes(label)) label = lesson.labels[0];
  const colours = new Map(lesson.labels.map((name) => [name, lesson.colour(name)]));
  const thresholds = new Map(lesson.labels.map((name) => [name, thresholdOf(name)]));
  const marks = [...lesson.marks.filter(({ key }) => !pending.some((each) => each.key === key)), ...pending]
    .filter(({ mark }) => mark.image === place)
    .map(({ key, mark }) => ({ ...mark, key, style: mark.rejected ? "rejected" : "object" }));
  const matches = found.matches.filter((match) => match.score >= thresholds.get(match.label) && !marks.some((mark) => sameBox(mark, match)));
  viewer.shapes = [...matches, ...marks].map((each) => ({ ...each, colour: each.rejected ? "#ff1744" : colours.get(each.label), caption: captionOf(each) }));
  viewer.colour = colours.get(label);
  viewer.redraw();

  const countOf = (name) => viewer.shapes.filter((each) => each.label === name && !each.rejected).length;
  const scoresOf = (name) => found.matches.filter((each) => each.label === name).map(({ score }) => score);
  showLabels(
    lesson.labels.map((name) => ({ label: name, colour: colours.get(name), count: countOf(name), threshold: thresholds.get(name), current: name === label, scores: scoresOf(name) })),
    { choose: chooseLabel, rename, slide, setThreshold },
  );
  showRun(run, lesson.state.revision, folder.names);
  const taught = lesson.marks.some(({ mark }) => !mark.rejected);
  for (const [id, enabled] of Object.entries({ undo: lesson.past.length, redo: lesson.future.length, review: taught, run: taught, save: taught })) {
    $(`#${id}`).disabled = !enabled;
  }
  const busy = searching || pending.length > 0;
  $("main").ariaBusy = busy;
  $("#status").classList.toggle("error", Boolean(trouble ?? found.error));
  $("#status").textContent = trouble ?? found.error ?? (
    !viewer.image ? "Opening…"
    : !taught ? "Drag a box round one object. The wheel zooms, and a right drag pans."
    : busy ? "Searching…"
    : "Saved. Drag a box round a missed object, or click a wrong match to reject it.");
}

function select(shape) {
  viewer.selected = shape;
  if (shape) {
    const marked = shape.key !== undefined;
    $("#about").textContent = captionOf(shape);
    $("#accept").hidden = marked && !shape.rejected;
    $("#reject").hidden = marked && shape.rejected;
    $("#remove").hidden = !marked;
  }
  viewer.redraw();
}

function placeActions(dragging) {
  const [actions, { clientWidth, clientHeight }] = [$("#actions"), viewer.canvas];
  actions.hidden = !viewer.selected || dragging;
  if (actions.hidden) return;
  const [x0, , , y1] = viewer.selected.box;
  const [x, y] = viewer.toScreen(x0, y1);
  actions.style.left = `${Math.max(0, Math.min(x, clientWidth - actions.offsetWidth))}px`;
  actions.style.top = `${Math.max(0, Math.min(y + 10, clientHeight - actions.offsetHeight))}px`;
}

async function open(wanted) {
  if (!(wanted in folder.names) || (wanted === place && viewer.image)) return;
  $("#images").selectedIndex = place = wanted;
  history.replaceState(null, "", `#${place + 1}`);
  found = { matches: [], thresholds: found.thresholds };
  select(null);
  viewer.show(null);
  render();
  const size = await ask(`/images/${wanted}`);
  if (place !== wanted) return;
  viewer.show({ place, ...size });
  search();
}

function listImages() {
  $("#images").replaceChildren(...folder.names.map((name) => new Option(name)));
  $("#images").selectedIndex = place;
  $("#file").textContent = `Every edit is saved to ${folder.file}`;
}

// ---- Searching

// One search of a whole image runs at a time, and edits made meanwhile share the next.
async function search() {
  if (!viewer.image) return;
  if (viewer.image.width * viewer.image.height > LARGE_IMAGE) preview().catch(() => {}); // the whole search reports errors
  if (searching) return;
  searching = true;
  while (viewer.image && !isFresh()) {
    const asked = { place, revision: lesson.state.revision };
    render();
    const answer = await ask(`/matches/${place}`).catch((error) => ({ matches: [], thresholds: {}, error: error.message }));
    if (asked.place === place && (asked.revision === lesson.state.revision || !found.previewed)) {
      found = { ...answer, ...asked, thresholds: new Map(Object.entries(answer.thresholds)) };
    }
  }
  searching = false;
  render();
}

async function preview() {
  const asked = { place, revision: lesson.state.revision };
  const view = viewer.visible();
  const window = view.map((edge, i) => {
    const middle = (view[i % 2] + view[(i % 2) + 2]) / 2;
    return Math.round(Math.min(Math.max(edge, middle - PREVIEW_SIDE / 2), middle + PREVIEW_SIDE / 2));
  });
  const answer = await ask(`/matches/${place}?window=${window}`);
  if (asked.place !== place || asked.revision !== lesson.state.revision || isFresh()) return;
  const within = ({ box }) => box[0] >= window[0] && box[1] >= window[1] && box[2] <= window[2] && box[3] <= window[3];
  const matches = [...found.matches.filter((match) => !within(match)), ...answer.matches.filter(within)];
  found = { matches, thresholds: new Map(Object.entries(answer.thresholds)), previewed: true };
  render();
}

// ---- Editing

// Puts a mark in place of a shape, which may be a mark, a match or nothing.
function put(shape, mark) {
  const key = shape?.key ?? null;
  const waiting = { key: key ?? undefined, mark };
  if (mark) pending.push(waiting);
  if (shape) found.matches = found.matches.filter((match) => !sameBox(match, shape));
  if (shape && questions.some((each) => sameBox(each, shape))) setQuestions(questions.filter((each) => !sameBox(each, shape)));
  select(null);
  return attempt(async () => {
    render();
    try {
      await lesson.edit(() => [{ kind: "mark", key, before: key === null ? null : markOf(shape), after: mark }]);
    } finally {
      pending = pending.filter((each) => each !== waiting);
    }
  });
}

async function answer(shape, rejected) {
  if (!shape || (shape.key !== undefined && shape.rejected === rejected)) return;
  const reviewing = shape === viewer.selected && questions.includes(shape);
  await put(shape, { ...markOf(shape), rejected });
  if (reviewing && !trouble) await attempt(nextQuestion);
}

function remove() {
  if (viewer.selected?.key !== undefined) put(viewer.selected, null);
}

function chooseLabel(name) {
  label = name ?? label;
  render();
}

function relabel(name) {
  if (name !== undefined && viewer.selected) put(viewer.selected, { ...markOf(viewer.selected), label: name, rejected: false });
  chooseLabel(name);
}

function addLabel(text) {
  const name = text.trim().normalize();
  if (!name) return;
  // The first name takes the place of the unused "object".
  lesson.unused = [...new Set([...lesson.unused.filter((each) => each !== "object"), name])];
  chooseLabel(name);
}

function rename(old, text) {
  const name = text.trim().normalize();
  if (!name || name === old) return;
  attempt(async () => {
    const merges = lesson.labels.includes(name);
    await lesson.edit(() => [
      ...lesson.marks.filter(({ mark }) => mark.label === old).map(({ key, mark }) => ({ kind: "mark", key, before: mark, after: { ...mark, label: name } })),
      ...Object.keys(lesson.state.thresholds).filter((method) => !merges && lesson.threshold(old, method) !== null)
        .map((method) => thresholdChange(name, lesson.threshold(old, method), method)),
    ]);
    lesson.unused = lesson.unused.map((each) => (each === old ? name : each));
    label = name;
    setQuestions([]);
  });
}

function thresholdChange(name, after, method = lesson.state.settings.method) {
  return { kind: "threshold", key: [method, name], before: lesson.threshold(name, method), after };
}

function slide(name, level) {
  sliding.set(name, level);
  render();
}

function setThreshold(name, level) {
  attempt(() => lesson.edit(() => [thresholdChange(name, level)]).finally(() => sliding.delete(name)));
}

function choose(name, after) {
  attempt(() => lesson.edit(() => [{ kind: "setting", key: name, before: lesson.state.chosen[name] ?? null, after }]));
}

function travel(direction) {
  select(null);
  attempt(() => lesson[direction]());
}

// ---- Reviewing and results

function setQuestions(list) {
  questions = list;
  showQuestions(questions, (name) => lesson.colour(name), {
    visit: (question) => attempt(() => visit(question)),
    answer: (question, rejected) => answer(question, rejected).then(() => questions.length || trouble || attempt(review)),
  });
}

async function review() {
  $("#questions").textContent = "Searching…";
  try {
    await lesson.settled();
    setQuestions((await ask("/review")).questions);
  } finally {
    if (!questions.length) $("#questions").textContent = "None found.";
  }
}

async function visit(question) {
  await open(question.image);
  if (place !== question.image || !viewer.image) return;
  viewer.reveal(question.box);
  select(question);
}

async function nextQuestion() {
  if (!questions.length) await review();
  if (questions.length) await visit(questions[(questions.indexOf(viewer.selected) + 1) % questions.length]);
}

async function followRun(method = "GET") {
  await lesson.settled();
  ({ run } = await ask("/run", { method }));
  render();
  if (run?.running) setTimeout(() => followRun().catch(() => {}), 300);
}

async function saveModel() {
  await lesson.settled();
  await download("/model", "taught.model");
  const { rotation, mirror } = lesson.state.settings;
  $("#command").textContent = `shapeext find taught.model IMAGES ${rotation ? "--rotation" : "--upright"}${mirror ? " --mirror" : ""}`;
}

// ---- Buttons and keys

const step = (by) => attempt(() => open(place + by));
const buttons = {
  previous: () => step(-1),
  next: () => step(1),
  fit: () => viewer.image && viewer.fit(),
  undo: () => travel("undo"),
  redo: () => travel("redo"),
  accept: () => answer(viewer.selected, false),
  reject: () => answer(viewer.selected, true),
  remove,
  review: () => attempt(review),
  run: () => attempt(() => followRun(run?.running ? "DELETE" : "POST")),
  save: () => attempt(saveModel),
};
const keys = {
  arrowleft: buttons.previous,
  arrowright: buttons.next,
  f: buttons.fit,
  a: buttons.accept,
  x: buttons.reject,
  delete: remove,
  backspace: remove,
  n: () => attempt(nextQuestion),
  "+": () => viewer.zoomBy(1.5),
  "=": () => viewer.zoomBy(1.5),
  "-": () => viewer.zoomBy(1 / 1.5),
  escape: () => [viewer.cancel(), select(null)],
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => relabel(lesson.labels[digit - 1])])),
};

function hold(key, down) {
  if (key === " ") viewer.pans = down;
  if (key === "h") viewer.hidesShapes = down;
  viewer.redraw();
}

for (const [id, action] of Object.entries(buttons)) $(`#${id}`).onclick = action;
for (const button of $("#exports").children) {
  button.onclick = () => attempt(() => download(`/export/${button.textContent}`, button.textContent));
}
$("#images").onchange = ({ target }) => attempt(() => open(target.selectedIndex)).then(() => target.blur());
$("#add").onsubmit = (event) => {
  event.preventDefault();
  addLabel($("#add input").value);
  event.target.reset();
  document.activeElement.blur();
};
// After a click, Space and the arrows should act on the image and not on what was clicked.
document.addEventListener("click", ({ target, detail }) => detail && target.closest("button, [type=range]")?.blur());
document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const typing = event.target.matches("input, select") || (key === " " && event.target.matches("button, summary"));
  if (typing || event.altKey) return;
  const commands = { z: event.shiftKey ? buttons.redo : buttons.undo, y: buttons.redo };
  const action = (event.ctrlKey || event.metaKey ? commands : { ...keys, " ": () => hold(key, true), h: () => hold(key, true) })[key];
  if (!action) return;
  event.preventDefault();
  action();
};
document.onkeyup = ({ key }) => hold(key.toLowerCase(), false);
window.onblur = () => [" ", "h"].forEach((key) => hold(key, false));
window.addEventListener("beforeunload", (event) => pending.length && event.preventDefault());

async function poll() {
  await lesson.refresh();
  if (lesson.state.images !== folder.names.length) {
    folder = await ask("/images");
    listImages();
  }
}

listImages();
await lesson.refresh();
await attempt(() => open(Math.min(Math.max(Number(location.hash.slice(1)) - 1 || 0, 0), folder.names.length - 1)));
await followRun();
setInterval(() => document.hidden || poll().catch(() => {}), POLL); // the next edit reports any trouble
