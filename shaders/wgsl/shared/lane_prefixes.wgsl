// Where `run_scan.wgsl` keeps the prefixes of lanes with one column each. The two parts lie apart,
// since a vector's alignment would pad them.

var<workgroup> wg_totals: array<Partial, SIZE>;
var<workgroup> wg_closed: array<u32, SIZE>;

fn publish(lane: u32, prefix: Prefix) {
    wg_totals[lane] = prefix.totals[0];
    wg_closed[lane] = prefix.closed;
}

fn prefix_of(lane: u32) -> Prefix {
    return Prefix(array(wg_totals[lane]), wg_closed[lane]);
}
