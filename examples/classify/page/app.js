import { drawMiddle, toPlanes } from "./picture.js";
import { load, Tensor } from "./resnet/index.js";

const element = (id) => document.getElementById(id);

async function start() {
  const began = performance.now();
  const [model, config] = await Promise.all([
    load(),
    fetch("data/model.json").then((response) => response.json()),
  ]);
  element("load-time").textContent = milliseconds(performance.now() - began);
  showDownloads();
  const shape = [1, 3, config.size, config.size];
  // The browser optimises WebAssembly only once it has run, so spend that first run now.
  await model.run({ pixels: new Tensor(new Float32Array(3 * config.size ** 2), shape) });
  showStatus("Ready. Give it a picture.");
  return { model, config, shape };
}

async function classify(file) {
  const { model, config, shape } = await ready;
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not a picture that this browser can read.`);
  });
  drawMiddle(element("preview"), picture, config.crop);
  const pixels = new Tensor(toPlanes(picture, config), shape);
  picture.close();

  const began = performance.now();
  const { logits } = await model.run({ pixels });
  element("run-time").textContent = milliseconds(performance.now() - began);

  const rows = topFive(logits.data).map(({ index, share }) => row(config.labels[index], share));
  element("labels").replaceChildren(...rows);
  element("preview").hidden = false;
  element("prompt").hidden = true;
  showStatus("Drop, paste or choose another picture.");
}

function topFive(logits) {
  const largest = Math.max(...logits);
  const odds = Array.from(logits, (logit) => Math.exp(logit - largest));
  const total = odds.reduce((sum, value) => sum + value);
  return odds
    .map((value, index) => ({ index, share: value / total }))
    .sort((a, b) => b.share - a.share)
    .slice(0, 5);
}

function row(synonyms, share) {
  const item = document.createElement("li");
  const percent = `${(100 * share).toFixed(1)}%`;
  for (const text of [synonyms.split(",")[0], percent]) {
    item.appendChild(document.createElement("span")).textContent = text;
  }
  item.title = synonyms;
  item.style.setProperty("--share", percent);
  return item;
}

function showDownloads() {
  let [code, weights] = [0, 0];
  for (const { name, encodedBodySize } of performance.getEntriesByType("resource")) {
    if (name.endsWith(".safetensors")) weights += encodedBodySize;
    else if (name.includes("/resnet/")) code += encodedBodySize;
  }
  element("code-size").textContent = `${Math.round(code / 1e3)} KB`;
  element("weights-size").textContent = `${(weights / 1e6).toFixed(1)} MB`;
}

function milliseconds(duration) {
  return `${Math.round(duration)} ms`;
}

function showStatus(text, className = "") {
  Object.assign(element("status"), { textContent: text, className });
}

function showError(error) {
  showStatus(error.message, "error");
}

function accept([file]) {
  if (file) classify(file).catch(showError);
}

const ready = start();
ready.catch(showError);

element("file").addEventListener("change", ({ target }) => {
  accept(target.files);
  target.value = ""; // Otherwise choosing the same file again would do nothing.
});
addEventListener("paste", (event) => accept(event.clipboardData.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") accept(event.dataTransfer.files);
  });
}
