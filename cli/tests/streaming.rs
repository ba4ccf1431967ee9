//! Batches of several chunks.

use crate::sandbox::Sandbox;

const N: usize = 32;
const DIMS: [usize; 2] = [3, 2000];
const BATCH: usize = DIMS[0] * DIMS[1];

/// A file that makes three chunks. Member k is (k + 1)·I, but for what `corrupt` changes.
fn large_file(corrupt: impl Fn(&mut [f64])) -> Sandbox {
    let entry = |at: usize| if (at % (N * N)).is_multiple_of(N + 1) { at / (N * N) + 1 } else { 0 };
    let mut entries: Vec<f64> = (0..BATCH * N * N).map(|at| entry(at) as f64).collect();
    corrupt(&mut entries);
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", &[DIMS[0], DIMS[1], N, N], &entries);
    sandbox
}

#[test]
fn chunks_keep_their_order_and_their_members_numbers() {
    let sandbox =
        large_file(|a| (a[3000 * N * N + N + 1], a[(BATCH - 1) * N * N + 1]) = (-1.0, 7.0));
    let run = sandbox.run("cholesky a.npy --backend cpu --check --sample 7 --json -o out", 1);
    let json = run.json();
    assert!(
        json["failed"] == 1 && json["failures"][0]["index"] == serde_json::json!([1, 1000]),
        "{json}"
    );
    assert!(json["check"]["checked"] == 7 && json["check"]["passed"] == true, "{json}");
    assert!(run.stderr.contains("[2, 1999, 0, 1] is 7.0"), "{}", run.stderr);
    let l = sandbox.load("out/l.npy");
    assert_eq!(l.shape(), [DIMS[0], DIMS[1], N, N]);
    assert!(l.data().iter().step_by(N * N).copied().eq((1..=BATCH).map(|k| (k as f64).sqrt())));

    // The preview's last row comes from the last chunk.
    let summary = sandbox.run("det a.npy --backend cpu", 0).stdout;
    let last = format!("{:.2}\n", N as f64 * (BATCH as f64).ln());
    assert!(summary.contains("logabsdet (3, 2000):") && summary.contains(&last), "{summary}");
}

#[test]
fn singular_values_stream() {
    let sandbox = large_file(|_| {});
    sandbox.run("svd a.npy --backend cpu --values-only -o out", 0);
    let values: Vec<f64> = (0..BATCH * N).map(|at| (at / N + 1) as f64).collect();
    sandbox.assert_file("out/s.npy", &[DIMS[0], DIMS[1], N], &values, 0.0);
}

#[test]
fn one_operand_serves_every_chunk() {
    let sandbox = large_file(|_| {});
    sandbox.save("one.npy", &[N, N], &sandbox.load("a.npy").data()[N * N..2 * N * N]);
    sandbox.run("solve one.npy a.npy --backend cpu -o out", 0);
    assert!(sandbox.load("out/x.npy") == sandbox.load("a.npy").map(|x| x / 2.0));
}

#[test]
fn bad_input_in_a_late_chunk_leaves_nothing() {
    let sandbox = large_file(|a| a[BATCH * N * N - 1] = 1e300);
    sandbox.refuses("lu a.npy --backend cpu --dtype f32", 2, "entry [2, 1999, 31, 31] is 1e300");
}

/// A limit on the size of files is a full disk if its signal is ignored, and else a sudden end.
#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_or_a_signal_spares_earlier_results() {
    let sandbox = large_file(|_| {});
    std::fs::create_dir(sandbox.path("out")).unwrap();
    sandbox.write("out/lu.npy", "old");
    for (trap, exit_code) in [("trap '' XFSZ", Some(2)), ("ulimit -c 0", None)] {
        let script = format!("{trap}; ulimit -f 45000; exec \"$0\" lu a.npy --backend cpu -o out");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_manymat")]).current_dir(sandbox.path(""));
        let output = shell.output().unwrap();
        let complains =
            String::from_utf8_lossy(&output.stderr).contains("cannot write the results");
        assert_eq!((output.status.code(), complains), (exit_code, exit_code.is_some()));
        assert_eq!(sandbox.list("out"), ["lu.npy"]);
        assert_eq!(std::fs::read(sandbox.path("out/lu.npy")).unwrap(), b"old");
    }
}

#[test]
#[cfg(unix)]
fn a_pipe_is_read_whole() {
    use std::io::Write;
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", &[1, 1], &[4.0]);
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(&std::fs::read(sandbox.path("a.npy")).unwrap()).unwrap();
    drop(writer);
    crate::sandbox::Run::of(
        sandbox.command("inv /dev/stdin --backend cpu -o out").stdin(reader),
        0,
    );
    sandbox.assert_file("out/inverse.npy", &[1, 1], &[0.25], 0.0);
}
