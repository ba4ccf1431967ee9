// The solution of least norm of R·x = c in the sense of least squares, or of Rᴴ·y = b for the adjoint. It
// also undoes the scaling of R's columns, which is all that a member of full rank needs: its triangular
// solve comes before this kernel, or for the adjoint after it.
//
// Step k takes column k of the basis, or a singular triplet; the adjoint takes them in reverse. A last step
// writes the result. `unknowns` has an entry for each column of the matrix and `terms` one for each row of
// R. Both carry a shift, which is recorded in the place of their column's range.
//
// A lane owns one right-hand side. If that is the only one of a pending member, and one dispatch takes all steps, it also
// `reports` the rank and the status, and for a few columns it `makes_basis` first.

#include "shared/basis.wgsl"
#if makes_basis
#include "shared/gram_schmidt.wgsl"
#endif

var<private> index: u32;
var<private> j: u32;

// Halves of column k of the basis, and the factors that go with them.
#if singular
fn pivot_of(k: u32) -> u32 { return k; }
fn upper(i: u32, pivot: u32) -> E { return get_u(index, i, pivot); }
fn lower(i: u32, pivot: u32) -> E { return get_v(index, i, pivot) / get_values(index, 0u, pivot); }
fn squares_of(pivot: u32) -> T { return T(1); }
#else
fn pivot_of(k: u32) -> u32 { return u32(get_keys(index, 2u, k)); }
fn upper(i: u32, pivot: u32) -> E { return get_basis(index, i, pivot); }
fn lower(i: u32, pivot: u32) -> E { return get_basis(index, params.order + i, pivot); }
fn squares_of(pivot: u32) -> T { return re(get_basis(index, 2u * params.order, pivot)); }
#endif

// Takes the unknowns, which carry `shift`, to the size for reflections, and gives the shift that they carry
// then. If they are `weighted`, each is also shifted as its column was.
fn rescale(shift: i32, weighted: bool) -> i32 {
    var highest = -8 * BIAS;
    var lowest = 8 * BIAS;
    for (var i = 0u; i < params.order; i++) {
        let entry = get_unknowns(index, i, j);
        let exponent = exponent_of(largest_part(entry)) + select(0i, column_shift(index, i), weighted) - shift;
        highest = select(max(highest, exponent), highest, is_zero(entry));
        lowest = select(min(lowest, exponent), lowest, is_zero(entry));
    }
    let next = max(REFLECTED - highest, min(1 - BIAS - lowest, 0i));
    for (var i = 0u; i < params.order; i++) {
        let entry = get_unknowns(index, i, j);
        let by = select(0i, column_shift(index, i), weighted) - shift + next;
        put_unknowns(index, i, j, select(shifted_entry(entry, by), E(0), is_zero(entry)));
    }
    return next;
}

// Takes a null vector out of the unknowns.
fn null_step(pivot: u32) {
#if not singular
    var projection = E(0);
    for (var i = 0u; i < params.order; i++) { projection = plus_times(projection, conj(lower(i, pivot)), get_unknowns(index, i, j)); }
    let step = projection / squares_of(pivot);
    for (var i = 0u; i < params.order; i++) { put_unknowns(index, i, j, minus_times(get_unknowns(index, i, j), step, lower(i, pivot))); }
#if adjoint
    // No later step has a share in this entry, which might overflow as it is weighted.
    put_unknowns(index, pivot, j, E(0));
#endif
#endif
}

fn range_step(pivot: u32) {
    var projection = E(0);
    for (var i = 0u; i < params.order; i++) {
        projection = minus_times(projection, conj(upper(i, pivot)), get_terms(index, i, j));
#if adjoint
        projection = plus_times(projection, conj(lower(i, pivot)), get_unknowns(index, i, j));
#endif
    }
#if adjoint
    // There is room to divide by the length of a short column, but not by its square.
    let shift = unit_shift(magnitude(squares_of(pivot))) / 2;
    let step = projection / shifted(squares_of(pivot), shift);
    for (var i = 0u; i < params.order; i++) {
        put_terms(index, i, j, plus_times(get_terms(index, i, j), step, shifted_entry(upper(i, pivot), shift)));
    }
#else
    let step = projection / squares_of(pivot);
    for (var i = 0u; i < params.order; i++) {
        put_terms(index, i, j, plus_times(get_terms(index, i, j), step, upper(i, pivot)));
        put_unknowns(index, i, j, minus_times(get_unknowns(index, i, j), step, lower(i, pivot)));
    }
#endif
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    index = item_of(group, lane) / params.columns;
    j = item_of(group, lane) % params.columns;
    if (index >= params.count{{ " || get_rank(index, 0u, 0u) != PENDING" if pending }}) { return; }
    let n = params.order;
    let word = OWN + 2u * j;
    var non_finite = get_matrix(index, 0u, FAILURE) != 0u;
    let has_basis = {{ "true" if singular else "get_matrix(index, 0u, MAY_BE_DEFICIENT) != 0u" }} && !non_finite;
#if makes_basis
    for (var phase = 0u; phase < select(0u, n + 1u, has_basis); phase++) { take_phase(index, 0u, 1u, phase); }
#endif
    let rank = n - get_matrix(index, 0u, NULLITY);
    var shift = i32(get_state(index, 0u, word));
#if adjoint
    if (params.first == 0u) {
        for (var i = 0u; i < n; i++) {
            let entry = get_b(index, i, j);
            non_finite = non_finite || largest_part(entry) >= INFINITE;
            put_unknowns(index, i, j, entry);
            if (has_basis) { put_terms(index, i, j, E(0)); }
        }
        raise_state(index, 0u, FAILURE, select(0u, NON_FINITE_INPUT, non_finite));
        shift = rescale(0i, !has_basis);
    }
    for (var step = params.first; step < select(0u, params.end, has_basis); step++) {
        if (step == n - rank) { shift = rescale(shift, true); }
        if (step < n - rank) {
            null_step(pivot_of(n - 1u - step));
        } else if (step < n) {
            range_step(pivot_of(n - 1u - step));
        } else {
            for (var i = 0u; i < n; i++) { put_unknowns(index, i, j, get_terms(index, i, j)); }
        }
    }
#else
    non_finite = non_finite || get_state(index, 0u, FAILURE) != 0u;
    if (params.first == 0u) {
        shift = reflected_shift(get_state(index, 0u, word), get_state(index, 0u, word + 1u));
        for (var i = 0u; i < select(0u, n, has_basis); i++) { put_unknowns(index, i, j, E(0)); }
    }
    for (var step = params.first; step < select(0u, params.end, has_basis); step++) {
        if (step == rank) { shift = rescale(shift, true); }
        if (step < rank) {
            range_step(pivot_of(step));
        } else if (step < n) {
            null_step(pivot_of(step));
        }
    }
    var peak = 0u;
    for (var i = 0u; i < select(0u, n, params.end > n); i++) {
        var entry = E(nan());
        if (has_basis && !non_finite) {
            entry = shifted_entry(get_unknowns(index, i, j), -shift);
        } else if (!non_finite) {
            entry = shifted_entry(get_terms(index, i, j), column_shift(index, i) - shift);
        }
        peak = max(peak, largest_part(entry));
        put_x(index, i, j, entry);
    }
#if reports
    put_rank(index, 0u, 0u, select(i32(rank), 0i, non_finite));
    put_status(index, 0u, 0u, status_of(non_finite, peak >= INFINITE, 0i));
#else
    raise_state(index, 0u, PEAK, select(0u, peak, peak >= INFINITE));
#endif
#endif
#if not reports
    put_state(index, 0u, word, u32(shift));
#endif
}
