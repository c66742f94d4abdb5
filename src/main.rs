use std::process::ExitCode;

fn main() -> ExitCode {
    willfit::cli::run(|_| Err("this build has no window; use a subcommand, such as `willfit estimate`".to_owned()))
}
