// What the two WebAssembly modules export. The build maps these names to their bindings.

declare module "manymat-wasm" {
  export default function load(options: { module_or_path: unknown }): Promise<unknown>;

  export function open(
    lowPower: boolean,
    offer: (device: GPUDevice, label: string, code: string) => boolean,
  ): Promise<{ backend: Backend; device: GPUDevice }>;

  export function wgsl(routine: string, options: unknown): string;

  export interface Backend {
    call(routine: string, arrays: unknown[], options: unknown): Call;
    free(): void;
  }

  export interface Call {
    readonly keep: boolean;
    run(): Record<string, Handle>;
    free(): void;
  }

  export interface Handle {
    share(): Handle;
    dtype(): "f32" | "c64" | "i32" | "u32";
    shape(): number[];
    read<T = Float32Array>(): Promise<{ data: T; shape: number[]; dtype?: "c64" }>;
    /** Only in the package's module, as is `buffer`. */
    accepted(): Promise<void>;
    buffer(): GPUBuffer;
    free(): void;
  }
}

declare module "manymat-tools-wasm" {
  import type { Backend } from "manymat-wasm";

  type Numbers = Float32Array | Float64Array | Int32Array | Uint32Array;

  /** LAPACK's test ratios of each member, which pass if both are under the limit. */
  export interface Ratios {
    residual: Float64Array;
    orthogonality: Float64Array;
    limit: number;
    /** Whether the routine takes A to be symmetric. */
    isSymmetric: boolean;
  }

  export default function load(options: { module_or_path: unknown }): Promise<unknown>;
  export function cpu(): Backend;
  export function readFile(bytes: Uint8Array): { data: Numbers; shape: number[] };
  export function writeNpy(array: object): Uint8Array<ArrayBuffer>;
  export function ratios(
    routine: string,
    arrays: unknown[],
    options: object,
    results: object,
  ): Ratios | undefined;
  export function failure(routine: string, status: number): string | undefined;

  export class Tree {
    constructor(coordinates: Float32Array);
    nearest(coordinates: Float32Array, k: number): Uint32Array;
    free(): void;
  }
}
