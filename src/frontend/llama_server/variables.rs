//! `LLAMA_ARG_*` variables to the flags that they stand for.

use std::collections::BTreeMap;

use super::DIALECT;
use crate::frontend::import::{bears_on_memory, variables_note};
use crate::settings::{Kind, Loader};
use crate::shell::ShellLine;
use crate::warning::Warning;

pub fn to_flags(loader: &Loader, line: &ShellLine) -> (Vec<String>, Vec<Warning>) {
    let variables: BTreeMap<&str, &str> = line.variables.iter().map(|(name, value)| (&**name, &**value)).collect();
    let (mut flags, mut negations, mut ignored) = (Vec::new(), Vec::new(), Vec::new());
    for (name, value) in variables {
        let negated = || flags_of(loader, &name.replacen("LLAMA_ARG_NO_", "LLAMA_ARG_", 1))?.1;
        if let Some((flag, off_flag)) = flags_of(loader, name) {
            match (DIALECT.value_count(loader, flag), value.trim().to_lowercase().as_str()) {
                (Some(0), "1" | "true" | "on" | "enabled") => flags.push(flag.clone()),
                (Some(0), "0" | "false" | "off" | "disabled") => flags.extend(off_flag.cloned()),
                (Some(0), _) => ignored.push(name.to_owned()),
                (_, "") => {}
                _ => flags.extend([flag.clone(), value.to_owned()]),
            }
        } else if let Some(off_flag) = negated() {
            // Its presence is enough, whatever its value, and it beats the plain variable.
            negations.push(off_flag.clone());
        } else if bears_on_memory(name) {
            ignored.push(name.to_owned());
        }
    }
    flags.extend(negations);
    (flags, variables_note(&ignored).into_iter().collect())
}

/// The variable's flag, and the opposite flag where it has one.
pub fn flags_of<'a>(loader: &'a Loader, name: &str) -> Option<(&'a String, Option<&'a String>)> {
    let Some(setting) = loader.settings().iter().find(|setting| setting.variable.as_deref() == Some(name)) else {
        return loader.table().variables.get(name).map(|flags| (&flags[0], flags.get(1)));
    };
    let off_flag = if let Kind::Switch { off_flags, .. } = &setting.kind { off_flags.first() } else { None };
    Some((&setting.flags[0], off_flag))
}
