// How each routine's results are judged, for the workbench and the suite.

import type { NdArray } from "manymat";
import { checkEigh, checkQr, type Ratios } from "manymat-tools-wasm";
import { largest } from "../arrays.js";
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
}

/** The library's residual checks. Other routines are compared with the CPU back end. */
const RESIDUALS: Record<string, (a: NdArray, results: Results, job: Job) => Ratios> = {
  qr: checkQr,
  eigh: (a, results, { options }) => checkEigh(a, results, options.upper === true),
};

export async function judge(job: Job, results: Results): Promise<Verdict> {
  const check = RESIDUALS[job.routine];
  if (!check) return compare(results, await onCpu(job.routine, job.arrays, job.options));
  const { limit, residual, orthogonality } = check(job.arrays[0] as NdArray, results, job);
  // A member that failed has been reported as that already.
  for (const [member, status] of results.status.data.entries()) {
    if (status !== 0) residual[member] = orthogonality[member] = 0;
  }
  return { errors: { residual, orthogonality }, limit };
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
