// Draws a house on a 2D canvas with a depth buffer. It needs no WebGL, which remote desktops often lack and
// which allows a page only a few canvases.
"use strict";

const WALL = [255, 243, 220];
const LIGHT = [-0.55, -0.35, 0.76]; // in the view's frame: right, down, towards the viewer
const EDGE_SHADE = 0.42;

const buffersBySize = new Map(); // kept between frames, as clearing costs less than allocating

function clearedBuffers(width, height) {
  const size = `${width}x${height}`;
  if (!buffersBySize.has(size)) {
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    // An owner is 0 for the background, else 1 + the index of the face seen there.
    const [depths, owners] = [new Float32Array(pixels.length), new Uint16Array(pixels.length)];
    buffersBySize.set(size, { width, height, image, pixels, depths, owners });
  }
  const buffers = buffersBySize.get(size);
  buffers.pixels.fill(0);
  buffers.owners.fill(0);
  return buffers;
}

// view: {yaw, tilt} in radians, with tilt 0 straight from above. colourOf: a facet's index -> [r, g, b].
function drawHouse(canvas, mesh, view, colourOf) {
  const buffers = clearedBuffers(canvas.width, canvas.height);
  const points = projected(mesh.points, view, canvas.width, canvas.height);
  const colours = new Uint8ClampedArray(8 * (mesh.faces.length + 1)); // by owner: RGBA inside, RGBA at an edge
  mesh.faces.forEach(([facet, ...indices], face) => {
    const rings = indices.map((ring) => ring.map((index) => points[index]));
    const normal = normalOf(rings[0]);
    if (normal[2] < 1e-3) return;
    const lit = 0.74 + 0.32 * normal.reduce((sum, part, axis) => sum + part * LIGHT[axis], 0);
    const shaded = (shade) => [...(facet < 0 ? WALL : colourOf(facet)).map((channel) => channel * shade), 255];
    colours.set([...shaded(lit), ...shaded(lit * EDGE_SHADE)], 8 * (face + 1));
    fill(rings, normal, face + 1, buffers);
  });
  paint(new Uint32Array(colours.buffer), buffers);
  canvas.getContext("2d").putImageData(buffers.image, 0, 0);
}

// The scale fits the house at any yaw, so it does not change as the house spins.
function projected(points, { yaw, tilt }, width, height) {
  const heights = points.map((point) => point[2]);
  const middle = (Math.min(...heights) + Math.max(...heights)) / 2;
  const reaches = points.map(([x, y, z]) => {
    const radius = Math.hypot(x, y);
    return Math.max(radius / width, (radius * Math.cos(tilt) + Math.abs(z - middle) * Math.sin(tilt)) / height);
  });
  const scale = 0.49 / Math.max(...reaches);
  return points.map(([x, y, z]) => {
    const right = x * Math.cos(yaw) - y * Math.sin(yaw);
    const near = x * Math.sin(yaw) + y * Math.cos(yaw);
    const down = near * Math.cos(tilt) - (z - middle) * Math.sin(tilt);
    const depth = near * Math.sin(tilt) + (z - middle) * Math.cos(tilt);
    return [width / 2 + right * scale, height / 2 + down * scale, depth * scale];
  });
}

// Newell's method, which holds for outlines that are not convex.
function normalOf(ring) {
  const normal = [0, 0, 0];
  ring.forEach((from, index) => {
    const to = ring[(index + 1) % ring.length];
    for (let axis = 0; axis < 3; axis++) {
      const [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
      normal[axis] += (from[u] - to[u]) * (from[v] + to[v]);
    }
  });
  const length = Math.hypot(...normal) || 1;
  return normal.map((part) => part / length);
}

// Even-odd scanlines, so holes need no triangulation.
function fill(rings, [nx, ny, nz], owner, { depths, owners, width, height }) {
  const [x0, y0, z0] = rings[0][0];
  const rows = rings[0].map((point) => point[1]);
  const lastRow = Math.min(height - 1, Math.max(...rows));
  for (let y = Math.max(0, Math.ceil(Math.min(...rows))); y <= lastRow; y++) {
    const crossings = [];
    for (const ring of rings) {
      ring.forEach((from, index) => {
        const to = ring[(index + 1) % ring.length];
        if (from[1] <= y !== to[1] <= y) {
          crossings.push(from[0] + ((y - from[1]) * (to[0] - from[0])) / (to[1] - from[1]));
        }
      });
    }
    crossings.sort((a, b) => a - b);
    for (let pair = 0; pair < crossings.length; pair += 2) {
      const end = Math.min(width, crossings[pair + 1]);
      for (let x = Math.max(0, Math.ceil(crossings[pair])); x < end; x++) {
        const depth = z0 - (nx * (x - x0) + ny * (y - y0)) / nz;
        const pixel = y * width + x;
        if (!owners[pixel] || depth > depths[pixel]) {
          depths[pixel] = depth;
          owners[pixel] = owner;
        }
      }
    }
  }
}

// A pixel beside another face's is an edge, so only edges that can be seen are drawn.
function paint(colours, { owners, pixels, width }) {
  for (let pixel = width; pixel < owners.length - width; pixel++) {
    const owner = owners[pixel];
    if (!owner) continue;
    const inside =
      owners[pixel + 1] === owner && owners[pixel + width] === owner &&
      owners[pixel - 1] > 0 && owners[pixel - width] > 0;
    pixels[pixel] = colours[2 * owner + (inside ? 0 : 1)];
  }
}
