import { type Backend, type Call, open } from "manymat-wasm";
import { type Elements, GpuArray, type Input, type NdArray } from "./array.js";
import { Compiler } from "./compiler.js";
import { DenseRoutines, type KabschResult } from "./dense.js";
import { checkOptions, ManymatError, translated } from "./error.js";
import { loaded } from "./init.js";
import { Prepared } from "./prepared.js";
import type * as R from "./routines.js";

export interface GpuOptions {
  /** Which adapter to ask for, where there are two. The default is `high-performance`. */
  powerPreference?: "high-performance" | "low-power";
}

/** A WebGPU device with its compiled kernels. After an error it still works, unless it is lost. */
export class Gpu extends DenseRoutines {
  /** The device, with WebGPU's default limits. Draw on it to use a `GpuArray`'s buffer. */
  readonly device: GPUDevice;
  readonly #backend: Backend;
  readonly #compiler: Compiler;
  /** Why the device is gone, once it is. */
  #gone: string | undefined;

  private constructor(device: GPUDevice, backend: Backend, compiler: Compiler) {
    super();
    this.device = device;
    this.#backend = backend;
    this.#compiler = compiler;
    device.lost.then(({ reason, message }) => {
      this.#gone ??= `the GPU device was lost (${message.trim() || reason})`;
    });
  }

  /** Opens a device, in a page or a dedicated worker. Call `init` first. */
  static async create(options: GpuOptions = {}): Promise<Gpu> {
    checkOptions(options, "Gpu.create", ["powerPreference"]);
    const { powerPreference = "high-performance" } = options;
    if (powerPreference !== "high-performance" && powerPreference !== "low-power") {
      throw new ManymatError("input", 'powerPreference must be "high-performance" or "low-power"');
    }
    await loaded();
    checkWebGpu();
    const compiler = new Compiler();
    try {
      const { device, backend } = await open(powerPreference === "low-power", compiler.offer);
      // An upload cannot wait for a kernel, so the one that it needs is compiled here.
      const first = { data: new Float32Array(1), shape: [1] };
      await compiler.complete(() => backend.call("upload", [first], {}).free());
      return new Gpu(device, backend, compiler);
    } catch (error) {
      throw translated(error);
    }
  }

  /** Copies an array to the GPU, so that several calls can use one copy of it. */
  async upload<T extends Elements>(array: NdArray<T>): Promise<GpuArray<T>> {
    return (await this.run<{ array: GpuArray<T> }>("upload", [array], { keep: true })).array;
  }

  /** Factors each matrix once, for many calls of `solve`. A failure shows in their statuses. */
  factor(a: Input, options?: R.FactorOptions): Promise<Prepared<"factors">> {
    return this.#prepare("factors", "factor", [a], options);
  }

  /**
   * Prepares a sparse matrix for many calls of `spmm`. It has a value for each entry of the pattern,
   * in the same order. An earlier matrix lends its pattern, transposed or not, to new values.
   */
  sparse(
    pattern: R.SparsePattern | Prepared<"sparse">,
    values: Input,
    options?: R.SparseOptions,
  ): Promise<Prepared<"sparse">> {
    return this.#prepare("sparse", "sparse", [pattern, values], options);
  }

  /** A·B, or α·A·B + β·C, for a sparse m×n A and a B of shape (n) or (n, k). */
  spmm<Keep extends boolean = false>(
    a: Prepared<"sparse">,
    b: Input,
    options?: R.SpmmOptions<Keep>,
  ): Promise<R.SpmmResult<Keep>> {
    return this.run("spmm", [a, b, options?.c], options);
  }

  /** Reduces each segment of values of shape (N) or (N, k), each column by itself. */
  reduce<T extends Elements, Op extends R.ReduceOp, Keep extends boolean = false>(
    values: Input<T>,
    segments: R.Segments,
    options: R.ReduceOptions<Keep, Op>,
  ): Promise<R.ReduceResult<T, Keep, Op>> {
    return this.run("reduce", [values, segments], options);
  }

  /** The mean and the covariance of each segment of rows of shape (N, k). */
  covariance<Keep extends boolean = false>(
    rows: Input,
    segments: R.Segments,
    options?: R.CovarianceOptions<Keep>,
  ): Promise<R.CovarianceResult<Keep>> {
    return this.run("covariance", [rows, segments], options);
  }

  /** As `kabsch`, for each segment of points of shape (N, d), and of any weights of shape (N). */
  kabschSegments<Keep extends boolean = false>(
    source: Input,
    target: Input,
    segments: R.Segments,
    weights?: Input,
    options?: R.SegmentOptions<Keep>,
  ): Promise<KabschResult<Keep>> {
    return this.run("kabschSegments", [source, target, segments, weights], options);
  }

  /** Destroys the device, with every array on it. Later calls fail. */
  destroy(): void {
    this.#gone ??= "this Gpu was destroyed";
    this.device.destroy();
  }

  readonly #checkDevice = (): void => {
    if (this.#gone)
      throw new ManymatError("device", `${this.#gone}: make a new one with Gpu.create()`);
  };

  async #prepare<Kind extends "factors" | "sparse">(
    kind: Kind,
    routine: string,
    arrays: unknown[],
    options: unknown,
  ): Promise<Prepared<Kind>> {
    const { prepared } = await this.run<{ prepared: GpuArray }>(routine, arrays, options, true);
    return Prepared.of(kind, prepared);
  }

  /** @internal Runs a call that rust/routines.rs knows. */
  protected override async run<Result>(
    routine: string,
    arrays: unknown[],
    options: unknown,
    alwaysKeep = false,
  ): Promise<Result> {
    let call: Call | undefined;
    let unwanted: GpuArray<Elements>[] = [];
    try {
      this.#checkDevice();
      call = this.#backend.call(routine, shares(arrays), options);
      const handles = await this.#compiler.complete(call.run.bind(call));
      const names = Object.keys(handles);
      const results = Object.values(handles).map((made) => GpuArray.of(made, this.#checkDevice));
      unwanted = results;
      const keep = alwaysKeep || call.keep;
      const finished = await Promise.all(
        results.map((array) => (keep ? array.handle.accepted().then(() => array) : array.read())),
      );
      // A lost device accepts anything.
      this.#checkDevice();
      if (keep) unwanted = [];
      return Object.fromEntries(names.map((name, at) => [name, finished[at]])) as Result;
    } catch (error) {
      this.#checkDevice();
      throw translated(error);
    } finally {
      call?.free();
      for (const array of unwanted) array.destroy();
    }
  }
}

/** The arguments, with a share of its own for the call in place of each that is on the GPU. */
function shares(arrays: unknown[]): unknown[] {
  // A destroyed array throws, and must do so before any share is made.
  const handles = arrays
    .map((array) => (array instanceof Prepared ? array.carrier : array))
    .map((array) => (array instanceof GpuArray ? array.handle : undefined));
  return arrays.map((array, at) => handles[at]?.share() ?? array);
}

function checkWebGpu(): void {
  const missing = (why: string) => new ManymatError("device", why);
  if (globalThis.isSecureContext === false) {
    throw missing("WebGPU needs a secure page: serve it over https, or from localhost");
  }
  if (!globalThis.navigator?.gpu) {
    throw missing(
      "this browser has no WebGPU: use a current one, or turn WebGPU on in its settings",
    );
  }
  if (!("Window" in globalThis || "DedicatedWorkerGlobalScope" in globalThis)) {
    throw missing("manymat runs in a page or a dedicated worker, and this is neither");
  }
}
