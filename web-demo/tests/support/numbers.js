// Test data, and comparisons that a NaN fails unless both sides have it.

import assert from "node:assert/strict";

export const EPSILON = 2 ** -23;

export function array(Type, shape, entry) {
  const length = shape.reduce((a, b) => a * b, 1);
  return { data: Type.from({ length }, (_, at) => entry(at)), shape };
}

export const vector = (Type, values) => ({ data: Type.from(values), shape: [values.length] });

/** Between −1 and 1, and without a pattern that matters here. */
export const noise = (at) => (Math.sin(at + 1) * 43758.5453) % 1;

/**
 * Unsymmetric matrices, either of whose triangles has well separated eigenvalues, and whose
 * columns are far from dependent. So their factors are as well determined as their residuals.
 */
export function wellConditioned(shape) {
  const [m, n] = shape.slice(-2);
  return array(Float32Array, shape, (at) => {
    const [i, j] = [Math.floor(at / n) % m, at % n];
    return (i === j ? 2 + i : 0) + noise(at) / Math.max(m, n, 4);
  });
}

/** Each entry is within `tolerance` of the expected one. */
export function assertClose(actual, expected, tolerance, what = "the array") {
  assert.deepEqual(actual.shape, expected.shape, `the shape of ${what}`);
  assert.equal(actual.dtype, expected.dtype, `the dtype of ${what}`);
  assert.equal(actual.data.length, expected.data.length, `the length of ${what}`);
  for (const [at, value] of actual.data.entries()) {
    const wanted = Number(expected.data[at]);
    const close = Object.is(value, wanted) || Math.abs(value - wanted) <= tolerance;
    assert.ok(close, `entry ${at} of ${what} is ${value}, not ${wanted}`);
  }
}

/** Vectors as columns or as rows, each with the sign that makes its entry on the diagonal positive. */
function signed({ data, shape }, asRows) {
  const [m, n] = shape.slice(-2);
  const vector = (at) => (asRows ? Math.floor(at / n) % m : at % n);
  const pivot = (at) => data[at - (at % (m * n)) + vector(at) * (n + 1)];
  return { data: data.map((value, at) => value * Math.sign(pivot(at))), shape };
}

/** Compares a dense routine's results on `wellConditioned` matrices, to a few roundings of their norm. */
export function assertSameFactors(actual, expected, side) {
  assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort());
  for (const name of Object.keys(expected)) {
    const hasAnySigns = ["vectors", "u", "vh"].includes(name);
    const plain = (factor) => (hasAnySigns ? signed(factor, name === "vh") : factor);
    const tolerance = name === "status" ? 0 : 16 * (side + 2) * EPSILON;
    assertClose(plain(actual[name]), plain(expected[name]), tolerance, name);
  }
}
