// The options and results of each routine. Later versions may add to both.

import type { Elements, NdArray, Output } from "./array.js";

export interface RoutineOptions<Keep extends boolean = boolean> {
  /** Leaves the results on the GPU, as `GpuArray`s. The call then does not wait for its kernels. */
  keep?: Keep;
}

export type QrMode = "reduced" | "complete" | "r";

export interface QrOptions<Keep extends boolean = boolean, Mode extends QrMode = QrMode>
  extends RoutineOptions<Keep> {
  /**
   * With k = min(m, n): Q of m×k and R of k×n (`reduced`, the default), Q of m×m and R of m×n
   * (`complete`), or R of k×n alone (`r`).
   */
  mode?: Mode;
}

export interface QrResult<Keep extends boolean = false, Mode extends QrMode = "reduced"> {
  q: Mode extends "r" ? undefined : Output<Float32Array, Keep>;
  r: Output<Float32Array, Keep>;
  /** In the batch's shape: 0 is success, −1 a NaN or an infinity in the input, −2 overflow. */
  status: Output<Int32Array, Keep>;
}

export interface EighOptions<Keep extends boolean = boolean, ValuesOnly extends boolean = boolean>
  extends RoutineOptions<Keep> {
  /** Leaves out the vectors, which is faster. */
  valuesOnly?: ValuesOnly;
  /** Reads the upper triangle instead of the lower. */
  upper?: boolean;
  /** `auto`, the default, is Jacobi in this version. */
  method?: "auto" | "jacobi";
  /** Jacobi stops once every |a_pq| ≤ tol·√|a_pp·a_qq|. The default is the machine epsilon. */
  tol?: number;
  /** Jacobi gives up, with status 1, after this many sweeps. The default is 100, the most 500. */
  maxSweeps?: number;
}

export interface EighResult<Keep extends boolean = false, ValuesOnly extends boolean = false> {
  /** Shape (…, n), ascending. */
  values: Output<Float32Array, Keep>;
  /** Shape (…, n, n): column j is the unit eigenvector of value j. */
  vectors: ValuesOnly extends true ? undefined : Output<Float32Array, Keep>;
  /** As for `qr`, and 1 for no convergence. */
  status: Output<Int32Array, Keep>;
}

/** Whole numbers from 0 on, of any element type. */
export type Indices = NdArray<Elements | Float64Array>;

/** Offsets, so that segment s is the rows from entry s up to entry s + 1; or a length for all. */
export type Segments = Indices | number;

export interface SegmentOptions<Keep extends boolean = boolean> extends RoutineOptions<Keep> {
  /** Cuts these into segments instead, each standing for the row that it names. Any shape will do. */
  indices?: Indices;
}

export type ReduceOp = "sum" | "prod" | "min" | "max" | "mean" | "argmin" | "argmax";

export interface ReduceOptions<Keep extends boolean = boolean, Op extends ReduceOp = ReduceOp>
  extends SegmentOptions<Keep> {
  op: Op;
}

export interface ReduceResult<
  T extends Elements = Float32Array,
  Keep extends boolean = false,
  Op extends ReduceOp = "sum",
> {
  /** Shape (segments) or (segments, k). An index is a row of the whole array, or −1 for none. */
  result: Output<Op extends "argmin" | "argmax" ? Int32Array : T, Keep>;
}

export interface CovarianceOptions<Keep extends boolean = boolean> extends SegmentOptions<Keep> {
  /** Divides by a segment's length less this. The default is 1. */
  ddof?: number;
}

export interface CovarianceResult<Keep extends boolean = false> {
  /** Shape (segments, k). */
  means: Output<Float32Array, Keep>;
  /** Shape (segments, k, k), exactly symmetric. NaN for a segment of at most `ddof` rows. */
  matrices: Output<Float32Array, Keep>;
}
