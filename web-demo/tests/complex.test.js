// Complex matrices, against the native command or known results.

import assert from "node:assert/strict";
import { test } from "node:test";
import { command } from "./support/native.js";
import { assertClose, assertSameFactors, noise, wellConditioned } from "./support/numbers.js";
import { usePackage } from "./support/package.js";

const site = usePackage();
const call = (routine, ...args) =>
  site.page.evaluate(([name, args]) => gpu[name](...args), [routine, args]);

const c64 = (shape, parts) => ({ data: Float32Array.from(parts), shape, dtype: "c64" });

/** As `wellConditioned`, with small imaginary parts. */
function complex(...shape) {
  const parts = [...wellConditioned(shape).data].flatMap((re, at) => [re, noise(-at - 2) / 4]);
  return c64(shape, parts);
}

/** Member 1 has a NaN in an imaginary part. */
const a = complex(35, 3, 3);
a.data[2 * (9 + 3) + 1] = NaN;
const b = complex(35, 3, 2);

for (const [routine, inputs, options, ...native] of [
  ["qr", [a]],
  ["eigh", [a], { valuesOnly: true }, "eigh", "--values-only"],
  ["svd", [a], { valuesOnly: true }, "svd", "--values-only"],
  ["cholesky", [a]],
  ["lu", [a]],
  ["inv", [a]],
  ["det", [{ ...a, data: a.data.map((x) => x / 2) }]],
  ["solve", [a, b]],
  ["solveSpd", [a, b], {}, "solve", "--spd"],
  ["lstsq", [complex(4, 5, 3), complex(4, 5, 1)]],
  ["matmul", [a, b]],
]) {
  test(`complex ${routine}`, async () => {
    const [name = routine, ...flags] = native;
    assertSameFactors(await call(routine, ...inputs, options), command(name, inputs, ...flags), 5);
  });
}

test("complex factors multiply out to their matrix", async () => {
  const hermitian = c64([2, 2], [2, 0, 1, -2, 1, 2, 6, 0]);
  const square = (d, above = 0, below = 0) =>
    c64([2, 2], [d.data[0], 0, above, 0, below, 0, d.data[1], 0]);
  const assertProduct = async (left, middle, right, transposeB) => {
    const { c } = await call("matmul", left, middle);
    assertClose((await call("matmul", c, right, { transposeB })).c, hermitian, 2e-5);
  };
  const { values, vectors } = await call("eigh", hermitian);
  assertClose(values, { data: [1, 7], shape: [2] }, 1e-5);
  await assertProduct(vectors, square(values), vectors, "conjugate");
  const { u, s, vh } = await call("svd", hermitian);
  await assertProduct(u, square(s), vh, false);
  const t = await call("tridiagonal", hermitian, { upper: true });
  const [beside] = t.offDiagonal.data;
  await assertProduct(t.q, square(t.diagonal, beside, beside), t.q, "conjugate");
  const { q, diagonal, offDiagonal, ph } = await call("bidiagonal", hermitian);
  await assertProduct(q, square(diagonal, offDiagonal.data[0]), ph, false);
});

test("a transpose conjugates only when asked to", async () => {
  const [lower, sides] = [c64([2, 2], [0, 1, 0, 0, 0, 2, 1, 0]), c64([2], [1, 0, 1, 0])];
  for (const [transpose, x] of [
    [false, [0, -1, -1, 0]],
    [true, [-2, -1, 1, 0]],
    ["conjugate", [-2, 1, 1, 0]],
  ]) {
    assertClose((await call("solveTriangular", lower, sides, { transpose })).x, c64([2], x), 1e-6);
    const { c } = await call("matmul", lower, c64([2], x), { transposeA: transpose });
    assertClose(c, sides, 1e-6);
  }
});

test("complex arrays and factors stay on the GPU, and never pass for real ones", async () => {
  const found = await site.page.evaluate(
    async ([a, b]) => {
      const kept = await gpu.upload(a);
      const { x } = await gpu.solve(await gpu.factor(kept), b, { keep: true });
      const real = await gpu.factor(f32([2, 2], [1, 0, 0, 1]));
      const refusals = [
        gpu.solve(kept, f32([2], [1, 1])),
        gpu.solve(real, b),
        gpu.reduce(b, 1, { op: "sum" }),
        gpu.covariance(a, 2),
        gpu.qr({ ...a, data: a.data.slice(1) }),
        gpu.qr({ ...a, data: Float64Array.from(a.data) }),
        gpu.matmul(a, a, { transposeA: "adjoint" }),
      ].map(refusal);
      const described = [x.dtype, x.shape, x.buffer.size];
      return { x: await x.read(), described, refusals: await Promise.all(refusals) };
    },
    [c64([2, 2], [0, 0, 0, 2, 4, 0, 0, 0]), c64([2], [2, 0, 0, 8])],
  );
  assertClose(found.x, c64([2], [0, 2, 0, -1]), 1e-6);
  assert.deepEqual(found.described, ["c64", [2], 16]);
  const causes = [
    /needs c64 here, but b is f32/,
    /needs f32 here, but b is c64/,
    /real numbers, not c64/,
    /needs f32 here, but rows is c64/,
    /two numbers an element, so it cannot have 7/,
    /a.data must be a Float32Array for the dtype c64/,
    /true, false or "conjugate"/,
  ];
  for (const [at, cause] of causes.entries()) assert.match(found.refusals[at], cause);
});
