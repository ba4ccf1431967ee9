// Householder QR of a panel, in place (geqr2). shared/panel.wgsl says what a lane owns.

#include "shared/panel.wgsl"
#include "shared/reflector.wgsl"

// For each team and column: its product with the pivot column below row k, and its entry in row k.
var<workgroup> wg_sums: array<array<vec2<T>, WIDTH>, TEAMS>;

fn survey(k: u32) {
    publish_column(k);
    workgroupBarrier(); // Column k is published, and step k − 1 has read the sums.
    take_column();
    var sums = vec4<T>();
#for r in range(height)
    sums[{{ r % 4 }}] += v[{{ r }}] * a[{{ r }}];
#endfor
    wg_sums[team][column] = vec2((sums.x + sums.y) + (sums.z + sums.w), diagonal_row(k));
    workgroupBarrier(); // The sums are published, and the column has been taken.
}

fn total(j: u32) -> vec2<T> {
    var sums = vec2<T>();
    for (var other = 0u; other < TEAMS; other++) { sums += wg_sums[other][j]; }
    return sums;
}

fn advance(k: u32) {
    let own = total(column);
    let pivot = total(k);
    let h = reflector(pivot.y, pivot.x, guard_of(false));
    let step = select(T(0), h.gamma * (h.head * own.y + own.x), column > k);
#for r in range(height)
    a[{{ r }}] += step * v[{{ r }}];
#endfor
    set_diagonal_row(k, select(own.y + step * h.head, h.beta, column == k));
    scale = select(scale, h.scale, column == k);
    if (column == k && row_of(0u) == 0u) { put_tau(index, 0u, k, h.tau); }
}
#if chunked

fn hand_over(k: u32) {
    if (team == 0u) {
        let sums = total(column);
        put_exchange(index, exchange_row(k, chunk), column, sums.x);
        put_exchange(index, exchange_row(k, chunk), WIDTH + column, sums.y);
    }
}

fn resume(k: u32) {
    publish_column(k);
    var sums = vec2<T>();
    for (var other = team; other < chunks(); other += TEAMS) {
        let row = exchange_row(k, other);
        sums += vec2(get_exchange(index, row, column), get_exchange(index, row, WIDTH + column));
    }
    wg_sums[team][column] = sums;
    workgroupBarrier(); // Column k and the sums are published.
    take_column();
    workgroupBarrier(); // The column has been taken.
}
#endif
