// Makes the basis of a member that may be rank-deficient, by modified Gram-Schmidt with pivoting, and
// puts the identity in the place of its R.
//
// The pivot is the longest column in the matrix's own units, so a dependent column is made of longer ones
// alone, and rounding errors cannot tie it to one of much smaller units. A column is dependent once R·z is
// within the cutoff of the largest term that it is the sum of. Dependent columns are the last pivots.

// The keys by which columns are chosen. Those of two phases are in use at once, and a third row of `keys`
// lists the pivots.
const CLOSED = 0i;
const DEPENDENT = 1i;

// Records the sum of squares of a column in the range, and gives its key.
fn classify(index: u32, j: u32, squares: T, largest_term: T) -> i32 {
    let n = params.order;
    let cutoff = from_word(params.cutoff);
    if (squares > cutoff * cutoff * largest_term) {
        put_basis(index, 2u * n, j, from_real(squares));
        return (1i << 20u) + i32(magnitude(squares) >> (FRACTION - 8u)) - 512i * column_shift(index, j);
    }
    var null_squares = T(0);
    for (var i = 0u; i < n; i++) {
        let entry = shifted_entry(get_basis(index, n + i, j), column_shift(index, i) - column_shift(index, j));
        null_squares += squared(entry);
        put_basis(index, n + i, j, entry);
    }
    put_basis(index, 2u * n, j, from_real(null_squares));
    return DEPENDENT;
}

fn set_up(index: u32, j: u32) -> i32 {
    let n = params.order;
    var squares = T(0);
    for (var i = 0u; i < n; i++) {
        var entry = E(0);
        if (i <= j) {
            entry = get_r(index, i, j);
            put_r(index, i, j, from_real(T(i == j)));
        }
        squares += squared(entry);
        put_basis(index, i, j, entry);
        put_basis(index, n + i, j, from_real(T(i == j)));
    }
    put_basis(index, 2u * n + 1u, j, from_real(squares));
    return classify(index, j, squares, squares);
}

// Makes the half of column j that begins at row `top` orthogonal to the pivot's.
fn project(index: u32, pivot: u32, j: u32, top: u32) -> i32 {
    let n = params.order;
    var projection = E(0);
    for (var i = top; i < top + n; i++) { projection = plus_times(projection, conj(get_basis(index, i, pivot)), get_basis(index, i, j)); }
    let step = projection / re(get_basis(index, 2u * n, pivot));
    var squares = vec2(T(0));
    var largest_term = T(0);
    for (var i = 0u; i < n; i++) {
        let upper = minus_times(get_basis(index, i, j), step, get_basis(index, i, pivot));
        let lower = minus_times(get_basis(index, n + i, j), step, get_basis(index, n + i, pivot));
        put_basis(index, i, j, upper);
        put_basis(index, n + i, j, lower);
        squares += vec2(squared(upper), squared(lower));
        largest_term = max(largest_term, squared(lower) * re(get_basis(index, 2u * n + 1u, i)));
    }
    if (top == 0u) { return classify(index, j, squares.x, largest_term); }
    put_basis(index, 2u * n, j, from_real(squares.y));
    return DEPENDENT;
}

// Phase 0 sets the basis up, and phase k + 1 projects pivot k out of the columns that are still open. This takes the columns
// first, first + stride, …
fn take_phase(index: u32, first: u32, stride: u32, phase: u32) {
    let n = params.order;
    var pivot = 0u;
    var best = CLOSED;
    for (var j = 0u; j < select(n, 0u, phase == 0u); j++) {
        let key = get_keys(index, phase & 1u, j);
        pivot = select(pivot, j, key > best);
        best = max(best, key);
    }
    if (first == 0u && phase > 0u) {
        put_keys(index, 2u, phase - 1u, i32(pivot));
        raise_matrix(index, 0u, NULLITY, select(0u, n + 1u - phase, best == DEPENDENT));
    }
    for (var j = first; j < n; j += stride) {
        var key = CLOSED;
        if (phase == 0u) {
            key = set_up(index, j);
        } else if (j != pivot) {
            key = get_keys(index, phase & 1u, j);
            if (key > DEPENDENT || key == best) { key = project(index, pivot, j, select(0u, n, key == DEPENDENT)); }
        }
        put_keys(index, ~phase & 1u, j, key);
    }
}
