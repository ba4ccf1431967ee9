// The QR iteration on a tridiagonal or an upper bidiagonal matrix, by one lane.
//
// The kernel provides the band: `band_row(k)` and `set_band_row(k, …)` are diagonal entry k and the entry
// that joins it to k − 1. If there are vectors, `log_rotation(side, k, (c, s))` takes each rotation, which
// makes their columns k and k + 1 into c·x + s·y and c·y − s·x. Side 1 is the left one of an SVD. If
// they are to be applied as `shears`, c is not negative, and it takes them in order.
//
// Values deflate at the bottom alone, so a sweep's rotations are known by their number.

#include "shared/condensed.wgsl"

#set round_off = "0x1p-24" if scalar == "f32" else "0x1p-53"
// Its square is still a normal f32.
const TINY = T(0x1p-62);
// Under this many round-offs of its neighbours, an entry is too small for a shift to resolve.
const SLACK = T({{ 4 if singular else 1 }} * {{ round_off }});

// The size under which an entry is negligible, from the matrix's largest magnitude before scaling.
fn deflation_threshold(largest: u32) -> T {
    return max(power_of_two(i32(largest >> FRACTION) - BIAS + shift_to(CONDENSED, largest)) * T({{ round_off }}), TINY);
}

// The last row, up to `end`, whose off-diagonal entry is not negligible; or 0.
fn last_unreduced(end: u32, threshold: T) -> u32 {
    var last = end;
    var own = band_row(last);
    for (; last > 0u; last--) {
        let above = band_row(last - 1u);
        if (abs(own.y) > max(threshold, SLACK * (abs(own.x) + abs(above.x)))) { break; }
        own = above;
    }
    return last;
}

#if singular
// The c and s that turn (f, g) into (r, 0), and r.
fn givens(f: T, g: T) -> vec3<T> {
    let exponent = max(magnitude(f), magnitude(g)) & INFINITE;
    let scale = from_word((u32(2 * BIAS) << FRACTION) - exponent);
    let x = select(f * scale, T(1), exponent == 0u);
    let y = g * scale;
    let recip = inverse_root(x * x + y * y);
    let cs = {{ "vec2(abs(x), select(y, -y, x < T(0)))" if shears else "vec2(x, y)" }} * recip;
    return vec3(cs, cs.x * f + cs.y * g);
}

// A zero on the diagonal would stop the bulge, so it is raised to a size that is far below rounding.
fn raised(entry: T, threshold: T) -> T {
    let least = threshold * T(0x1p-8);
    return select(entry, least, abs(entry) < least);
}

// The first row of the block that ends with `last`. A shift would get lost in larger rows above that.
fn block_start(last: u32, threshold: T) -> u32 {
    var first = 0u;
    for (var top = 1u; top < last; top += {{ ahead }}u) {
#for t in range(ahead)
        let k{{ t }} = min(top + {{ t }}u, last - 1u);
        let row{{ t }} = abs(band_row(k{{ t }}));
        first = select(first, k{{ t }}, row{{ t }}.y <= max(threshold, SLACK * row{{ t }}.x));
#endfor
    }
    return first;
}

## Chases the bulge from row k to the `next`, with the variables of `chase`.
#macro step(k, next)
{
    let entries = vec2(raised({{ next }}.x, threshold), {{ next }}.y);
    let e = left.x * entries.y;
    let right = givens(f, left.y * entries.y);
    left = givens(right.x * d + right.y * e, right.y * entries.x);
    set_band_row({{ k }}, vec2(left.z, right.z));
    let upper = right.x * e - right.y * d;
    let lower = right.x * entries.x;
    f = left.x * upper + left.y * lower;
    d = left.x * lower - left.y * upper;
    {% if vectors %}log_rotation(0u, {{ k }}, right.xy); log_rotation(1u, {{ k }}, left.xy);{% endif %}
}
#endmacro
#else
## The rotation of row k and the `next`, with the variables of `chase`.
#macro step(k, next)
{
    // With a pivot of zero and nothing beside it there would be no rotation to find.
    let e = select({{ next }}.y, TINY, abs({{ next }}.y) < TINY);
    let squares = fma(pivot, pivot, e * e);
    let recip = inverse_root(squares){{ " * from_word(word_of(T(1)) | (word_of(pivot) & 0x80000000u))" if shears }};
    let off = cs.y * squares * recip;
    let shifted = {{ next }}.x - shift;
    let below = pivot * shifted - e * e * cs.x;
    let both = fma(cs.x, pivot, shifted);
    cs = vec2(pivot, e) * recip;
    pivot = below * recip;
    // This vanishes with the sine, so that rows which have deflated gather no rounding errors.
    let delta = cs.y * cs.y * both;
    set_band_row({{ k }}, vec2(carried + delta, off));
    carried = {{ next }}.x - delta;
    {% if vectors %}log_rotation(0u, {{ k }}, cs);{% endif %}
}
#endmacro
#endif

// One QR step on the rows up to `last`.
fn chase(last: u32, threshold: T) {
    let corner = band_row(last);
    let above = band_row(last - 1u).x;
#if singular
    // Golub and Kahan's implicit step. The shift is the lesser singular value of the last 2×2 block.
    let sums = abs(above) + vec2(abs(corner.x), -abs(corner.x));
    let roots = sqrt(sums * sums + corner.y * corner.y);
    let shift = T(2) * abs(above * corner.x) / (roots.x + roots.y);
    let first = block_start(last, threshold);
#if shears
    for (var k = 0u; k < first; k++) { {{ unroll("log_rotation({0}u, k, vec2(T(1), T(0)));", 2) }} }
#elif vectors
    for (var k = 0u; k < first; k += {{ ahead }}u) {
#for t in range(2 * ahead)
        log_rotation({{ t % 2 }}u, min(k + {{ t // 2 }}u, first), vec2(T(1), T(0)));
#endfor
    }
#endif
    var d = raised(band_row(first).x, threshold);
    var f = (abs(d) - shift) * ((abs(d) + shift) / d);
    var left = vec3(T(1));
#else
    // Wilkinson's shift, taken explicitly. Then only a square root lies between two rotations, and the
    // sweep may pass through blocks above the last.
    const first = 0u;
    let gap = T(0.5) * (above - corner.x);
    let root = sqrt(gap * gap + corner.y * corner.y);
    let shift = corner.x - corner.y * (corner.y / (gap + select(-root, root, gap >= T(0))));
    var carried = band_row(0u).x;
    var pivot = carried - shift;
    var cs = vec2(T(1), T(0));
#endif
    var k = first;
#if shears
    // With nothing else for the multiprocessor to do, rows are loaded a turn early.
    {{ unroll("var later{0} = band_row(min(k + {0}u + 1u, last));", ahead) }}
#endif
    for (; k + {{ ahead }}u <= last; k += {{ ahead }}u) {
#for t in range(ahead)
#if shears
        let next{{ t }} = later{{ t }};
        later{{ t }} = band_row(min(k + {{ ahead + t + 1 }}u, last));
#else
        let next{{ t }} = band_row(k + {{ t + 1 }}u);
#endif
#endfor
#for t in range(ahead)
        {{ step("k + " ~ t ~ "u", "next" ~ t) }}
#endfor
    }
#if shears
#for t in range(ahead - 1)
    if (k + {{ t }}u < last) { {{ step("k + " ~ t ~ "u", "later" ~ t) }} }
#endfor
#else
    for (; k < last; k++) {
        let next = band_row(k + 1u);
        {{ step("k", "next") }}
    }
#endif
#if singular
    set_band_row(first, vec2(band_row(first).x, T(0)));
#endif
    set_band_row(last, {{ "vec2(d, f)" if singular else "vec2(carried, cs.y * pivot)" }});
}
