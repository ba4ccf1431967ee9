// The QR iteration on bands, between the first and the last stage of eigh.wgsl or svd.wgsl. It logs the rotations as
// shared/rotation_log.wgsl says, until the band is diagonal or the pages are full.
//
// Each rotation waits for the one before it. A lane therefore owns a member, and holds no vectors, so that as many
// members as possible wait at once. Sweeps pass through workgroup memory, so that neighbouring lanes store neighbours.
//
// Launch: MEMBERS lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/rotation_log.wgsl"
#from "shared/vectors.jinja" import odd, several

alias Pack = {{ several(pack) }};
const PACK = {{ pack }}u;

var<workgroup> wg_band: array<array<vec2<T>, {{ band_len }}>, MEMBERS>;
var<private> member: u32;
var<private> first_index: u32;

fn band_row(k: u32) -> vec2<T> {
    return wg_band[member][k];
}

fn set_band_row(k: u32, entries: vec2<T>) {
    wg_band[member][k] = entries;
}

fn pack_at(at: u32) -> Pack {
    return get_rotations(first_index, member, 0u, at / PACK);
}

fn set_pack(at: u32, entries: Pack) {
    put_rotations(first_index, member, 0u, at / PACK, entries);
}
#if vectors

#set packs = ((n - 1) // 4 * 4 + 4) // pack
// Each member's sweep, and where it goes in the log and its length.
var<workgroup> wg_sweep: array<array<array<Pack, {{ odd(packs + 1) }}>, MEMBERS>, {{ sides | length }}>;
var<workgroup> wg_spans: array<vec2u, MEMBERS>;
// The number of sweeps that some member has taken.
var<workgroup> wg_taken: atomic<u32>;
var<workgroup> wg_group_taken: u32;

// Where the next sweep begins, and for each side its latest entries, which are published once they fill a pack.
var<private> page: u32;
var<private> cursor: u32;
var<private> latest: array<Pack, {{ sides | length }}>;

fn log_entry(side: u32, at: u32, entry: T) {
    latest[side] = Pack(latest[side].{{ "yzw"[:pack - 1] }}, entry);
    if (at % PACK == PACK - 1u) { wg_sweep[side][member][at / PACK] = latest[side]; }
}

fn log_rotation(side: u32, k: u32, cs: vec2<T>) {
    log_entry(side, k + 1u, cs.y * (T(1) / (T(1) + cs.x)));
}

fn close_page() {
    set_pack(page_start(page, 0u) + cursor, Pack(0));
    page++;
    cursor = 0u;
}

fn store_sweeps() {
#for t in range(packs)
    let owner{{ t }} = (member + {{ t * size }}u) / {{ packs }}u;
    let at{{ t }} = (member + {{ t * size }}u) % {{ packs }}u;
    let span{{ t }} = wg_spans[owner{{ t }}];
#for side in range(sides | length)
    var entries{{ t }}_{{ side }} = Pack(0);
    if (at{{ t }} * PACK < span{{ t }}.y) { entries{{ t }}_{{ side }} = wg_sweep[{{ side }}][owner{{ t }}][at{{ t }}]; }
#endfor
#endfor
#for t in range(packs)
#for side in range(sides | length)
    if (at{{ t }} * PACK < span{{ t }}.y) { put_rotations(first_index, owner{{ t }}, 0u, (span{{ t }}.x + {{ side }}u * PAGE) / PACK + at{{ t }}, entries{{ t }}_{{ side }}); }
#endfor
#endfor
}
#endif

#include "shared/chase.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    member = lane;
    first_index = group.x * MEMBERS;
    let live = first_index + member < params.count;
    var exponent = T(0);
    if (live) {
#for k in range(n)
#if 2 * k % pack == 0
        let rows{{ 2 * k // pack }} = pack_at({{ 2 * k }}u);
#endif
        set_band_row({{ k }}u, rows{{ 2 * k // pack }}.{{ "zw" if 2 * k % pack else "xy" }});
#endfor
        exponent = pack_at(EXPONENT).x;
    }
    let largest = u32(exponent) << FRACTION;
    let threshold = deflation_threshold(largest);
    var last = select(0u, {{ n - 1 }}u, live & (largest < INFINITE));

#if vectors
    if (lane == 0u) { atomicStore(&wg_taken, 0u); }
    workgroupBarrier(); // The count is clear.
    // The log is full before the sweeps reach their limit.
    for (var sweep = 1u; ; sweep++) {
        if (last > 0u) { last = last_unreduced(last, threshold); }
        var len = select(0u, sweep_len(last), last > 0u);
        if (cursor + len >= PAGE) {
            if (page < {{ pages - 1 }}u) { close_page(); } else { len = 0u; }
        }
        wg_spans[member] = vec2(page_start(page, 0u) + cursor, len);
        cursor += len;
        if (len > 0u) {
            atomicMax(&wg_taken, sweep);
            {{ unroll("latest[{0}] = Pack(length_entry(last));", sides | length) }}
            chase(last, threshold);
            {{ unroll("log_entry({0}u, last + {1}u, T(0));", sides | length, [1, 2, 3]) }}
        }
        workgroupBarrier(); // The sweeps are published.
        if (lane == 0u) { wg_group_taken = atomicLoad(&wg_taken); }
        store_sweeps();
        // This also waits until they have been read.
        if (workgroupUniformLoad(&wg_group_taken) < sweep) { break; }
    }
#else
    for (var sweep = 0u; sweep < {{ 30 * n }}u && last > 0u; sweep++) {
        last = last_unreduced(last, threshold);
        if (last > 0u) { chase(last, threshold); }
    }
#endif

    if (!live) { return; }
#if vectors
    close_page();
#endif
#for k in range(0, n, pack // 2)
    set_pack({{ 2 * k }}u, Pack(band_row({{ k }}u){{ ", band_row(" ~ [k + 1, n - 1] | min ~ "u)" if pack == 4 }}));
#endfor
    let summary = vec4(exponent, T(last), T({{ "page" if vectors else 0 }}), T(0));
    {{ "set_pack(EXPONENT, summary);" if pack == 4 else "set_pack(EXPONENT, summary.xy); set_pack(PAGES, summary.zw);" }}
}
