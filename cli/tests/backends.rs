//! The choice of back end, the search for vendor libraries, and `devices`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use manymat_needs::needs;

use crate::sandbox::{Run, Sandbox};

/// The command with no vendor libraries but those in `rocm`.
fn with_rocm(sandbox: &Sandbox, arguments: &str, rocm: &Path) -> Command {
    let mut command = sandbox.command(arguments);
    command.env("MANYMAT_CUDA_PATH", sandbox.path("nowhere")).env("MANYMAT_ROCM_PATH", rocm);
    command
}

/// Leaves wgpu only Vulkan, and Vulkan no driver.
fn without_adapter<'a>(sandbox: &Sandbox, command: &'a mut Command) -> &'a mut Command {
    command.envs(
        ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, sandbox.path("none.json"))),
    );
    command.env("WGPU_BACKEND", "vulkan")
}

/// The folder of the stand-in for ROCm, for a test that is marked `#[needs(stand_in)]`.
fn stand_in() -> PathBuf {
    let default = concat!(env!("CARGO_MANIFEST_DIR"), "/target/rocm/stand-in");
    let folder = std::env::var_os("MANYMAT_TEST_ROCM").unwrap_or(default.into());
    fs::canonicalize(folder).expect("the stand-in is absent: run scripts/rocm-stand-in")
}

#[test]
fn with_no_adapter_and_no_vendor_auto_takes_the_cpu_and_wgsl_stops() {
    let sandbox = Sandbox::new();
    let bare = |arguments, exit_code| {
        Run::of(
            without_adapter(
                &sandbox,
                &mut with_rocm(&sandbox, arguments, &sandbox.path("nowhere")),
            ),
            exit_code,
        )
    };
    sandbox.save("a.npy", &[2, 1], &[3.0, 4.0]);
    let (run, words) = (
        bare("qr a.npy --check --json -o out", 0),
        "running on the cpu back end, since wgsl could not run it: found no GPU",
    );
    assert!(run.stderr.contains(words) && run.stderr.contains("against itself"), "{}", run.stderr);
    let json = run.json();
    assert!(
        json["backend"] == "cpu" && json["passed_over"].as_object().unwrap().len() == 1,
        "{json}"
    );
    sandbox.assert_file("out/r.npy", &[1, 1], &[-5.0], 1e-14);

    let run = bare("qr a.npy --backend wgsl -o none", 3);
    assert!(run.stderr.contains("no GPU adapter") && !sandbox.path("none").exists());
    let listed = bare("devices", 0).stdout;
    assert!(
        ["wgsl  absent", "cuda  absent", "rocm  absent", "auto takes cpu"]
            .iter()
            .all(|words| listed.contains(words))
    );
}

#[needs(stand_in)]
#[test]
fn with_no_adapter_the_vendor_runs_when_named_and_checks_the_cpu() {
    let (sandbox, stand_in) = (Sandbox::new(), stand_in());
    let run = |arguments, exit_code| {
        Run::of(
            without_adapter(&sandbox, &mut with_rocm(&sandbox, arguments, &stand_in)),
            exit_code,
        )
    };
    sandbox.save("a.npy", &[2, 1], &[3.0, 4.0]);
    sandbox.save("offsets.npy", &[2], &[0_i32, 2]);
    for (arguments, backend, against) in [
        ("qr a.npy --check --json -o out", "cpu", "rocm"),
        ("qr a.npy --check --json -o out --backend rocm", "rocm", "cpu"),
        ("reduce a.npy offsets.npy --op sum --check --json", "cpu", "rocm"),
        ("reduce a.npy offsets.npy --op max --check --json", "cpu", "cpu"),
    ] {
        let json = run(arguments, 0).json();
        assert!(json["backend"] == backend && json["check"]["against"] == against, "{json}");
        sandbox.assert_file("out/q.npy", &[2, 1], &[-0.6, -0.8], 1e-15);
    }
    assert!(
        run("reduce a.npy offsets.npy --op max --backend rocm", 3)
            .stderr
            .contains("has no max of f64")
    );
    assert!(run("devices", 0).stdout.contains("rocm  ROCm stand-in\n      rocSOLVER 3."));
}

#[needs(stand_in)]
#[test]
fn a_wrong_vendor_fails_the_check_and_is_named() {
    let (sandbox, stand_in) = (Sandbox::new(), stand_in());
    sandbox.save("a.npy", &[3, 2, 2], &[2.0_f32, 1.0, 1.0, 2.0].repeat(3));
    for (command, routine) in [("qr", "geqrf"), ("eigh", "syevj"), ("inv", "getrs")] {
        let run = |flags: &str, exit_code| {
            let mut command =
                with_rocm(&sandbox, &format!("{command} a.npy --check -o out {flags}"), &stand_in);
            Run::of(command.env("MANYMAT_STAND_IN_CORRUPTS", routine), exit_code)
        };
        for (backend, against) in [("wgsl", "rocm"), ("rocm", "wgsl")] {
            let json = run(&format!("--backend {backend} --json"), 1).json();
            let (check, first) = (&json["check"], &json["check"]["failures"][0]);
            assert!(
                json["failed"] == 0 && check["against"] == against && check["failed"] == 1,
                "{json}"
            );
            assert!(
                first["member"] == 1
                    && first["side"] == "rocm"
                    && first["ratio"].as_f64() > Some(100.0),
                "{json}"
            );
        }
        assert!(run("--backend wgsl", 1).stdout.contains("member 1: rocm has residual"));
        // The stand-in corrupts the second member that it is given, which in a sample is the last.
        let check = &run("--backend wgsl --sample 2 --json", 1).json()["check"];
        assert!(check["checked"] == 2 && check["failures"][0]["member"] == 2, "{check}");
    }
    sandbox.refuses("qr a.npy --sample 2", 2, "--check");
}

#[test]
fn a_named_back_end_is_never_replaced() {
    let sandbox = Sandbox::new();
    let rows = manymat::gpu::MAX_ROWS + 1;
    sandbox.save("a.npy", &[rows, 1], &Vec::from_iter((0..rows).map(|i| f32::from(i < 10_000))));
    sandbox.refuses("qr a.npy --backend wgsl", 3, &rows.to_string());
    for (backend, file, variable) in
        [("cuda", "libcu", "MANYMAT_CUDA_PATH"), ("rocm", "libamdhip64.so.6", "MANYMAT_ROCM_PATH")]
    {
        let run = Run::of(
            &mut with_rocm(
                &sandbox,
                &format!("qr a.npy --backend {backend}"),
                &sandbox.path("nowhere"),
            ),
            3,
        );
        assert!(run.stderr.contains(file) && run.stderr.contains(variable), "{}", run.stderr);
    }
    assert_eq!(sandbox.run("qr a.npy --mode r --json -o out", 0).json()["backend"], "cpu");
    sandbox.assert_file("out/r.npy", &[1, 1], &[-100.0], 1e-4);
}

/// The libraries have no functions, so the error names the file that was chosen.
#[test]
#[cfg(target_os = "linux")]
fn cuda_is_found_in_pips_folders_in_a_release_that_the_driver_and_the_gpu_run() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", &[1, 1], &[1.0_f32]);
    let twelve = [
        "cublas/lib/libcublas.so.12",
        "cusparse/lib/libcusparse.so.12",
        "cusolver/lib/libcusolver.so.11",
    ];
    let thirteen =
        ["cu13/lib/libcublas.so.13", "cu13/lib/libcusparse.so.12", "cu13/lib/libcusolver.so.12"];
    let paths = [twelve, thirteen].concat();
    let paths: Vec<_> = paths
        .iter()
        .map(|path| format!("my [env]/lib/python3.12/site-packages/nvidia/{path}"))
        .collect();
    sandbox.compile_library("int nothing;", &paths.iter().map(String::as_str).collect::<Vec<_>>());
    let error = |variable: &str, folder: &str| {
        let mut command = sandbox.command("qr a.npy --backend cuda");
        command.env_remove("MANYMAT_CUDA_PATH").env("LD_LIBRARY_PATH", sandbox.path("driver"));
        Run::of(command.env(variable, sandbox.path(folder)), 3).stderr
    };
    let driver = |version: u32, [major, minor]: [u32; 2]| {
        let source = format!(
            "int cuInit() {{ return 0; }} int cuDeviceGet() {{ return 0; }} int cuDeviceGetName() {{ return 0; }}
             int cuDriverGetVersion(int* version) {{ *version = {version}; return 0; }}
             int cuDeviceGetAttribute(int* value, int which) {{ *value = which == 75 ? {major} : {minor}; return 0; }}"
        );
        sandbox.compile_library(&source, &["driver/libcuda.so.1"]);
    };
    driver(13_000, [7, 0]);
    let why = error("MANYMAT_CUDA_PATH", "my [env]/lib/python3.12/site-packages/nvidia/cu13");
    assert!(why.contains("CUDA 13 needs compute capability 7.5, and this GPU has 7.0"), "{why}");
    for (version, capability, words) in [
        (11_080, [9, 0], "CUDA 11.8 at most"),
        (12_040, [9, 0], twelve[2]),
        (13_000, [3, 7], "CUDA 12 needs compute capability 5.0, and this GPU has 3.7"),
        (13_000, [7, 2], twelve[2]),
        (13_000, [7, 5], thirteen[2]),
        (13_000, [10, 0], thirteen[2]),
    ] {
        driver(version, capability);
        let error = error("MANYMAT_CUDA_PATH", "my [env]");
        assert!(error.contains(words), "{error}");
    }
    // Where the system has a toolkit, that comes first. Either way something is found.
    for (variable, folder) in [("VIRTUAL_ENV", "my [env]"), ("PATH", "my [env]/bin")] {
        assert!(error(variable, folder).contains(" has no cu"));
    }
    // A broken release gives way to the other, and is named once there is no other.
    for (broken, words) in [(5, twelve[2]), (2, "did not load")] {
        sandbox.write(&paths[broken], "half a download");
        let error = error("MANYMAT_CUDA_PATH", "my [env]");
        assert!(error.contains(words), "{error}");
    }
}

#[needs(stand_in)]
#[test]
#[cfg(target_os = "linux")]
fn a_lone_hip_runtime_neither_hides_a_whole_rocm_nor_mixes_with_it() {
    let (sandbox, stand_in) = (Sandbox::new(), stand_in());
    sandbox.save("a.npy", &[2, 1], &[3.0, 4.0]);
    let source = "int hipGetDeviceCount() { return 100; }";
    sandbox.compile_library(
        source,
        &["old/libamdhip64.so.7", "site/_rocm_sdk_core/lib/libamdhip64.so"],
    );
    fs::create_dir(sandbox.path("site/torch")).unwrap();
    std::os::unix::fs::symlink(&stand_in, sandbox.path("site/torch/lib")).unwrap();
    for variable in ["MANYMAT_ROCM_PATH", "PYTHONPATH"] {
        let mut command = sandbox.command("qr a.npy --backend rocm --json");
        command.env_remove("MANYMAT_ROCM_PATH").env("LD_LIBRARY_PATH", sandbox.path("old"));
        assert_eq!(
            Run::of(command.env(variable, sandbox.path("site")), 0).json()["backend"],
            "rocm"
        );
    }
    let run = Run::of(
        &mut with_rocm(&sandbox, "qr a.npy --backend wgsl --check", &sandbox.path("old")),
        0,
    );
    assert!(run.stderr.contains("these are absent: cuda, rocm"), "{}", run.stderr);
}

/// The stand-in aborts on such a GPU, as rocBLAS does.
#[needs(stand_in)]
#[test]
fn rocm_is_absent_on_a_gpu_that_rocblas_has_no_kernels_for() {
    let (sandbox, stand_in) = (Sandbox::new(), stand_in());
    sandbox.save("a.npy", &[2, 1], &[3.0, 4.0]);
    let run = |arguments, exit_code| {
        let mut command = with_rocm(&sandbox, arguments, &stand_in);
        command.env("MANYMAT_STAND_IN_ARCHITECTURE", "gfx1103");
        Run::of(without_adapter(&sandbox, &mut command), exit_code)
    };
    let why = "rocBLAS has no kernels for this GPU (gfx1103)";
    assert!(run("devices", 0).stdout.contains(&format!("rocm  absent: {why}")));
    assert!(run("qr a.npy --backend rocm", 3).stderr.contains(why));
    let check = &run("qr a.npy --check --json", 0).json()["check"];
    assert!(check["passed_over"]["rocm"].as_str().unwrap().starts_with(why), "{check}");
}

#[needs(stand_in)]
#[test]
#[cfg(target_os = "linux")]
fn rocblas_kernels_are_found_in_each_layout_of_its_releases() {
    for (files, is_found) in [
        (&["lib/rocblas/library/TensileLibrary_gfx1030.dat"][..], true),
        (&["lib/rocblas/library/gfx1030/TensileLibrary_lazy_gfx1030.dat"], true),
        (&["lib/rocblas/2.47.0/library/TensileLibrary_lazy_gfx1030.dat"], true),
        (&["lib/library/TensileLibrary.dat", "lib/library/TensileLibrary_gfx1030.co"], true),
        (&["named/TensileLibrary_lazy_gfx1030.dat"], true),
        (&["lib/library/TensileLibrary.dat", "lib/library/TensileLibrary_gfx900.co"], false),
        (&["lib/rocblas/library/Kernels.so-000-gfx1030.hsaco"], false),
        (&["lib/rocblas/library/TensileLibrary_lazy_gfx1031.dat"], false),
        (&[], false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.save("a.npy", &[1, 1], &[1.0]);
        fs::create_dir(sandbox.path("lib")).unwrap();
        fs::copy(stand_in().join("libamdhip64.so"), sandbox.path("lib/librocblas.so.5")).unwrap();
        for name in ["lib/libamdhip64.so.7", "lib/librocsolver.so.0", "lib/librocsparse.so.1"] {
            fs::hard_link(sandbox.path("lib/librocblas.so.5"), sandbox.path(name)).unwrap();
        }
        for file in files {
            fs::create_dir_all(sandbox.path(file).parent().unwrap()).unwrap();
            sandbox.write(file, "");
        }
        // The system's loader finds the libraries by their bare names.
        let mut command = sandbox.command("qr a.npy --backend rocm");
        command.env_remove("MANYMAT_ROCM_PATH").env("LD_LIBRARY_PATH", sandbox.path("lib"));
        let named = Some(sandbox.path("named")).filter(|folder| folder.exists());
        command.envs(named.map(|folder| ("ROCBLAS_TENSILE_LIBPATH", folder)));
        let error = Run::of(&mut command, if is_found { 0 } else { 3 }).stderr;
        assert_eq!(error.contains("has no kernels"), !is_found, "{files:?}: {error}");
    }
}

#[test]
fn devices_names_every_back_end_and_what_auto_takes() {
    let json = Sandbox::new().run("devices --json", 0).json();
    let devices = json["devices"].as_array().unwrap();
    for backend in ["wgsl", "cuda", "rocm", "cpu"] {
        let listed = devices
            .iter()
            .any(|device| device["backend"] == backend && device["version"].is_string());
        assert!(listed != json["absent"][backend].is_string(), "{json}");
    }
    let taken = devices.iter().find(|device| device["device"] == json["auto"]["device"]);
    assert!(taken.unwrap()["type"] != "software" && json["auto"]["reason"].is_string());
}

#[test]
fn a_short_job_runs_on_the_cpu_with_no_note() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", &[8, 2, 2], &[4.0_f32, 1.0, 1.0, 3.0].repeat(8));
    let run = sandbox.run("eigh a.npy", 0);
    assert!(run.stdout.contains("by the cpu back end") && run.stderr.is_empty(), "{}", run.stdout);
}

#[test]
fn kernels_come_from_the_cache_unless_it_is_damaged_or_cannot_be_written() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", &[2, 2], &[4.0_f32, 2.0, 2.0, 2.0]);
    let factor = |cache: &str| {
        let mut command = sandbox.command("cholesky a.npy --backend wgsl -o out");
        let run = Run::of(command.env("MANYMAT_CACHE", cache), 0);
        assert!(run.stderr.is_empty(), "{}", run.stderr);
        sandbox.assert_file("out/l.npy", &[2, 2], &[2.0, 0.0, 1.0, 1.0], 1e-6);
    };
    let kept = || {
        let paths = sandbox.list("cache").into_iter().map(|name| sandbox.path("cache").join(name));
        Vec::from_iter(paths.map(|path| (fs::read(&path).unwrap(), path)))
    };
    factor("cache");
    let first = kept();
    assert!(!first.is_empty());
    factor("cache");
    first.iter().for_each(|(bytes, path)| fs::write(path, &bytes[..bytes.len() / 2]).unwrap());
    factor("cache");
    assert!(kept().iter().zip(&first).all(|(new, old)| new.0.len() > old.0.len() / 2));

    let before = sandbox.list(".");
    ["", "a.npy/cache"].into_iter().for_each(factor);
    assert_eq!(sandbox.list("."), before);
}

#[needs(stand_in)]
#[test]
fn with_no_adapter_the_kernels_run_through_cuda_or_hip() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", &[2, 2], &[4.0_f32, 2.0, 2.0, 2.0]);
    let run = |arguments: &str, variable: (&str, &str), exit_code| {
        let (folder, mut command) = (stand_in().join("executors"), sandbox.command(arguments));
        command.envs(["MANYMAT_CUDA_PATH", "MANYMAT_ROCM_PATH"].map(|name| (name, &folder)));
        Run::of(without_adapter(&sandbox, &mut command).env(variable.0, variable.1), exit_code)
    };
    let unset = ("MANYMAT_EXECUTOR", "");
    for (option, variable, executor) in [
        ("", unset, "cuda"),
        ("", ("MANYMAT_EXECUTOR", "hip"), "hip"),
        ("--executor cuda", ("MANYMAT_EXECUTOR", "hip"), "cuda"),
        ("", ("MANYMAT_CUDA_PATH", "nowhere"), "hip"),
    ] {
        let json =
            run(&format!("cholesky a.npy --backend wgsl -o out --json {option}"), variable, 0)
                .json();
        assert!(json["backend"] == "wgsl" && json["executor"] == executor, "{json}");
        sandbox.assert_file("out/l.npy", &[2, 2], &[2.0, 0.0, 1.0, 1.0], 1e-6);
    }
    let checked = run("cholesky a.npy --check", unset, 0).stdout;
    assert!(
        checked.contains("stand-in through cuda, by the wgsl back end")
            && checked.contains("passed"),
        "{checked}"
    );

    let json = run("devices --json", unset, 0).json();
    let wgsl =
        json["devices"].as_array().unwrap().iter().filter(|device| device["backend"] == "wgsl");
    let listed =
        Vec::from_iter(wgsl.map(|device| format!("{} {}", device["executor"], device["ordinal"])));
    assert_eq!(listed, [r#""cuda" 0"#, r#""cuda" 1"#, r#""hip" 0"#, r#""hip" 1"#]);
    assert_eq!(json["auto"]["executor"], "cuda");
    let refused = run("cholesky a.npy --backend wgsl", ("MANYMAT_EXECUTOR", "vulkan"), 2).stderr;
    assert!(refused.contains("MANYMAT_EXECUTOR: there is no executor vulkan"), "{refused}");
}
