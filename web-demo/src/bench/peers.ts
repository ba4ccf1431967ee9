// The package beside jax-js (eigh) and TensorFlow.js (qr), in one page. tests/benchmark.js runs it.

import * as jax from "@jax-js/jax";
import * as tf from "@tensorflow/tfjs-core";
import "@tensorflow/tfjs-backend-webgpu";
import init, { Gpu, type NdArray } from "manymat";
import { adapterName } from "../page/adapter.js";
import { random, randomSymmetric, worst } from "../page/arrays.js";
import { onGpu } from "../page/run.js";
import { judge } from "../page/tools/checks.js";
import { loadTools, type Results } from "../page/tools/wasm.js";

await Promise.all([init(), loadTools()]);
if (!(await jax.init("webgpu")).includes("webgpu") || !(await tf.setBackend("webgpu"))) {
  throw new Error("a peer has no WebGPU back end");
}
jax.defaultDevice("webgpu");
const gpu = await Gpu.create();
const jaxEigh = jax.jit((a: jax.Array) => jax.numpy.linalg.eigh(a, { symmetrizeInput: false }));

/** Each goes from a host array to host arrays, on WebGPU with its default settings. */
const PEERS = {
  eigh: {
    name: "jax-js",
    input: randomSymmetric,
    async run({ data, shape }: NdArray): Promise<Results> {
      const read = async (array: jax.Array) => ({
        shape: array.shape,
        data: (await array.data()) as Float32Array,
      });
      const results = jaxEigh(
        jax.numpy.array(data as Float32Array<ArrayBuffer>, { shape: [...shape] }),
      );
      const [values, vectors] = await Promise.all(results.map(read));
      return { values, vectors };
    },
  },
  qr: {
    name: "TensorFlow.js",
    input: (count: number, n: number) => random(count, n, n),
    async run({ data, shape }: NdArray): Promise<Results> {
      const read = async (tensor: tf.Tensor) => ({
        shape: tensor.shape,
        data: await tensor.data<"float32">(),
      });
      const results = tf.tidy(() => tf.linalg.qr(tf.tensor(data, [...shape])));
      const [q, r] = await Promise.all(results.map(read));
      tf.dispose(results);
      return { q, r };
    },
  },
};

export const adapter = adapterName(gpu.device.adapterInfo);

/** For us and then the peer: the median time in milliseconds, and the worst test ratio. */
export async function compare(
  routine: keyof typeof PEERS,
  n: number,
  count: number,
  rounds: number,
) {
  const peer = PEERS[routine];
  const a = peer.input(count, n);
  const job = { routine, arrays: [a], options: {} };
  const sides = [() => onGpu(gpu, job), () => peer.run(a)].map((run) => ({
    run,
    times: [] as number[],
    ratio: NaN,
    limit: NaN,
  }));
  // The first run compiles, and is the one that is checked. Every member is judged.
  const status = { data: new Int32Array(count), shape: [count] };
  for (const side of sides) {
    const { errors, limit = NaN } = await judge(job, { ...(await side.run()), status });
    Object.assign(side, { limit, ratio: worst(Object.values(errors).map(worst)) });
  }
  for (let round = 0; round < rounds; round++) {
    for (const { run, times } of sides) {
      const start = performance.now();
      await run();
      times.push(performance.now() - start);
    }
  }
  const [ours, theirs] = sides.map(({ times, ratio, limit }) => ({
    ms: times.sort((a, b) => a - b)[rounds >> 1],
    ratio,
    limit,
  }));
  return { peer: peer.name, ours, theirs };
}
