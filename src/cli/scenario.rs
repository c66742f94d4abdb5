//! The options and flags of a question to a [`Scenario`].

use std::sync::Arc;

use super::arguments::Question;
use super::{Failure, machine};
use crate::estimate::Workload;
use crate::hardware::Machine;
use crate::loader::{self, Loader, NamedCompanion, Settings};
use crate::model::Model;
use crate::open::{self, Source};
use crate::plan::Scenario;
use crate::warning::Warning;

/// All but the model. It is checked first, so that a wrong call costs no reading.
pub struct Setup {
    pub machine: Machine,
    pub settings: Settings,
    /// About the call itself.
    pub warnings: Vec<Warning>,
    companions: Vec<NamedCompanion>,
}

impl Setup {
    pub fn new(question: &Question) -> Result<Self, Failure> {
        let (machine, about_hardware) = machine::resolve(&question.hardware)?;
        let flags = loader::parse_flags(Loader::llama_cpp(), &question.flags)?;
        let mut warnings = flags.warnings;
        warnings.extend(about_hardware);
        Ok(Self { machine, settings: flags.settings, warnings, companions: flags.companions })
    }

    /// Reads the companions that the flags name.
    pub fn scenario(&self, model: impl Into<Arc<Model>>) -> Result<Scenario, Failure> {
        let mut workload = Workload::new(model);
        for named in &self.companions {
            let companion = open::open(&Source::from_typed(&named.source))?;
            let (name, description) = (companion.file_name().to_owned(), companion.kind.description());
            if workload.attach(companion, named.scale)? != named.role {
                return Err(format!("{name} is {description}, so it cannot follow {}", named.role.flag()).into());
            }
        }
        Ok(Scenario { workload, settings: self.settings.clone(), machine: self.machine.clone() })
    }
}
