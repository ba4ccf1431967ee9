// A user's program. pack.test.js type-checks and runs it against the packed package.

import init, { Gpu, type GpuArray, type NdArray, wgsl } from "manymat";

await init();
const gpu = await Gpu.create();
const a = { data: Float32Array.of(5, 0, 0, 4), shape: [1, 2, 2] };

const { values, status } = await gpu.eigh(a);
const kept: GpuArray = (await gpu.qr(a, { keep: true })).q;
const rows: NdArray<Int32Array> = (await gpu.reduce(values, 1, { op: "argmax" })).result;
const buffer: GPUBuffer = kept.buffer;

export const found = [[...values.data], [...status.data], [...rows.data], buffer.size];

/** It is never called: each of its lines must be refused by the types. */
export async function mistakes(): Promise<unknown[]> {
  return [
    // @ts-expect-error: a result that is kept has no data
    (await gpu.eigh(a, { keep: true })).values.data,
    // @ts-expect-error: there are no vectors
    (await gpu.eigh(a, { valuesOnly: true })).vectors.shape,
    // @ts-expect-error: there is no Q
    (await gpu.qr(a, { mode: "r" })).q.shape,
    // @ts-expect-error: there is no such option
    gpu.qr(a, { mood: "r" }),
    // @ts-expect-error: that is an option of another routine
    wgsl("svd", { size: 3, proper: true }),
    // @ts-expect-error: WebGPU has no f64
    gpu.qr({ data: new Float64Array(1), shape: [1, 1] }),
    // @ts-expect-error: nor has it c128
    gpu.qr({ ...a, dtype: "c128" }),
    // @ts-expect-error: a reduction needs its operation
    gpu.reduce(a, 1, {}),
    // @ts-expect-error: factors are no sparse matrix
    gpu.spmm(await gpu.factor(a), a),
    // @ts-expect-error: the handle is not public
    kept.handle,
  ];
}
