//! Each rule, with kernels on either side of it.

use manymat_racecheck::Kind::{self, *};
use manymat_racecheck::{Dispatch, Options, Shader};

use crate::{assert_kinds, check_with, findings, kernel};

const CLEAN: &[Kind] = &[];

#[track_caller]
fn assert_table(table: &[(&str, &[Kind])]) {
    assert_kinds(&Options::default(), table);
}

#[test]
fn workgroup_memory_needs_a_workgroup_barrier() {
    assert_table(&[
        ("tile[lane] = 1u; _ = tile[lane]; tile[lane] += 1u;", CLEAN),
        ("tile[lane] = 1u; data[id.x] = tile[63u - lane];", &[ReadAfterWrite]),
        ("tile[lane] = 1u; workgroupBarrier(); data[id.x] = tile[63u - lane];", CLEAN),
        ("tile[lane] = 1u; wait(); data[id.x] = tile[63u - lane];", CLEAN),
        ("tile[lane] = 1u; storageBarrier(); data[id.x] = tile[63u - lane];", &[ReadAfterWrite]),
        ("tile[lane] = 1u; textureBarrier(); data[id.x] = tile[63u - lane];", &[ReadAfterWrite]),
        ("tile[lane] = 1u; wait(); tile[lane] = tile[lane ^ 1u];", &[WriteAfterRead]),
        ("flag = 7u;", &[WriteAfterWrite]),
        ("if (lane == 5u) { flag = 7u; } peek(&own, 0u);", &[ReadAfterWrite]),
        // The writer is itself the first, the last or the only reader.
        (
            "if (lane == 0u) { flag = 1u; } wait(); let x = flag; if (lane == 0u) { flag = x; }",
            &[WriteAfterRead],
        ),
        (
            "if (lane == 0u) { flag = 1u; } wait(); let x = flag; if (lane == 63u) { flag = x; }",
            &[WriteAfterRead],
        ),
        ("if (lane == 0u) { flag = 1u; } wait(); if (lane == 9u) { flag += flag; }", CLEAN),
        // The end of one turn races with the start of the next.
        (
            "for (var i = 0u; i < 2u; i++) { tile[lane] = i; wait(); data[id.x] = tile[0]; }",
            &[WriteAfterRead],
        ),
        ("for (var i = 0u; i < 1u; i++) { tile[lane] = i; wait(); data[id.x] = tile[0]; }", CLEAN),
    ]);
}

#[test]
fn storage_needs_a_storage_barrier() {
    assert_table(&[
        ("data[id.x] = 1u; own[0] = data[id.x ^ 1u];", &[ReadAfterWrite]),
        ("data[id.x] = 1u; workgroupBarrier(); own[0] = data[id.x ^ 1u];", &[ReadAfterWrite]),
        ("data[id.x] = 1u; storageBarrier(); own[0] = data[id.x ^ 1u];", CLEAN),
        ("data[id.x] = data[id.x ^ 1u];", &[WriteAfterRead]),
        ("data[group.x] = 0u;", &[WriteAfterWrite]),
        ("data[id.x] = data[200] + settings[1].x;", CLEAN),
    ]);
}

#[test]
fn nothing_orders_two_workgroups() {
    assert_table(&[
        ("data[lane] = 1u;", &[BetweenWorkgroups]),
        (
            "data[id.x] = 1u; storageBarrier(); wait(); own[0] = data[id.x ^ 64u];",
            &[BetweenWorkgroups],
        ),
        (
            "own[0] = data[0]; storageBarrier(); if (id.x == 64u) { data[0] = 1u; }",
            &[BetweenWorkgroups],
        ),
        (
            "if (id.x == 0u) { table.count = 1u; } storageBarrier(); own[0] = table.count;",
            &[BetweenWorkgroups],
        ),
        ("tile[lane ^ group.x] = 1u;", CLEAN),
    ]);
}

#[test]
fn two_bindings_of_one_buffer_are_one_memory() {
    let shader = Shader::new(&kernel("data[id.x] = table.rows[id.x].y;")).unwrap();
    let kinds = |table_start: usize| {
        let bindings = [((0, 0), (0, 0..512)), ((0, 2), (0, table_start..2048))].into();
        let mut dispatch = Dispatch { buffers: vec![vec![0; 2048]], bindings, groups: 1 };
        let report = shader.check(&mut dispatch, &Options::default()).unwrap();
        report.findings.iter().map(|finding| finding.kind).collect::<Vec<_>>()
    };
    assert_eq!((kinds(0), kinds(256)), (vec![WriteAfterRead], vec![]));
}

#[test]
fn members_and_columns_are_apart_but_components_are_not() {
    assert_table(&[
        ("pairs[lane].key = 1u; pairs[lane ^ 1u].value = vec3f();", CLEAN),
        ("pairs[lane] = Pair(); own[0] = pairs[lane ^ 1u].key;", &[ReadAfterWrite]),
        ("if (lane < 4u) { matrix[lane] = vec4f(); }", CLEAN),
        ("if (lane < 4u) { matrix[lane] = vec4f(); } let m = matrix;", &[ReadAfterWrite]),
        ("quads[lane].x = 1.0; quads[lane][1] = quads[lane].x;", CLEAN),
        ("quads[lane / 4u][lane % 4u] = 1.0;", &[WriteAfterWrite]),
        ("quads[lane] = vec4f(); wait(); quads[lane].x = quads[lane ^ 1u].y;", &[WriteAfterRead]),
        ("quads[lane].w = 1.0; wait(); let q = quads[lane];", &[Unwritten]),
    ]);
}

#[test]
fn atomics_are_no_race() {
    let cleared =
        |rest: &str| format!("if (lane == 0u) {{ atomicStore(&counter, 0u); }} wait(); {rest}");
    let unordered = cleared("atomicAdd(&counter, 1u); data[id.x] = atomicLoad(&counter);");
    let ordered = cleared("atomicAdd(&counter, 1u); wait(); data[id.x] = atomicLoad(&counter);");
    let overwritten =
        cleared("atomicMax(&counter, lane); if (lane == 1u) { atomicStore(&counter, 0u); }");
    let across = "atomicAdd(&total, 1u); storageBarrier(); data[id.x] = atomicLoad(&total);";
    let tickets = "data[atomicAdd(&total, 1u)] = lane;";
    let bodies = [&unordered, &ordered, &overwritten, across, tickets];
    assert_table(&bodies.map(|body| (body, CLEAN)));
    let timing: &[Kind] = &[UnorderedAtomics];
    let expected = [timing, CLEAN, timing, timing, CLEAN];
    let table: Vec<_> = bodies.into_iter().zip(expected).collect();
    assert_kinds(&Options { repeatable: true, ..Options::default() }, &table);
    // They order nothing else.
    assert_table(&[(
        &cleared("tile[lane] = 1u; if (atomicAdd(&counter, 1u) == 63u) { flag = tile[0]; }"),
        &[ReadAfterWrite],
    )]);
}

#[test]
fn an_atomic_races_with_a_plain_access() {
    let shader =
        Shader::new(&kernel("if (lane == 0u) { data[0] = 1u; } else { atomicAdd(&total, 1u); }"))
            .unwrap();
    let bindings = [((0, 0), (0, 0..4)), ((0, 1), (0, 0..4))].into();
    let mut dispatch = Dispatch { buffers: vec![vec![0; 4]], bindings, groups: 1 };
    let found = shader.check(&mut dispatch, &Options::default()).unwrap().findings;
    assert_eq!((found.len(), found[0].kind), (1, WriteAfterWrite));
}

#[test]
fn a_uniform_load_has_a_barrier_on_either_side() {
    assert_table(&[
        (
            "if (lane == 0u) { flag = 1u; } let x = workgroupUniformLoad(&flag); if (lane == 1u) { flag = x; }",
            CLEAN,
        ),
        ("data[id.x] = workgroupUniformLoad(&flag);", &[Unwritten]),
        (
            "if (lane == 0u) { flag = 1u; own[0] = workgroupUniformLoad(&flag); }",
            &[DivergentBarrier],
        ),
        (
            "data[id.x] = 1u; tile[lane] = 1u; own[0] = data[id.x ^ workgroupUniformLoad(&tile[0])];",
            &[ReadAfterWrite],
        ),
    ]);
}

#[test]
fn workgroup_memory_must_be_written_first() {
    assert_table(&[
        ("data[id.x] = tile[lane];", &[Unwritten]),
        ("if (lane < 63u) { tile[lane] = 1u; } wait(); data[id.x] = tile[lane];", &[Unwritten]),
        ("if (group.x == 0u) { tile[lane] = 1u; } data[id.x] = tile[lane];", &[Unwritten]),
        ("pairs[lane].key = 1u; let pair = pairs[lane];", &[Unwritten]),
        ("atomicAdd(&counter, 1u);", &[Unwritten]),
        ("if (lane == 0u) { atomicStore(&counter, 0u); } atomicAdd(&counter, 1u);", &[Unwritten]),
        ("atomicStore(&counter, 0u); atomicAdd(&counter, 1u);", CLEAN),
    ]);
}

#[test]
fn every_index_is_checked() {
    let bad: &[Kind] = &[OutOfBounds];
    assert_table(&[
        ("tile[lane + 1u] = 1u;", bad),
        ("tile[i32(lane) - 1] = 1u;", bad),
        ("if (lane > 0u) { tile[lane - 1u] = 1u; }", CLEAN),
        ("data[id.x + 128u] = 1u;", CLEAN),
        ("data[id.x + 129u] = 1u;", bad),
        ("own[0] = data[256];", bad),
        ("own[0] = select(0u, data[id.x - 1u], id.x > 0u);", bad),
        ("if (id.x > 0u && data[id.x - 1u] == 0u) { own[0] = 1u; }", CLEAN),
        ("if (id.x < arrayLength(&table.rows)) { table.rows[id.x] = vec2u(); }", CLEAN),
        ("table.rows[id.x] = vec2u();", bad),
        ("own[0] = settings[lane % 5u].x;", bad),
        ("own[lane % 5u] = 1u;", bad),
        ("if (lane == 0u) { flag = 1u; peek(&own, 4u); }", bad),
        ("var rows: array<array<u32, 2>, 8>; rows[0][lane % 3u] = 1u;", bad),
        ("let list = array(1u, 2u); own[0] = list[lane % 3u];", bad),
        ("own[0] = id[lane % 4u];", bad),
        ("let m = mat2x2f(); let column = m[lane % 3u];", bad),
        ("own[0] = data[0x40000000u * lane];", bad),
    ]);
}

#[test]
fn all_lanes_must_reach_a_barrier() {
    let divergent: &[Kind] = &[DivergentBarrier];
    assert_table(&[
        ("if (lane < 32u) { workgroupBarrier(); }", divergent),
        ("if (lane < 32u) { wait(); } else { wait(); }", divergent),
        ("if (id.x >= 100u) { return; } storageBarrier();", divergent),
        ("for (var i = 0u; i < lane % 2u + 1u; i++) { wait(); }", divergent),
        ("for (var i = 0u; i < 2u; i++) { if (i == lane % 2u) { continue; } wait(); }", divergent),
        ("switch (lane) { case 3u: {} default: { wait(); } }", divergent),
        ("if (group.x == 1u) { return; } wait();", CLEAN),
        ("for (var i = 0u; i < lane; i++) { if (i == 9u) { break; } } wait();", CLEAN),
        ("if (lane % 2u == 0u) { subgroupBarrier(); }", divergent),
    ]);
}

#[test]
fn subgroups_do_not_run_in_step() {
    assert_table(&[
        (
            "tile[lane] = 1u; own[0] = subgroupAdd(lane); own[1] = tile[lane ^ 1u];",
            &[ReadAfterWrite],
        ),
        ("tile[lane] = 1u; subgroupBarrier(); own[1] = tile[lane ^ 3u];", CLEAN),
        ("data[id.x] = 1u; subgroupBarrier(); own[1] = data[id.x ^ 3u];", &[ReadAfterWrite]),
        // Two subgroups read, and one of them passes its own barrier and writes.
        (
            "tile[lane] = 1u; wait(); if (lane < 5u) { own[0] = tile[0]; } subgroupBarrier(); if (lane == 1u) { tile[0] = 2u; }",
            &[WriteAfterRead],
        ),
    ]);
}

#[test]
fn every_subgroup_size_is_tried() {
    for size in manymat_racecheck::SUBGROUP_SIZES {
        let source = format!(
            "enable subgroups;
             var<workgroup> flag: u32;
             @compute @workgroup_size(128)
             fn main(@builtin(subgroup_size) size: u32) {{ if (size == {size}u) {{ flag = 1u; }} }}"
        );
        let sizes: Vec<_> = findings(&source).iter().map(|finding| finding.subgroup_size).collect();
        assert_eq!(sizes, [Some(size)]);
    }
}

#[test]
fn a_finding_names_lines_variable_index_and_lanes_once() {
    let source = "struct Cell { key: u32, at: vec2f }
var<workgroup> cells: array<array<Cell, 4>, 2>;
fn fetch(i: u32) -> f32 {
    return cells[1][i].at.y;
}
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lane: u32) {
    cells[1][lane] = Cell();
    for (var i = 0; i < 9; i++) { let y = fetch(3u - lane); }
}";
    let texts: Vec<String> = findings(source).iter().map(ToString::to_string).collect();
    let expected =
        "race: read after write on `cells[1][3].at.y`, with no workgroupBarrier() between
  lane 3 of workgroup 0 writes
    at line 7: cells[1][lane] = Cell();
  lane 0 of workgroup 0 reads
    at line 4: return cells[1][i].at.y;
    called from line 8: for (var i = 0; i < 9; i++) { let y = fetch(3u - lane); }";
    assert_eq!(texts, [expected]);
    for (body, summary) in [
        ("tile[i32(lane) - 2] = 1u;", "index -2 is out of bounds in `tile`: the length is 64"),
        (
            "if (lane > 0u && lane < 60u) { wait(); }",
            "divergent barrier: it is not reached by lanes 0, 60 to 63",
        ),
        (
            "table.rows[lane + 1u] = id.xy;",
            "race between workgroups on `table.rows[1].x`, which no barrier can order",
        ),
    ] {
        assert_eq!(findings(&kernel(body))[0].summary, summary);
    }
}

#[test]
fn what_cannot_be_run_is_an_error() {
    let main = |body: &str| format!("@compute @workgroup_size(1) fn main() {{ {body} }}");
    let doubling: String =
        (1..40).map(|at| format!("fn f{at}() {{ f{0}(); f{0}(); }}\n", at - 1)).collect();
    let chain: String = (1..300).map(|at| format!("fn f{at}() {{ f{}(); }}\n", at - 1)).collect();
    for (source, words) in [
        ("fn main(".to_owned(), "not valid WGSL"),
        (main("let x: u32 = 1.5f;"), "not valid WGSL"),
        (
            "@compute @workgroup_size(1) fn other() {}".into(),
            "no @compute entry point named `main`",
        ),
        ("@compute @workgroup_size(64, 32) fn main() {}".into(), "over 1024 lanes"),
        (format!("override n: u32; {}", main("var x = n;")), "overrides"),
        (format!("enable f16; {}", main("var x = 1.0h;")), "16-bit"),
        // Even where no lane comes.
        (
            format!(
                "@group(0) @binding(0) var image: texture_storage_2d<r32uint, write>;\n{}",
                main("if (false) { textureStore(image, vec2u(), vec4u()); }")
            ),
            "line 2: cannot model",
        ),
        (
            format!(
                "@group(0) @binding(0) var<storage> big: array<u32, 999>; {}",
                main("var x = big[0];")
            ),
            "needs 3996 bytes",
        ),
        (main("var big: array<u32, 100000000>; big[0] = 1u;"), "scalars"),
        (format!("fn f0() {{}} {doubling} {}", main("f39();")), "this long"),
        (format!("fn f0() {{}} {chain} {}", main("f299();")), "nested"),
        (main("\nloop {}"), "loop at line 2"),
        (kernel("while (atomicLoad(&total) == 0u) {}"), "endless"),
    ] {
        let error =
            check_with(&source, &Options { steps: 1_000_000, ..Options::default() }).unwrap_err();
        assert!(error.to_string().contains(words), "{source}\n{error}");
    }
}

#[test]
fn bad_bindings_are_an_error() {
    let shader = Shader::new(&kernel("data[id.x] = 1u;")).unwrap();
    for (bindings, words) in [
        (vec![], "nothing is bound to `data`"),
        (vec![((0, 0), (0, 0..12))], "cannot be bound"),
        (vec![((0, 0), (1, 0..4))], "cannot be bound"),
        (vec![((0, 0), (0, 2..8))], "cannot be bound"),
        (vec![((0, 0), (0, 4..4))], "needs 4 bytes"),
    ] {
        let bindings = bindings.into_iter().collect();
        let mut dispatch = Dispatch { buffers: vec![vec![0; 8]], bindings, groups: 1 };
        let error = shader.check(&mut dispatch, &Options::default()).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
