// Balances H (gebal). Z takes the permutation, and in its column N the exponent by which each row is scaled.

// Entry l of row i, or of column i.
fn along(is_column: bool, i: u32, l: u32) -> E {
    return h(select(i, l, is_column), select(l, i, is_column));
}

// Moves rows whose eigenvalue is their diagonal entry to the end, and such columns to the front. Gives the
// range of those that are left.
fn isolate() -> vec2u {
    var first = 0u;
    var end = N;
    for (var is_column = 0u; is_column < 2u;) {
        var own = 0u;
        for (var i = first + own_lane; i < end; i += LANES) {
            var l = first;
            while (l < end && (l == i || is_zero(along(is_column != 0u, i, l)))) { l++; }
            own = select(own, i + 1u, l == end);
        }
        let found = agreed_max(own);
        synchronise();
        if (found == 0u) {
            is_column++;
            continue;
        }
        let to = select(end - 1u, first, is_column != 0u);
        for (var i = own_lane; i < TOP + N; i += LANES) { swap_entries(vec2(i, found - 1u), vec2(i, to)); }
        synchronise();
        for (var j = own_lane; j < N; j += LANES) { swap_entries(vec2(TOP + found - 1u, j), vec2(TOP + to, j)); }
        synchronise();
        first += is_column;
        end -= 1u - is_column;
    }
    return vec2(first, end);
}

#if wanted != "Schur"
// Scales row and column i by powers of two, so that their largest entries are alike. Says whether it has. The
// diagonal is among those, so that it scales less.
fn equalise(i: u32) -> bool {
    var own = vec2(0u);
    for (var l = own_lane; l < N; l += LANES) { own = max(own, vec2(largest_part(h(i, l)), largest_part(h(l, i)))); }
    let row = agreed_max(own.x);
    let column = agreed_max(own.y);
    let shift = (exponent_of(row) - exponent_of(column)) / 2i;
    if (shift == 0i || min(row, column) < LEAST_NORMAL) { return false; }
    synchronise();
    for (var l = own_lane; l < N; l += LANES) {
        if (l != i) {
            set_h(l, i, h(l, i) * power_of_two(shift));
            set_h(i, l, h(i, l) * power_of_two(-shift));
        }
#if wanted == "Vectors"
        set_entry(l, N, entry_at(l, N) + entry_at(l, i) * T(shift));
#endif
    }
    synchronise();
    return true;
}
#endif

// Gives the largest magnitude in H. Schur vectors have to stay orthonormal, so for those it never `scales`.
fn balance(scales: bool) -> u32 {
    let rest = isolate();
#if wanted != "Schur"
    var changed = scales;
    for (var sweep = 0u; changed && sweep < 64u; sweep++) {
        changed = false;
        for (var i = rest.x; i < rest.y; i++) { changed |= equalise(i); }
    }
#endif
    var largest = 0u;
    for (var at = own_lane; at < N * N; at += LANES) { largest = max(largest, largest_part(h(at / N, at % N))); }
    synchronise();
    return agreed_max(largest);
}
