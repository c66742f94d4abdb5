use std::process::ExitCode;

#[cfg(feature = "window")]
use willfit::app::open_window;

fn main() -> ExitCode {
    willfit::cli::run(open_window)
}

#[cfg(not(feature = "window"))]
fn open_window(_: Option<willfit::open::Source>) -> Result<(), String> {
    Err("this build has no window; use a subcommand, such as `willfit estimate`".to_owned())
}
