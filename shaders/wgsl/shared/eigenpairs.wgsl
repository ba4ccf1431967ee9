// The eigenvalues and the eigenvectors of a matrix, from its Schur form H (trevc, gebak). They are complex even if
// it is real. A pair then has the real part of its first vector in its first column, and the imaginary part in its second.

alias Complex = vec2<T>;

fn as_complex(x: E) -> Complex {
    return {{ "x" if complex else "Complex(x, T(0))" }};
}

// Whether rows k − 1 and k hold a pair.
fn ends_pair(k: u32) -> bool {
    return {{ "false" if complex else "k > 0u && k < N && !is_zero(h(k, k - 1u))" }};
}

fn eigenvalue(k: u32) -> Complex {
    var value = as_complex(h(k, k));
#if not complex
    if (ends_pair(k) || ends_pair(k + 1u)) {
        let other = select(k + 1u, k - 1u, ends_pair(k));
        value.y = select(T(1), T(-1), other < k) * no_reassociate(sqrt(abs(h(k, other)))) * sqrt(abs(h(other, k)));
    }
#endif
    return value;
}

fn larger_part(z: Complex) -> u32 {
    return max(magnitude(z.x), magnitude(z.y));
}

// Gives the lane's largest magnitude.
fn write_values(index: u32, shift: i32, failed: bool) -> u32 {
    var peak = 0u;
    for (var k = own_lane; k < N; k += LANES) {
        let value = eigenvalue(k);
        let result = Complex(no_reassociate(value.x), no_reassociate(value.y)) * power_of_two(shift);
        peak = max(peak, larger_part(result));
        put_values(index, 0u, 0u, k, select(result, Complex(nan()), failed));
    }
    return peak;
}
#if wanted == "Vectors"

fn product(x: Complex, y: Complex) -> Complex {
    return x.x * y + x.y * Complex(-y.y, y.x);
}

// x/y, where a y under `least` counts as that.
fn quotient(x: Complex, y: Complex, least: T) -> Complex {
    let safe = select(y, Complex(least, T(0)), larger_part(y) < magnitude(least));
    let scale = power_of_two(shift_to(0i, larger_part(safe)));
    let unit = Complex(no_reassociate(safe.x * scale), no_reassociate(-safe.y * scale));
    return product(x, unit * (scale / dot(unit, unit)));
}

// Entry i of vector k of H. The vectors lie as rows below its band.
fn vector_entry(i: u32, k: u32, is_pair: bool) -> Complex {
#if not complex
    if (is_pair) { return Complex(h(k + 3u, i), h(k + 4u, i)); }
#endif
    return as_complex(h(k + 3u, i));
}

fn set_vector_entry(i: u32, k: u32, is_pair: bool, x: Complex) {
    set_h(k + 3u, i, x{{ ".x" if not complex }});
#if not complex
    if (is_pair) { set_h(k + 4u, i, x.y); }
#endif
}

// Finds vector k of H by back substitution.
fn substitute(k: u32) {
    let is_pair = ends_pair(k + 1u);
    let end = k + 1u + u32(is_pair);
    let value = eigenvalue(k);
    let least = max(ULP * (abs(value.x) + abs(value.y)), power_of_two(TINY + GENERAL));
    set_vector_entry(k, k, is_pair, Complex(T(1), T(0)));
#if not complex
    if (is_pair) {
        let roots = sqrt(abs(vec2(h(k, k + 1u), h(k + 1u, k))));
        let unit = roots / max(roots.x, roots.y);
        set_vector_entry(k, k, true, Complex(select(unit.x, -unit.x, h(k, k + 1u) < T(0)), T(0)));
        set_vector_entry(k + 1u, k, true, Complex(T(0), unit.y));
    }
#endif
    for (var known = k; known > 0u;) {
        let last = known - 1u;
        let top = last - u32(ends_pair(last));
        var upper = Complex(0);
        var lower = Complex(0);
        for (var l = known; l < end; l++) {
            let x = vector_entry(l, k, is_pair);
            upper -= times(h(top, l), x);
            lower -= times(h(last, l), x);
        }
        let d = as_complex(h(last, last)) - value;
        var x = quotient(lower, d, least);
        var y = x;
#if not complex
        if (top < last) {
            // Elimination with complete pivoting, in a block [d, b; c, d].
            let b = as_complex(h(top, last));
            let c = as_complex(h(last, top));
            let by_b = abs(b.x) > max(abs(c.x), abs(d.x) + abs(d.y));
            let by_c = !by_b && abs(c.x) > abs(d.x) + abs(d.y);
            let pivot = select(select(d, c, by_c), b, by_b);
            let beside = select(b, d, by_b || by_c);
            let multiplier = quotient(select(c, d, by_b || by_c), pivot, least);
            let own = select(upper, lower, by_c);
            let across = select(select(d, b, by_c), c, by_b);
            let second = quotient(select(lower, upper, by_c) - product(multiplier, own), across - product(multiplier, beside), least);
            let first = quotient(own, pivot, least) - product(quotient(beside, pivot, least), second);
            x = select(first, second, by_b);
            y = select(second, first, by_b);
        }
#endif
        set_vector_entry(top, k, is_pair, x);
        set_vector_entry(last, k, is_pair, y);
        known = top;
        // At a repeated eigenvalue each step multiplies the vector's size by that of 1/least.
        let shift = shift_to(0i, max(larger_part(x), larger_part(y)));
        for (var l = top; l < end && shift < -8i; l++) {
            set_vector_entry(l, k, is_pair, vector_entry(l, k, is_pair) * power_of_two(shift));
        }
    }
}

// Replaces Z by its product with the vectors of H, which are an upper triangle.
fn find_vectors() {
    for (var k = own_lane; k < N; k += LANES) {
        if (!ends_pair(k)) { substitute(k); }
    }
    synchronise();
    for (var i = own_lane; i < N; i += LANES) {
        for (var end = N; end > 0u; end--) {
            var sum = E(0);
            for (var l = 0u; l < end; l++) { sum = plus_times(sum, entry_at(i, l), h(end + 2u, l)); }
            set_entry(i, end - 1u, sum);
        }
    }
    synchronise();
}

// Entry i of the balanced matrix's eigenvector k.
fn balanced_entry(i: u32, k: u32) -> Complex {
#if not complex
    if (ends_pair(k)) { return Complex(entry_at(i, k - 1u), -entry_at(i, k)); }
    if (ends_pair(k + 1u)) { return Complex(entry_at(i, k), entry_at(i, k + 1u)); }
#endif
    return as_complex(entry_at(i, k));
}

// The same for the matrix itself, over 2^top.
fn unbalanced_entry(i: u32, k: u32, top: i32) -> Complex {
    let x = balanced_entry(i, k);
    let shift = i32(re(entry_at(i, N))) - top;
    return Complex(shifted(x.x, shift), shifted(x.y, shift));
}

// The exponent of the largest entry of the matrix's eigenvector k.
fn top_of(k: u32) -> i32 {
    var top = -0x10000i;
    for (var i = 0u; i < N; i++) {
        let size = larger_part(balanced_entry(i, k));
        top = select(top, max(top, exponent_of(size) + i32(re(entry_at(i, N)))), size >= LEAST_NORMAL);
    }
    return top;
}

// Whether balancing has scaled much, and one of the lane's vectors has a residual beyond A's rounding errors.
fn scaling_cost_accuracy(index: u32, form: Form) -> bool {
    var is_scaled = false;
    for (var i = 0u; i < N; i++) { is_scaled |= abs(re(entry_at(i, N))) > T(2); }
    if (!is_scaled || form.largest >= INFINITE) { return false; }
    let shift = shift_to(0i, form.largest);
    var worst = 0u;
    for (var k = own_lane; k < N; k += LANES) {
        let top = top_of(k);
        let own = eigenvalue(k);
        let value = Complex(shifted(own.x, shift - form.shift), shifted(own.y, shift - form.shift));
        for (var i = 0u; i < N; i++) {
            var residual = -product(value, unbalanced_entry(i, k, top));
            for (var j = 0u; j < N; j++) {
                residual += times(no_reassociate_entry(get_a(index, 0u, i, j) * power_of_two(shift)), unbalanced_entry(j, k, top));
            }
            worst = max(worst, larger_part(residual));
        }
    }
    return worst > magnitude(T(16u * N) * ULP);
}

// Each has unit length, and its largest entry is positive.
fn write_vectors(index: u32, failed: bool) {
    for (var k = own_lane; k < N; k += LANES) {
        let top = top_of(k);
        var squares = T(0);
        var largest = Complex(0);
        var place = 0u;
        for (var i = 0u; i < N; i++) {
            let x = unbalanced_entry(i, k, top);
            squares += dot(x, x);
            if (dot(x, x) > dot(largest, largest)) { largest = x; place = i; }
        }
        let factor = Complex(largest.x, -largest.y) / sqrt(dot(largest, largest) * squares);
        for (var i = 0u; i < N; i++) {
            let x = product(unbalanced_entry(i, k, top), factor);
            put_vectors(index, 0u, i, k, select(Complex(x.x, select(x.y, T(0), i == place)), Complex(nan()), failed));
        }
    }
}
#endif
