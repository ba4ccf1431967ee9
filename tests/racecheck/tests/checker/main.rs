//! The checker itself, on small kernels whose faults and results are known.

mod command;
mod language;
mod rules;

use manymat_racecheck::{Error, Finding, Kind, Options, Shader};

/// A kernel of 64 lanes with this body, and some variables to use in it.
fn kernel(body: &str) -> String {
    format!(
        "{}
@compute @workgroup_size(64)
fn main(
    @builtin(local_invocation_index) lane: u32,
    @builtin(global_invocation_id) id: vec3u,
    @builtin(workgroup_id) group: vec3u,
) {{
{body}
}}",
        include_str!("variables.wgsl")
    )
}

fn check_with(source: &str, options: &Options) -> Result<Vec<Finding>, Error> {
    let shader = Shader::new(source)?;
    Ok(shader.check(&mut shader.zeroed_dispatch(2, 1024), options)?.findings)
}

#[track_caller]
fn findings(source: &str) -> Vec<Finding> {
    check_with(source, &Options::default()).unwrap()
}

/// Asserts the kinds of finding that each body has, in the order of [`Kind`].
#[track_caller]
fn assert_kinds(options: &Options, table: &[(&str, &[Kind])]) {
    for &(body, expected) in table {
        let found =
            check_with(&kernel(body), options).unwrap_or_else(|why| panic!("{body}\n{why}"));
        let mut kinds: Vec<Kind> = found.iter().map(|finding| finding.kind).collect();
        kinds.sort();
        kinds.dedup();
        assert_eq!(kinds, expected, "{body}\n{found:#?}");
    }
}
