// The dense solvers and the sparse product, against the native command or known results.

import assert from "node:assert/strict";
import { test } from "node:test";
import { command } from "./support/native.js";
import {
  array,
  assertClose,
  assertSameFactors,
  noise,
  vector,
  wellConditioned,
} from "./support/numbers.js";
import { usePackage } from "./support/package.js";

const site = usePackage();
const call = (routine, ...args) =>
  site.page.evaluate(([name, args]) => gpu[name](...args), [routine, args]);

/** Member 1 has a NaN, and member 2 is all zeros. */
const withFailures = wellConditioned([35, 3, 3]);
withFailures.data.fill(NaN, 9, 10).fill(0, 18, 27);
const sides = (...shape) => array(Float32Array, shape, noise);

for (const [routine, inputs, options, ...native] of [
  ["cholesky", [withFailures]],
  ["lu", [withFailures]],
  ["inv", [withFailures]],
  ["solve", [withFailures, sides(35, 3, 2)]],
  ["solve", [wellConditioned([3, 3]), sides(3)]],
  ["solveSpd", [withFailures, sides(35, 3)], { vectors: true }, "solve", "--spd", "--vectors"],
  ["lstsq", [wellConditioned([4, 5, 3]), sides(4, 5, 1)]],
  ["matmul", [withFailures, sides(3, 2)]],
  ["matmul", [wellConditioned([2, 1, 3, 3]), sides(4, 3, 2)]],
  ["expm", [{ ...withFailures, data: withFailures.data.map((x) => x / 8) }]],
  ["matrixPower", [wellConditioned([4, 3, 3])], { exponent: -2 }, "matrix-power", "--exponent=-2"],
  [
    "solveTridiagonal",
    [sides(5, 2), vector(Float32Array, [4, 5, 6]), sides(2), sides(3)],
    {},
    "solve-tridiagonal",
  ],
  ["det", [{ ...withFailures, data: withFailures.data.map((x) => x / 2) }]],
]) {
  test(`${routine} of ${inputs.map(({ shape }) => shape.join("×")).join(" and ")}`, async () => {
    const [name = routine, ...flags] = native;
    assertSameFactors(await call(routine, ...inputs, options), command(name, inputs, ...flags), 5);
  });
}

test("eigenvalues of real matrices are complex, and points may have weights or segments", async () => {
  const matrix = (...data) => ({ data: Float32Array.from(data), shape: [data.length / 2, 2] });
  const { values } = await call("eig", matrix(0, -4, 1, 0));
  assert.equal(values.dtype, "c64");
  assertClose(vector(Float32Array, values.data), vector(Float32Array, [0, 2, 0, -2]), 1e-6);

  const [source, target] = [matrix(0, 0, 1, 0, 9, 9), matrix(5, 0, 5, 1, 0, 0)];
  const weighted = await call("kabsch", source, target, vector(Float32Array, [1, 1, 0]));
  assertClose(weighted.rotation, matrix(0, -1, 1, 0), 1e-6);
  const cut = await call("kabschSegments", source, target, vector(Uint32Array, [0, 2, 3]));
  assertClose(cut.translation, matrix(5, 0, -9, -9), 1e-5);
});

test("least squares gives the rank, and the solution of least norm", async () => {
  const matrix = (...data) => ({ data: Float32Array.from(data), shape: [3, 2] });
  const b = vector(Float32Array, [2, 4, 6]);
  for (const [a, options, x, rank] of [
    [matrix(1, 1, 2, 2, 3, 3), {}, [1, 1], 1],
    [matrix(1, 0, 0, 1 / 64, 0, 0), {}, [2, 256], 2],
    [matrix(1, 0, 0, 1 / 64, 0, 0), { rcond: 0.1 }, [2, 0], 1],
  ]) {
    const found = await call("lstsq", a, b, options);
    assertClose(found.x, vector(Float32Array, x), 1e-5);
    assert.deepEqual([...found.rank.data, ...found.status.data], [rank, 0]);
  }
});

test("triangles and transposes are as the options say", async () => {
  const a = { data: Float32Array.of(2, 4, 8, 4), shape: [2, 2] };
  const b = vector(Float32Array, [4, 8]);
  for (const [options, x] of [
    [{}, [2, -2]],
    [{ upper: true }, [-2, 2]],
    [{ transpose: true }, [-6, 2]],
    [{ unitDiagonal: true }, [4, -24]],
  ]) {
    assertClose((await call("solveTriangular", a, b, options)).x, vector(Float32Array, x), 1e-6);
  }
  const product = async (options) => [...(await call("matmul", a, a, options)).c.data];
  assert.deepEqual(await product({ transposeA: true }), [68, 40, 40, 32]);
  assert.deepEqual(await product({ transposeB: true }), [20, 32, 32, 80]);
});

test("factors serve many solves, and say why they cannot", async () => {
  const found = await site.page.evaluate(async () => {
    const [a, solutions] = [f32([2, 2], [4, 2, 2, 2]), []];
    for (const method of [undefined, "cholesky", "qr"]) {
      const factors = await gpu.factor(a, { method });
      for (const b of [f32([2], [8, 6]), await gpu.upload(f32([2], [4, 2]))]) {
        solutions.push(...(await gpu.solve(factors, b)).x.data);
      }
      factors.destroy();
    }
    const singular = await gpu.factor(f32([2, 2], [1, 1, 1, 1]));
    const { status } = await gpu.solve(singular, f32([2], [1, 1]));
    const refusals = [await refusal(gpu.inv(singular)), await refusal(gpu.spmm(singular, a))];
    singular.destroy();
    refusals.push(await refusal(gpu.solve(singular, a)));
    return { solutions, status: [...status.data], refusals };
  });
  const expected = vector(Float32Array, Array(3).fill([1, 2, 1, 0]).flat());
  assertClose(vector(Float32Array, found.solutions), expected, 1e-5);
  assert.deepEqual(found.status, [2]);
  assert.match(
    found.refusals.join("\n"),
    /^input: .*not prepared.*\ninput: .*Gpu.sparse.*\n.*destroyed$/,
  );
});

test("a sparse matrix, plain and transposed, with new values and into a sum", async () => {
  const found = await site.page.evaluate(async () => {
    const [rows, columns] = [f32([4], [2, 0, 2, 2]), f32([4], [1, 1, 0, 1])];
    const [pattern, values] = [{ shape: [3, 2], rows, columns }, f32([4], [1, 2, 4, 8])];
    const [a, x] = [await gpu.sparse(pattern, values), f32([2], [1, 10])];
    const csr = { shape: [3, 2], offsets: f32([4], [0, 1, 1, 4]), columns };
    const kept = (await gpu.spmm(a, x, { keep: true })).c;
    const products = [
      await gpu.spmm(a, f32([2, 2], [1, -1, 10, 0])),
      await gpu.spmm(await gpu.sparse(csr, values), x),
      await gpu.spmm(await gpu.sparse(pattern, values, { transpose: true }), f32([3], [1, 5, 100])),
      await gpu.spmm(await gpu.sparse(a, f32([4], [1, 1, 1, 1])), x, {
        alpha: 2,
        beta: -1,
        c: kept,
      }),
    ];
    const refusals = [
      await refusal(gpu.sparse({ ...pattern, shape: [2, 2] }, values)),
      await refusal(gpu.sparse({ shape: [3, 2], columns }, values)),
      await refusal(gpu.sparse(pattern, x)),
      await refusal(gpu.spmm(a, values)),
    ];
    return { products: products.map(({ c }) => [...c.data]), refusals };
  });
  assert.deepEqual(found.products, [
    [20, 0, 0, 0, 94, -4],
    [10, 0, 104],
    [400, 902],
    [0, 0, -52],
  ]);
  const causes = [
    /in row 2, but there are 2 rows/,
    /offsets or rows/,
    /values of shape/,
    /B needs/,
  ];
  for (const [at, cause] of causes.entries()) assert.match(found.refusals[at], cause);
});
