// What the Jacobi kernels for whole matrices report.

// Writes a member's status and, if they are asked for, its statistics.
fn report(index: u32, code: i32, sweeps_run: u32, largest: u32, largest_off: u32) {
    put_status(index, 0u, 0u, 0u, code);
    if (params.statistics != 0u) {
        put_sweeps(index, 0u, 0u, 0u, sweeps_run);
        put_residuals(index, 0u, 0u, 0u, residual(largest, largest_off, code == NON_FINITE));
    }
}
