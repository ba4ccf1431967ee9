//! The subcommand that prints WGSL functions.

use manymat::{Dtype, routines};

use crate::sandbox::Sandbox;

#[test]
fn it_prints_the_librarys_source() {
    let (sandbox, polar) = (Sandbox::new(), routines::find("polar").unwrap().call());
    let printed = |arguments| sandbox.run(arguments, 0).stdout;
    assert_eq!(printed("wgsl polar --size 3"), polar.wgsl(Dtype::F32, 3, "polar3").unwrap());
    let proper = polar.with("proper", true).unwrap().wgsl(Dtype::F64, 2, "turn").unwrap();
    assert_eq!(printed("wgsl polar --proper --size 2 --dtype f64 --name turn"), proper);
}

#[test]
fn it_names_what_is_wrong() {
    for (arguments, cause) in [
        ("wgsl svd", "--size"),
        ("wgsl svd --size 9", "2 to 8 a side, not 9"),
        ("wgsl svd --size 3 --name 3d", "a letter and then"),
        ("wgsl schur --size 3", "unrecognized subcommand 'schur'"),
    ] {
        let run = Sandbox::new().run(arguments, 2);
        assert!(run.stdout.is_empty() && run.stderr.contains(cause), "{}", run.stderr);
    }
}
