//! The `retrylab` binary.

fn main() -> std::process::ExitCode {
    retrylab::cli::main()
}
