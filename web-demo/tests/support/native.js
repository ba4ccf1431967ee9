// The native programs that the browser is compared with. `.ci/web` builds them.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../../..", import.meta.url));

/** Runs a program of cargo's debug folder, and returns what it prints. */
export function native(program, args) {
  const path = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug", program);
  if (!existsSync(path)) {
    throw new Error(`${path} is missing: run \`cargo build --workspace --bins --examples\``);
  }
  return execFileSync(path, args, { encoding: "utf8", stdio: "pipe" });
}
