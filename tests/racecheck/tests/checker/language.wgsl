// A tour of WGSL on random input. A lane appends each result to its own 512 words of a buffer.

enable wgpu_f64;

struct Inner { flag: u32, turn: mat3x3f, @size(24) at: vec3i, @align(16) wide: vec2<f64> }
struct Records { count: atomic<u32>, extremes: array<atomic<i32>, 6>, rows: array<Inner> }
struct Ids {
    @builtin(local_invocation_id) local: vec3u,
    @builtin(num_workgroups) groups: vec3u,
}
struct Mixed { on: bool, list: array<vec2i, 3>, off: bool }

@group(0) @binding(0) var<storage, read> noise: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> exact: array<array<u32, 512>>;
@group(0) @binding(2) var<storage, read_write> rounded: array<array<f32, 512>>;
@group(0) @binding(3) var<storage, read_write> records: Records;

const PRIMES = array(2u, 3u, 5u, 7u);
override stride = 3u;

var<private> own: u32;
var<private> used = vec2u(1u, 2u);
var<workgroup> wg_mixed: array<Mixed, 24>;
var<workgroup> wg_slots: array<atomic<u32>, 24>;

fn put(x: u32) { exact[own][used.x] = x; used.x++; }
fn put4(x: vec4u) { for (var i = 0; i < 4; i++) { put(x[i]); } }
fn put_signed(x: vec4i) { put4(bitcast<vec4u>(x)); }
fn put_long(x: u64) { put(u32(x)); put(u32(x >> 32u)); }
fn near(x: f32) { rounded[own][used.y] = x; used.y += 1u; }
fn near3(x: vec3f) { near(x.x); near(x.y); near(x.z); }
fn near4(x: vec4f) { near3(x.xyz); near(x.w); }

fn integers(a: vec4u, b: vec4u) {
    let s = bitcast<vec4i>(a);
    let t = bitcast<vec4i>(b) >> vec4(0u, 9u, 20u, 28u);
    let small = b % 33u;
    put4(a + b); put4(a - b); put4(a * b); put4(a / small); put4(a % small); put4(7u * a);
    put_signed(s / t); put_signed(s % t); put_signed(-s); put_signed(abs(s)); put_signed(sign(t));
    put4((a & b) ^ (~a | b)); put4(a << (b % 32u)); put4(a >> (b % 32u));
    put4(min(a, b)); put_signed(max(s, t)); put_signed(clamp(t, vec4(-99), vec4(99)));
    put4(vec4u(a < b) + 2u * vec4u(s <= t) + 4u * vec4u(s > t) + 8u * vec4u(a >= b));
    put4(select(a, b, (a & vec4(1u)) == (b & vec4(1u)))); put4(select(a, b, a.x != b.x).wzyx);
    put(u32(all(a > vec4(1u << 29u))) + 2u * u32(any(!(a > b))) + 4u * u32(bool(a.x & 2u)));
    put4(countOneBits(a)); put4(countLeadingZeros(small)); put4(countTrailingZeros(small));
    put4(firstLeadingBit(small)); put_signed(firstLeadingBit(t)); put4(firstTrailingBit(small));
    put4(reverseBits(a)); put4(extractBits(a, small.x, small.y));
    put_signed(extractBits(s, small.x, small.y)); put4(insertBits(a, b, small.z, small.w));
    put(dot(a, b)); put(dot4U8Packed(a.x, b.x)); put(u32(dot4I8Packed(a.x, b.x)));
    put4(vec4(pack4xU8(a), pack4xI8(s), pack4xU8Clamp(a >> vec4(23u)), pack4xI8Clamp(t)));
    put4(unpack4xU8(a.x)); put_signed(unpack4xI8(a.x));

    let long = u64(a.x) << 32u | u64(a.y);
    let signed = i64(s.z) * i64(s.w);
    put_long(long * long + u64(b.x)); put_long(long / u64(b.x | 1u)); put_long(u64(signed >> 7u));
    put_long(u64(min(signed, -signed))); put(u32(signed < i64(t.x)));
    let double = f64(s.x) / 3.0lf + f64(a.y);
    put_long(u64(i64(floor(double)))); put_long(bitcast<u64>(f64(a.x) * 0.25lf));
}

// x is between −1 and 1, and y between 1 and 2.
fn floats(x: vec4f, y: vec4f, word: u32) {
    near4(x + y); near4(x - y); near4(-x * y); near4(x / y); near4((9.0 * x) % y); near4(fma(x, y, x));
    near4(abs(x)); near4(sign(x)); near4(min(x, 1.0 - y)); near4(max(x, y - 1.0)); near4(saturate(x * y));
    near4(clamp(x, vec4(-0.5), y - 1.0)); near4(mix(x, y, x)); near4(mix(x, y, 0.25));
    near4(step(x, y - 1.5)); near4(smoothstep(vec4(-0.5), y, x));
    near4(floor(9.0 * x)); near4(ceil(9.0 * x)); near4(trunc(9.0 * x)); near4(fract(9.0 * x));
    near4(round(floor(16.0 * x) * 0.5));
    near4(sin(x)); near4(cos(x)); near4(tan(x)); near4(asin(x)); near4(acos(x)); near4(atan(x));
    near4(sinh(x)); near4(cosh(x)); near4(tanh(x)); near4(asinh(x)); near4(acosh(y)); near4(atanh(0.9 * x));
    near4(atan2(x, y - 1.5)); near4(radians(y)); near4(degrees(x));
    near4(exp(x)); near4(exp2(x)); near4(log(y)); near4(log2(y)); near4(pow(y, x));
    near4(sqrt(y)); near4(inverseSqrt(y)); near4(ldexp(x, vec4(-2, 0, 1, 5))); near4(quantizeToF16(y));
    let parts = modf(9.0 * x);
    let scaled = frexp(99.0 * x);
    near4(parts.fract); near4(parts.whole); near4(scaled.fract); put_signed(scaled.exp);
    put_signed(vec4i(64.0 * x)); put4(vec4u(64.0 * y)); near4(vec4f(x < vec4(0.0))); put(bitcast<u32>(y.x));
    near(dot(x, y)); near(length(x)); near(length(x.x)); near(distance(x, y)); near4(normalize(x));
    near3(cross(x.xyz, y.xyz)); near4(reflect(x, y)); near4(faceForward(y, x, y));
    near4(refract(normalize(x), normalize(y), y.x - 0.5));
    near4(unpack4x8snorm(word)); near4(unpack4x8unorm(word));
    near4(vec4(unpack2x16snorm(word), unpack2x16unorm(word)));
    near(unpack2x16float(word & 0x3fff3fffu).y);
    put4(vec4(pack4x8snorm(x), pack4x8unorm(x), pack2x16snorm(x.xy), pack2x16unorm(x.zw)));
    put(pack2x16float(floor(64.0 * x.xy)));

    let tall = mat2x3(x.xyz, y.xyz);
    let wide = mat3x2(x.xy, y.zw, x.zw);
    let square = tall * wide + transpose(wide) * transpose(tall) * 0.5 - 2.0 * mat3x3(y.wzy, x.wzy, y.xzx);
    near3(tall * x.zw); near3(y.xy * wide); near3(square[0]); near3(square[word % 3u]);
    near(determinant(square)); near(determinant(wide * tall)); near(determinant(mat4x4(x, y, x * x, y * x)));
    records.rows[own] = Inner(word, mat3x3(x.xyz, y.xyz, x.wzy), vec3(-1, 2, i32(word)), vec2<f64>(x.xy));
    records.rows[own].turn[word % 3u][word % 2u] = 4.0;
    near3(records.rows[own].turn[1]);
}

fn first_factor(n: u32) -> u32 {
    for (var i = 0u; i < 4u; i++) {
        if (n % PRIMES[i] == 0u) { return PRIMES[i]; }
    }
    return 1u;
}

fn swap(a: ptr<function, vec2i>, b: ptr<function, Mixed>, at: u32) -> bool {
    let old = *a;
    *a = (*b).list[at];
    (*b).list[at] = old;
    return old.x > 0;
}

fn control(a: vec4u, lane: u32) {
    var sum = 0u;
    var turn = 0u;
    loop {
        var fresh: u32;
        fresh += turn;
        let kind = (a.x >> turn) % 7u;
        switch (kind) {
            case 0u, 3u: { sum += 1u; }
            case 1u: { continue; }
            case 2u, default: {
                if (sum % 2u == 0u) { break; }
                sum *= 3u;
            }
            case 4u: { while (sum % 5u != 0u) { sum++; } }
        }
        if (sum > 200u) { break; }
        sum += fresh;
        continuing {
            turn += kind % stride + 1u;
            break if turn > a.y % 24u;
        }
    }
    put4(vec4(sum, turn, first_factor(a.z), first_factor(a.w)));
    switch (i32(a.w % 3u) - 1) {
        case -1: { put(5u); }
        default: { put(6u); }
    }

    var mixed = Mixed(true, array(vec2(1, 2), vec2(3, 4), vec2(5, 6)), a.x > a.y);
    var pair = bitcast<vec2i>(a.zw);
    put(u32(a.x % 2u == 0u && swap(&pair, &mixed, a.y % 3u) || swap(&pair, &mixed, 0u)));
    pair[a.z % 2u] += 9;
    wg_mixed[lane] = mixed;
    atomicStore(&wg_slots[lane], a.x);
    workgroupBarrier();
    let other = wg_mixed[23u - lane];
    put_signed(vec4(pair, other.list[a.w % 3u])); put(u32(other.on) + 2u * u32(other.off));
    put_signed(workgroupUniformLoad(&wg_mixed[5]).list[1].xyxy);

    let slot = &wg_slots[(lane + 1u) % 24u];
    put4(vec4(atomicAdd(slot, a.y), atomicSub(slot, a.z), atomicXor(slot, a.w), atomicExchange(slot, 4u)));
    let missed = atomicCompareExchangeWeak(slot, 5u, 6u);
    while (!atomicCompareExchangeWeak(slot, 4u, 7u).exchanged) {}
    put4(vec4(missed.old_value, u32(missed.exchanged), atomicLoad(slot), arrayLength(&records.rows)));
    atomicAdd(&records.count, a.x);
    atomicMin(&records.extremes[0], i32(a.y));
    atomicMax(&records.extremes[1], i32(a.y));
    atomicOr(&records.extremes[2], 1 << (a.z % 31u));
    atomicAnd(&records.extremes[3], -1);
}

@compute @workgroup_size(4, 3, 2)
fn main(
    ids: Ids,
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(global_invocation_id) global: vec3u,
) {
    own = group.x * 24u + lane;
    put4(vec4(ids.local, ids.groups.x)); put4(vec4(global, ids.groups.z + group.y));
    let a = noise[2u * own];
    let b = noise[2u * own + 1u];
    integers(a, b);
    floats(vec4f(a >> vec4(16u)) / 32768.0 - 1.0, vec4f(b >> vec4(16u)) / 65536.0 + 1.0, a.x);
    control(b, lane);
}
