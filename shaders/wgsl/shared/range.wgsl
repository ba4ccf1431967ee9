// How the solvers keep clear of overflow and underflow. They scale by powers of two, and only data that
// lies near one end of the range. Data that spans the range is computed as it is, as in LAPACK.

#set digits = 24 if scalar == "f32" else 53
const LEAST_NORMAL = 1u << FRACTION;

fn exponent_of(largest: u32) -> i32 {
    return i32(largest >> FRACTION) - BIAS;
}

// The complement of a normal magnitude, or else 0. The maximum of these keys gives the smallest entry.
fn min_key_of(x: E) -> u32 {
    return select(~largest_part(x), 0u, is_zero(x));
}

// The shift that brings the largest of some entries to 2^ceiling, but their smallest not under 2^bottom.
fn shift_within(ceiling: i32, bottom: i32, largest: u32, min_key: u32) -> i32 {
    return max(ceiling - exponent_of(largest), min(bottom - exponent_of(~min_key), 0i));
}

// The even shift that brings a tiny matrix up. It stays under 1, so that right-hand sides can be
// shifted with it whenever their solutions are in range.
fn upward_shift(largest: u32) -> i32 {
    return max(-16i - max(exponent_of(largest), 1 - BIAS), 0i) & -2i;
}

// Above 2^LU_CEILING, elimination has too little room to grow.
const LU_CEILING = BIAS - 15;

fn lu_shift(largest: u32, min_key: u32) -> i32 {
    return upward_shift(largest) + min(shift_within(LU_CEILING, BIAS / 2, largest, min_key), 0i);
}

// Vectors are reflected at 2^REFLECTED, which leaves room for their norms and for a division by the R of
// any matrix of full rank.
const REFLECTED = BIAS - {{ 16 + digits }};

fn reflected_shift(largest: u32, min_key: u32) -> i32 {
    return min(shift_within(REFLECTED, 1 - BIAS, largest, min_key), BIAS - 1);
}

// The shift that brings a magnitude to between 1 and 2.
fn unit_shift(largest: u32) -> i32 {
    return -exponent_of(largest);
}

// Right-hand sides above 2^SIDE_CEILING leave substitution too little room to grow.
const SIDE_CEILING = BIAS - 27;

// By how much a right-hand side is too small to be divided by `power` pivots of this magnitude.
fn side_deficit(largest: u32, largest_pivot: u32, power: i32) -> i32 {
    return clamp(exponent_of(largest_pivot) * power, 0i, BIAS) + 31 - BIAS - exponent_of(largest);
}

// Whether a right-hand side is near an end of the range. Otherwise it only takes its matrix's upward shift.
fn is_extreme_side(largest: u32, largest_pivot: u32, power: i32) -> bool {
    return exponent_of(largest) > SIDE_CEILING || (largest != 0u && side_deficit(largest, largest_pivot, power) > 0i);
}

// The shift for a right-hand side of a matrix that was shifted by `matrix`, and is a product of `power`
// triangles with these pivots. `side` and `pivots` each hold a largest magnitude and a min key.
fn side_shift(side: vec2u, pivots: vec2u, power: i32, matrix: i32) -> i32 {
    // Only pivots of like size tell how large the solution is, and so whether it may be raised.
    let are_alike = (exponent_of(pivots.x) - exponent_of(~pivots.y)) * power <= BIAS / 2;
    let deficit = side_deficit(side.x, pivots.x, power) - max(matrix, 0i);
    let downward = min(shift_within(SIDE_CEILING, BIAS / 2, side.x, side.y), 0i);
    return select(downward, matrix, matrix > 0i) + select(0i, max(deficit, 0i), are_alike);
}

// x itself. Stops the compiler from reassociating a product, which could join two scales into one that
// overflows.
fn no_reassociate(x: T) -> T {
#set bits = "u32" if scalar == "f32" else "u64"
    return bitcast<T>(bitcast<{{ bits }}>(x) ^ {{ bits }}(params.zero));
}

// Hides the length of a loop that is seldom run. Unrolled, it would take registers from the rest of the kernel.
fn no_unroll(len: u32) -> u32 {
    return len ^ params.zero;
}

// x·2^shift, also where that power itself is out of range.
fn shifted(x: T, shift: i32) -> T {
    let first = clamp(shift, 1 - BIAS, BIAS);
    return no_reassociate(no_reassociate(no_reassociate(x) * power_of_two(first)) * power_of_two(clamp(shift - first, 1 - BIAS, BIAS)));
}

// A pivot under the normal range counts as zero, since a GPU may flush it.
fn is_zero(pivot: E) -> bool {
    return largest_part(pivot) < LEAST_NORMAL;
}

fn is_positive(pivot: T) -> bool {
    return word_of(pivot) - LEAST_NORMAL < INFINITE - LEAST_NORMAL;
}

// 1, or for a huge pivot a power of two with which its reciprocal is normal. So must the lesser part of a
// complex one be, wherever it matters.
fn prescale_of(pivot: E) -> T {
    const PRESCALE = {{ 3 + digits if complex else 2 }}i;
    return select(T(1), power_of_two(-PRESCALE), largest_part(pivot) >= u32(2 * BIAS - PRESCALE) << FRACTION);
}

alias Divisor = vec{{ 3 if complex else 2 }}<T>;

#if complex
fn no_reassociate_entry(x: E) -> E {
    return E(no_reassociate(x.x), no_reassociate(x.y));
}

fn shifted_entry(x: E, shift: i32) -> E {
    return E(shifted(x.x, shift), shifted(x.y, shift));
}

// 1/pivot as a power of two and a factor of about 1, which is 0 for a zero.
fn divisor(pivot: E) -> Divisor {
    let scale = power_of_two(shift_to(0i, largest_part(pivot)));
    return vec3(scale, select(no_reassociate_entry(inverse(no_reassociate_entry(pivot * scale))), E(0), is_zero(pivot)));
}

fn divided(x: E, by: Divisor) -> E {
    return times(no_reassociate_entry(x * by.x), by.yz);
}

fn reciprocal(pivot: E) -> E {
    let by = divisor(pivot);
    return no_reassociate_entry(by.yz * by.x);
}
#else
// 1/x. A GPU's quotient may be an ulp off, and a Newton step mends that, so that a row is cancelled by an
// equal row as it is in LAPACK.
fn refined_inverse(x: T) -> T {
    let recip = T(1) / x;
    return {{ "fma(fma(-x, recip, T(1)), recip, recip)" if scalar == "f32" else "recip" }};
}

// 1/pivot, or 0 for a zero.
fn reciprocal(pivot: T) -> T {
    return select(refined_inverse(pivot), T(0), is_zero(pivot));
}

// Two factors whose product is 1/pivot, and which are normal even where that is not.
fn divisor(pivot: T) -> Divisor {
    let prescale = prescale_of(pivot);
    return vec2(prescale, no_reassociate(reciprocal(no_reassociate(pivot * prescale))));
}

fn divided(x: T, by: Divisor) -> T {
    return no_reassociate(x * by.x) * by.y;
}
#endif
