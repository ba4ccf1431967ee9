// A segmented scan across a workgroup whose lanes stand in RUNS rows of SPAN lanes. Each lane has
// the partial results of {{ parts }} column(s).

const RUNS = {{ runs }}u;
const SPAN = {{ span }}u;

struct Prefix {
    // From the last segment start up to the end of a run, and whether there was such a start.
    totals: array<Partial, {{ parts }}>,
    closed: u32,
}
// One level only: a second would save barriers, but workgroup memory is scarcer than those.
var<workgroup> wg_prefix: array<Prefix, SIZE>;

// Every lane calls it, with its own run's part. Each level reaches four times as far back.
fn scan_runs(lane: u32, own: Prefix) {
    var prefix = own;
#for level in range(levels)
    wg_prefix[lane] = prefix;
    workgroupBarrier(); // This level is published.
#for hops in range(1, 4) if hops * 4 ** level < runs
    {
        const BACK = {{ hops * 4 ** level }}u * SPAN;
        if ((lane >= BACK) & (prefix.closed == 0u)) {
            let before = wg_prefix[lane - BACK];
#for c in range(parts)
            prefix.totals[{{ c }}] = combine(before.totals[{{ c }}], prefix.totals[{{ c }}]);
#endfor
            prefix.closed = before.closed;
        }
    }
#endfor
    workgroupBarrier(); // This level has been read.
#endfor
    wg_prefix[lane] = prefix;
    workgroupBarrier(); // The prefixes are published.
}

fn prefix_of(lane: u32) -> Prefix {
    return wg_prefix[lane];
}
