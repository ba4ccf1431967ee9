// WGSL has no logarithm of f64, and one of f32 that is coarse near 1. This is that of x·2^exponent, for an x
// between 1 and √8.
fn logarithm(x: T, exponent: i32) -> T {
    let halved = x > T(1.4142135623730951);
    let near_one = select(x, x * T(0.5), halved);
    let z = (near_one - T(1)) / (near_one + T(1));
    var series = T(0);
#for i in range(5 if scalar == "f32" else 11) | reverse
    series = series * z * z + T({{ 2 / (2 * i + 1) }});
#endfor
    return z * series + T(exponent + i32(halved)) * T(0.6931471805599453);
}
