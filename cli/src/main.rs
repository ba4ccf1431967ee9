//! The `manymat` command.

mod allocator;

fn main() -> std::process::ExitCode {
    manymat_cli::main(std::env::args_os()).into()
}
