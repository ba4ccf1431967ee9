//! The attribute that marks a test as ignored where what it needs is absent. Rust's test harness
//! cannot skip a test that has begun, so the build script decides.

use proc_macro::TokenStream;

/// What a test can need, and why it is ignored without that.
const NEEDS: [(&str, &str); 7] = [
    ("data", "needs the public data in ../shared/data or MANYMAT_TEST_DATA"),
    ("stand_in", "needs the ROCm stand-in: run scripts/rocm-stand-in"),
    ("vendor", "needs the ROCm stand-in, or cuda or rocm in MANYMAT_REQUIRE"),
    ("cuda", "needs cuda in MANYMAT_REQUIRE"),
    ("hip", "needs hip in MANYMAT_REQUIRE"),
    ("nvrtc", "needs nvrtc in MANYMAT_REQUIRE, after scripts/compilers"),
    ("hiprtc", "needs hiprtc in MANYMAT_REQUIRE, after scripts/compilers"),
];

/// `#[needs(data)]`, written above `#[test]`. A test that is run all the same has to fail.
#[proc_macro_attribute]
pub fn needs(need: TokenStream, test: TokenStream) -> TokenStream {
    let need = need.to_string();
    let (_, reason) = NEEDS.iter().find(|(name, _)| *name == need).expect("it is one of NEEDS");
    if env!("PRESENT").split(',').any(|present| present == need) {
        return test;
    }
    let ignore: TokenStream = format!("#[ignore = {reason:?}]").parse().expect("it is valid Rust");
    ignore.into_iter().chain(test).collect()
}
