//! Loading a plan into a running Ollama, through the API of its `docs/api.md`.
//!
//! The settings go with the request, so no model that Ollama has is ever changed.

mod loaded;
mod upload;

use std::path::PathBuf;
use std::time::Duration;

use loaded::Loaded;
use reqwest::Method;
use serde_json::{Map, Value, json};

use super::{export, words};
use crate::estimate::{CompanionRole, Workload};
use crate::frontend::document::number_or_text;
use crate::frontend::runtime::{Address, Client, LoadedModel, Progress, RequestError, Service};
use crate::model::Model;
use crate::open::numbered_siblings;
use crate::settings::Settings;
use crate::text::{printable, unwrapped};
use crate::units::format_size;

const USUAL_PORT: u16 = 11434;
const QUICK_REQUEST: Duration = Duration::from_secs(30);
const MAX_NAME_TRIES: u32 = 100;
/// From this release on, Ollama runs a `llama-server`, as the estimate assumes.
const FIRST_MODELLED_VERSION: [u64; 2] = [0, 30];

pub struct Load {
    address: Address,
    model: Weights,
    options: Map<String, Value>,
    variables: Vec<String>,
}

enum Weights {
    /// Ollama has it, or can pull it.
    Named(String),
    /// Ollama runs only what is in its store, so these are copied there under a name that starts with `stem`.
    Local { stem: String, files: Vec<PathBuf>, adapters: Vec<PathBuf>, bytes: u64 },
}

impl Load {
    pub fn new(workload: &Workload, settings: &Settings) -> Result<Self, String> {
        let (variables, parameters): (Vec<_>, Vec<_>) =
            words::pairs(settings).into_iter().partition(|(name, _)| words::is_variable(name));
        Ok(Self {
            address: address(&std::env::var("OLLAMA_HOST").unwrap_or_default())?,
            model: weights(workload)?,
            options: options(parameters),
            variables: variables.into_iter().map(|(name, value)| format!("{name}={value}")).collect(),
        })
    }

    fn greet(client: &Client<'_>) -> Result<String, RequestError> {
        let reply = client.within(QUICK_REQUEST).get("/api/version");
        let version = reply.as_ref().ok().and_then(|reply| reply["version"].as_str());
        match (version, &reply) {
            (Some(version), _) => Ok(version.to_owned()),
            (_, Err(RequestError::Stopped)) => Err(RequestError::Stopped),
            _ => Err(RequestError::Refused(format!(
                "no Ollama answers at {}. Start its app or run ollama serve, or say in OLLAMA_HOST where it listens. \
                 To get it, see https://ollama.com/download",
                client.address
            ))),
        }
    }
}

impl Service for Load {
    fn address(&self) -> &Address {
        &self.address
    }

    fn description(&self) -> String {
        let name = match &self.model {
            Weights::Named(name) | Weights::Local { stem: name, .. } => name,
        };
        let options: Vec<_> = self.options.iter().map(|(name, value)| format!("{name}={value}")).collect();
        format!("Load {name} into the Ollama at {}, with {}.", self.address, options.join(", "))
    }

    fn notes(&self) -> Vec<String> {
        let copy = match self.model {
            Weights::Named(_) => None,
            Weights::Local { bytes, .. } => Some(format!(
                "Ollama runs only what is in its store, so {} are copied there under a new name, and removed on stopping.",
                format_size(bytes)
            )),
        };
        let variables = (!self.variables.is_empty()).then(|| {
            format!(
                "The plan needs the server to have been started with {}. No request can set or check that, and without \
                 it the plan does not hold.",
                self.variables.join(" ")
            )
        });
        copy.into_iter().chain(variables).collect()
    }

    fn load(
        &self,
        client: &Client<'_>,
        report: &(dyn Fn(Progress) + Sync),
    ) -> Result<Box<dyn LoadedModel>, RequestError> {
        let version = Self::greet(client)?;
        let (name, is_own) = match &self.model {
            Weights::Named(name) => (name.clone(), false),
            Weights::Local { stem, files, adapters, .. } => {
                let (files, adapters) =
                    (upload::blobs(client, files, report)?, upload::blobs(client, adapters, report)?);
                let name = unused_name(client, stem)?;
                let request =
                    json!({ "model": name, "files": files, "adapters": adapters, "parameters": self.options });
                // Broken off, it could still finish, and leave a model that nobody removes.
                let patient = Client { is_stopped: &|| false, ..*client };
                report(Progress::at(format!("Creating {name}")));
                patient.post("/api/create", &request)?;
                (name, true)
            }
        };
        let mut loaded = Loaded::new(client.address, name, &self.options, is_own);
        loaded.caveat = is_older_than_modelled(&version)
            .then(|| format!("Ollama {} is older than the releases that the estimate follows.", printable(&version)));
        if !is_own && show(client, &loaded.name)?.is_none() {
            let on_line = |line: &Value| report(pull_progress(line));
            client.send(Method::POST, "/api/pull", Some(&json!({ "model": loaded.name })), &on_line)?;
        }
        report(Progress::at("Loading the model"));
        loaded.load(client)?;
        Ok(Box::new(loaded))
    }
}

/// Mirrors `Host` in `envconfig/config.go`.
fn address(variable: &str) -> Result<Address, String> {
    let text = unwrapped(variable);
    Address::from_link(text, USUAL_PORT).map_err(|problem| format!("In OLLAMA_HOST, {problem}"))
}

fn weights(workload: &Workload) -> Result<Weights, String> {
    let added: Vec<_> = export::added_companions(workload).collect();
    let name = export::library_name(&workload.model);
    if let Some(name) = name.clone().filter(|_| added.is_empty()) {
        return Ok(Weights::Named(name));
    }
    if name.is_some() || added.iter().any(|companion| companion.role == CompanionRole::Draft) {
        return Err("These companions need a model that is made from a Modelfile. Copy the command.".to_owned());
    }
    let (mut files, mut adapters, mut bytes) =
        (local_files(&workload.model)?, Vec::new(), workload.model.tensor_bytes());
    for companion in added {
        let list = if companion.role == CompanionRole::Adapter { &mut adapters } else { &mut files };
        list.extend(local_files(&companion.model)?);
        bytes += companion.model.tensor_bytes();
    }
    Ok(Weights::Local { stem: export::new_name(&workload.model), files, adapters, bytes })
}

fn local_files(model: &Model) -> Result<Vec<PathBuf>, String> {
    if let Some(origin) = &model.origin {
        return Err(format!(
            "Ollama cannot fetch {}. Download it, and open the file: {}",
            origin.file_name, origin.link
        ));
    }
    let path = PathBuf::from(&model.location);
    let shards =
        numbered_siblings(model.file_name()).map(|names| names.iter().map(|it| path.with_file_name(it)).collect());
    Ok(shards.unwrap_or_else(|| vec![path]))
}

fn options(parameters: Vec<(String, String)>) -> Map<String, Value> {
    let stops: Vec<&str> = parameters.iter().filter(|it| it.0 == words::STOP).map(|it| it.1.as_str()).collect();
    let typed = |name: &str, value: &str| match name {
        words::STOP => json!(stops),
        "use_mmap" => json!(["1", "true"].contains(&value)),
        _ => number_or_text(value),
    };
    parameters.iter().map(|(name, value)| (name.clone(), typed(name, value))).collect()
}

/// `None` for a name that Ollama lacks.
fn show(client: &Client<'_>, name: &str) -> Result<Option<Value>, RequestError> {
    match client.within(QUICK_REQUEST).post("/api/show", &json!({ "model": name })) {
        Err(RequestError::NotFound(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn unused_name(client: &Client<'_>, stem: &str) -> Result<String, RequestError> {
    for name in [stem.to_owned()].into_iter().chain((2..MAX_NAME_TRIES).map(|number| format!("{stem}-{number}"))) {
        if show(client, &name)?.is_none() {
            return Ok(name);
        }
    }
    Err(RequestError::Refused(format!("every name from {stem} on is taken. Remove some with ollama rm")))
}

fn pull_progress(line: &Value) -> Progress {
    match line["total"].as_u64().filter(|&total| total > 0) {
        Some(total) => Progress {
            step: format!("Downloading {}", format_size(total)),
            share: Some((line["completed"].as_f64().unwrap_or(0.0) / total as f64).clamp(0.0, 1.0) as f32),
        },
        None => Progress::at("Downloading"),
    }
}

/// A build from source calls itself 0.0.0.
fn is_older_than_modelled(version: &str) -> bool {
    let numbers: Vec<u64> = version.split('.').take(2).map_while(|part| part.parse().ok()).collect();
    numbers.len() == 2 && numbers != [0, 0] && numbers[..] < FIRST_MODELLED_VERSION[..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_s_share_stays_between_none_and_all() {
        let share = |completed: i64| pull_progress(&json!({ "total": 4, "completed": completed })).share;
        assert_eq!([-1, 1, 12].map(share), [Some(0.0), Some(0.25), Some(1.0)]);
    }

    #[test]
    fn the_host_variable_is_read_as_ollama_reads_it() {
        for (variable, link) in [
            ("", "http://127.0.0.1:11434"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            (":4000", "http://127.0.0.1:4000"),
            (" \"box:4000\" ", "http://box:4000"),
            ("http://box/ollama/", "http://box:80/ollama"),
            ("[::1]:4000", "http://[::1]:4000"),
            ("::1", "http://[::1]:11434"),
        ] {
            assert_eq!(address(variable).expect("an address").to_string(), link);
        }
    }
}
