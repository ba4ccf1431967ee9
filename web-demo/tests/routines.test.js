// QR, the eigensolver, the SVD and the reductions, against the native command where it has them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { command } from "./support/native.js";
import {
  array,
  assertClose,
  assertSameFactors,
  EPSILON,
  noise,
  vector,
  wellConditioned,
} from "./support/numbers.js";
import { usePackage } from "./support/package.js";

const site = usePackage();
const call = (routine, ...args) =>
  site.page.evaluate(([name, args]) => gpu[name](...args), [routine, args]);

/** A batch of two dimensions. Member 41 has a NaN on its diagonal. */
function withFailures(m, n) {
  const a = wellConditioned([2, 35, m, n]);
  a.data[41 * m * n] = NaN;
  return a;
}

for (const [m, n, mode] of [
  [3, 3],
  [12, 5, "complete"],
  [5, 12, "reduced"],
  [17, 17, "r"],
]) {
  test(`qr of ${m}×${n}, mode ${mode ?? "not given"}`, async () => {
    const a = withFailures(m, n);
    const results = await call("qr", a, mode && { mode });
    assertSameFactors(results, command("qr", [a], "--mode", mode ?? "reduced"), Math.max(m, n));
    assert.equal(results.status.data.indexOf(-1), 41);
  });
}

for (const [n, options, flags] of [
  [3, undefined, []],
  [9, { upper: true, method: "jacobi" }, ["--upper", "--method", "jacobi"]],
  [20, { valuesOnly: true }, ["--values-only"]],
]) {
  test(`eigh of ${n}×${n} ${flags.join(" ")}`, async () => {
    const a = withFailures(n, n);
    assertSameFactors(await call("eigh", a, options), command("eigh", [a], ...flags), n);
  });
}

test("eigh heeds tol and maxSweeps", async () => {
  const a = wellConditioned([4, 3, 3]);
  for (const [options, flags, status] of [
    [{ maxSweeps: 1 }, ["--max-sweeps", "1"], 1],
    [{ maxSweeps: 1, tol: 0.5 }, ["--max-sweeps", "1", "--tol", "0.5"], 0],
  ]) {
    const results = await call("eigh", a, options);
    assert.deepEqual(results.status, command("eigh", [a], ...flags).status);
    assert.deepEqual([...results.status.data], Array(4).fill(status));
  }
});

for (const [m, n, options, flags] of [
  [3, 3, undefined, []],
  [5, 12, undefined, []],
  [9, 4, { valuesOnly: true }, ["--values-only"]],
]) {
  test(`svd of ${m}×${n} ${flags.join(" ")}`, async () => {
    const a = withFailures(m, n);
    assertSameFactors(await call("svd", a, options), command("svd", [a], ...flags), Math.max(m, n));
  });
}

test("tridiagonal and bidiagonal, in each mode", async () => {
  const f32 = (shape, ...values) => ({ data: Float32Array.from(values), shape });
  const status = { data: Int32Array.of(0), shape: [] };
  const symmetric = f32([3, 3], 1, 0, 4, NaN, 1, 3, NaN, NaN, 2);
  const t = { diagonal: f32([3], 1, 1, 2), offDiagonal: f32([2], 0, -5), status };
  const q = f32([3, 3], 0.6, -0.8, 0, -0.8, -0.6, 0, 0, 0, 1);
  assertSameFactors(await call("tridiagonal", symmetric, { upper: true }), { ...t, q }, 3);
  assertSameFactors(await call("tridiagonal", symmetric, { upper: true, mode: "band" }), t, 3);

  const tall = f32([3, 2], 3, 0, 4, 5, 0, 0);
  const b = { diagonal: f32([2], -5, 3), offDiagonal: f32([1], -4), status };
  const ph = f32([2, 2], 1, 0, 0, 1);
  for (const [mode, factors] of [
    [undefined, { q: f32([3, 2], -0.6, -0.8, -0.8, 0.6, 0, 0), ph }],
    ["complete", { q: f32([3, 3], -0.6, -0.8, 0, -0.8, 0.6, 0, 0, 0, 1), ph }],
    ["band", {}],
  ]) {
    assertSameFactors(await call("bidiagonal", tall, { mode }), { ...b, ...factors }, 3);
  }
});

test("one matrix, and empty batches", async () => {
  for (const shape of [
    [3, 3],
    [0, 3, 3],
    [5, 0, 0],
  ]) {
    for (const routine of ["qr", "eigh", "svd"]) {
      assertSameFactors(
        await call(routine, wellConditioned(shape)),
        command(routine, [wellConditioned(shape)]),
        3,
      );
    }
  }
});

const OFFSETS = vector(Uint32Array, [2, 2, 3, 40, 40, 300, 2999]);

for (const op of ["sum", "prod", "min", "max", "mean", "argmin", "argmax"]) {
  test(`reduce by ${op}`, async () => {
    const values = array(Float32Array, [3000], (at) => 1 + noise(at) / 64);
    const { result } = await call("reduce", values, OFFSETS, { op });
    // The command's bounds for the longest segment, whose terms and product are about 1.
    const depth = 16 + Math.log2(2699);
    const roundings = { sum: depth * 2699, mean: depth, prod: 2699 }[op] ?? 0;
    assertClose(
      result,
      command("reduce", [values, OFFSETS], "--op", op).result,
      roundings * EPSILON,
    );
    assert.ok(result.data instanceof (op.startsWith("arg") ? Int32Array : Float32Array));
  });
}

for (const [Type, op, shape] of [
  [Int32Array, "sum", [3000, 9]],
  [Uint32Array, "max", [3000]],
]) {
  test(`reduce keeps a ${Type.name}, by ${op}`, async () => {
    const values = array(Type, shape, (at) => noise(at) * 2 ** 31);
    assert.deepEqual(
      await call("reduce", values, OFFSETS, { op }),
      command("reduce", [values, OFFSETS], "--op", op),
    );
  });
}

test("segments are offsets of any type, a length or keys, perhaps through indices", async () => {
  const values = array(Float32Array, [60], (at) => at * at);
  const bounds = [0, 20, 40, 60];
  const expected = command("reduce", [values, vector(Uint32Array, bounds)], "--op", "sum");
  for (const segments of [
    20,
    { keys: array(Uint32Array, [60], (at) => at / 20), count: 3 },
    { keys: array(Int32Array, [60], (at) => 9 - Math.floor(at / 20)) },
    ...[Int32Array, Float32Array, Float64Array].map((Type) => vector(Type, bounds)),
  ]) {
    assert.deepEqual(await call("reduce", values, segments, { op: "sum" }), expected);
  }
  const indices = array(Int32Array, [3, 20], (at) => 59 - at);
  const { result } = await call("reduce", values, 20, { op: "sum", indices });
  assert.deepEqual(result.data, expected.result.data.toReversed());
});

test("covariance, against the command's means of the rows and of their products", async () => {
  const rows = array(Float32Array, [500, 3], noise);
  const indices = array(Uint32Array, [3000], (at) => (at * 7) % 500);
  const entry = (position, j) => rows.data[3 * indices.data[position] + j];
  const meanOf = (width, term) => {
    const terms = array(Float64Array, [3000, width], (at) =>
      term(Math.floor(at / width), at % width),
    );
    return command("reduce", [terms, OFFSETS], "--op", "mean").result;
  };
  const means = meanOf(3, entry);
  const products = meanOf(
    9,
    (position, at) => entry(position, Math.floor(at / 3)) * entry(position, at % 3),
  );
  for (const ddof of [undefined, 0]) {
    const expected = array(Float64Array, [6, 3, 3], (at) => {
      const [segment, i, j] = [Math.floor(at / 9), Math.floor(at / 3) % 3, at % 3];
      const length = OFFSETS.data[segment + 1] - OFFSETS.data[segment];
      const centred = products.data[at] - means.data[3 * segment + i] * means.data[3 * segment + j];
      return length > (ddof ?? 1) ? (centred * length) / (length - (ddof ?? 1)) : NaN;
    });
    const results = await call("covariance", rows, OFFSETS, { indices, ddof });
    assertClose(results.means, means, 8 * EPSILON, "the means");
    assertClose(results.matrices, expected, 8 * EPSILON, "the covariances");
  }
});

test("every method of Gpu is tested here or with the solvers, or agrees with the command", async () => {
  const [own, declared] = await site.page.evaluate(() =>
    [manymat.Context.prototype, Object.getPrototypeOf(manymat.Context.prototype)].map((methods) =>
      Object.getOwnPropertyNames(methods),
    ),
  );
  assert.deepEqual(
    own.sort(),
    `add addToDiagonal constructor covariance crossCovariance factor kabschSegments less multiply packed
      record reduce scale select sparse spmm subtract upload`.split(/\s+/),
  );
  const here = "constructor qr eigh svd tridiagonal bidiagonal";
  const solvers = `cholesky lu solve solveSpd solveTriangular solveTridiagonal lstsq inv det matmul
    matrixPower expm eig kabsch`;
  const tested = `${here} ${solvers}`.split(/\s+/);
  assert.ok(tested.every((name) => declared.includes(name)));
  // Symmetric and positive definite, with entries of about 1.
  const { shape, data } = withFailures(3, 3);
  const mirror = (at) => at - (at % 9) + 3 * (at % 3) + Math.floor((at % 9) / 3);
  const a = { shape, data: data.map((x, at) => (x + data[mirror(at)]) / 8) };
  const special = {
    qrPivoted: [[a], {}, "qr", "--pivoted"],
    qrRaw: [[a], {}, "qr", "--raw"],
    eighGeneralized: [
      [withFailures(3, 3), a],
      { valuesOnly: true },
      "eigh-generalized",
      "--values-only",
    ],
    // The order of more eigenvalues depends on rounding.
    schur: [[withFailures(2, 2)], {}, "schur"],
    expmHermitian: [[a], {}, "expm", "--hermitian"],
    matmulAdd: [[a, a, a], { alpha: -2 }, "matmul-add", "--alpha=-2"],
    matrixRank: [[a], {}, "matrix-rank"],
    powm: [[a], { exponent: 0.25 }, "powm", "--exponent=0.25"],
  };
  for (const name of declared.filter((name) => !tested.includes(name))) {
    const [inputs, options, subcommand, ...flags] = special[name] ?? [[a], {}, name];
    const expected = command(subcommand, inputs, ...flags);
    assertSameFactors(await call(name, ...inputs, options), expected, 5);
  }
});
