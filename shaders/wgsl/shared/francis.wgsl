// The QR iteration on the Hessenberg matrix H, by Francis's double steps (lahqr). A complex H takes the same steps,
// with its one shift twice.

// An entry under 2^TINY is negligible whatever the diagonal.
const TINY = {{ -90 if scalar == "f32" else -900 }}i;

#if complex
// The square root whose real part is not negative.
fn root_of(z: E) -> E {
    let shift = shift_to(0i, largest_part(z)) & -2i;
    let x = no_reassociate_entry(z * power_of_two(shift));
    let larger = sqrt(T(0.5) * (sqrt(squared(x)) + abs(x.x)));
    let lesser = T(0.5) * x.y / max(larger, ULP);
    return select(E(abs(lesser), select(larger, -larger, x.y < T(0))), E(larger, lesser), x.x >= T(0)) * power_of_two(-shift / 2i);
}
#endif

// The block [a, b; c, d] on the diagonal (lanv2).
struct Block {
    // The eigenvalues are a + step and d − step; or if they are a pair, (a + d)/2 ± i·imaginary.
    step: E,
    imaginary: T,
    is_pair: bool,
    // The first column of the transformation that makes it triangular, or if it has a pair its diagonal equal.
    x: E,
    y: E,
}

fn block_at(k: u32) -> Block {
    let gap = T(0.5) * (h(k, k) - h(k + 1u, k + 1u));
    let shift = shift_to(0i, max(largest_part(gap), max(largest_part(h(k, k + 1u)), largest_part(h(k + 1u, k)))));
    let p = no_reassociate_entry(gap * power_of_two(shift));
    let b = no_reassociate_entry(h(k, k + 1u) * power_of_two(shift));
    let c = no_reassociate_entry(h(k + 1u, k) * power_of_two(shift));
    let discriminant = times(p, p) + times(b, c);
    let root = {{ "root_of(discriminant)" if complex else "sqrt(abs(discriminant))" }};
#if not complex
    if (discriminant < T(0)) {
        let sum = b + c;
        return Block(T(0), root * power_of_two(-shift), true, abs(sum) + sqrt(sum * sum + T(4) * p * p), select(T(-2), T(2), sum < T(0)) * p);
    }
#endif
    let z = p + select(root, -root, re(times(conj(p), root)) < T(0));
    return Block(no_reassociate_entry(divided(times(b, c), divisor(z))) * power_of_two(-shift), T(0), false, z, c);
}

// Transforms H and Z by the reflector that maps (x0, x1, x2) to (β, 0, 0) from row k on, and gives β. It has two
// rows where the `window` of rows that are not yet deflated ends there. Eigenvalues need only that window.
fn reflect_rows(k: u32, window: vec2u, x0: E, x1: E, x2: E) -> T {
    let shift = shift_to(0i, max(largest_part(x0), max(largest_part(x1), largest_part(x2))));
    {{ unroll("let y{0} = no_reassociate_entry(x{0} * power_of_two(shift));", 3) }}
    let made = reflector(y0, squared(y1) + squared(y2), guard_of(false));
    let v1 = times(y1, made.scale);
    let v2 = times(y2, made.scale);
    // With two rows the third is the second, whose own store comes last.
    let last = min(k + 2u, window.y - 1u);
    for (var j = k + own_lane; j < {{ "window.y" if wanted == "Values" else "N" }}; j += LANES) {
        let a0 = h(k, j); let a1 = h(k + 1u, j); let a2 = h(last, j);
        let step = times(conj(made.tau), plus_times(plus_times(a0, conj(v1), a1), conj(v2), a2));
        set_h(last, j, minus_times(a2, step, v2));
        set_h(k + 1u, j, minus_times(a1, step, v1));
        set_h(k, j, a0 - step);
    }
    synchronise();
    for (var i = {{ "window.x + " if wanted == "Values" }}own_lane; i < TOP + min(k + 4u, window.y); i += LANES) {
        let a0 = entry_at(i, k); let a1 = entry_at(i, k + 1u); let a2 = entry_at(i, last);
        let step = times(made.tau, plus_times(plus_times(a0, v1, a1), v2, a2));
        set_entry(i, last, minus_times(a2, step, conj(v2)));
        set_entry(i, k + 1u, minus_times(a1, step, conj(v1)));
        set_entry(i, k, a0 - step);
    }
    synchronise();
    return made.beta * power_of_two(-shift);
}

// Makes a block triangular, or gives it an equal diagonal. Rounding may turn a pair into two real eigenvalues.
fn standardise(k: u32) {
    for (var turn = 0u; turn < {{ 1 if complex else 2 }}u; turn++) {
        let block = block_at(k);
        let mean = T(0.5) * (h(k, k) + h(k + 1u, k + 1u));
        let upper = select(h(k, k) + block.step, mean, block.is_pair);
        let lower = select(h(k + 1u, k + 1u) - block.step, mean, block.is_pair);
        synchronise();
        reflect_rows(k, vec2(k, k + 2u), block.x, block.y, E(0));
        if (own_lane == 0u) {
            set_h(k, k, upper);
            set_h(k + 1u, k + 1u, lower);
            if (!block.is_pair) { set_h(k + 1u, k, E(0)); }
        }
        synchronise();
    }
}

// Chases a bulge down a window of three rows or more. It is the window's sweep number `turn`.
fn sweep(window: vec2u, turn: u32) {
    let first = window.x;
    let last = window.y - 1u;
    let block = block_at(last - 1u);
    var shift = select(h(last, last) - block.step, T(0.5) * (h(last - 1u, last - 1u) + h(last, last)), block.is_pair);
    var imaginary = block.imaginary;
    // Exceptional shifts end a cycle, such as that of a cyclic permutation.
    if (turn % 10u == 0u) {
        let k = select(first, last - 2u, turn % 20u == 0u);
        let size = pivot_size(h(k + 1u, k)) + pivot_size(h(k + 2u, k + 1u));
        shift = select(h(first, first), h(last, last), turn % 20u == 0u) + from_real(T(0.75) * size);
        imaginary = T(0.6614378277661477) * size;
    }
    // A shift midway between two close pairs, as weakly coupled oscillators have, favours neither until it is moved.
    if (turn % 10u == 5u) {
        let size = pivot_size(h(last - 1u, last - 2u));
        shift += from_real(T(0.25) * size);
        imaginary += select(T(0), T(0.4375) * size, block.is_pair);
    }
    // The first column of (H − shift)² + imaginary², over a number of the size of its entries.
    let corner = h(first, first) - shift;
    let scale = power_of_two(shift_to(0i, magnitude(pivot_size(corner) + imaginary + pivot_size(h(first + 1u, first)))));
    let below = no_reassociate_entry(h(first + 1u, first) * scale);
    var x0 = times(below, h(first, first + 1u)) + times(corner, no_reassociate_entry(corner * scale)) + from_real(imaginary * no_reassociate(imaginary * scale));
    var x1 = times(below, corner + (h(first + 1u, first + 1u) - shift));
    var x2 = times(below, h(first + 2u, first + 1u));
    synchronise();
    for (var k = first; k < last; k++) {
        if (k > first) {
            x0 = h(k, k - 1u);
            x1 = h(k + 1u, k - 1u);
            x2 = select(h(min(k + 2u, last), k - 1u), E(0), k + 1u == last);
        }
        let beta = reflect_rows(k, window, x0, x1, x2);
        if (own_lane == 0u && k > first) {
            set_h(k, k - 1u, from_real(beta));
            set_h(k + 1u, k - 1u, E(0));
            set_h(min(k + 2u, last), k - 1u, E(0));
        }
    }
}

// Whether the entry left of the diagonal in row k may be dropped, by the test of Ahues and Tisseur. After many turns
// it is enough that it is negligible beside the norm.
fn deflates(k: u32, turn: u32) -> bool {
    let below = pivot_size(h(k, k - 1u));
    if (below <= select(power_of_two(TINY), ULP * power_of_two(GENERAL), turn >= 30u)) { return true; }
    let own = pivot_size(h(k, k));
    if (below > ULP * (own + pivot_size(h(k - 1u, k - 1u)))) { return false; }
    let above = pivot_size(h(k - 1u, k));
    let gap = pivot_size(h(k - 1u, k - 1u) - h(k, k));
    let sum = max(own, gap) + max(below, above);
    return min(below, above) * no_reassociate(max(below, above) / sum) <= max(power_of_two(TINY), ULP * min(own, gap) * no_reassociate(max(own, gap) / sum));
}

// Says whether it has converged.
fn iterate() -> bool {
    var end = N;
    var turn = 0u;
    for (var steps = 0u; end > 1u && steps < 30u * max(N, 10u); steps++) {
        var own = 0u;
        for (var k = 1u + own_lane; k < end; k += LANES) { own = select(own, k, deflates(k, turn)); }
        let first = agreed_max(own);
        synchronise();
        if (own_lane == 0u && first > 0u) { set_h(first, first - 1u, E(0)); }
        if (first + 2u < end) {
            turn++;
            sweep(vec2(first, end), turn);
        } else {
            if (first + 2u == end) { standardise(first); }
            end = first;
            turn = 0u;
        }
        synchronise();
    }
    return end <= 1u;
}
