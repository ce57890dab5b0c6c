// The nearest-sample viewer and the galleries. Ids and labels enter the page as text nodes only.
"use strict";

const { splits, meshes } = JSON.parse(document.getElementById("houses").textContent);
const HOME = { yaw: -0.55, tilt: 0.8 };
const TILE = [205, 112, 82];
const SLATE = [106, 143, 184];
const UNPAIRED = [150, 153, 158];
const PALETTE = [
  [232, 106, 88], [84, 150, 222], [244, 190, 72], [96, 184, 122], [168, 122, 208], [72, 198, 204],
  [240, 140, 190], [176, 200, 72], [244, 146, 60], [108, 112, 220], [160, 112, 76], [36, 132, 124],
  [196, 60, 128], [168, 212, 248], [250, 232, 140], [124, 136, 48], [216, 188, 244], [164, 232, 188],
  [168, 52, 52], [48, 88, 152],
];

const viewable = splits.filter((split) => split.queries.length);
const view = { ...HOME };
const byId = (id) => document.getElementById(id);
const facetColour = (facet) => PALETTE[facet % PALETTE.length];
const isControl = (method) => method.marks?.includes("control");
let turning = []; // the viewer's houses: {canvas, mesh, colourOf}
let frameRequested = false;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function houseCanvas(width, label) {
  return element("canvas", { width, height: 0.75 * width, role: "img", ariaLabel: label });
}

function heading({ label, marks = [] }) {
  return element("h3", {}, label, ...marks.map((mark) => element("span", { className: "mark" }, mark)));
}

function card(method, detail, mesh, colourOf) {
  const caption = element("figcaption", {}, heading(method), element("small", {}, detail));
  const figure = element("figure", { className: isControl(method) ? "card control" : "card" }, caption);
  if (mesh === undefined) return figure;
  const canvas = Object.assign(houseCanvas(520, method.label), { tabIndex: 0 });
  turning.push({ canvas, mesh: meshes[mesh], colourOf });
  figure.append(canvas);
  return figure;
}

function sampleCard(method, index) {
  const sample = method.nearest[index];
  if (!sample) return card(method, "no scored samples");
  const partners = new Map(sample.pairs.map(([theirs, own]) => [own, theirs]));
  const colourOf = (facet) => (partners.has(facet) ? facetColour(partners.get(facet)) : UNPAIRED);
  const detail = `distance ${sample.distance.toFixed(2)} · ${sample.id}, seed ${method.seed}`;
  return card(method, detail, sample.mesh, colourOf);
}

function redraw() {
  frameRequested = false;
  for (const { canvas, mesh, colourOf } of turning) drawHouse(canvas, mesh, view, colourOf);
}

function showQuery() {
  const split = viewable[byId("split").selectedIndex];
  const index = byId("query").selectedIndex;
  const query = split.queries[index];
  turning = [];
  byId("nearest").replaceChildren(
    card({ label: "Test roof" }, query.id, query.mesh, facetColour),
    element("div", { className: "cards" }, ...split.methods.map((method) => sampleCard(method, index))),
  );
  redraw();
}

function showSplit() {
  const { queries, tested } = viewable[byId("split").selectedIndex];
  byId("query").replaceChildren(...queries.map((query) => new Option(query.id)));
  byId("shown").textContent = queries.length < tested ? `${queries.length} of ${tested} roofs, drawn by seed` : "";
  showQuery();
}

function showGallery() {
  const split = splits[byId("gallery-split").selectedIndex];
  const tested = split.tested ? [{ label: "Test roofs", gallery: split.gallery, colour: SLATE }] : [];
  const rows = [...tested, ...split.methods].map((method) => {
    const canvases = method.gallery.map((mesh) => {
      const canvas = houseCanvas(280, method.label);
      drawHouse(canvas, meshes[mesh], HOME, () => method.colour ?? (isControl(method) ? UNPAIRED : TILE));
      return canvas;
    });
    const strip = element("div", { className: "strip" }, ...(canvases.length ? canvases : ["no samples"]));
    return element("div", { className: "method-row" }, heading(method), strip);
  });
  byId("gallery").replaceChildren(...rows);
}

function step(by) {
  const select = byId("query");
  select.selectedIndex = (select.selectedIndex + by + select.length) % select.length;
  showQuery();
}

function turn(right, down) {
  view.yaw -= right;
  view.tilt = Math.min(Math.PI / 2, Math.max(0, view.tilt - down));
  if (!frameRequested) requestAnimationFrame(redraw);
  frameRequested = true;
}

function startViewer() {
  byId("split").append(...viewable.map((split) => new Option(split.name)));
  byId("split").onchange = showSplit;
  byId("query").onchange = showQuery;
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("reset").onclick = () => {
    Object.assign(view, HOME);
    redraw();
  };
  byId("nearest").onpointerdown = ({ target, pointerId }) => {
    if (target.matches("canvas")) target.setPointerCapture(pointerId);
  };
  byId("nearest").onpointermove = ({ target, pointerId, movementX, movementY }) => {
    if (target.hasPointerCapture(pointerId)) turn(movementX / 100, movementY / 100);
  };
  byId("nearest").onkeydown = (event) => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!move) return;
    event.preventDefault();
    turn(0.15 * move[0], 0.15 * move[1]);
  };
  showSplit();
}

if (viewable.length) startViewer();
byId("gallery-split").append(...splits.map((split) => new Option(split.name)));
byId("gallery-split").onchange = showGallery;
showGallery();
