//! The `decifuse` command.

fn main() -> std::process::ExitCode {
    decifuse_cli::run(std::env::args_os()).into()
}
