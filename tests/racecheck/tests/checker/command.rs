//! The `racecheck` command, and the faulty and mended kernels in `kernels/`.

use std::path::Path;
use std::process::Command;

use crate::kernel;

/// The exit status, and all that is printed.
fn racecheck(file: &Path, options: &[&str]) -> (i32, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_racecheck")).args(options).arg(file).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

fn racecheck_text(source: impl AsRef<[u8]>, options: &[&str]) -> (i32, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source).unwrap();
    racecheck(file.path(), options)
}

#[track_caller]
fn assert_says((status, text): (i32, String), expected: i32, phrases: &[&str]) {
    assert!(
        status == expected && phrases.iter().all(|words| text.contains(words)),
        "{status}: {text}"
    );
}

/// The two files differ in one line, which is the barrier.
fn assert_pair(name: &str, phrases: &[&str]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let files = ["faulty", "mended"].map(|form| folder.join(format!("{name}_{form}.wgsl")));
    assert_says(racecheck(&files[0], &[]), 1, phrases);
    assert_says(racecheck(&files[1], &[]), 0, &["no findings in 2 workgroups"]);
    let [faulty, mended] = files.map(|file| std::fs::read_to_string(file).unwrap());
    let changed: Vec<_> = faulty.lines().zip(mended.lines()).filter(|(a, b)| a != b).collect();
    assert!(matches!(changed[..], [(_, line)] if line.trim().starts_with("workgroupBarrier();")));
}

#[test]
fn a_scan_that_overwrites_what_its_neighbour_reads_is_flagged() {
    let phrases = [
        "write after read on `wg_sums[0]`",
        "lane 1 of",
        "line 20:",
        "lane 0 of",
        "line 23:",
        "1 finding",
    ];
    assert_pair("segmented_scan", &phrases);
}

#[test]
fn a_broadcast_whose_slots_are_reused_too_soon_is_flagged() {
    assert_pair(
        "rotation_broadcast",
        &["write after read on `wg_slots[0]`", "line 24:", "line 31:", "1 finding"],
    );
}

#[test]
fn it_runs_two_workgroups_on_64_kib_of_zeros() {
    let run = |body, options| racecheck_text(kernel(body), options);
    assert_says(
        run("own[data[16383]] = 1u;", &[]),
        0,
        &["no findings in 2 workgroups of 64 lanes"],
    );
    assert_says(run("own[0] = data[16384];", &[]), 1, &["the length is 16384"]);
    assert_says(run("own[3u * group.x] = 1u;", &[]), 0, &[]);
    assert_says(run("own[3u * group.x] = 1u;", &["--workgroups", "3"]), 1, &["workgroup 2"]);
    assert_says(run("if (data[0] > 0u) {\nflag = 1u; }", &[]), 0, &["never ran", "line 27"]);
    let counting = "atomicAdd(&total, 1u); own[0] = atomicLoad(&total);";
    assert_says(run(counting, &[]), 0, &[]);
    assert_says(run(counting, &["--repeatable"]), 1, &["unordered atomics"]);
}

#[test]
fn a_file_that_cannot_be_run_gives_status_2() {
    assert_says(racecheck(Path::new("absent.wgsl"), &[]), 2, &["absent.wgsl"]);
    assert_says(racecheck_text([0xff, 0xfe], &[]), 2, &["UTF-8"]);
    assert_says(racecheck_text("", &[]), 2, &["`main`"]);
    assert_says(racecheck_text("fn main( {", &[]), 2, &["not valid WGSL"]);
    assert_says(racecheck_text(kernel(""), &["--workgroups", "0"]), 2, &["--workgroups"]);
    assert_says(racecheck_text(kernel("loop { own[0]++; }"), &[]), 2, &["endless"]);
    let racing = kernel("loop { flag = 1u; }");
    assert_says(
        racecheck_text(racing, &["--steps", "99999"]),
        2,
        &["write after write", "endless"],
    );
}
