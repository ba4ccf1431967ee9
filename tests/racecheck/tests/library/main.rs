//! The checker on the dispatches that the library really records. The cases run once, with the
//! checker in the device's place, and hold its results to the library's contracts. Each test then
//! judges one side of what was seen.

mod between;
mod blocked;
mod condensed;
mod dense;
mod device;
mod emulator;
mod general;
mod layouts;
mod origins;
mod registry;
mod segmented;
mod solvers;
mod sparse;
mod sparse_analysis;
mod sparse_transpose;
mod tall;
mod translated;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;
use std::sync::LazyLock;

use emulator::{Case, Seen};
use manymat_shaders::SOURCES;

static SEEN: LazyLock<Seen> = LazyLock::new(|| {
    emulator::run(
        [
            layouts::cases(),
            segmented::cases(),
            sparse::cases(),
            sparse_analysis::cases(),
            sparse_transpose::cases(),
            dense::cases(),
            solvers::cases(),
            blocked::cases(),
            condensed::cases(),
            general::cases(),
            tall::cases(),
            registry::cases(),
            between::cases(),
        ]
        .into_iter()
        .flatten()
        .collect(),
    )
});

#[track_caller]
fn assert_none(what: &str, items: impl IntoIterator<Item = impl Display>) {
    let items: Vec<String> = items.into_iter().map(|item| format!("\n{item}")).collect();
    assert!(items.is_empty(), "{} {what}:{}", items.len(), items.concat());
}

#[test]
fn no_dispatch_has_a_finding() {
    assert!(SEEN.dispatches > 0);
    println!("{} cases, {} kernels, {} dispatches", SEEN.cases, SEEN.kernels, SEEN.dispatches);
    assert_none("findings", SEEN.findings.values());
}

#[test]
fn interpreted_results_meet_the_contracts() {
    assert_none("cases failed", &SEEN.failed_cases);
}

#[test]
fn every_template_is_reached_line_by_line() {
    let mut files = BTreeSet::new();
    list_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders/wgsl"), "", &mut files);
    assert_eq!(files, SOURCES.iter().map(|(name, _)| name.to_string()).collect());
    assert_none("lines are in no kernel of any case", &origins::all() - &SEEN.rendered);
    assert_none("accesses or barriers never run in any case", &SEEN.checked - &SEEN.run);
}

#[test]
fn every_answer_of_the_tuning_table_is_reached() {
    let answers = [
        dense::tunings(),
        solvers::tunings(),
        blocked::tunings(),
        segmented::tunings(),
        sparse::tunings(),
    ];
    let answers: BTreeSet<String> = answers.into_iter().flatten().collect();
    println!("{} answers", answers.len());
    assert_none("tunings are in no case", &answers - &SEEN.tunings);
}

#[test]
fn removing_any_barrier_is_noticed() {
    let in_files: BTreeSet<_> =
        origins::all().into_iter().filter(|line| line.is_barrier()).collect();
    assert_eq!(in_files, SEEN.barriers.keys().map(|&(_, line)| line).collect());
    for ((template, line), objection) in &SEEN.barriers {
        println!("{template}, without {line}\n    {}", objection.as_deref().unwrap_or("nothing"));
    }
    let unnoticed = SEEN.barriers.iter().filter(|(_, objection)| objection.is_none());
    assert_none(
        "barriers are needless, or lack a case",
        unnoticed.map(|((template, line), _)| format!("in {template}, {line}")),
    );
}

#[test]
#[ignore = "tens of thousands of kernels"]
fn every_shape_is_clean() {
    assert_clean(dense::every_shape());
    assert_clean(solvers::every_shape());
    assert_clean(condensed::every_shape());
}

#[test]
#[ignore = "twenty times the bad input of the other tests"]
fn more_bad_input_is_clean() {
    assert_clean(segmented::bad_input(1..21));
    assert_clean(sparse::bad_input(1..21));
    assert_clean(sparse_analysis::bad_input(1..21));
}

fn assert_clean(cases: Vec<Case>) {
    let seen = emulator::run(cases);
    println!("{} cases, {} kernels, {} dispatches", seen.cases, seen.kernels, seen.dispatches);
    assert_none("findings", seen.findings.values());
    assert_none("cases failed", &seen.failed_cases);
}

fn list_files(folder: &Path, prefix: &str, names: &mut BTreeSet<String>) {
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            list_files(&entry.path(), &format!("{name}/"), names);
        } else {
            names.insert(name);
        }
    }
}
