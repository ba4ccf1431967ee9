// The table of accuracy cases.

import type { NdArray } from "manymat";
import { hardCall, hardCases, judgeHardCall } from "manymat-cpu-wasm";
import { array, matrices, offsetsOf, random, randomSymmetric, vector } from "../arrays.js";
import { runOn } from "../run.js";
import { close, EPSILON, equal, hasShape, type Probe, refused, sameBits } from "./probe.js";

export interface Case {
  group: string;
  name: string;
  /** Throws if the GPU is wrong. */
  run(probe: Probe): Promise<unknown>;
}

/** LAPACK's bound on the error of an eigenvalue of an n×n matrix of this norm. */
const eigenvalueBound = (n: number, norm: number) => 50 * n * EPSILON * norm;
const ones = (length: number) => vector(new Float32Array(length).fill(1));
const diagonal = (n: number, value: number) => matrices([1, n, n], (i, j) => (i === j ? value : 0));
const twoOneOneTwo = (count: number) => matrices([count, 2, 2], (i, j) => (i === j ? 2 : 1));

function group(group: string, cases: Record<string, Case["run"]>): Case[] {
  return Object.entries(cases).map(([name, run]) => ({ group, name, run }));
}

/** The library's cases, which `manymat selftest` runs too, and then the package's own. */
export function allCases(): Case[] {
  const shared = hardCases().map((names, index) => ({
    ...names,
    async run(t: Probe) {
      t.closest = judgeHardCall(index, await runOn(t.gpu, hardCall(index)));
    },
  }));
  return [...shared, ...OWN];
}

const OWN: Case[] = [
  ...group("Batches and calls", {
    async "Forming Q with no wait after the factors"(t) {
      for (const n of [16, 32, 64]) {
        for (const { q, r } of await Promise.all(
          Array.from({ length: 6 }, () => t.passes("qr", diagonal(n, 2))),
        )) {
          equal("Q", q, diagonal(n, 1).data);
          equal("R", r, diagonal(n, 2).data);
        }
      }
    },
    async "Three members with a NaN among 1,000"({ gpu }) {
      const [clean, withNan, bad] = [
        randomSymmetric(1000, 8),
        randomSymmetric(1000, 8),
        [1, 500, 999],
      ];
      for (const member of bad) withNan.data[64 * member + 9] = NaN;
      const orNaN =
        ({ data }: NdArray) =>
        (at: number) =>
          bad.includes(Math.floor(at / (data.length / 1000))) ? NaN : data[at];
      const [eigen, qr] = [await gpu.eigh(withNan), await gpu.qr(withNan)];
      for (const { status } of [eigen, qr])
        equal("the status", status, (member) => (bad.includes(member) ? -1 : 0));
      equal("the vectors", eigen.vectors, orNaN((await gpu.eigh(clean)).vectors));
      equal("Q", qr.q, orNaN((await gpu.qr(clean)).q));
    },
    async "NaN and infinity, by their bits"({ gpu }) {
      const odd = new Float32Array(Uint32Array.of(0x7fc00000, 0xffc00001, 0x7f800000).buffer);
      const a = twoOneOneTwo(3);
      for (let member = 0; member < 3; member++)
        a.data.set(odd.subarray(member, member + 1), 4 * member);
      for (const { status } of [await gpu.eigh(a), await gpu.qr(a)])
        equal("the status", status, [-1, -1, -1]);
      const reduced = { sum: Infinity, max: Infinity, min: 1 };
      for (const op of ["sum", "max", "min"] as const) {
        equal(`the ${op}`, (await gpu.reduce(vector(a.data), 4, { op })).result, [
          NaN,
          NaN,
          reduced[op],
        ]);
      }
    },
    async "State left by earlier calls"(t) {
      const first = new Map();
      for (const count of [300, 7, 1000, 7, 300]) {
        const results = await t.passes("eigh", twoOneOneTwo(count));
        close("the values", results.values, (at) => (at % 2 ? 3 : 1), eigenvalueBound(2, 3));
        if (first.has(count)) sameBits("of an equal call", results, first.get(count));
        first.set(count, results);
      }
    },
    async "Calls that overlap, or fail"(t) {
      const batches = [1, 2, 3].map((count) => random(100 * count, 4, 4));
      const calls = batches.map((a) => t.passes("qr", a));
      const failing = Array.from({ length: 1000 }, () =>
        refused("a 2×3 eigh", t.gpu.eigh(random(1, 2, 3)), "input"),
      );
      await Promise.all([...calls, ...failing]);
      await t.passes("qr", batches[0]);
    },
    async "More than 65,535 workgroups"({ gpu }) {
      // Each value tells its member from any other that is a multiple of the limit away.
      const [count, entry] = [4_200_001, (member: number) => 1 + (member % 9973)];
      const a = matrices([count, 1, 1], (_i, _j, member) => entry(member));
      const { values, status } = await gpu.eigh(a, { valuesOnly: true });
      hasShape("the values", values, [count, 1]);
      equal("the values", values, entry);
      equal("the status", status, () => 0);
    },
    async "Empty shapes"(t) {
      for (const [count, n] of [
        [0, 4],
        [5, 0],
      ]) {
        hasShape("Q", (await t.passes("qr", array([count, n, n], []))).q, [count, n, n]);
        hasShape("the values", (await t.passes("eigh", array([count, n, n], []))).values, [
          count,
          n,
        ]);
      }
    },
  }),

  ...group("Long and sparse rows", {
    async "Sparse rows of 0 to 2,053 entries, up to 64 wide"({ gpu }) {
      const lengths = [2053, 3, 0, 700, 3, 2053, 5, 129];
      const offsets = offsetsOf(lengths);
      const columns = vector(new Uint32Array(offsets.data[8]).map((_, at) => at % 50));
      const a = await gpu.sparse({ shape: [8, 50], offsets, columns }, ones(offsets.data[8]));
      for (const width of [1, 64]) {
        const b = { data: matrices([1, 50, width], (_i, j) => j + 1).data, shape: [50, width] };
        const sums = matrices([1, 8, width], (i, j) => lengths[i] * (j + 1));
        equal(`the product of width ${width}`, (await gpu.spmm(a, b)).c, sums.data);
      }
      a.destroy();
    },
    async "Repeated, unsorted indices"({ gpu }) {
      const indices = vector(Uint32Array.of(1, 0, 1, 1));
      equal(
        "the sum",
        (await gpu.reduce(array([2], [1, 10]), 4, { op: "sum", indices })).result,
        [31],
      );
    },
    async "2²⁴ + 3 segments"({ gpu }) {
      const count = 2 ** 24 + 3;
      const offsets = vector(new Uint32Array(count + 1).map((_, at) => at));
      const { result } = await gpu.reduce(ones(count), offsets, { op: "sum" });
      hasShape("the sums", result, [count]);
      equal("the sums", result, () => 1);
    },
    async "One segment of 20,000,000"({ gpu }) {
      const values = vector(new Float32Array(20e6).fill(0.25));
      equal("the sum", (await gpu.reduce(values, offsetsOf([20e6]), { op: "sum" })).result, [5e6]);
    },
    async "The same bits in 100 runs"({ gpu }) {
      const values = vector(new Float32Array(100_000).map((_, at) => [3e7, 1, -3e7, 1][at % 4]));
      const sum = async () => ({
        ...(await gpu.reduce(values, offsetsOf([100_000]), { op: "sum" })),
      });
      const first = await sum();
      // The bound of pairwise summation over serial runs of 16.
      close("the sum", first.result, [50_000], (16 + Math.log2(1e5)) * EPSILON * 1.5e12);
      for (let run = 1; run < 100; run++) sameBits(`in run ${run}`, await sum(), first);
    },
  }),
];
