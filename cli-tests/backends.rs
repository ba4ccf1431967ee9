//! The choice of back end, and `devices`.

use crate::sandbox::{Run, Sandbox};

/// Leaves wgpu only Vulkan, and Vulkan no driver.
fn without_adapter(sandbox: &Sandbox, arguments: &str, exit_code: i32) -> Run {
    let mut command = sandbox.command(arguments);
    command.envs(
        ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, sandbox.path("none.json"))),
    );
    Run::of(command.env("WGPU_BACKEND", "vulkan"), exit_code)
}

#[test]
fn with_no_adapter_auto_takes_the_cpu_and_wgsl_stops() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", &[2, 1], &[3.0, 4.0]);
    let run = without_adapter(&sandbox, "qr a.npy --json -o out", 0);
    assert!(run.stderr.contains("running on the CPU back end: found no GPU"), "{}", run.stderr);
    assert!(run.json()["backend"] == "cpu" && run.json()["fallback"].is_string());
    sandbox.assert_file("out/r.npy", &[1, 1], &[-5.0], 1e-14);

    let run = without_adapter(&sandbox, "qr a.npy --backend wgsl -o none", 3);
    assert!(run.stderr.contains("no GPU adapter") && !sandbox.path("none").exists());
    assert!(without_adapter(&sandbox, "devices", 0).stdout.contains("auto takes cpu"));
}

#[test]
fn a_named_back_end_is_never_replaced() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", &[10_000, 1], &[1.0_f32; 10_000]);
    sandbox.refuses("qr a.npy --backend wgsl", 3, "10000");
    sandbox.refuses("qr a.npy --backend cuda", 3, "no CUDA back end");
    sandbox.refuses("qr a.npy --backend rocm", 3, "no ROCm back end");
    assert!(sandbox.run("qr a.npy -o out", 0).stderr.contains("running on the CPU back end"));
    sandbox.assert_file("out/r.npy", &[1, 1], &[-100.0], 1e-4);
}

#[test]
fn devices_names_what_auto_takes() {
    let sandbox = Sandbox::new();
    let json = sandbox.run("devices --json", 0).json();
    let devices = json["devices"].as_array().unwrap();
    assert!(devices[0]["backend"] == "wgsl" && devices.last().unwrap()["backend"] == "cpu");
    let taken = devices.iter().find(|device| device["device"] == json["auto"]["device"]);
    assert_ne!(taken.unwrap()["type"], "software");
    sandbox.save("a.npy", &[1, 1], &[1.0_f32]);
    assert_eq!(sandbox.run("qr a.npy --json", 0).json()["device"], json["auto"]["device"]);
}
