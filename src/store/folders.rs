//! The folders that the user has added to the search for installed models.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Kept;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Folders {
    pub folders: Vec<PathBuf>,
}

impl Kept for Folders {
    const FILE: &'static str = "folders.ron";
    const VERSION: u32 = 1;
}

impl Folders {
    pub fn add(&mut self, folder: PathBuf) {
        if !self.folders.contains(&folder) {
            self.folders.push(folder);
        }
    }

    pub fn remove(&mut self, folder: &Path) {
        self.folders.retain(|kept| kept != folder);
    }
}
