//! The `manymat` command.
fn main() {}
