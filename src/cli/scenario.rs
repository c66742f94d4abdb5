//! The options and flags of a question to a [`Scenario`].

use std::sync::Arc;

use super::arguments::Question;
use super::{Failure, machine};
use crate::estimate::{Workload, default_loader};
use crate::hardware::Machine;
use crate::loader::{self, Engine, Loader, ParsedFlags, preset};
use crate::model::Model;
use crate::open::{self, Source};
use crate::plan::Scenario;
use crate::warning::Warning;

/// What can be checked without the model, so that a wrong call costs no reading.
pub struct Setup<'a> {
    question: &'a Question,
    machine: Machine,
    /// Otherwise the model chooses.
    pub loader: Option<&'static Loader>,
    /// About the call itself.
    pub warnings: Vec<Warning>,
}

impl<'a> Setup<'a> {
    pub fn new(question: &'a Question) -> Result<Self, Failure> {
        let (machine, warnings) = machine::resolve(&question.hardware)?;
        let loader = question.loader.or(loader::loader_named_in(&question.flags).map_err(Failure::wrong_call)?);
        Ok(Self { question, machine, loader, warnings })
    }

    /// Reads the companions that the flags name.
    pub fn scenario(&mut self, model: impl Into<Arc<Model>>) -> Result<Scenario, Failure> {
        let mut workload = Workload::new(model);
        let loader = self.loader.unwrap_or_else(|| default_loader(&workload.model));
        let ParsedFlags { mut settings, companions, warnings } = loader::parse_flags(loader, &self.question.flags)?;
        self.warnings.splice(0..0, warnings);
        if let Some(path) = &self.question.preset {
            let flagged = settings.clone();
            self.warnings.extend(
                preset::read_file(path)
                    .and_then(|yaml| preset::apply(&yaml, &mut settings))
                    .map_err(|error| format!("{}: {error}", path.display()))?,
            );
            let samplers = flagged.chosen().iter().filter(|(setting, _)| setting.group == loader::Group::Samplers);
            samplers.for_each(|(setting, value)| settings.set(&setting.id, Some(value.clone())));
        }
        let grows = loader.setting("context").is_some_and(|it| !it.is_exported())
            || (loader.engine == Engine::AutoAwq && settings.is_on("no_inject_fused_attention"));
        if let Some(tokens) = self.question.tokens.filter(|_| grows) {
            settings.set_typed("context", &tokens.max(1).to_string()).map_err(Failure::wrong_call)?;
        }
        if let Some(tokens) = self.question.tokens.filter(|_| loader.is_for_images()) {
            settings.set_typed("prompt_tokens", &tokens.to_string()).map_err(Failure::wrong_call)?;
        }
        for named in &companions {
            let companion = open::open(&Source::from_typed(&named.source))?;
            let (name, description) = (companion.file_name().to_owned(), companion.kind.description());
            if workload.attach(companion, named.scale)? != named.role {
                return Err(format!("{name} is {description}, so it cannot follow {}", named.role.flag()).into());
            }
        }
        Ok(Scenario { workload, settings, machine: self.machine.clone() })
    }
}
