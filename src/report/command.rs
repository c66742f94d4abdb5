//! The command that runs what was estimated.

use std::path::Path;

use crate::estimate::{Companion, Estimate, Workload};
use crate::loader::shell::Shell;
use crate::loader::{CompanionRole, Settings};
use crate::model::Model;
use crate::model::diffusion::Slot;
use crate::warning::Warning;

/// The runtime's flags, without the model's path and without secrets.
pub fn args(workload: &Workload, estimate: &Estimate) -> Vec<String> {
    flags(workload, &estimate.pinned.without_secrets())
}

/// The whole line, quoted for this platform's shell.
pub fn line(workload: &Workload, estimate: &Estimate) -> String {
    line_in(Shell::default(), workload, &estimate.pinned)
}

/// The line for a report that others may read.
pub fn shared_line(shell: Shell, workload: &Workload, estimate: &Estimate) -> String {
    line_in(shell, workload, &estimate.pinned.without_secrets())
}

/// The estimate's warnings, and one more where a shared line differs from the real one.
pub fn shared_warnings(estimate: &Estimate) -> Vec<Warning> {
    let message = "Keys are hidden in this report. Before running its command, put yours back or in the file it names.";
    let hides = estimate.pinned.without_secrets() != estimate.pinned;
    estimate.warnings.iter().cloned().chain(hides.then(|| Warning::new("secret-hidden", message))).collect()
}

pub fn line_in(shell: Shell, workload: &Workload, settings: &Settings) -> String {
    let start = settings.loader().table().program.iter().cloned();
    let start = start.chain(match settings.loader() {
        loader if loader.is_webui() => webui_model_args(&workload.model),
        loader if loader.is_for_images() => image_model_args(&workload.model),
        _ => model_args(workload),
    });
    shell.join(&start.chain(flags(workload, settings)).collect::<Vec<_>>())
}

fn flags(workload: &Workload, settings: &Settings) -> Vec<String> {
    if settings.loader().is_for_images() {
        let (loras, files): (Vec<_>, Vec<_>) =
            workload.companions().iter().partition(|it| it.role == CompanionRole::Part(Slot::Lora));
        let loras: Vec<_> = loras.iter().map(|it| (it.model.path(), it.scale.unwrap_or(1.0))).collect();
        return files.into_iter().flat_map(Companion::to_args).chain(settings.with_loras(&loras).to_args()).collect();
    }
    let mut args = settings.to_args();
    if settings.loader().is_webui() {
        return ["--loader".to_owned(), settings.loader().name.clone()].into_iter().chain(args).collect();
    }
    args.extend(workload.companions().iter().flat_map(Companion::to_args));
    args.extend(["--fit", "off"].map(str::to_owned));
    args
}

/// The flags that name the model, or have the runtime fetch it.
fn model_args(workload: &Workload) -> Vec<String> {
    let Some(origin) = &workload.model.origin else { return vec!["-m".to_owned(), workload.model.location.clone()] };
    let Some(file) = &origin.on_hub else { return vec!["-mu".to_owned(), origin.link.clone()] };
    let mut args = vec!["-hf".to_owned()];
    match origin.tagged() {
        Some(tagged) => args.push(tagged),
        None => args.extend([file.repository.clone(), "--hf-file".to_owned(), file.path.clone()]),
    }
    // Otherwise `-hf` also loads the repository's projector, which was not counted.
    if workload.companions_in(CompanionRole::Projector).next().is_none() {
        args.push("--no-mmproj".to_owned());
    }
    args
}

fn image_model_args(model: &Model) -> Vec<String> {
    let flag = if model.parts().len() > 1 { "-m" } else { CompanionRole::Part(Slot::Diffusion).flag() };
    vec![flag.to_owned(), model.path()]
}

/// text-generation-webui takes a name within a folder. A config on its own stands for a model of its name.
fn webui_model_args(model: &Model) -> Vec<String> {
    let is_lone_config = model.checkpoint.is_some() && model.location.to_lowercase().ends_with(".json");
    let folder = Path::new(&model.location).parent().filter(|_| model.origin.is_none() && !is_lone_config);
    let folder =
        folder.map(|it| it.to_string_lossy().into_owned()).filter(|it| !it.is_empty() || model.checkpoint.is_none());
    let folder = folder.map(|it| ["--model-dir".to_owned(), if it.is_empty() { ".".to_owned() } else { it }]);
    let name = if is_lone_config && model.origin.is_none() { model.name() } else { model.file_name() };
    folder.into_iter().flatten().chain(["--model".to_owned(), name.to_owned()]).collect()
}
