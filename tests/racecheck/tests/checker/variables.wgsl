struct Pair { key: u32, value: vec3f }
struct Table { count: u32, rows: array<vec2u> }

@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<storage, read_write> total: atomic<u32>;
@group(0) @binding(2) var<storage, read_write> table: Table;
@group(1) @binding(0) var<uniform> settings: array<vec4u, 4>;

var<workgroup> tile: array<u32, 64>;
var<workgroup> flag: u32;
var<workgroup> counter: atomic<u32>;
var<workgroup> quads: array<vec4f, 64>;
var<workgroup> pairs: array<Pair, 64>;
var<workgroup> matrix: mat4x4f;
var<private> own: array<u32, 4>;

fn peek(into: ptr<private, array<u32, 4>>, at: u32) { (*into)[at] = flag; }
fn wait() { workgroupBarrier(); }
