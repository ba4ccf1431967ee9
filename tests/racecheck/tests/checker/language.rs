//! The interpreter computes what WGSL means: an index or a branch can hang on any value.

use manymat::wgpu;
use manymat_racecheck::{Options, Shader};
use manymat_tests::gpu;

use crate::findings;

const GROUPS: u32 = 2;
const WORDS: usize = 1 << 16;

/// Runs a kernel on the adapter, and returns its buffers.
fn on_adapter(source: &str, buffers: &[Vec<u8>]) -> Vec<Vec<u32>> {
    let gpu = gpu();
    let device = gpu.device();
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    });
    let upload = |bytes: &Vec<u8>| gpu.upload::<u32>(&bytemuck::pod_collect_to_vec(bytes)).unwrap();
    let buffers: Vec<wgpu::Buffer> = buffers.iter().map(upload).collect();
    let entries: Vec<_> = (0..)
        .zip(&buffers)
        .map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        })
        .collect();
    let layout = &pipeline.get_bind_group_layout(0);
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(GROUPS, 1, 1);
    drop(pass);
    gpu.queue().submit([encoder.finish()]);
    buffers.iter().map(|buffer| gpu.read_blocking(buffer).unwrap()).collect()
}

#[test]
fn results_are_the_adapters() {
    let source = include_str!("language.wgsl");
    let shader = Shader::new(source).unwrap();
    let mut dispatch = shader.zeroed_dispatch(GROUPS, 4 * WORDS);
    fastrand::Rng::with_seed(1).fill(&mut dispatch.buffers[0]);
    let theirs = on_adapter(source, &dispatch.buffers);
    let report = shader.check(&mut dispatch, &Options::default()).unwrap();
    assert!(report.findings.is_empty(), "{:#?}", report.findings);
    assert_eq!(report.lines_run, shader.checked_lines());

    let ours: Vec<Vec<u32>> =
        dispatch.buffers.iter().map(|bytes| bytemuck::pod_collect_to_vec(bytes)).collect();
    for buffer in 1..ours.len() {
        assert!(ours[buffer].iter().any(|&word| word != 0));
        for (at, (&a, &b)) in ours[buffer].iter().zip(&theirs[buffer]).enumerate() {
            // WGSL lets a sine be off by 2⁻¹¹.
            let (x, y) = (f32::from_bits(a), f32::from_bits(b));
            let close = buffer == 2 && (x - y).abs() <= 1e-3 * y.abs().max(1.0);
            assert!(
                a == b || close,
                "binding {buffer}, lane {}, result {}: {a:#x} ({x}), not {b:#x} ({y})",
                at / 512,
                at % 512
            );
        }
    }
}

#[test]
fn subgroup_operations_give_their_closed_forms() {
    let found = findings(include_str!("subgroups.wgsl"));
    assert!(found.is_empty(), "{found:#?}");
    let faulty = include_str!("subgroups.wgsl").replace("subgroupMax(id)", "subgroupMin(id)");
    assert_eq!(findings(&faulty).len(), 1);
}

#[test]
fn subgroups_may_be_enabled_in_any_way() {
    for directives in [
        "enable subgroups;",
        "// enable f16;\nenable /* a /* b */ ; */ subgroups , ;",
        "enable subgroups, wgpu_f64; alias D = f64;",
        "enable wgpu_f64, subgroups; alias D = f64;",
        "\u{feff}enable subgroups; diagnostic(off, subgroup_uniformity);",
        "fn subgroupElect() -> bool { return subgroupBroadcastFirst(1u) == 1u; }",
    ] {
        let source = format!(
            "{directives} @compute @workgroup_size(8) fn main() {{ let x = subgroupElect(); }}"
        );
        assert!(Shader::new(&source).unwrap().uses_subgroups(), "{directives}");
    }
}

#[test]
fn overrides_take_their_defaults() {
    let source = "override side = 4u;
        override cells = side * side;
        @group(0) @binding(0) var unused: texture_2d<f32>;
        var<workgroup> tile: array<u32, cells>;
        @compute @workgroup_size(1) fn other() { tile[0] = textureDimensions(unused).x; }
        @compute @workgroup_size(side, side)
        fn main(@builtin(local_invocation_index) lane: u32) { tile[lane + side] = 1u; }";
    let found = findings(source);
    assert_eq!(found[0].summary, "index 16 is out of bounds in `tile`: the length is 16");
    assert_eq!(
        (found.len(), found[0].events[0].lane, found[0].events[0].lines[0].number),
        (1, 12, 7)
    );
}
