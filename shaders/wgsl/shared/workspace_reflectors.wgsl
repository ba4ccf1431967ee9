// Householder reflections of the workspace's columns.

#include "shared/range.wgsl"
#include "shared/reflector.wgsl"

// Makes the reflector that clears the `rows` of a column below the first, and gives its τ (larfg). β takes the
// place of the first entry, and the vector that of the others.
fn make_reflector(rows: vec2u, column: u32) -> E {
    var largest = 0u;
    for (var i = rows.x; i < rows.y; i++) { largest = max(largest, largest_part(entry_at(i, column))); }
    let shift = shift_to(0i, largest);
    var below = T(0);
    for (var i = rows.x + 1u; i < rows.y; i++) {
        let x = no_reassociate_entry(entry_at(i, column) * power_of_two(shift));
        below += squared(x);
    }
    let made = reflector(no_reassociate_entry(entry_at(rows.x, column) * power_of_two(shift)), below, guard_of(false));
    synchronise();
    for (var i = rows.x + own_lane; i < rows.y; i += LANES) {
        let x = times(no_reassociate_entry(entry_at(i, column) * power_of_two(shift)), made.scale);
        set_entry(i, column, select(x, from_real(made.beta * power_of_two(-shift)), i == rows.x));
    }
    synchronise();
    return made.tau;
}

// Multiplies those rows of column j by the adjoint of that reflector.
fn reflect_column(rows: vec2u, column: u32, tau: E, j: u32) {
    var sum = entry_at(rows.x, j);
    for (var i = rows.x + 1u; i < rows.y; i++) { sum = plus_times(sum, conj(entry_at(i, column)), entry_at(i, j)); }
    let step = times(conj(tau), sum);
    set_entry(rows.x, j, entry_at(rows.x, j) - step);
    for (var i = rows.x + 1u; i < rows.y; i++) { set_entry(i, j, minus_times(entry_at(i, j), step, entry_at(i, column))); }
}
