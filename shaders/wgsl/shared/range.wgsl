// How the solvers keep clear of overflow and underflow. They scale by powers of two, and no further
// than they must, so that a graded matrix keeps its small entries.

const LEAST_NORMAL = 1u << FRACTION;

fn exponent_of(largest: u32) -> i32 {
    return i32(largest >> FRACTION) - BIAS;
}

// The even shift that brings a matrix up to about 1, or down to where it has room to grow. A complex
// one goes further down, so that the lesser part of a pivot's reciprocal is normal wherever it matters.
fn tame(largest: u32) -> i32 {
    let exponent = max(exponent_of(largest), 1 - BIAS);
    return (clamp(exponent, 0i, BIAS - {{ 15 + ((24 if scalar == "f32" else 54) if complex else 0) }}) - exponent) & -2i;
}

// The shift for a right-hand side, which keeps both it and its solution in range. `matrix` is the
// exponent of the matrix.
fn fit(largest: u32, matrix: i32) -> i32 {
    let half = BIAS / 2 + 1;
    let centre = clamp(matrix, 1 - BIAS, BIAS);
    let exponent = exponent_of(largest);
    return clamp(exponent, max(centre, 0i) - half, min(centre + half, BIAS - 27)) - exponent;
}

// x itself. Compilers regroup products, which would bring a scale together with another factor and
// undo its purpose, but they cannot see through this.
fn sealed(x: T) -> T {
#set bits = "u32" if scalar == "f32" else "u64"
    return bitcast<T>(bitcast<{{ bits }}>(x) | {{ bits }}(params.zero));
}

// x·2^shift, also where that power itself is out of range.
fn shifted(x: T, shift: i32) -> T {
    let first = clamp(shift, 1 - BIAS, BIAS);
    return sealed(sealed(sealed(x) * power_of_two(first)) * power_of_two(clamp(shift - first, 1 - BIAS, BIAS)));
}

// A pivot under the normal range counts as zero, since a GPU may flush it.
fn is_zero(pivot: E) -> bool {
    return largest_part(pivot) < LEAST_NORMAL;
}

fn is_positive(pivot: T) -> bool {
    return word_of(pivot) - LEAST_NORMAL < INFINITE - LEAST_NORMAL;
}

alias Divisor = vec{{ 3 if complex else 2 }}<T>;

#if complex
fn sealed_entry(x: E) -> E {
    return E(sealed(x.x), sealed(x.y));
}

fn shifted_entry(x: E, shift: i32) -> E {
    return E(shifted(x.x, shift), shifted(x.y, shift));
}

// 1/pivot as a power of two and a factor of about 1, which is 0 for a zero.
fn divisor(pivot: E) -> Divisor {
    let scale = power_of_two(shift_to(0i, largest_part(pivot)));
    return vec3(scale, select(sealed_entry(inverse(sealed_entry(pivot * scale))), E(0), is_zero(pivot)));
}

fn divided(x: E, by: Divisor) -> E {
    return times(sealed_entry(x * by.x), by.yz);
}

fn reciprocal(pivot: E) -> E {
    let by = divisor(pivot);
    return sealed_entry(by.yz * by.x);
}
#else
// 1/pivot, or 0 for a zero. A GPU's quotient may be an ulp off, and a Newton step mends that, so
// that a row is cancelled by its twin as it is in LAPACK.
fn reciprocal(pivot: T) -> T {
    var over = T(1) / pivot;
#if scalar == "f32"
    over = fma(fma(-pivot, over, T(1)), over, over);
#endif
    return select(over, T(0), is_zero(pivot));
}

// Two factors whose product is 1/pivot, and which are normal even where that is not.
fn divisor(pivot: T) -> Divisor {
    let part = select(T(1), T(0.25), exponent_of(magnitude(pivot)) > BIAS - 3);
    return vec2(part, sealed(reciprocal(sealed(pivot * part))));
}

fn divided(x: T, by: Divisor) -> T {
    return sealed(x * by.x) * by.y;
}
#endif
