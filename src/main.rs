use std::process::ExitCode;

fn main() -> ExitCode {
    evals::cli::main()
}
