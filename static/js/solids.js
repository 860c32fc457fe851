// Points, poses and simple meshes in three dimensions, with z up. A pose is x, y, z, then a quaternion w, x, y, z.

export const placeAt = (x, y, z = 0) => [x, y, z, 1, 0, 0, 0];

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

export const minus = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];

export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

export function moved([x, y, z, w, ...axis], points) {
  return points.map((point) => {
    const once = cross(axis, point);
    const twice = cross(axis, once);
    return [x, y, z].map((offset, n) => offset + point[n] + 2 * (w * once[n] + twice[n]));
  });
}

/** The lowest and the highest coordinates. */
export const bounds = (points) =>
  [Math.min, Math.max].map((extreme) => [0, 1, 2].map((n) => points.reduce((most, point) => extreme(most, point[n]), points[0][n])));

export const cornersOf = ({ centre, size }) =>
  [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(([x, y]) => [centre[0] + x * size[0], centre[1] + y * size[1], 0]);

/** Standing on z = 0, from pairs of a radius and a height. */
export function lathed(outlineM, sides = 32) {
  const ring = ([radiusM, z]) =>
    Array.from({ length: sides }, (_, n) => [radiusM * Math.cos((2 * Math.PI * n) / sides), radiusM * Math.sin((2 * Math.PI * n) / sides), z]);
  const vertices = outlineM.flatMap(ring);
  const triangles = vertices.slice(sides).flatMap((_, n) => {
    const next = n - (n % sides) + ((n + 1) % sides);
    return [[n, next, next + sides], [n, next + sides, n + sides]];
  });
  return { vertices_m: vertices, triangles };
}
