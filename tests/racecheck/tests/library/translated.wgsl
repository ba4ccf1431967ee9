// Where C++ differs from WGSL, on random input and at the edges. A lane appends each result to its own words.

enable wgpu_f64;

struct Params { zero: u32, seven: u32 }
struct Record { flag: u32, at: vec3f, after: f32, wide: vec4<f64>, list: array<vec3u, 2>, last: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> noise: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> words: array<array<u32, 256>>;
@group(0) @binding(4) var<storage, read_write> records: array<Record>;
@group(0) @binding(5) var<storage, read_write> totals: array<atomic<i32>, 4>;

const PRIMES = array(vec2(2u), vec2(3u, 4u), vec2(5u), vec2u());
const LANES = 40u;

var<private> own: u32;
var<private> used = 1u;
var<workgroup> wg_points: array<vec3f, LANES>;
var<workgroup> wg_flags: atomic<u32>;
var<workgroup> wg_chosen: u32;

fn put(x: u32) { words[own][used] = x; used++; }
fn put4(x: vec4u) { for (var i = 0; i < 4; i++) { put(x[i]); } }
fn put_signed(x: vec4i) { put4(bitcast<vec4u>(x)); }
fn put_floats(x: vec4f) { put4(bitcast<vec4u>(x)); }
fn put_long(x: u64) { put(u32(x)); put(u32(x >> 32u)); }

fn integers(a: vec4u, b: vec4u) {
    let zero = i32(params.zero);
    let s = vec4(bitcast<vec2i>(a.xy), vec2(zero - 2147483647 - 1));
    let t = vec4(bitcast<i32>(b.x) >> 20u, zero, zero - 1, zero + 2);
    let small = b % 3u;
    put4(a / small); put4(a % small); put_signed(s / t); put_signed(s % t);
    put_signed(s + s); put_signed(s - t); put_signed(s * s); put_signed(-s); put_signed(abs(s)); put_signed(sign(t));
    put4(a << b); put4(a >> b); put_signed(s << b); put_signed(s >> b); put(u32(dot(s, s)));
    put4(countOneBits(a)); put4(countLeadingZeros(small)); put4(countTrailingZeros(small));
    put4(firstLeadingBit(small)); put_signed(firstLeadingBit(t)); put_signed(firstTrailingBit(t));
    put4(min(a, b)); put_signed(max(s, t)); put_signed(clamp(t, vec4(-9), vec4(9)));
    put4(select(a, ~b, (a < b) | !(s <= t))); put(u32(all(a > vec4(1u << 29u))) + 2u * u32(any(small == vec4u())));
    let long = u64(a.x) << 32u | u64(a.y);
    put_long(long << b.x); put_long(long >> b.y); put_long(long / u64(small.x)); put_long(u64(s.x));
    let least = i64(s.z) << 32u;
    put_long(u64(least / i64(t.z) - least * i64(s.x))); put_long(bitcast<u64>(max(-i64(s.y), -3li) >> b.z));
}

fn floats(a: vec4u) {
    let x = vec4f(bitcast<vec4i>(a) >> vec4(12u)) / 64.0;
    let nan = bitcast<f32>(0x7fc00000u ^ params.zero);
    put_signed(vec4i(x)); put4(vec4u(x)); put_floats(floor(x)); put_floats(sign(x)); put_floats(vec4f(a));
    put_floats(vec4(min(nan, x.x), min(x.y, nan), max(nan, x.z), max(x.w, nan)));
    put4(vec4u(vec4(nan == nan, nan != nan, (nan < x.x), nan >= x.x)));
    let huge = (abs(x.x) + 1.0) * 1e12;
    put(u32(i32(-huge))); put(u32(-huge)); put(u32(i32(f64(huge)))); put(u32(f64(huge)));
    // The checker gives the largest integer, which no f32 is.
    put(min(u32(huge), 4294967040u)); put(u32(min(i32(huge), 2147483520)));
    put(bitcast<u32>(x.x % 3.0)); put(bitcast<u32>(fma(x.x, x.y, x.z))); put_long(bitcast<u64>(f64(x.x) / 3.0lf));
}

fn next(counter: ptr<function, u32>) -> u32 {
    *counter = *counter * 3u + 1u;
    return *counter;
}

fn order(seed: u32) {
    var counter = seed;
    put(counter + next(&counter) * 5u - next(&counter) + counter);
    put4(vec4(next(&counter), counter, next(&counter), counter));
    put(u32(seed % 2u == 0u && next(&counter) % 2u == 0u || next(&counter) % 3u == 0u) + counter);
    var list = array(1u, 2u, 3u, 4u);
    var at = seed % 4u;
    let place = &list[at];
    let before = list;
    at = (at + 1u) % 4u;
    *place += 10u;
    list[next(&counter) % 4u] += next(&counter);
    put4(vec4(list[0], list[1], list[2], list[3]) + before[at] + PRIMES[at].y);
}

fn control(seed: u32) {
    var total = 0u;
    var turn = 0u;
    loop {
        let step = 1u + (seed >> turn) % 2u;
        var fresh = 0u;
        fresh += turn;
        switch ((seed >> turn) % 5u) {
            case 0u, 3u: { continue; }
            case 1u: { if (turn > 4u) { break; } total += 100u; }
            default: { for (var i = 0u; i < 9u; i++) { if (i == turn) { continue; } total += i; } }
        }
        let scaled = fresh * params.seven;
        total = total * 3u + scaled;
        continuing {
            turn += step;
            break if turn > 12u;
        }
    }
    put(total);
}

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32, @builtin(num_workgroups) groups: vec3u) {
    own = id.x;
    let a = noise[2u * own];
    integers(a, noise[2u * own + 1u]);
    floats(a);
    order(a.z);
    control(a.w);

    wg_points[lane] = vec3f(a.xyz);
    if (lane == 0u) { atomicStore(&wg_flags, 0u); wg_chosen = a.x % LANES; }
    let chosen = workgroupUniformLoad(&wg_chosen);
    atomicOr(&wg_flags, 1u << (a.x % 64u));
    workgroupBarrier();
    put(atomicLoad(&wg_flags) + groups.x + groups.y);
    atomicAdd(&totals[0], bitcast<i32>(a.x)); atomicMin(&totals[1], bitcast<i32>(a.y));
    atomicMax(&totals[2], bitcast<i32>(a.z)); atomicXor(&totals[3], bitcast<i32>(a.w));

    let record = &records[own];
    record.flag = own; record.after = 2.5; record.at = wg_points[(lane + chosen) % LANES];
    record.wide = vec4<f64>(a); record.wide[a.x % 4u] = -1.0lf; record.last = 9u;
    let list = array(a.xyz, a.wzy);
    record.list[0].y = list[a.y % 2u].z; record.list[1].x = list[1][a.z % 3u];
    records[own + 2u * LANES] = Record(a.x, vec3f(1), 2.0, vec4<f64>(a), list, 3u);
}
