//! Saving something where the user chooses.

use std::time::Instant;

use super::opener::QUICKEST_CANCEL;
use super::worker::Job;

#[derive(Default)]
pub struct Saving {
    job: Option<Job<Option<String>>>,
    /// What became of the last thing saved or copied.
    pub outcome: Option<String>,
}

impl Saving {
    pub fn start(&mut self, ctx: &egui::Context, file_name: String, bytes: Vec<u8>) {
        self.job.get_or_insert_with(|| Job::start(ctx, move |_| save(&file_name, &bytes)));
    }

    pub fn poll(&mut self) {
        if let Some(outcome) = self.job.as_mut().and_then(Job::take) {
            self.job = None;
            self.outcome = outcome.unwrap_or_else(|panicked| Some(panicked.to_string()));
        }
    }
}

/// `None` where the user thought better of it.
fn save(file_name: &str, bytes: &[u8]) -> Option<String> {
    let started = Instant::now();
    let dialog = rfd::FileDialog::new().set_file_name(file_name);
    let Some(path) = dialog.save_file() else {
        return (started.elapsed() < QUICKEST_CANCEL).then(|| "No file picker answered. Copy it instead.".into());
    };
    Some(match std::fs::write(&path, bytes) {
        Ok(()) => format!("Saved as {}.", path.display()),
        Err(error) => format!("Not saved: {error}. Choose another folder."),
    })
}
