//! `willfit fit`: the settings that fit.

use super::Failure;

#[derive(Debug, clap::Args)]
pub struct Options {}

pub(super) fn answer(_: &Options) -> Result<String, Failure> {
    Err(Failure::wrong_call("this subcommand is not built yet"))
}
