//! The window without a console, for Windows' shortcuts and file associations.
//!
//! A shell neither waits for such a program nor shows what it prints, so the subcommands stay with `willfit.exe`.
#![windows_subsystem = "windows"]

use std::process::ExitCode;

use willfit::open::Source;

fn main() -> ExitCode {
    let source = std::env::args_os().nth(1).map(|argument| Source::from_typed(&argument.to_string_lossy()));
    let Err(message) = willfit::app::open_window(source) else { return ExitCode::SUCCESS };
    rfd::MessageDialog::new().set_title("willfit").set_level(rfd::MessageLevel::Error).set_description(message).show();
    ExitCode::FAILURE
}
