import { wgsl as source } from "manymat-wasm";
import type * as D from "./dense.js";
import { translated } from "./error.js";
import { loaded } from "./init.js";
import type { RoutineOptions } from "./routines.js";

export interface WgslOptions {
  /** The side of the matrix, from 2 to 8. */
  size: number;
  /** The function's name. The default is the routine's and the size, as in `svd3`. */
  name?: string;
  /** The type of the entries. The default is `f32`. */
  dtype?: "f32" | "c64";
}

/** The routines that have a WGSL function, each with its own options. */
export interface WgslRoutines {
  eigh: D.EighOptions;
  svd: D.SvdOptions;
  polar: D.PolarOptions;
  qr: D.QrOptions;
  cholesky: RoutineOptions;
  lu: RoutineOptions;
  solve: RoutineOptions;
  inv: RoutineOptions;
  det: RoutineOptions;
}

/**
 * The source of a WGSL function that runs a routine on one small matrix, for a shader of yours. It
 * needs `init`, and no device.
 */
export async function wgsl<Routine extends keyof WgslRoutines>(
  routine: Routine,
  options: WgslOptions & Omit<WgslRoutines[Routine], "keep">,
): Promise<string> {
  await loaded();
  try {
    return source(String(routine), options);
  } catch (error) {
    throw translated(error);
  }
}
