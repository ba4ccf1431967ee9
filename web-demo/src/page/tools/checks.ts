// How each routine's results are judged, for the workbench and the suite.

import type { NdArray } from "manymat";
import { checkEigh, checkQr, checkSolver, checkTwoSided, type Ratios } from "manymat-tools-wasm";
import { largest, size } from "../arrays.js";
import { onCpu, type Results } from "./wasm.js";

/** A call of the package. */
export interface Job {
  routine: string;
  arrays: unknown[];
  options: Record<string, unknown>;
}

/** For each member, its errors by name. With a limit they pass if they are under it. */
export interface Verdict {
  errors: Record<string, Float64Array>;
  limit?: number;
  /** What is odd about the input. */
  warning?: string;
}

type Checked = Ratios & Pick<Verdict, "warning">;

const solver = (a: NdArray, results: Results, { routine, arrays }: Job) =>
  checkSolver(routine, a, arrays[1], results);

const twoSided = (a: NdArray, results: Results, { routine, options }: Job) =>
  checkTwoSided(routine, a, results, options.upper === true);

/** The routines whose check also has a ratio of orthogonality. */
const ORTHOGONAL = ["qr", "eigh", "svd", "tridiagonal", "bidiagonal", "lstsq"];

/** The library's residual checks. Other routines are compared with the CPU back end. */
const RESIDUALS: Record<string, (a: NdArray, results: Results, job: Job) => Checked> = {
  qr: checkQr,
  eigh: (a, results, { options }) => ({
    ...checkEigh(a, results, options.upper === true),
    warning: asymmetry(a),
  }),
  svd: twoSided,
  tridiagonal: twoSided,
  bidiagonal: twoSided,
  cholesky: (a, results, job) => ({ ...solver(a, results, job), warning: asymmetry(a) }),
  lu: solver,
  inv: solver,
  solve: solver,
  solveSpd: solver,
  lstsq: solver,
};

export async function judge(job: Job, results: Results): Promise<Verdict> {
  const check = RESIDUALS[job.routine];
  if (!check) return compare(results, await onCpu(job.routine, job.arrays, job.options));
  const { limit, residual, orthogonality, warning } = check(job.arrays[0] as NdArray, results, job);
  // A member that failed has been reported as that already.
  for (const [member, status] of results.status.data.entries()) {
    if (status !== 0) residual[member] = orthogonality[member] = 0;
  }
  const errors: Verdict["errors"] = { residual };
  if (ORTHOGONAL.includes(job.routine)) errors.orthogonality = orthogonality;
  return { errors, limit, warning };
}

/** Each segment's largest difference, as a share of the largest entry of that result. */
function compare(results: Results, expected: Results): Verdict {
  const difference = new Float64Array(Object.values(expected)[0].shape[0]);
  for (const [name, { data }] of Object.entries(expected)) {
    const [width, unit] = [data.length / difference.length, largest(data) || 1];
    for (const [at, value] of results[name].data.entries()) {
      if (value === data[at] || Object.is(value, data[at])) continue;
      const segment = Math.floor(at / width);
      difference[segment] = Math.max(difference[segment], Math.abs(value - data[at]) / unit);
    }
  }
  return { errors: { difference } };
}

/** As in the command, a difference of 10⁻⁴ of the largest entry is past any rounding. */
function asymmetry({ data, shape }: NdArray): string | undefined {
  const n = shape[shape.length - 1];
  for (let member = 0; member < size(shape.slice(0, -2)); member++) {
    const a = data.subarray(member * n * n, (member + 1) * n * n);
    const limit = 1e-4 * largest(a);
    for (let i = 1; i < n; i++) {
      for (let j = 0; j < i; j++) {
        if (Math.abs(a[i * n + j] - a[j * n + i]) > limit) {
          return `Matrix ${member} is not symmetric at [${i}, ${j}]. Only one triangle is read.`;
        }
      }
    }
  }
  return undefined;
}
